"""The window that the live lab and the replay share: its loop, its keys and its mouse."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter, sleep

import pygame
from pygame import Surface

from hebbsim.errors import HebbsimError
from hebbsim.files import replacing
from hebbsim.recording.frame import Frame, Subject
from hebbsim.viewer import overlays, paint
from hebbsim.viewer.deeds import unused_path
from hebbsim.viewer.layout import Layout
from hebbsim.viewer.pace import FLAT_OUT, Pace
from hebbsim.viewer.stage import Stage, short_name

FRAME_SECONDS = 1 / 60
SMALLEST = (480, 270)
_NOTICE_SECONDS = 2.5


@dataclass(frozen=True)
class Key:
    """One row of the help: a label, its meaning, and what each key by that name does."""

    label: str
    meaning: str
    actions: Mapping[str, Callable[[], object]]
    """By `pygame.key.name`, after `shift ` if that is held."""
    hint: str = ""
    """Its words in the footer, if it is there."""
    repeats: bool = False


def require_display() -> None:
    """SDL falls back on a driver that shows nothing. That is no display, unless asked for."""
    try:
        pygame.display.init()
        driver = pygame.display.get_driver()
        if driver == "x11":  # SDL would pass each frame through OpenGL, which is slow with no GPU
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        shown = driver not in ("offscreen", "dummy") or driver == os.environ.get("SDL_VIDEODRIVER")
    except pygame.error:
        shown = False
    if not shown:
        raise HebbsimError(
            "there is no display to open a window on; add --video OUT.mp4 or --video OUT.gif "
            "to write a film instead"
        )


class Window(ABC):
    """A subclass keeps `frames` up to date. All of it runs on the main thread."""

    def __init__(
        self, subjects: Sequence[Subject], pace: Pace, size: tuple[int, int], folder: Path
    ) -> None:
        require_display()
        self.stage, self.pace, self.folder = Stage(subjects), pace, folder
        self.frames: list[Frame] = []
        self.canvas = paint.canvas(size)
        self.is_open, self.helping, self._full_screen = True, False, False
        self._name = short_name(subjects[0])
        self._window = pygame.Window(f"hebbsim: {self._name}", size, resizable=True)
        self._window.minimum_size = SMALLEST
        self._notice, self._notice_ends = "", 0.0
        self._shown: object = None
        self._pressed: set[int] = set()
        self.sections = self.keys()
        pygame.key.set_repeat(350, 40)

    @abstractmethod
    def keys(self) -> list[tuple[str, list[Key]]]:
        """The columns of the help."""

    @abstractmethod
    def update(self) -> None:
        """Move on, and set `frames` to a new list if there is anything new."""

    @abstractmethod
    def draw_footer(self, surface: Surface, layout: Layout) -> None: ...

    @abstractmethod
    def mouse(self, event: pygame.Event) -> bool:
        """Take a press, a drag or a release of the left button. If not, a drag orbits."""

    def alerts(self) -> list[str]:
        return []

    def rest(self, seconds: float) -> None:
        sleep(seconds)

    @property
    def layout(self) -> Layout:
        return self.stage.layout(self.canvas.size)

    def run(self) -> None:
        try:
            due = perf_counter()
            while self.is_open:
                self.tick()
                now = perf_counter()
                due = min(max(due + FRAME_SECONDS, now), now + FRAME_SECONDS)
                self.rest(due - now)
        finally:
            self._window.destroy()

    def tick(self) -> None:
        for event in pygame.event.get():
            self._shown = None
            self._handle(event)
        self.update()
        if perf_counter() > self._notice_ends:
            self._notice = ""
        showing = (
            [id(frame) for frame in self.frames],
            self._notice,
            str(self.pace),
            self.alerts(),
        )
        if self._shown is None or self._shown != showing:
            self._draw()
            self._shown, self._kept = showing, self.frames  # kept, so that no id is used again

    def say(self, words: str) -> None:
        lasting = _NOTICE_SECONDS + len(words) / 30
        self._notice, self._notice_ends = words, perf_counter() + lasting

    def pace_keys(self) -> list[Key]:
        pace = self.pace
        leaps = {"1": lambda: pace.set(1), "0": lambda: pace.set(FLAT_OUT)}
        return [
            Key("Space", "pause or go on", {"space": pace.toggle}, "pause"),
            Key("↑ ↓", "faster, slower", {"up": pace.faster, "down": pace.slower}, "speed"),
            Key("1  0", "real time, flat out", leaps),
        ]

    def window_keys(self) -> list[Key]:
        helping = dict.fromkeys(("h", "f1", "?", "shift /"), self._toggle_help)
        return [
            Key("P", "save a picture", {"p": self._save_picture}),
            Key("F", "full screen", dict.fromkeys(("f", "f11"), self._toggle_full_screen)),
            Key("H", "this help", helping, "all keys"),
            Key("Q", "quit", {"q": self._quit, "escape": self._escape}),
        ]

    def hints(self) -> list[overlays.Hint]:
        keys = sorted(
            (key for _, keys in self.sections for key in keys), key=lambda k: k.label == "H"
        )
        return [(key.label, key.hint) for key in keys if key.hint]

    def _handle(self, event: pygame.Event) -> None:
        dragging = event.type == pygame.MOUSEMOTION and event.buttons[0]
        clicking = (
            event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) and event.button == 1
        )
        scenes = [scene for scene in self.stage.scenes if scene]
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self._quit()
        elif event.type == pygame.KEYDOWN:
            self._press(event)
        elif event.type == pygame.KEYUP:
            self._pressed.discard(event.key)
        elif event.type == pygame.MOUSEWHEEL:
            for scene in scenes:
                scene.zoom(event.precise_y)
        elif (dragging or clicking) and not self.mouse(event) and dragging:
            height = self.layout.lanes[0].scene.height
            for scene in scenes:
                scene.orbit(event.rel[0] / height, event.rel[1] / height)

    def _press(self, event: pygame.Event) -> None:
        if event.mod & (pygame.KMOD_CTRL | pygame.KMOD_ALT | pygame.KMOD_GUI):
            return
        held = event.key in self._pressed
        self._pressed.add(event.key)
        name = pygame.key.name(event.key)
        for wanted in [f"shift {name}"] * bool(event.mod & pygame.KMOD_SHIFT) + [name]:
            for key in (key for _, keys in self.sections for key in keys if wanted in key.actions):
                if key.repeats or not held:
                    key.actions[wanted]()
                return

    def _draw(self) -> None:
        screen = self._window.get_surface()
        size = max(screen.width, SMALLEST[0]), max(screen.height, SMALLEST[1])
        if self.canvas.size != size:
            self.canvas = paint.canvas(size)
        canvas, layout = self.canvas, self.layout
        self.stage.draw(canvas, self.frames)
        overlays.draw_badges(canvas, layout, str(self.pace), self.alerts())
        if self._notice:
            overlays.draw_notice(canvas, layout, self._notice)
        else:
            self.draw_footer(canvas, layout)
        if self.helping:
            columns = [(t, [(key.label, key.meaning) for key in keys]) for t, keys in self.sections]
            overlays.draw_help(canvas, columns, layout.unit)
        screen.blit(canvas)
        self._window.flip()

    def _save_picture(self) -> None:
        picture = paint.canvas(self.canvas.size)
        self.stage.draw(picture, self.frames)
        try:
            with replacing(path := unused_path(self.folder, self._name, ".png")) as file:
                pygame.image.save(picture, file, "png")
            self.say(f"saved {path}")
        except HebbsimError as error:
            self.say(str(error))

    def _toggle_help(self) -> None:
        self.helping = not self.helping

    def _toggle_full_screen(self) -> None:
        self._full_screen = not self._full_screen
        if self._full_screen:
            self._window.set_fullscreen(desktop=True)
        else:
            self._window.set_windowed()

    def _escape(self) -> None:
        """Back out of the help or of full screen. It never quits: that would lose a brain."""
        if self.helping:
            self._toggle_help()
        elif self._full_screen:
            self._toggle_full_screen()

    def _quit(self) -> None:
        self.is_open = False
