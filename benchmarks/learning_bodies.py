"""The altered bodies of benchmarks/learning.py. Each takes a body's name and a seeded generator."""

from dataclasses import replace
from functools import cache

import gymnasium as gym
import numpy as np
from hebbsim.agents import HebbianAgent

from hebbsim import Changed, Probe
from hebbsim.catalog import EPISODE_STEPS, make_env


def standard(**constants):
    return lambda body, _: make_env(body, **constants)


def shuffled_sensors(body, generator):
    env = make_env(body)
    pairs = [(last, generator.integers(last + 1)) for last in range(env.observation_space.shape[0])]
    return Changed(env, [f"swap-sensors:{a},{b}" for a, b in pairs if a != b])


def reversed_motors(body, _):
    return Changed(make_env(body), "reverse-motors")


def other_shape(body, generator):
    if body == "moth":
        return make_env(body, eye_angle=np.radians(generator.uniform(30, 60)))
    upper_arm, forearm = generator.uniform(0.4, 0.65, 2)
    return make_env(body, upper_arm=upper_arm, forearm=forearm)


def other_strength(body, generator):
    usual = {"turn_rate": 6.0, "cruise_speed": 0.4} if body == "moth" else {"joint_rate": 1.5}
    return make_env(body, **{name: usual[name] * generator.uniform(0.75, 1.3) for name in usual})


def rescaled(scale, offset, stagger=0.0, declared=False):
    """Sensor i reads `scale × (1 + stagger × i) × reading + offset + stagger × i`.

    Its space has no bounds, unless they are `declared`.
    """

    @cache
    def compiled(kind):
        plain = kind.body.observe

        def observe(params, state, observation):
            plain(params, state, observation)
            for i in range(len(observation)):
                observation[i] = scale * (1 + stagger * i) * observation[i] + offset + stagger * i

        class Rescaled(kind):
            body = replace(kind.body, observe=observe, sensor_range=(-np.inf, np.inf))

        return Rescaled

    def make(body, _):
        env = compiled(type(make_env(body).unwrapped))()
        if declared:
            steps = stagger * np.arange(len(env.body.sensors), dtype=np.float32)
            low = offset + steps
            env.observation_space = gym.spaces.Box(low, low + scale * (1 + steps))
        return gym.wrappers.TimeLimit(env, EPISODE_STEPS)

    return make


def shuffled_reward(body, generator):
    """Rewards drawn at random from another agent's first minute.

    The agent's own would not do: their mean says how well it has been doing.
    """
    other = Probe("reward")
    HebbianAgent(make_env(body), int(generator.integers(2**32, 2**33))).learn("60s", other)
    rewards = other["reward"]
    return gym.wrappers.TransformReward(
        make_env(body), lambda _: rewards[generator.integers(len(rewards))]
    )
