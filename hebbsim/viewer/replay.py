"""The replay's window: the same panels, and a timeline to scrub."""

from functools import partial
from pathlib import Path

import pygame
from pygame import Rect, Surface

from hebbsim.recording import Recording
from hebbsim.viewer import overlays, paint
from hebbsim.viewer.layout import Layout
from hebbsim.viewer.pace import Pace, clock_face
from hebbsim.viewer.theme import MUTED
from hebbsim.viewer.window import Key, Window

_TOP_SPEED = 256.0
_LEAP_SECONDS = 5.0


class ReplayWindow(Window):
    def __init__(
        self, recording: Recording, speed: float, size: tuple[int, int], folder: Path, start: int
    ) -> None:
        self.recording = recording
        subjects = [life.subject for life in recording.lives]
        super().__init__(subjects, Pace(recording.dt, speed, _TOP_SPEED), size, folder)
        self._marks = sorted({event.step for life in recording.lives for event in life.events[1:]})
        self._scrubbing = self._ended = False
        self._loaded: int | None = None
        self.seek(start)

    def keys(self) -> list[tuple[str, list[Key]]]:
        leap, recording = max(1, round(_LEAP_SECONDS / self.recording.dt)), self.recording
        steps = {"left": partial(self._step_by, -1), "right": partial(self._step_by, 1)}
        leaps = {"shift left": partial(self._move, -leap), "shift right": partial(self._move, leap)}
        marks = {"page up": partial(self._to_mark, -1), "page down": partial(self._to_mark, 1)}
        ends = {"home": partial(self.seek, 0), "end": partial(self.seek, recording.last)}
        moving = [
            Key("Drag", "scrub along the timeline", {}),
            Key("← →", "one step", steps, "step", repeats=True),
            Key("⇧← ⇧→", f"{_LEAP_SECONDS:g} seconds", leaps, repeats=True),
            Key("PgUp PgDn", "last, next intervention", marks),
            Key("Home End", "start, end", ends),
            Key("Wheel", "zoom; drag to orbit the arm", {}),
        ]
        return [("Watch", [*self.pace_keys(), *self.window_keys()]), ("Move", moving)]

    def seek(self, step: int) -> None:
        self.step = min(max(step, self.recording.first), self.recording.last)

    def update(self) -> None:
        first, last = self.recording.first, self.recording.last
        due = self.pace.due(last)
        if self._ended and not self.pace.paused:  # playing from the end starts again
            self.seek(first)
        elif not self._scrubbing:
            self.seek(self.step + due)
        self._ended = self.step == last and not self._scrubbing
        self.pace.paused |= self._ended
        if self._loaded != self.step:
            self.frames, self._loaded = self.recording.frames(self.step), self.step

    def alerts(self) -> list[str]:
        return [] if self.recording.complete else ["cut short"]

    def draw_footer(self, surface: Surface, layout: Layout) -> None:
        bar, unit, recording = self._timeline(), layout.unit, self.recording
        span = max(recording.last - recording.first, 1)
        share, *marks = ((step - recording.first) / span for step in (self.step, *self._marks))
        overlays.draw_timeline(surface, bar, share, marks, unit)
        length, spot = (
            clock_face(recording.last * recording.dt),
            (bar.right + 16 * unit, bar.centery),
        )
        paint.text(surface, length, 14 * unit, MUTED, midleft=spot)
        hints = layout.footer.move_to(left=bar.right + 92 * unit)
        overlays.draw_hints(surface, hints, self.hints(), unit)

    def mouse(self, event: pygame.Event) -> bool:
        bar, recording = self._timeline(), self.recording
        if event.type != pygame.MOUSEMOTION:
            on_bar = bar.inflate(20, 0).collidepoint(event.pos)
            self._scrubbing = event.type == pygame.MOUSEBUTTONDOWN and on_bar
        if self._scrubbing:
            share = (event.pos[0] - bar.left) / bar.width
            self.seek(recording.first + round(share * (recording.last - recording.first)))
        return self._scrubbing

    def _timeline(self) -> Rect:
        footer, unit = self.layout.footer, self.layout.unit
        return Rect(footer.left + 10 * unit, footer.top, footer.width - 560 * unit, footer.height)

    def _move(self, steps: int) -> None:
        self.seek(self.step + steps)

    def _step_by(self, steps: int) -> None:
        self.pace.paused = True
        self._move(steps)

    def _to_mark(self, direction: int) -> None:
        """Go to the nearest intervention in `direction`, and wait there."""
        ahead = [mark for mark in self._marks if (mark - self.step) * direction > 0]
        self.pace.paused = True
        self.seek(min(ahead, key=lambda mark: mark * direction, default=direction * 2**62))
