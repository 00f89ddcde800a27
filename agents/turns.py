"""Pausing another library's training loop between two steps, without its knowing.

Such a loop cannot be left and entered again without losing its place, and with it a part-filled
rollout. So it runs once, on a thread of its own, and takes turns with its caller: never both at
the same time.
"""

import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

import numpy as np


class _Abandoned(BaseException):
    """Unwinds the loop. It is no `Exception`, so that the loop's own handlers let it pass."""


class Turns:
    """`loop` runs during `resume`, until it calls `pause`. It must never return."""

    def __init__(self, loop: Callable[[], None]) -> None:
        self._go: SimpleQueue[bool] = SimpleQueue()
        self._paused = threading.Event()
        self._failure: BaseException | None = None
        self._thread = threading.Thread(target=self._run, args=(loop,), daemon=True)
        self.failed = False

    def resume(self) -> None:
        """Raises what the loop raised. Ctrl-C takes effect once the turn is over."""
        self._paused.clear()
        try:
            if self._thread.ident is None:
                self._thread.start()
            else:
                self._go.put(True)
            self._paused.wait()
        finally:
            self._paused.wait()
        if failure := self._failure:
            self._failure, self.failed = None, True  # its traceback would keep the caller alive
            raise failure

    def pause(self) -> None:
        self._paused.set()
        if not self._go.get():
            raise _Abandoned

    def abandon(self) -> None:
        self._go.put(False)
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join(timeout=1.0)  # or the process could exit while torch frees memory

    def _run(self, loop: Callable[[], None]) -> None:
        try:
            loop()
        except _Abandoned:
            return
        except BaseException as failure:
            self._failure = failure
        self._paused.set()


class OwnRandomness:
    """Private states of the global generators, which such libraries draw from.

    Two agents then never disturb each other, nor the program that runs them.
    """

    def __init__(self, seed: int) -> None:
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._states: dict[str, Any] = {
            "python": random.Random(seed).getstate(),
            "numpy": np.random.RandomState(seed).get_state(),
        }
        self._seed = seed

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def _swap(self) -> None:
        generators: dict[str, tuple[Any, Any]] = {
            "python": (random.getstate, random.setstate),
            "numpy": (np.random.get_state, np.random.set_state),
        }
        if torch := sys.modules.get("torch"):
            generators["torch"] = (torch.get_rng_state, torch.set_rng_state)
            if "torch" not in self._states:
                self._states["torch"] = torch.Generator().manual_seed(self._seed).get_state()
        for name, (get, put) in generators.items():
            held, self._states[name] = self._states[name], get()
            put(held)
