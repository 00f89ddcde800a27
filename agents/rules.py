"""The built-in rules. Each is one three-factor product, with its own parts and tuned constants."""

from typing import Any, ClassVar

from hebbsim.body import BodyEnv
from hebbsim.parameters import parameter

from .parts import Rule


class ThreeFactor(Rule):
    equation = "Δw = rate × M × e"
    rate: float = parameter(1.0, "the learning rate (1/s)", least=0)

    def synapse(self, modulator: float, eligibility: float, dt: float) -> Any:
        return self.rate * dt * modulator * eligibility


class Classic(ThreeFactor):
    """Reward × input × output, with each neuron's mean firing pulled toward 0.5."""

    defaults: ClassVar[dict[str, Any]] = {
        "eligibility": "coincidence",
        "modulator": "reward",
        "balancing": "input-weighted",
    }


class Perturbation(ThreeFactor):
    """Node perturbation: keep what the noise did when the reward beats its baseline."""

    defaults: ClassVar[dict[str, Any]] = {
        "eligibility": "perturbation",
        "modulator": "surprise",
        "balancing": "input-weighted,norm",
    }


class Exploratory(ThreeFactor):
    """Exploratory Hebbian: as perturbation, but a neuron need not know its own noise."""

    defaults: ClassVar[dict[str, Any]] = {
        "eligibility": "deviation",
        "modulator": "surprise",
        "balancing": "input-weighted,norm",
    }


RULES: dict[str, type[Rule]] = {
    "perturbation": Perturbation,
    "classic": Classic,
    "exploratory": Exploratory,
}
WITH_OWN_NETWORK = {
    "supralinear": "hebbsim.agents.supralinear:SupralinearAgent",
    "competitive": "hebbsim.agents.competitive:CompetitiveAgent",
}
"""Rules that do not fit the shared network, and the subclass of `HebbianAgent` that runs each."""
DEFAULT_RULE = "perturbation"


def default_rule(env: Any) -> str:
    """The rule that a body names, or else the one for any task."""
    inner = getattr(env, "unwrapped", None)
    return (inner.body.rule if isinstance(inner, BodyEnv) else None) or DEFAULT_RULE
