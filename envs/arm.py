"""A three-joint arm with six heat sensors at its tip."""

import math
from typing import Any

import numpy as np

from hebbsim.body import Body, BodyEnv
from hebbsim.compiled.random import uniform
from hebbsim.compiled.record import Record
from hebbsim.errors import ParameterError
from hebbsim.parameters import parameter

from .heat import LARGEST, RULE, HeatParameters, feel, follow, move_source, read_pair

JOINTS = ("yaw", "shoulder", "elbow")
YAW, SHOULDER, ELBOW = range(len(JOINTS))
_ANGLE = {"least": -math.tau, "most": math.tau}

Interval = tuple[float, float]


class ArmParameters(HeatParameters):
    upper_arm: float = parameter(0.5, "the first link's length (m)", above=0, most=LARGEST)
    forearm: float = parameter(0.5, "the second link's length (m)", above=0, most=LARGEST)
    joint_rate: float = parameter(1.5, "turning at full command (rad/s)", least=0, most=LARGEST)
    yaw_limits: Interval = parameter((-2.0, 2.0), "the base's range (rad)", **_ANGLE)
    shoulder_limits: Interval = parameter((-0.3, 1.5), "the shoulder's range (rad)", **_ANGLE)
    elbow_limits: Interval = parameter((-2.6, -0.2), "the elbow's range (rad)", **_ANGLE)
    yaw_start: Interval = parameter((-1.0, 1.0), "where the base starts (rad)")
    shoulder_start: Interval = parameter((0.0, 1.2), "where the shoulder starts (rad)")
    elbow_start: Interval = parameter((-2.0, -0.5), "where the elbow starts (rad)")
    source_speed: float = parameter(0.1, "the source's speed (m/s)", least=0)
    source_azimuth: Interval = parameter((-1.0, 1.0), "of the source's points (rad)", **_ANGLE)
    source_elevation: Interval = parameter((0.0, 0.6), "of the source's points (rad)", **_ANGLE)
    source_range: Interval = parameter((0.65, 0.9), "of those points (m)", least=0, most=LARGEST)
    target_radius: float = parameter(0.1, "on target within this distance (m)", above=0)

    def check(self) -> None:
        super().check()
        for joint in JOINTS:
            start, limits = getattr(self, f"{joint}_start"), getattr(self, f"{joint}_limits")
            if start[0] < limits[0] or start[1] > limits[1]:
                raise ParameterError(f"{joint}_start {start} must lie in {joint}_limits {limits}")


STATE = {
    "angles": np.zeros(3),
    "rates": np.zeros(3),
    "elbow": np.zeros(3),
    "tip": np.zeros(3),
    "axes": np.zeros((3, 3)),  # the forearm's own directions: ahead, left, up
    "source": np.zeros(3),
    "waypoint": np.zeros(3),
    "heat": 0.0,
    "distance": 0.0,
    "on_target": False,
}


def draw_within(state: Record, interval: Any) -> Any:
    return uniform(state.stream, interval[0], interval[1])


def draw_point(params: Record, state: Record, point: Any) -> None:
    azimuth = draw_within(state, params.source_azimuth)
    elevation = draw_within(state, params.source_elevation)
    reach = draw_within(state, params.source_range)
    point[0] = reach * math.cos(azimuth) * math.cos(elevation)
    point[1] = reach * math.sin(azimuth) * math.cos(elevation)
    point[2] = reach * math.sin(elevation)


def place_links(params: Record, state: Record) -> None:
    """Work out the elbow, the tip and the sensors' axes from the joint angles."""
    yaw, shoulder = state.angles[YAW], state.angles[SHOULDER]
    pitch = shoulder + state.angles[ELBOW]
    x, y = math.cos(yaw), math.sin(yaw)
    upper = (x * math.cos(shoulder), y * math.cos(shoulder), math.sin(shoulder))
    ahead = (x * math.cos(pitch), y * math.cos(pitch), math.sin(pitch))
    left = (-y, x, 0.0)
    up = (-x * math.sin(pitch), -y * math.sin(pitch), math.cos(pitch))
    axes = state.axes
    for k in range(3):
        state.elbow[k] = params.upper_arm * upper[k]
        state.tip[k] = state.elbow[k] + params.forearm * ahead[k]
        axes[0, k], axes[1, k], axes[2, k] = ahead[k], left[k], up[k]


def turn_joint(params: Record, state: Record, joint: int, limits: Any, command: float) -> None:
    rate = follow(params, state.rates[joint], params.joint_rate * command)
    angle = state.angles[joint] + rate * params.dt
    state.angles[joint] = min(max(angle, limits[0]), limits[1])
    state.rates[joint] = rate if limits[0] < angle < limits[1] else 0.0


def reset(params: Record, state: Record) -> None:
    state.angles[YAW] = draw_within(state, params.yaw_start)
    state.angles[SHOULDER] = draw_within(state, params.shoulder_start)
    state.angles[ELBOW] = draw_within(state, params.elbow_start)
    for joint in range(3):
        state.rates[joint] = 0.0
    place_links(params, state)
    draw_point(params, state, state.source)
    draw_point(params, state, state.waypoint)
    feel(params, state, state.tip)


def step(params: Record, state: Record, action: Any) -> Any:
    limits = (params.yaw_limits, params.shoulder_limits, params.elbow_limits)
    for joint in range(3):
        turn_joint(params, state, joint, limits[joint], action[joint])
    place_links(params, state)
    if move_source(params, state):
        draw_point(params, state, state.waypoint)
    return feel(params, state, state.tip)


def observe(params: Record, state: Record, observation: Any) -> None:
    for axis in range(3):
        along = 0.0
        for k in range(3):
            along += state.axes[axis, k] * (state.source[k] - state.tip[k])
        observation[2 * axis], observation[2 * axis + 1] = read_pair(params, state, along, -along)


def reflex(observation: Any, command: Any, memory: Any) -> None:
    """Move the tip along the differences between opposite sensors."""
    ahead, behind, left, right, up, down = observation
    gain = 3.0 / (ahead + behind + 0.02)
    x, z = ahead - behind, up - down
    command[YAW] = gain * (left - right)
    command[SHOULDER] = gain * (0.3 * z - x)
    command[ELBOW] = gain * (z + 1.5 * x)


class ArmEnv(BodyEnv):
    """An arm of two 0.5 m links keeps its tip on a wandering heat source (z is up).

    Observation: six sensors at the tip, fixed to the forearm, in [0, 1]: ahead, behind, left,
    right, up, down.
    Action: the rates of base yaw, shoulder pitch and elbow pitch (`1.5 a` rad/s), in [-1, 1].
    Reward: +1 if the heat at the tip rose in this step, -1 if it fell.
    Start: a random pose, at rest. An episode is truncated after 1,000 steps of 0.02 s.
    Info: `distance` from the tip to the source, and `on_target` (within 0.1 m).
    """

    body = Body(
        parameters=ArmParameters,
        state=STATE,
        sensors=("ahead", "behind", "left", "right", "up", "down"),
        motors=JOINTS,
        reset=reset,
        step=step,
        observe=observe,
        reflex=reflex,
        scene="hebbsim.envs.arm_scene:ArmScene",
        rule=RULE,
    )
