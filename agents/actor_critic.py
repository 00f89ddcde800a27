"""The rule for delayed reward, with its critic and its eligibility, which other rules may use."""

from typing import Any, ClassVar

from hebbsim.parameters import parameter

from .parts import Part, Rule, fixed_random, per_neuron, per_synapse, shared, smoothing
from .scaled import Scaled, to_scale

_LONG_MEMORY = 50_000.0


class Critic(Scaled):
    """The TD error of a linear critic that reads the hidden neurons (Sutton 1988).

    A step's value is known only once the next has begun, so the error comes one step late.
    A terminal step adds its own at once, and a truncated one has none.
    """

    equation = "M = R + γ V(next) − V"
    discount: float = parameter(0.993, "γ, for each step", least=0, most=1)
    critic_time: float = parameter(0.9, "time constant of the critic's traces (s)", least=0)
    critic_rate: float = parameter(0.9, "the critic's step size", least=0)
    offset_rate: float = parameter(0.12, "the step size of its constant term", least=0)
    centring: float = parameter(0.003, "how fast it discounts a steady rate", least=0, most=1)
    calm: float = parameter(1.5, "errors below this share of the long-run size fade", least=0)
    weights: float = per_neuron(lasting=True)
    mean: float = per_neuron(lasting=True)
    offset: float = shared(lasting=True)
    unit: float = shared(lasting=True)
    long_scale: float = shared(lasting=True)
    feature: float = per_neuron()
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
        # What all recent states share would take most of each step, and tells none of them apart.
        self.mean += self.centring * (post - self.mean)
        self.feature = hidden * (post - self.mean)
        self.value += self.weights * self.feature
        self.energy += self.feature * self.feature

    def modulator(self, reward: float, terminated: bool, dt: float) -> Any:
        # Values are counted in the first reward's size, so that any scale fits in float32.
        self.unit = self.unit if self.unit else abs(reward)
        reward = reward / self.unit if self.unit else 0.0
        value = self.value + self.offset
        late = self.started * (self.last_reward + self.discount * value - self.last_value)
        final = reward - value if terminated else 0.0
        self.offset += self.offset_rate * late * self.offset_trace
        self.offset_trace = _retrace(self, self.offset_trace, 1.0, dt)
        self.offset += self.offset_rate * final * self.offset_trace
        step_size = self.critic_rate / max(self.energy, 1.0)
        self.late_step, self.final_step = step_size * late, step_size * final
        self.last_value, self.last_reward, self.started = self.offset, reward, 1.0
        self.value = self.energy = 0.0
        error = late + final
        self.long_scale += (abs(error) - self.long_scale) / min(self.seen + 1.0, _LONG_MEMORY)
        return to_scale(self, error, self.calm * self.long_scale)

    def neuron(self, dt: float) -> None:
        self.weights += self.late_step * self.trace
        self.trace = _retrace(self, self.trace, self.feature, dt)
        self.weights += self.final_step * self.trace
        self.last_value += self.weights * self.feature


def _retrace(critic: Any, trace: float, feature: float, dt: float) -> Any:
    renewal = smoothing(critic.critic_time, dt)
    return critic.discount * (trace - renewal * trace) + renewal * feature


class Policy(Part):
    """Input × what exploring did to a motor, which hidden neurons hear by fixed random feedback.

    The feedback (Murray 2019) runs through two broadcast channels. The trace is given as it was a
    step ago, which is the one that the TD error is about.
    """

    equation = "e = ⟨pre × (post − E[post])⟩; hidden: ⟨pre × slope × feedback⟩"
    trace_time: float = parameter(1.0, "time constant of the eligibility trace (s)", least=0)
    hidden_share: float = parameter(0.06, "size of the feedback to the hidden neurons", least=0)
    trace: float = per_synapse()
    first_link: float = fixed_random()
    second_link: float = fixed_random()
    first_channel: float = shared()
    second_channel: float = shared()
    first_sum: float = shared()
    second_sum: float = shared()
    credit: float = per_neuron()

    def pool(self, effect: float, hidden: float) -> None:
        self.first_sum += (1.0 - hidden) * self.first_link * effect
        self.second_sum += (1.0 - hidden) * self.second_link * effect

    def step(self) -> None:
        self.first_channel, self.second_channel = self.first_sum, self.second_sum
        self.first_sum = self.second_sum = 0.0

    def neuron(self, effect: float, slope: float, hidden: float) -> None:
        feedback = self.first_link * self.first_channel + self.second_link * self.second_channel
        self.credit = self.hidden_share * slope * feedback if hidden else effect

    def eligibility(self, pre: float, terminated: bool, dt: float) -> Any:
        before = self.trace
        self.trace += smoothing(self.trace_time, dt) * (pre * self.credit - before)
        return self.trace if terminated else before


class ActorCritic(Rule):
    """For delayed reward: a critic's TD error gates the traces of every synapse."""

    equation = "Δw = rate × (M × e − restraint × pre)"
    rate: float = parameter(0.012, "the step size", least=0)
    restraint_time: float = parameter(500.0, "the shorter, the less certain a motor (s)", least=0)
    restraint: float = per_neuron()
    defaults: ClassVar[dict[str, Any]] = {
        "eligibility": "policy",
        "modulator": "td",
        "neurons": 192,
        "activation": "linear",
        "sparse": True,
        "sparse_threshold": 0.65,
        "hidden_time": 0.0,
        "hidden_noise": 0.0,
        "motor_weight": 0.01,
        "feedback": 0.3,
        "readout": 7.7,
        "contrast_gain": 0.0,
        "level_gain": 1.0,
        "change_gain": 0.65,
        "bias_gain": 0.4,
        "cell_limit": 7.0,
        "normalise": 0.9,
        "scale_memory": 1500,
        "sensor_memory": 100_000,
        "noise": 2.0,
        "noise_time": 0.02,
        "temperature": 0.58,
    }

    def neuron(self, potential: float, hidden: float, dt: float) -> None:
        # A motor that has become certain no longer explores, and so could never learn again.
        self.restraint = (1.0 - hidden) * smoothing(self.restraint_time, dt) * potential

    def synapse(self, modulator: float, eligibility: float, pre: float) -> Any:
        return self.rate * (modulator * eligibility - self.restraint * pre)
