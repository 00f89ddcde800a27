import json
import sys

import gymnasium as gym
import numpy as np
import pytest
from hebbsim.agents import HebbianAgent, ReflexAgent
from hypothesis import given
from hypothesis import strategies as st
from kit import ARM, MOTH, ROOT, Scripted, differences

import hebbsim
from hebbsim.errors import DivergenceError, FileError, HebbsimError, ParameterError, SpaceError


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("checkpoints") / "moth.npz"
    agent = HebbianAgent(gym.make(MOTH), seed=1).learn(500)
    agent.notes["by"] = "a test"
    agent.save(path)
    return agent, path


def edited(path, target, arrays=(), **description):
    with np.load(path) as file:
        entries = dict(file) | dict(arrays)
    text = json.dumps(json.loads(entries["description"].tobytes()) | description)
    np.savez(target, **entries | {"description": np.frombuffer(text.encode(), np.uint8)})
    return target


def test_a_checkpoint_of_format_version_1_opens_whole_and_still_tracks():
    agent = hebbsim.Agent.load(ROOT / "tests/data/checkpoint-v1.npz")
    assert (agent.steps, agent.seed, len(agent.env.changes)) == (3100, 1, 1)
    assert hebbsim.evaluate(agent).competent
    assert agent.learn(10).variables["episode_steps"] == 110


def test_settings_and_notes_come_back_and_a_setting_can_be_overridden(saved):
    agent, path = saved
    loaded = hebbsim.Agent.load(path)
    assert (type(loaded), loaded.settings, loaded.notes) == (
        type(agent),
        agent.settings,
        agent.notes,
    )
    assert HebbianAgent.load(path, rate=0.125).learner.rule.rate == 0.125


def test_in_any_other_env_the_whole_agent_resumes_at_a_fresh_episode(tmp_path):
    agent = HebbianAgent(Scripted(), rule=HebbianAgent(gym.make(MOTH)).rule).learn(50)
    agent.save(tmp_path / "agent.npz")
    loaded = HebbianAgent.load(tmp_path / "agent.npz", Scripted())
    assert not differences(loaded, agent)
    assert (loaded.learn(3).steps, loaded.variables["episode_steps"]) == (53, 3)


def test_a_body_with_other_constants_starts_a_fresh_episode(saved):
    loaded = HebbianAgent.load(saved[1], gym.make(MOTH, arena=0.5)).learn(3)
    assert loaded.variables["episode_steps"] == 3


@given(st.data())
def test_damage_is_reported_or_harmless(saved, data):
    agent, path = saved
    content = bytearray(path.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        del content[place:]
    else:
        content[place] ^= data.draw(st.integers(1, 255))
    path.with_name("damaged.npz").write_bytes(content)
    try:
        assert not differences(HebbianAgent.load(path.with_name("damaged.npz")), agent)
    except FileError as error:
        assert "damaged.npz" in str(error) and "\n" not in str(error)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=5), inner, max_size=2)
    ),
    max_leaves=3,
)


@given(st.sampled_from(["agent", "seed", "settings", "spaces", "env", "changes", "clock"]), JSON)
def test_a_wrong_description_raises_only_our_errors(saved, key, value):
    path = edited(saved[1], saved[1].with_name("edited.npz"), **{key: value})
    try:
        assert HebbianAgent.load(path).steps == 500
    except HebbsimError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"version": 2}, "format version 2.*upgrade hebbsim"),
        ({"format": "other"}, "not a hebbsim checkpoint"),
        ({"arrays": {"policy.gain": np.full(32, np.nan, "f4")}}, "policy.gain is not finite"),
        ({"arrays": {"policy.gain": np.ones(3, "f4")}}, r"policy.gain it has float32\[3\]"),
        ({"arrays": {"policy.gain": np.array([print])}}, "is damaged"),
    ],
)
def test_a_newer_foreign_or_pickled_file_is_refused(saved, tmp_path, edits, message):
    with pytest.raises(FileError, match=message):
        HebbianAgent.load(edited(saved[1], tmp_path / "edited.npz", **edits))


def test_loading_runs_no_code_that_the_file_names(saved, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit('it ran')")
    monkeypatch.syspath_prepend(tmp_path)
    rule = saved[0].settings | {"rule": f"{tmp_path}/planted.py:Rule"}
    for edits in (
        {"settings": rule},
        {"env": {"id": "planted:Env-v0", "kwargs": {}}},
        {"env": {"id": f"{tmp_path}/planted.py:Env-v0", "kwargs": {}}},
        {"agent": "planted:Agent"},
    ):
        with pytest.raises((ParameterError, FileError)):
            hebbsim.Agent.load(edited(saved[1], tmp_path / "edited.npz", **edits))
    assert "planted" not in sys.modules


def test_the_wrong_env_or_class_is_named(saved):
    with pytest.raises(
        SpaceError, match=r"observation space Box\(2,\), and this env has Box\(6,\)"
    ):
        HebbianAgent.load(saved[1], gym.make(ARM))
    with pytest.raises(FileError, match="holds a 'hebbian' agent, not a ReflexAgent"):
        ReflexAgent.load(saved[1])


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    agent, path = HebbianAgent(gym.make(MOTH)), tmp_path / "agent.npz"
    agent.save(path)
    before = path.read_bytes()

    def full_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(FileError, match="No space left"):
        patch.setattr(np, "savez", full_disk)
        agent.save(path)
    agent.weights[0, 0] = np.inf
    with pytest.raises(DivergenceError, match="weights is not finite"):
        agent.save(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
