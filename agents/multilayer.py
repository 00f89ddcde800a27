"""What the two compiled backprop baselines share: a feedforward network from sensors to motors."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from hebbsim import layers
from hebbsim.agent import BIRTH
from hebbsim.catalog import Env
from hebbsim.compiled.random import derive_seed
from hebbsim.compiled.record import Record, assign, make_record
from hebbsim.compiled_agent import CompiledAgent
from hebbsim.errors import ParameterError
from hebbsim.life import Brain
from hebbsim.parameters import Listed, parameter
from hebbsim.spaces import Array

from . import scaling


class Feedforward(scaling.Scaling):
    neurons: int = parameter(128, "in each hidden layer", least=2, most=2048)
    layers: int = parameter(2, "hidden layers", least=1, most=4)


class MultilayerAgent(CompiledAgent):
    """A subclass names its `Options`, and makes a brain from `new_policy` and `new_activity`."""

    Options: ClassVar[type[Feedforward]]

    def build(self, env: Env, sensors: int, motors: int, settings: dict[str, Any]) -> Brain:
        self.options = self.Options(**settings)
        self.settings = dict(vars(self.options))
        self.depth = self.options.layers + 1
        self._generator = np.random.default_rng(derive_seed(self.seed, BIRTH))
        return self.new_brain(env, motors)

    @abstractmethod
    def new_brain(self, env: Env, motors: int) -> Brain: ...

    def sizes(self, outputs: int) -> list[int]:
        inputs = scaling.input_count(self.options, self.sensors.size)
        return [inputs, *[self.options.neurons] * self.options.layers, outputs]

    def new_network(self, outputs: int) -> layers.Fields:
        return layers.new_layers(self.sizes(outputs), "leaky", self._generator, normalised=True)

    def new_policy(self, outputs: int, **more: Any) -> Record:
        hidden = self.options.layers, self.options.neurons
        return make_record(
            {
                "network": self.new_network(outputs),
                "scale": scaling.new_scale(self.options, self.sensors),
                "constants": self.options.as_fields(),
                "silencing_order": self._generator.random(hidden).argsort(),
                **more,
            }
        )

    def new_activity(self, outputs: int) -> layers.Fields:
        sizes = self.sizes(outputs)
        return {
            "inputs": np.zeros(sizes[0], np.float32),
            "signals": layers.new_signals(sizes),
            "outputs": np.zeros(outputs, np.float32),
        }

    @property
    def variables(self) -> dict[str, Array]:
        network = layers.unlinked(self.stepper.brain.policy.network)
        weights = {f"layer{index}.weights": layer.weights for index, layer in enumerate(network)}
        return weights | super().variables

    def set(self, **settings: Any) -> None:
        for name in settings.keys() & Feedforward.declared.keys():
            raise ParameterError(f"{name} cannot change in mid-life")
        self.options = self.Options(**self.settings | settings)
        self.settings |= vars(self.options)
        assign(self.stepper.brain.policy.constants, self.options.as_fields())

    @classmethod
    def listing(cls, variant: str | None) -> dict[str, list[Listed]]:
        return listed_settings(cls.family, cls.Options)


def silence(policy: Record, share: float) -> None:
    """Stop that share of each hidden layer of the network that acts."""
    for layer, order in zip(layers.unlinked(policy.network), policy.silencing_order, strict=False):
        layer.alive = order >= round(share * len(order))


def listed_settings(family: str, options: type[Feedforward]) -> dict[str, list[Listed]]:
    note = "Defaults. On a body that has one, commands use the preset instead."
    return {f"Settings of {family}": [Listed(family, note, options.declared)]}
