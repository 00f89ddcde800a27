"""Modulators: what is made of the reward before it is broadcast to every synapse."""

from typing import Any

from hebbsim.parameters import parameter

from .actor_critic import Critic
from .parts import Part, shared, smoothing
from .scaled import Scaled, to_scale


class Reward(Scaled):
    """The reward itself, over its mean size."""

    equation = "M = R"

    def modulator(self, reward: float) -> Any:
        return to_scale(self, reward)


class Baselined(Part):
    baseline_time: float = parameter(0.1, "time constant of the reward's baseline (s)", least=0)
    baseline: float = shared()
    rewards: float = shared()


def above_baseline(part: Any, reward: float, dt: float) -> Any:
    """An episode's first reward sets the baseline, so that a reset is no surprise."""
    surprise = reward - part.baseline if part.rewards else 0.0
    part.rewards += 1.0
    weight = max(smoothing(part.baseline_time, dt), 1.0 / part.rewards)
    part.baseline += weight * (reward - part.baseline)
    return surprise


class Surprise(Baselined, Scaled):
    """The reward less its recent mean, over the mean size of that difference."""

    equation = "M = R − ⟨R⟩"

    def modulator(self, reward: float, dt: float) -> Any:
        return to_scale(self, above_baseline(self, reward, dt))


class Step(Baselined):
    """1 when the reward is above its recent mean, and else 0 (Hoerzer et al. 2014)."""

    equation = "M = 1 if R > ⟨R⟩, else 0"

    def modulator(self, reward: float, dt: float) -> Any:
        return 1.0 if above_baseline(self, reward, dt) > 0.0 else 0.0


MODULATORS: dict[str, type[Part]] = {
    "reward": Reward,
    "surprise": Surprise,
    "step": Step,
    "td": Critic,
}
