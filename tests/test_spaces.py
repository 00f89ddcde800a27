import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, iterate
from hebbsim.agents import HebbianAgent
from hypothesis import given
from hypothesis import strategies as st
from kit import MOTH, Scripted, box, differences, snapshot

from hebbsim.errors import SpaceError, StepError
from hebbsim.spaces import Motors, Sensors

RULE = HebbianAgent(gym.make(MOTH)).rule  # with the moth's sizes, it needs no compiling of its own
LEAVES = st.sampled_from(
    [
        spaces.Box(-3.0, 10.0, (2, 2)),
        spaces.Box(0.0, np.inf, (1,), np.float64),
        spaces.Box(-np.inf, np.inf, ()),
        spaces.Box(np.array([-np.inf, 1e-9, 5]), np.array([-2, 2e-9, 5]), dtype=np.float64),
        spaces.Box(0, 255, (3,), np.uint8),
        spaces.Box(-2, 2, (2,), np.int64),
        spaces.Box(0, 1, (2,), np.bool_),
        spaces.Discrete(3, start=-1),
        spaces.Discrete(1),
        spaces.MultiDiscrete([[2, 3], [4, 1]], start=[[5, 0], [-2, 1]]),
        spaces.MultiBinary([2, 2]),
    ]
)
SPACES = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3).map(spaces.Tuple)
        | st.dictionaries(st.sampled_from("abc"), inner, min_size=1).map(spaces.Dict)
    ),
    max_leaves=4,
)


@given(SPACES, st.integers(0, 1000))
def test_an_observation_reads_as_gymnasium_flattens_it_alone_or_in_a_batch(space, seed):
    sensors, batched = Sensors(space), batch_space(space, 3)
    batched.seed(seed)
    batch, rows = batched.sample(), np.empty((3, sensors.size))
    assert sensors.batch_shape(batch) == (3,)
    sensors.read(batch, rows)
    for observation, row in zip(iterate(batched, batch), rows, strict=True):
        alone = np.empty(sensors.size)
        sensors.read(observation, alone)
        assert alone.tolist() == row.tolist() == spaces.flatten(space, observation).tolist()


@pytest.mark.filterwarnings("ignore:.*Casting input x")
@given(SPACES, st.data())
def test_every_command_gives_an_action_in_the_space(space, data):
    motors = Motors(space)
    numbers = st.lists(st.floats(-1, 1, width=32), min_size=motors.size, max_size=motors.size)
    commands = np.array(data.draw(numbers), np.float32)
    assert motors.action(commands) in space
    assert motors.action(np.stack([commands] * 2)) in batch_space(space, 2)


@pytest.mark.parametrize(
    ("space", "commands", "action"),
    [
        (box(3, -3.0, 10.0), [-1, 0, 1], [-3, 3.5, 10]),
        (box(2, -np.inf, np.inf), [0, np.tanh(1.5)], [0, 1.5]),
        (box(2, -3.4e38, 3.4e38), [0, np.tanh(1.5)], [0, 1.5]),
        (box(4, 0, 2, np.int32), [-1, -0.34, -0.32, 0.34], [0, 0, 1, 2]),
        (spaces.Discrete(3, start=4), [0.1, -1, 0.2], 6),
        (spaces.MultiDiscrete([2, 2], start=[1, -1]), [1, 0, 0, 1], [1, 0]),
    ],
)
def test_commands_worked_by_hand(space, commands, action):
    assert Motors(space).action(np.array(commands, np.float32)) == pytest.approx(action, abs=1e-5)


def test_an_agent_learns_each_part_of_a_nested_action_from_a_nested_observation():
    cue = spaces.Dict(side=spaces.Discrete(2, start=7), clutter=spaces.Tuple([box(1, 0, 1e6)]))
    choice = spaces.Tuple([spaces.Discrete(2, start=-1), spaces.MultiBinary(1), box(1, 10.0, 20.0)])

    def score(side, action):
        wanted = (-1, 1, 10.0) if side == 7 else (0, 0, 20.0)
        hits = int(action[0] == wanted[0]) + int(action[1][0] == wanted[1])
        return hits - abs(action[2][0] - wanted[2]) / 10

    def observe(step):
        return cue.sample() | {"side": 7 + step // 3 % 2}

    cue.seed(0)
    env = Scripted(
        cue, choice, observe, lambda step, action: score(7 + (step - 1) // 3 % 2, action)
    )
    prompt = {"discount": 0.5, "trace_time": 0.02, "critic_time": 0.02}  # the reward comes at once
    agent = HebbianAgent(env, neurons=32, **prompt).learn(3000)
    assert all(action in choice for action in env.actions[::50])
    for step in (0, 3):
        assert score(7 + step // 3, agent.predict(observe(step))[0]) > 1.7


@pytest.mark.parametrize(
    ("sensor_scale", "reward_scale", "top"),
    [(2.0**-100, 2.0**400, 1), (2.0**-100, 2.0**400, np.inf), (2.0**600, 2.0**-400, np.inf)],
)
def test_the_scale_of_observations_and_rewards_changes_nothing(sensor_scale, reward_scale, top):
    def weights(sensor_scale, reward_scale):
        env = gym.wrappers.TransformObservation(
            gym.wrappers.TransformReward(gym.make(MOTH), lambda reward: reward * reward_scale),
            lambda observation: observation.astype(np.float64) * sensor_scale,
            box(2, 0, top * sensor_scale, np.float64),
        )
        return HebbianAgent(env).learn(300).weights

    np.testing.assert_array_equal(weights(sensor_scale, reward_scale), weights(1.0, 1.0))


def test_sensors_in_unlike_units_are_compared_by_their_declared_ranges():
    low, span = np.array([-3.0, 100.0]), np.array([0.5, 64.0])
    space = spaces.Box(low, low + span, dtype=np.float64)
    unlike = gym.wrappers.TransformObservation(gym.make(MOTH), lambda x: low + span * x, space)
    weights = (HebbianAgent(env).learn(20).weights for env in (unlike, gym.make(MOTH)))
    np.testing.assert_allclose(*weights, atol=1e-4)


def test_sensors_with_no_bounds_are_compared_by_the_ranges_seen_so_far():
    def weights(offset, scale):
        space = box(2, -np.inf, np.inf, np.float64)
        env = gym.wrappers.TransformObservation(gym.make(MOTH), lambda x: offset + scale * x, space)
        return HebbianAgent(env).learn(20).weights

    unlike = weights(np.array([-3.0, 100.0]), np.array([0.5, 64.0]))
    np.testing.assert_allclose(unlike, weights(np.zeros(2), np.ones(2)), atol=1e-4)


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (spaces.Text(5), "space is Text"),
        (spaces.Dict(map=spaces.Graph(box(1), None)), r"space\['map'\] is Graph"),
        (spaces.Sequence(box(1)), "space is Sequence"),
        (spaces.Box(0, 255, (96, 96, 3), np.uint8), r"Box\(96, 96, 3\), has 27,648 values"),
        (spaces.Discrete(10**12), "has 1,000,000,000,000 values"),
    ],
)
def test_a_space_that_cannot_be_served_is_refused_by_name(space, message):
    for env in (Scripted(observation_space=space), Scripted(action_space=space)):
        with pytest.raises(SpaceError, match=message):
            HebbianAgent(env)


@pytest.mark.parametrize(
    ("observation", "reward", "message"),
    [
        ([0.5, np.nan], 0.0, "the observation has nan at index 1"),
        ([0.5], 0.0, r"the observation has shape \(1,\), and its space has shape \(2,\)"),
        (None, 0.0, "the observation must be numbers"),
        ([0.5, 0.5], np.inf, "the reward is inf"),
        ([0.5, 0.5], np.ones(2), "the reward must be one number"),
        ([0.5, 0.5], None, "the reward must be one number"),
    ],
)
def test_a_bad_step_is_named_and_leaves_the_agent_as_it_was(observation, reward, message):
    env = Scripted(
        observe=lambda step: observation if step == 20 else np.sin([step, 2 * step]),
        reward=lambda step, _: reward if step == 20 else step % 3,
    )
    agent = HebbianAgent(env, rule=RULE).learn(19)
    before = snapshot(agent)
    with pytest.raises(StepError, match=f"step 20: {message}"):
        agent.learn(5)
    assert not differences(agent, before)
    env.count = 30
    assert agent.learn(5).steps == 24


def test_an_env_that_reuses_its_observation_array_does_no_harm():
    reused = np.zeros(2)

    def overwrite(step):
        reused[:] = np.sin([step, 2 * step])
        return reused

    envs = Scripted(observe=overwrite), Scripted(observe=lambda step: overwrite(step).copy())
    assert not differences(*(HebbianAgent(env, rule=RULE).learn(30) for env in envs))


def test_observe_needs_an_action_and_can_be_retried():
    agent = HebbianAgent(gym.make(MOTH))
    with pytest.raises(StepError, match="must follow act"):
        agent.observe(0.0, [0, 0])
    agent.act([0.1, 0.2])
    with pytest.raises(StepError, match="reward is nan"):
        agent.observe(np.nan, [0, 0])
    agent.observe(1.0, [0, 0])
    assert agent.steps == 1
