"""The statistics of a study, on numbers small enough to work by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from hebbsim.studies import Curves, measures
from hebbsim.studies.cell import Cell
from hebbsim.studies.living import Run

quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)
samples = st.lists(st.integers(0, 5), min_size=1, max_size=12).map(lambda x: np.array(x, float))


def curves_of(scores, steps, changes=(), tracked=True):
    made_of = {"checkpoints": steps, "changes": changes}
    cell = Cell("env", "", "agent", {}, "key", 0.02, tracked, None, made_of)
    runs = [
        Run.of(seed, [[x, 0, x, 0, at, at / 2, 0] for at, x in enumerate(row)])
        for seed, row in enumerate(scores)
    ]
    return Curves(cell, range(len(runs)), runs)


def test_the_interquartile_mean_ignores_the_outer_quarters():
    assert measures.interquartile_mean(np.array([-99, 0, 1, 2, 3, 6, 7, 999])) == 3


@quick
@given(samples, samples)
def test_probability_of_improvement_counts_pairs(scores, others):
    pairs = [(x > y) + (x == y) / 2 for x in scores for y in others]
    assert measures.probability_of_improvement(scores, others) == pytest.approx(np.mean(pairs))


@quick
@given(st.lists(st.booleans(), min_size=1, max_size=40))
def test_a_share_has_wilsons_interval(hits):
    expected = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    assert measures.share_estimate(np.array(hits))[1:] == pytest.approx(expected, abs=1e-12)


@quick
@given(st.lists(st.booleans(), min_size=1, max_size=8))
def test_first_lasting(holds):
    expected = next((at for at in range(len(holds)) if all(holds[at:])), None)
    assert measures.first_lasting(np.array(holds)) == expected


def test_the_band_covers_the_truth_about_as_often_as_it_claims():
    band = measures.iqm_estimate(np.random.default_rng(1).normal(size=(30, 200)))
    assert 0.9 <= np.mean((band.low < 0) & (band.high > 0)) <= 0.99


def test_one_seed_has_no_interval():
    value, low, high = measures.iqm_estimate(np.array([[0.25]]))
    assert value == 0.25 and np.isnan(low) and np.isnan(high)


def test_competence_must_last_and_half_is_enough():
    curves = curves_of([[0.9, 0.1, 0.8, 0.8], [0.9, 0.7, 0.7, 0.7]], [0, 50, 100, 150])
    assert curves.share_competent.value.tolist() == [1, 0, 0.5, 0.5]
    assert tuple(vars(curves.time_to_competence).values()) == (100, 2.0, 2, 1)
    assert curves_of([[0.9, 0.9, 0.7]], [0, 50, 100]).time_to_competence is None


def test_recovery_counts_the_seeds_that_never_do():
    scores = [[0, 1, 0.2, 0.1, 0.9], [0, 1, 0.4, 0.3, 0.9], [0, 1, 0.3, 0.2, 0.3]]
    curves = curves_of(scores, [0, 99, 100, 150, 200], ["swap-sensors@100"])
    (recovery,) = curves.recoveries
    assert curves.time_to_competence.steps == 99
    assert (recovery.before, recovery.drop, recovery.after) == pytest.approx((1, 0.8, 0.7))
    assert (recovery.time.steps, recovery.time.training_seconds, recovery.never) == (100, 2, 1)


def test_a_return_has_recovered_when_most_of_the_drop_is_regained():
    scores = [[-500, -100, -300, -125, -115]]
    curves = curves_of(scores, [0, 99, 100, 150, 200], ["swap-sensors@100"], tracked=False)
    assert curves.time_to_competence is None
    assert (curves.recoveries[0].drop, curves.recoveries[0].time.steps) == (200, 100)
