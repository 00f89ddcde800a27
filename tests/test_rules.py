"""Whole rules in the network: their equations, and what they are known to find."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from hebbsim.agents import HebbianAgent
from hebbsim.agents.balancing import BALANCING
from hebbsim.agents.eligibility import ELIGIBILITIES
from hebbsim.agents.modulators import MODULATORS
from kit import MOTH, Scripted, box

from hebbsim import Probe

RAW = {"standardise": False, "contrast_gain": 0, "level_gain": 1, "bias_gain": 0, "cell_limit": 9}
"""Settings with which rows 2 and 3 of the weights see the two readings as they are."""
READING = np.array([0.5, -1.0])


def in_python(env=None, **settings):
    agent = HebbianAgent(env or Scripted(), **{"neurons": 4, **settings})
    agent.debug = True
    return agent


def take_step(agent, reward):
    agent.act(READING)
    agent.observe(reward, READING)
    return {name: array.copy() for name, array in agent.variables.items()}


def test_classic_by_hand():
    quiet = {"noise": 0, "feedback": 0, "readout": 0, "trace_time": 0, "mean_time": 0}
    agent = in_python(
        rule="classic", balancing="input-weighted", rate=10, input_rate=5, **quiet, **RAW
    )
    agent.weights[2:4, 0] = np.arctanh(0.6) * 2, 0  # the motor's rate is 0.6, and its firing 0.8
    before = agent.weights[2:4, 0].copy()
    take_step(agent, reward=-1.0)
    # 0.02 s × (10 × -1 × 0.6 + 5 × (0.5 - 0.8)) = -0.15 for each unit of input
    assert agent.weights[2:4, 0] - before == pytest.approx([-0.075, 0.15], abs=1e-4)


@pytest.mark.parametrize("rule", ["perturbation", "exploratory"])
def test_a_rule_with_a_baseline_by_hand(rule):
    own = {"filter_time": 0} if rule == "exploratory" else {}
    agent = in_python(rule=rule, rate=10, balancing="none", trace_time=0, noise=0.5, **own, **RAW)
    born, first = agent.weights.copy(), take_step(agent, reward=3.0)
    np.testing.assert_array_equal(first["weights"], born)
    second = take_step(agent, reward=7.0)  # a surprise of 4, where the mean size is 2
    varied = second["rates"] - first["rates"] if own else second["noise"]
    expected = 10 * 0.02 * 2 * np.outer(READING, varied)
    np.testing.assert_allclose((second["weights"] - born)[2:4], expected, atol=1e-6)


def test_fatigue_turns_the_noise_against_the_recent_rate():
    steady = {
        "rule": "perturbation",
        "rate": 0,
        "input_rate": 0,
        "noise": 2.0,
        "fatigue_time": 0.02,
    }
    rested, tired = (in_python(fatigue=fatigue, **steady) for fatigue in (0, 3))
    first, _ = take_step(rested, 0.0), take_step(tired, 0.0)
    lean = take_step(tired, 0.0)["noise"] - take_step(rested, 0.0)["noise"]
    assert lean[:2] == pytest.approx(-2 * 3 * first["rates"][:2] / 2, abs=1e-5)


def test_the_mean_update_of_perturbation_is_the_gradient_of_the_reward():
    def reward(action):
        return -((action[0] - 0.7) ** 2) + 0.5 * action[0] * action[1]

    env = Scripted(observe=lambda _: READING, reward=lambda _, action: reward(action))
    memoryless = {"noise_time": 0, "trace_time": 0, "feedback": 0, "readout": 0}
    steady = {"rate": 0, "input_rate": 0, "baseline_time": 100, "scale_memory": 10**6}
    agent = HebbianAgent(env, rule="perturbation", noise=0.1, **memoryless, **steady, **RAW)
    agent.weights[2:4, :2] = [[0.6, -0.2], [-0.1, -0.5]]
    probe = Probe("modulator", "traces")
    agent.learn(4000, probe)
    update = (probe["modulator"][:, None, None] * probe["traces"][:, 2:4, :2]).mean(axis=0)

    def nudged(row, motor, nudge):
        agent.weights[2 + row, motor] += nudge
        value = reward(agent.predict(READING)[0])
        agent.weights[2 + row, motor] -= nudge
        return value

    slopes = [(nudged(*place, 0.01) - nudged(*place, -0.01)) / 0.02 for place in np.ndindex(2, 2)]
    gradient = np.reshape(slopes, (2, 2))
    in_reward_units = update * agent.variables["surprise.scale"] / 0.1**2
    np.testing.assert_allclose(in_reward_units, gradient, atol=0.1 * abs(gradient).max())


def test_oja_finds_the_first_principal_component():
    axes = np.array([[0.6, 0.8], [-0.8, 0.6]])
    samples = np.random.default_rng(0).normal(0, [1.0, 0.4], (3002, 2)) @ axes
    env = Scripted(box(2, -9, 9), observe=lambda step: samples[step])
    linear = {"activation": "linear", "hidden_time": 0, "feedback": 0, "noise": 0}
    agent = HebbianAgent(
        env, rule="classic", rate=0, balancing="oja", oja_rate=0.4, **linear, **RAW
    )
    assert abs(axes[0] @ agent.weights[2:4, 2:]).mean() < 0.6
    assert abs(axes[0] @ agent.learn(3000).weights[2:4, 2:]) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    ("eligibility", "modulator"), [*itertools.product(ELIGIBILITIES, MODULATORS)]
)
def test_any_eligibility_and_modulator_work_with_every_balancing_term(eligibility, modulator):
    parts = {"eligibility": eligibility, "modulator": modulator, "balancing": list(BALANCING)}
    learning, idle = (in_python(rule="classic", rate=rate, **parts).learn(6) for rate in (1, 0))
    assert np.isfinite(learning.weights).all()
    assert (learning.weights != idle.weights).any()


def test_compiled_parts_and_network_options_agree_with_plain_python():
    settings = {"balancing": list(BALANCING), "density": 0.5, "neurons": 9, "max_norm": 0.5}
    settings |= {"rule": "exploratory", "activation": "rectified", "sparse": True}
    compiled = HebbianAgent(Scripted(), **settings)
    absent = compiled.weights == 0
    fast, plain = compiled.learn(10).variables, in_python(**settings).learn(10).variables
    for name in ("weights", "gain", "bias", "rates"):
        np.testing.assert_allclose(fast[name], plain[name], atol=1e-5)
    assert 25 < absent.sum() < 56 and not compiled.weights[absent].any()


def test_one_step_of_the_network_by_hand():
    timing = {"hidden_time": 0.02, "output_time": 0.06, "feedback": 2, "readout": 2}
    agent = in_python(rule="classic", rate=0, decay_rate=0, noise=0, **timing, **RAW)
    agent.weights[:] = 0
    agent.weights[2, 2] = 4.0  # first reading → hidden neuron 2
    agent.weights[7 + 2, [0, 3]] = 2.0, -1.0  # it reaches motor 0 at once, and neuron 3 next step
    first, second = take_step(agent, 0.0), take_step(agent, 0.0)
    assert first["potential"] == pytest.approx([2 * np.tanh(1) / 4, 0, 1, 0], abs=1e-4)
    assert second["potential"][2:] == pytest.approx([1.5, -np.tanh(1) / 2], abs=1e-4)
    assert second["rates"] == pytest.approx(np.tanh(second["potential"]), abs=1e-4)


def test_input_cells_by_hand():
    gains = {"contrast_gain": 2**0.5, "level_gain": 2**0.5, "change_gain": 2**0.5, "bias_gain": 0.3}
    agent = in_python(rule="classic", softness=0, cell_limit=5, **gains)
    for reading, following in itertools.pairwise([[1, 10], [3, 12], [5, 7], [0, 0]]):
        agent.act(reading)
        agent.observe(0.0, following)
    # The means were 2 and 11, the spreads 0.5, and the changes 1 on average.
    assert agent.variables["inputs"][:7] == pytest.approx([-1, 1, 5, -5, 2, -5, 0.3])


def test_a_sparse_code_has_few_active_neurons_and_length_1():
    agent = in_python(gym.make(MOTH), rule="classic", neurons=34, sparse=True).learn(3)
    hidden = agent.variables["rates"][2:]
    assert 1 <= np.count_nonzero(hidden) <= 10 and hidden.min() == 0
    assert np.linalg.norm(hidden) == pytest.approx(1, abs=1e-5)


def test_the_noise_has_its_stated_size_and_correlation_time():
    probe = Probe("noise")
    HebbianAgent(gym.make(MOTH), rule="perturbation", noise=2, noise_time=0.06).learn(20_000, probe)
    noise = probe["noise"][:, 0]
    assert noise.std() == pytest.approx(2, rel=0.05)
    assert np.corrcoef(noise[1:], noise[:-1])[0, 1] == pytest.approx(0.75, abs=0.03)


def test_frozen_recurrence_leaves_only_the_input_and_readout_synapses_plastic():
    agent = in_python(rule="classic", plastic_recurrence=False)
    born = agent.weights.copy()
    changed = agent.learn(5).weights != born
    assert changed[:2].all() and changed[7:].tolist() == [[0] * 4] * 2 + [[1, 1, 0, 0]] * 2
