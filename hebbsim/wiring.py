"""The nerves between a body and its agent: what the changes in effect do to each step."""

import math
from typing import Any

import numpy as np

from hebbsim.changes import MAX_DELAY
from hebbsim.compiled.record import Record, assign, make_record

_MEMORY = MAX_DELAY + 1


def new_wiring(sensors: int, motors: int) -> Record:
    """Wiring that changes nothing. `past` is its state, and the rest follows from the changes."""
    return make_record(
        {
            **_unchanged(sensors, motors),
            "dead_reading": np.zeros(sensors),
            "motor_centre": np.zeros(motors),
            "motor_span": np.ones(motors),
            "commands": np.zeros(motors),
            "past": {
                "clock": 0,
                "sensed": 0,
                "readings": np.zeros((_MEMORY, sensors)),
                "rewards_due": np.zeros(_MEMORY),
            },
        }
    )


def undo_changes(wiring: Record) -> None:
    assign(wiring, _unchanged(len(wiring.sensor_source), len(wiring.motor_source)))


def _unchanged(sensors: int, motors: int) -> dict[str, Any]:
    return {
        "sensor_source": np.arange(sensors),
        "sensor_delay": np.zeros(sensors, np.int64),
        "sensor_dead": np.zeros(sensors, np.uint8),
        "motor_source": np.arange(motors),
        "motor_sign": np.ones(motors),
        "motor_strength": np.ones(motors),
        "reward_delay": 0,
    }


def begin_episode(wiring: Record, observation: Any) -> None:
    past = wiring.past
    past.sensed = 0
    for slot in range(_MEMORY):
        past.rewards_due[slot] = 0.0
    sense(wiring, observation)


def drive(wiring: Record, action: Any) -> None:
    """Turn the agent's action, in place, into the one that reaches the motors."""
    centre, span = wiring.motor_centre, wiring.motor_span
    for motor in range(len(action)):
        wiring.commands[motor] = (action[motor] - centre[motor]) / span[motor]
    for motor in range(len(action)):
        source = wiring.motor_source[motor]
        gain = wiring.motor_sign[motor] * wiring.motor_strength[motor]
        if source != motor or gain != 1.0:  # an untouched motor keeps its exact bits
            action[motor] = centre[motor] + span[motor] * gain * wiring.commands[source]


def sense(wiring: Record, observation: Any) -> None:
    """Turn the body's observation, in place, into the one that reaches the agent."""
    past = wiring.past
    for sensor in range(len(observation)):
        past.readings[past.sensed % _MEMORY, sensor] = observation[sensor]
    for sensor in range(len(observation)):
        source = wiring.sensor_source[sensor]
        moment = max(past.sensed - wiring.sensor_delay[source], 0)
        dead, reading = wiring.sensor_dead[source], past.readings[moment % _MEMORY, source]
        observation[sensor] = wiring.dead_reading[source] if dead else reading
    past.sensed += 1


def pay(wiring: Record, reward: float, episode_over: bool) -> Any:
    """The reward that reaches the agent now. An episode's last step pays all that is owed."""
    past = wiring.past
    # A reward that is not finite passes at once, so that the error names the step it came from.
    delay = wiring.reward_delay if math.isfinite(reward) else 0
    past.rewards_due[(past.clock + delay) % _MEMORY] += reward
    paid = 0.0
    for ahead in range(_MEMORY if episode_over else 1):
        slot = (past.clock + ahead) % _MEMORY
        paid += past.rewards_due[slot]
        past.rewards_due[slot] = 0.0
    past.clock += 1
    return paid
