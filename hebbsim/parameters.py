"""Frozen, range-checked descriptions: the constants of a body, a network or a rule."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from hebbsim.errors import ParameterError, unknown


@dataclass(frozen=True)
class Parameter:
    """One constant. The default's type is its type: float, int, bool, a choice or an interval."""

    default: Any
    doc: str = ""
    least: float = -math.inf
    most: float = math.inf
    above: float = -math.inf
    choices: tuple[str, ...] = ()

    def check(self, name: str, value: Any) -> Any:
        """Return `value` as a plain Python value, or raise an error that names both."""
        if self.choices:
            if not isinstance(value, str) or value not in self.choices:
                raise ParameterError(unknown(name, value, self.choices))
            return value
        if isinstance(self.default, bool):
            if not isinstance(value, bool | np.bool_):
                raise ParameterError(f"{name} must be true or false, not {value!r}")
            return bool(value)
        if isinstance(self.default, tuple):
            return self._interval(name, value)
        if isinstance(self.default, int):
            return self._number(name, value, whole=True)
        return self._number(name, value, whole=False)

    def _interval(self, name: str, value: Any) -> tuple[float, float]:
        if not isinstance(value, tuple | list | np.ndarray) or len(value) != 2:
            raise ParameterError(f"{name} must be a pair (low, high), not {value!r}")
        low, high = (self._number(name, end, whole=False) for end in value)
        if low > high:
            raise ParameterError(f"{name} must have its low end first, not {value!r}")
        return low, high

    def _number(self, name: str, value: Any, whole: bool) -> Any:
        kind = "a whole number" if whole else "a finite number"
        if isinstance(value, bool) or not isinstance(value, Real):
            raise ParameterError(f"{name} must be {kind}, not {value!r}")
        number: Any = int(value) if isinstance(value, Integral) else float(value)
        if not abs(number) < 1e300 or (whole and number != int(number)):
            raise ParameterError(f"{name} must be {kind}, not {value!r}")
        if whole and abs(number) < 1e16:  # a larger float reads better with its exponent
            number = int(number)
        if number <= self.above:
            raise ParameterError(f"{name} must be above {self.above}, not {number}")
        if number < self.least:
            raise ParameterError(f"{name} must be at least {self.least}, not {number}")
        if number > self.most:
            raise ParameterError(f"{name} must be at most {self.most}, not {number}")
        return int(number) if whole else float(number)


@dataclass(frozen=True)
class Listed:
    """One entry of `hebbsim list`."""

    name: str
    summary: str
    parameters: Mapping[str, Parameter] = field(default_factory=dict)


def parameter(default: Any, doc: str = "", **limits: Any) -> Any:
    """Declare a constant, with the limits `least`, `most`, `above` or `choices`."""
    return Parameter(default, doc, **limits)


def whole_number(name: str, value: Any, least: int = 0, most: int = 2**62) -> int:
    """Check a count that is an argument rather than a declared constant."""
    return int(Parameter(0, least=least, most=most).check(name, value))


class Parameters:
    """A set of constants, declared in the class body as `parameter(...)` or as plain numbers."""

    declared: ClassVar[dict[str, Parameter]] = {}

    def __init_subclass__(cls) -> None:
        inherited_from = (getattr(base, "declared", {}) for base in reversed(cls.__bases__))
        cls.declared = {name: each for base in inherited_from for name, each in base.items()}
        for name, value in vars(cls).items():
            if isinstance(value, Parameter):
                cls.declared[name] = value
            elif name in cls.declared:  # a subclass's new default keeps the inherited limits
                inherited = cls.declared[name]
                cls.declared[name] = replace(inherited, default=inherited.check(name, value))
            elif isinstance(value, int | float) and not name.startswith("_"):
                exact = isinstance(value, bool) or (
                    inspect.get_annotations(cls).get(name) in (int, "int")
                )
                cls.declared[name] = Parameter(value if exact else float(value))

    def __init__(self, **values: Any) -> None:
        for name in values:
            if name not in self.declared:
                raise ParameterError(unknown("parameter", name, self.declared))
        for name, declared in self.declared.items():
            vars(self)[name] = declared.check(name, values.get(name, declared.default))
        self.check()

    def check(self) -> None:
        """Override to raise `ParameterError` where values are wrong only in combination."""

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"{type(self).__name__} is frozen; {name} cannot be assigned")

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({values})"

    @classmethod
    def select(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `settings` that this class declares."""
        return {name: value for name, value in settings.items() if name in cls.declared}

    def as_fields(self) -> dict[str, Any]:
        """The values as compiled code reads them, where a choice is its index."""
        return {
            name: self.declared[name].choices.index(value) if isinstance(value, str) else value
            for name, value in vars(self).items()
        }
