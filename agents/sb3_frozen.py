"""A compiled copy of a Stable-Baselines3 policy's forward pass, for evaluation alone.

PyTorch takes a few hundred microseconds to act on one observation, so the evaluations of a study
would take longer than its training.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hebbsim import layers
from hebbsim.catalog import Env
from hebbsim.compiled.record import Record, arrays_of, make_record
from hebbsim.compiled_agent import CompiledAgent
from hebbsim.life import Brain

from . import scaling
from .controllers import learn_nothing


class FrozenPolicy(CompiledAgent):
    """Takes `scale`, torch's `modules` in order, their `activation`, and an `lstm` or None."""

    def build(self, env: Env, sensors: int, motors: int, settings: dict[str, Any]) -> Brain:
        modules, lstm = settings["modules"], settings["lstm"]
        linear = [module for module in modules if hasattr(module, "weight")]
        sizes = [linear[0].in_features, *(module.out_features for module in linear)]
        network = layers.new_layers(sizes, settings["activation"], np.random.default_rng(0))
        policy = {"scale": arrays_of(settings["scale"]), "network": network}
        inputs = lstm.input_size if lstm else sizes[0]
        activity = {"inputs": np.zeros(inputs, np.float32), "signals": layers.new_signals(sizes)}
        if lstm:
            gates = [inputs + lstm.hidden_size, 4 * lstm.hidden_size]
            policy["gates"] = layers.new_layers(gates, "linear", np.random.default_rng(0))
            activity |= {
                "gates": layers.new_signals(gates),
                "joined": np.zeros(gates[0], np.float32),
            }
            activity |= dict.fromkeys(("cell", "hidden"), np.zeros(lstm.hidden_size, np.float32))
        record = make_record(policy)
        for layer, module in zip(layers.unlinked(record.network), linear, strict=True):
            layer.weights = _rows([module.weight], [module.bias])
        layers.unlinked(record.network)[-1].activation = (
            layers.TANH if settings["squashed"] else layers.LINEAR
        )
        if lstm:
            weights = [lstm.weight_ih_l0, lstm.weight_hh_l0]
            record.gates.weights = _rows(weights, [lstm.bias_ih_l0, lstm.bias_hh_l0])
        respond = _respond_function(len(linear), bool(lstm), settings["discrete"])
        return Brain(record, make_record({}), activity, respond, learn_nothing)


def _rows(weights: Sequence[Any], biases: Sequence[Any]) -> Any:
    bias = sum(each.detach().numpy() for each in biases)
    return np.vstack([*(each.detach().numpy().T for each in weights), bias])


def _respond_function(depth: int, recurrent: bool, discrete: bool) -> Callable[..., None]:
    forward = layers.forward_function(depth)

    def direct(policy: Record, now: Record, command: Any) -> None:
        forward(policy.network, now.signals, now.inputs, command)

    def through_memory(policy: Record, now: Record, command: Any) -> None:
        _step_lstm(policy.gates, now)
        forward(policy.network, now.signals, now.hidden, command)

    think = through_memory if recurrent else direct

    def respond(policy: Record, now: Record, observation: Any, command: Any, *_: Any) -> None:
        scaling.encode(policy.scale, observation, now.inputs)
        think(policy, now, command)
        if discrete:  # commands are clipped, which must not make two large logits equal
            highest = command[0]
            for logit in command:
                highest = max(highest, logit)
            for option in range(len(command)):
                command[option] -= highest

    return respond


def _step_lstm(gates: Record, now: Record) -> None:
    """PyTorch's order of gates: input, forget, cell, output."""
    inputs, units, levels = len(now.inputs), len(now.hidden), now.gates.outputs
    for index in range(inputs + units):
        now.joined[index] = now.inputs[index] if index < inputs else now.hidden[index - inputs]
    layers.fire(gates, now.gates, now.joined)
    for unit in range(units):
        written = layers.sigmoid(levels[unit]) * layers.tanh(levels[2 * units + unit])
        now.cell[unit] = layers.sigmoid(levels[units + unit]) * now.cell[unit] + written
        now.hidden[unit] = layers.sigmoid(levels[3 * units + unit]) * layers.tanh(now.cell[unit])
