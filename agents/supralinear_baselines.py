"""The return that a trial is expected to bring, against which its real return is measured."""

import math
from typing import Any

import numpy as np

from hebbsim.compiled.random import bits_at
from hebbsim.compiled.record import Record
from hebbsim.parameters import Parameters, parameter

BASELINES = ("kind", "critic", "mean")
KIND, CRITIC, MEAN = range(len(BASELINES))
MAX_KINDS = 64
"""The kinds of trial that have a mean each. Any further kinds share one."""


class Baseline(Parameters):
    baseline: str = parameter("kind", "what predicts a trial's return", choices=BASELINES)
    baseline_rate: float = parameter(0.25, "the share of its error that it learns", above=0, most=1)


def new_baseline(sensors: int, neurons: int) -> dict[str, Any]:
    return {
        "last_lit": np.zeros(sensors, np.uint8),
        "signature": np.uint64(0),
        "signatures": np.zeros(MAX_KINDS, np.uint64),
        "kinds": 0,
        "means": np.zeros(MAX_KINDS + 1),
        "rate_traces": np.zeros(neurons, np.float32),
        "critic_weights": np.zeros(neurons),
        "expected": 0.0,
    }


def begin_trial(state: Record) -> None:
    state.last_lit[:] = 0
    state.signature = np.uint64(0)
    state.rate_traces[:] = 0.0


def watch(state: Record, fixed: Record, step: Record) -> None:
    if fixed.baseline == KIND:
        _sign(state, step.observation)
    elif fixed.baseline == CRITIC:
        traces, rates, persistence = state.rate_traces, step.activity.rates, fixed.persistence
        for neuron in range(len(traces)):
            traces[neuron] = persistence * traces[neuron] + rates[neuron]


def expect_and_learn(state: Record, fixed: Record, trial_return: float) -> Any:
    """What was expected of the trial that has just ended. Its return is then learned."""
    slot = _kind(state) if fixed.baseline == KIND else MAX_KINDS
    state.expected = state.means[slot]
    if fixed.baseline == CRITIC:
        _criticise(state, fixed.baseline_rate, trial_return)
    state.means[slot] += fixed.baseline_rate * (trial_return - state.expected)
    return state.expected


def _sign(state: Record, observation: Any) -> None:
    """Hash the order in which sensors come on, which is what tells one kind from another."""
    for sensor in range(len(observation)):
        lit = observation[sensor] > 0.5
        if lit and not state.last_lit[sensor]:
            state.signature = bits_at(state.signature, sensor + 1)
        state.last_lit[sensor] = lit


def _kind(state: Record) -> Any:
    for slot in range(state.kinds):
        if state.signatures[slot] == state.signature:
            return slot
    if state.kinds == MAX_KINDS:
        return MAX_KINDS
    state.signatures[state.kinds] = state.signature
    state.kinds += 1
    return state.kinds - 1


def _criticise(state: Record, rate: float, trial_return: float) -> None:
    """One more neuron, which reads the traces at unit length and learns by the delta rule."""
    traces, weights = state.rate_traces, state.critic_weights
    squares = 1e-12
    for neuron in range(len(traces)):
        squares += traces[neuron] * traces[neuron]
    scale = 1.0 / math.sqrt(squares)
    for neuron in range(len(traces)):
        state.expected += weights[neuron] * scale * traces[neuron]
    for neuron in range(len(traces)):
        weights[neuron] += rate * (trial_return - state.expected) * scale * traces[neuron]
