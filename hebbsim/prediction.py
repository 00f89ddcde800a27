"""Acting without living: `predict` for one observation or a batch, with the state passed along."""

from typing import Any

import numpy as np

from hebbsim.compiled.kernel import Kernel
from hebbsim.compiled.record import memory_of
from hebbsim.errors import DivergenceError, StepError
from hebbsim.life import predict_function
from hebbsim.spaces import Array
from hebbsim.stepper import Stepper


class Predictor:
    """It reads the policy and writes nothing of the agent's, not even its random stream."""

    def __init__(self, stepper: Stepper, seed: int) -> None:
        self._sensors, self._motors = stepper.sensors, stepper.motors
        self._activity = memory_of(stepper.life.activity).dtype
        self._generator = np.random.default_rng(seed)
        self._policy = memory_of(stepper.brain.policy)
        self._kernel = Kernel(
            predict_function(stepper.brain.respond),
            stepper.brain.policy,
            np.zeros(1, self._activity),
            np.zeros((1, self._sensors.size)),
            np.zeros((1, self._motors.size), np.float32),
            np.zeros(1, np.uint64),
            np.zeros(1, bool),
        )

    def __call__(
        self, observation: Any, state: Any, episode_start: Any, exploring: bool
    ) -> tuple[Any, tuple[Array]]:
        readings = self._sensors.finite_rows(observation)
        batch, rows = readings.ndim == 2, np.atleast_2d(readings)
        count = len(rows)
        memory = self._carry_over(state, episode_start, count)
        commands = np.empty((count, self._motors.size), np.float32)
        keys = self._generator.bit_generator.random_raw(count)
        activities = memory.view(self._activity)[:, 0]
        exploration = np.array([exploring])
        if not self._kernel.entry(self._policy, activities, rows, commands, keys, exploration):
            raise DivergenceError("the agent diverged: its command is not a number")
        return self._motors.action(commands if batch else commands[0]), (memory,)

    def _carry_over(self, state: Any, episode_start: Any, count: int) -> Array:
        shape = (count, self._activity.itemsize)
        if state is None:
            return np.zeros(shape, np.uint8)
        if not isinstance(state, tuple) or len(state) != 1 or np.shape(state[0]) != shape:
            raise StepError(f"state must be None, or what predict returned for {count} envs")
        memory = np.array(state[0], np.uint8, order="C")
        if episode_start is not None:
            starting = np.asarray(episode_start, bool).ravel()
            if len(starting) not in (1, count):
                raise StepError(f"episode_start has {len(starting)} entries, for {count} envs")
            memory[np.broadcast_to(starting, count)] = 0
        return memory
