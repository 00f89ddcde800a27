"""Amounts of experience, as steps or as simulated time."""

import re
from typing import Any

from hebbsim.errors import ParameterError
from hebbsim.parameters import whole_number

_SECONDS = {"ms": 0.001, "s": 1, "min": 60, "h": 3600}
_STEPS = {"": 1, "k": 1000, "M": 1_000_000}
_SYNTAX = re.compile(r"(-?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) *(ms|s|min|h|k|M|)")


def to_steps(name: str, duration: Any, dt: float, least: int = 0, most: int = 2**62) -> int:
    """Read `3000`, `"50k"`, `"2M"`, `"200ms"`, `"60s"`, `"5min"` or `"1h"` as a count of steps."""
    if isinstance(duration, str):
        match = _SYNTAX.fullmatch(duration.strip())
        if not match:
            raise ParameterError(
                f"{name} must be steps (3000, 50k, 2M) or a time (60s, 5min, 1h), not {duration!r}"
            )
        number, unit = float(match[1]), match[2]
        if unit in _SECONDS:
            name = f"{name} ({duration}, in steps)"
            duration = round(number * _SECONDS[unit] / dt, 0)
        else:
            duration = round(number * _STEPS[unit], 6)
    return whole_number(name, duration, least, most)


def describe_time(seconds: float) -> str:
    """A simulated time in the unit that suits it."""
    unit = "h" if seconds >= 3600 else "min" if seconds > 120 else "s"
    return f"{seconds / _SECONDS[unit]:.4g} {unit}"
