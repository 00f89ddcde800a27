"""The chaotic rate network of Miconi 2017, explored by sudden kicks to single neurons.

Its first neurons are the motors, and its last three are clamped as biases. The rows of
`weights[pre, post]` are the sensors, then the neurons.
"""

from typing import Any

import numpy as np

from hebbsim.compiled.memory import copy_values
from hebbsim.compiled.random import jitter
from hebbsim.compiled.record import Record
from hebbsim.compiled.sources import single_precision
from hebbsim.compiled.view import view
from hebbsim.errors import ParameterError
from hebbsim.parameters import Parameters, parameter

from .dynamics import tanh
from .network import MAX_NEURONS

BIASES = (1.0, 1.0, -1.0)
QUIET_STEPS = 3
"""No kick comes in a trial's first steps."""
SMOOTHING = 0.95
"""The share by which x̄, the smoothed potential, follows x in a step."""
ROWS_AT_ONCE = 8
FIXED_AT_BIRTH = ("neurons", "spread")
_SIZE = {"least": 0, "most": 1000}


class ChaoticNetwork(Parameters):
    neurons: int = parameter(200, "motors, hidden neurons and 3 biases", least=5, most=MAX_NEURONS)
    spread: float = parameter(1.5, "of the weights at birth; over 1 is chaotic", **_SIZE)
    neuron_time: float = parameter(0.03, "time constant of a neuron (s)", above=0)
    start_noise: float = parameter(0.1, "the largest potential at a trial's start", **_SIZE)
    kick_size: float = parameter(16.0, "the largest kick, as an input for one step", **_SIZE)
    kick_rate: float = parameter(3.0, "kicks to a hidden neuron (1/s)", least=0)
    motor_kick_rate: float = parameter(3.0, "kicks to a motor neuron (1/s)", least=0)


def new_network(
    options: ChaoticNetwork, sensors: int, motors: int, dt: float, generator: np.random.Generator
) -> dict[str, Any]:
    """The fields of a newborn network."""
    neurons, free = options.neurons, options.neurons - len(BIASES)
    if free <= motors:
        raise ParameterError(f"neurons must be at least {motors + len(BIASES) + 1}, not {neurons}")
    afferent = generator.uniform(-1, 1, (sensors, neurons))
    afferent[:, :motors] = 0
    recurrent = generator.normal(0, options.spread / np.sqrt(neurons), (neurons, neurons))
    index = np.arange(neurons)
    hidden = (index >= motors).astype(np.float32)
    return {
        "weights": np.vstack([afferent, recurrent]).astype(np.float32),
        "hidden": hidden,
        "free": (index < free).astype(np.float32),
        "clamped_at": np.concatenate([np.zeros(free), BIASES]).astype(np.float32),
        "alive": np.ones(neurons, np.float32),
        "silencing_order": motors + generator.permutation(free - motors),
        "constants": constants(options, hidden, dt),
    }


def constants(options: ChaoticNetwork, hidden: Any, dt: float) -> dict[str, Any]:
    """The options in the form that a step uses."""
    kick_rates = np.where(hidden, options.kick_rate, options.motor_kick_rate)
    return {
        "leak": dt / options.neuron_time,
        "start_noise": options.start_noise,
        "kick_size": options.kick_size,
        "kick_chance": np.minimum(kick_rates * dt, 1).astype(np.float32),
    }


def new_activity(inputs: int, neurons: int) -> dict[str, Any]:
    names = ("drive", "potential", "smoothed", "fluctuation", "noise", "rates", "firing")
    by_neuron = dict.fromkeys(names, np.zeros(neurons, np.float32))
    return {"age": np.float32(0), "inputs": np.zeros(inputs, np.float32)} | by_neuron


def respond(
    network: Record, activity: Record, observation: Any, command: Any, key: Any, exploring: bool
) -> None:
    sum_inputs(network, activity, observation, key, exploring)
    fire(network, activity, command, key, exploring)


@single_precision
def sum_inputs(
    network: Record, activity: Record, observation: Any, key: Any, exploring: bool
) -> None:
    inputs, rates, sensors = activity.inputs, activity.rates, len(observation)
    if activity.age == 0.0:
        _start(network, activity, key, np.float32(exploring))
    copy_values(inputs[:sensors], observation)
    copy_values(inputs[sensors:], rates)
    activity.drive[:] = 0.0
    add_rows(activity.drive, inputs, network.weights)


def add_rows(total: Any, factors: Any, rows: Any) -> None:
    """`total += factors @ rows`. Eight rows at a time spare seven loads and stores of the sum."""
    whole = len(factors) - len(factors) % ROWS_AT_ONCE
    for i in range(0, whole, ROWS_AT_ONCE):
        a, b, c, d = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
        e, f, g, h = factors[i + 4], factors[i + 5], factors[i + 6], factors[i + 7]
        block = rows[i:]
        for j in range(len(total)):
            upper = (a * block[0, j] + b * block[1, j]) + (c * block[2, j] + d * block[3, j])
            lower = (e * block[4, j] + f * block[5, j]) + (g * block[6, j] + h * block[7, j])
            total[j] += upper + lower
    for i in range(whole, len(factors)):
        factor, row = factors[i], rows[i]
        for j in range(len(total)):
            total[j] += factor * row[j]


def _start(network: Record, activity: Record, key: Any, exploring: Any) -> None:
    for post in range(len(activity.rates)):
        neuron, now = view(network, post), view(activity, post)
        noise = exploring * view(network.constants, post).start_noise * jitter(key, 3 * post)
        now.potential = neuron.free * noise + neuron.clamped_at
        now.smoothed = now.potential
        now.rates = neuron.alive * tanh(now.potential)


@single_precision
def fire(network: Record, activity: Record, command: Any, key: Any, exploring: bool) -> None:
    kicking = np.float32(exploring and activity.age >= QUIET_STEPS)
    for post in range(len(activity.rates)):
        neuron, now = view(network, post), view(activity, post)
        fixed, moving = view(network.constants, post), neuron.free * neuron.alive
        kicked = abs(jitter(key, 3 * post + 1)) < fixed.kick_chance
        kick = kicking * moving * fixed.kick_size * jitter(key, 3 * post + 2)
        now.noise = kick if kicked else 0.0
        now.potential += moving * fixed.leak * (now.drive + now.noise - now.potential)
        now.fluctuation = moving * (now.potential - now.smoothed)
        now.smoothed += SMOOTHING * now.fluctuation
        now.rates = neuron.alive * tanh(now.potential)
        now.firing = neuron.alive * 0.5 * (1.0 + now.rates)
    activity.age += 1.0
    copy_values(command, activity.rates)
