"""What the heat-seeking bodies share: a wandering source, heat sensors, motors and the reward."""

import math
from typing import Any

from hebbsim.compiled.random import normal_pair
from hebbsim.compiled.record import Record
from hebbsim.errors import ParameterError
from hebbsim.parameters import Parameters, parameter

REWARDS = ("sign", "change", "heat")
SIGN, CHANGE, HEAT = range(len(REWARDS))
RULE = "regulated"
"""The one default that all the heat-seeking bodies share."""
LARGEST = 1e6
"""Lengths and speeds stay below this, so that no square overflows."""


class HeatParameters(Parameters):
    dt: float = parameter(0.02, "one step (s)", least=1e-6, most=1)
    motor_time: float = parameter(0.08, "time constant of the motors' lag (s)", above=0)
    heat_radius: float = parameter(0.5, "distance at which the heat is half (m)", least=1e-6)
    sensor_noise: float = parameter(0.005, "standard deviation of a sensor's noise", least=0)
    sensor_focus: float = parameter(2.0, "exponent of a sensor's field, (1 + cos θ) / 2", least=0)
    reward: str = parameter("sign", "the heat's sign of change, rate or level", choices=REWARDS)

    def check(self) -> None:
        if self.motor_time < self.dt:
            raise ParameterError(
                f"motor_time must be at least dt ({self.dt}), not {self.motor_time}"
            )


def follow(params: Record, rate: float, command: float) -> Any:
    """A motor's new rate, lagging behind its command."""
    return rate + params.dt / params.motor_time * (command - rate)


def distance_between(here: Any, there: Any) -> float:
    square = 0.0
    for axis in range(len(here)):
        square += (there[axis] - here[axis]) ** 2
    return math.sqrt(square)


def move_source(params: Record, state: Record) -> bool:
    """Move the source toward its waypoint. Returns whether it has landed there."""
    source, waypoint = state.source, state.waypoint
    travel = params.source_speed * params.dt
    remaining = distance_between(source, waypoint)
    landed: bool = remaining <= travel
    for axis in range(len(source)):
        if landed:
            source[axis] = waypoint[axis]
        else:
            source[axis] += (waypoint[axis] - source[axis]) * (travel / remaining)
    return landed


def feel(params: Record, state: Record, point: Any) -> Any:
    """Update the distance and the heat at `point`, and return the reward for the difference."""
    before = state.heat
    state.distance = distance_between(point, state.source)
    state.on_target = state.distance < params.target_radius
    state.heat = 1.0 / (1.0 + (state.distance / params.heat_radius) ** 2)
    rise = state.heat - before
    if params.reward == SIGN:
        return 1.0 if rise > 0.0 else -1.0 if rise < 0.0 else 0.0
    return rise / params.dt if params.reward == CHANGE else state.heat


def read_pair(params: Record, state: Record, first: float, second: float) -> tuple[float, float]:
    """Two sensors' readings, given how far along the axis of each the source lies."""
    first_noise, second_noise = normal_pair(state.noise_stream)
    return _read(params, state, first, first_noise), _read(params, state, second, second_noise)


def _read(params: Record, state: Record, along: float, noise: float) -> Any:
    cosine = along / state.distance if state.distance > 0.0 else 0.0
    facing = max((1.0 + cosine) / 2.0, 0.0)
    # A general power would take longer than the rest of the step.
    field = facing * facing if params.sensor_focus == 2.0 else facing**params.sensor_focus
    return min(max(state.heat * field + params.sensor_noise * noise, 0.0), 1.0)
