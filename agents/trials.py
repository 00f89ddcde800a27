"""What the rules that learn at a trial's end share: the count of trials, and the agent's frame."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from hebbsim.agent import BIRTH
from hebbsim.catalog import Env
from hebbsim.compiled.random import derive_seed
from hebbsim.compiled.record import Record, arrays_of, assign
from hebbsim.compiled_agent import CompiledAgent
from hebbsim.errors import ParameterError, unknown
from hebbsim.life import Brain
from hebbsim.parameters import Listed
from hebbsim.spaces import Array

from . import chaotic_network as chaotic
from .hebbian import HebbianAgent

_STEPS_IN_A_TIME_CONSTANT = 10
"""With fewer, a neuron's own drift in a step is as large as a kick."""
_SHOWN = ("inputs", "potential", "noise", "rates", "firing", "weights", "alive", "modulator")


def has_ended(learner: Record, step: Record, fresh: bool) -> bool:
    """Count the step's reward. True at the end of a trial, unless part of it was not seen."""
    if fresh:
        learner.trial_return = 0.0
        learner.whole_trial = step.first
    learner.trial_return += step.reward
    ended: bool = learner.whole_trial and (step.terminated or step.truncated)
    learner.trials += ended
    return ended


class TrialAgent(HebbianAgent):
    """The chaotic network, with a rule that learns from each episode's return when it ends."""

    rule_name: ClassVar[str]
    equation: ClassVar[str]
    options_class: ClassVar[type[chaotic.ChaoticNetwork]]
    fixed_at_birth: ClassVar[tuple[str, ...]] = ()
    own_variables: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def assemble(
        self, options: Any, network: dict[str, Any], learner: dict[str, Any], motors: int
    ) -> Brain:
        """The brain, from the fields that every such agent has and those of its own rule."""

    @abstractmethod
    def rule_constants(self, options: Any) -> dict[str, Any]:
        """The options in the form that the rule uses."""

    def build(self, env: Env, sensors: int, motors: int, settings: dict[str, Any]) -> Brain:
        if (asked := settings.pop("rule", self.rule_name)) != self.rule_name:
            raise ParameterError(f"{type(self).__name__} runs {self.rule_name}, not {asked!r}")
        options = self._adopt(settings)
        generator = np.random.default_rng(derive_seed(self.seed, BIRTH))
        network = chaotic.new_network(options, sensors, motors, self.dt, generator)
        learner = {
            "whole_trial": False,
            "trials": 0,
            **dict.fromkeys(("trial_return", "expected", "modulator"), 0.0),
            "constants": self.rule_constants(options),
        }
        brain = self.assemble(options, network, learner, motors)
        self.network, self.learner = brain.policy, brain.learner
        return brain

    @property
    def variables(self) -> dict[str, Array]:
        own = arrays_of(self.life.activity) | arrays_of(self.network) | arrays_of(self.learner)
        shown = {name: own[name] for name in (*_SHOWN, "expected", *self.own_variables)}
        return shown | super(HebbianAgent, self).variables

    def set(self, **settings: Any) -> None:
        for name in settings.keys() & {"rule", *chaotic.FIXED_AT_BIRTH, *self.fixed_at_birth}:
            raise ParameterError(f"{name} cannot change in mid-life")
        options = self._adopt(self.options_class.select(self.settings) | settings)
        assign(self.network.constants, chaotic.constants(options, self.network.hidden, self.dt))
        assign(self.learner.constants, self.rule_constants(options))

    def diagnose(self) -> list[str]:
        if not self.learner.trials:
            return ["No trial (episode) has ended yet, and this rule learns at the end of each."]
        findings = CompiledAgent.diagnose(self)
        if silenced := int((self.network.alive == 0).sum()):
            findings.append(f"A change has silenced {silenced} of the neurons.")
        return findings

    @classmethod
    def listed(cls) -> Listed:
        summary = f"{cls.equation}\n    {cls.__doc__}"
        return Listed(f"{cls.family}:{cls.rule_name}", summary, cls.options_class.declared)

    def _adopt(self, settings: dict[str, Any]) -> chaotic.ChaoticNetwork:
        """Check `settings`, alone and against the env, and make them the agent's."""
        for name in settings.keys() - self.options_class.declared.keys():
            raise ParameterError(unknown("setting", name, self.options_class.declared))
        options = self.options_class(**settings)
        if self.dt > (longest := options.neuron_time / _STEPS_IN_A_TIME_CONSTANT):
            raise ParameterError(
                f"the {self.rule_name} rule is for trials in fine steps, such as delayed-match: "
                f"it needs a dt of at most {longest:g} s, a tenth of neuron_time, and this env's "
                f"is {self.dt:g} s; choose another rule"
            )
        self.settings = {"rule": self.rule_name, **vars(options)}
        return options
