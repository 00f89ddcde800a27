"""A rule or a body in a file of the user's."""

import bdb
import json

import gymnasium as gym
import numpy as np
import pytest
from hebbsim.agents import HebbianAgent, Rule
from kit import ARM, MOTH, ROOT, differences

import hebbsim
from hebbsim.errors import CompileError, ParameterError

EXAMPLE = ROOT / "examples/my_rule.py"
HEAD = """\
import numpy as np
from hebbsim.agents import *
class Mine(Rule):
    trace = per_synapse()
"""


def agent_with(tmp_path, body, **settings):
    (tmp_path / "mine.py").write_text(HEAD + body)
    env = gym.Wrapper(gym.make(MOTH))  # spares compiling a fused loop
    return HebbianAgent(env, rule=f"{tmp_path}/mine.py:Mine", **settings)


def test_the_example_has_20_lines_at_most_and_learns_the_arm():
    assert len(EXAMPLE.read_text().splitlines()) <= 20

    def competent(**settings):
        agents = (
            HebbianAgent(gym.make(ARM), s, rule=f"{EXAMPLE}:MyRule", **settings) for s in range(10)
        )
        return sum(hebbsim.evaluate(agent.learn("60s"), episodes=3).competent for agent in agents)

    assert competent() >= 9
    assert competent(rate=0.0) <= 1


def test_it_works_by_name_in_commands_and_must_be_supplied_to_load(command, tmp_path):
    name = f"hebbian:{EXAMPLE}:MyRule"
    train = ("train", "arm", "--agent", name, "--set", "rate=1.5", "--out", "run", "--episodes", 1)
    assert command(*train, "--steps", 50)[0] == 0
    assert command(*train, "--steps", 90, "--resume")[0] == 0
    assert "rate" in command("list", name)[1]
    assert command("list", f"{EXAMPLE}:MyRule") == command("list", name)
    assert command("evaluate", "run", "--agent", name, "--episodes", 1)[0] == 0
    assert "--rule FILE.py:NAME" in command("evaluate", "run")[2]
    _, output, _ = command("evaluate", "run", "--rule", f"{EXAMPLE}:MyRule", "--json")
    assert json.loads(output)["steps"] == 90
    loaded = HebbianAgent.load(tmp_path / "run/checkpoint.npz", rule=f"{EXAMPLE}:MyRule")
    straight = HebbianAgent(gym.make(ARM), rule=f"{EXAMPLE}:MyRule", rate=1.5).learn(90)
    assert not differences(loaded, straight)


def test_resuming_points_out_an_edit_once(command, tmp_path):
    (tmp_path / "my_notes.py").write_text("")
    (tmp_path / "mine.py").write_text(
        "import my_notes\nfrom hebbsim.agents.rules import Classic\nclass Mine(Classic): ..."
    )
    train = ("train", "moth", "--agent", "hebbian:mine.py:Mine", "--out", "run", "--episodes", 1)
    assert command(*train, "--steps", 1)[::2] == (0, "")
    for name in ("mine.py", "my_notes.py"):
        with (tmp_path / name).open("a") as file:
            file.write("\n# edited")
    assert "stopped: mine.py, my_notes.py. From step 1 on" in command(*train, "--resume")[2]
    assert command(*train, "--resume")[::2] == (0, "")


def test_a_rule_given_as_an_agent_is_told_its_name(command, tmp_path):
    (tmp_path / "mine.py").write_text(HEAD)
    assert "write hebbian:mine.py:Mine" in command("train", "moth", "--agent", "mine.py:Mine")[2]


def test_a_debugger_stops_in_the_rule_and_python_agrees_with_the_compiled_code():
    seen = []

    class Watcher(bdb.Bdb):
        def user_line(self, frame):
            if frame.f_code.co_name == "synapse":
                seen.append((set(frame.f_locals), repr(frame.f_locals["self"])))
                self.clear_all_breaks()
            self.set_continue()

    compiled, debugged = (HebbianAgent(gym.make(ARM), rule=f"{EXAMPLE}:MyRule") for _ in range(2))
    debugged.debug = True
    debugged.learn(2)
    watcher = Watcher()
    watcher.set_break(str(EXAMPLE), 17)
    watcher.runcall(debugged.learn, 1)
    assert {"pre", "noise", "weight"} <= seen[0][0] and "trace=" in seen[0][1]
    np.testing.assert_allclose(debugged.weights, compiled.learn(3).weights, rtol=1e-5, atol=1e-8)


def test_an_edit_takes_effect_at_once(tmp_path):
    for change in (1.0, 2.0):
        agent = agent_with(tmp_path, f"    def synapse(self):\n        return {change}\n")
        before = agent.weights.copy()
        np.testing.assert_allclose(agent.learn(1).weights - before, change, atol=1e-6)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "def synapse(self, pre, pots):\n  return pre",
            r"line 5: .*no input 'pots'; did you mean 'post'",
        ),
        ("def synapse(pre, post):\n  return pre", "line 5: synapse.. must take self first"),
        ("def modulator(self, pre):\n  return pre", "line 5: modulator.. has no input 'pre'"),
        ("def synaps(self, pre):\n  return pre", "line 5: .*did you mean 'synapse'"),
        ("def synapse(self, pre)\n  return pre", "line 5: expected ':'"),
        ("rate = undefined", "line 5: NameError"),
        ("def synapse(self, pre):\n  return pre * rate", "line 6: .*rate"),
        ("def synapse(self, pre):\n  return pre * self.trce", "line 6: .*did you mean 'trace'"),
        ("def synapse(self, pre):\n  return np.ones(3).sum()", "line 6: .*cannot create arrays"),
        ("def synapse(self, pre):\n  return open('x')", "line 6: cannot compile"),
        (
            "def synapse(self, pre):\n  self.trace += pre",
            "line 5: synapse.. must return one number",
        ),
        ("def neuron(self, post):\n  self.trace += post", "line 6: .*one value a synapse"),
    ],
)
def test_a_mistake_points_at_its_line(tmp_path, body, message):
    indented = "".join(f"    {line}\n" for line in body.splitlines())
    with pytest.raises(CompileError, match=rf"mine\.py, {message}") as caught:
        agent_with(tmp_path, indented).learn(1)
    assert "\n" not in str(caught.value)


def test_a_part_or_parameter_that_would_be_ignored_or_confused_is_refused():
    class Plain(Rule):
        def synapse(self, pre, post):
            return pre * post

    class Clashing(Plain):
        noise = 0.1

    with pytest.raises(ParameterError, match="modulator=td would do nothing"):
        HebbianAgent(gym.make(MOTH), rule=Plain, modulator="td")
    with pytest.raises(ParameterError, match="'noise' has a setting's name"):
        HebbianAgent(gym.make(MOTH), rule=Clashing)


def test_the_example_body_is_learned_and_is_not_imported_by_its_checkpoint(command):
    body = f"{ROOT}/examples/my_body.py:Follower-v0"
    result = json.loads(command("train", body, "--out", "run", "--json")[1])
    assert result["competent"]
    del gym.registry["Follower-v0"]
    assert "--env MODULE:Follower-v0" in command("evaluate", "run")[2]
    assert "competent" in command("evaluate", "run", "--env", body)[1]
    del gym.registry["Follower-v0"]


@pytest.mark.parametrize(
    ("sound", "slip", "message"),
    [
        (
            "state.phase +=",
            "state.phaze +=",
            "line 29: unknown field 'phaze'; did you mean 'phase'",
        ),
        ('"position": 0.0', '"position": 0', "line 20: position starts as a whole number"),
        ('("left", "right")', '("left",)', "line 42: index 1 is out of bounds"),
        ("return before - state.distance", "pass", "line 25: step must return the reward"),
        ("observe(params, state,", "observe(state,", r"line 40: .* observe\(params, state, obs"),
        ('("speed",)', '("speed")', "motors must be a tuple"),
        ('"light": 0.0', '"steps": 0.0', "has 'steps' already"),
        ('"light": 0.0', '"light": None', "'light' must be numbers"),
        ("    before =", "    if state.steps > 5: state.lite\n    before =", "no field 'lite'"),
    ],
)
def test_a_slip_in_a_body_is_named(tmp_path, sound, slip, message):
    source = (ROOT / "examples/my_body.py").read_text()
    (tmp_path / "body.py").write_text(source.replace(sound, slip))
    with pytest.raises(hebbsim.HebbsimError, match=message):
        hebbsim.catalog.make_env(f"{tmp_path}/body.py:Follower-v0").unwrapped.step_kernel.run()
    gym.registry.pop("Follower-v0", None)
