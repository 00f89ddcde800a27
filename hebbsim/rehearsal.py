"""One reset and one step of a body as plain Python, to find the slips that compiling would not.

Compiled code checks no index, and cuts the fraction off whatever it stores in a whole number.
"""

import traceback
from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from hebbsim.compiled.record import Record, arrays_of, clone, memory_of
from hebbsim.errors import CompileError, unknown

if TYPE_CHECKING:
    from hebbsim.body import Body

_rehearsed: "set[Body]" = set()


class _SlipError(Exception):
    pass


class _Watched(Record):
    def __getattr__(self, name: str) -> Any:
        if name not in self._numbers:
            raise _SlipError(unknown("field", name, arrays_of(self)))
        return super().__getattr__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(getattr(self, name), np.integer) and value % 1:
            raise _SlipError(
                f"{name} starts as a whole number, so it cannot hold {value:.3g}; "
                "write its first value with a point, as in 0.0"
            )
        super().__setattr__(name, value)


def rehearse(body: "Body", world: Record) -> None:
    """Once for each body, and on a copy of `world`."""
    if body in _rehearsed:
        return
    copy = clone(world)
    both = _Watched(memory_of(copy.params)), _Watched(memory_of(copy.state))
    _call(body.reset, "reset(params, state)", *both)
    _call(body.observe, "observe(params, state, observation)", *both, copy.observation)
    copy.state.steps = 1
    reward = _call(body.step, "step(params, state, action)", *both, copy.action + 0.5)
    if not isinstance(reward, Real | np.bool_):
        raise CompileError(f"{_place(body.step)}: step must return the reward, not {reward!r:.80}")
    _rehearsed.add(body)


def _call(function: Callable[..., Any], form: str, *arguments: Any) -> Any:
    try:
        with np.errstate(all="ignore"):
            return _plain(function)(*arguments)
    except Exception as error:
        _, *frames = traceback.extract_tb(error.__traceback__)
        if not frames:
            raise CompileError(f"{_place(function)}: it must take the form {form}") from error
        if isinstance(error, _SlipError | IndexError):
            frame = [each for each in frames if each.filename != __file__][-1]
            raise CompileError(f"{frame.filename}, line {frame.lineno}: {error}") from error
        return 0.0  # Python is stricter than numba in places, so the compiler judges the rest


def _plain(function: Callable[..., Any]) -> Any:
    return getattr(function, "py_func", function)


def _place(function: Callable[..., Any]) -> str:
    code = _plain(function).__code__
    return f"{code.co_filename}, line {code.co_firstlineno}"
