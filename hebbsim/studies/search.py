"""What a tuning may vary, and how Optuna draws it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hebbsim.agent import Agent
from hebbsim.errors import ParameterError
from hebbsim.parameters import Parameter
from hebbsim.studies.documents import at

REACH = 4.0
"""By default, a number is tried from this many times smaller to this many times larger."""
_DIGITS = 3


@dataclass(frozen=True)
class Range:
    """Drawn on a log scale if it is above 0, and as whole numbers if its ends are."""

    low: float
    high: float

    @property
    def extremes(self) -> list[Any]:
        return [self.low, self.high]

    def draw(self, trial: Any, name: str) -> Any:
        if isinstance(self.low, int):
            return trial.suggest_int(name, self.low, self.high, log=self.low > 0)
        value = trial.suggest_float(name, self.low, self.high, log=self.low > 0)
        return min(max(_rounded(value, self.high - self.low), self.low), self.high)

    def place_of(self, value: Any) -> Any:
        """What Optuna calls `value`, or None if it cannot be drawn."""
        return value if isinstance(value, int | float) and self.low <= value <= self.high else None


@dataclass(frozen=True)
class Choice:
    extremes: list[Any]
    """Every value that it can take."""

    def draw(self, trial: Any, name: str) -> Any:
        return self.extremes[trial.suggest_categorical(name, range(len(self.extremes)))]

    def place_of(self, value: Any) -> Any:
        return self.extremes.index(value) if value in self.extremes else None


Space = dict[str, Range | Choice]


def given_space(search: Mapping[str, Any], start: Mapping[str, Any]) -> Space:
    """A tuple `(low, high)` is a range, and a list holds choices."""
    space: Space = {}
    for name, given in search.items():
        with at(f"the search over {name}"):
            if isinstance(given, list) and given:
                space[name] = Choice(given)
            elif isinstance(given, tuple):
                low, high = Parameter((0.0, 0.0)).check("it", given)
                whole = all(isinstance(each, int) for each in (*given, start.get(name, 0)))
                space[name] = Range(int(low), int(high)) if whole else Range(low, high)
            else:
                raise ParameterError(f"expected a range (low, high) or a list, not {given!r}")
    return space


def default_space(kind: type[Agent], rule: str | None, start: Mapping[str, Any]) -> Space:
    """Each fractional setting that is above 0, around its present value and within its limits."""
    listed = (entry for section in kind.listing(rule).values() for entry in section)
    declared = {name: each for entry in listed for name, each in entry.parameters.items()}
    space: Space = {}
    for name, value in start.items():
        limits = declared.get(name, Parameter(0.0))
        if isinstance(value, float) and value > 0 and not value == limits.most == 1:
            if limits.most == 1 and value > 0.5:  # such as a discount, whose distance to 1 matters
                low, high = max(1 - (1 - value) * REACH, value / REACH), 1 - (1 - value) / REACH
            else:
                low, high = value / REACH, value * REACH
            low = max(low, limits.least) if low > limits.above else value
            space[name] = Range(float(low), float(min(high, limits.most)))
    if not space:
        raise ParameterError("the agent has no number to tune by default; name one with --search")
    return space


def _rounded(value: float, width: float) -> float:
    """Short enough to quote in a paper, unless the range is too narrow for that."""
    short = float(f"{value:.{_DIGITS}g}")
    return short if abs(short - value) < width / 100 else value
