"""Competitive cells between a fixed chaotic network and its motors, and how both sides learn.

The network's states after different histories differ only a little, beside all that they share, so
a rule that reads them directly is slow. Here the cell whose weights lie nearest to the state fires
alone. Different histories then use different synapses, and learning one does not undo another.
"""

import math
from typing import Any

import numpy as np

from hebbsim.compiled.record import Record
from hebbsim.compiled.sources import single_precision
from hebbsim.compiled.view import view
from hebbsim.parameters import parameter

from . import chaotic_network as chaotic
from . import trials
from .network import MAX_NEURONS

NO_CELL = -1
_SLOWLY = 0.02  # the share of a running mean that one trial makes up


class Competition(chaotic.ChaoticNetwork):
    kick_rate = 0.0
    motor_kick_rate = 300.0
    cells: int = parameter(320, "competitive cells", least=1, most=MAX_NEURONS)
    vigilance: float = parameter(0.1, "the RMS mismatch that takes a free cell", least=0, most=2)
    cell_rate: float = parameter(1.0, "how fast a winner follows the state (1/s)", least=0)
    rate: float = parameter(4.0, "the learning rate of the readout", least=0, most=1e6)
    max_weight: float = parameter(2.5, "the largest weight of the readout", least=0, most=1000)
    critic_rate: float = parameter(0.5, "the critic's learning rate", least=0, most=1)
    trace_time: float = parameter(0.2, "time constant of the traces (s)", above=0)


def with_cells(options: Competition, network: dict[str, Any], motors: int) -> dict[str, Any]:
    """`network` with the cells added. Its motors then hear only them, and feed nothing back."""
    weights, cells = network["weights"].copy(), options.cells
    sensors = len(weights) - options.neurons
    weights[:, :motors] = weights[sensors : sensors + motors] = 0
    return network | {
        "weights": weights,
        "cell_weights": np.zeros((options.neurons - motors, cells), np.float32),
        "thresholds": np.zeros(cells, np.float32),
        "cells_taken": 0,
        "readout": np.zeros((cells, motors), np.float32),
    }


def new_activity(cells: int) -> dict[str, Any]:
    return {"matches": np.zeros(cells, np.float32), "winner": np.float32(0)}


def new_learner(cells: int, motors: int) -> dict[str, Any]:
    return {
        "readout_traces": np.zeros((cells, motors), np.float32),
        "cell_traces": np.zeros(cells, np.float32),
        "critic_weights": np.zeros(cells),
        "mean_return": 0.0,
        "mean_surprise": 0.0,
    }


def constants(options: Competition, dt: float) -> dict[str, Any]:
    return options.as_fields() | {
        "following": min(options.cell_rate * dt, 1.0),
        "persistence": math.exp(-dt / options.trace_time),
    }


@single_precision
def respond(
    network: Record, activity: Record, observation: Any, command: Any, key: Any, exploring: bool
) -> None:
    chaotic.sum_inputs(network, activity, observation, key, exploring)
    matches, winner = activity.matches, NO_CELL
    for cell in range(len(matches)):
        matches[cell] = -network.thresholds[cell]
    state = activity.inputs[-len(network.cell_weights) :]
    chaotic.add_rows(matches, state, network.cell_weights)
    best = -math.inf
    for cell in range(network.cells_taken):
        if matches[cell] > best:
            best, winner = matches[cell], cell
    activity.winner = winner
    if winner != NO_CELL:
        for motor in range(len(command)):
            activity.drive[motor] += network.readout[winner, motor]
    chaotic.fire(network, activity, command, key, exploring)


def adapt(network: Record, learner: Record, step: Record, fresh: bool) -> bool:
    if fresh:
        learner.readout_traces[:] = 0.0
        learner.cell_traces[:] = 0.0
    _compete(network, learner, step.activity)
    _note_traces(learner, step.activity)
    if trials.has_ended(learner, step, fresh):
        _criticise(learner)
        _change_readout(network, learner)
    return math.isfinite(learner.modulator)


@single_precision
def _compete(network: Record, learner: Record, activity: Record) -> None:
    """The winner's weights follow the state. If they lie far off, a free cell takes it."""
    state = activity.inputs[-len(network.cell_weights) :]
    cell, share = int(activity.winner), np.float32(learner.constants.following)
    size = 0.0
    for pre in range(len(state)):
        size += state[pre] * state[pre]
    # A threshold is half the weights' squared length, so |state - weights|² = |state|² - 2 match.
    novel = cell == NO_CELL or (
        size - 2.0 * activity.matches[cell] > learner.constants.vigilance**2 * len(state)
    )
    if novel and network.cells_taken < len(network.thresholds):
        cell, share = network.cells_taken, np.float32(1)
        network.cells_taken += 1
    squares = 0.0
    for pre in range(len(state)):
        synapse = view(network, pre, cell)
        synapse.cell_weights += share * (state[pre] - synapse.cell_weights)
        squares += synapse.cell_weights * synapse.cell_weights
    network.thresholds[cell] = 0.5 * squares


@single_precision
def _note_traces(learner: Record, activity: Record) -> None:
    persistence, winner = np.float32(learner.constants.persistence), int(activity.winner)
    cells, motors = learner.readout_traces.shape
    for cell in range(cells):
        view(learner, cell).cell_traces *= persistence
        for motor in range(motors):
            view(learner, cell, motor).readout_traces *= persistence
    if winner != NO_CELL:
        learner.cell_traces[winner] += 1.0 - persistence
        for motor in range(motors):
            learner.readout_traces[winner, motor] += (1.0 - persistence) * activity.noise[motor]


def _criticise(learner: Record) -> None:
    """A critic reads the cells' traces. Its error, over its recent size, is the modulator."""
    traces, weights = learner.cell_traces, learner.critic_weights
    recency = max(1.0 / learner.trials, _SLOWLY)
    learner.mean_return += recency * (learner.trial_return - learner.mean_return)
    learner.expected, squares = learner.mean_return, 0.0
    for cell in range(len(traces)):
        learner.expected += weights[cell] * traces[cell]
        squares += traces[cell] * traces[cell]
    surprise = learner.trial_return - learner.expected
    for cell in range(len(traces)):
        if traces[cell] > 0.0:
            weights[cell] += learner.constants.critic_rate * surprise * traces[cell] / squares
    learner.mean_surprise += recency * (abs(surprise) - learner.mean_surprise)
    learner.modulator = surprise / learner.mean_surprise if surprise else 0.0


def _change_readout(network: Record, learner: Record) -> None:
    readout, fixed = network.readout, learner.constants
    for cell in range(len(readout)):
        for motor in range(readout.shape[1]):
            change = fixed.rate * learner.modulator * learner.readout_traces[cell, motor]
            weight = readout[cell, motor] + change
            readout[cell, motor] = min(max(weight, -fixed.max_weight), fixed.max_weight)
