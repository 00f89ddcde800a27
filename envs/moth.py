"""A moth with two heat-sensing eyes, in a square arena."""

import math
from typing import Any

import numpy as np

from hebbsim.body import Body, BodyEnv
from hebbsim.compiled.random import uniform
from hebbsim.compiled.record import Record
from hebbsim.parameters import parameter

from .heat import LARGEST, RULE, HeatParameters, feel, follow, move_source, read_pair


class MothParameters(HeatParameters):
    arena: float = parameter(1.0, "half the arena's width (m)", above=0, most=LARGEST)
    turn_rate: float = parameter(6.0, "turning at full command (rad/s)", least=0, most=LARGEST)
    cruise_speed: float = parameter(0.4, "speed at command 0 (m/s)", least=0, most=LARGEST)
    eye_angle: float = parameter(math.pi / 4, "from heading to eye (rad)", least=0, most=math.pi)
    source_speed: float = parameter(0.15, "the source's speed (m/s)", least=0)
    source_extent: float = parameter(0.8, "half the source's square (m)", least=0, most=LARGEST)
    target_radius: float = parameter(0.25, "on target within this distance (m)", above=0)


STATE = {
    "position": np.zeros(2),
    "heading": 0.0,
    "turning": 0.0,
    "speed": 0.0,
    "source": np.zeros(2),
    "waypoint": np.zeros(2),
    "heat": 0.0,
    "distance": 0.0,
    "on_target": False,
}


def draw_point(state: Record, point: Any, extent: float) -> None:
    point[0] = uniform(state.stream, -extent, extent)
    point[1] = uniform(state.stream, -extent, extent)


def reset(params: Record, state: Record) -> None:
    draw_point(state, state.position, params.arena)
    state.heading = uniform(state.stream, -math.pi, math.pi)
    state.turning = 0.0
    state.speed = 0.0
    draw_point(state, state.source, params.source_extent)
    draw_point(state, state.waypoint, params.source_extent)
    feel(params, state, state.position)


def step(params: Record, state: Record, action: Any) -> Any:
    state.turning = follow(params, state.turning, params.turn_rate * action[0])
    state.speed = follow(params, state.speed, params.cruise_speed * (1.0 + action[1]))
    state.heading += state.turning * params.dt
    if abs(state.heading) > math.pi:  # an endless life would lose the angle's precision
        state.heading = (state.heading + math.pi) % math.tau - math.pi
    position, travel, wall = state.position, state.speed * params.dt, params.arena
    position[0] = min(max(position[0] + travel * math.cos(state.heading), -wall), wall)
    position[1] = min(max(position[1] + travel * math.sin(state.heading), -wall), wall)
    if move_source(params, state):
        draw_point(state, state.waypoint, params.source_extent)
    return feel(params, state, position)


def observe(params: Record, state: Record, observation: Any) -> None:
    x, y = state.source[0] - state.position[0], state.source[1] - state.position[1]
    left, right = state.heading + params.eye_angle, state.heading - params.eye_angle
    observation[0], observation[1] = read_pair(
        params,
        state,
        x * math.cos(left) + y * math.sin(left),
        x * math.cos(right) + y * math.sin(right),
    )


def reflex(observation: Any, command: Any, memory: Any) -> None:
    """Turn toward the warmer eye, at cruising speed."""
    left, right = observation[0], observation[1]
    command[0] = 8.0 * (left - right) / (left + right + 0.02)
    command[1] = 0.0


class MothEnv(BodyEnv):
    """A moth chases a wandering heat source in the arena [-1, 1]² (metres, seconds, radians).

    Observation: the left and right eyes, at 45° to either side of the heading, in [0, 1].
    Action: turning (`6 a` rad/s, positive to the left) and speed (`0.4 (1 + a)` m/s), in [-1, 1].
    Reward: +1 if the heat at the moth rose in this step, -1 if it fell.
    Start: anywhere, facing anywhere, at rest. An episode is truncated after 1,000 steps of 0.02 s.
    Info: `distance` to the source, and `on_target` (within 0.25 m).
    """

    body = Body(
        parameters=MothParameters,
        state=STATE,
        sensors=("left", "right"),
        motors=("turn", "speed"),
        reset=reset,
        step=step,
        observe=observe,
        reflex=reflex,
        scene="hebbsim.envs.moth_scene:MothScene",
        rule=RULE,
    )
