"""The baselines' inputs: each reading at unit scale, and if asked for, its contrast as well."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from hebbsim.compiled.record import Record
from hebbsim.parameters import Parameters, parameter
from hebbsim.spaces import Sensors, finite_bounds

LIMIT = 5.0
"""A standardised reading is clipped at this many deviations."""
SOFTNESS = 0.1
_GAIN = {"least": 0, "most": 1000}


class Scaling(Parameters):
    standardise: bool = parameter(True, "by running statistics; if false, by the space's bounds")
    level_gain: float = parameter(1.0, "of the scaled readings", **_GAIN)
    contrast_gain: float = parameter(0.0, "of extra inputs that compare the sensors", **_GAIN)


def input_count(options: Scaling, sensors: int) -> int:
    return sensors * (2 if options.contrast_gain else 1)


def new_scale(options: Scaling, sensors: Sensors) -> dict[str, Any]:
    """Until there are statistics, a bounded reading is mapped to [-1, 1]."""
    mean, deviation = np.zeros(sensors.size), np.ones(sensors.size)
    for _, leaf, cells in sensors.leaves:
        if isinstance(leaf, Box):
            low, high, has_low, has_high = finite_bounds(leaf)
            mean[cells] = np.where(has_low & has_high, (low + high) / 2, 0.0)
            deviation[cells] = np.where(has_low & has_high, (high - low) / 2, 1.0)
    statistics = {"count": 0, "mean": mean, "deviation": deviation, "contrast": 0.0}
    return Scaling.select(vars(options)) | statistics


def encode(scale: Record, observation: Any, inputs: Any) -> None:
    sensors, limit = len(observation), LIMIT if scale.standardise else 1e15
    for sensor in range(sensors):
        deviation = scale.deviation[sensor]
        level = (observation[sensor] - scale.mean[sensor]) / deviation if deviation > 0.0 else 0.0
        inputs[sensor] = scale.level_gain * min(max(level, -limit), limit)
    if len(inputs) > sensors:
        centre, contrast = _across_sensors(observation)
        divisor = contrast + SOFTNESS * (abs(centre) + scale.contrast)
        gain = scale.contrast_gain / divisor if divisor > 1e-300 else 0.0
        for sensor in range(len(inputs) - sensors):
            inputs[sensors + sensor] = gain * (observation[sensor] - centre)


def habituate(scale: Record, observation: Any) -> None:
    """Welford's running mean and deviation, in a form that cannot overflow."""
    scale.count += 1
    weight = 1.0 / scale.count
    scale.contrast += weight * (_across_sensors(observation)[1] - scale.contrast)
    if scale.standardise:
        kept, new = math.sqrt(1.0 - weight), math.sqrt(weight)
        for sensor in range(len(observation)):
            surprise = observation[sensor] - scale.mean[sensor]
            scale.mean[sensor] += weight * surprise
            scale.deviation[sensor] = kept * math.hypot(scale.deviation[sensor], new * surprise)


def _across_sensors(observation: Any) -> tuple[float, float]:
    """The readings' mean, and half their range."""
    centre, lowest, highest = 0.0, observation[0], observation[0]
    for reading in observation:
        centre += reading / len(observation)
        lowest, highest = min(lowest, reading), max(highest, reading)
    return centre, highest / 2 - lowest / 2
