import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hebbsim.agents import RandomAgent, ReflexAgent
from hypothesis import given
from hypothesis import strategies as st
from kit import ARM, MOTH, ONE_SENSOR

import hebbsim
from hebbsim.errors import ParameterError, StepError

BODIES = [MOTH, ARM, ONE_SENSOR]


def posed(env_id, reward="sign", **state):
    env = gym.make(env_id, sensor_noise=0.0, reward=reward).unwrapped
    env.reset(seed=0)
    for name, value in state.items():
        setattr(env.state, name, value)
    return env


def sensor(axis, offset):
    distance = np.linalg.norm(offset)
    return ((1 + np.dot(axis, offset) / distance) / 2) ** 2 / (1 + (distance / 0.5) ** 2)


@pytest.mark.parametrize("env_id", BODIES)
def test_gymnasium_finds_nothing_to_warn_of(env_id):
    check_env(gym.make(env_id).unwrapped, skip_render_check=True)


@pytest.mark.parametrize(
    ("reward", "expected"), [("sign", 1.0), ("change", 0.049996), ("heat", 0.501000)]
)
def test_one_step_of_the_moth_worked_by_hand(reward, expected):
    env = posed(
        MOTH, reward, position=(0, 0), heading=-0.03, source=(0.5, 0), waypoint=(0.8, 0), heat=0.5
    )
    # Turning reaches 1.5 rad/s and speed 0.2 m/s: the heading is 0, and x is 0.004.
    observation, paid, terminated, truncated, info = env.step([1.0, 1.0])
    assert env.state.heading == pytest.approx(0.0, abs=1e-15)
    assert env.state.position == pytest.approx([0.004, 0.0])
    assert env.state.source == pytest.approx([0.503, 0.0])
    assert info == {"distance": pytest.approx(0.499), "on_target": False}
    assert paid == pytest.approx(expected, rel=2e-3)
    assert observation == pytest.approx([0.365006, 0.365006], abs=1e-5)
    assert (terminated, truncated) == (False, False)


@given(st.integers(0, 2**32), st.lists(st.floats(-2, 2), min_size=2, max_size=2))
def test_the_moth_follows_its_equations(seed, action):
    env = gym.make(MOTH, sensor_noise=0.0, source_speed=0.0).unwrapped
    env.reset(seed=seed)
    position, heading, source = env.state.position.copy(), env.state.heading, env.state.source
    rates = np.zeros(2)
    for _ in range(60):
        turn, move = np.clip(action, -1, 1)
        rates += 0.25 * (np.array([6 * turn, 0.4 * (1 + move)]) - rates)
        heading += 0.02 * rates[0]
        position += 0.02 * rates[1] * np.array([math.cos(heading), math.sin(heading)])
        position = position.clip(-1, 1)
        observation, *_ = env.step(action)
    eyes = [(math.cos(heading + a), math.sin(heading + a)) for a in (math.pi / 4, -math.pi / 4)]
    assert env.state.position == pytest.approx(position)
    assert observation == pytest.approx([sensor(eye, source - position) for eye in eyes], abs=1e-6)


@given(st.integers(0, 2**32), st.lists(st.floats(-2, 2), min_size=3, max_size=3))
def test_the_arm_follows_its_equations(seed, action):
    env = gym.make(ARM, sensor_noise=0.0, source_speed=0.0).unwrapped
    env.reset(seed=seed)
    angles, rates = env.state.angles.copy(), np.zeros(3)
    for _ in range(80):
        rates += 0.25 * (1.5 * np.clip(action, -1, 1) - rates)
        free = angles + 0.02 * rates
        angles = free.clip([-2, -0.3, -2.6], [2, 1.5, -0.2])
        rates[angles != free] = 0
        observation, _, _, _, info = env.step(action)
    yaw, shoulder, elbow = angles
    upper, ahead = (
        np.array([np.cos(yaw) * np.cos(p), np.sin(yaw) * np.cos(p), np.sin(p)])
        for p in (shoulder, shoulder + elbow)
    )
    left = np.array([-np.sin(yaw), np.cos(yaw), 0])
    offset = env.state.source - 0.5 * (upper + ahead)
    axes = [sign * axis for axis in (ahead, left, np.cross(ahead, left)) for sign in (1, -1)]
    assert env.state.rates == pytest.approx(rates)
    assert observation == pytest.approx([sensor(axis, offset) for axis in axes], abs=1e-6)
    assert info["distance"] == pytest.approx(np.linalg.norm(offset))


def test_the_source_lands_on_its_waypoint_and_draws_another():
    env = posed(MOTH, source=(0.1, 0.2), waypoint=(0.102, 0.2))
    env.step([0, -1])
    assert env.state.source.tolist() == [0.102, 0.2]
    assert env.state.waypoint.tolist() != [0.102, 0.2]


def test_on_top_of_the_source_each_eye_reads_a_quarter_and_stillness_pays_nothing():
    env = gym.make(MOTH, sensor_noise=0.0, source_speed=0.0).unwrapped
    env.reset(seed=0)
    env.state.position, env.state.heat = env.state.source, 1.0
    observation, reward, *_ = env.step([0, -1])
    assert (observation.tolist(), reward) == ([0.25, 0.25], 0.0)


def test_the_single_sensor_reads_the_heat_with_the_stated_noise():
    env = gym.make(ONE_SENSOR, source_speed=0.0).unwrapped
    env.reset(seed=0)
    env.state.position, env.state.source = (0, 0), (0.5, 0)
    readings = np.array([env.step([1, -1])[0][0] for _ in range(4000)])
    assert readings.mean() == pytest.approx(0.5, abs=3e-4)
    assert readings.std() == pytest.approx(0.005, rel=0.05)


@pytest.mark.parametrize("env_id", BODIES)
def test_the_reflex_tracks_and_random_actions_do_not(env_id):
    assert hebbsim.evaluate(ReflexAgent(gym.make(env_id)), episodes=100).tracking > 0.97
    if env_id == MOTH:
        assert hebbsim.evaluate(RandomAgent(gym.make(env_id)), episodes=100).tracking < 0.01


def test_two_envs_with_one_seed_do_not_disturb_each_other_or_earlier_results():
    first, second = gym.make(MOTH), gym.make(MOTH)
    kept = [env.reset(seed=3)[0] for env in (first, second)]
    copy = kept[0].copy()
    for _ in range(5):
        ours, theirs = first.step([0.3, 0.1]), second.step([0.3, 0.1])
        assert ours[0].tolist() == theirs[0].tolist()
    assert kept[0].tolist() == copy.tolist()
    assert [type(value) for value in ours[1:4]] == [float, bool, bool]


@pytest.mark.parametrize(("limit", "truncations"), [(None, [1000]), (-1, [])])
def test_an_episode_is_truncated_after_1000_steps_unless_the_limit_is_off(limit, truncations):
    env = gym.make(MOTH, max_episode_steps=limit)
    env.reset(seed=0)
    assert [step for step in range(1, 1001) if any(env.step([0, 0])[2:4])] == truncations


@pytest.mark.parametrize(
    ("constants", "message"),
    [
        ({"eye_angel": 1}, "did you mean 'eye_angle'"),
        ({"reward": "chnge"}, "did you mean 'change'"),
        ({"sensor_noise": -1}, "sensor_noise must be at least 0"),
        ({"arena": float("nan")}, "arena must be a finite number"),
        ({"dt": 0.5}, "motor_time must be at least dt"),
    ],
)
def test_a_bad_constant_is_named(constants, message):
    with pytest.raises(ParameterError, match=message):
        gym.make(MOTH, **constants)


@pytest.mark.parametrize("action", [[np.nan, 0], [0, np.inf], [0], "left"])
def test_a_bad_action_is_refused_and_moves_nothing(action):
    env = posed(MOTH)
    before = env.state.source.copy()
    with pytest.raises(StepError, match="the action must"):
        env.step(action)
    assert env.state.source.tolist() == before.tolist()


@pytest.mark.parametrize("env_id", [MOTH, ARM])
@pytest.mark.parametrize("limit", [7, -1])
def test_the_native_vector_env_gives_the_bits_of_the_synchronous_one(env_id, limit):
    native, plain = (
        gym.make_vec(env_id, 3, vectorization_mode=mode, max_episode_steps=limit)
        for mode in (None, "sync")
    )
    assert type(native).__name__ == "VectorBodyEnv"
    np.testing.assert_equal(native.reset(seed=5), plain.reset(seed=5))
    native.action_space.seed(0)
    for _ in range(20):
        actions = native.action_space.sample()
        np.testing.assert_equal(native.step(actions), plain.step(actions))
