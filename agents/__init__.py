"""The agents, and what a rule of your own is made from."""

from hebbsim.parameters import parameter

from .backprop import BackpropAgent
from .controllers import RandomAgent, ReflexAgent
from .hebbian import HebbianAgent
from .parts import Part, Rule, fixed_random, per_neuron, per_synapse, shared, smoothing
from .sb3 import PPOAgent, RecurrentPPOAgent, SACAgent
from .supervised import SupervisedAgent

__all__ = [
    "BackpropAgent",
    "HebbianAgent",
    "PPOAgent",
    "Part",
    "RandomAgent",
    "RecurrentPPOAgent",
    "ReflexAgent",
    "Rule",
    "SACAgent",
    "SupervisedAgent",
    "fixed_random",
    "parameter",
    "per_neuron",
    "per_synapse",
    "shared",
    "smoothing",
]
