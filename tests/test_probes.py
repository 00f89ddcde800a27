import gymnasium as gym
import numpy as np
import pytest
from hebbsim.agents import HebbianAgent
from kit import MOTH, differences

from hebbsim import Probe
from hebbsim.errors import ParameterError

NAMES = ("rates", "traces", "modulator", "weights", "body.position")


@pytest.mark.parametrize("wrap", [lambda env: env, gym.Wrapper])
def test_a_probe_holds_what_stepping_by_hand_would_show_and_changes_nothing(wrap):
    probe, probed = Probe(*NAMES, every=7), HebbianAgent(wrap(gym.make(MOTH)))
    probed.learn(10, probe).learn(25, [probe])
    stepped = HebbianAgent(gym.make(MOTH))
    assert probe.steps.tolist() == [7, 14, 21, 28, 35]
    for row in range(5):
        variables = stepped.learn(7).variables
        for name in NAMES:
            np.testing.assert_array_equal(probe[name][row], variables[name])
    assert not differences(probed, stepped)


def test_a_probe_keeps_every_sample_over_many_slices():
    probe = Probe("weights", "episode_steps")
    agent = HebbianAgent(gym.make(MOTH)).learn(5000, probe)
    assert probe["episode_steps"].tolist() == [*range(1, 1001)] * 5
    np.testing.assert_array_equal(probe["weights"][-1], agent.weights)


def test_an_unknown_variable_or_too_much_data_is_refused_before_the_first_step():
    agent = HebbianAgent(gym.make(MOTH))
    with pytest.raises(ParameterError, match="did you mean 'weights'"):
        agent.learn(10, Probe("weigths"))
    with pytest.raises(ParameterError, match="raise `every`"):
        agent.learn(10**8, Probe("weights"))
    assert agent.steps == 0
