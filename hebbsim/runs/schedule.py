"""The steps at which a life is evaluated: dense early on, and again after each change."""

from collections.abc import Iterable, Iterator
from itertools import count, takewhile


def evaluation_steps(total: int, changes: Iterable[int] = ()) -> list[int]:
    """From 0 to `total`. A longer life has the same steps and more, so that a run can be resumed.

    The step before a change is among them, to show what the change took away.
    """
    starts = sorted({0, *(at for at in changes if at <= total)})
    steps = {total, *(at - 1 for at in starts if at)}
    for start, end in zip(starts, [*starts[1:], total], strict=True):
        steps.update(takewhile(end.__ge__, (start + offset for offset in _offsets())))
    return sorted(steps)


def _offsets() -> Iterator[int]:
    yield from (0, 100, 250, 500, 750)
    for power in count():
        yield from (base * 10**power for base in (1000, 1500, 2000, 3000, 5000, 7500))
