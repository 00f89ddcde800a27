"""Modulators: what is made of the reward before it is broadcast to every synapse."""

from typing import Any

from hebbsim.parameters import parameter

from .parts import Part, per_neuron, shared, smoothing

_LIMIT = 5.0
_LONG_MEMORY = 50_000.0


class Scaled(Part):
    scale_memory: int = parameter(1000, "steps over which the usual size is kept", least=1)
    scale: float = shared(lasting=True)
    seen: float = shared(lasting=True)


def to_scale(part: Any, signal: float, floor: float = 0.0) -> Any:
    """`signal` over its usual size, so that a rate means the same for a reward of any scale."""
    part.seen += 1.0
    part.scale += (abs(signal) - part.scale) / min(part.seen, part.scale_memory)
    return min(max(signal / max(part.scale + floor, 1e-300), -_LIMIT), _LIMIT)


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


class Critic(Scaled):
    """The TD error of a linear critic that reads the hidden neurons (Sutton 1988).

    A step's value is known only once the next has begun, so the error comes one step late.
    A terminal step adds its own at once, and a truncated one has none.
    """

    equation = "M = R + γ V(next) − V"
    discount: float = parameter(0.99, "γ, for each step", least=0, most=1)
    critic_decay: float = parameter(0.8, "λ of the critic's traces", least=0, most=1)
    critic_rate: float = parameter(0.09, "the critic's step size", least=0)
    offset_rate: float = parameter(0.03, "the step size of its constant term", least=0)
    calm: float = parameter(0.3, "errors below this share of the long-run size fade", least=0)
    weights: float = per_neuron(lasting=True)
    offset: float = shared(lasting=True)
    unit: float = shared(lasting=True)
    long_scale: float = shared(lasting=True)
    trace: float = per_neuron()
    offset_trace: float = shared()
    started: float = shared()
    value: float = shared()
    energy: float = shared()
    last_value: float = shared()
    last_reward: float = shared()
    late_step: float = shared()
    final_step: float = shared()

    def pool(self, post: float, hidden: float) -> None:
        self.value += hidden * self.weights * post
        self.energy += hidden * post * post

    def modulator(self, reward: float, terminated: bool) -> Any:
        # Values are counted in the first reward's size, so that any scale fits in float32.
        self.unit = self.unit if self.unit else abs(reward)
        reward = reward / self.unit if self.unit else 0.0
        value = self.value + self.offset
        late = self.started * (self.last_reward + self.discount * value - self.last_value)
        final = reward - value if terminated else 0.0
        self.offset += self.offset_rate * late * self.offset_trace
        self.offset_trace = self.discount * self.critic_decay * self.offset_trace + 1.0
        self.offset += self.offset_rate * final * self.offset_trace
        step_size = self.critic_rate / max(self.energy, 1.0)
        self.late_step, self.final_step = step_size * late, step_size * final
        self.last_value, self.last_reward, self.started = self.offset, reward, 1.0
        self.value = self.energy = 0.0
        error = late + final
        self.long_scale += (abs(error) - self.long_scale) / min(self.seen + 1.0, _LONG_MEMORY)
        return to_scale(self, error, self.calm * self.long_scale)

    def neuron(self, post: float, hidden: float) -> None:
        self.weights += self.late_step * self.trace
        self.trace = self.discount * self.critic_decay * self.trace + hidden * post
        self.weights += self.final_step * self.trace
        self.last_value += hidden * self.weights * post


MODULATORS: dict[str, type[Part]] = {
    "reward": Reward,
    "surprise": Surprise,
    "step": Step,
    "td": Critic,
}
