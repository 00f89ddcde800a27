"""Eligibility: each synapse's fading memory of what it did, which the modulator later judges."""

from typing import Any

from hebbsim.parameters import parameter

from .actor_critic import Policy
from .parts import Part, per_neuron, per_synapse, smoothing


class Traced(Part):
    trace_time: float = parameter(0.15, "time constant of the eligibility trace (s)", least=0)
    trace: float = per_synapse()


def remember(part: Any, event: float, dt: float) -> Any:
    part.trace += smoothing(part.trace_time, dt) * (event - part.trace)
    return part.trace


class Coincidence(Traced):
    """Input and output together, as Hebb (1949) had it."""

    equation = "e = ⟨pre × post⟩"

    def eligibility(self, pre: float, post: float, dt: float) -> Any:
        return remember(self, pre * post, dt)


class Perturbation(Traced):
    """Input and the noise injected into the neuron (Fiete and Seung 2006)."""

    equation = "e = ⟨pre × noise⟩"

    def eligibility(self, pre: float, noise: float, dt: float) -> Any:
        return remember(self, pre * noise, dt)


class Deviation(Traced):
    """Input and the output's departure from its recent mean (Legenstein et al. 2010)."""

    equation = "e = ⟨pre × (post − ⟨post⟩)⟩"
    filter_time: float = parameter(0.2, "time constant of the output's mean (s)", least=0)
    filtered: float = per_neuron()
    deviation: float = per_neuron()

    def neuron(self, post: float, dt: float) -> None:
        self.deviation = post - self.filtered
        self.filtered += smoothing(self.filter_time, dt) * self.deviation

    def eligibility(self, pre: float, dt: float) -> Any:
        return remember(self, pre * self.deviation, dt)


ELIGIBILITIES: dict[str, type[Part]] = {
    "coincidence": Coincidence,
    "perturbation": Perturbation,
    "deviation": Deviation,
    "policy": Policy,
}
