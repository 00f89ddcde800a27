"""Tuning an agent's settings with Optuna, on seeds that no report uses.

The sampler is seeded and each run is stored, so a tuning resumes by replaying its trials.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from hebbsim import catalog
from hebbsim.errors import FileError, HebbsimError, ParameterError
from hebbsim.files import PathLike
from hebbsim.parameters import whole_number
from hebbsim.studies import pools, store
from hebbsim.studies.cell import Cell
from hebbsim.studies.code import identity
from hebbsim.studies.curves import Curves
from hebbsim.studies.dispatch import dispatch
from hebbsim.studies.documents import flatten
from hebbsim.studies.living import SCORES
from hebbsim.studies.plan import Job, plan, settings_of
from hebbsim.studies.presets import write_preset
from hebbsim.studies.progress import reporting
from hebbsim.studies.results import set_floor
from hebbsim.studies.running import require_free, run_missing
from hebbsim.studies.search import Space, default_space, given_space
from hebbsim.studies.study import TUNING_SEEDS, Study
from hebbsim.studies.tables import write_csv

PRESET, TRIALS = "preset.toml", "trials.csv"
FINALISTS = 5
MAX_TRIALS = 10_000


@dataclass
class Trial:
    number: int
    """Trial 0 has the settings from which the tuning started."""
    values: dict[str, Any]
    score: float | None = None
    """The mean frozen score over seeds and over checkpoints after birth. None if it was refused."""
    final_score: float | None = None
    """A finalist's score on fresh seeds. The best first score is partly luck."""
    failed: int = 0
    error: str | None = None

    @property
    def row(self) -> dict[str, Any]:
        outcome = {name: value for name, value in vars(self).items() if name != "values"}
        return outcome | {f"setting.{name}": value for name, value in self.values.items()}


@dataclass(frozen=True)
class Tuned:
    preset: Path
    measure: str
    best: Trial
    trials: list[Trial]


def tune(
    env: str,
    agent: str,
    out: PathLike,
    *,
    search: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    trials: int = 50,
    seeds: int = 16,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = True,
    **life: Any,
) -> Tuned:
    """Search for better settings, and write them as `preset.toml` in the folder `out`.

    `search` gives a setting a range `(low, high)` or a list of choices, and `settings` are those
    to start from. `steps`, `changes`, `episodes` and `checkpoints` are as in a `Study`.
    """
    optuna, folder = pools.import_extra("optuna", "tune"), Path(out)
    trials = whole_number("trials", trials, 1, MAX_TRIALS)
    entry = {"name": agent, "settings": flatten("settings", settings or {})}
    study = Study([env], [entry], seeds, TUNING_SEEDS, **life)
    if len(study.conditions()) > 1:
        raise ParameterError("a tuning takes one list of changes")
    require_free(folder, (PRESET, TRIALS), overwrite)
    with reporting(progress) as tell, pools.opened(workers, scheduler) as pool:
        tell("checking and compiling")
        start = plan(study)[0].cell
        space = _checked_space(study, start, search, pool)
        with store.opened(folder, writing=True) as runs:
            _claim(runs, folder, start, space, study.seeds, overwrite)
            scorer = _Scorer(study, start, runs, pool)
            tried = _search(optuna, scorer, space, trials, tell)
            tell("scoring the finalists")
            best = _choose(scorer, tried)
            write_csv(folder / TRIALS, (trial.row for trial in tried))
            _write(folder / PRESET, study, start, best, tried)
    return Tuned(folder / PRESET, "tracking" if start.tracked else "return", best, tried)


@dataclass(frozen=True)
class _Scorer:
    study: Study
    start: Cell
    runs: store.Store
    pool: pools.Pool

    def job(self, values: Mapping[str, Any]) -> Job:
        return plan(_varied(self.study, [values]))[0]

    def score(self, job: Job, seeds: range) -> tuple[float, int]:
        """The score, and how many seeds failed."""
        if job.cell.made_of["files"] != self.start.made_of["files"]:
            raise HebbsimError(f"{job.cell.difference_from(self.start)} was edited in mid-tuning")
        run_missing(self.runs, self.pool, [job], seeds, lambda *_: None)
        curves, start = (
            Curves(cell, seeds, self.runs.runs(cell.key, seeds)) for cell in (job.cell, self.start)
        )
        set_floor([curves, start])
        return float(curves.scores[:, 1:].mean()), len(curves.failures)


def _search(
    optuna: ModuleType, scorer: _Scorer, space: Space, count: int, tell: Callable[..., None]
) -> list[Trial]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    seeds, start = scorer.study.seed_range, _settings_in(scorer.start)
    first = Trial(0, {name: start.get(name) for name in space})
    first.score, first.failed = scorer.score(scorer.job({}), seeds)
    places = {name: space[name].place_of(value) for name, value in first.values.items()}
    sampler.enqueue_trial({name: place for name, place in places.items() if place is not None})
    if None not in places.values():  # the sampler learns the start's score without using a trial
        asked = sampler.ask()
        for name, each in space.items():
            each.draw(asked, name)
        sampler.tell(asked, first.score)
    tried, best = [first], first.score
    for number in range(1, count + 1):
        tell(f"trials (best {best:.4g})", number - 1, count)
        asked = sampler.ask()
        trial = Trial(number, {name: each.draw(asked, name) for name, each in space.items()})
        tried.append(trial)
        try:
            job = scorer.job(trial.values)
        except ParameterError as error:  # values that are wrong only in combination
            trial.error = str(error)
            sampler.tell(asked, min(each.score for each in tried if each.score is not None))
            continue
        trial.score, trial.failed = scorer.score(job, seeds)
        sampler.tell(asked, trial.score)
        best = max(best, trial.score)
    return tried


def _choose(scorer: _Scorer, tried: Sequence[Trial]) -> Trial:
    """The best of the start and the leading trials, on twice as many seeds that are all new."""
    first, *others = tried
    scored = [each for each in others if each.score is not None and each.values != first.values]
    distinct = {repr(each.values): each for each in reversed(scored)}.values()
    finalists = [first, *sorted(distinct, key=lambda each: -(each.score or 0))[:FINALISTS]]
    used = scorer.study.seed_range
    for each in finalists:
        job = scorer.job(each.values if each.number else {})
        each.final_score, _ = scorer.score(job, range(used.stop, used.stop + 2 * len(used)))
    return max(finalists, key=lambda each: each.final_score or 0)


def _varied(study: Study, variations: Sequence[Mapping[str, Any]]) -> Study:
    (entry,) = study.agents
    labels = (" ".join(f"{key}={each[key]}" for key in each) or "start" for each in variations)
    agents = [
        entry | {"label": label, "settings": entry["settings"] | dict(values)}
        for label, values in zip(labels, variations, strict=True)
    ]
    return replace(study, agents=agents)


def _settings_in(cell: Cell) -> dict[str, Any]:
    of_env = cell.made_of["constants"] | cell.made_of["env_settings"]
    return {**cell.made_of["settings"], **{f"env.{key}": of_env[key] for key in of_env}}


def _checked_space(
    study: Study, start: Cell, search: Mapping[str, Any] | None, pool: pools.Pool
) -> Space:
    if not search:
        ((env, agent),) = study.pairs()
        rule, values = settings_of(env, agent)[0].get("rule"), start.made_of["settings"]
        kind = catalog.agent_class(agent.name)
        space = default_space(kind, rule if isinstance(rule, str) else None, values)
        return _with_effect(study, space, pool) or space
    space = given_space(flatten("search", search), _settings_in(start))
    ends = {f"{name}={end}": {name: end} for name in space for end in space[name].extremes}
    plan(_varied(study, [{}, *ends.values()]))
    return space


def _with_effect(study: Study, space: Space, pool: pools.Pool) -> Space:
    """`space`, less each setting whose two ends give one life the same scores, bit for bit."""
    ends = {}
    for name, each in space.items():
        with suppress(ParameterError):  # wrong in combination, so it stays in the search
            ends[name] = [plan(_varied(study, [{name: end}]))[0] for end in each.extremes]
    lived = dispatch(pool, [(job, [study.first_seed]) for jobs in ends.values() for job in jobs])
    scores = {job.cell.key: run.values[:, : len(SCORES)].tobytes() for job, (run,) in lived}
    idle = [name for name in ends if len({scores[job.cell.key] for job in ends[name]}) == 1]
    return {name: each for name, each in space.items() if name not in idle}


def _claim(
    runs: store.Store, folder: Path, start: Cell, space: Space, seeds: int, overwrite: bool
) -> None:
    if runs.note("study"):
        raise FileError(f"{folder} holds a study; choose another --out")
    asked: dict[str, Any] = {"search": repr(space), "seeds": seeds, "optuna": identity("optuna")}
    if (earlier := runs.note("tuning")) and not overwrite:
        differing = [name for name in asked if asked[name] != earlier[name]]
        if earlier["start"]["key"] != start.key:
            differing.insert(0, start.difference_from(Cell(**earlier["start"])))
        if differing:
            raise FileError(
                f"{folder} holds another tuning, which differs in {differing[0]}; "
                "add --overwrite, or choose another --out"
            )
    if overwrite:
        runs.keep_only(())
        for name in (PRESET, TRIALS):
            (folder / name).unlink(missing_ok=True)
    runs.set_note("tuning", asked | {"start": vars(start)})


def _write(path: Path, study: Study, start: Cell, best: Trial, tried: Sequence[Trial]) -> None:
    """The preset holds what was set as well as what was found, but never names a user's code."""
    ((env, agent),) = study.pairs()
    own, kwargs = settings_of(env, agent)
    of_env = {f"env.{key}": value for key, value in kwargs.items()}
    settings = {"rule": start.made_of["settings"].get("rule")} | own | of_env | best.values
    kept = {key: value for key, value in settings.items() if _is_data(value)}
    origin = {
        "agent": agent.label,
        "env": env.label,
        "steps": start.steps[-1],
        "changes": start.made_of["changes"],
        "trials": len(tried) - 1,
        "seeds": [study.first_seed, study.first_seed + 3 * study.seeds - 1],
        "score": best.final_score,
        "score_at_start": tried[0].final_score,
        "hebbsim": identity("hebbsim"),
    }
    write_preset(path, kept, origin)


def _is_data(value: Any) -> bool:
    try:
        return value is not None and ".py:" not in json.dumps(value)
    except TypeError:
        return False
