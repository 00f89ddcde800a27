"""The heat-seeking bodies' default: perturbation learning that regulates its own noise."""

import math
from typing import Any, ClassVar

from hebbsim.parameters import parameter

from .dynamics import tanh
from .parts import Rule, per_neuron, per_synapse, shared, smoothing

_SHORTEST = 0.02
"""Keeps the agreement finite where the weights have no length."""


class Regulated(Rule):
    """Keeps what the noise did well, and explores less the more the reward confirms the weights.

    Two sums are pooled over the motors' synapses: the weights' `length`, and their `agreement`
    with what the reward now teaches. Weights leak, so both stay high only while the reward keeps
    confirming them. When the body changes, they fall, and the noise comes back.
    """

    equation = (
        "Δw = rate × (M × e − leak × ‖w‖² w)\n"
        "e = pre × ⟨post − expected post⟩\n"
        "noise ∝ 1 / (1 + confidence²)\n"
        "confidence = a ‖w‖ + b ⟨w · M e⟩ / ‖w‖"
    )
    rate: float = parameter(0.36, "the learning rate (1/s)", least=0)
    leak: float = parameter(0.13, "pulls weights back, the more the longer they are", least=0)
    hidden_share: float = parameter(0.04, "a hidden neuron's share of the rate", least=0)
    habit: float = parameter(0.1, "share of the mean rate in what is expected", least=0, most=1)
    mean_time: float = parameter(4.0, "time constant of the mean rate (s)", least=0)
    credit_time: float = parameter(0.056, "time constant of a neuron's credit (s)", least=0)
    trace_time: float = parameter(
        0.0, "of a synaptic trace, for a reward that is late (s)", least=0
    )
    length_trust: float = parameter(3.4, "a, confidence for each unit of length", least=0)
    agreement_trust: float = parameter(21.0, "b, confidence for each unit of agreement", least=0)
    agreement_time: float = parameter(0.06, "time constant of the agreement (s)", least=0)
    motor_gain: float = parameter(9.5, "the motors' gain is this over (length + slack)", least=0)
    slack: float = parameter(0.9, "keeps the gain finite at birth", above=0)
    defaults: ClassVar[dict[str, Any]] = {
        "modulator": "progress",
        "baseline_time": 0.21,
        "scale_memory": 200,
        "noise": 17.6,
        "noise_time": 0.125,
        "fatigue": 4.0,
        "fatigue_time": 3.4,
        "hidden_noise": 0.02,
        "motor_weight": 0.04,
        "readout": 0.08,
        "contrast_gain": 1.2,
        "level_gain": 0.09,
        "change_gain": 0.49,
        "bias_gain": 0.2,
        "softness": 0.03,
        "cell_limit": 5.0,
    }

    trace: float = per_synapse()
    credit: float = per_neuron()
    mean: float = per_neuron(lasting=True)
    length: float = shared(lasting=True)
    agreement: float = shared(lasting=True)
    doubt: float = shared(1.0, lasting=True)
    # Each neuron's sums over its synapses, and then the motors' sums of those.
    square: float = per_neuron(lasting=True)
    overlap: float = per_neuron(lasting=True)
    motors: float = shared()
    squares: float = shared()
    overlaps: float = shared()
    # Worked out once a neuron, to keep the loop over synapses short.
    pace: float = per_neuron()
    shrinkage: float = per_neuron()

    def pool(self, hidden: float) -> None:
        motor = 1.0 - hidden
        self.motors += motor
        self.squares += motor * self.square
        self.overlaps += motor * self.overlap

    def step(self, dt: float) -> None:
        self.length = math.sqrt(self.squares / self.motors)
        agreement = self.overlaps / self.motors / (self.length + _SHORTEST)
        self.agreement += smoothing(self.agreement_time, dt) * (agreement - self.agreement)
        confidence = self.length_trust * self.length + self.agreement_trust * self.agreement
        self.doubt = 1.0 / (1.0 + max(confidence, 0.0) ** 2)
        self.motors = self.squares = self.overlaps = 0.0

    def neuron(self, post: float, gain: float, potential: float, hidden: float, dt: float) -> None:
        expected = (1.0 - self.habit) * tanh(gain * potential) + self.habit * self.mean
        self.credit += smoothing(self.credit_time, dt) * (post - expected - self.credit)
        self.mean += smoothing(self.mean_time, dt) * (post - self.mean)
        self.pace = self.rate * dt * (self.hidden_share if hidden else 1.0)
        # Hidden weights leak toward length 1, since a long life would otherwise silence them.
        self.shrinkage = self.leak * (self.square - hidden)
        self.square = self.overlap = 0.0

    def gain_change(self, gain: float, hidden: float) -> Any:
        return (1.0 - hidden) * (self.motor_gain / (self.length + self.slack) - gain)

    def exploration_change(self, exploration: float) -> Any:
        return self.doubt - exploration

    def synapse(self, pre: float, weight: float, modulator: float, dt: float) -> Any:
        self.trace += smoothing(self.trace_time, dt) * (pre * self.credit - self.trace)
        lesson = modulator * self.trace
        self.square += weight * weight
        self.overlap += weight * lesson
        return self.pace * (lesson - self.shrinkage * weight)
