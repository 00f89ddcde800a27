"""The compiled baselines and the presets. Each new size is compiled, so there are few."""

import json
import runpy
import tomllib
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hebbsim.agents import BackpropAgent, SupervisedAgent

import hebbsim
from hebbsim import catalog
from hebbsim.cli import main
from hebbsim.cli.options import Settings
from hebbsim.errors import DivergenceError, ParameterError

ROOT = Path(__file__).parents[1]
SMALL = {"neurons": 16, "layers": 1}


def tuned(name, seed=0, **settings):
    preset, env = catalog.preset(name, "arm")
    return catalog.make_agent(name, catalog.make_env("arm", **env), seed, **preset | settings)


def tracking(agents):
    return np.median([hebbsim.evaluate(agent, episodes=3).tracking for agent in agents])


class Corridor(gym.Env):
    """Two sensors, and one choice of two. Action 1 pays 1, and the episode ends as asked."""

    observation_space, action_space = gym.spaces.Box(-1, 1, (2,)), gym.spaces.Discrete(2)

    def __init__(self, ending):
        self.ending = ending

    def reset(self, *, seed=None, options=None):
        return np.zeros(2, np.float32), {}

    def step(self, action):
        ends = self.ending == "terminated", self.ending == "truncated"
        return np.zeros(2, np.float32), float(action), *ends, {}


def test_backprop_learns_the_arm_and_recovers_unless_its_rate_is_zero():
    agents = [tuned("backprop", seed).learn("60s") for seed in range(7)]
    assert tracking(agents) > 0.8
    assert tracking(tuned("backprop", seed, actor_rate=0).learn("60s") for seed in range(7)) < 0.2
    for agent in agents:
        agent.change("reverse-motors")
    assert tracking(agents) < 0.2
    assert tracking(agent.learn("5min") for agent in agents) > 0.6


def test_supervised_learns_the_reflex_and_is_as_wrong_as_it_when_the_body_changes():
    agents = [tuned("supervised", seed) for seed in range(3)]
    assert tracking(agents) < 0.2
    assert tracking(agent.learn("60s") for agent in agents) > 0.8
    for agent in agents:
        agent.change("swap-sensors:left,right")
    assert tracking(agent.learn("60s") for agent in agents) < 0.2
    with pytest.raises(DivergenceError):
        tuned("supervised", rate=100).learn(3000)


@pytest.mark.parametrize("ending, value", [("terminated", 1), ("truncated", 2)])
def test_it_learns_a_choice_and_looks_past_truncation_but_not_termination(ending, value):
    agent = BackpropAgent(Corridor(ending), gamma=0.5, critic_rate=0.05, **SMALL).learn(1500)
    assert agent.predict(np.zeros(2))[0] == 1
    learner = agent.stepper.brain.learner
    estimate = learner.critic.signals.above.outputs[0] * learner.usual_return
    assert estimate == pytest.approx(value, rel=0.1)


def test_the_compiled_steps_match_pytorch():
    pytest.importorskip("torch")
    check = runpy.run_path(str(ROOT / "benchmarks" / "backprop_speed.py"))["check"]
    env = catalog.make_env("moth", max_episode_steps=12)
    assert check(BackpropAgent(env, **SMALL)) < 1e-3


@pytest.mark.parametrize("name", ["backprop", "supervised"])
def test_a_life_is_the_same_through_a_checkpoint(name, tmp_path):
    whole, cut = tuned(name, 3), tuned(name, 3)
    for agent in (whole, cut):
        agent.change("silence=0.25@400")
    cut.learn(700).save(tmp_path / "cut.npz")
    resumed = hebbsim.Agent.load(tmp_path / "cut.npz").learn(800)
    np.testing.assert_equal(resumed.stored(), whole.learn(1500).stored())
    assert whole.stepper.brain.policy.network.alive.mean() == 0.75


def test_rates_change_in_mid_life_and_sizes_do_not():
    agent = tuned("backprop").learn(100)
    agent.set(actor_rate=0)
    weights = agent.variables["layer0.weights"].copy()
    np.testing.assert_equal(agent.learn(100).variables["layer0.weights"], weights)
    with pytest.raises(ParameterError, match="neurons cannot change"):
        agent.set(neurons=8)
    with pytest.raises(ParameterError, match="did you mean 'gamma'"):
        agent.set(gama=0.5)
    with pytest.raises(ParameterError, match="needs a body with a reflex"):
        SupervisedAgent(gym.make("CartPole-v1"))


def test_every_baseline_has_a_valid_preset_for_both_bodies():
    tables = tomllib.loads((ROOT / "agents" / "presets.toml").read_text("utf-8"))
    for name in ("backprop", "supervised", "ppo", "sac", "recurrent-ppo"):
        assert set(tables[name]) >= {"moth", "arm"}
        for body in tables[name]:
            settings, env = catalog.preset(name, body)
            assert catalog.preset(name, catalog.env_id(body)) == (settings, env)
            catalog.agent_class(name).Options(**settings)
            catalog.make_env(body, **env)
    assert catalog.preset("ppo", "CartPole-v1") == catalog.preset("random", "moth") == ({}, {})


def test_the_users_settings_lie_over_the_preset(tmp_path):
    preset, env = catalog.preset("backprop", "arm")
    merged = Settings.parse(["gamma=0.123", "env.reward=heat"]).over_preset("backprop", "arm")
    assert (merged.agent, merged.env) == (preset | {"gamma": 0.123}, {"reward": "heat"})
    assert Settings.parse(["preset=none"]).over_preset("backprop", "arm") == Settings()
    train = ["train", "arm", "--agent", "backprop", "--steps", "10", "--set", "gamma=0.123"]
    assert main([*train, "--out", str(tmp_path)]) == 0
    config = json.loads((tmp_path / "config.json").read_text())
    assert config["settings"].items() >= merged.agent.items()
    assert config["env"]["constants"].items() >= env.items()
