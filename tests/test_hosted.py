"""Learners with training loops of their own: Stable-Baselines3's, and a user's."""

import gc
import json
import random
import sys
import threading
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hebbsim.agents.hosted import HostedAgent
from hebbsim.agents.own import as_agent

import hebbsim
from hebbsim import catalog
from hebbsim.cli import main
from hebbsim.errors import FileError, HebbsimError, ParameterError, SpaceError, StepError

OWN = f"{Path(__file__).parents[1] / 'examples' / 'own_agent.py'}:HillClimber"
_SMALL = {"neurons": 16, "layers": 1, "batch_size": 32, "learning_rate": 0.01}
SETTINGS = {
    "ppo": _SMALL | {"n_steps": 32, "n_epochs": 2},
    "recurrent-ppo": _SMALL | {"n_steps": 32, "n_epochs": 2},
    "sac": _SMALL | {"learning_starts": 20, "train_freq": 4, "buffer_size": 60},
    OWN: {"trial_steps": 10},
}
every_agent = pytest.mark.parametrize("name", SETTINGS, ids=lambda name: name.rpartition(":")[2])


def make(name, env=None, seed=0, **settings):
    if name != OWN:
        pytest.importorskip("sb3_contrib")
    env = env or catalog.make_env("moth", max_episode_steps=50)
    return catalog.make_agent(name, env, seed, **SETTINGS[name] | settings)


def differ(first, second):
    return any(not np.array_equal(first[n], second[n]) for n in first if n.startswith("model."))


class Idle:
    def __init__(self, env, seed):
        self.env = env

    def learn(self, total_timesteps):
        pass

    def predict(self, observation, **_):
        return np.zeros(2, np.float32), None


@every_agent
def test_a_life_is_the_same_however_it_is_cut_and_whatever_happens_between(name):
    whole, cut, other = make(name).learn(100), make(name), make(name, seed=1)
    assert differ(whole.stored(), cut.stored())
    for age in (1, 31, 32, 50, 77, 100):
        assert cut.learn(age - cut.steps).steps == age
        other.learn(7)
        random.seed(age)
        hebbsim.evaluate(cut, episodes=1)
    np.testing.assert_equal(cut.stored(), whole.stored())
    assert cut.tally.episodes == 2


def test_ppo_learns_as_soon_as_a_rollout_is_full_and_leaves_global_generators_alone():
    torch = pytest.importorskip("torch")
    states = torch.get_rng_state(), random.getstate()
    agent = make("ppo")
    born = {name: values.copy() for name, values in agent.stored().items()}
    assert not differ(born, agent.learn(31).stored())
    assert differ(born, agent.learn(1).stored())
    assert torch.equal(states[0], torch.get_rng_state()) and states[1] == random.getstate()
    assert torch.get_num_threads() == 1


@every_agent
def test_a_checkpoint_keeps_all_that_was_learned_and_goes_on(name, tmp_path):
    agent = make(name)
    agent.change("swap-sensors@70")
    agent.learn(100).save(tmp_path / "agent.npz")
    loaded = catalog.agent_class(name).load(tmp_path / "agent.npz")
    np.testing.assert_equal(loaded.stored(), agent.stored())
    assert hebbsim.evaluate(loaded, episodes=2) == hebbsim.evaluate(agent, episodes=2)
    assert differ(agent.stored(), loaded.learn(40).stored())
    assert loaded.steps == loaded.stack.changed.clock == 140


@pytest.mark.parametrize("name", ["ppo", "sac", "recurrent-ppo"])
def test_the_compiled_policy_acts_as_the_librarys_own(name):
    agent = make(name).learn(100)
    twin, states = agent.frozen_policy(), [None, None]
    for observations in np.random.default_rng(0).random((10, 3, 2), np.float32):
        theirs, states[0] = agent.predict(observations, states[0])
        ours, states[1] = twin.predict(observations, states[1])
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
    slow = HostedAgent.run_frozen(agent, catalog.make_env("moth", reward="heat"), 5, 2, 270)
    fast = agent.run_frozen(catalog.make_env("moth", reward="heat"), 5, 2, 270)
    assert slow == pytest.approx(fast, rel=1e-3)


def test_ppo_learns_a_discrete_choice_and_again_when_it_changes():
    class Lever(gym.Env):
        observation_space = gym.spaces.Dict(light=gym.spaces.Discrete(2))
        action_space, paying = gym.spaces.Discrete(2, start=5), 6

        def reset(self, *, seed=None, options=None):
            return {"light": 1}, {}

        def step(self, action):
            return {"light": 1}, float(action == self.paying), True, False, {}

    agent = make("ppo", Lever(), learning_rate=0.003, ent_coef=1.0)
    for paying, steps in ((6, 192), (5, 768)):
        Lever.paying = paying
        assert agent.learn(steps).predict({"light": 1})[0] == paying
        assert hebbsim.evaluate(agent, Lever).mean_return == 1
    with pytest.raises(SpaceError, match="sac needs continuous"):
        make("sac", Lever())


def test_it_meets_the_source_that_any_agent_meets_and_can_be_probed():
    probes = [hebbsim.Probe("body.source", "on_target", "episode_steps", every=3) for _ in range(2)]
    make(OWN, seed=4).learn(70, probes[0]).learn(50, probes[0])
    catalog.make_agent("random", catalog.make_env("moth", max_episode_steps=50), 4).learn(
        120, probes[1]
    )
    for name in ("body.source", "episode_steps"):
        np.testing.assert_equal(probes[0][name], probes[1][name])


def test_stop_ends_a_long_run_and_the_thread_ends_with_the_agent():
    gc.collect()
    threads, agent = threading.active_count(), make(OWN)
    assert 0 < agent.learn("1000h", stop=lambda: True).steps < 10**6
    assert threading.active_count() == threads + 1
    del agent
    gc.collect()
    assert threading.active_count() == threads


def test_a_bad_step_is_named_and_learning_can_go_on():
    rewards = iter([0.0] * 4 + [np.nan] + [0.0] * 99)
    env = gym.wrappers.TransformReward(catalog.make_env("moth"), lambda _: next(rewards))
    agent = make(OWN, env)
    with pytest.raises(StepError, match="step 5: the reward is nan"):
        agent.learn(10)
    assert agent.learn(10).steps == 14


def test_mistakes_are_explained_in_a_line(tmp_path):
    env = catalog.make_env("moth")
    idle = as_agent(Idle)(env)
    with pytest.raises(StepError, match="without stepping"):
        idle.learn(5)
    idle.save(tmp_path / "idle.npz")
    with pytest.raises(FileError, match="state_dict"):
        as_agent(Idle).load(tmp_path / "idle.npz")
    with pytest.raises(ParameterError, match="cannot be silenced"):
        idle.change("silence=0.5")
    with pytest.raises(HebbsimError, match="failed after step 0: ZeroDivisionError"):
        make(OWN, trial_steps=0).learn(5)
    for name, cause in {
        "hebian:classic": "did you mean 'hebbian'",
        "json:JSONDecoder": "learn and predict",
        "hebbsim:Agent": "must define",
        OWN + "s": "did you mean 'HillClimber'",
    }.items():
        with pytest.raises(ParameterError, match=cause):
            catalog.make_agent(name, env)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    with pytest.raises(HebbsimError, match=r'pip install "\.\[sb3\]"'):
        catalog.make_agent("ppo", catalog.make_env("moth"))


def test_an_agent_subclass_is_not_mistaken_for_its_parent(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from hebbsim.agents import RandomAgent\nclass Mine(RandomAgent): ..."
    )
    agent = catalog.make_agent(f"{tmp_path / 'mine.py'}:Mine", catalog.make_env("moth"))
    assert agent.learn(10).name == "Mine"


@pytest.mark.parametrize("name", [OWN, "stable_baselines3:A2C"], ids=["file", "module"])
def test_an_own_agent_through_the_commands(name, tmp_path, capsys):
    more = [] if name == OWN else ["--set", "policy=MlpPolicy"]
    if more:
        pytest.importorskip("stable_baselines3")
    train = ["train", "moth", "--agent", name, "--out", str(tmp_path), "--episodes", "1", *more]
    assert main([*train, "--set", "env.max_episode_steps=260", "--steps", "40", "--json"]) == 0
    trained = json.loads(capsys.readouterr().out)
    evaluate = ["evaluate", str(tmp_path), "--episodes", "1", "--json"]
    assert main(evaluate) == 2
    assert "supply its class yourself" in capsys.readouterr().err
    assert main([*evaluate, "--agent", name]) == 0
    assert json.loads(capsys.readouterr().out)["return"] == trained["return"]
    assert main([*train, "--steps", "60", "--resume", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["steps"] == 60
