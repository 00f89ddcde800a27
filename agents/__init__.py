"""The agents, and what a rule of your own is made from."""

from hebbsim.parameters import parameter

from .controllers import RandomAgent, ReflexAgent
from .hebbian import HebbianAgent
from .parts import Part, Rule, per_neuron, per_synapse, shared, smoothing

__all__ = [
    "HebbianAgent",
    "Part",
    "RandomAgent",
    "ReflexAgent",
    "Rule",
    "parameter",
    "per_neuron",
    "per_synapse",
    "shared",
    "smoothing",
]
