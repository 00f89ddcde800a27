"""The network and the `perturbation` rule over whole arrays, for NumPy and for JAX alike.

One matrix for all neurons is up to twice as fast in JAX as one for the motors and one for the rest.
It takes its constants and first weights from a `HebbianAgent`. It does less than the agent does in
a step: it checks nothing, and keeps none of the statistics from which a failure is diagnosed.
"""

from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from . import bodies
from .bodies import DT

EPISODE, SETTLING = 1000, 250


class Draws(NamedTuple):
    """An episode's random numbers, a row for each step."""

    jitter: Any
    sensor_noise: Any
    waypoints: Any


class Layer(NamedTuple):
    """The motors, then the hidden neurons."""

    weights: Any
    mean_firing: Any
    trace: Any
    potential: Any
    wander: Any
    rates: Any


class Brain(NamedTuple):
    layer: Layer
    age: Any
    contrast: Any
    mean: Any
    spread: Any
    scale: Any
    baseline: Any
    rewards: Any


class Model:
    def __init__(self, xp, ops, body, agent):
        self.xp, self.ops, self.body = xp, ops, body
        self.fixed = fixed = SimpleNamespace(**agent.settings)
        self.neurons = fixed.neurons
        self.persistence = 1 - smoothing(fixed.noise_time)
        self.renewal = (3 * (1 - self.persistence**2)) ** 0.5
        self.hidden = np.arange(self.neurons) >= body.motors
        self.noise = np.float32(fixed.noise * np.where(self.hidden, fixed.hidden_noise, 1))

    def newborn(self, weights):
        zeros = np.zeros(self.neurons, np.float32)
        layer = Layer(weights.copy(), zeros + 0.5, 0 * weights, zeros, zeros, zeros)
        zero, zeros = np.float32(0), np.zeros(self.body.sensors, np.float32)
        return Brain(layer, zero, zero, zeros, zeros, zero, zero, zero)

    def begin(self, brain, pose, source, waypoint, sensor_noise):
        """What an episode carries from step to step, as it starts."""
        layer = Layer(*brain.layer[:2], *(0 * part for part in brain.layer[2:]))
        brain = brain._replace(layer=layer, rewards=0 * brain.rewards)
        state = bodies.State(list(pose), [0 * pose[0]] * self.body.motors, [*source], [*waypoint])
        return brain, state, *bodies.sense(self.ops, self.body, state, sensor_noise)[:2]

    def step(self, carried, draws):
        xp, ops, fixed, count = self.xp, self.ops, self.fixed, self.body.motors
        brain, state, readings, heat_before = carried
        readings = xp.asarray(readings, xp.float32)
        cells, contrast = self._encode(brain, readings)
        layer, inputs = self._fire(brain.layer, cells, draws.jitter)
        action = layer.rates[:count].tolist() if xp is np else layer.rates
        state = bodies.step(ops, self.body, state, action, draws.waypoints)
        following, heat, on_target = bodies.sense(ops, self.body, state, draws.sensor_noise)

        age, rewards, reward = brain.age + 1, brain.rewards + 1, ops.sign(heat - heat_before)
        surprise = ops.where(rewards > 1, reward - brain.baseline, 0.0)
        weight = ops.maximum(smoothing(fixed.baseline_time), 1 / rewards)
        baseline = brain.baseline + weight * (reward - brain.baseline)
        weight = ops.maximum(1 / age, 1 / fixed.scale_memory)
        scale = brain.scale + weight * (abs(surprise) - brain.scale)
        modulator = ops.clip(surprise / ops.maximum(scale, 1e-30), -5, 5)
        weight = ops.maximum(1 / age, 1 / fixed.sensor_memory)
        mean = brain.mean + weight * (readings - brain.mean)
        brain = Brain(
            self._learn(layer, *inputs, modulator),
            age,
            brain.contrast + weight * (contrast - brain.contrast),
            mean,
            brain.spread + weight * (abs(readings - mean) - brain.spread),
            scale,
            baseline,
            rewards,
        )
        return (brain, state, following, heat), on_target

    def _encode(self, brain, readings):
        xp, ops, fixed, sensors = self.xp, self.ops, self.fixed, self.body.sensors
        centred = readings - readings.sum() / sensors
        contrast = abs(centred).sum() / sensors
        divisor = ops.maximum(contrast + fixed.softness * brain.contrast, 1e-30) * sensors**0.5
        level = (readings - brain.mean) / xp.maximum(brain.spread, 1e-30)
        level = xp.minimum(xp.maximum(level, -fixed.cell_limit), fixed.cell_limit)
        level_gain = ops.where(brain.age > 0, fixed.level_gain / sensors**0.5, 0.0)
        # The rule leaves the change cells silent. The last cell is constant.
        rest = np.array([0] * sensors + [fixed.bias_gain], np.float32)
        return [fixed.contrast_gain / divisor * centred, level_gain * level, rest], contrast

    def _fire(self, layer, cells, jitter):
        xp, fixed, count = self.xp, self.fixed, self.body.motors
        feedback, readout = (gain / self.neurons**0.5 for gain in (fixed.feedback, fixed.readout))
        wander = self.persistence * layer.wander + self.renewal * jitter
        noise, before = self.noise * wander, layer.potential
        to_hidden = xp.concatenate([*cells, feedback * layer.rates])
        potential = before + smoothing(fixed.hidden_time) * (to_hidden @ layer.weights - before)
        rates = xp.tanh(potential + noise)
        to_motors = xp.concatenate([to_hidden[: count - self.neurons], readout * rates[count:]])
        drive, before = to_motors @ layer.weights[:, :count], before[:count]
        motors = before + smoothing(fixed.output_time) * (drive - before)
        potential = xp.concatenate([motors, potential[count:]])
        rates = xp.concatenate([xp.tanh(motors + noise[:count]), rates[count:]])
        return Layer(*layer[:3], potential, wander, rates), (to_hidden, to_motors, noise)

    def _learn(self, layer, to_hidden, to_motors, noise, modulator):
        """NumPy works on the matrices in place. For JAX, `+=` makes a new value."""
        fixed, (weights, mean, trace, *_, rates) = self.fixed, layer
        mean = mean + smoothing(fixed.mean_time) * (0.5 * rates + 0.5 - mean)
        pre = self.xp.where(self.hidden, to_hidden[:, None], to_motors[:, None])
        fading = smoothing(fixed.trace_time)
        trace *= 1 - fading
        trace += pre * (fading * noise)
        weights += fixed.rate * DT * modulator * trace
        weights += pre * (fixed.input_rate * DT * (0.5 - mean))
        return Layer(weights, mean, trace, *layer[3:])


def smoothing(time_constant):
    return DT / (time_constant + DT)


def weights_of(brain):
    return np.asarray(brain.layer.weights)
