"""One step of the network: input cells, then hidden neurons, then motors.

A rate is measured from the neuron's set point. With tanh it is `2 * firing - 1`.
"""

import math
from typing import Any

import numpy as np

from hebbsim.compiled.memory import scratch_like
from hebbsim.compiled.random import jitter
from hebbsim.compiled.record import Record
from hebbsim.compiled.sources import single_precision
from hebbsim.compiled.view import plain_view, view

from . import senses
from .choosing import CONTINUOUS, WITHIN
from .network import LINEAR, RECTIFIED


def respond(
    network: Record, activity: Record, observation: Any, command: Any, key: Any, exploring: bool
) -> None:
    senses.encode(network.senses, network.constants, observation, activity.senses, activity.inputs)
    _step_neurons(network, activity, len(command), key, np.float32(exploring))
    for motor in range(len(command)):
        command[motor] = activity.rates[motor]


@single_precision
def _step_neurons(network: Record, now: Record, motors: int, key: Any, exploring: Any) -> None:
    fixed, neurons = network.constants, len(now.rates)
    cells = len(now.inputs) - neurons
    feedback, readout = np.float32(fixed.feedback), np.float32(fixed.readout)
    for post in range(neurons):
        now.inputs[cells + post] = feedback * now.rates[post]
    for post in range(neurons):
        _wander(network, now, post, key)
    # The motors come along in this pass, which keeps its loops whole, but do not yet move.
    _sum_inputs(network.weights, now.inputs, now.drive, neurons)
    for post in range(neurons):
        _fire(network, now, post, exploring, view(network, post).hidden)
    if fixed.sparse:
        _sparsen(network, now, motors)
    for pre in range(cells + motors):
        now.motor_inputs[pre] = now.inputs[pre]
    for post in range(motors, neurons):
        now.motor_inputs[cells + post] = readout * now.rates[post]
    _sum_inputs(network.weights, now.motor_inputs, now.drive, motors)
    for motor in range(motors):
        _fire(network, now, motor, exploring, 1.0)
    for motor in range(motors):
        if fixed.choices[motor] != CONTINUOUS and fixed.choices[motor] != WITHIN:
            _choose(network, now, motor, motor + fixed.choices[motor], key, exploring)


def _sum_inputs(weights: Any, inputs: Any, drive: Any, neurons: int) -> None:
    sums = scratch_like(drive)  # it overlaps nothing, so it can stay in registers
    # Four rows at a time spare three loads and stores of the sum.
    whole = len(inputs) - len(inputs) % 4
    for pre in range(0, whole, 4):
        a, b, c, d = inputs[pre], inputs[pre + 1], inputs[pre + 2], inputs[pre + 3]
        if (a == 0.0) & (b == 0.0) & (c == 0.0) & (d == 0.0):  # as a sparse code often is
            continue
        for post in range(neurons):
            sums[post] += (a * weights[pre, post] + b * weights[pre + 1, post]) + (
                c * weights[pre + 2, post] + d * weights[pre + 3, post]
            )
    for pre in range(whole, len(inputs)):
        a = inputs[pre]
        for post in range(neurons):
            sums[post] += a * weights[pre, post]
    for post in range(neurons):
        drive[post] = sums[post]


def _wander(network: Record, activity: Record, post: int, key: Any) -> None:
    now, fixed = plain_view(activity, post), view(network.constants, post)
    now.wander = fixed.persistence * now.wander + fixed.renewal * jitter(key, post)
    view(activity, post).recent += fixed.tiring * (now.rates - now.recent)


def _fire(network: Record, activity: Record, post: int, exploring: Any, due: Any) -> None:
    """Work out one neuron's rate. Its potential moves on only if `due` is 1."""
    neuron, fixed = view(network, post), view(network.constants, post)
    now = plain_view(activity, post)  # of these, only the potential can decay
    view(activity, post).potential += due * fixed.leak * (now.drive - now.potential)
    size = exploring * neuron.alive * fixed.noise_size * neuron.exploration
    # A motor that is still searching tires of leaning one way. A skilled one may need to lean.
    tiredness = fixed.fatigue * neuron.exploration * neuron.exploration * now.recent
    now.noise = size * (now.wander - tiredness)
    now.level = neuron.gain * now.potential + neuron.bias
    rate = _activate(neuron, fixed, now.level + now.noise)
    # Noise flattens a saturating neuron's mean response, much as a lower gain would.
    flattening = 1.0 if _is_linear(neuron, fixed) else math.sqrt(1.0 + 1.57 * size * size)
    now.rates = rate
    now.effect = rate - _activate(neuron, fixed, now.level / flattening)
    now.firing = min(max((rate - fixed.floor) / (1.0 - fixed.floor), 0.0), 1.0)
    curved = 1.0 - rate * rate if rate > fixed.floor else 0.0
    now.slope = 1.0 if _is_linear(neuron, fixed) else curved


def _is_linear(neuron: Any, fixed: Any) -> Any:
    return (fixed.activation == LINEAR) & (neuron.hidden > 0.0)


def _activate(neuron: Any, fixed: Any, level: Any) -> Any:
    rate = max(tanh(level), fixed.floor if fixed.activation == RECTIFIED else -1.0)
    return neuron.alive * (level if _is_linear(neuron, fixed) else rate)


def _sparsen(network: Record, now: Record, motors: int) -> None:
    """Keep what lies far enough above the hidden neurons' mean, and scale it to length 1."""
    rates, alive = now.rates, network.alive
    total, squares, count = 0.0, 0.0, 1e-9
    for post in range(motors, len(rates)):
        total += rates[post]
        squares += rates[post] * rates[post]
        count += alive[post]
    mean = total / count
    spread = math.sqrt(max(squares / count - mean * mean, 0.0))
    threshold = mean + np.float32(network.constants.sparse_threshold) * spread
    for post in range(motors, len(rates)):  # apart from the sums, which cannot vectorise
        plain_view(now, post).rates = alive[post] * max(rates[post] - threshold, 0.0)
    squares, highest = 1e-30, 1e-15
    for post in range(motors, len(rates)):
        squares += rates[post] * rates[post]
        highest = max(highest, rates[post])
    to_unit_length, to_firing = 1.0 / math.sqrt(squares), 1.0 / highest
    for post in range(motors, len(rates)):
        now.slope[post] *= 1.0 if rates[post] > 0.0 else 0.0
        now.firing[post] = to_firing * rates[post]
        rates[post] *= to_unit_length


def _choose(network: Record, now: Record, first: int, end: int, key: Any, exploring: Any) -> None:
    """One motor of a discrete choice fires, drawn by a softmax. Frozen, the strongest does."""
    fixed, level, winner = network.constants, now.level, first
    for motor in range(first, end):
        winner = motor if level[motor] > level[winner] else winner
    noise = fixed.noise_size[first] * network.exploration[first]
    temperature = max(exploring * np.float32(fixed.temperature) * noise, 1e-20)
    odds, total = now.effect, 0.0
    for motor in range(first, end):
        odds[motor] = math.exp((level[motor] - level[winner]) / temperature)
        total += odds[motor]
    left = total * (0.5 + 0.5 * jitter(key, len(level) + first))
    for motor in range(first, end):
        if exploring and 0.0 <= left < odds[motor]:
            winner = motor
        left -= odds[motor]
    for motor in range(first, end):
        now.firing[motor] = 1.0 if motor == winner else 0.0
        now.rates[motor] = 2.0 * now.firing[motor] - 1.0 + 0.0 * level[motor]  # NaN must show
        now.effect[motor] = now.noise[motor] = 2.0 * (now.firing[motor] - odds[motor] / total)


def tanh(x: Any) -> Any:
    """Lambert's continued fraction, within 1e-4 of tanh. A loop that calls it still vectorises."""
    x = min(max(x, -4.97), 4.97)
    square = x * x
    above = x * (135135.0 + square * (17325.0 + square * (378.0 + square)))
    return above / (135135.0 + square * (62370.0 + square * (3150.0 + 28.0 * square)))
