"""A compiled body of your own: a cart on a rail that follows a drifting light.

hebbsim train examples/my_body.py:Follower-v0
"""

import math

from hebbsim.body import Body, BodyEnv
from hebbsim.catalog import register_body
from hebbsim.compiled.random import uniform
from hebbsim.parameters import Parameters, parameter


class FollowerParameters(Parameters):
    dt = parameter(0.02, "one step (s)", above=0)
    speed = parameter(1.0, "at full command (m/s)", above=0)


def reset(params, state):
    state.position = uniform(state.stream, -1.0, 1.0)
    state.phase = uniform(state.stream, 0.0, math.tau)
    measure(state)


def step(params, state, action):
    before = state.distance
    state.position += params.speed * action[0] * params.dt
    state.position = min(max(state.position, -1.0), 1.0)
    state.phase += 0.3 * params.dt
    measure(state)
    return before - state.distance


def measure(state):
    state.light = 0.8 * math.sin(state.phase)
    state.distance = abs(state.light - state.position)
    state.on_target = state.distance < 0.1


def observe(params, state, observation):
    observation[0] = 1.0 / (1.0 + abs(state.light - (state.position - 0.1)))
    observation[1] = 1.0 / (1.0 + abs(state.light - (state.position + 0.1)))


class Follower(BodyEnv):
    body = Body(
        parameters=FollowerParameters,
        state={"position": 0.0, "phase": 0.0, "light": 0.0, "distance": 0.0, "on_target": False},
        sensors=("left", "right"),
        motors=("speed",),
        reset=reset,
        step=step,
        observe=observe,
        rule="perturbation",
    )


register_body("Follower-v0", Follower)
