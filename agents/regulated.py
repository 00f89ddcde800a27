"""The heat-seeking bodies' default: perturbation learning that regulates its own noise."""

import math
from typing import Any, ClassVar

from hebbsim.parameters import parameter

from .dynamics import tanh
from .modulators import Baselined, above_baseline
from .parts import Rule, per_neuron, per_synapse, shared, smoothing
from .scaled import Scaled, to_scale

_PATIENT_TIME = 5.0
_SHORTEST = 0.02


class Regulated(Baselined, Scaled, Rule):
    """Keeps what the noise did well, and explores less the more the reward confirms the weights.

    Two sums are pooled over the motors' synapses: the weights' `length`, and their `agreement`
    with what the reward now teaches. Weights leak, so both stay high only while the reward keeps
    confirming them. When the body changes, they fall, and the noise comes back.
    """

    equation = (
        "Δw = rate × M × e − leak × w\n"
        "e = ⟨pre × (post − post without noise)⟩\n"
        "M = R − ⟨R⟩\n"
        "noise ∝ 1 / (1 + confidence²)\n"
        "confidence = ‖w‖ + ⟨w · M e⟩ / ‖w‖"
    )
    rate: float = parameter(1.0, "the learning rate (1/s)", least=0)
    leak: float = parameter(0.02, "of the weights, for a rate of 1", least=0)
    hidden_share: float = parameter(0.04, "a hidden neuron's share of the rate", least=0)
    trace_time: float = parameter(0.02, "time constant of the eligibility trace (s)", least=0)
    credit_time: float = parameter(0.024, "time constant of a neuron's credit (s)", least=0)
    habit: float = parameter(0.2, "share of the noiseless rate that gets credit", least=0, most=1)
    patience: float = parameter(0.1, "weight of the reward's slow changes in M", least=0)
    length_trust: float = parameter(1.8, "confidence for each unit of length", least=0)
    agreement_trust: float = parameter(6.2, "confidence for each unit of agreement", least=0)
    agreement_time: float = parameter(0.34, "time constant of the agreement (s)", least=0)
    motor_gain: float = parameter(12.0, "the motors' gain is this over (length + slack)", least=0)
    slack: float = parameter(0.9, "keeps the gain finite at birth", above=0)
    baseline_time = 0.15
    defaults: ClassVar[dict[str, Any]] = {
        "noise": 33.0,
        "noise_time": 0.14,
        "hidden_noise": 0.02,
        "motor_weight": 0.03,
        "readout": 0.12,
        "contrast_gain": 1.2,
        "level_gain": 0.06,
        "change_gain": 0.45,
        "bias_gain": 0.18,
        "softness": 0.02,
        "cell_limit": 5.0,
    }

    trace: float = per_synapse()
    credit: float = per_neuron()
    pace: float = per_neuron()
    shrinkage: float = per_neuron()
    square: float = per_neuron(lasting=True)
    overlap: float = per_neuron(lasting=True)
    motors: float = shared()
    squares: float = shared()
    overlaps: float = shared()
    length: float = shared(lasting=True)
    agreement: float = shared(lasting=True)
    doubt: float = shared(1.0, lasting=True)
    slow_baseline: float = shared(lasting=True)

    def pool(self, hidden: float) -> None:
        motor = 1.0 - hidden
        self.motors += motor
        self.squares += motor * self.square
        self.overlaps += motor * self.overlap

    def modulator(self, reward: float, dt: float) -> Any:
        weight = max(smoothing(_PATIENT_TIME, dt), 1.0 / (self.seen + 1.0))
        self.slow_baseline += weight * (reward - self.slow_baseline)
        lasting_gain = self.patience * (1.0 - self.doubt) * (reward - self.slow_baseline)
        return to_scale(self, above_baseline(self, reward, dt) + lasting_gain)

    def step(self, dt: float) -> None:
        self.length = math.sqrt(self.squares / self.motors)
        agreement = self.overlaps / self.motors / (self.length + _SHORTEST)
        self.agreement += smoothing(self.agreement_time, dt) * (agreement - self.agreement)
        confidence = self.length_trust * self.length + self.agreement_trust * self.agreement
        self.doubt = 1.0 / (1.0 + max(confidence, 0.0) ** 2)
        self.motors = self.squares = self.overlaps = 0.0

    def neuron(self, post: float, gain: float, potential: float, hidden: float, dt: float) -> None:
        credit = post - (1.0 - self.habit) * tanh(gain * potential)
        self.credit += smoothing(self.credit_time, dt) * (credit - self.credit)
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
