"""The interface that every rule and every part of a rule is written against, ours or yours."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType
from typing import Any, ClassVar

from hebbsim.errors import CompileError, unknown
from hebbsim.parameters import Parameters

_STEP_INPUTS = ("reward", "modulator", "terminated", "dt")
_NEURON_INPUTS = (
    *_STEP_INPUTS,
    *("post", "firing", "noise", "effect", "potential", "slope"),
    *("gain", "bias", "exploration", "hidden"),
)
_SYNAPSE_INPUTS = (*_NEURON_INPUTS, "pre", "weight", "eligibility")
METHODS = {
    "pool": tuple(name for name in _NEURON_INPUTS if name != "modulator"),
    "modulator": _STEP_INPUTS,
    "step": _STEP_INPUTS,
    "neuron": _NEURON_INPUTS,
    "bias_change": _NEURON_INPUTS,
    "gain_change": _NEURON_INPUTS,
    "exploration_change": _NEURON_INPUTS,
    "eligibility": _SYNAPSE_INPUTS,
    "synapse": _SYNAPSE_INPUTS,
}
"""The methods that a part may define, in the order of a step, and the inputs each may name."""


@dataclass(frozen=True)
class State:
    """A variable of a part. It has 0, 1 or 2 axes: shared, one a neuron, or one a synapse."""

    axes: int
    start: float
    lasting: bool
    spread: float = 0.0


def shared(start: float = 0.0, *, lasting: bool = False) -> Any:
    """One number for the whole network. Unless `lasting`, each episode puts it back to `start`."""
    return State(0, float(start), lasting)


def per_neuron(start: float = 0.0, *, lasting: bool = False) -> Any:
    """One number for each neuron. A synapse sees that of the neuron it leads to."""
    return State(1, float(start), lasting)


def fixed_random(spread: float = 1.0) -> Any:
    """One number for each neuron, drawn at birth from a normal distribution about 0."""
    return State(1, 0.0, True, float(spread))


def per_synapse(start: float = 0.0, *, lasting: bool = False) -> Any:
    """One number for each synapse."""
    return State(2, float(start), lasting)


def smoothing(time_constant: Any, dt: Any) -> Any:
    """The share of the way that a running mean moves in one step. It is 1 for a time of 0."""
    return dt / (time_constant + dt)


class Part(Parameters):
    """Parameters, state, and methods over plain numbers that ask for their inputs by name.

    - `pool` runs for each neuron, and may add to shared state what the modulator needs.
    - `modulator` runs once a step, and returns the broadcast signal.
    - `step` runs once a step, and `neuron` for each neuron. They update the part's own state.
    - `bias_change`, `gain_change` and `exploration_change` return a change for each neuron.
    - `eligibility` runs for each synapse, and returns how ready it is to change.
    - `synapse` runs for each synapse, and returns the change of its weight.
    """

    equation: ClassVar[str] = ""
    """One line, for the viewer and `hebbsim list`."""
    states: ClassVar[dict[str, State]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        members = {name: value for base in cls.__mro__[::-1] for name, value in vars(base).items()}
        cls.states = {name: value for name, value in members.items() if isinstance(value, State)}

    @classmethod
    def methods(cls) -> dict[str, tuple[Callable[..., Any], list[str]]]:
        """Each method that the part defines, with the inputs that it names."""
        found: dict[str, tuple[Callable[..., Any], list[str]]] = {}
        for name in dir(cls):
            if name.startswith("_") or hasattr(Part, name):
                continue
            function = inspect.getattr_static(cls, name)
            plain = getattr(function, "py_func", getattr(function, "__func__", function))
            if isinstance(plain, FunctionType):
                found[name] = plain, _inputs(name, plain)
        return found


class Rule(Part):
    """A whole learning rule. Other parts are added to it by name, as settings.

    `defaults` may name them, and may give any setting of theirs or of the network a default.
    """

    defaults: ClassVar[dict[str, Any]] = {}


def location(function: Callable[..., Any]) -> str:
    return f"{function.__code__.co_filename}, line {function.__code__.co_firstlineno}"


def _inputs(name: str, function: FunctionType) -> list[str]:
    where = location(function)
    if name not in METHODS:
        raise CompileError(
            f"{where}: {unknown('method', name, METHODS)} (a helper goes outside the class)"
        )
    arguments = list(inspect.signature(function).parameters.values())
    if not arguments or arguments[0].name != "self":
        raise CompileError(f"{where}: {name}() must take self first")
    for argument in arguments[1:]:
        if argument.kind is not argument.POSITIONAL_OR_KEYWORD:
            raise CompileError(f"{where}: {name}() must name each input plainly, not {argument}")
        if argument.name not in METHODS[name]:
            known = ", ".join(METHODS[name])
            hint = unknown("input", argument.name, METHODS[name]).partition("; ")[2]
            hint = hint if hint.startswith("did") else f"it may take {known}"
            raise CompileError(f"{where}: {name}() has no input {argument.name!r}; {hint}")
    return [argument.name for argument in arguments[1:]]
