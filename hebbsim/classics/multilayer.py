"""A multilayer network trained by backpropagation (Rumelhart, Hinton and Williams 1986)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hebbsim.classics.descent import Network, cross_entropy
from hebbsim.classics.model import Array, Classifier, Encoder, as_classes, as_samples, as_widths
from hebbsim.layers import ACTIVATIONS
from hebbsim.parameters import Parameter, whole_number


@dataclass(eq=False)
class Multilayer(Classifier, Encoder):
    """A classifier with `hidden` units in each hidden layer, and a softmax on top.

    It takes one step down the gradient for each sample, and the step falls evenly from `rate`
    toward 0 over the epochs. `fit` leaves `weights_` and `losses_`, the mean in each epoch.
    """

    hidden: int | tuple[int, ...] = 32
    activation: str = "tanh"
    rate: float = 0.05
    epochs: int = 100

    def fit(self, samples: ArrayLike, labels: ArrayLike) -> Self:
        rows = as_samples(samples)
        classes, indices = as_classes(labels, len(rows))
        activation = Parameter("", choices=ACTIVATIONS).check("activation", self.activation)
        rate, epochs = self._number("rate", above=0), whole_number("epochs", self.epochs, 1)
        sizes = [rows.shape[1], *as_widths(self.hidden), len(classes)]
        network = Network(sizes, activation, self._generator())
        self.losses_ = [
            network.train(rows, indices[:, None], cross_entropy, rate * (1 - epoch / epochs))
            for epoch in range(epochs)
        ]
        self.shape_, self.classes_, self.network_ = rows.shape[1:], classes, network
        self.weights_ = network.weights
        return self

    def transform(self, samples: ArrayLike) -> Array:
        """The hidden code: the outputs of the last hidden layer."""
        rows = self._like_fitted(samples)
        return self.network_.activity(rows, self.network_.depth - 1)

    def predict_proba(self, samples: ArrayLike) -> Array:
        rows = self._like_fitted(samples)
        outputs = self.network_.activity(rows, self.network_.depth)
        odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
        chances: Array = odds / odds.sum(axis=1, keepdims=True)
        return chances

    def predict(self, samples: ArrayLike) -> Array:
        likeliest = self.predict_proba(samples).argmax(axis=1)
        labels: Array = self.classes_[likeliest]
        return labels
