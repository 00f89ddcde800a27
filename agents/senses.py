"""The input cells, which turn readings of any scale and offset into inputs of about unit size.

Each sensor feeds three cells. Its contrast cell compares it with the other sensors now, its level
cell with its own long past, and its change cell with the step before. One last cell is constant.
Contrast is taken over each sensor's range, so that unlike units can be compared. That is the range
that the space declares, or where it has no bounds, the range seen so far.
"""

import math
from typing import Any

import numpy as np

from hebbsim.compiled.record import Record
from hebbsim.parameters import Parameters, parameter
from hebbsim.spaces import Sensors

_GAIN = {"least": 0, "most": 1000}
_SMALLEST = 1e-300


class Senses(Parameters):
    contrast_gain: float = parameter(1.0, "of the cells that compare the sensors", **_GAIN)
    level_gain: float = parameter(0.05, "of the cells that compare with the long past", **_GAIN)
    change_gain: float = parameter(0.0, "of the cells that compare with the last step", **_GAIN)
    bias_gain: float = parameter(0.1, "of the constant cell", **_GAIN)
    softness: float = parameter(0.03, "contrast below this share of the usual is damped", **_GAIN)
    cell_limit: float = parameter(3.0, "level and change are cut at this many spreads", above=0)
    normalise: float = parameter(0.0, "how far all cells are pulled to length 1", least=0, most=1)
    standardise: bool = parameter(True, "if false, level cells pass on the raw readings")
    sensor_memory: int = parameter(5000, "steps over which means and spreads are kept", least=1)


def cell_count(sensors: int) -> int:
    return 3 * sensors + 1


def new_statistics(sensors: Sensors) -> dict[str, Any]:
    """Spreads are mean absolute deviations, which do not overflow where a variance would."""
    zeros, declared = np.zeros(sensors.size), sensors.ranges
    lowest, highest = declared or (zeros, zeros)
    return {
        **{"count": 0, "contrast": 0.0, "unbounded": declared is None},
        **{"lowest": lowest, "highest": highest, "mean": zeros, "spread": zeros, "change": zeros},
    }


def new_activity(sensors: int) -> dict[str, Any]:
    by_sensor = dict.fromkeys(("reading", "in_range", "change"), np.zeros(sensors))
    return {"started": False, "contrast": 0.0, **by_sensor}


def encode(past: Record, fixed: Record, observation: Any, now: Record, inputs: Any) -> None:
    sensors = len(observation)
    share = 1.0 / math.sqrt(sensors)
    for sensor in range(sensors):
        lowest, highest = _range_with(past, sensor, observation[sensor])
        span = highest - lowest
        now.in_range[sensor] = (observation[sensor] - lowest) / span if span else 0.0
    centre, now.contrast = _across_sensors(now.in_range)
    divisor = now.contrast + fixed.softness * past.contrast
    scale = fixed.contrast_gain * share / divisor if divisor > _SMALLEST else 0.0
    square = fixed.bias_gain**2
    for sensor in range(sensors):
        reading = observation[sensor]
        now.change[sensor] = reading - now.reading[sensor] if now.started else 0.0
        now.reading[sensor] = reading
        deviation = reading - past.mean[sensor] if past.count else 0.0
        level = share * _in_spreads(fixed, deviation, past.spread[sensor])
        change = share * _in_spreads(fixed, now.change[sensor], past.change[sensor])
        cells = (
            scale * (now.in_range[sensor] - centre),
            fixed.level_gain * (level if fixed.standardise else reading),
            fixed.change_gain * change,
        )
        for kind in range(3):
            inputs[kind * sensors + sensor] = cells[kind]
            square += cells[kind] ** 2
    inputs[3 * sensors] = fixed.bias_gain
    now.started = True
    if fixed.normalise and square > 0.0:
        factor = np.float32(1.0 / (1.0 + fixed.normalise * (math.sqrt(square) - 1.0)))
        for cell in range(3 * sensors + 1):
            inputs[cell] *= factor


def habituate(past: Record, fixed: Record, now: Record) -> None:
    for sensor in range(len(now.reading) if past.unbounded else 0):
        past.lowest[sensor], past.highest[sensor] = _range_with(past, sensor, now.reading[sensor])
    past.count += 1
    weight = 1.0 / min(past.count, fixed.sensor_memory)
    reading, mean, spread = now.reading, past.mean, past.spread
    past.contrast += weight * (now.contrast - past.contrast)
    for sensor in range(len(reading)):
        mean[sensor] += weight * (reading[sensor] - mean[sensor])
        spread[sensor] += weight * (abs(reading[sensor] - mean[sensor]) - spread[sensor])
        past.change[sensor] += weight * (abs(now.change[sensor]) - past.change[sensor])


def _range_with(past: Record, sensor: int, reading: float) -> tuple[float, float]:
    """A sensor's range, stretched to hold `reading` if none was declared."""
    lowest, highest = past.lowest[sensor], past.highest[sensor]
    if not past.unbounded:
        return lowest, highest
    return (min(lowest, reading), max(highest, reading)) if past.count else (reading, reading)


def _in_spreads(fixed: Record, value: float, spread: float) -> Any:
    return min(max(value / max(spread, _SMALLEST), -fixed.cell_limit), fixed.cell_limit)


def _across_sensors(observation: Any) -> tuple[float, float]:
    """The readings' mean, and their mean distance from it."""
    offset, contrast, share = 0.0, 0.0, 1.0 / len(observation)
    for sensor in range(len(observation)):  # from the first, so equal readings have no contrast
        offset += share * (observation[sensor] - observation[0])
    centre = observation[0] + offset
    for sensor in range(len(observation)):
        contrast += share * abs(observation[sensor] - centre)
    return centre, contrast
