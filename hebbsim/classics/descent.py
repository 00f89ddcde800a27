"""Compiled gradient descent, one sample at a time, on the layers that the baselines use."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from hebbsim import layers
from hebbsim.classics.model import Array
from hebbsim.compiled.kernel import Kernel
from hebbsim.compiled.record import Record, make_record, memory_of
from hebbsim.errors import DivergenceError

_BATCH = 1024
"""Samples to one compiled call, which bounds the memory and the wait for Ctrl-C."""

Loss = Callable[[Any, Any, Any], float]
"""`loss(outputs, target, errors)` returns the loss, and writes its gradient into `errors`."""


def cross_entropy(outputs: Any, target: Any, errors: Any) -> float:
    """Of a softmax. The target is a row that holds only the class's index."""
    highest, mass, wanted = outputs[0], 0.0, int(target[0])
    for output in outputs:
        highest = max(highest, output)
    for unit in range(len(outputs)):
        errors[unit] = math.exp(outputs[unit] - highest)
        mass += errors[unit]
    for unit in range(len(outputs)):
        errors[unit] = errors[unit] / mass - (unit == wanted)
    return float(math.log(mass) + highest - outputs[wanted])


def squared_error(outputs: Any, target: Any, errors: Any) -> float:
    for unit in range(len(outputs)):
        errors[unit] = outputs[unit] - target[unit]
    return float(0.5 * layers.dot(errors, errors))


class Network:
    """Each new set of `sizes` is compiled once, and kept on disk."""

    def __init__(self, sizes: Sequence[int], activation: str, generator: np.random.Generator):
        self.depth, self.generator = len(sizes) - 1, generator
        self.state = make_record(
            {
                "layers": layers.new_layers(sizes, activation, generator),
                "signals": layers.new_signals(sizes),
                **dict.fromkeys(("outputs", "errors"), np.zeros(sizes[-1], np.float32)),
                **dict.fromkeys(("rate", "sparsity"), 0.0),
            }
        )

    @property
    def weights(self) -> list[Array]:
        """Each layer's live `[pre, post]` matrix, whose last row holds the biases."""
        return [layer.weights for layer in layers.unlinked(self.state.layers)]

    def train(
        self, inputs: Array, targets: Array, loss: Loss, rate: float, sparsity: float = 0.0
    ) -> float:
        """One epoch, in a random order. Returns the mean loss.

        `sparsity` weighs a penalty on the sum of a rectified first layer's outputs.
        """
        self.state.rate, self.state.sparsity = rate, sparsity
        run = self._bound(_train_function(self.depth, loss))
        order, total = self.generator.permutation(len(inputs)), 0.0
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            total += run(_single(inputs[batch]), _single(targets[batch]))
        if not (math.isfinite(total) and all(np.isfinite(each).all() for each in self.weights)):
            raise DivergenceError("learning diverged; lower the rate, or scale the samples")
        return total / len(order)

    def activity(self, inputs: Array, depth: int) -> Array:
        """The outputs of layer `depth`, counted from 1."""
        outputs = np.empty((len(inputs), self.weights[depth - 1].shape[1]), np.float32)
        run = self._bound(_activity_function(depth))
        for start in range(0, len(inputs), _BATCH):
            run(_single(inputs[start : start + _BATCH]), outputs[start : start + _BATCH])
        return outputs

    def _bound(self, function: Callable[..., Any]) -> Callable[[Array, Array], Any]:
        memory = memory_of(self.state)
        return partial(_compiled(function, memory.dtype), memory)


@cache
def _compiled(function: Callable[..., Any], layout: np.dtype[Any]) -> Callable[..., Any]:
    """Kept apart from the network, so that a model can be copied and sent to other processes."""
    rows = np.zeros((1, 1), np.float32)
    return Kernel(function, Record(np.zeros(1, layout)), rows, rows).entry


def _single(values: Array) -> Array:
    return np.array(values, np.float32, order="C")


@cache
def _train_function(depth: int, loss: Loss) -> Callable[..., float]:
    forward, backward = layers.forward_function(depth), layers.backward_function(depth)
    descend = layers.descend_function(depth)

    def train(state: Record, inputs: Any, targets: Any) -> float:
        total, first = 0.0, state.signals
        for row in range(len(inputs)):
            forward(state.layers, first, inputs[row], state.outputs)
            total += loss(state.outputs, targets[row], state.errors)
            backward(state.layers, first, state.errors)
            for unit in range(len(first.errors)):
                first.errors[unit] += state.sparsity * (first.outputs[unit] > 0.0)
            descend(state.layers, first, state.rate)
        return total

    return train


@cache
def _activity_function(depth: int) -> Callable[..., None]:
    forward = layers.forward_function(depth)

    def activity(state: Record, inputs: Any, outputs: Any) -> None:
        for row in range(len(inputs)):
            forward(state.layers, state.signals, inputs[row], outputs[row])

    return activity
