"""Balancing and unsupervised terms, which change a neuron with no regard to the reward."""

import math
from typing import Any

from hebbsim.parameters import parameter

from .parts import Part, per_neuron, smoothing

SET_POINT = 0.5


class MeanFiring(Part):
    mean_time: float = parameter(1.0, "time constant of the mean firing (s)", least=0)
    mean: float = per_neuron(SET_POINT, lasting=True)

    def neuron(self, firing: float, dt: float) -> None:
        self.mean += smoothing(self.mean_time, dt) * (firing - self.mean)


class Decay(MeanFiring):
    """Weights shrink in proportion to the neuron's mean firing."""

    equation = "−η × w × ⟨firing⟩"
    decay_rate: float = parameter(0.03, "η (1/s)", least=0)

    def synapse(self, weight: float, dt: float) -> Any:
        return -self.decay_rate * dt * self.mean * weight


class Scaling(MeanFiring):
    """Synaptic scaling: each weight moves by its own size toward a mean firing of 0.5."""

    equation = "η × |w| × (0.5 − ⟨firing⟩)"
    scaling_rate: float = parameter(0.3, "η (1/s)", least=0)

    def synapse(self, weight: float, dt: float) -> Any:
        return self.scaling_rate * dt * (SET_POINT - self.mean) * abs(weight)


class InputWeighted(MeanFiring):
    """The synapses that are active move the neuron toward a mean firing of 0.5."""

    equation = "η × pre × (0.5 − ⟨firing⟩)"
    input_rate: float = parameter(1.0, "η (1/s)", least=0)

    def synapse(self, pre: float, dt: float) -> Any:
        return self.input_rate * dt * (SET_POINT - self.mean) * pre


class NormBound(Part):
    """A neuron's weights are scaled back when their length has passed a bound."""

    equation = "‖w‖ ≤ bound"
    max_norm: float = parameter(4.0, "the bound", above=0, most=1e6)
    square: float = per_neuron(lasting=True)
    excess: float = per_neuron(lasting=True)

    def neuron(self) -> None:
        # `square` sums the weights as the last step's scaling left them, before its other changes.
        self.excess = max(1.0 - self.max_norm / math.sqrt(self.square + 1e-20), 0.0)
        self.square = 0.0

    def synapse(self, weight: float) -> Any:
        change = -self.excess * weight
        self.square += (weight + change) * (weight + change)
        return change


class Oja(Part):
    """Hidden neurons turn toward their input's first principal component (Oja 1982)."""

    equation = "η × post × (pre − post × w)"
    oja_rate: float = parameter(0.1, "η (1/s)", least=0)

    def synapse(self, pre: float, post: float, weight: float, hidden: float, dt: float) -> Any:
        return self.oja_rate * dt * hidden * post * (pre - post * weight)


class BCM(Part):
    """Hidden neurons grow selective about a sliding threshold (Bienenstock et al. 1982)."""

    equation = "η × pre × firing × (firing − θ)"
    bcm_rate: float = parameter(0.1, "η (1/s)", least=0)
    bcm_time: float = parameter(1.0, "time constant of the threshold (s)", least=0)
    bcm_target: float = parameter(0.5, "the firing at which θ equals it", above=0)
    threshold: float = per_neuron(SET_POINT, lasting=True)

    def neuron(self, firing: float, dt: float) -> None:
        aim = firing * firing / self.bcm_target
        self.threshold += smoothing(self.bcm_time, dt) * (aim - self.threshold)

    def synapse(self, pre: float, firing: float, hidden: float, dt: float) -> Any:
        return self.bcm_rate * dt * hidden * firing * (firing - self.threshold) * pre


class Intrinsic(Part):
    """Hidden neurons tune their gain and bias toward exponential firing (Triesch 2005)."""

    equation = "Δbias = η (1 − (2 + 1/μ) y + y²/μ), Δgain = η / gain + x Δbias"
    intrinsic_rate: float = parameter(0.02, "η (1/s)", least=0)
    intrinsic_mean: float = parameter(0.2, "μ, the mean firing aimed at", above=0, most=1)
    push: float = per_neuron()

    # firing = logistic(2 × (gain × x + bias)), so the source's gain and bias are twice ours.
    def neuron(self, firing: float, hidden: float, dt: float) -> None:
        mean = self.intrinsic_mean
        pressure = 1.0 - (2.0 + 1.0 / mean) * firing + firing * firing / mean
        self.push = self.intrinsic_rate * dt * hidden * pressure

    def bias_change(self) -> Any:
        return self.push / 2.0

    def gain_change(self, gain: float, potential: float, hidden: float, dt: float) -> Any:
        return (self.intrinsic_rate * dt * hidden / (2.0 * gain) + potential * self.push) / 2.0


BALANCING: dict[str, type[Part]] = {
    "decay": Decay,
    "scaling": Scaling,
    "input-weighted": InputWeighted,
    "norm": NormBound,
    "oja": Oja,
    "bcm": BCM,
    "intrinsic": Intrinsic,
}
