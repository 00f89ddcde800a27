"""A leaky recurrent rate network. Its first neurons are the motors, and the rest are hidden.

One matrix, `weights[pre, post]`, holds every synapse. Its rows are the input cells, then the
neurons. A rate is measured from the neuron's set point: with tanh it is `2 * firing - 1`.
"""

import math
from typing import Any

import numpy as np

from hebbsim.compiled.random import jitter
from hebbsim.compiled.record import Record, assign, make_record
from hebbsim.compiled.sources import single_precision
from hebbsim.compiled.view import view
from hebbsim.errors import ParameterError
from hebbsim.parameters import parameter

from . import senses
from .parts import smoothing

MAX_NEURONS = 4096
ACTIVATIONS = ("tanh", "rectified", "linear")
TANH, RECTIFIED, LINEAR = range(len(ACTIVATIONS))
_SIZE = {"least": 0, "most": 1000}
_ROOT_3 = math.sqrt(3.0)


class Network(senses.Senses):
    """The network's shape and dynamics."""

    neurons: int = parameter(32, "motors and hidden neurons in all", least=1, most=MAX_NEURONS)
    density: float = parameter(1.0, "share of recurrent synapses that exist", least=0, most=1)
    activation: str = parameter("tanh", "of the hidden neurons", choices=ACTIVATIONS)
    sparse: bool = parameter(False, "only the hidden neurons most above the others fire")
    initial_weight: float = parameter(0.5, "length of a neuron's weights at birth", **_SIZE)
    feedback: float = parameter(1.0, "length of the recurrent input at full firing", **_SIZE)
    hidden_time: float = parameter(0.1, "time constant of a hidden neuron (s)", least=0)
    output_time: float = parameter(0.0, "time constant of a motor neuron (s)", least=0)
    noise: float = parameter(1.0, "exploration noise in a motor neuron", **_SIZE)
    hidden_noise: float = parameter(0.2, "a hidden neuron's noise, as a share of that", **_SIZE)
    noise_time: float = parameter(0.12, "correlation time of the noise (s)", least=0)


FIXED_AT_BIRTH = ("neurons", "density", "initial_weight")


def default_size(motors: int) -> int:
    return max(int(Network.declared["neurons"].default), 2 * motors)


def new_network(
    options: Network, sensors: int, motors: int, dt: float, generator: np.random.Generator
) -> Record:
    neurons, cells = options.neurons, senses.cell_count(sensors)
    if neurons < motors:
        raise ParameterError(f"neurons must be at least {motors}, one a motor, not {neurons}")
    present = np.ones((cells + neurons, neurons), np.float32)
    present[cells:] = generator.random((neurons, neurons), np.float32) < options.density
    weights = generator.standard_normal(present.shape, np.float32) * present
    weights *= options.initial_weight / np.sqrt(present.sum(axis=0))
    ones = np.ones(neurons, np.float32)
    hidden = (np.arange(neurons) >= motors).astype(np.float32)
    return make_record(
        {
            "weights": weights,
            **({"present": present} if options.density < 1 else {}),
            "gain": ones,
            "bias": 0 * ones,
            "hidden": hidden,
            "alive": ones,
            "silencing_order": motors + generator.permutation(neurons - motors),
            "senses": senses.new_statistics(sensors),
            "constants": _constants(options, hidden, dt),
        }
    )


def new_activity(network: Record) -> dict[str, Any]:
    inputs, neurons = network.weights.shape
    names = ("drive", "potential", "wander", "noise", "rates", "firing")
    return {"inputs": np.zeros(inputs, np.float32)} | dict.fromkeys(
        names, np.zeros(neurons, np.float32)
    )


def retune(network: Record, options: Network, dt: float) -> None:
    assign(network.constants, _constants(options, network.hidden, dt))


def silence(network: Record, share: float) -> None:
    order = network.silencing_order
    network.alive = ~np.isin(np.arange(len(network.alive)), order[: round(share * len(order))])


def _constants(options: Network, hidden: Any, dt: float) -> dict[str, Any]:
    """The options in the form that a step uses."""
    persistence = 1 - smoothing(options.noise_time, dt)
    never_negative = options.sparse or options.activation == "rectified"
    by_neuron = {
        "leak": smoothing(np.where(hidden, options.hidden_time, options.output_time), dt),
        "noise_size": options.noise * np.where(hidden, options.hidden_noise, 1.0),
        "floor": np.where(hidden * never_negative, 0.0, -1.0),
    }
    return {
        **{name: values.astype(np.float32) for name, values in by_neuron.items()},
        **senses.constants(options, dt),
        "dt": dt,
        "activation": ACTIVATIONS.index(options.activation),
        "sparse": options.sparse,
        "persistence": persistence,
        "renewal": math.sqrt(1 - persistence**2),  # keeps the noise's variance at 1
        # Scaled so that a learning rate means the same in a network of any size.
        "feedback": options.feedback / math.sqrt(max(len(hidden) * options.density, 1)),
    }


def respond(
    network: Record, activity: Record, observation: Any, command: Any, key: Any, exploring: bool
) -> None:
    senses.encode(network.senses, network.constants, observation, activity.inputs)
    _sum_inputs(network, activity)
    _fire(network, activity, key, np.float32(exploring))
    if network.constants.sparse and len(activity.rates) > len(command):
        _sparsen(network, activity, len(command))
    for motor in range(len(command)):
        command[motor] = activity.rates[motor]


@single_precision
def _sum_inputs(network: Record, activity: Record) -> None:
    weights, inputs, drive = network.weights, activity.inputs, activity.drive
    cells, feedback = len(inputs) - len(drive), np.float32(network.constants.feedback)
    for post in range(len(drive)):
        inputs[cells + post] = feedback * activity.rates[post]
        drive[post] = 0.0
    # Four rows at a time spare three loads and stores of the sum.
    whole = len(inputs) - len(inputs) % 4
    for pre in range(0, whole, 4):
        a, b, c, d = inputs[pre], inputs[pre + 1], inputs[pre + 2], inputs[pre + 3]
        for post in range(len(drive)):
            drive[post] += (a * weights[pre, post] + b * weights[pre + 1, post]) + (
                c * weights[pre + 2, post] + d * weights[pre + 3, post]
            )
    for pre in range(whole, len(inputs)):
        a = inputs[pre]
        for post in range(len(drive)):
            drive[post] += a * weights[pre, post]


@single_precision
def _fire(network: Record, activity: Record, key: Any, exploring: Any) -> None:
    for post in range(len(activity.rates)):
        neuron, now, fixed = (
            view(network, post),
            view(activity, post),
            view(network.constants, post),
        )
        now.potential += fixed.leak * (now.drive - now.potential)
        now.wander = fixed.persistence * now.wander + fixed.renewal * _ROOT_3 * jitter(key, post)
        now.noise = exploring * neuron.alive * fixed.noise_size * now.wander
        level = neuron.gain * now.potential + neuron.bias + now.noise
        rate = max(tanh(level), fixed.floor if fixed.activation == RECTIFIED else -1.0)
        linear = (fixed.activation == LINEAR) & (neuron.hidden > 0.0)
        now.rates = neuron.alive * (level if linear else rate)
        now.firing = min(max((now.rates - fixed.floor) / (1.0 - fixed.floor), 0.0), 1.0)


@single_precision
def _sparsen(network: Record, activity: Record, motors: int) -> None:
    """Keep what lies over one standard deviation above the mean, with its largest rate at 1."""
    rates, alive = activity.rates, network.alive
    total, squares, count, highest = 0.0, 0.0, 0.0, -1e30
    for post in range(motors, len(rates)):
        total += rates[post]
        squares += rates[post] * rates[post]
        count += alive[post]
        highest = max(highest, rates[post] if alive[post] else -1e30)
    mean = total / max(count, 1.0)
    threshold = mean + math.sqrt(max(squares / max(count, 1.0) - mean * mean, 0.0))
    scale = 1.0 / (highest - threshold) if highest > threshold else 0.0
    for post in range(motors, len(rates)):
        rates[post] = alive[post] * scale * max(rates[post] - threshold, 0.0)
        activity.firing[post] = rates[post]


def tanh(x: Any) -> Any:
    """Lambert's continued fraction, within 1e-4 of tanh. A loop that calls it still vectorises."""
    x = min(max(x, -4.97), 4.97)
    square = x * x
    above = x * (135135.0 + square * (17325.0 + square * (378.0 + square)))
    return above / (135135.0 + square * (62370.0 + square * (3150.0 + 28.0 * square)))
