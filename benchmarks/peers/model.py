"""The network and the `perturbation` rule over whole arrays, for NumPy and for JAX alike.

It takes its constants and first weights from a `HebbianAgent`. It does less than the agent does in
a step: it checks nothing, and keeps none of the statistics from which a failure is diagnosed.
"""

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
    """The motors or the hidden neurons."""

    weights: Any
    mean_firing: Any
    trace: Any
    potential: Any
    wander: Any
    rates: Any


class Brain(NamedTuple):
    motors: Layer
    hidden: Layer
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
        self.fixed = fixed = type("Settings", (), agent.settings)
        self.neurons = fixed.neurons
        self.persistence = 1 - smoothing(fixed.noise_time)
        self.renewal = (3 * (1 - self.persistence**2)) ** 0.5

    def newborn(self, weights):
        def layer(columns):
            zeros = np.zeros(columns.shape[1], np.float32)
            return Layer(columns.copy(), zeros + 0.5, 0 * columns, zeros, zeros, zeros)

        layers = map(layer, np.split(weights, [self.body.motors], axis=1))
        zero, zeros = np.float32(0), np.zeros(self.body.sensors, np.float32)
        return Brain(*layers, zero, zero, zeros, zeros, zero, zero, zero)

    def begin(self, brain, pose, source, waypoint, sensor_noise):
        """What an episode carries from step to step, as it starts."""
        motors, hidden = (Layer(*old[:2], *(0 * part for part in old[2:])) for old in brain[:2])
        brain = brain._replace(motors=motors, hidden=hidden, rewards=0 * brain.rewards)
        state = bodies.State(list(pose), [0 * pose[0]] * self.body.motors, [*source], [*waypoint])
        return brain, state, *bodies.sense(self.ops, self.body, state, sensor_noise)[:2]

    def step(self, carried, draws):
        xp, ops, fixed, count = self.xp, self.ops, self.fixed, self.body.motors
        brain, state, readings, heat_before = carried
        readings = xp.asarray(readings, xp.float32)
        cells, contrast = self._encode(brain, readings)
        feedback, readout = (gain / self.neurons**0.5 for gain in (fixed.feedback, fixed.readout))
        common = [*cells, feedback * brain.motors.rates]
        inputs = xp.concatenate([*common, feedback * brain.hidden.rates])
        hidden_noise = fixed.noise * fixed.hidden_noise
        hidden = self._fire(
            brain.hidden, inputs, fixed.hidden_time, hidden_noise, draws.jitter[count:]
        )
        motor_inputs = xp.concatenate([*common, readout * hidden.rates])
        motors = self._fire(
            brain.motors, motor_inputs, fixed.output_time, fixed.noise, draws.jitter[:count]
        )

        action = motors.rates.tolist() if xp is np else motors.rates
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
            self._learn(motors, motor_inputs, fixed.noise, modulator),
            self._learn(hidden, inputs, hidden_noise, modulator),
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

    def _fire(self, layer, inputs, time_constant, noise, jitter):
        drive = inputs @ layer.weights
        potential = layer.potential + smoothing(time_constant) * (drive - layer.potential)
        wander = self.persistence * layer.wander + self.renewal * jitter
        return Layer(*layer[:3], potential, wander, self.xp.tanh(potential + noise * wander))

    def _learn(self, layer, inputs, noise, modulator):
        """NumPy works on the matrices in place. For JAX, `+=` makes a new value."""
        fixed, (weights, mean, trace, _, wander, rates) = self.fixed, layer
        mean = mean + smoothing(fixed.mean_time) * (0.5 * rates + 0.5 - mean)
        fading, pre = smoothing(fixed.trace_time), inputs[:, None]
        trace *= 1 - fading
        trace += pre * (fading * noise * wander)
        weights += fixed.rate * DT * modulator * trace + pre * (
            fixed.input_rate * DT * (0.5 - mean)
        )
        return Layer(weights, mean, trace, *layer[3:])


def smoothing(time_constant):
    return DT / (time_constant + DT)


def weights_of(brain):
    return np.concatenate([brain.motors.weights, brain.hidden.weights], axis=-1)
