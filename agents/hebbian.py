"""The Hebbian agent: a recurrent network that learns at every step from a local rule."""

from pkgutil import resolve_name
from typing import Any, Self

import numpy as np

from hebbsim.agent import BIRTH
from hebbsim.catalog import Env
from hebbsim.compiled.random import derive_seed
from hebbsim.compiled.record import arrays_of, assign
from hebbsim.compiled_agent import CompiledAgent
from hebbsim.errors import ParameterError
from hebbsim.files import PathLike
from hebbsim.life import Brain
from hebbsim.parameters import Listed
from hebbsim.spaces import Array

from . import diagnosis, dynamics, listing, network, plasticity
from .choosing import choices_of
from .composition import CHOICES, compose, find_rule
from .rules import RULES, WITH_OWN_NETWORK, default_rule


class HebbianAgent(CompiledAgent):
    """A recurrent network that starts from random weights, and learns from a local rule.

    `HebbianAgent(env, seed=0, rule="classic", neurons=64, balancing="norm", rate=0.5)`

    `rule` is a built-in name, a `Rule` subclass, or `"path/to/file.py:Name"`. The other settings
    are those of the network and of the rule's parts, which `hebbsim list` shows.
    """

    family = "hebbian"

    def __new__(cls, env: Any = None, seed: int = 0, **settings: Any) -> Self:
        own = WITH_OWN_NETWORK.get(str(settings.get("rule", default_rule(env))))
        return super().__new__(resolve_name(own) if own and cls is HebbianAgent else cls)

    def build(self, env: Env, sensors: int, motors: int, settings: dict[str, Any]) -> Brain:
        self.rule, rule_name = find_rule(settings.pop("rule", default_rule(env)))
        size = max(self.rule.defaults.get("neurons", network.Network().neurons), 2 * motors)
        self.composition = compose(self.rule, {"neurons": size} | settings)
        self.settings = {"rule": rule_name, **self.composition.settings}
        self.looks_ahead = self.settings["modulator"] == "td"
        options, parts = self.composition.network, self.composition.parts
        generator = np.random.default_rng(derive_seed(self.seed, BIRTH))
        self.network = network.new_network(
            options, self.sensors, choices_of(self.motors), self.dt, generator
        )
        self.learner = plasticity.new_learner(parts, self.network.weights.shape, generator)
        return Brain(
            policy=self.network,
            learner=self.learner,
            activity=network.new_activity(self.network),
            respond=dynamics.respond,
            adapt=plasticity.adapt_function(parts, options.masked),
            silence=network.silence,
        )

    @property
    def name(self) -> str:
        return f"{self.family}:{self.settings['rule']}"

    @property
    def weights(self) -> Array:
        """The live matrix `[pre, post]`. Rows: contrast, level and change cells, bias, neurons."""
        weights: Array = self.network.weights
        return weights

    @property
    def equations(self) -> list[str]:
        """The rule's equation, then one for each of its other parts."""
        parts = self.composition.parts
        others = [part.equation for name, part in parts.items() if name != "rule"]
        return [self.rule.equation or f"Δw = {self.rule.__name__}.synapse(…)", *others]

    @property
    def variables(self) -> dict[str, Array]:
        policy, learner = arrays_of(self.network), arrays_of(self.learner)
        activity = arrays_of(self.life.activity)
        states = {
            f"{role}.{name}": learner[f"{role}.{name}"]
            for role, part in self.composition.parts.items()
            for name in part.states
        }
        traces = [values for values in states.values() if values.ndim == 2]
        return (
            {
                name: activity[name]
                for name in ("inputs", "potential", "noise", "effect", "rates", "firing")
            }
            | {name: policy[name] for name in ("weights", "gain", "bias", "exploration", "alive")}
            | {"modulator": learner["modulator"]}
            | ({"traces": traces[0]} if traces else {})
            | states
            | super().variables
        )

    def set(self, **settings: Any) -> None:
        for name in settings.keys() & {"rule", *CHOICES, *network.FIXED_AT_BIRTH}:
            raise ParameterError(f"{name} cannot change in mid-life")
        self.composition = compose(self.rule, self.composition.settings | settings)
        self.settings |= self.composition.settings
        network.retune(self.network, self.composition.network, choices_of(self.motors), self.dt)
        for role, part in self.composition.parts.items():
            assign(getattr(self.learner, role), part.as_fields())

    def diagnose(self) -> list[str]:
        return super().diagnose() + diagnosis.diagnose(self.network, self.learner.habits)

    @classmethod
    def listing(cls, variant: str | None) -> dict[str, list[Listed]]:
        return listing.sections(variant)

    @classmethod
    def settings_to_load(
        cls, stored: dict[str, Any], supplied: dict[str, Any], path: PathLike
    ) -> dict[str, Any]:
        rule = str(stored.get("rule"))
        if rule not in (*RULES, *WITH_OWN_NETWORK) and "rule" not in supplied:
            raise ParameterError(
                f"{path} was trained with the rule {rule!r}, and loading runs no code that a file "
                "names; supply the rule yourself, as rule=... or --rule FILE.py:NAME"
            )
        return stored | supplied
