"""The live lab's window. A worker thread lives the steps, so the window never waits for them."""

import gc
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from time import perf_counter, sleep

import pygame
from pygame import Surface

from hebbsim.agent import Agent
from hebbsim.errors import HebbsimError
from hebbsim.viewer import deeds, overlays
from hebbsim.viewer.lab import Lab
from hebbsim.viewer.layout import Layout
from hebbsim.viewer.pace import FLAT_OUT, Pace
from hebbsim.viewer.scene import Scene
from hebbsim.viewer.stage import moment_of
from hebbsim.viewer.window import Key, Window

Order = Callable[[], str | None]
"""Something to do to the lab between steps. It may have a notice to show."""

_JOB_SECONDS = 0.04
_SLOW_JOB_SECONDS = 0.5
_SWITCH_SECONDS = 0.0005
"""numba compiles in Python. Drawing gives up the GIL often, and must get it back soon."""


class LiveWindow(Window):
    """The lab belongs to the worker while a job runs, and to the window between jobs."""

    def __init__(
        self, lab: Lab, speed: float, size: tuple[int, int], folder: Path, end: int | None = None
    ) -> None:
        self.lab, self._end = lab, end
        super().__init__(lab.subjects, Pace(lab.subjects[0].dt, speed), size, folder)
        self.frames = lab.frames()
        self._reach = 1
        """The steps that fit in one job, as last measured."""
        self._worker = ThreadPoolExecutor(1, "lab")
        self._orders: list[Order] = []
        self._job: Future[list[str | None]] | None = self._worker.submit(self._work, [], 1)
        self._job_began = perf_counter()
        self._holding: int | None = None
        self._told_of_disk = False

    def keys(self) -> list[tuple[str, list[Key]]]:
        def each(deed: Callable[[Agent], str]) -> Callable[[], None]:
            return partial(self._order, partial(self.lab.to_each, deed))

        def scaling(key: str, name: str) -> dict[str, Callable[[], object]]:
            return {key: each(deeds.scale(name, 2)), f"shift {key}": each(deeds.scale(name, 0.5))}

        has_source = any(
            scene and type(scene).holds_source is not Scene.holds_source
            for scene in self.stage.scenes
        )
        renew = partial(self._order, self.lab.renew)
        watching = [
            *self.pace_keys(),
            Key("→", "one step", {"right": self._single_step}, repeats=True),
            Key("Wheel", "zoom; drag to orbit the arm", {}),
            *self.window_keys(),
        ]
        meddling = [
            Key("N", "new random brain", {"n": renew}, "new brain"),
            Key("L", "learning off or on", {"l": each(deeds.toggle_learning)}, "learning"),
            Key("S", "swap two sensors, or back", {"s": each(deeds.swap_sensors)}, "swap sensors"),
            Key("R", "reverse a motor, or back", {"r": each(deeds.reverse_motor)}, "reverse motor"),
            Key(
                "K",
                "silence half the neurons, or back",
                {"k": each(deeds.toggle_silence)},
                "silence",
            ),
            Key("E  ⇧E", "double, halve the learning rate", scaling("e", "rate")),
            Key("X  ⇧X", "double, halve the noise", scaling("x", "noise")),
            Key("Drag", "move the source", {}, "source" * has_source),
            Key("C", "save a checkpoint", {"c": each(deeds.save_in(self.folder))}),
        ]
        return [("Watch", watching), ("Meddle", meddling)]

    def run(self) -> None:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            super().run()
        finally:
            sys.setswitchinterval(usual)
            gc.unfreeze()
            self._worker.shutdown()
        self._work(self._orders, 0)  # such as a save asked for just before quitting

    def update(self) -> None:
        if not (self.frames[0].recent or self.lab.fault):
            gc.freeze()  # a full collection of what numba builds stops every thread for 100 ms
        if self._job and not self._job.done():
            return
        if self._job:
            self._collect(self._job.result())
        self.lab.keep_file_current()
        left = self._reach if self._end is None else max(self._end - self.lab.clock, 0)
        steps = self.pace.due(min(self._reach, left) if self.lab.running else 0)
        if not left:
            self.pace.paused, self._end = True, None
        self._job = None
        if steps or self._orders:
            orders, self._orders, self._job_began = self._orders, [], perf_counter()
            self._job = self._worker.submit(self._work, orders, steps)

    def rest(self, seconds: float) -> None:
        if self._job and self.pace.speed == FLAT_OUT and not self.pace.paused:
            wait([self._job], seconds)
        else:
            sleep(seconds)

    def alerts(self) -> list[str]:
        writer, alerts = self.lab.writer, []
        if writer:
            failed = self.lab.write_error is not None
            alerts.append("recording stopped" if failed else f"● {writer.size / 1e6:.1f} MB")
        if self._job and perf_counter() - self._job_began > _SLOW_JOB_SECONDS:
            alerts.append("working…")
        return alerts

    def draw_footer(self, surface: Surface, layout: Layout) -> None:
        if fault := self.lab.fault:
            overlays.draw_notice(surface, layout, f"{fault}; N starts anew")
        else:
            overlays.draw_hints(surface, layout.footer, self.hints(), layout.unit)

    def mouse(self, event: pygame.Event) -> bool:
        if event.type == pygame.MOUSEBUTTONUP:
            self._holding = None
            self._orders.append(partial(self.lab.hold_source, None))
            return True
        lanes = zip(self.layout.lanes, self.stage.scenes, self.frames, strict=True)
        for index, (lane, scene, frame) in enumerate(lanes):
            if not (scene and frame.recent):
                continue
            area, (x, y) = lane.scene, event.pos
            view = area.size, (x - area.left, y - area.top), moment_of(frame)
            pressed = event.type == pygame.MOUSEBUTTONDOWN and area.collidepoint(x, y)
            if pressed and scene.holds_source(*view):
                self._holding = index
            if self._holding == index:
                self._orders.append(partial(self.lab.hold_source, scene.source_under(*view)))
        return self._holding is not None

    def _order(self, order: Order) -> None:
        self._orders.append(order)
        self.say("…")

    def _single_step(self) -> None:
        self.pace.paused = True
        if not self._orders:  # a held key must not outrun a slow agent
            self._orders.append(partial(self.lab.advance, 1))

    def _work(self, orders: list[Order], steps: int) -> list[str | None]:
        notices = [_carry_out(order) for order in orders]
        start = perf_counter()
        self.lab.advance(steps)
        fitting = int(steps * _JOB_SECONDS / max(perf_counter() - start, 1e-6))
        if steps >= self._reach or fitting > self._reach:  # a short job is mostly overhead
            self._reach = max(1, fitting)
        return notices

    def _collect(self, notices: list[str | None]) -> None:
        self.frames = self.lab.frames()
        if self.lab.write_error and not self._told_of_disk:
            self._told_of_disk = True
            notices.append(str(self.lab.write_error))
        for notice in filter(None, notices):
            self.say(notice)


def _carry_out(order: Order) -> str | None:
    try:
        return order()
    except HebbsimError as error:
        return str(error)
