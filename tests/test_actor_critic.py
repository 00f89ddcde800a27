"""The rule for delayed reward: its critic, its traces, and that it learns."""

import gymnasium as gym
import numpy as np
import pytest
from hebbsim.agents import HebbianAgent
from hypothesis import given
from hypothesis import strategies as st
from kit import Scripted, box

from hebbsim import Probe, evaluate

READING = np.array([0.5, -1.0])
RAW = {"standardise": False, "normalise": 0, "level_gain": 1, "change_gain": 0, "feedback": 0}
"""Settings with which rows 2 and 3 of the weights see the two readings as they are."""
PLAIN_CRITIC = {"discount": 0.5, "critic_time": 0, "offset_rate": 0, "centring": 0, "calm": 0}


def small(actions=None, **settings):
    """Its steps run in plain Python, and it always sees `READING`."""
    env = Scripted(action_space=actions, observe=lambda _: READING)
    agent = HebbianAgent(env, **{"neurons": 8, **RAW, **settings})
    agent.debug = True
    return agent


def take_step(agent, reward, **ending):
    agent.act(READING)
    agent.observe(reward, READING, **ending)
    return {name: array.copy() for name, array in agent.variables.items()}


def value(state):
    return state["td.weights"] @ state["td.feature"] + state["td.offset"]


def test_the_critic_by_hand():
    agent = small(rate=0, critic_rate=0.25, **PLAIN_CRITIC)
    first = take_step(agent, 4.0)  # values are counted in this first reward's size
    assert (value(first), first["modulator"]) == (0, 0)
    second = take_step(agent, 8.0)  # the error is 1 + 0.5 × 0 − 0, and its mean size 1/2
    assert (value(second), second["modulator"]) == pytest.approx((0.25, 2))
    third = take_step(agent, 0.0)  # 2 + 0.5 × 0.25 − 0.25 = 1.875, and the mean size is 2.875/3
    assert value(third) == pytest.approx(0.25 + 0.25 * 1.875)
    assert third["modulator"] == pytest.approx(1.875 * 3 / 2.875)


def test_the_critics_trace_reaches_back_by_hand():
    agent = small(rate=0, critic_rate=0.5, **PLAIN_CRITIC | {"critic_time": 0.02})
    take_step(agent, 0.0)
    # Half is renewed a step and the rest discounted, so the trace is 0.5 + 0.5 × 0.5 × 0.5.
    assert value(take_step(agent, 3.0, terminated=True)) == pytest.approx(0.5 * 0.625)


@pytest.mark.parametrize(("ending", "expected"), [("terminated", 4 / 3), ("truncated", 2.0)])
def test_only_a_terminal_step_has_no_future(ending, expected):
    agent = small(rate=0, critic_rate=0.1, **PLAIN_CRITIC)
    for _ in range(100):
        take_step(agent, 1.0)
        state = take_step(agent, 1.0, **{ending: True})
    # One state, worth 1 / (1 − γ) if it never ends, and 1 / (1 − γ/2) if it does half the time.
    assert value(state) == pytest.approx(expected, abs=0.03)


def test_no_error_or_trace_crosses_into_the_next_episode():
    agent = small(restraint_time=1e30)
    take_step(agent, 1.0)
    ended = take_step(agent, 1.0, truncated=True)
    begun = take_step(agent, 100.0)
    assert begun["modulator"] == 0
    for name in ("weights", "td.weights", "td.offset"):
        np.testing.assert_array_equal(begun[name], ended[name])
    motors = np.outer(READING, begun["effect"][:2]) * 0.02 / (0.02 + agent.settings["trace_time"])
    np.testing.assert_allclose(begun["traces"][2:4, :2], motors, rtol=1e-5)


def test_the_actor_by_hand():
    agent = small(rate=0.1, trace_time=0.06, restraint_time=0.18, **PLAIN_CRITIC)
    agent.weights[2:4, :2] = [[2, 0], [0, 1]]
    first, second = take_step(agent, 1.0), take_step(agent, 0.0)
    # An error of twice the usual size judges the first step, a quarter of which is in the trace.
    change = 0.1 * (2 * 0.25 * first["effect"] - 0.1 * second["potential"])[:2]
    changed = (second["weights"] - first["weights"])[2:4, :2]
    np.testing.assert_allclose(changed, np.outer(READING, change), rtol=1e-4)


def test_hidden_neurons_hear_the_motors_through_fixed_random_links():
    agent = small(trace_time=0, hidden_share=0.5)
    state = take_step(agent, 1.0)
    links = np.stack([state["policy.first_link"], state["policy.second_link"]])
    feedback = links[:, 2:].T @ links[:, :2] @ state["effect"][:2]
    firing = state["rates"][2:] > 0
    assert firing.any()
    assert not firing.all()
    expected = np.outer(READING, 0.5 * firing * feedback)
    np.testing.assert_allclose(state["traces"][2:4, 2:], expected, rtol=1e-5)
    np.testing.assert_array_equal(take_step(agent, 5.0)["policy.first_link"], links[0])


@pytest.mark.parametrize("plastic", [True, False])
def test_input_and_recurrent_synapses_learn_as_well_as_the_readout(plastic):
    agent = small(feedback=0.3, plastic_recurrence=plastic)
    born = agent.weights.copy()
    for reward in (1.0, -1.0, 2.0, 0.0):
        take_step(agent, reward)
    changed = agent.weights != born
    assert changed[:7, 2:].any()
    assert changed[9:, :2].any()
    assert changed[9:, 2:].any() == plastic


@given(st.lists(st.integers(-9, 9), min_size=2, max_size=4), st.integers(-100, 100))
def test_the_rewards_scale_changes_nothing(rewards, power):
    def learned(scale):
        agent = small()
        return [take_step(agent, scale * reward) for reward in rewards][-1]["weights"]

    np.testing.assert_array_equal(learned(2.0**power), learned(1.0))


def test_the_mean_update_of_a_choice_is_the_gradient_of_the_reward():
    pay = np.array([1.0, -1.0, 0.25])
    env = Scripted(box(2), gym.spaces.Discrete(3), lambda _: READING, lambda _, action: pay[action])
    steady = {"rate": 0, "trace_time": 0, "discount": 0, "critic_rate": 0, "offset_rate": 0}
    agent = HebbianAgent(env, neurons=8, scale_memory=10**6, calm=0, **steady, **RAW)
    agent.weights[2:4, :3] = [[0.6, -0.2, 0.0], [-0.1, -0.5, 0.4]]
    probe = Probe("modulator", "traces", "td.unit", "td.scale")
    agent.learn(20_000, probe)
    errors = probe["modulator"] * probe["td.scale"] * probe["td.unit"]
    update = (errors[1:, None, None] * probe["traces"][:-1, 2:4, :3]).mean(axis=0)
    temperature = agent.settings["temperature"] * agent.settings["noise"]

    def expected_reward(row, motor, nudge):
        levels = agent.variables["potential"][:3] + nudge * READING[row] * np.eye(3)[motor]
        return np.average(pay, weights=np.exp(levels / temperature))

    slopes = [
        (expected_reward(*place, 1e-3) - expected_reward(*place, -1e-3)) / 2e-3
        for place in np.ndindex(2, 3)
    ]
    assert np.abs(slopes).max() > 0.2
    np.testing.assert_allclose(update.ravel(), 2 * temperature * np.array(slopes), atol=0.02)


class Latch(Scripted):
    """The first action sets a latch that stays in view, and is paid for 20 steps later."""

    def __init__(self):
        super().__init__(box(2), box(1))

    def reset(self, *, seed=None, options=None):
        self.count = 0
        return np.array([1.0, 0.0]), {}

    def step(self, action):
        self.latch = self.latch if self.count else float(action[0])
        self.count += 1
        over = self.count > 20
        return np.array([0.0, self.latch]), self.latch * over, over, False, {}


@pytest.mark.parametrize("critic_learns", [True, False])
def test_the_td_error_carries_a_late_reward_back_for_another_rule(critic_learns):
    brief = {"trace_time": 0.02, "noise_time": 0, "hidden_time": 0, "balancing": "none"}
    cells = RAW | {"contrast_gain": 0, "bias_gain": 0, "readout": 0, "noise": 1}
    settings = brief | cells | ({} if critic_learns else {"critic_rate": 0, "offset_rate": 0})
    for seed in range(3):
        agent = HebbianAgent(Latch(), seed, rule="perturbation", modulator="td", **settings)
        action = agent.learn(8000).predict(np.array([1.0, 0.0]))[0][0]
        assert action > 0.7 if critic_learns else abs(action) < 0.2


class Shuffled(gym.Wrapper):
    """Hides a fall as a truncation, and pays what some earlier step earned."""

    def __init__(self, env):
        super().__init__(env)
        self.earned, self.generator = [], np.random.default_rng(0)

    def step(self, action):
        observation, _, terminated, truncated, info = self.env.step(action)
        self.earned.append(-1.0 if terminated else 0.0)
        reward = self.earned[self.generator.integers(len(self.earned))]
        return observation, reward, False, terminated or truncated, info


def cartpole():
    return gym.make("CartPole-v1")


def median_return(make_env, **settings):
    agents = (HebbianAgent(make_env(), seed, **settings).learn(20_000) for seed in range(3))
    return np.median([evaluate(agent, cartpole, episodes=3).mean_return for agent in agents])


def test_it_learns_cartpole_with_no_options():
    assert median_return(cartpole) >= 475


def test_it_does_not_with_frozen_weights_or_a_shuffled_reward():
    assert median_return(cartpole, rate=0) < 150
    assert median_return(lambda: Shuffled(cartpole())) < 150
