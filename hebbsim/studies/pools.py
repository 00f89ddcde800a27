"""Where runs happen: in this process, in local workers, or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

import loky

from hebbsim.errors import HebbsimError, ParameterError, missing
from hebbsim.parameters import whole_number

MAX_WORKERS = 1024
_ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")
} | {"VECLIB_MAXIMUM_THREADS": "1"}
# loky would take importing torch for a leak, and restart the worker.
_ENVIRONMENT = _ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}


class Pool(Protocol):
    deaths: tuple[type[BaseException], ...]
    """What a future raises if its worker died."""

    def slots(self) -> int:
        """How many calls it can take at once."""

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]: ...

    def close(self) -> None:
        """Stop at once, without waiting for calls to end."""


@contextmanager
def opened(workers: int | None = None, scheduler: str | None = None) -> Iterator[Pool]:
    """By default, one worker for each core that this process may use. With 0, there is none."""
    pool: Pool
    if scheduler is not None:
        if workers is not None:
            raise ParameterError("a scheduler has its own workers; give workers or scheduler")
        pool = _Cluster(scheduler)
    else:
        count = loky.cpu_count() if workers is None else workers
        pool = _Local(count) if whole_number("workers", count, 0, MAX_WORKERS) else _Inline()
    try:
        yield pool
    finally:
        pool.close()


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise ParameterError(missing(module, extra)) from error


class _Inline:
    deaths: tuple[type[BaseException], ...] = ()

    def slots(self) -> int:
        return 1

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*arguments))
        return future

    def close(self) -> None:
        pass


class _Local:
    """An executor for each worker, so that a death takes no other worker's runs with it."""

    deaths: tuple[type[BaseException], ...] = (loky.BrokenProcessPool,)

    def __init__(self, count: int) -> None:
        self._count = count
        self._last_calls: dict[Any, Future[Any]] = {}
        self._lifeline, self._held_end = multiprocessing.Pipe(duplex=False)

    def slots(self) -> int:
        return self._count

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        executor = next((each for each, call in self._last_calls.items() if call.done()), None)
        executor = executor or loky.ProcessPoolExecutor(
            1, initializer=_begin_work, initargs=[self._lifeline], env=_ENVIRONMENT
        )
        try:
            self._last_calls[executor] = executor.submit(function, *arguments)
        except loky.BrokenProcessPool:
            del self._last_calls[executor]
            return self.submit(function, *arguments)
        return self._last_calls[executor]

    def close(self) -> None:
        self._held_end.close()
        for executor in self._last_calls:
            executor.shutdown()
        self._lifeline.close()


def _begin_work(lifeline: Any) -> None:
    """Leave Ctrl-C to the parent, and end when it lets go of the lifeline, however it does."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class _Cluster:
    def __init__(self, address: str) -> None:
        distributed = import_extra("distributed", "cluster")
        self.deaths: tuple[type[BaseException], ...] = (distributed.KilledWorker,)
        self._address = address
        where = {"scheduler_file" if address.endswith(".json") else "address": address}
        if "scheduler_file" in where and not Path(address).exists():
            print(f"Waiting for a scheduler to write {address}.", file=sys.stderr)
        try:
            self._client = distributed.Client(**where, set_as_default=False)
        except (OSError, ValueError) as error:
            raise HebbsimError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._executor = self._client.get_executor(pure=False)
        if not self._client.nthreads():
            print(f"The scheduler at {address} has no worker yet.", file=sys.stderr)

    def slots(self) -> int:
        if self._client.status != "running":
            raise HebbsimError(
                f"lost the Dask scheduler at {self._address}; finished runs are kept"
            )
        return 2 * max(len(self._client.nthreads()), 1)  # one call runs while the next travels

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = self._executor.submit(function, *arguments)
        return future

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()
