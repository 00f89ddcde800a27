"""Ctrl-C and SIGTERM, held back for as long as stopping at once would lose something."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class StopRequest:
    """While entered, either signal raises `KeyboardInterrupt`, except inside `deferred()`."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self._deferring = False
        self._previous: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._previous = {number: signal.signal(number, self._note) for number in _SIGNALS}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    @property
    def made(self) -> bool:
        return self.signal is not None

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """Let the block finish, and raise after it. A second signal is not held back."""
        self._deferring = True
        try:
            yield
        finally:
            self._deferring = False
        if self.made:
            raise KeyboardInterrupt

    def _note(self, number: int, _: object) -> None:
        insistent, self.signal = self.made, number
        if insistent or not self._deferring:
            raise KeyboardInterrupt
