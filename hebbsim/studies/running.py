"""Running a study in a folder, or going on with the one that is there."""

import json
import platform
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hebbsim.errors import FileError, ParameterError
from hebbsim.files import PathLike, write_text
from hebbsim.studies import pools, store
from hebbsim.studies.cell import Cell
from hebbsim.studies.dispatch import dispatch
from hebbsim.studies.living import OK
from hebbsim.studies.plan import Job, plan
from hebbsim.studies.progress import reporting
from hebbsim.studies.report import remove_report
from hebbsim.studies.results import Results
from hebbsim.studies.store import Store
from hebbsim.studies.study import Study
from hebbsim.studies.tables import write_csv

VERSION = 1
OUTPUTS = ("study.json", "results.csv", "summary.csv", "report.html", "figures")


def compare(
    study: Study | PathLike,
    out: PathLike,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    update: bool = False,
    overwrite: bool = False,
    report: bool = True,
    progress: bool = True,
) -> Results:
    """Run a study or a study file, and write what it shows in the folder `out`.

    Runs that the folder has already are not run again. If the study or its code has changed,
    `update` runs again what changed and what crashed, and `overwrite` runs everything again.
    `workers=0` runs it in this process. `report=False` leaves out the figures and the HTML.
    """
    study, folder = study if isinstance(study, Study) else Study.read(study), Path(out)
    if update and overwrite:
        raise ParameterError("choose one of update and overwrite")
    require_free(folder, OUTPUTS, overwrite)
    with reporting(progress) as tell, pools.opened(workers, scheduler) as pool:
        tell("checking and compiling")
        jobs = plan(study)
        with store.opened(folder, writing=True) as runs:
            _claim(runs, folder, study, [job.cell for job in jobs], update, overwrite)
            run_missing(runs, pool, jobs, study.seed_range, tell)
            pool.close()
            results = Results.of(runs, folder)
            tell("writing results")
            write_csv(folder / "results.csv", results.rows())
            write_csv(folder / "summary.csv", results.summary())
            if report:
                tell("drawing")
                results.write_report()
    return results


def require_free(folder: Path, outputs: Sequence[str], overwrite: bool) -> None:
    """Refuse a folder in which a file that is not ours would be replaced."""
    if not overwrite and not (folder / store.NAME).exists():
        for name in outputs:
            if (folder / name).exists():
                raise FileError(
                    f"{folder / name} is in the way; add --overwrite, or choose another --out"
                )


def _claim(
    runs: Store, folder: Path, study: Study, cells: Sequence[Cell], update: bool, overwrite: bool
) -> None:
    """Make `folder` this study's. Nothing that it holds is dropped unasked."""
    if runs.note("tuning"):
        raise FileError(f"{folder} holds a tuning; choose another --out")
    earlier, keys = runs.note("study"), {cell.key for cell in cells}
    if earlier and not (update or overwrite):
        by_title = {cell.title: cell for cell in cells}
        for old in (Cell(**each) for each in earlier["cells"]):
            if old.key not in keys and runs.seeds(old.key):
                new = by_title.get(old.title)
                why = f"differs in {new.difference_from(old)}" if new else "is not in this one"
                raise FileError(
                    f"{folder} holds another study: {old.title} {why}; add --update to run again "
                    "what has changed, or choose another --out"
                )
    runs.keep_only(() if overwrite else keys)
    if update:
        runs.forget_crashed()
    description = _describe(study, cells)
    if update or overwrite or description != earlier:
        remove_report(folder)
        for name in ("results.csv", "summary.csv"):
            (folder / name).unlink(missing_ok=True)
    runs.set_note("study", description)
    write_text(folder / "study.json", json.dumps(description, indent=2) + "\n")


def _describe(study: Study, cells: Sequence[Cell]) -> dict[str, Any]:
    packages = {name: each for cell in cells for name, each in cell.made_of["packages"].items()}
    return {
        "format": "hebbsim study",
        "version": VERSION,
        "title": study.title,
        "seeds": study.seeds,
        "first_seed": study.first_seed,
        "versions": packages,
        "platform": platform.platform(),
        "cells": [asdict(cell) for cell in cells],
    }


def run_missing(
    runs: Store, pool: pools.Pool, jobs: Sequence[Job], seeds: range, tell: Callable[..., None]
) -> None:
    """Run and store those of `seeds` that the store lacks."""
    wanted = []
    for key, job in {job.cell.key: job for job in jobs}.items():
        have = runs.seeds(key)
        wanted.append((job, [seed for seed in seeds if seed not in have] if have else seeds))
    total, failed = len(wanted) * len(seeds), 0
    done = total - sum(len(missing) for _, missing in wanted)
    tell("running", done, total)
    for job, batch in dispatch(pool, wanted):
        runs.add(job.cell.key, batch)
        done, failed = done + len(batch), failed + sum(run.status != OK for run in batch)
        tell(f"running ({failed:,} failed)" if failed else "running", done, total)
