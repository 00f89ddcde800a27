"""All the seeds of one cell, and the measures of how they learned and recovered."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from hebbsim.evaluation import COMPETENT
from hebbsim.spaces import Array
from hebbsim.studies import measures
from hebbsim.studies.cell import Cell
from hebbsim.studies.living import COLUMNS, OK, Run
from hebbsim.studies.measures import Estimate

REGAINED = 0.9
"""Where no score is competent, a seed has recovered when it has regained this share of the drop."""


@dataclass(frozen=True)
class Moment:
    """A stretch of experience, and what it cost: the median over seeds, in learning alone."""

    steps: int
    seconds: float
    """Simulated."""
    training_seconds: float
    training_cpu_seconds: float


@dataclass(frozen=True)
class Recovery:
    """What followed a change, up to the next one or the end of life. Scores are IQMs."""

    change: str
    step: int
    before: float
    lowest: float
    after: float
    time: Moment | None
    """From the change until half the seeds or more stay competent. None if they never do."""
    never: int
    """The seeds that are not competent at the end, those that failed included."""

    @property
    def drop(self) -> float:
        return self.before - self.lowest


class Curves:
    """Arrays here have a row for each seed and a column for each checkpoint."""

    def __init__(self, cell: Cell, seeds: range, runs: Iterable[Run]) -> None:
        self.cell, self.seeds = cell, seeds
        self.steps = np.array(cell.steps)
        self.seconds = np.round(self.steps * cell.dt, 9)
        self.values = np.full((len(seeds), len(self.steps), len(COLUMNS)), np.nan)
        self.reached = np.full(len(seeds), -1)
        """The checkpoints that each seed reached, or -1 if it has not been run."""
        self.failures: dict[int, tuple[str, str]] = {}
        """The status and the error of each seed that diverged or crashed."""
        for run in runs:
            row = seeds.index(run.seed)
            self.values[row, : len(run.values)], self.reached[row] = run.values, len(run.values)
            if run.status != OK:
                self.failures[run.seed] = run.status, run.error
        self.floor = 0.0
        """The score of a seed after it has failed."""
        self._improvements: dict[Curves, Estimate] = {}

    def column(self, name: str) -> Array:
        """One column of results.csv, such as `live_tracking`. It is NaN where that is empty."""
        return self.values[:, :, COLUMNS.index(name)]

    @property
    def measure(self) -> str:
        return "tracking" if self.cell.tracked else "return"

    @property
    def threshold(self) -> float | None:
        """The score that is competent."""
        given = self.cell.competent
        return COMPETENT if given is None and self.cell.tracked else given

    @property
    def scores(self) -> Array:
        """Frozen tracking, or else frozen return. A seed that failed has the worst from then on."""
        return np.nan_to_num(self.column(f"frozen_{self.measure}"), nan=self.floor)

    @property
    def unscored(self) -> int:
        """How many evaluations were made, but had no step that counts towards the score."""
        made = np.arange(len(self.steps)) < self.reached[:, None]
        return int(np.isnan(self.column(f"frozen_{self.measure}")[made]).sum())

    @cached_property
    def iqm(self) -> Estimate:
        return measures.iqm_estimate(self.scores)

    @property
    def competent(self) -> Array | None:
        return None if self.threshold is None else self._at_least(self.threshold)

    @property
    def share_competent(self) -> Estimate | None:
        return None if self.competent is None else measures.share_estimate(self.competent)

    @property
    def time_to_competence(self) -> Moment | None:
        """Until half the seeds or more stay competent, up to the first change. None if never."""
        if self.competent is None:
            return None
        return self._time_to(self.competent, *self._phases[0])

    @cached_property
    def recoveries(self) -> list[Recovery]:
        """One for each time at which something changed."""
        recoveries, iqm = [], measures.interquartile_mean(self.scores)
        for (start, end), (step, change) in zip(
            self._phases[1:], self.cell.events.items(), strict=True
        ):
            before, lowest, after = map(float, (iqm[start - 1], iqm[start:end].min(), iqm[end - 1]))
            regained = min(lowest + REGAINED * (before - lowest), before)
            sound = self._at_least(regained if self.threshold is None else self.threshold)
            time, never = self._time_to(sound, start, end), int((~sound[:, end - 1]).sum())
            recoveries.append(Recovery(change, step, before, lowest, after, time, never))
        return recoveries

    def improvement_over(self, other: "Curves") -> Estimate:
        """The chance that a seed of this agent scores above a seed of `other`, at the end."""
        if other not in self._improvements:
            pair = self.scores[:, -1], other.scores[:, -1]
            self._improvements[other] = measures.improvement_estimate(*pair)
        return self._improvements[other]

    def cost(self, name: str = "training_seconds", since: int = 0) -> Array:
        """The median time up to each checkpoint, over the seeds that reached it."""
        spent = self.column(name) - self.column(name)[:, since, None]
        reached = (times[~np.isnan(times)] for times in spent.T)
        return np.array([np.median(times) if len(times) else np.nan for times in reached])

    @property
    def _phases(self) -> list[tuple[int, int]]:
        """The checkpoints before the first change, and those after each, as ranges of indices."""
        starts = np.searchsorted(self.steps, list(self.cell.events)).tolist()
        return list(pairwise([0, *starts, len(self.steps)]))

    def _at_least(self, score: float) -> Array:
        return self.column(f"frozen_{self.measure}") >= score

    def _time_to(self, sound: Array, start: int, end: int) -> Moment | None:
        if (offset := measures.competent_from(sound[:, start:end])) is None:
            return None
        steps = int(self.steps[start + offset] - self.steps[start])
        wall, cpu = (
            float(self.cost(name, start)[start + offset])
            for name in ("training_seconds", "training_cpu_seconds")
        )
        return Moment(steps, round(steps * self.cell.dt, 9), wall, cpu)
