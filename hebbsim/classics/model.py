"""What the classics share: scikit-learn's conventions, and checks of the user's arrays."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hebbsim.errors import HebbsimError, ParameterError, unknown
from hebbsim.parameters import Parameter, whole_number

Array = NDArray[Any]

LARGEST = 1e15
"""No value may be larger, so that its square fits in a float32."""
MAX_UNITS = 8192
"""The most units in a layer, or in a network in which all are joined to all."""


class NotFittedError(HebbsimError, ValueError, AttributeError):
    """A model was used before `fit`."""


@dataclass(eq=False, kw_only=True)
class Model:
    """Settings are the fields, checked by `fit`. What `fit` finds ends in an underscore."""

    seed: int = 0

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        for name in settings.keys() - self.get_params().keys():
            raise ParameterError(unknown("parameter", name, self.get_params()))
        vars(self).update(settings)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        supervised = isinstance(self, Classifier)
        return Tags(
            estimator_type="classifier" if supervised else None,
            target_tags=TargetTags(required=supervised),
            transformer_tags=TransformerTags() if isinstance(self, Encoder) else None,
        )

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(whole_number("seed", self.seed))

    def _number(self, name: str, **limits: Any) -> float:
        return float(Parameter(0.0, **limits).check(name, getattr(self, name)))

    def _require_fitted(self) -> None:
        if "shape_" not in vars(self):
            raise NotFittedError(f"call fit before using this {type(self).__name__}")

    def _like_fitted(self, samples: ArrayLike) -> Array:
        """`samples`, if each has the shape of those that the model was fitted to."""
        self._require_fitted()
        shape: tuple[int, ...] = vars(self)["shape_"]
        checked = as_samples(samples, len(shape))
        if checked.shape[1:] != shape:
            raise ParameterError(
                f"the model was fitted to samples of shape {shape}, not {checked.shape[1:]}"
            )
        return checked


class Classifier(Model):
    def predict(self, samples: ArrayLike) -> Array:
        raise NotImplementedError

    def score(self, samples: ArrayLike, labels: ArrayLike) -> float:
        """The share of `samples` that get their label."""
        predicted = self.predict(samples)
        return float(np.mean(predicted == as_labels(labels, len(predicted))))


class Encoder(Model):
    def fit(self, samples: ArrayLike, labels: Any) -> Self:
        raise NotImplementedError

    def transform(self, samples: ArrayLike) -> Array:
        raise NotImplementedError

    def fit_transform(self, samples: ArrayLike, labels: Any = None) -> Array:
        return self.fit(samples, labels).transform(samples)


def as_samples(samples: ArrayLike, axes: int = 1) -> Array:
    """Finite numbers, with `axes` axes for each sample. Small types are kept, to save memory."""
    if hasattr(samples, "toarray"):  # as scikit-learn's text vectorisers give
        raise ParameterError("the samples must be a dense array; call .toarray() on them")
    try:
        array = np.asarray(samples)
        array = array if array.dtype.kind in "biuf" else array.astype(object).astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ParameterError(f"the samples must be a dense array of numbers: {error}") from None
    if array.ndim != axes + 1 or not array.size:
        wanted = "(samples, features)" if axes == 1 else "(samples, height, width)"
        raise ParameterError(f"the samples must have shape {wanted}, not {array.shape}")
    if not -LARGEST <= float(array.min()) <= float(array.max()) <= LARGEST:
        place = tuple(np.argwhere(~(np.abs(array, dtype=float) <= LARGEST))[0].tolist())
        raise ParameterError(
            f"the samples must be finite, within ±{LARGEST:g}, and hold {array[place]} at {place}"
        )
    return array


def as_bits(samples: Array) -> Array:
    if not (np.isin(samples, (0, 1)).all() or np.isin(samples, (-1, 1)).all()):
        raise ParameterError("the samples must be binary: all 0 and 1, or all -1 and 1")
    bits: Array = samples > 0
    return bits


def as_spins(samples: Array) -> Array:
    return np.where(as_bits(samples), 1.0, -1.0)


def as_labels(labels: ArrayLike, count: int) -> Array:
    try:
        array = np.asarray(labels)
    except ValueError:
        raise ParameterError(f"the labels must have shape ({count},), and are ragged") from None
    if array.shape != (count,):
        raise ParameterError(f"the labels must have shape ({count},), not {array.shape}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ParameterError("the labels must be finite")
    return array


def as_classes(labels: ArrayLike, count: int) -> tuple[Array, Array]:
    """The distinct labels in order, and each sample's index among them."""
    try:
        classes, indices = np.unique(as_labels(labels, count), return_inverse=True)
    except TypeError as error:
        raise ParameterError(f"the labels must be all numbers or all text: {error}") from None
    if not 2 <= len(classes) <= MAX_UNITS:
        raise ParameterError(f"the labels must hold 2 to {MAX_UNITS} classes, not {len(classes)}")
    return classes, indices


def as_widths(hidden: Any) -> list[int]:
    widths = list(hidden) if isinstance(hidden, tuple | list) else [hidden]
    whole_number("the number of hidden layers", len(widths), 1, 8)
    return [whole_number("hidden", width, 1, MAX_UNITS) for width in widths]
