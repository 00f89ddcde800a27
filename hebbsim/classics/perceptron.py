"""Rosenblatt's perceptron: a weighted vote, corrected after each mistake."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hebbsim.classics.model import Array, Classifier, as_classes, as_samples
from hebbsim.parameters import Parameter, whole_number


@dataclass(eq=False)
class Perceptron(Classifier):
    """`w += (wanted - answered) × input`. Two classes take one unit, and more take one each.

    `average` answers with the mean of the weights over training, which is steadier where no
    line separates the classes. `fit` leaves `weights_[feature, unit]`, `bias_` and `mistakes_`,
    the count in each epoch.
    """

    epochs: int = 100
    average: bool = False

    def fit(self, samples: ArrayLike, labels: ArrayLike) -> Self:
        rows, generator = as_samples(samples), self._generator()
        classes, indices = as_classes(labels, len(rows))
        average = Parameter(False).check("average", self.average)
        units = np.arange(len(classes)) if len(classes) > 2 else np.array([1])
        inputs = np.column_stack([rows, np.ones(len(rows))])
        weights = np.zeros((inputs.shape[1], len(units)))
        late, seen, mistakes = np.zeros_like(weights), 0, []
        for _ in range(whole_number("epochs", self.epochs, 1)):
            mistakes.append(0)
            for index in generator.permutation(len(inputs)):
                errors = (units == indices[index]) * 1.0 - (inputs[index] @ weights > 0)
                if errors.any():
                    correction = np.outer(inputs[index], errors)
                    weights += correction
                    late += seen * correction  # what the mean lacks, as it came this late
                    mistakes[-1] += 1
                seen += 1
            if not mistakes[-1]:
                break
        weights -= late / seen * average
        self.shape_, self.classes_, self.mistakes_ = rows.shape[1:], classes, mistakes
        self.weights_, self.bias_ = weights[:-1], weights[-1]
        return self

    def decision_function(self, samples: ArrayLike) -> Array:
        votes: Array = self._like_fitted(samples) @ self.weights_ + self.bias_
        return votes[:, 0] if votes.shape[1] == 1 else votes

    def predict(self, samples: ArrayLike) -> Array:
        votes = self.decision_function(samples)
        chosen = (votes > 0).astype(int) if votes.ndim == 1 else votes.argmax(axis=1)
        labels: Array = self.classes_[chosen]
        return labels
