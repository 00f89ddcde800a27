"""The built-in rules. Each is one three-factor product, with its own parts and tuned constants."""

from typing import Any, ClassVar

from hebbsim.body import BodyEnv
from hebbsim.parameters import parameter

from .actor_critic import ActorCritic
from .parts import Rule
from .regulated import Regulated


class ThreeFactor(Rule):
    equation = "Δw = rate × M × e"
    rate: float = parameter(1.0, "the learning rate (1/s)", least=0)

    def synapse(self, modulator: float, eligibility: float, dt: float) -> Any:
        return self.rate * dt * modulator * eligibility


class Classic(ThreeFactor):
    """Reward × input × output, with weights that decay in proportion to the mean firing."""

    rate = 1.8
    defaults: ClassVar[dict[str, Any]] = {
        "eligibility": "coincidence",
        "modulator": "reward",
        "balancing": "decay",
        "trace_time": 0.065,
        "decay_rate": 0.1,
        "input_rate": 0.7,
        "mean_time": 10.0,
        "contrast_gain": 1.8,
        "level_gain": 0.1,
        "bias_gain": 0.2,
        "noise": 3.2,
    }


class Perturbation(ThreeFactor):
    """Node perturbation: keep what the noise did when the reward beats its baseline."""

    rate = 0.35
    defaults: ClassVar[dict[str, Any]] = {
        "eligibility": "perturbation",
        "modulator": "surprise",
        "balancing": "input-weighted",
        "trace_time": 0.03,
        "baseline_time": 0.075,
        "input_rate": 1.2,
        "mean_time": 3.5,
        "contrast_gain": 1.5,
        "level_gain": 0.03,
        "bias_gain": 0.06,
        "softness": 0.33,
    }


class Exploratory(ThreeFactor):
    """Exploratory Hebbian: as perturbation, but a neuron need not know its own noise."""

    rate = 0.65
    defaults: ClassVar[dict[str, Any]] = {
        "eligibility": "deviation",
        "modulator": "surprise",
        "balancing": "input-weighted",
        "trace_time": 0.02,
        "filter_time": 7.0,
        "baseline_time": 0.07,
        "input_rate": 0.4,
        "mean_time": 8.0,
        "contrast_gain": 1.7,
        "level_gain": 0.03,
        "bias_gain": 0.08,
        "noise_time": 0.14,
    }


RULES: dict[str, type[Rule]] = {
    "regulated": Regulated,
    "actor-critic": ActorCritic,
    "perturbation": Perturbation,
    "classic": Classic,
    "exploratory": Exploratory,
}
WITH_OWN_NETWORK = {
    "supralinear": "hebbsim.agents.supralinear:SupralinearAgent",
    "competitive": "hebbsim.agents.competitive:CompetitiveAgent",
}
"""Rules that do not fit the shared network, and the subclass of `HebbianAgent` that runs each."""
DEFAULT_RULE = "actor-critic"


def default_rule(env: Any) -> str:
    """The rule that a body names, or else the one for any task."""
    inner = getattr(env, "unwrapped", None)
    return (inner.body.rule if isinstance(inner, BodyEnv) else None) or DEFAULT_RULE
