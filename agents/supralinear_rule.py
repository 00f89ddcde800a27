"""Miconi's rule: cubed Hebbian products summed over a trial, then one change at its end."""

import math
from typing import Any

import numpy as np

from hebbsim.compiled.record import Record, make_record
from hebbsim.compiled.sources import single_precision
from hebbsim.compiled.view import view
from hebbsim.life import LARGEST
from hebbsim.parameters import parameter

from . import supralinear_baselines as baselines
from .supralinear_network import ROWS_AT_ONCE, add_rows

PLASTIC = ("all", "readout")
ALL, READOUT = range(len(PLASTIC))
_NEGLIGIBLE = 1e-5  # the product of two smaller cubes could be denormal, and slow


class Plasticity(baselines.Baseline):
    rate: float = parameter(0.1, "the learning rate", least=0, most=1e6)
    max_change: float = parameter(3e-4, "of a hidden neuron's weight in a trial", least=0, most=10)
    motor_max_change: float = parameter(3e-4, "of a motor's weight in a trial", least=0, most=10)
    trace_decay: float = parameter(0.0, "how fast a trace fades (1/s)", least=0)
    warm_up: int = parameter(100, "trials in which only the baseline learns", least=0, most=2**62)
    plastic: str = parameter("all", "the synapses between neurons that learn", choices=PLASTIC)


def new_learner(options: Plasticity, network: Record, dt: float) -> Record:
    inputs, neurons = network.weights.shape
    return make_record(
        {
            "traces": np.zeros((inputs, neurons), np.float32),
            "pre_cubes": np.zeros((neurons, ROWS_AT_ONCE), np.float32),
            "post_cubes": np.zeros((ROWS_AT_ONCE, neurons), np.float32),
            "pending": 0,
            "whole_trial": False,
            "trial_return": 0.0,
            "trials": 0,
            "modulator": 0.0,
            "baseline": baselines.new_baseline(inputs - neurons, neurons),
            "constants": constants(options, dt),
        }
    )


def constants(options: Plasticity, dt: float) -> dict[str, Any]:
    return options.as_fields() | {"persistence": np.float32(math.exp(-options.trace_decay * dt))}


def adapt(network: Record, learner: Record, step: Record, fresh: bool) -> bool:
    fixed = learner.constants
    if fresh:
        learner.traces[:] = 0.0
        learner.pending = 0
        learner.trial_return = 0.0
        learner.whole_trial = step.first
        baselines.begin_trial(learner.baseline)
    learner.trial_return += step.reward
    baselines.watch(learner.baseline, fixed, step)
    _note_cubes(learner, step.activity)
    over = step.terminated or step.truncated
    if over or learner.pending == ROWS_AT_ONCE:
        _add_to_traces(learner)
    if not (over and learner.whole_trial):
        return True
    expected = baselines.expect_and_learn(learner.baseline, fixed, learner.trial_return)
    learner.modulator = abs(expected) * (learner.trial_return - expected)
    learner.trials += 1
    return learner.trials <= fixed.warm_up or _change_weights(network, learner)


@single_precision
def _note_cubes(learner: Record, activity: Record) -> None:
    """(pre × post)³ is pre³ × post³, so a step need only cube two numbers for each neuron."""
    rates = activity.inputs[len(activity.inputs) - len(activity.rates) :]
    slot = learner.pending
    for neuron in range(len(rates)):
        learner.pre_cubes[neuron, slot] = _cube(rates[neuron])
    for neuron in range(len(rates)):
        learner.post_cubes[slot, neuron] = _cube(activity.fluctuation[neuron])
    learner.pending += 1


def _cube(x: Any) -> Any:
    return 0.0 if abs(x) < _NEGLIGIBLE else x * x * x


@single_precision
def _add_to_traces(learner: Record) -> None:
    """Add the pending steps in one pass over the synapses, each faded by its age."""
    pre_cubes, post_cubes = learner.pre_cubes, learner.post_cubes
    sensors, left = len(learner.traces) - len(pre_cubes), 1.0
    for slot in range(ROWS_AT_ONCE - 1, -1, -1):
        pending = slot < learner.pending
        for post in range(len(pre_cubes)):
            post_cubes[slot, post] *= left if pending else 0.0
        left *= learner.constants.persistence if pending else 1.0
    for pre in range(len(pre_cubes)):
        if left < 1.0:
            for post in range(len(pre_cubes)):
                view(learner, sensors + pre, post).traces *= left
        add_rows(learner.traces[sensors + pre], pre_cubes[pre], post_cubes)
    learner.pending = 0


def _change_weights(network: Record, learner: Record) -> bool:
    fixed, weights, hidden, sound = learner.constants, network.weights, network.hidden, True
    sensors, gain = len(weights) - len(hidden), fixed.rate * learner.modulator
    for pre in range(len(hidden)):
        for post in range(len(hidden)):
            limit = fixed.max_change if hidden[post] else fixed.motor_max_change
            change = gain * learner.traces[sensors + pre, post]
            sound &= abs(change) < LARGEST
            if fixed.plastic == ALL or hidden[pre] > hidden[post]:
                weights[sensors + pre, post] += min(max(change, -limit), limit)
    return sound
