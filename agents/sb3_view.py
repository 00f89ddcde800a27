"""Any env as Stable-Baselines3 likes it: a flat row of scaled inputs, and actions in [-1, 1]."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

from hebbsim.compiled.kernel import Kernel
from hebbsim.compiled.record import Record, make_record
from hebbsim.spaces import Array, Motors

from . import scaling
from .hosting import Outcome, Scored


class FlatView(gym.Env[Any, Any]):
    """A `Discrete` action stays discrete. Any other becomes the commands that our agents give."""

    def __init__(self, world: Scored, options: scaling.Scaling) -> None:
        self._world, self._motors = world, Motors(world.action_space)
        self.scale = make_record(scaling.new_scale(options, world.sensors))
        self._inputs = np.zeros(scaling.input_count(options, world.sensors.size), np.float32)
        self._kernel = Kernel(_perceive, self.scale, world.readings, self._inputs)
        self.discrete = isinstance(world.action_space, Discrete)
        motors = self._motors.size
        self.action_space = Discrete(motors) if self.discrete else Box(-1.0, 1.0, (motors,))
        self.observation_space = Box(-np.inf, np.inf, self._inputs.shape)

    def compile(self) -> None:
        _ = self._kernel.run

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self._world.reset()
        return self._perceived(), {}

    def step(self, action: Any) -> Outcome:
        _, reward, terminated, truncated, _ = self._world.step(self.action_for(action))
        return self._perceived(), reward, terminated, truncated, {}

    def action_for(self, chosen: Any) -> Any:
        if self.discrete:
            chosen = np.arange(self._motors.size) == np.expand_dims(chosen, -1)
        return self._motors.action(chosen)

    def inputs_for(self, observation: Any) -> Array:
        """The inputs for one observation or a batch. The statistics stay as they are."""
        rows = self._world.sensors.finite_rows(observation)
        inputs = np.empty((*rows.shape[:-1], len(self._inputs)), np.float32)
        for row, into in zip(np.atleast_2d(rows), np.atleast_2d(inputs), strict=True):
            scaling.encode(self.scale, row, into)
        return inputs

    def _perceived(self) -> Array:
        self._kernel.run()
        return self._inputs.copy()


def _perceive(scale: Record, readings: Any, inputs: Any) -> None:
    scaling.habituate(scale, readings)
    scaling.encode(scale, readings, inputs)
