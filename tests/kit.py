"""Small envs and comparisons that several test files share."""

from pathlib import Path

import gymnasium as gym
import numpy as np

import hebbsim  # noqa: F401

ROOT = Path(__file__).parent.parent
MOTH, ARM, ONE_SENSOR = "hebbsim/Moth-v0", "hebbsim/Arm-v0", "hebbsim/OneSensorMoth-v0"


def box(size, low=-1.0, high=1.0, dtype=np.float32):
    return gym.spaces.Box(low, high, (size,), dtype)


class Scripted(gym.Env):
    """Random observations and rewards, unless functions of the step count say otherwise."""

    def __init__(self, observation_space=None, action_space=None, observe=None, reward=None):
        self.observation_space = box(2) if observation_space is None else observation_space
        self.action_space = box(2) if action_space is None else action_space
        self.observe = observe or (lambda step: self.observation_space.sample())
        self.reward = reward or (lambda step, action: self.np_random.normal())
        self.count, self.actions = 0, []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if seed is not None:
            self.observation_space.seed(seed % 2**32)
        return self.observe(self.count), {}

    def step(self, action):
        self.count += 1
        self.actions.append(action)
        return self.observe(self.count), self.reward(self.count, action), False, False, {}


def snapshot(agent):
    return {name: array.tobytes() for name, array in agent.stepper.state.items()}


def differences(first, second):
    """The names of the arrays in which two agents, or two snapshots, differ by any bit."""
    first, second = (each if isinstance(each, dict) else snapshot(each) for each in (first, second))
    return [name for name in first if first[name] != second[name]]
