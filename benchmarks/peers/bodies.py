"""The moth and the arm at their default constants, as pure functions of single numbers.

`ops` supplies the arithmetic: Python's own for the NumPy loop, where it is several times as fast
as NumPy's on single numbers, and `jax.numpy` for JAX. Random numbers are drawn ahead and passed in.
"""

import math
from types import SimpleNamespace
from typing import NamedTuple

DT, LAG, SENSOR_NOISE = 0.02, 0.25, 0.005
PYTHON = SimpleNamespace(
    sin=math.sin,
    cos=math.cos,
    sqrt=math.sqrt,
    maximum=max,
    clip=lambda x, low, high: low if x < low else high if x > high else x,
    where=lambda condition, yes, no: yes if condition else no,
    sign=lambda x: (x > 0) - (x < 0),
)


class State(NamedTuple):
    pose: list
    rates: list
    source: list
    waypoint: list


class Moth:
    name, sensors, motors, axes = "moth", 2, 2, 2
    source_speed, target_radius = 0.15, 0.25
    start = ((-1, -1, -math.pi), (1, 1, math.pi))

    def points(xp, uniform):
        return 1.6 * uniform - 0.8

    def move(ops, pose, rates, action):
        turning = rates[0] + LAG * (6 * action[0] - rates[0])
        speed = rates[1] + LAG * (0.4 * (1 + action[1]) - rates[1])
        heading = pose[2] + turning * DT
        x = ops.clip(pose[0] + speed * DT * ops.cos(heading), -1, 1)
        y = ops.clip(pose[1] + speed * DT * ops.sin(heading), -1, 1)
        return [x, y, heading], [turning, speed]

    def sight(ops, pose, source):
        """The distance to the source, and how far along each sensor's axis it lies."""
        x, y = source[0] - pose[0], source[1] - pose[1]
        cos, sin = ops.cos(pose[2]), ops.sin(pose[2])
        ahead, left = (x * cos + y * sin) * 0.5**0.5, (y * cos - x * sin) * 0.5**0.5
        return ops.sqrt(x * x + y * y), [ahead + left, ahead - left]


class Arm:
    name, sensors, motors, axes = "arm", 6, 3, 3
    source_speed, target_radius = 0.1, 0.1
    start = ((-1, 0, -2), (1, 1.2, -0.5))
    limits = ((-2, 2), (-0.3, 1.5), (-2.6, -0.2))

    def points(xp, uniform):
        azimuth, elevation = 2 * uniform[:, 0] - 1, 0.6 * uniform[:, 1]
        level = xp.cos(elevation)
        direction = [xp.cos(azimuth) * level, xp.sin(azimuth) * level, xp.sin(elevation)]
        return (0.65 + 0.25 * uniform[:, 2:]) * xp.stack(direction, axis=1)

    def move(ops, pose, rates, action):
        angles, new_rates = [], []
        for joint, (low, high) in enumerate(Arm.limits):
            rate = rates[joint] + LAG * (1.5 * action[joint] - rates[joint])
            angle = pose[joint] + rate * DT
            angles.append(ops.clip(angle, low, high))
            new_rates.append(ops.where((low < angle) & (angle < high), rate, 0.0))
        return angles, new_rates

    def sight(ops, pose, source):
        yaw, shoulder, pitch = pose[0], pose[1], pose[1] + pose[2]
        x, y, cos, sin = ops.cos(yaw), ops.sin(yaw), ops.cos(pitch), ops.sin(pitch)
        out = source[0] * x + source[1] * y - 0.5 * (ops.cos(shoulder) + cos)
        high = source[2] - 0.5 * (ops.sin(shoulder) + sin)
        ahead, left, up = (
            out * cos + high * sin,
            source[1] * x - source[0] * y,
            high * cos - out * sin,
        )
        return ops.sqrt(out * out + left * left + high * high), [
            ahead,
            -ahead,
            left,
            -left,
            up,
            -up,
        ]


def sense(ops, body, state, noise):
    """The sensors' readings, the heat, and whether the body is on target."""
    distance, along = body.sight(ops, state.pose, state.source)
    heat, half = 1 / (1 + 4 * distance * distance), 0.5 / ops.maximum(distance, 1e-12)
    readings = [
        ops.clip(heat * (0.5 + half * each) ** 2 + SENSOR_NOISE * noise[sensor], 0, 1)
        for sensor, each in enumerate(along)
    ]
    return readings, heat, distance < body.target_radius


def step(ops, body, state, action, next_waypoint):
    pose, rates = body.move(ops, state.pose, state.rates, action)
    way = [to - at for to, at in zip(state.waypoint, state.source, strict=True)]
    remaining, travel = ops.sqrt(sum(part * part for part in way)), body.source_speed * DT
    share = travel / ops.maximum(remaining, travel)
    source = [at + share * part for at, part in zip(state.source, way, strict=True)]
    landed = remaining <= travel
    waypoint = [ops.where(landed, next_waypoint[k], state.waypoint[k]) for k in range(body.axes)]
    return State(pose, rates, source, waypoint)
