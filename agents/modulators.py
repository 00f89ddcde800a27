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


class Progress(Baselined, Scaled):
    """The surprise in the reward, or in its rise if the reward is smooth.

    A smooth reward, such as a distance, tells where the body is. What an action did shows only in
    its rise, which then takes its place. Smooth is when that rise changes little between steps.
    """

    equation = "M = r − ⟨r⟩, where r = R, or ΔR if R is smooth"
    smoothness: float = parameter(0.8, "R is smooth if |ΔΔR| is under this share of |ΔR|", least=0)
    last_reward: float = shared()
    last_rise: float = shared()
    usual_rise: float = shared(lasting=True)
    usual_bend: float = shared(lasting=True)

    def modulator(self, reward: float, dt: float) -> Any:
        rise = reward - self.last_reward if self.rewards else 0.0
        bend = rise - self.last_rise if self.rewards > 1.0 else 0.0
        self.last_reward, self.last_rise = reward, rise
        weight = 1.0 / min(self.seen + 1.0, self.scale_memory)
        self.usual_rise += weight * (abs(rise) - self.usual_rise)
        self.usual_bend += weight * (abs(bend) - self.usual_bend)
        progress = rise if self.usual_bend <= self.smoothness * self.usual_rise else reward
        return to_scale(self, above_baseline(self, progress, dt))


class Step(Baselined):
    """1 when the reward is above its recent mean, and else 0 (Hoerzer et al. 2014)."""

    equation = "M = 1 if R > ⟨R⟩, else 0"

    def modulator(self, reward: float, dt: float) -> Any:
        return 1.0 if above_baseline(self, reward, dt) > 0.0 else 0.0


MODULATORS: dict[str, type[Part]] = {
    "reward": Reward,
    "surprise": Surprise,
    "progress": Progress,
    "step": Step,
    "td": Critic,
}
