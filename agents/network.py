"""A leaky recurrent rate network: its options and its state. `dynamics` makes it step.

The first neurons are the motors, and the rest are hidden. One matrix, `weights[pre, post]`, holds
every synapse. Its rows are the input cells, then the neurons.
"""

import math
from typing import Any

import numpy as np

from hebbsim.compiled.record import Record, assign, make_record
from hebbsim.errors import ParameterError
from hebbsim.parameters import parameter
from hebbsim.spaces import Array, Sensors

from . import senses
from .parts import smoothing

MAX_NEURONS = 4096
ACTIVATIONS = ("tanh", "rectified", "linear")
TANH, RECTIFIED, LINEAR = range(len(ACTIVATIONS))
_SIZE = {"least": 0, "most": 1000}


class Network(senses.Senses):
    """The network's shape and dynamics."""

    neurons: int = parameter(32, "motors and hidden neurons in all", least=1, most=MAX_NEURONS)
    density: float = parameter(1.0, "share of recurrent synapses that exist", least=0, most=1)
    plastic_recurrence: bool = parameter(True, "if false, synapses that feed back never change")
    activation: str = parameter("tanh", "of the hidden neurons", choices=ACTIVATIONS)
    sparse: bool = parameter(False, "only the hidden neurons well above the others fire")
    sparse_threshold: float = parameter(1.0, "how far above, in standard deviations", **_SIZE)
    motor_weight: float = parameter(0.05, "size of a motor's weights at birth", **_SIZE)
    hidden_weight: float = parameter(1.0, "size of a hidden neuron's weights at birth", **_SIZE)
    feedback: float = parameter(0.3, "gain of the last step's rates as an input", **_SIZE)
    readout: float = parameter(0.3, "gain of the hidden rates as the motors' input", **_SIZE)
    hidden_time: float = parameter(0.1, "time constant of a hidden neuron (s)", least=0)
    output_time: float = parameter(0.0, "time constant of a motor neuron (s)", least=0)
    noise: float = parameter(2.5, "exploration noise in a motor neuron", **_SIZE)
    hidden_noise: float = parameter(0.05, "a hidden neuron's noise, as a share of that", **_SIZE)
    noise_time: float = parameter(0.07, "correlation time of the noise (s)", least=0)
    fatigue: float = parameter(0.0, "how far the noise leans against the recent rate", **_SIZE)
    fatigue_time: float = parameter(1.5, "time constant of that recent rate (s)", least=0)
    temperature: float = parameter(1.0, "of a discrete choice, as a share of the noise", **_SIZE)

    @property
    def masked(self) -> bool:
        """Whether some synapses never change, and so `present` says which may."""
        return self.density < 1 or not self.plastic_recurrence


FIXED_AT_BIRTH = ("neurons", "density", "plastic_recurrence", "motor_weight", "hidden_weight")


def new_network(
    options: Network, sensors: Sensors, choices: Array, dt: float, generator: np.random.Generator
) -> Record:
    """`choices` has one entry for each motor, as `choosing.choices_of` gives them."""
    neurons, cells, motors = options.neurons, senses.cell_count(sensors.size), len(choices)
    if neurons < motors:
        raise ParameterError(f"neurons must be at least {motors}, one a motor, not {neurons}")
    hidden = (np.arange(neurons) >= motors).astype(np.float32)
    present = np.ones((cells + neurons, neurons), np.float32)
    present[cells:] = generator.random((neurons, neurons), np.float32) < options.density
    weights = generator.standard_normal(present.shape, np.float32) * present
    weights[:cells] /= math.sqrt(cells)
    weights[cells:] /= math.sqrt(max(neurons * options.density, 1))
    weights *= np.where(hidden, options.hidden_weight, options.motor_weight).astype(np.float32)
    if not options.plastic_recurrence:  # hidden neurons reach the motors within the step
        present[cells:, motors:] = present[cells : cells + motors] = 0
    ones = np.ones(neurons, np.float32)
    return make_record(
        {
            "weights": weights,
            **({"present": present} if options.masked else {}),
            "gain": ones,
            "bias": 0 * ones,
            "exploration": ones,
            "hidden": hidden,
            "alive": ones,
            "silencing_order": motors + generator.permutation(neurons - motors),
            "senses": senses.new_statistics(sensors),
            "constants": _constants(options, choices, dt),
        }
    )


def new_activity(network: Record) -> dict[str, Any]:
    """`inputs` is what the hidden neurons' synapses see, and `motor_inputs` what the motors' do."""
    rows, neurons = network.weights.shape
    by_neuron = ("drive", "potential", "wander", "noise", "level", "rates", "firing", "effect")
    return {
        "senses": senses.new_activity(len(network.senses.mean)),
        **dict.fromkeys(("inputs", "motor_inputs"), np.zeros(rows, np.float32)),
        **dict.fromkeys((*by_neuron, "slope", "recent"), np.zeros(neurons, np.float32)),
    }


def retune(network: Record, options: Network, choices: Array, dt: float) -> None:
    assign(network.constants, _constants(options, choices, dt))


def silence(network: Record, share: float) -> None:
    order = network.silencing_order
    network.alive = ~np.isin(np.arange(len(network.alive)), order[: round(share * len(order))])


def _constants(options: Network, choices: Array, dt: float) -> dict[str, Any]:
    """The options in the form that a step uses."""
    hidden = np.arange(options.neurons) >= len(choices)
    persistence = 1 - smoothing(options.noise_time, dt)
    never_negative = options.sparse or options.activation == "rectified"
    by_neuron = {
        "leak": smoothing(np.where(hidden, options.hidden_time, options.output_time), dt),
        "noise_size": options.noise * np.where(hidden, options.hidden_noise, 1.0),
        "floor": np.where(hidden & never_negative, 0.0, -1.0),
    }
    # The rates come in with a length of about 1, so a learning rate suits a network of any size.
    active = 1 if options.sparse else options.neurons
    share = 1 / math.sqrt(active * options.density if options.density else 1)
    return {
        **{name: values.astype(np.float32) for name, values in by_neuron.items()},
        **senses.Senses.select(vars(options)),
        "choices": choices,
        "dt": dt,
        "activation": ACTIVATIONS.index(options.activation),
        "sparse": options.sparse,
        "sparse_threshold": options.sparse_threshold,
        "temperature": options.temperature,
        "persistence": persistence,
        "renewal": math.sqrt(3 * (1 - persistence**2)),  # keeps the noise's variance at 1
        "fatigue": options.fatigue,
        "tiring": smoothing(options.fatigue_time, dt),
        "feedback": options.feedback * share,
        "readout": options.readout * share,
    }
