"""The agent of Miconi 2017, which learns from one reward at the end of each trial."""

from typing import Any, ClassVar

import numpy as np

from hebbsim.agent import BIRTH
from hebbsim.catalog import Env
from hebbsim.compiled.random import derive_seed
from hebbsim.compiled.record import arrays_of, assign
from hebbsim.compiled_agent import CompiledAgent
from hebbsim.errors import ParameterError, unknown
from hebbsim.life import Brain
from hebbsim.parameters import Listed
from hebbsim.spaces import Array

from . import supralinear_network as network
from . import supralinear_rule as rule
from .hebbian import HebbianAgent
from .network import silence
from .supralinear_baselines import MAX_KINDS

_STEPS_IN_A_TIME_CONSTANT = 10
"""With fewer, a neuron's own drift in a step is as large as a kick, and the cube finds nothing."""


class Settings(rule.Plasticity, network.ChaoticNetwork):
    """All of them, at Miconi's values."""


class SupralinearAgent(HebbianAgent):
    """Miconi 2017, for tasks in trials: a chaotic network of its own, and one change a trial."""

    rule_name: ClassVar[str] = "supralinear"
    options_class: ClassVar[type[Settings]] = Settings
    equation: ClassVar[str] = "Δw = clip(rate × |B| × (R − B) × e), at a trial's end"

    def build(self, env: Env, sensors: int, motors: int, settings: dict[str, Any]) -> Brain:
        if (asked := settings.pop("rule", self.rule_name)) != self.rule_name:
            raise ParameterError(f"{type(self).__name__} runs {self.rule_name}, not {asked!r}")
        options = self._adopt(settings)
        generator = np.random.default_rng(derive_seed(self.seed, BIRTH))
        self.network = network.new_network(options, sensors, motors, self.dt, generator)
        self.learner = rule.new_learner(options, self.network, self.dt)
        activity = network.new_activity(self.network)
        return Brain(self.network, self.learner, activity, network.respond, rule.adapt, silence)

    @property
    def equations(self) -> list[str]:
        predictor = {
            "kind": "the recent mean return of this kind of trial",
            "critic": "a critic's prediction, from the neurons' traces",
            "mean": "the recent mean return",
        }
        return [
            self.equation,
            "e ← e + (pre × (x − x̄))³",
            f"B = {predictor[self.settings['baseline']]}",
        ]

    @property
    def variables(self) -> dict[str, Array]:
        own = arrays_of(self.life.activity) | arrays_of(self.network) | arrays_of(self.learner)
        names = (
            *("inputs", "potential", "fluctuation", "noise", "rates", "firing"),
            *("weights", "alive", "modulator", "traces", "baseline.expected"),
        )
        return {name: own[name] for name in names} | super(HebbianAgent, self).variables

    def set(self, **settings: Any) -> None:
        for name in settings.keys() & {"rule", "baseline", *network.FIXED_AT_BIRTH}:
            raise ParameterError(f"{name} cannot change in mid-life")
        options = self._adopt(Settings.select(self.settings) | settings)
        assign(self.network.constants, network.constants(options, self.network.hidden, self.dt))
        assign(self.learner.constants, rule.constants(options, self.dt))

    def diagnose(self) -> list[str]:
        findings = CompiledAgent.diagnose(self) if self.learner.trials else []
        trials, warm_up = int(self.learner.trials), self.settings["warm_up"]
        if trials <= warm_up:
            findings.append(
                f"No weight has changed yet: {trials:,} trials (episodes) have ended, and this "
                f"rule learns at the end of each from trial {warm_up + 1:,} on."
            )
        if self.learner.baseline.kinds == MAX_KINDS:
            findings.append(
                f"The trials are of {MAX_KINDS} kinds or more, too many for a baseline each. "
                "Set baseline=critic."
            )
        if silenced := int((self.network.alive == 0).sum()):
            findings.append(f"A change has silenced {silenced} of the neurons.")
        return findings

    @classmethod
    def listed(cls) -> Listed:
        summary = f"{cls.equation}\n    {cls.__doc__}"
        return Listed(f"{cls.family}:{cls.rule_name}", summary, cls.options_class.declared)

    def _adopt(self, settings: dict[str, Any]) -> Settings:
        """Check `settings`, alone and against the env, and make them the agent's."""
        for name in settings.keys() - Settings.declared.keys():
            raise ParameterError(unknown("setting", name, Settings.declared))
        options = self.options_class(**settings)
        if self.dt > (longest := options.neuron_time / _STEPS_IN_A_TIME_CONSTANT):
            raise ParameterError(
                f"the {self.rule_name} rule is for trials in fine steps, such as delayed-match: "
                f"it needs a dt of at most {longest:g} s, a tenth of neuron_time, and this env's "
                f"is {self.dt:g} s; choose another rule"
            )
        self.settings = {"rule": self.rule_name, **vars(options)}
        return options
