"""Hopfield's network (1982): memories as valleys of an energy, dug by the Hebbian rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hebbsim.classics.model import MAX_UNITS, Array, Model, as_samples, as_spins
from hebbsim.parameters import Parameter, whole_number


@dataclass(eq=False)
class Hopfield(Model):
    """`w[i, j] = Σ s[i] s[j] / neurons` over the binary patterns, with states of -1 and 1.

    `centred` measures each neuron from its mean over the patterns (the covariance rule), which
    keeps similar patterns, such as digits, from merging. `fit` leaves `weights_` and `bias_`.
    """

    centred: bool = False
    sweeps: int = 100

    def fit(self, samples: ArrayLike, labels: object = None) -> Self:
        patterns = as_samples(samples)
        neurons = whole_number("the number of features", patterns.shape[1], 2, MAX_UNITS)
        states = as_spins(patterns)
        mean = states.mean(axis=0) * Parameter(False).check("centred", self.centred)
        weights = (states - mean).T @ (states - mean) / neurons
        np.fill_diagonal(weights, 0.0)
        # A neuron leans to its mean as strongly as a memory, at its usual length, pulls it away.
        self.bias_ = mean * np.mean((states - mean) ** 2) - weights @ mean
        self.shape_, self.weights_, self.off_ = (neurons,), weights, -int(patterns.min() < 0)
        return self

    def energy(self, samples: ArrayLike) -> Array:
        states = as_spins(self._like_fitted(samples))
        energy: Array = -((states @ self.weights_ / 2 + self.bias_) * states).sum(axis=1)
        return energy

    def settle(self, samples: ArrayLike) -> Iterator[Array]:
        """Update one neuron at a time, in a random order, and yield the live states of ±1.

        It ends when a sweep changes nothing, or after `sweeps`.
        """
        states, generator = as_spins(self._like_fitted(samples)), self._generator()
        for _ in range(whole_number("sweeps", self.sweeps, 1)):
            before = states.copy()
            for neuron in generator.permutation(states.shape[1]):
                field = states @ self.weights_[neuron] + self.bias_[neuron]
                states[field * states[:, neuron] < -1e-12, neuron] *= -1  # a tie changes nothing
                yield states
            if (states == before).all():
                return

    def predict(self, samples: ArrayLike) -> Array:
        """The memory that each sample settles into, in the values that `fit` was given."""
        *_, states = self.settle(samples)
        return np.where(states > 0, 1, self.off_)
