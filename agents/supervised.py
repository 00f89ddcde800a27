"""Backprop with the right answers known: a network that is taught the reflex's commands."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hebbsim import layers
from hebbsim.body import BodyEnv
from hebbsim.catalog import Env
from hebbsim.compiled.random import jitter
from hebbsim.compiled.record import Record, make_record
from hebbsim.errors import ParameterError
from hebbsim.life import LARGEST, Brain
from hebbsim.parameters import parameter

from . import scaling
from .multilayer import Feedforward, MultilayerAgent, silence


class Imitation(Feedforward):
    rate: float = parameter(0.003, "step down the gradient of the squared error", least=0, most=100)
    noise: float = parameter(0.3, "largest exploration noise in a command", least=0, most=100)


class SupervisedAgent(MultilayerAgent):
    """A feedforward network, taught the reflex's commands by backprop. It ignores the reward.

    The teacher reads the same sensors as the pupil. When they are swapped, both are wrong.
    """

    family = "supervised"
    Options = Imitation
    equations = ("Δw = −rate × ∇ error², by backprop", "error = command − the reflex's command")

    def new_brain(self, env: Env, motors: int) -> Brain:
        reflex = _teacher(env, self.sensors.size, motors)
        forward = layers.forward_function(self.depth)
        backward = layers.backward_function(self.depth)
        descend = layers.descend_function(self.depth)

        def respond(
            policy: Record, now: Record, observation: Any, command: Any, key: Any, exploring: bool
        ) -> None:
            scaling.encode(policy.scale, observation, now.inputs)
            forward(policy.network, now.signals, now.inputs, now.outputs)
            noise = policy.constants.noise if exploring else 0.0
            for motor in range(len(command)):
                command[motor] = now.outputs[motor] + noise * jitter(key, motor)

        def adapt(policy: Record, learner: Record, step: Record, fresh: bool) -> bool:
            now, taught, errors = step.activity, learner.taught, learner.errors
            if fresh:
                learner.reflex_memory[:] = 0.0
            reflex(step.observation, taught, learner.reflex_memory)
            sound = True
            for motor in range(len(errors)):
                errors[motor] = now.outputs[motor] - min(max(taught[motor], -1.0), 1.0)
                sound &= abs(errors[motor]) < LARGEST
            backward(policy.network, now.signals, errors)
            descend(policy.network, now.signals, policy.constants.rate)
            scaling.habituate(policy.scale, step.observation)
            return sound

        lesson = dict.fromkeys(("taught", "errors"), np.zeros(motors, np.float32))
        learner = make_record(lesson | {"reflex_memory": np.zeros(self.sensors.size)})
        activity = self.new_activity(motors)
        return Brain(self.new_policy(motors), learner, activity, respond, adapt, silence)


def _teacher(env: Env, sensors: int, motors: int) -> Callable[[Any, Any, Any], None]:
    body = env.unwrapped.body if isinstance(env.unwrapped, BodyEnv) else None
    if not (body and body.reflex and (sensors, motors) == (len(body.sensors), len(body.motors))):
        raise ParameterError(
            "supervised needs a body with a reflex, and its own sensors and motors"
        )
    return body.reflex
