"""Reading and checking a study, before any run starts."""

import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from study_parts import scripted

from hebbsim import HebbsimError, catalog
from hebbsim.cli import main
from hebbsim.studies import Study, compare
from hebbsim.studies.plan import plan, settings_of
from hebbsim.studies.presets import read_preset, write_preset

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)
MOTH = 'envs = ["moth"]\n'
GOOD = """title = "Größe"
envs = ["moth", { name = "arm", grid = { source_speed = [0.1, 0.2] } }]
[changes]
intact = []
hurt = ["swap-sensors@1s", "weaken-motors=0.5@2s"]
[[agents]]
name = 'hebbian:rules\\mine.py:Mine'
settings = { env.reward = "change" }
grid = { rate = [1, 2], neurons = [8, 16] }
[[agents]]
name = "reflex"
envs = ["arm"]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (path := tmp_path / "study.toml").write_bytes(GOOD.replace("\n", "\r\n").encode(encoding))
    study = Study.read(path)
    pairs = study.pairs()
    assert study.title == "Größe" and list(study.conditions()) == ["intact", "hurt"]
    assert len(pairs) == 3 * 4 + 2
    env, agent = pairs[4]
    assert (env.label, agent.label) == ("arm source_speed=0.1", "hebbian:Mine rate=1 neurons=8")
    assert settings_of(env, agent) == (
        {"rate": 1, "neurons": 8, "rule": f"{tmp_path / 'rules' / 'mine.py'}:Mine"},
        {"source_speed": 0.1, "reward": "change"},
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MOTH + "seed = 3", "study.toml: unknown key 'seed'; did you mean 'seeds'?"),
        (MOTH + "agents = ['reflex', {nam = 'x'}]", "agent 2: unknown key 'nam'; did you mean"),
        (
            MOTH + "agents = ['reflex', {name = 'hebbian', grid = {neuron = [8]}}]",
            "agent 2 (hebbian neuron=8) on moth: unknown setting 'neuron'; did you mean 'neurons'?",
        ),
        (MOTH + "agents = [{name = 'hebbian', grid = {neurons = [8, -1]}}]", "at least 1, not -1"),
        (MOTH + "agents = [{name = 'reflex', envs = ['mot']}]", "did you mean 'moth'?"),
        (MOTH + "agents = ['reflex', 'reflex']", "agent 2 (reflex): another has this label"),
        (MOTH + "agents = []", "at least one agent"),
        (MOTH + "[changes]\nhurt = ['swap-sensor@1s']", "changes.hurt: unknown change"),
        (MOTH + "changes = ['kill-sensors:lefft@1s']", "did you mean 'left'?"),
        (MOTH + "changes = ['swap-sensors@2h']", "comes too late"),
        (MOTH + "steps = 0", "steps must be at least 1"),
        (MOTH + "seeds = 900000\nagents = ['reflex', 'random']", "at most 1,000,000 runs"),
        (
            "[[envs]]\nname = 'moth'\n" + "".join(f"grid.k{n} = [1, 2]\n" for n in range(60)),
            "at most 1,000 combinations",
        ),
        (MOTH + "version = 2", "has version 2"),
        ('envs = ["C:\\Users\\me.py:Id"]', "write a path with /"),
        ("envs = ['moht']", "did you mean 'moth'?"),
        ("seeds = 2", "needs envs"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_fault_is_named_before_anything_is_written(tmp_path, capsys, text, message):
    (path := tmp_path / "study.toml").write_text(text)
    assert main(["compare", str(path), "--out", str(tmp_path / "out")]) in (1, 2)
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_returns_under_different_rewards_are_not_compared():
    agents = [scripted(), scripted("b", **{"env.pay": 2})]
    assert len(plan(Study("Still-v0", agents))) == 2
    with pytest.raises(HebbsimError, match="scored by return, which cannot be compared"):
        plan(Study({"name": "Still-v0", "settings": {"target": False}}, agents))


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(HebbsimError, match=r'pip install "\.\[cluster\]"'):
        compare(Study("moth"), tmp_path, scheduler="unused")
    assert main(["tune", "moth", "--out", str(tmp_path)]) == 2
    assert 'pip install ".[tune]"' in capsys.readouterr().err


def test_own_settings_lie_over_a_preset_file_and_that_over_the_built_in(tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "preset", lambda *_: ({"a": 1, "b": 1, "c": 1}, {"reward": "x"}))
    write_preset(tmp_path / "p.toml", {"b": 2, "c": 2, "env.dt": 0.1}, {})

    def resolved(preset):
        agent = {"name": "backprop", "settings": {"preset": preset, "c": 3}}
        return settings_of(*Study("moth", [agent], file=tmp_path / "study.toml").pairs()[0])

    assert resolved("p.toml") == ({"a": 1, "b": 2, "c": 3}, {"reward": "x", "dt": 0.1})
    assert resolved("none") == ({"c": 3}, {})


@quick
@given(
    st.floats(allow_nan=False) | st.booleans() | st.lists(st.integers(-9, 9)) | st.text('é"\\\n')
)
def test_a_preset_reads_back_exactly(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "preset.toml"
    write_preset(path, {"x": value, "env.y": value}, {})
    assert read_preset(path) == ({"x": value}, {"y": value})


def test_a_preset_runs_no_code(tmp_path):
    write_preset(tmp_path / "p.toml", {"rule": "mine.py:Mine"}, {})
    with pytest.raises(HebbsimError, match="runs no code"):
        read_preset(tmp_path / "p.toml")


def test_the_stored_preset_and_the_example_open():
    root = Path(__file__).parent
    assert read_preset(root / "data" / "preset-1.toml")[0]["rule"] == "classic"
    assert len(Study.read(root.parent / "examples" / "damage.toml").pairs()) == 10
