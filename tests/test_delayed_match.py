from collections import Counter
from itertools import pairwise

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from hebbsim.catalog import make_agent, make_env
from hebbsim.errors import ParameterError
from hebbsim.evaluation import evaluate

SHORT = {"trial_steps": 8, "stimulus_steps": 2, "delay_steps": 1, "response_steps": 2}


def trial(env, answers, seed=None):
    """What was seen before each answer, each reward, and whether each step terminated."""
    seen = [env.reset(seed=seed)[0]]
    steps = [env.step(np.float32([answer])) for answer in answers]
    observations, rewards, terminated, _, infos = zip(*steps, strict=True)
    assert not any(infos)
    return np.array([*seen, *observations[:-1]]), list(rewards), list(terminated)


def pairs(env, count, seed):
    found = []
    for index in range(count):
        env.reset(seed=None if index else seed)
        found.append((int(env.unwrapped.state.first), int(env.unwrapped.state.second)))
    return found


def test_a_trial_has_the_published_timing_and_targets():
    env, rewards_by_pair = gym.make("hebbsim/DelayedMatch-v0"), {}
    for index in range(4):
        seen, rewards, terminated = trial(env, [0.5] * 1000, seed=None if index else 0)
        first, second = seen[0].argmax(), seen[400].argmax()
        expected = np.zeros((1000, 2))
        expected[:200, first] = expected[400:600, second] = 1
        np.testing.assert_array_equal(seen, expected)
        assert rewards[:-1] == [0] * 999
        assert terminated == [False] * 999 + [True]
        rewards_by_pair["AB"[first] + "AB"[second]] = rewards[-1]
    assert rewards_by_pair == pytest.approx({"AA": -1.48, "AB": -0.48, "BA": -0.48, "BB": -1.48})


def test_only_the_last_answers_count_and_they_are_clipped():
    env = make_env("delayed-match", **SHORT)
    rewards = {trial(env, [1, -1, 1, -1, 1, -1, 0.25, 7], seed)[1][-1] for seed in range(8)}
    # Same: (1.23 + 1.98) / 2. Different: (0.73 + 0.02) / 2.
    assert sorted(rewards) == pytest.approx([-1.605, -0.375])


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 2**32))
def test_the_pairs_come_in_turn_from_a_start_that_the_seed_fixes(seed):
    env = make_env("delayed-match")
    found = pairs(env, 9, seed)
    numbers = [2 * first + second for first, second in found]
    assert set(np.diff(numbers) % 4) == {1}
    assert pairs(env, 9, seed) == found


def test_in_random_order_no_pair_predicts_the_next():
    found = pairs(make_env("delayed-match", order="random"), 1601, seed=0)
    successions = Counter(pairwise(found))
    assert len(successions) == 16
    assert all(65 < count < 135 for count in successions.values())


def test_the_reflex_answers_every_pair():
    score = evaluate(make_agent("reflex", make_env("delayed-match")), episodes=4)
    assert score.mean_return == pytest.approx(0, abs=1e-6)


def test_a_trial_too_short_for_its_parts_is_refused():
    with pytest.raises(ParameterError, match="take 1100 steps, and trial_steps is 1000"):
        make_env("delayed-match", delay_steps=500)


def test_it_passes_gymnasiums_checks():
    check_env(make_env("delayed-match").unwrapped, skip_render_check=True)


def test_the_scene_shows_each_stimulus_only_once_it_has_come():
    env = make_env("delayed-match", render_mode="rgb_array", **SHORT)
    pictures = []
    for index in range(4):
        env.reset(seed=None if index else 0)
        early = env.render().tobytes()
        for _ in range(8):
            env.step(np.float32([0]))
        pictures.append((early, env.render().tobytes()))
    assert [len(set(moment)) for moment in zip(*pictures, strict=True)] == [2, 4]
