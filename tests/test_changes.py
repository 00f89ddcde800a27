import gymnasium as gym
import numpy as np
import pytest
from hebbsim.agents import HebbianAgent, ReflexAgent
from hypothesis import given
from hypothesis import strategies as st
from kit import MOTH, Scripted, box, differences

import hebbsim
from hebbsim import Change, Changed
from hebbsim.errors import ParameterError, SpaceError
from hebbsim.loops import FusedLoop

EXAMPLES = [
    "swap-sensors:left,right",
    "kill-sensors:0",
    "delay-sensors=0.2s",
    "swap-motors",
    "reverse-motors:turn",
    "weaken-motors=0.3",
    "delay-reward=7",
    "silence=0.5",
]


def counted(change, steps=4):
    """What passes through `change` when sensors read (t, 10 + t) and the reward is t."""
    inner = Scripted(
        box(2, 0.0, 99.0),
        gym.spaces.Box(np.float32([0, -4]), np.float32([10, 4])),
        observe=lambda step: np.float32([step, 10 + step]),
        reward=lambda step, _: float(step),
    )
    env = Changed(gym.wrappers.TimeLimit(inner, steps), change)
    env.reset()
    observations, rewards, *_ = zip(
        *(env.step(np.float32([10, 2])) for _ in range(steps)), strict=True
    )
    return np.array(observations).tolist(), np.array(inner.actions).tolist(), list(rewards)


def test_sensor_changes_worked_by_hand():
    assert counted("swap-sensors@2")[0] == [[1, 11], [2, 12], [13, 3], [14, 4]]
    assert counted("kill-sensors:1@1")[0] == [[1, 11], [2, 0], [3, 0], [4, 0]]
    assert counted("delay-sensors:0=2")[0] == [[0, 11], [0, 12], [1, 13], [2, 14]]
    assert counted(["swap-sensors@1", "swap-sensors@2"])[0] == [[1, 11], [12, 2], [3, 13], [4, 14]]


def test_motor_changes_act_on_the_command_about_the_middle_of_each_range():
    assert counted("swap-motors@1")[1][:2] == [[10, 2], [7.5, 4]]
    assert counted("reverse-motors")[1][0] == [0, -2]
    assert counted("weaken-motors:0=0.2")[1][0] == [6, 2]


def test_a_delayed_reward_comes_late_and_none_of_it_is_lost():
    assert counted("delay-reward=2", steps=5)[2] == [0, 0, 1, 2, 3 + 4 + 5]


@given(
    st.lists(st.tuples(st.sampled_from(EXAMPLES), st.sampled_from([0, 1, 300, 1000])), max_size=3),
    st.sampled_from([0, 299, 300, 303, 1000]),
)
def test_the_fused_path_gymnasium_and_a_reloaded_agent_agree(tmp_path_factory, timed, pause):
    changes = [f"{text}@{at}" for text, at in timed]
    fused = HebbianAgent(Changed(gym.make(MOTH), changes), seed=2)
    assert isinstance(fused.runner.loop, FusedLoop)
    path = tmp_path_factory.mktemp("changes") / "agent.npz"
    fused.learn(pause).save(path)
    fused.learn(1100 - pause)
    plain = HebbianAgent(gym.Wrapper(Changed(gym.make(MOTH), changes)), seed=2).learn(1100)
    assert not differences(fused, plain)
    assert not differences(fused, HebbianAgent.load(path).learn(1100 - pause))


@pytest.mark.parametrize("text", EXAMPLES)
def test_each_change_alters_a_life_and_survives_its_text_form(text):
    untouched, changed = (HebbianAgent(gym.make(MOTH)).learn(100) for _ in range(2))
    changed.change(text)
    assert "policy.weights" in differences(untouched.learn(100), changed.learn(100))
    assert changed.variables["episode_steps"] == 200
    assert Change.parse(str(Change.parse(text))) == Change.parse(text)


def test_evaluation_sees_the_changes_in_effect_whatever_the_agent():
    agent = ReflexAgent(Changed(gym.make(MOTH), Change("swap-sensors", at="2s")))
    assert hebbsim.evaluate(agent.learn(99)).tracking > 0.95
    assert hebbsim.evaluate(agent.learn(1)).tracking < 0.05


def test_silenced_neurons_stop_firing_and_learning_until_they_are_let_go():
    agent = HebbianAgent(gym.make(MOTH)).learn(50)
    agent.change("silence=0.4")
    silenced, before = agent.variables["alive"] == 0, agent.weights.copy()
    agent.learn(50)
    assert (silenced.sum(), silenced[:2].any()) == (12, False)
    assert not agent.variables["rates"][silenced].any()
    assert ((agent.weights == before).all(axis=0) == silenced).all()
    agent.change("silence=0")
    assert agent.learn(5).variables["rates"].all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("swap-sensor", "did you mean 'swap-sensors'"),
        ("kill-sensors:lefft", "did you mean 'left'"),
        ("kill-sensors:2", "sensor must be at most 1"),
        ("swap-motors:turn", "takes two targets"),
        ("swap-motors:0,turn", "names one motor twice"),
        ("weaken-motors", "needs an amount"),
        ("silence=1.5", "must be at most 1"),
        ("delay-reward=1h", "must be at most 500"),
        ("swap-motors@soon", "must be steps"),
        ("swap-motors@3", "lies in the past"),
    ],
)
def test_a_bad_change_is_named_and_leaves_the_env_alone(text, message):
    agent = HebbianAgent(gym.make(MOTH)).learn(5)
    with pytest.raises(ParameterError, match=message):
        agent.change(text)
    assert not isinstance(agent.env, Changed)


def test_a_change_needs_a_box_only_on_its_own_side():
    assert Changed(gym.make("CartPole-v1"), "kill-sensors:1,3").reset(seed=0)[0][1] == 0
    with pytest.raises(SpaceError, match=r"needs a Box.*Discrete"):
        Changed(gym.make("CartPole-v1"), "reverse-motors")
