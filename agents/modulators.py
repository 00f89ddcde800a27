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


class Forecast(Baselined, Scaled):
    """The reward less what its recent mean and its trend foretold, plus some of its slow rise.

    A turn shows only in how fast the reward changes, and a slow gain only against a slow mean.
    """

    equation = "M = R − forecast + patience × (R − slow mean)"
    trend_time: float = parameter(1.0, "time constant of the reward's trend (s)", least=0)
    patience: float = parameter(0.175, "weight of the reward less its slow mean", least=0)
    patience_time: float = parameter(5.0, "time constant of that mean (s)", least=0)
    trend: float = shared()
    slow_mean: float = shared(lasting=True)

    def modulator(self, reward: float, dt: float) -> Any:
        surprise = above_baseline(self, reward, dt) - self.trend
        self.trend += smoothing(self.trend_time, dt) * surprise
        weight = max(smoothing(self.patience_time, dt), 1.0 / (self.seen + 1.0))
        self.slow_mean += weight * (reward - self.slow_mean)
        return to_scale(self, surprise + self.patience * (reward - self.slow_mean))


class Step(Baselined):
    """1 when the reward is above its recent mean, and else 0 (Hoerzer et al. 2014)."""

    equation = "M = 1 if R > ⟨R⟩, else 0"

    def modulator(self, reward: float, dt: float) -> Any:
        return 1.0 if above_baseline(self, reward, dt) > 0.0 else 0.0


MODULATORS: dict[str, type[Part]] = {
    "reward": Reward,
    "surprise": Surprise,
    "forecast": Forecast,
    "step": Step,
    "td": Critic,
}
