"""One seed gives the same bits, however the life is run."""

import gymnasium as gym
import numpy as np
import pytest
from hebbsim.agents import HebbianAgent
from hebbsim.envs.moth import MothEnv
from hypothesis import given
from hypothesis import strategies as st
from kit import ARM, MOTH, differences, snapshot

import hebbsim
from hebbsim.loops import FusedLoop, GymLoop

STEPS = 2300


def fused(env_id=MOTH, seed=4, steps=STEPS):
    agent = HebbianAgent(gym.make(env_id), seed=seed)
    assert isinstance(agent.runner.loop, FusedLoop)
    return agent.learn(steps)


def test_another_seed_gives_another_life():
    assert "policy.weights" in differences(fused(seed=4), fused(seed=5))


@pytest.mark.parametrize("env_id", [MOTH, ARM])
def test_through_gymnasium(env_id):
    agent = HebbianAgent(gym.Wrapper(gym.make(env_id)), seed=4)
    assert isinstance(agent.runner.loop, GymLoop)
    assert not differences(agent.learn(STEPS), fused(env_id))


def test_driving_the_loop_yourself_and_then_handing_it_back():
    env = gym.make(MOTH)
    agent = HebbianAgent(env, seed=4)
    observation, _ = env.reset(seed=4)
    for _ in range(1200):
        observation, reward, terminated, truncated, info = env.step(agent.act(observation))
        agent.observe(reward, observation, terminated, truncated, info)
        if truncated:
            observation, _ = env.reset()
    assert not differences(agent.learn(STEPS - 1200), fused())


@given(st.lists(st.sampled_from([0, 1, 7, 250, 999, 1000, 1001]), max_size=5), st.booleans())
def test_in_many_calls_with_evaluation_between(calls, wrapped):
    env = gym.make(MOTH)
    agent = HebbianAgent(gym.Wrapper(env) if wrapped else env, seed=4)
    for steps in calls:
        agent.learn(steps)
        hebbsim.evaluate(agent, lambda: gym.make(MOTH), episodes=1)
        agent.predict(env.observation_space.sample(), deterministic=False)
    assert not differences(agent, fused(steps=sum(calls)))


def test_with_someone_else_using_the_env_between_calls():
    agent = fused(steps=700)
    agent.env.reset(seed=99)
    agent.env.step([1, 1])
    assert not differences(agent.learn(STEPS - 700), fused())


@pytest.mark.parametrize("env_id", [MOTH, ARM])
@pytest.mark.parametrize("pause", [0, 1, 1000, 1234])
def test_across_save_and_load(tmp_path, env_id, pause):
    fused(env_id, steps=pause).save(tmp_path / "agent.npz")
    for env in (None, gym.make(env_id), gym.Wrapper(gym.make(env_id))):
        loaded = HebbianAgent.load(tmp_path / "agent.npz", env)
        assert not differences(loaded.learn(STEPS - pause), fused(env_id))


def test_the_time_limit_is_kept_in_step_with_a_fused_run():
    agent = fused(steps=1998)
    assert [agent.env.step([0, 0])[3] for _ in range(2)] == [False, True]


def test_neither_a_wrapper_nor_an_overridden_step_is_skipped():
    class Punishing(MothEnv):
        def step(self, action):
            observation, _, *rest = super().step(action)
            return observation, -7.0, *rest

    for env in (Punishing(), gym.wrappers.TransformReward(gym.make(MOTH), lambda _: -7.0)):
        assert HebbianAgent(env).learn(5).variables["reward"] == -7.0


def test_predict_is_what_evaluation_scores_and_changes_nothing():
    agent = fused()
    before, env = snapshot(agent), gym.make(MOTH)
    observation, state, total = env.reset(seed=8)[0], None, 0.0
    for _ in range(1000):
        action, state = agent.predict(observation, state)
        observation, reward, *_ = env.step(action)
        total += reward
    assert agent.run_frozen(gym.make(MOTH), 8, 1, 1000).returns == total
    assert not differences(agent, before)


def test_a_batch_is_predicted_as_its_rows_are_and_episode_start_clears_one():
    agent = fused()
    first, second = np.random.default_rng(0).random((2, 3, 2), np.float32) * 0.01 + 0.5
    _, state = agent.predict(first)
    actions, _ = agent.predict(second, state, episode_start=np.array([False, True, False]))
    carried = agent.predict(second[0], agent.predict(first[0])[1])[0]
    assert actions[0].tolist() == carried.tolist() != agent.predict(second[0])[0].tolist()
    assert actions[1].tolist() == agent.predict(second[1])[0].tolist()


def test_traces_do_not_leak_across_episodes():
    agents = [fused(steps=1000), fused(steps=1000)]
    agents[0].variables["traces"][:] = agents[0].variables["rule.credit"][:] = 5.0
    assert not differences(*(agent.learn(1) for agent in agents))
