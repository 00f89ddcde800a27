"""A multilayer network and its gradients, for the backprop baselines and the classics.

The layers are a chain of records, each holding the one above it as `above`. What passes through
them is a second chain, of signals. A weight's gradient is `inputs[pre] * errors[post]`.
Every inner loop runs along a row of `weights[pre, post]`, so that it vectorises.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from hebbsim.compiled.memory import copy_values
from hebbsim.compiled.record import Record
from hebbsim.compiled.sources import single_precision

ACTIVATIONS = ("linear", "sigmoid", "tanh", "rectified", "leaky")
LINEAR, SIGMOID, TANH, RECTIFIED, LEAKY = range(len(ACTIVATIONS))
LEAK = 0.01
NORM_FLOOR = 1e-5

Fields = dict[str, Any]
Pass = Callable[..., None]


def new_layers(
    sizes: Sequence[int], activation: str, generator: np.random.Generator, normalised: bool = False
) -> Fields:
    """Layers between `sizes`, inputs first. The last is linear, and a last row holds the biases."""
    layers = []
    for index, (below, units) in enumerate(pairwise(sizes)):
        hidden = index < len(sizes) - 2
        weights = generator.uniform(-1, 1, (below + 1, units)) / math.sqrt(below)
        layers.append(
            {
                "weights": weights.astype(np.float32),
                "alive": np.ones(units, np.float32),
                "activation": ACTIVATIONS.index(activation) if hidden else LINEAR,
                "normalised": normalised and hidden,
            }
        )
    return linked(layers)


def new_signals(sizes: Sequence[int]) -> Fields:
    return linked(
        [
            {"inputs": np.zeros(below + 1, np.float32), "spread": np.float32(0)}
            | dict.fromkeys(("levels", "outputs", "errors"), np.zeros(units, np.float32))
            for below, units in pairwise(sizes)
        ]
    )


def linked(links: Sequence[Fields]) -> Fields:
    # numba would take a link for a subtype of a later one of the same size, but for this field.
    own = links[0] | {f"link{len(links)}": False}
    return own | ({"above": linked(links[1:])} if links[1:] else {})


def unlinked(chain: Record) -> list[Record]:
    """A chain's records, from the inputs up."""
    return [chain, *(unlinked(chain.above) if hasattr(chain, "above") else [])]


@cache
def forward_function(depth: int) -> Pass:
    """`forward(layers, signals, inputs, outputs)` for `depth` layers of weights."""

    def last(layers: Record, signals: Record, inputs: Any, outputs: Any) -> None:
        fire(layers, signals, inputs)
        copy_values(outputs, signals.outputs)

    def forward(layers: Record, signals: Record, inputs: Any, outputs: Any) -> None:
        fire(layers, signals, inputs)
        rest(layers.above, signals.above, signals.outputs, outputs)

    rest = forward_function(depth - 1) if depth > 1 else last
    return forward if depth > 1 else last


@cache
def backward_function(depth: int) -> Pass:
    """`backward(layers, signals, errors)`, where `errors` is the gradient at the outputs."""

    def last(layers: Record, signals: Record, errors: Any) -> None:
        copy_values(signals.errors, errors)

    def backward(layers: Record, signals: Record, errors: Any) -> None:
        rest(layers.above, signals.above, errors)
        pass_back(layers.above, signals.above, signals.errors)
        through_activation(layers, signals)

    rest = backward_function(depth - 1) if depth > 1 else last
    return backward if depth > 1 else last


@cache
def descend_function(depth: int) -> Pass:
    """`descend(layers, signals, rate)` takes one step down the gradient that `backward` left."""

    def descend(layers: Record, signals: Record, rate: Any) -> None:
        descend_layer(layers, signals, rate)
        rest(layers.above, signals.above, rate)

    rest = descend_function(depth - 1) if depth > 1 else descend_layer
    return descend if depth > 1 else descend_layer


@single_precision
def fire(layer: Record, signals: Record, inputs: Any) -> None:
    weights, levels, bias = layer.weights, signals.levels, len(signals.inputs) - 1
    signals.inputs[bias] = 1.0
    for post in range(len(levels)):
        levels[post] = weights[bias, post]
    for pre in range(bias):
        value = signals.inputs[pre] = inputs[pre]
        if value != 0.0:
            for post in range(len(levels)):
                levels[post] += value * weights[pre, post]
    if layer.normalised:
        _normalise(signals)
    activation = layer.activation
    for post in range(len(levels)):
        signals.outputs[post] = layer.alive[post] * _activate(activation, levels[post])


@single_precision
def pass_back(layer: Record, signals: Record, below: Any) -> None:
    """Write the gradient at the layer's inputs into `below`."""
    for pre in range(len(below)):
        below[pre] = dot(layer.weights[pre], signals.errors)


@single_precision
def through_activation(layer: Record, signals: Record) -> None:
    """Turn `errors` from the gradient at the outputs into that at the weighted sums."""
    errors, levels, activation = signals.errors, signals.levels, layer.activation
    for post in range(len(errors)):
        errors[post] *= layer.alive[post] * _slope(activation, signals.outputs[post])
    if layer.normalised:
        share = 1.0 / np.float32(len(errors))
        mean, along, spread = share * total(errors), share * dot(errors, levels), signals.spread
        for post in range(len(errors)):
            errors[post] = (errors[post] - mean - along * levels[post]) / spread


@single_precision
def descend_layer(layer: Record, signals: Record, rate: Any) -> None:
    weights, errors = layer.weights, signals.errors
    for pre in range(len(signals.inputs)):
        size = np.float32(rate) * signals.inputs[pre]
        if size != 0.0:
            for post in range(len(errors)):
                weights[pre, post] -= size * errors[post]


@single_precision
def dot(first: Any, second: Any) -> Any:
    """In four running sums: strict arithmetic would make each addition wait for the last."""
    a = b = c = d = 0.0
    for block in range(len(first) // 4):
        at = 4 * block
        a += first[at] * second[at]
        b += first[at + 1] * second[at + 1]
        c += first[at + 2] * second[at + 2]
        d += first[at + 3] * second[at + 3]
    for at in range(len(first) - len(first) % 4, len(first)):
        a += first[at] * second[at]
    return (a + b) + (c + d)


@single_precision
def total(values: Any) -> Any:
    result = 0.0
    for index in range(len(values)):
        result += values[index]
    return result


def sigmoid(level: Any) -> Any:
    return 1.0 / (1.0 + math.exp(-max(level, -60.0)))


def tanh(level: Any) -> Any:
    return 2.0 * sigmoid(2.0 * level) - 1.0


def _normalise(signals: Record) -> None:
    """Layer normalisation with no parameters: the levels get mean 0 and variance 1."""
    levels = signals.levels
    share = 1.0 / np.float32(len(levels))
    mean = share * total(levels)
    for post in range(len(levels)):
        levels[post] -= mean
    spread = signals.spread = math.sqrt(share * dot(levels, levels) + NORM_FLOOR)
    for post in range(len(levels)):
        levels[post] /= spread


def _activate(activation: int, level: Any) -> Any:
    if activation == SIGMOID:
        return sigmoid(level)
    if activation == TANH:
        return tanh(level)
    return level * _slope(activation, level)


def _slope(activation: int, output: Any) -> Any:
    if activation == SIGMOID:
        return output * (1.0 - output)
    if activation == TANH:
        return 1.0 - output * output
    below_zero = 1.0 if activation == LINEAR else LEAK if activation == LEAKY else 0.0
    return 1.0 if output > 0.0 else below_zero
