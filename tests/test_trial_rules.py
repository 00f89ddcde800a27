"""The two rules that learn at a trial's end: supralinear and competitive."""

import math

import gymnasium as gym
import numpy as np
import pytest
from hebbsim.agents import HebbianAgent
from hebbsim.agents.chaotic_network import add_rows
from hypothesis import given, settings
from hypothesis import strategies as st

from hebbsim.catalog import make_env
from hebbsim.errors import ParameterError
from hebbsim.evaluation import evaluate
from hebbsim.probes import Probe

TRIAL = 1000
EAGER = {"supralinear": {"warm_up": 0, "baseline": "mean"}, "competitive": {}}
"""Settings with which each rule changes weights within a few trials."""
each_rule = pytest.mark.parametrize("rule", EAGER)


def new_agent(rule, seed=0, env=None, **settings):
    return HebbianAgent(env or make_env("delayed-match"), seed, rule=rule, **settings)


def errors_of(agent, trials):
    probe = Probe("reward", every=TRIAL)
    agent.learn(trials * TRIAL, probe)
    return -probe["reward"]


def adapt_by_hand(agent, rates, first=False, reward=None, **activity):
    """One step of the rule in plain Python, on given activity. A reward ends the trial."""
    step, brain = agent.life.step, agent.stepper.brain
    step.first, step.terminated, step.reward = first, reward is not None, reward or 0.0
    step.activity.inputs[2:] = rates
    for name, value in activity.items():
        setattr(step.activity, name, value)
    assert brain.adapt(brain.policy, brain.learner, step, first)


def assert_same_life(first, second):
    for name, values in first.stepper.state.items():
        np.testing.assert_array_equal(values, second.stepper.state[name], err_msg=name)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(1, 27), st.integers(1, 5))
def test_add_rows_is_a_matrix_product(rows, columns):
    generator = np.random.default_rng(rows)
    factors, matrix = generator.normal(size=rows), generator.normal(size=(rows, columns))
    total = np.ones(columns)
    add_rows(total, factors, matrix)
    np.testing.assert_allclose(total, 1 + factors @ matrix)


@pytest.mark.parametrize(("plastic", "onto_hidden"), [("all", -0.01), ("readout", 0)])
def test_supralinear_on_worked_numbers(plastic, onto_hidden):
    agent = new_agent(
        "supralinear", neurons=5, spread=0, warm_up=1, max_change=0.01, plastic=plastic
    )
    for reward in (-2.0, -1.5):
        assert not agent.weights[2:].any()
        adapt_by_hand(agent, [0, 0.5, 0, 0, 0], first=True, fluctuation=[1, 2, 0, 0, 0])
        adapt_by_hand(agent, [0, 1.0, 0, 0, 0], reward=reward, fluctuation=[-0.2, 0, 0, 0, 0])
    # e = 0.5³ - 0.2³ and 1³. B = 0.25 × -2, so rate × |B| × (R - B) = 0.1 × 0.5 × -1 = -0.05.
    np.testing.assert_allclose(agent.variables["traces"][3], [0.117, 1, 0, 0, 0], rtol=1e-6)
    np.testing.assert_allclose(agent.weights[3], [-0.00585, onto_hidden, 0, 0, 0], rtol=1e-6)
    assert agent.learner.baselines[0] == -0.75


def test_the_compiled_trial_follows_miconis_equations():
    agent = new_agent("supralinear")
    probe = Probe("inputs", "potential", "noise", "rates", "observation")
    agent.learn(TRIAL, probe)
    inputs, x, kicks = (probe[name].astype(float) for name in ("inputs", "potential", "noise"))
    np.testing.assert_array_equal(inputs[1:], np.c_[probe["observation"][1:], probe["rates"][:-1]])
    np.testing.assert_allclose(probe["rates"], np.tanh(x), atol=1e-4)
    moved = x[:-1] + (-x[:-1] + inputs[1:] @ agent.weights + kicks[1:]) / 30
    np.testing.assert_allclose(x[1:, :-3], moved[:, :-3], atol=1e-5)
    assert (x[:, -3:] == [1, 1, -1]).all()
    assert not kicks[:3].any() and not agent.weights[:2, 0].any()
    assert 500 < np.count_nonzero(kicks) < 680 and 15.5 < np.abs(kicks).max() <= 16
    assert agent.weights[2:].std() == pytest.approx(1.5 / math.sqrt(200), rel=0.02)
    smoothed, traces = np.arctanh(inputs[0, 2:]), np.zeros((200, 200))
    assert 0.09 < np.abs(smoothed[:-3]).max() <= 0.1001
    for before, now in zip(inputs[:, 2:], x, strict=True):
        product = np.outer(before, now - smoothed)
        traces += product * product * product
        smoothed = 0.05 * smoothed + 0.95 * now
    np.testing.assert_allclose(agent.variables["traces"][2:], traces, atol=1e-5)


def test_the_baseline_finds_the_four_pairs_in_what_it_sees():
    agent = new_agent("supralinear", env=make_env("delayed-match", order="random"))
    probe = Probe("reward", "expected", "body.first", "body.second", every=TRIAL)
    agent.learn(24 * TRIAL, probe)
    means = np.zeros((2, 2))
    for reward, expected, *pair in zip(*(probe[name] for name in probe.names), strict=True):
        assert expected == pytest.approx(means[*pair])
        means[*pair] = 0.75 * means[*pair] + 0.25 * reward
    assert agent.learner.kinds == 4


def test_competitive_on_worked_numbers():
    halving = 0.001 / math.log(2)
    agent = new_agent("competitive", neurons=5, cells=2, cell_rate=500, trace_time=halving, rate=1)
    network, learner = agent.network, agent.learner
    adapt_by_hand(agent, [9, 1, 0, 0, 0], first=True, reward=-1.0, winner=-1)
    np.testing.assert_array_equal(network.cell_weights.T, [[1, 0, 0, 0], [0, 0, 0, 0]])
    # A mismatch of 0.1 / √4 is within the vigilance of 0.1: the winner moves half way.
    kick = [4, 0, 0, 0, 0]
    adapt_by_hand(agent, [9, 1, 0.1, 0, 0], first=True, winner=0, matches=[0.5, 0], noise=kick)
    adapt_by_hand(agent, [9, 0, 0, 1, 0], reward=-0.5, winner=0, matches=[-0.5, 0], noise=0)
    np.testing.assert_allclose(network.cell_weights.T, [[1, 0.05, 0, 0], [0, 0, 1, 0]])
    np.testing.assert_allclose(network.thresholds, [0.50125, 0.5])
    # The cell's trace is 0.75, and its synapse's 4 × 0.25. The mean return is -0.75, so the
    # surprise is 0.25, which is twice its mean size over the two trials.
    assert learner.modulator == pytest.approx(2)
    np.testing.assert_allclose(learner.critic_weights, [0.5 * 0.25 / 0.75, 0])
    np.testing.assert_allclose(network.readout, [[2], [0]])


def test_the_nearest_cell_wins_and_the_recurrent_weights_stay():
    agent = new_agent("competitive").learn(8 * TRIAL)
    agent.learning = False
    probe = Probe("inputs", "winner", every=25)
    agent.learn(TRIAL, probe)
    cells = agent.network.cell_weights.T[: agent.network.cells_taken]
    distances = np.linalg.norm(probe["inputs"][:, None, 3:] - cells, axis=2)
    np.testing.assert_array_equal(probe["winner"], distances.argmin(axis=1))
    np.testing.assert_array_equal(agent.weights, new_agent("competitive").weights)


@each_rule
def test_one_life_fused_through_gymnasium_and_across_a_checkpoint(rule, tmp_path):
    fused = new_agent(rule, **EAGER[rule]).learn(3500)
    learned = "weights" if rule == "supralinear" else "readout"
    assert (fused.variables[learned] != new_agent(rule).variables[learned]).any()
    wrapped = new_agent(rule, env=gym.Wrapper(make_env("delayed-match")), **EAGER[rule])
    assert fused.stack.fusable and not wrapped.stack.fusable
    assert_same_life(fused, wrapped.learn(3500))
    new_agent(rule, **EAGER[rule]).learn(1403).save(tmp_path / "agent.npz")
    assert_same_life(fused, HebbianAgent.load(tmp_path / "agent.npz").learn(2097))


def test_a_trial_seen_in_part_teaches_nothing():
    agent = new_agent("supralinear", **EAGER["supralinear"]).learn(TRIAL + 100)
    before = agent.weights.copy()
    agent.learning = False
    agent.learn(100).learning = True
    np.testing.assert_array_equal(agent.learn(800).weights, before)
    assert (agent.learn(TRIAL).weights != before).any()


@each_rule
def test_silenced_neurons_do_not_fire(rule):
    agent = new_agent(rule)
    agent.change("silence=0.5@10")
    seen = agent.learn(TRIAL).variables
    dead = seen["alive"] == 0
    assert dead.sum() == 98 and not dead[0]
    assert not seen["rates"][dead].any() and not seen["firing"][dead].any()
    assert seen["rates"][~dead].all()
    assert "silenced 98" in agent.diagnose()[0]


@each_rule
def test_settings_and_envs_that_do_not_fit_are_refused(rule):
    with pytest.raises(ParameterError, match=r"dt of at most 0\.003 s.*is 0\.02 s"):
        new_agent(rule, env=make_env("moth"))
    with pytest.raises(ParameterError, match="balancing"):
        new_agent(rule, balancing="norm")
    agent = new_agent(rule)
    with pytest.raises(ParameterError, match="neurons cannot change"):
        agent.set(neurons=50)
    agent.set(rate=0.5)
    assert agent.settings["rate"] == agent.learner.constants.rate == 0.5
    assert agent.listed().parameters.keys() == agent.settings.keys() - {"rule"}
    assert "No trial" in agent.diagnose()[0]


def test_supralinear_learns_and_not_without_plasticity():
    late = [errors_of(new_agent("supralinear", seed), 900)[-100:].mean() for seed in range(2)]
    assert np.mean(late) < 0.75
    assert errors_of(new_agent("supralinear", rate=0), 200)[-100:].mean() > 0.9


def test_competitive_learns_and_not_without_recurrence_or_plasticity():
    def frozen_error(seed=0, **settings):
        agent = new_agent("competitive", seed, **settings).learn(120 * TRIAL)
        return -evaluate(agent, episodes=4).mean_return

    assert np.median([frozen_error(seed) for seed in range(3)]) < 0.35
    assert frozen_error(spread=0) > 0.9
    assert frozen_error(rate=0) > 0.9
