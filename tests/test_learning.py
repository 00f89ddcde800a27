"""Rules learn, and their controls do not. The full figures are in benchmarks/learning.py."""

import gymnasium as gym
import numpy as np
import pytest
from hebbsim.agents import HebbianAgent
from kit import ARM, MOTH, ONE_SENSOR

import hebbsim

SEEDS = range(10)


def agents(env_id, life, **settings):
    return [HebbianAgent(gym.make(env_id), seed, **settings).learn(life) for seed in SEEDS]


def competent(group, make_env=None):
    return sum(hebbsim.evaluate(agent, make_env, episodes=5).competent for agent in group)


def with_shuffled_reward(env_id, seed):
    """Another agent's rewards, in a random order."""
    other = hebbsim.Probe("reward")
    HebbianAgent(gym.make(env_id), seed + 100).learn(3000, other)
    rewards = iter(np.random.default_rng(seed).permutation(other["reward"]))
    return gym.wrappers.TransformReward(gym.make(env_id), lambda _: next(rewards))


# Large random weights steer about one moth in three, and hardly any arm.
@pytest.mark.parametrize(("env_id", "luck"), [(MOTH, 6), (ARM, 1)])
def test_the_default_agent_learns_in_15_s_and_its_controls_do_not(env_id, luck):
    shuffled = [HebbianAgent(with_shuffled_reward(env_id, s), s).learn("60s") for s in SEEDS]
    assert competent(agents(env_id, "15s")) >= 8
    assert competent(agents(env_id, "15s", rate=0)) <= 3
    assert competent(shuffled, lambda: gym.make(env_id)) <= luck


@pytest.mark.parametrize("env_id", [MOTH, ARM])
def test_noise_falls_with_skill_and_returns_until_damage_is_overcome(env_id):
    def noise(group, life):
        probes = [hebbsim.Probe("exploration") for _ in group]
        for agent, probe in zip(group, probes, strict=True):
            agent.learn(life, probe)
        return np.median([probe["exploration"][:, 0].mean() for probe in probes])

    group = agents(env_id, 0)
    newborn, _, skilled = noise(group, "1s"), noise(group, "49s"), noise(group, "10s")
    for agent in group:
        agent.change("swap-sensors:left,right")
    assert competent(group) == 0
    assert newborn > 2 * skilled and noise(group, "10s") > 1.25 * skilled
    assert competent([agent.learn("50s") for agent in group]) >= 9


def test_the_one_sensor_moth_is_learned_but_not_with_no_memory():
    assert competent(agents(ONE_SENSOR, "10min")) >= 6
    assert competent(agents(ONE_SENSOR, "10min", change_gain=0, feedback=0, readout=0)) == 0


def test_the_classic_rule_learns_and_without_balancing_runs_away():
    balanced = agents(MOTH, "60s", rule="classic")
    assert competent(balanced) >= 7
    assert competent(agents(MOTH, "60s", rule="classic", rate=0, decay_rate=0)) <= 3
    unbalanced = HebbianAgent(gym.make(MOTH), rule="classic", balancing="none").learn("1h")
    assert any("run away" in finding for finding in unbalanced.diagnose())
    assert not balanced[0].diagnose()


def test_saturated_and_silent_motors_are_diagnosed():
    for bias, finding in ((1e3, "saturated"), (-1e3, "silent")):
        agent = HebbianAgent(gym.make(MOTH), rate=0)
        agent.variables["bias"][0] = bias
        assert any(finding in text and "1 of the 2" in text for text in agent.learn(99).diagnose())
