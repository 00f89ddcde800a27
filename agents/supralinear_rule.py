"""Miconi's rule: cubed Hebbian products summed over a trial, then one change at its end."""

from typing import Any

import numpy as np

from hebbsim.compiled.random import bits_at
from hebbsim.compiled.record import Record
from hebbsim.compiled.sources import single_precision
from hebbsim.life import LARGEST
from hebbsim.parameters import parameter

from . import trials
from .chaotic_network import ROWS_AT_ONCE, ChaoticNetwork, add_rows

BASELINES = ("kind", "mean")
KIND, MEAN = range(len(BASELINES))
PLASTIC = ("all", "readout")
ALL, READOUT = range(len(PLASTIC))
MAX_KINDS = 64
"""The kinds of trial that have a baseline each. Any further kinds share one."""
_NEGLIGIBLE = 1e-5  # the product of two smaller cubes could be denormal, and slow


class Supralinear(ChaoticNetwork):
    rate: float = parameter(0.1, "the learning rate", least=0, most=1e6)
    max_change: float = parameter(3e-4, "a weight's largest change in a trial", least=0, most=10)
    warm_up: int = parameter(100, "trials in which only the baseline learns", least=0, most=2**62)
    plastic: str = parameter("all", "the synapses between neurons that learn", choices=PLASTIC)
    baseline: str = parameter("kind", "one for each kind of trial, or for all", choices=BASELINES)
    baseline_rate: float = parameter(0.25, "the share of its error that it learns", above=0, most=1)


def new_learner(inputs: int, neurons: int) -> dict[str, Any]:
    return {
        "traces": np.zeros((inputs, neurons), np.float32),
        "pre_cubes": np.zeros((neurons, ROWS_AT_ONCE), np.float32),
        "post_cubes": np.zeros((ROWS_AT_ONCE, neurons), np.float32),
        "pending": 0,
        "lit": np.zeros(inputs - neurons, np.uint8),
        "signature": np.uint64(0),
        "signatures": np.zeros(MAX_KINDS, np.uint64),
        "kinds": 0,
        "baselines": np.zeros(MAX_KINDS + 1),
    }


def adapt(network: Record, learner: Record, step: Record, fresh: bool) -> bool:
    if fresh:
        learner.traces[:] = 0.0
        learner.pending = 0
        learner.lit[:] = 0
        learner.signature = np.uint64(0)
    _sign(learner, step.observation)
    _note_cubes(learner, step.activity)
    ended, fixed = trials.has_ended(learner, step, fresh), learner.constants
    if ended or learner.pending == ROWS_AT_ONCE:
        _add_to_traces(learner)
    if not ended:
        return True
    kind = _kind(learner) if fixed.baseline == KIND else MAX_KINDS
    learner.expected = learner.baselines[kind]
    surprise = learner.trial_return - learner.expected
    learner.baselines[kind] += fixed.baseline_rate * surprise
    learner.modulator = abs(learner.expected) * surprise
    return learner.trials <= fixed.warm_up or _change_weights(network, learner)


def _sign(learner: Record, observation: Any) -> None:
    """Hash the order in which sensors come on, which is what tells one kind from another."""
    for sensor in range(len(observation)):
        lit = observation[sensor] > 0.5
        if lit and not learner.lit[sensor]:
            learner.signature = bits_at(learner.signature, sensor + 1)
        learner.lit[sensor] = lit


def _kind(learner: Record) -> Any:
    for kind in range(learner.kinds):
        if learner.signatures[kind] == learner.signature:
            return kind
    if learner.kinds == MAX_KINDS:
        return MAX_KINDS
    learner.signatures[learner.kinds] = learner.signature
    learner.kinds += 1
    return learner.kinds - 1


@single_precision
def _note_cubes(learner: Record, activity: Record) -> None:
    """(pre × post)³ is pre³ × post³, so a step need only cube two numbers for each neuron."""
    rates, slot = activity.inputs[len(learner.lit) :], learner.pending
    for neuron in range(len(rates)):
        learner.pre_cubes[neuron, slot] = _cube(rates[neuron])
    for neuron in range(len(rates)):
        learner.post_cubes[slot, neuron] = _cube(activity.fluctuation[neuron])
    learner.pending += 1


def _cube(x: Any) -> Any:
    return 0.0 if abs(x) < _NEGLIGIBLE else x * x * x


def _add_to_traces(learner: Record) -> None:
    """Add the products of all pending steps, in one pass over the synapses."""
    pre_cubes, traces = learner.pre_cubes, learner.traces[len(learner.lit) :]
    learner.post_cubes[learner.pending :] = 0.0
    for pre in range(len(pre_cubes)):
        add_rows(traces[pre], pre_cubes[pre], learner.post_cubes)
    learner.pending = 0


def _change_weights(network: Record, learner: Record) -> bool:
    fixed, hidden, sensors, sound = learner.constants, network.hidden, len(learner.lit), True
    gain, limit = fixed.rate * learner.modulator, fixed.max_change
    for pre in range(len(hidden)):
        for post in range(len(hidden)):
            change = gain * learner.traces[sensors + pre, post]
            sound &= abs(change) < LARGEST
            if fixed.plastic == ALL or hidden[pre] > hidden[post]:
                network.weights[sensors + pre, post] += min(max(change, -limit), limit)
    return sound
