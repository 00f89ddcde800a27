"""A committee of units that each see one 2x2 patch of an image, and must all agree."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hebbsim.classics.model import Array, Classifier, as_bits, as_classes, as_samples
from hebbsim.errors import ParameterError
from hebbsim.parameters import whole_number

MOTIFS = (np.arange(16)[:, None] >> np.arange(4) & 1).reshape(16, 2, 2)
"""The 16 ways to fill a 2x2 patch."""


@dataclass(eq=False)
class StripeDetector(Classifier):
    """Each unit accepts a set of motifs. An image gets a yes, the greater label, if all accept.

    After a wrong no, the units that objected accept their motif for good. After a wrong yes,
    each unit drops its motif, unless it has accepted it for good. At the start a unit accepts
    each motif with the chance `credulity`. `fit` takes binary images, and leaves
    `accepted_[unit, motif]` and `mistakes_`, the count in each epoch.
    """

    epochs: int = 100
    credulity: float = 0.0

    def fit(self, samples: ArrayLike, labels: ArrayLike) -> Self:
        images, generator = as_bits(as_samples(samples, axes=2)), self._generator()
        classes, wanted = as_classes(labels, len(images))
        if len(classes) != 2:
            raise ParameterError(f"a vote says yes or no, and there are {len(classes)} classes")
        if min(images.shape[1:]) < 2:
            raise ParameterError(f"the images must be at least 2 by 2, not {images.shape[1:]}")
        motifs = _motifs_in(images)
        units = np.arange(motifs.shape[1])
        accepted = generator.random((len(units), 16)) < self._number("credulity", least=0, most=1)
        for_good, mistakes = np.zeros_like(accepted), []
        for _ in range(whole_number("epochs", self.epochs, 1)):
            mistakes.append(0)
            for index in generator.permutation(len(images)):
                seen = units, motifs[index]
                votes = accepted[seen]
                if votes.all() != wanted[index]:
                    mistakes[-1] += 1
                    for_good[seen] |= ~votes
                    accepted[seen] = True if wanted[index] else for_good[seen]
            if not mistakes[-1]:
                break
        self.shape_, self.classes_ = images.shape[1:], classes
        self.accepted_, self.mistakes_ = accepted, mistakes
        return self

    def votes(self, samples: ArrayLike) -> Array:
        """Each unit's vote on each image, as `[image, row, column]`."""
        motifs = _motifs_in(as_bits(self._like_fitted(samples)))
        votes: Array = self.accepted_[np.arange(motifs.shape[1]), motifs]
        return votes.reshape(len(motifs), self.shape_[0] - 1, -1)

    def predict(self, samples: ArrayLike) -> Array:
        unanimous = self.votes(samples).all(axis=(1, 2))
        return self.classes_[unanimous.astype(int)]


def _motifs_in(images: Array) -> Array:
    patches = np.lib.stride_tricks.sliding_window_view(images, (2, 2), axis=(1, 2))
    indices: Array = (patches * np.array([[1, 2], [4, 8]], np.uint8)).sum((3, 4), np.uint8)
    return indices.reshape(len(images), -1)
