"""Sparse denoising autoencoders, stacked: each learns to restore the code of the one below."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hebbsim.classics.descent import Network, squared_error
from hebbsim.classics.model import Array, Encoder, as_samples, as_widths
from hebbsim.errors import ParameterError
from hebbsim.layers import ACTIVATIONS
from hebbsim.parameters import Parameter, whole_number


@dataclass(eq=False)
class StackedAutoencoder(Encoder):
    """Layers of `hidden` units, trained one after another by backprop, with no labels.

    Each layer's input is centred and scaled to a mean square of 1, and Gaussian `noise` is added
    that it must remove. `sparsity` is the cost of a unit's output, and needs rectified units.
    `fit` leaves `losses_[layer][epoch]`.
    """

    hidden: int | tuple[int, ...] = (128, 128)
    activation: str = "rectified"
    sparsity: float = 0.3
    noise: float = 0.7
    rate: float = 0.2
    epochs: int = 30

    def fit(self, samples: ArrayLike, labels: object = None) -> Self:
        rows, generator = as_samples(samples), self._generator()
        activation = Parameter("", choices=ACTIVATIONS).check("activation", self.activation)
        sparsity, noise = self._number("sparsity", least=0), self._number("noise", least=0)
        rate, epochs = self._number("rate", above=0), whole_number("epochs", self.epochs, 1)
        if sparsity and activation != "rectified":
            raise ParameterError(f"sparsity must be 0 with {activation} units, not {sparsity}")
        stages, losses, code = [], [], rows.astype(np.float64)
        for width in as_widths(self.hidden):
            features, mean = code.shape[1], code.mean(axis=0)
            network = Network([features, width, features], activation, generator)
            stage = Stage(network, mean, float(np.std(code - mean)) or 1.0)
            clean = stage.scaled(code)
            steps = rate / max(features, width) * (1 - np.arange(epochs) / epochs)
            noisy = (
                clean + noise * generator.standard_normal(clean.shape, np.float32) for _ in steps
            )
            losses.append(
                [
                    network.train(inputs, clean, squared_error, step, sparsity) / features
                    for inputs, step in zip(noisy, steps, strict=True)
                ]
            )
            stages.append(stage)
            code = stage.encode(code)
        self.shape_, self.stages_, self.losses_ = rows.shape[1:], stages, losses
        return self

    def codes(self, samples: ArrayLike) -> list[Array]:
        """Each layer's outputs, from the lowest up."""
        codes = [self._like_fitted(samples)]
        for stage in self.stages_:
            codes.append(stage.encode(codes[-1]))
        return codes[1:]

    def transform(self, samples: ArrayLike) -> Array:
        return self.codes(samples)[-1]

    def predict(self, samples: ArrayLike) -> Array:
        """The samples, restored from the top layer's code."""
        code = self.transform(samples)
        for stage in reversed(self.stages_):
            code = stage.decode(code)
        return code


@dataclass(frozen=True)
class Stage:
    """One autoencoder of the stack, and the scale of what it encodes."""

    network: Network
    mean: Array
    scale: float

    def scaled(self, rows: Array) -> Array:
        return np.asarray((rows - self.mean) / self.scale, np.float32)

    def encode(self, rows: Array) -> Array:
        return self.network.activity(self.scaled(rows), 1)

    def decode(self, code: Array) -> Array:
        decoder = self.network.weights[1]
        rows: Array = (code @ decoder[:-1] + decoder[-1]) * self.scale + self.mean
        return rows
