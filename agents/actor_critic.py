"""The rule for delayed reward, with its critic and its eligibility, which other rules may use."""

from typing import Any, ClassVar

from hebbsim.parameters import parameter

from .parts import Part, Rule, fixed_random, per_neuron, per_synapse, shared
from .scaled import Scaled, to_scale

_LONG_MEMORY = 50_000.0


class Critic(Scaled):
    """The TD error of a linear critic that reads the hidden neurons (Sutton 1988).

    A step's value is known only once the next has begun, so the error comes one step late.
    A terminal step adds its own at once, and a truncated one has none.
    """

    equation = "M = R + γ V(next) − V"
    discount: float = parameter(0.994, "γ, for each step", least=0, most=1)
    critic_decay: float = parameter(0.865, "λ of the critic's traces", least=0, most=1)
    critic_rate: float = parameter(0.065, "the critic's step size", least=0)
    offset_rate: float = parameter(0.034, "the step size of its constant term", least=0)
    calm: float = parameter(0.5, "errors below this share of the long-run size fade", least=0)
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


class Policy(Part):
    """A motor's score function, and a hidden neuron's slope × fixed random feedback (Murray 2019).

    It gives the trace as it was a step ago, which is the one that the TD error is about.
    """

    equation = "e = Σ λᵗ pre × (post − E[post]); hidden: Σ λᵗ pre × slope × b"
    trace_decay: float = parameter(0.8, "λ, for each step", least=0, most=1)
    hidden_share: float = parameter(0.01, "size of the hidden neurons' feedback b", least=0)
    trace: float = per_synapse()
    random_feedback: float = fixed_random()
    credit: float = per_neuron()

    def neuron(self, effect: float, slope: float, hidden: float) -> None:
        self.credit = self.hidden_share * self.random_feedback * slope if hidden else effect

    def eligibility(self, pre: float, terminated: bool) -> Any:
        before = self.trace
        self.trace = self.trace_decay * before + pre * self.credit
        return self.trace if terminated else before


class ActorCritic(Rule):
    """For delayed reward: a critic's TD error gates the traces of every synapse."""

    equation = "Δw = rate × (M × e − restraint × pre × potential)"
    rate: float = parameter(0.0134, "the step size", least=0)
    restraint: float = parameter(0.001, "keeps the motors from becoming certain", least=0)
    defaults: ClassVar[dict[str, Any]] = {
        "eligibility": "policy",
        "modulator": "td",
        "neurons": 256,
        "activation": "linear",
        "sparse": True,
        "sparse_threshold": 0.9,
        "hidden_time": 0.0,
        "hidden_noise": 0.0,
        "motor_weight": 0.01,
        "feedback": 0.3,
        "readout": 4.0,
        "contrast_gain": 0.0,
        "level_gain": 1.0,
        "change_gain": 0.84,
        "bias_gain": 0.89,
        "cell_limit": 5.0,
        "sensor_memory": 50_000,
        "noise": 4.6,
        "noise_time": 0.03,
        "temperature": 0.64,
    }

    def synapse(
        self, modulator: float, eligibility: float, pre: float, potential: float, hidden: float
    ) -> Any:
        restraint = (1.0 - hidden) * self.restraint * potential
        return self.rate * (modulator * eligibility - restraint * pre)
