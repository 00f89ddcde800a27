"""Each part of a rule, on numbers worked out by hand."""

from types import SimpleNamespace

import numpy as np
import pytest
from hebbsim.agents import balancing, eligibility, modulators
from hebbsim.agents.regulated import Regulated
from pytest import approx


def made(kind, **values):
    """A function that calls one method of a new part, and the part's parameters and state."""
    starts = {name: state.start for name, state in kind.states.items()}
    part = SimpleNamespace(**vars(kind()) | starts | values)

    def call(method, **inputs):
        function, names = kind.methods()[method]
        return function(part, *({"dt": 0.1, "hidden": 1.0, **inputs}[name] for name in names))

    return call, part


# A time constant of 0.1 s moves a running mean half the way in a step of 0.1 s.


@pytest.mark.parametrize(
    ("kind", "traces"),
    [(eligibility.Coincidence, [0.5, 0.75]), (eligibility.Perturbation, [-3, -4.5])],
)
def test_a_trace_approaches_its_product(kind, traces):
    call, _ = made(kind, trace_time=0.1)
    assert [call("eligibility", pre=2.0, post=0.5, noise=-3.0) for _ in range(2)] == approx(traces)


def test_deviation_is_taken_from_the_mean_before_this_step():
    call, _ = made(eligibility.Deviation, trace_time=0.0, filter_time=0.1)
    traces = []
    for post in (0.8, 0.8, 0.0):
        call("neuron", post=post)
        traces.append(call("eligibility", pre=2.0))
    assert traces == approx([1.6, 0.8, -1.2])


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (modulators.Reward, [2 / 2, 6 / 4, 1 / 3]),
        (modulators.Surprise, [0, 4 / 2, -3 / (7 / 3)]),  # the baseline is 2, 2, 4
        (modulators.Step, [0, 1, 0]),
    ],
)
def test_modulators(kind, expected):
    call, _ = made(kind, baseline_time=0.1)
    assert [call("modulator", reward=reward) for reward in (2.0, 6.0, 1.0)] == approx(expected)


@pytest.mark.parametrize(
    ("rewards", "surprises"),
    [
        ([5.0, 6.0, 7.0, 8.2], [0, 1, 0.5, 0.45]),  # smooth, so the rises 0, 1, 1, 1.2 are judged
        ([1.0, 1.0, -1.0, -1.0], [0, 0, -1, -0.5]),  # rough from the third, and judged as it is
    ],
)
def test_progress_judges_a_smooth_reward_by_its_rise(rewards, surprises):
    call, _ = made(modulators.Progress, baseline_time=0.1)
    sizes = np.abs(surprises).cumsum() / [1, 2, 3, 4]
    expected = [
        surprise and surprise / size for surprise, size in zip(surprises, sizes, strict=True)
    ]
    assert [call("modulator", reward=reward) for reward in rewards] == approx(expected)


def test_regulated_learns_from_what_the_noise_did_and_leaks():
    times = {"credit_time": 0.1, "mean_time": 0.1, "trace_time": 0.0}
    constants = {"rate": 2.0, "leak": 0.1, "habit": 0.5}
    call, rule = made(Regulated, **times, **constants, mean=0.2, square=4.0)
    call("neuron", post=0.9, gain=1.0, potential=0.0, hidden=0.0)
    # It expected 0.1, so its credit is 0.4.
    change = call("synapse", pre=2.0, weight=3.0, modulator=-1.0)
    assert change == approx(2 * 0.1 * (-0.8 - 0.1 * 4 * 3))
    assert (rule.square, rule.overlap, rule.mean) == approx((9, -2.4, 0.55))


@pytest.mark.parametrize(("overlap", "doubt"), [(8.08, 1 / 17), (0.0, 1 / 5), (-20.0, 1.0)])
def test_regulated_explores_less_the_more_the_reward_confirms_its_weights(overlap, doubt):
    constants = {"length_trust": 1.0, "agreement_trust": 1.0, "motor_gain": 6.0, "slack": 1.0}
    call, _ = made(Regulated, **constants, agreement_time=0.1, square=4.0, overlap=overlap)
    for hidden in (0.0, 0.0, 1.0):
        call("pool", hidden=hidden)
    call("step")  # the length is 2, and the agreement moves half the way to overlap / 2.02
    assert call("exploration_change", exploration=1.0) == approx(doubt - 1)
    assert call("gain_change", gain=0.5, hidden=0.0) == approx(1.5)
    assert call("gain_change", gain=0.5, hidden=1.0) == 0


def test_a_rare_large_reward_is_cut_at_five_times_the_usual():
    call, _ = made(modulators.Reward)
    assert [call("modulator", reward=reward) for reward in [0.0] * 99 + [-1.0]][-1] == -5


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (balancing.Decay, -0.1 * 0.7 * -2),
        (balancing.Scaling, 0.1 * 2 * -0.2),
        (balancing.InputWeighted, 0.1 * 3 * -0.2),
    ],
)
def test_the_three_readings_of_the_classic_balancing_term(kind, change):
    call, _ = made(kind, mean_time=0.1, decay_rate=1, scaling_rate=1, input_rate=1)
    call("neuron", firing=0.9)  # the mean goes from 0.5 to 0.7
    assert call("synapse", pre=3.0, weight=-2.0) == approx(change)


def test_the_norm_bound_scales_back_only_what_is_too_long():
    for bound, changes in ((4.0, [-0.6, 0.8]), (6.0, [0, 0])):
        call, _ = made(balancing.NormBound, max_norm=bound)
        for _ in range(2):  # the first pass measures the length, 5
            call("neuron")
            result = [call("synapse", weight=weight) for weight in (3.0, -4.0)]
        assert result == approx(changes)


def test_oja_leaves_the_motors_alone():
    call, _ = made(balancing.Oja, oja_rate=1.0)
    assert call("synapse", pre=2.0, post=0.5, weight=3.0) == approx(0.1 * 0.5 * (2 - 1.5))
    assert call("synapse", pre=2.0, post=0.5, weight=3.0, hidden=0.0) == 0


@pytest.mark.parametrize(("firing", "change"), [(0.2, -0.0036), (0.8, -0.0144), (0.0, 0.0)])
def test_bcm_with_its_sliding_threshold(firing, change):
    call, part = made(balancing.BCM, bcm_rate=1.0, bcm_time=0.1)
    call("neuron", firing=firing)
    assert part.threshold == approx(0.25 + firing**2)
    assert call("synapse", pre=2.0, firing=firing) == approx(change)


def test_intrinsic_plasticity_is_trieschs_rule_for_the_logistic_that_tanh_amounts_to():
    call, _ = made(balancing.Intrinsic, intrinsic_rate=1.0, intrinsic_mean=0.2)
    call("neuron", firing=0.5)
    push = 0.1 * (1 - 7 * 0.5 + 0.25 / 0.2)
    assert 2 * call("bias_change") == approx(push)
    assert 2 * call("gain_change", gain=2.0, potential=3.0) == approx(0.1 / 4 + 3 * push)
