"""Hands runs to a pool in batches, and takes them back, whatever becomes of its workers."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from hebbsim.errors import HebbsimError
from hebbsim.studies.living import CRASHED, Run, live_all
from hebbsim.studies.plan import Job
from hebbsim.studies.pools import Pool

BATCH_SECONDS = 0.5
"""Short lives travel together, in batches that take about this long."""


@dataclass
class _Work:
    job: Job
    seeds: Sequence[int]
    size: int = 1
    """Of the next batch."""
    taken: int = 0
    suspect: bool = False
    """Whether a worker has died under its one seed."""


def dispatch(
    pool: Pool, wanted: Iterable[tuple[Job, Sequence[int]]]
) -> Iterator[tuple[Job, list[Run]]]:
    """Each job's runs as they finish. Jobs take turns, so that progress is even."""
    queue = deque(_Work(job, seeds) for job, seeds in wanted if seeds)
    left = sum(len(work.seeds) for work in queue)
    flying: dict[Future[Any], tuple[_Work, Sequence[int], float]] = {}
    finished: list[tuple[Job, list[Run]]] = []
    suspects: list[_Work] = []
    while queue or flying or suspects:
        slots = pool.slots()
        if not (queue or flying):  # last and alone, so that no other run can be to blame
            queue.append(suspects.pop())
        while queue and len(flying) < slots:
            work = queue.popleft()
            size = min(work.size, left // (2 * slots) + 1)  # smaller at the end, to end together
            seeds = work.seeds[work.taken : work.taken + size]
            work.taken += len(seeds)
            if work.taken < len(work.seeds):
                queue.append(work)
            start = perf_counter()
            flying[pool.submit(live_all, work.job.parcel, seeds)] = work, seeds, start
        yield from finished  # only now, so that no worker waits while they are stored
        finished = []
        for future in wait(flying, timeout=1, return_when=FIRST_COMPLETED).done:
            work, seeds, start = flying.pop(future)
            try:
                runs = future.result()
            except CancelledError as error:
                raise HebbsimError("the cluster dropped the study; its runs are kept") from error
            except pool.deaths:
                if not work.suspect:
                    alone = len(seeds) == 1
                    again = (_Work(work.job, [seed], suspect=alone) for seed in seeds)
                    (suspects if alone else queue).extend(again)
                    continue
                runs = [Run.of(seeds[0], [], CRASHED, "its worker process died, again on a retry")]
            except HebbsimError:
                raise
            except Exception as error:  # a life's own errors are in its run, so this is the pool's
                raise HebbsimError(f"a worker cannot take up the study: {error!r:.300}") from error
            work.size = int(BATCH_SECONDS * len(seeds) / (perf_counter() - start)) + 1
            left -= len(runs)
            finished.append((work.job, runs))
    yield from finished
