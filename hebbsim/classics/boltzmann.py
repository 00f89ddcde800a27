"""The Boltzmann machine (Ackley, Hinton and Sejnowski 1985): it learns until it dreams its data."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hebbsim.classics.model import MAX_UNITS, Array, Model, as_bits, as_samples, as_spins
from hebbsim.errors import ParameterError
from hebbsim.parameters import whole_number

MAX_EXACT = 20
"""The most units whose states `log_likelihood` will enumerate."""


@dataclass(eq=False)
class BoltzmannMachine(Model):
    """Random binary units, each joined to all. `Δw = rate × (⟨s s⟩ awake − ⟨s s⟩ asleep)`.

    Awake, the visible units are held at the data. Asleep, all run free. Each of the `cycles`
    samples both phases in `chains` copies. `decay` keeps the weights small enough for a dream to
    wander. `fit` leaves `weights_` between the visible units, the hidden ones
    and a last unit that is always on.
    """

    hidden: int = 8
    rate: float = 0.01
    decay: float = 0.005
    cycles: int = 1500
    chains: int = 100

    def fit(self, samples: ArrayLike, labels: object = None) -> Self:
        vars(self).pop("shape_", None)
        return self.partial_fit(samples)

    def partial_fit(self, samples: ArrayLike, labels: object = None) -> Self:
        """Go on for `cycles` more."""
        rate, cycles = self._number("rate", above=0), whole_number("cycles", self.cycles)
        decay = self._number("decay", least=0, most=1 / rate)
        if "shape_" not in vars(self):
            self._be_born(as_bits(as_samples(samples)).shape[1])
        data, visible = as_spins(self._like_fitted(samples)), self.shape_[0]
        generator, asleep = self._random, self._asleep
        for _ in range(cycles):
            awake = self._noise(len(asleep), generator)
            awake[:, :visible] = data[generator.integers(len(data), size=len(awake))]
            self._run(awake, visible, 3, generator)
            self._run(asleep, 0, 3, generator)  # each dream goes on where the last left off
            difference = (awake.T @ awake - asleep.T @ asleep) / len(awake)
            self.weights_ += rate * (difference - decay * self.weights_)
        return self

    def dream(self, count: int, sweeps: int = 300) -> Array:
        """`count` visible patterns of 0 and 1, each from a free run that starts in noise."""
        self._require_fitted()
        generator = self._generator()
        states = self._noise(whole_number("count", count, 1, 10**6), generator)
        self._run(states, 0, whole_number("sweeps", sweeps, 1), generator)
        return (states[:, : self.shape_[0]] > 0).astype(int)

    def log_likelihood(self, samples: ArrayLike) -> Array:
        """Each sample's log probability, exactly, by summing over every state of the machine."""
        bits, units = as_bits(self._like_fitted(samples)), len(self.weights_) - 1
        if units > MAX_EXACT:
            raise ParameterError(f"exact sums take at most {MAX_EXACT} units, not {units}")
        harmony = np.zeros(1)  # minus the energy of each state; unit i is bit i of the index
        fields = self.weights_[-1:, :-1]
        for unit in range(units):
            own, others, pull = fields[:, 0], fields[:, 1:], self.weights_[unit, unit + 1 : -1]
            harmony = np.concatenate([harmony - own, harmony + own])
            fields = np.concatenate([others - pull, others + pull])
        visible = np.logaddexp.reduce(harmony.reshape(-1, 2 ** self.shape_[0]), axis=0)
        logs: Array = visible - np.logaddexp.reduce(visible)
        return logs[bits @ 2 ** np.arange(self.shape_[0])]

    def divergence(self, samples: ArrayLike) -> float:
        """The Kullback-Leibler divergence of the model from the samples, in bits."""
        patterns, counts = np.unique(self._like_fitted(samples), axis=0, return_counts=True)
        shares = counts / counts.sum()
        return float(shares @ (np.log(shares) - self.log_likelihood(patterns)) / np.log(2))

    def _be_born(self, visible: int) -> None:
        units = visible + whole_number("hidden", self.hidden)
        whole_number("the number of units", units, 1, MAX_UNITS)
        self._random = self._generator()
        upper = np.triu(self._random.normal(0, 0.1, (units + 1, units + 1)), 1)
        self.weights_ = upper + upper.T
        self._asleep = self._noise(whole_number("chains", self.chains, 1, 10**5), self._random)
        self.shape_ = (visible,)

    def _noise(self, count: int, generator: np.random.Generator) -> Array:
        states = np.copysign(1.0, generator.random((count, len(self.weights_))) - 0.5)
        states[:, -1] = 1.0
        return states

    def _run(self, states: Array, held: int, sweeps: int, generator: np.random.Generator) -> None:
        """Gibbs sampling of all but the first `held` units. On has the chance σ(2 × field)."""
        free = range(held, len(self.weights_) - 1)
        for _ in range(sweeps):
            thresholds = generator.logistic(0, 0.5, (len(free), len(states)))
            for unit, threshold in zip(free, thresholds, strict=True):
                states[:, unit] = np.copysign(1.0, states @ self.weights_[unit] - threshold)
