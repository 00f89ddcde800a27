"""What a study costs beyond its lives, and how that grows. Needs psutil (extra `cluster`).

python benchmarks/studies.py [WORKERS]
"""

import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter

import psutil

from hebbsim.studies import Study, compare, pools, store
from hebbsim.studies.dispatch import dispatch
from hebbsim.studies.plan import plan
from hebbsim.studies.running import run_missing

# The shortest lives leave the most to the study itself, and 10,000 of them fit in a minute.
STUDIES = [
    Study("moth", seeds=1000, steps="60s"),
    Study("moth", seeds=1000, steps="2s", episodes=1),
    Study("moth", seeds=10_000, steps="2s", episodes=1),
]


@contextmanager
def peak_memory():
    """The most resident megabytes of this process, and of any worker."""
    peaks, over, here = {"main": 0, "worker": 0}, threading.Event(), psutil.Process()
    watched = {"main": [here], "worker": here.children()}

    def watch():
        while not over.wait(0.05):
            for name, processes in watched.items():
                peaks[name] = max(peaks[name], *(p.memory_info().rss / 1e6 for p in processes))

    watcher = threading.Thread(target=watch)
    watcher.start()
    yield peaks
    over.set()
    watcher.join()


def cpu_seconds():
    here = psutil.Process()
    return sum(sum(process.cpu_times()[:2]) for process in (here, *here.children()))


def measure(study, pool, folder):
    jobs = plan(study)
    list(dispatch(pool, [(jobs[0], range(8 * pool.slots()))]))  # start-up
    with peak_memory() as peaks:
        with store.opened(folder, writing=True) as runs:
            start, cpu = perf_counter(), cpu_seconds()
            run_missing(runs, pool, jobs, study.seed_range, lambda *_: None)
            running, cpu = perf_counter() - start, cpu_seconds() - cpu
        start = perf_counter()
        curves = compare(study, folder, workers=0, progress=False).curves()
        reporting = perf_counter() - start
    work = sum(curves.column(f"{part}_seconds")[:, -1].sum() for part in ("training", "evaluation"))
    ideal = work / pool.slots()
    return (
        f"| {study.seeds:,} | {study.steps} | {ideal:.1f} s | {running:.1f} s "
        f"| {running / ideal:.2f} | {1000 * cpu / study.seeds:.1f} ms | {reporting:.1f} s "
        f"| {peaks['main']:.0f} MB | {peaks['worker']:.0f} MB |"
    )


def main():
    workers = int(sys.argv[1]) if sys.argv[1:] else None
    with pools.opened(workers) as pool, tempfile.TemporaryDirectory() as scratch:
        compare(Study("moth", seeds=2), Path(scratch, "imports"), workers=0, progress=False)
        print(f"Workers: {pool.slots()}\n")
        print(
            "| Runs | Life | Learning and evaluation ÷ workers | Running | Ratio | CPU time a run "
            "| Results and report | Main process | A worker |\n" + "|---" * 9 + "|"
        )
        for number, study in enumerate(STUDIES):
            print(measure(study, pool, Path(scratch, str(number))), flush=True)


if __name__ == "__main__":
    main()
