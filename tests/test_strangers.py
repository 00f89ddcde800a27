"""What users of Gymnasium and Stable-Baselines3, and of other systems, expect to work."""

import os
import pickle
import subprocess
import sys
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from hebbsim.agents import HebbianAgent, ReflexAgent
from kit import MOTH, differences

import hebbsim
from hebbsim.errors import FileError, ParameterError

make_moth = partial(gym.make, MOTH)


def test_an_env_survives_pickling_in_mid_episode_and_its_spec_survives_json():
    env, action = make_moth(source_speed=0.3), np.ones(2, np.float32)
    env.reset(seed=0)
    env.step(action)
    sent, remade = pickle.loads(pickle.dumps(env)), gym.make(EnvSpec.from_json(env.spec.to_json()))
    remade.reset(seed=0)
    remade.step(action)
    expected = env.step(action)[0]
    assert all((other.step(action)[0] == expected).all() for other in (sent, remade))


def test_a_model_from_elsewhere_is_scored_on_the_episodes_that_our_agents_meet():
    reflex = ReflexAgent(make_moth())

    class Model:
        predict = staticmethod(reflex.predict)

    assert hebbsim.evaluate(Model(), make_moth, 1) == hebbsim.evaluate(reflex, episodes=1)
    with pytest.raises(ParameterError, match="make_env must be a function"):
        hebbsim.evaluate(Model())


def test_stable_baselines3_trains_on_our_envs_and_evaluates_our_agents():
    sb3 = pytest.importorskip("stable_baselines3")
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    model = sb3.PPO("MlpPolicy", make_vec_env(MOTH, 2), n_steps=32, seed=0).learn(64)
    assert hebbsim.evaluate(model, make_moth, 1, max_steps=300).tracking is not None
    assert model.num_timesteps == 64
    agent, twin = (HebbianAgent(make_moth()).learn(100) for _ in range(2))
    envs = make_vec_env(MOTH, 2, env_kwargs={"max_episode_steps": 50})
    assert evaluate_policy(agent, envs, 2, return_episode_rewards=True)[1] == [50, 50]
    assert not differences(agent, twin)


def test_the_list_prints_to_a_pipe_that_has_no_greek_letters():
    variables = os.environ | {"PYTHONIOENCODING": "cp1252"}  # as on Windows
    command = [sys.executable, "-m", "hebbsim", "list", "classic"]
    assert b"?w = rate" in subprocess.check_output(command, env=variables)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_saving_does_not_replace_what_is_not_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(FileError, match="not a regular file"):
        ReflexAgent(make_moth()).save(pipe)
    assert pipe.is_fifo()


def test_read_only_arrays_serve_as_observations_and_actions():
    def frozen(values):
        return np.frombuffer(np.float32(values).tobytes(), np.float32)

    env, agent = make_moth(), HebbianAgent(make_moth())
    action = agent.act(observation := frozen(env.reset(seed=0)[0]))
    next_observation, reward, *_ = env.step(frozen(action))
    agent.observe(reward, frozen(next_observation))
    assert (agent.predict(observation)[0] == agent.predict(observation.copy())[0]).all()


def test_with_nowhere_to_keep_compiled_code_a_body_still_steps(tmp_path):
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    script = f"import gymnasium as gym; print(gym.make('hebbsim:{MOTH}').reset(seed=0)[0])"
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | nowhere)
    assert printed.decode().strip() == str(make_moth().reset(seed=0)[0])
