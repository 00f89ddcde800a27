"""The moth with a single sensor that has no direction, so that it needs memory to find the heat."""

from dataclasses import replace
from typing import Any

from hebbsim.body import BodyEnv
from hebbsim.compiled.random import normal_pair
from hebbsim.compiled.record import Record

from .moth import MothEnv


def observe(params: Record, state: Record, observation: Any) -> None:
    noise = params.sensor_noise * normal_pair(state.noise_stream)[0]
    observation[0] = min(max(state.heat + noise, 0.0), 1.0)


def reflex(observation: Any, command: Any, memory: Any) -> None:
    """Run while the reading is above its running mean, and otherwise turn."""
    warmer = observation[0] > memory[0]
    command[0] = 0.3 if warmer else 1.0
    command[1] = 1.0 if warmer else 0.0
    memory[0] += 0.2 * (observation[0] - memory[0])


class OneSensorMothEnv(BodyEnv):
    """The moth, with one sensor that reads the heat and cannot tell where it comes from.

    Observation: the heat at the moth, plus noise, in [0, 1]. All else is as in `MothEnv`;
    `eye_angle` and `sensor_focus` have no effect.
    """

    body = replace(MothEnv.body, sensors=("heat",), observe=observe, reflex=reflex)
