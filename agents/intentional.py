"""The intentional step size (arXiv 2604.19033), with eligibility traces.

With g the gradient, `z ← γλ z + g`, ρ the RMSProp scale and σ a running mean of `Σ ρ g²`:

    w += η δ ρ z / sqrt(σ Σ ρ z²)

A step so sized changes the network's output by about `η δ`, however large the gradient is.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from hebbsim.compiled.record import Record
from hebbsim.compiled.sources import single_precision
from hebbsim.layers import Fields, Pass, linked, total

MEMORY = 0.999
"""RMSProp's β."""
FLOOR = 1e-16
"""Added to each squared gradient. It bounds ρ, and keeps slow denormal numbers away."""


def new_optimiser(sizes: Sequence[int]) -> Fields:
    traces = [
        dict.fromkeys(("trace", "power", "direction"), np.zeros((below + 1, units), np.float32))
        | dict.fromkeys(("gradient_sums", "trace_sums"), np.zeros(units, np.float32))
        for below, units in pairwise(sizes)
    ]
    shared = dict.fromkeys(
        ("decay", "weight", "gradient_norm", "trace_norm", "size"), np.float32(0)
    )
    return {"traces": linked(traces), "now": shared, "steps": 0, "usual_norm": 0.0}


@cache
def update_function(depth: int) -> Callable[..., bool]:
    """`update(layers, signals, optimiser, decay, fresh, intent)`, after a backward pass.

    `decay` is γλ, and `intent` is η δ. It returns False if the step was not a number.
    """
    accumulate, move = _each_layer(depth, _accumulate), _each_layer(depth, _move)

    def update(
        layers: Record, signals: Record, optimiser: Record, decay: float, fresh: bool, intent: float
    ) -> bool:
        now = optimiser.now
        optimiser.steps += 1
        now.decay = 0.0 if fresh else decay
        now.weight = unbiased_weight(MEMORY, optimiser.steps)
        now.gradient_norm = now.trace_norm = 0.0
        accumulate(layers, signals, optimiser.traces, now)
        weight = unbiased_weight(decay, optimiser.steps)
        optimiser.usual_norm += weight * (now.gradient_norm - optimiser.usual_norm)
        now.size = intent / max(math.sqrt(optimiser.usual_norm * now.trace_norm), 1e-8)
        move(layers, signals, optimiser.traces, now)
        return math.isfinite(now.size + now.trace_norm)

    return update


def unbiased_weight(memory: float, count: int) -> float:
    """The newest value's weight in an exponential mean that is corrected for its start at 0."""
    return (1.0 - memory) / (1.0 - math.pow(memory, count)) if memory < 1.0 else 1.0 / count


def _each_layer(depth: int, function: Pass) -> Pass:
    def walk(layers: Record, signals: Record, traces: Record, now: Record) -> None:
        function(layers, signals, traces, now)
        rest(layers.above, signals.above, traces.above, now)

    rest = _each_layer(depth - 1, function) if depth > 1 else function
    return walk if depth > 1 else function


@single_precision
def _accumulate(layer: Record, signals: Record, own: Record, now: Record) -> None:
    """The norms are summed for each neuron first, since a single sum would not vectorise."""
    errors, decay, weight = signals.errors, now.decay, now.weight
    for post in range(len(errors)):
        own.gradient_sums[post] = own.trace_sums[post] = 0.0
    for pre in range(len(signals.inputs)):
        value = signals.inputs[pre]
        for post in range(len(errors)):
            gradient = value * errors[post]
            square = gradient * gradient + FLOOR
            power = own.power[pre, post] + weight * (square - own.power[pre, post])
            trace = decay * own.trace[pre, post] + gradient
            trace = trace if abs(trace) > FLOOR else 0.0
            scale = 1.0 / math.sqrt(power)
            own.power[pre, post], own.trace[pre, post] = power, trace
            own.direction[pre, post] = scale * trace
            own.gradient_sums[post] += scale * square
            own.trace_sums[post] += scale * trace * trace
    now.gradient_norm += total(own.gradient_sums)
    now.trace_norm += total(own.trace_sums)


@single_precision
def _move(layer: Record, signals: Record, own: Record, now: Record) -> None:
    size = now.size
    for pre in range(len(signals.inputs)):
        for post in range(len(signals.errors)):
            layer.weights[pre, post] += size * own.direction[pre, post]
