"""The input cells, which turn readings of any scale and offset into inputs of about unit length.

Each sensor feeds two cells. Its contrast cell compares it with the other sensors now, and its
level cell compares it with its own past. One last cell is constant, and serves as a bias.
"""

import math
from typing import Any

import numpy as np

from hebbsim.compiled.record import Record
from hebbsim.parameters import Parameters, parameter

from .parts import smoothing

_GAIN = {"least": 0, "most": 1000}
_LEVEL_LIMIT = 3.0


class Senses(Parameters):
    contrast_gain: float = parameter(1.0, "of the cells that compare the sensors", **_GAIN)
    softness: float = parameter(0.3, "contrast below this share of the usual is damped", **_GAIN)
    level_gain: float = parameter(0.25, "of the cells that compare with the past", **_GAIN)
    standardise: bool = parameter(True, "if false, level cells pass on the raw readings")
    bias_gain: float = parameter(0.3, "of the constant cell", **_GAIN)
    sensor_time: float = parameter(100.0, "how long the sensors' past is remembered (s)", least=0)


def cell_count(sensors: int) -> int:
    return 2 * sensors + 1


def new_statistics(sensors: int) -> dict[str, Any]:
    """Spreads are mean absolute deviations, which do not overflow where a variance would."""
    return {"count": 0, "mean": np.zeros(sensors), "spread": np.zeros(sensors), "contrast": 0.0}


def constants(options: Senses, dt: float) -> dict[str, Any]:
    fields = Senses.select(vars(options))
    return fields | {"forgetting": smoothing(fields.pop("sensor_time"), dt)}


def encode(past: Record, fixed: Record, observation: Any, inputs: Any) -> None:
    sensors = len(observation)
    share = 1.0 / math.sqrt(sensors)
    centre, contrast = _across_sensors(observation)
    divisor = contrast + fixed.softness * past.contrast
    scale = fixed.contrast_gain * share / divisor if divisor > 1e-300 else 0.0
    for sensor in range(sensors):
        reading = observation[sensor]
        inputs[sensor] = scale * (reading - centre)
        if fixed.standardise:
            deviation = reading - past.mean[sensor]
            spread = max(past.spread[sensor], abs(deviation) / _LEVEL_LIMIT)
            reading = share * deviation / spread if spread > 0.0 and past.count else 0.0
        inputs[sensors + sensor] = fixed.level_gain * reading
    inputs[2 * sensors] = fixed.bias_gain


def habituate(past: Record, fixed: Record, observation: Any) -> None:
    past.count += 1
    weight = max(1.0 / past.count, fixed.forgetting)
    past.contrast += weight * (_across_sensors(observation)[1] - past.contrast)
    mean, spread = past.mean, past.spread
    for sensor in range(len(observation)):
        mean[sensor] += weight * (observation[sensor] - mean[sensor])
        spread[sensor] += weight * (abs(observation[sensor] - mean[sensor]) - spread[sensor])


def _across_sensors(observation: Any) -> tuple[float, float]:
    """The readings' mean, and their mean distance from it."""
    offset, contrast, share = 0.0, 0.0, 1.0 / len(observation)
    for reading in observation:  # from the first, so that equal readings have no contrast at all
        offset += share * (reading - observation[0])
    centre = observation[0] + offset
    for reading in observation:
        contrast += share * abs(reading - centre)
    return centre, contrast
