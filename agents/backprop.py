"""Online backprop: an actor and a critic that learn from each step once, with no replay."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from hebbsim import layers
from hebbsim.catalog import Env
from hebbsim.compiled.memory import copy_values
from hebbsim.compiled.record import Record, make_record
from hebbsim.life import Brain
from hebbsim.parameters import parameter

from . import choosing, intentional, scaling
from .multilayer import Feedforward, MultilayerAgent, silence

CLIP = 20.0
"""The TD error is clipped at this many times its running RMS."""
ERROR_MEMORY = 0.9998


class ActorCritic(Feedforward):
    gamma: float = parameter(0.99, "the discount", least=0, most=1)
    trace_decay: float = parameter(0.8, "λ of the eligibility traces", least=0, most=1)
    actor_rate: float = parameter(0.05, "intended change of log π in a step", least=0, most=100)
    critic_rate: float = parameter(0.5, "share of the TD error to remove", least=0, most=100)
    entropy: float = parameter(0.01, "weight of the policy's entropy", least=0, most=100)
    restraint: float = parameter(0.0, "pull on the actor's outputs beyond ±1", least=0, most=100)
    noise: float = parameter(0.7, "width of a continuous action at birth", above=0, most=100)


class BackpropAgent(MultilayerAgent):
    """A feedforward actor-critic, trained online by backprop with the intentional step size.

    `BackpropAgent(env, seed=0, neurons=64, gamma=0.9)`. `hebbsim list backprop` shows the settings.
    """

    family = "backprop"
    Options = ActorCritic
    equations = ("Δw = step × TD error × z", "z ← γλ z + ∇ log π, by backprop")

    def index_ranges(self) -> dict[str, tuple[Any, Any]]:
        return {"policy.choices": (choosing.choices_of(self.motors),) * 2}

    def new_brain(self, env: Env, motors: int) -> Brain:
        outputs = 2 * motors
        policy = self.new_policy(outputs, choices=choosing.choices_of(self.motors))
        learner = {
            "critic": {
                "network": self.new_network(1),
                "optimiser": intentional.new_optimiser(self.sizes(1)),
                **self.new_activity(1),
            },
            "actor": {
                "optimiser": intentional.new_optimiser(self.sizes(outputs)),
                "errors": np.zeros(outputs, np.float32),
            },
            "steps": 0,
            **dict.fromkeys(("discounted", "usual_return", "error_power", "usual_error"), 0.0),
        }
        activity = self.new_activity(outputs) | {"drawn": np.zeros(motors, np.float32)}
        respond, adapt = _respond_function(self.depth), _adapt_function(self.depth)
        return Brain(policy, make_record(learner), activity, respond, adapt, silence)


def _respond_function(depth: int) -> Callable[..., None]:
    forward = layers.forward_function(depth)

    def respond(
        policy: Record, now: Record, observation: Any, command: Any, key: Any, exploring: bool
    ) -> None:
        scaling.encode(policy.scale, observation, now.inputs)
        forward(policy.network, now.signals, now.inputs, now.outputs)
        noise = policy.constants.noise
        choosing.choose(policy.choices, now.outputs, noise, key, exploring, now.drawn)
        copy_values(command, now.drawn)

    return respond


def _adapt_function(depth: int) -> Callable[..., bool]:
    forward, backward = layers.forward_function(depth), layers.backward_function(depth)
    update = intentional.update_function(depth)

    def value_of(critic: Record, inputs: Any) -> Any:
        forward(critic.network, critic.signals, inputs, critic.outputs)
        return critic.outputs[0]

    def adapt(policy: Record, learner: Record, step: Record, fresh: bool) -> bool:
        fixed, critic, actor, now = policy.constants, learner.critic, learner.actor, step.activity
        learner.steps += 1
        target = _scaled_reward(learner, step.reward, 0.0 if fresh else fixed.gamma)
        if not step.terminated:  # a truncated episode would have gone on
            scaling.encode(policy.scale, step.next_observation, critic.inputs)
            target += fixed.gamma * value_of(critic, critic.inputs)
        error = _clipped(learner, target - value_of(critic, now.inputs))
        advantage = error / learner.usual_error if learner.usual_error > 0.0 else 0.0
        decay = fixed.gamma * fixed.trace_decay

        critic.outputs[0] = 1.0  # the gradient of the value itself
        backward(critic.network, critic.signals, critic.outputs)
        intent = fixed.critic_rate * error
        sound = update(critic.network, critic.signals, critic.optimiser, decay, fresh, intent)

        sign = math.copysign(1.0, error)  # the step has it too, so these two terms keep their own
        bonus = sign * fixed.entropy
        choosing.score(policy.choices, now.outputs, fixed.noise, now.drawn, bonus, actor.errors)
        choosing.restrain(now.outputs, sign * fixed.restraint, actor.errors)
        backward(policy.network, now.signals, actor.errors)
        intent = fixed.actor_rate * advantage
        sound &= update(policy.network, now.signals, actor.optimiser, decay, fresh, intent)

        scaling.habituate(policy.scale, step.observation)
        return sound

    return adapt


def _scaled_reward(learner: Record, reward: float, gamma: float) -> Any:
    """The reward, in units of the RMS of the discounted return so far."""
    learner.discounted = gamma * learner.discounted + reward
    weight = 1.0 / learner.steps
    learner.usual_return = math.hypot(
        math.sqrt(1.0 - weight) * learner.usual_return, math.sqrt(weight) * learner.discounted
    )
    return reward / learner.usual_return if learner.usual_return > 0.0 else 0.0


def _clipped(learner: Record, error: float) -> float:
    weight = intentional.unbiased_weight(ERROR_MEMORY, learner.steps)
    learner.error_power += weight * (error * error - learner.error_power)
    limit = CLIP * math.sqrt(learner.error_power)
    error = min(max(error, -limit), limit)
    learner.usual_error += weight * (abs(error) - learner.usual_error)
    return error
