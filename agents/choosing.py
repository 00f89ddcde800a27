"""A stochastic policy over any motors: a softmax for each discrete choice, a Gaussian elsewhere.

The network has two outputs for each motor. The first half are means or logits, and the second
half set the Gaussians' widths. `choices[motor]` is the size of the discrete choice that starts
at that motor, `WITHIN` for the rest of such a choice, and `CONTINUOUS` otherwise.
"""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete

from hebbsim.compiled.random import jitter
from hebbsim.layers import sigmoid
from hebbsim.spaces import Array, Motors

CONTINUOUS, WITHIN = 0, -1
NARROWEST = 1e-3


def choices_of(motors: Motors) -> Array:
    choices = np.full(motors.size, CONTINUOUS)
    for _, leaf, cells in motors.leaves:
        if isinstance(leaf, Discrete | MultiDiscrete):
            sizes = np.ravel(leaf.n if isinstance(leaf, Discrete) else leaf.nvec).astype(np.int64)
            choices[cells] = WITHIN
            choices[cells.start + sizes.cumsum() - sizes] = sizes
    return choices


def choose(choices: Any, outputs: Any, noise: float, key: Any, exploring: bool, drawn: Any) -> None:
    """Draw an action, or take the likeliest. A discrete choice is one 1 among 0s."""
    motors = len(choices)
    for motor in range(motors):
        if choices[motor] == CONTINUOUS:
            drawn[motor] = outputs[motor]
            if exploring:
                radius = math.sqrt(-2.0 * math.log(_unit(key, motor)))
                normal = radius * math.cos(math.pi * jitter(key, motors + motor))
                drawn[motor] += _width(noise, outputs[motors + motor]) * normal
        elif choices[motor] != WITHIN:
            best, highest = motor, -math.inf
            for option in range(motor, motor + choices[motor]):
                gumbel = -math.log(-math.log(_unit(key, option))) if exploring else 0.0
                drawn[option] = 0.0
                if outputs[option] + gumbel > highest:
                    best, highest = option, outputs[option] + gumbel
            drawn[best] = 1.0


def score(choices: Any, outputs: Any, noise: float, drawn: Any, bonus: float, into: Any) -> None:
    """The gradient of `log π(drawn) + bonus × entropy` with respect to the outputs."""
    motors = len(choices)
    for motor in range(motors):
        into[motors + motor] = 0.0
        if choices[motor] == CONTINUOUS:
            level = outputs[motors + motor]
            width = _width(noise, level)
            normal = (drawn[motor] - outputs[motor]) / width
            widening = noise * sigmoid(level) / math.log(2.0)
            into[motor] = normal / width
            into[motors + motor] = (normal * normal - 1.0 + bonus) * widening / width
        elif choices[motor] != WITHIN:
            _score_choice(outputs, motor, motor + choices[motor], drawn, bonus, into)


def restrain(outputs: Any, weight: float, into: Any) -> None:
    """Add the gradient of `-weight × excess² / 2`, for each output's excess over ±1.

    Commands are clipped, so nothing else would stop a mean from drifting far out of their range,
    where exploration changes nothing and learning ends.
    """
    for index in range(len(outputs)):
        into[index] -= weight * (outputs[index] - min(max(outputs[index], -1.0), 1.0))


def _score_choice(logits: Any, start: int, end: int, drawn: Any, bonus: float, into: Any) -> None:
    highest, mass, entropy = -math.inf, 0.0, 0.0
    for option in range(start, end):
        highest = max(highest, logits[option])
    for option in range(start, end):
        mass += math.exp(logits[option] - highest)
    shift = highest + math.log(mass)
    for option in range(start, end):
        entropy -= math.exp(logits[option] - shift) * (logits[option] - shift)
    for option in range(start, end):
        log_chance = logits[option] - shift
        into[option] = drawn[option] - math.exp(log_chance) * (1.0 + bonus * (log_chance + entropy))


def _width(noise: float, level: Any) -> Any:
    """A softplus, scaled to be `noise` where the network's output is 0."""
    softplus = max(level, 0.0) + math.log1p(math.exp(-abs(level)))
    return NARROWEST + noise * softplus / math.log(2.0)


def _unit(key: Any, index: int) -> Any:
    """Uniform, strictly between 0 and 1."""
    return 0.5 + 0.49999999 * np.float64(jitter(key, index))
