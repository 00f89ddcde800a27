"""Two agents that never learn: the ceiling and the floor for those that do."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hebbsim.body import BodyEnv
from hebbsim.catalog import Env
from hebbsim.compiled.random import jitter
from hebbsim.compiled.record import Record, make_record
from hebbsim.compiled_agent import CompiledAgent
from hebbsim.errors import ParameterError
from hebbsim.life import Brain


class ReflexAgent(CompiledAgent):
    """The hand-wired controller that the body comes with."""

    family = "reflex"

    def build(self, env: Env, sensors: int, motors: int, settings: dict[str, Any]) -> Brain:
        self.set(**settings)
        inner = env.unwrapped
        if not isinstance(inner, BodyEnv) or (reflex := inner.body.reflex) is None:
            raise ParameterError(f"{type(inner).__name__} has no reflex")
        if (sensors, motors) != (len(inner.body.sensors), len(inner.body.motors)):
            raise ParameterError("the reflex needs the body's own sensors and motors")

        def respond(
            policy: Record, activity: Record, observation: Any, command: Any, key: Any, _: bool
        ) -> None:
            reflex(observation, command, activity.memory)

        return _fixed_brain(respond, sensors)


class RandomAgent(CompiledAgent):
    """Uniform random commands, in `predict` too."""

    family = "random"

    def build(self, env: Env, sensors: int, motors: int, settings: dict[str, Any]) -> Brain:
        self.set(**settings)
        return _fixed_brain(_flail, sensors)


def _flail(
    policy: Record, activity: Record, observation: Any, command: Any, key: Any, _: bool
) -> None:
    for motor in range(len(command)):
        command[motor] = jitter(key, motor)


def learn_nothing(policy: Record, learner: Record, step: Record, fresh: bool) -> bool:
    return True


def _fixed_brain(respond: Callable[..., None], sensors: int) -> Brain:
    activity = {"memory": np.zeros(sensors)}
    return Brain(make_record({}), make_record({}), activity, respond, learn_nothing)
