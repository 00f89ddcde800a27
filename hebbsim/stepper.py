"""A life's compiled steps as Python calls them: spaces in and out, and errors in words."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from hebbsim import life as stages
from hebbsim.compiled.kernel import Kernel
from hebbsim.compiled.record import Record, arrays_of, memory_of
from hebbsim.errors import DivergenceError, StepError
from hebbsim.life import LARGEST, Brain, act_function, observe_function
from hebbsim.spaces import Array, Motors, Sensors, as_reward


class Stepper:
    """One brain living one life."""

    def __init__(self, brain: Brain, life: Record, sensors: Sensors, motors: Motors) -> None:
        self.brain, self.life, self.sensors, self.motors = brain, life, sensors, motors
        self.act_kernel = Kernel(act_function(brain.respond), brain.policy, life)
        self.observe_kernel = Kernel(
            observe_function(brain.adapt), brain.policy, brain.learner, life
        )
        self.in_python = False
        self._step = step = life.step
        # Looked up once, since finding a record's field takes longer than a small network's step.
        outcome = ("reward", "terminated", "truncated", "on_target")
        self._outcome: list[Any] = [memory_of(step)[name].data for name in outcome]
        self._read_current = sensors.reader(step.observation)
        self._read_next = sensors.reader(step.next_observation)
        self._action = motors.decoder(step.command)

    @cached_property
    def state(self) -> dict[str, Array]:
        """All that a checkpoint holds of the agent, as live arrays."""
        lived = arrays_of(self.life, "life.")
        return (
            arrays_of(self.brain.policy, "policy.")
            | arrays_of(self.brain.learner, "learner.")
            | {name: array for name, array in lived.items() if not name.startswith("life.step.")}
        )

    def perceive(self, observation: Any) -> None:
        """Take `observation` as the one to act on."""
        try:
            self._read_current(observation)
        except StepError as error:
            self._step.stage = stages.DONE
            raise self.refusal(error) from None

    def act(self) -> Any:
        if status := self.act_kernel.run():
            raise self.failure(status)
        return self._action()

    def observe(
        self, reward: Any, observation: Any, terminated: Any, truncated: Any, info: Any
    ) -> None:
        reward_cell, terminated_cell, truncated_cell, on_target_cell = self._outcome
        try:
            reward_cell[0] = as_reward(reward)
            self._read_next(observation)
        except StepError as error:
            self._step.stage = stages.REFUSED
            raise self.refusal(error) from None
        terminated_cell[0], truncated_cell[0] = bool(terminated), bool(truncated)
        scored = info and "on_target" in info
        on_target_cell[0] = bool(info["on_target"]) if scored else stages.UNSCORED
        if status := self.learn_from_step():
            raise self.failure(status)

    @property
    def learn_from_step(self) -> Callable[[], int]:
        return self.observe_kernel.run_in_python if self.in_python else self.observe_kernel.run

    def refusal(self, cause: object) -> StepError:
        return StepError(f"step {self.life.steps + 1}: {cause}")

    def failure(self, status: int) -> StepError | DivergenceError:
        """The error that a compiled step's status stands for."""
        step, age = self._step, self.life.steps
        match status:
            case stages.BAD_REWARD:
                return self.refusal(f"the reward is {step.reward}")
            case stages.BAD_OBSERVATION:
                return self.refusal(self.sensors.not_finite(step.observation))
            case stages.BAD_NEXT_OBSERVATION:
                return self.refusal(self.sensors.not_finite(step.next_observation))
            case stages.BAD_COMMAND:
                found = _first_runaway(arrays_of(step.activity) | {"command": step.command})
                return DivergenceError(f"the agent diverged at step {age + 1}: {found}")
        # Causes come before their effects: a rule's own state before the weights that it spoils.
        brain = self.brain
        found = _first_runaway(
            arrays_of(step.activity) | arrays_of(brain.learner) | arrays_of(brain.policy)
        )
        return DivergenceError(f"learning diverged at step {age}: {found}")


def _first_runaway(variables: Mapping[str, Array]) -> str:
    """Name the first value that is not finite, or else the first that is too large."""
    floats = {name: values for name, values in variables.items() if values.dtype.kind == "f"}
    for finite_too in (False, True):
        for name, values in floats.items():
            limit = LARGEST if finite_too and values.dtype == np.float32 else np.inf
            if (wrong := ~(np.abs(values) < limit)).any():
                place = np.unravel_index(wrong.argmax(), values.shape)
                index = f"[{', '.join(map(str, place))}]" if place else ""
                return f"{name}{index} is {values[place]:.3g}"
    return "a variable is out of range"
