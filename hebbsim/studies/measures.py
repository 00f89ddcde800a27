"""The statistics of a study. Scores are arrays with a row for each seed."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hebbsim.spaces import Array

RESAMPLES = 2000
CONFIDENCE = 0.95
_BATCH_NUMBERS = 500_000


class Estimate(NamedTuple):
    """A statistic, and the ends of its 95% confidence interval."""

    value: Any
    low: Any
    high: Any


def interquartile_mean(scores: Array, axis: int = 0) -> Array:
    """The mean of the middle half."""
    from scipy.stats import trim_mean

    return np.asarray(trim_mean(scores, 0.25, axis=axis))


def iqm_estimate(scores: Array) -> Estimate:
    return _bootstrap(interquartile_mean, scores)


def share_estimate(hits: Array) -> Estimate:
    """The share of seeds that hit, with Wilson's interval. A bootstrap's has no width at 0 or 1."""
    from scipy.special import ndtri

    share, spread = hits.mean(axis=0), ndtri((1 + CONFIDENCE) / 2) ** 2 / len(hits)
    centre, reach = share + spread / 2, np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = (centre - reach) / (1 + spread), (centre + reach) / (1 + spread)
    return Estimate(share, np.clip(low, 0, share), np.clip(high, share, 1))


def probability_of_improvement(scores: Array, others: Array, axis: int = 0) -> Array:
    """The chance that a random seed of `scores` beats a random one of `others`. A tie is half."""
    from scipy.stats import rankdata

    count, rivals = scores.shape[axis], others.shape[axis]
    ranks = rankdata(np.concatenate([scores, others], axis), axis=axis).take(range(count), axis)
    return np.asarray((ranks.sum(axis) - count * (count + 1) / 2) / (count * rivals))


def improvement_estimate(scores: Array, others: Array) -> Estimate:
    """Seeds are resampled in pairs, since two agents with one seed meet the same source paths."""
    return _bootstrap(probability_of_improvement, scores, others)


def first_lasting(holds: Array) -> int | None:
    """The first index from which `holds` is true to the end, or None if it is false there."""
    lapses = np.flatnonzero(~holds)
    first = int(lapses[-1]) + 1 if len(lapses) else 0
    return first if first < len(holds) else None


def competent_from(competent: Array) -> int | None:
    """The first checkpoint from which half the seeds or more are competent at every one."""
    return first_lasting(2 * competent.sum(axis=0) >= len(competent))


def _bootstrap(statistic: Callable[..., Array], *samples: Array) -> Estimate:
    """A percentile interval over seeds. It is the same every time, and unknown for one seed."""
    from scipy.stats import bootstrap

    value = statistic(*samples)[()]
    if len(samples[0]) < 2:
        return Estimate(value, value * np.nan, value * np.nan)
    interval = bootstrap(
        samples,
        statistic,
        n_resamples=RESAMPLES,
        batch=_BATCH_NUMBERS // samples[0].size + 1,
        vectorized=True,
        paired=True,
        confidence_level=CONFIDENCE,
        method="percentile",
        random_state=np.random.default_rng(0),
    ).confidence_interval
    return Estimate(value, interval.low, interval.high)
