import csv
import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import pytest
from hebbsim.agents import HebbianAgent
from kit import MOTH, differences

import hebbsim
from hebbsim.cli.summary import training_summary
from hebbsim.errors import CompileError


def test_a_run_leads_with_tracking_and_fills_its_folder(command):
    status, output, _ = command("train", "moth", "--set", "env.source_speed=0.1", "--seed", 3)
    folder = Path("runs/moth-hebbian-seed3")
    config = json.loads((folder / "config.json").read_text())
    rows = list(csv.DictReader((folder / "metrics.csv").read_text().splitlines()))
    agent = HebbianAgent(gym.make(MOTH, source_speed=0.1), seed=3).learn(3000)
    assert status == 0 and output.startswith(f"Tracking {hebbsim.evaluate(agent).tracking:.2f} ")
    assert (config["settings"], config["env"]["constants"]["source_speed"]) == (agent.settings, 0.1)
    assert {"hebbsim", "numba", "python"} <= config["versions"].keys()
    assert {"0.0", "5.0", "15.0", "60.0"} <= {row["seconds"] for row in rows}
    assert (folder / "learning-curve.png").read_bytes().startswith(b"\x89PNG")
    assert not differences(HebbianAgent.load(folder / "checkpoint.npz"), agent)
    scored = json.loads(command("evaluate", folder, "--json")[1])
    assert scored["tracking"] == float(rows[-1]["frozen_tracking"])
    assert (
        json.loads(command("evaluate", folder, "--json", "--change", "swap-sensors")[1])["tracking"]
        < 0.2
    )


def test_no_earlier_run_is_overwritten_unasked(command):
    for _ in range(2):
        command("train", "moth", "--steps", 1)
    first, second = sorted(Path("runs").iterdir())
    before = (first / "checkpoint.npz").read_bytes()
    assert second.name == f"{first.name}-2"
    assert "holds an earlier run" in command("train", "moth", "--out", first)[2]
    assert command("train", "moth", "--out", first, "--overwrite", "--set", "rate=-1")[0] == 2
    assert (first / "checkpoint.npz").read_bytes() == before
    assert command("train", "moth", "--steps", 2, "--out", first, "--overwrite")[0] == 0


def test_a_resumed_run_equals_an_unbroken_one_and_refuses_other_options(command):
    train = ("train", "moth", "--json", "--change", "delay-reward=3@200", "--set", "rate=0.7")
    whole = json.loads(command(*train, "--steps", 750, "--out", "whole")[1])
    command(*train, "--steps", 300, "--out", "parts")
    parts = json.loads(command(*train, "--steps", "15s", "--out", "parts", "--resume")[1])
    for row in (*whole["evaluations"], *parts["evaluations"]):
        del row["training_seconds"]
    assert parts["evaluations"] == whole["evaluations"]
    assert not differences(
        *(HebbianAgent.load(f"{out}/checkpoint.npz") for out in ("whole", "parts"))
    )
    for other, message in [
        (("moth", "--seed", 9), "cannot resume with --seed 9"),
        (("moth", "--set", "rate=2"), "cannot resume with rate 2"),
        (("moth", "--set", "env.arena=2"), "cannot resume with env.arena 2"),
        (("moth", "--agent", "hebbian:classic"), "cannot resume with rule classic"),
        (("moth", "--agent", "hebbian:mine.py:Mine"), "cannot resume with rule Mine"),
        (("moth", "--steps", 10), "must be at least 750"),
        (("arm",), "was made on hebbsim/Moth-v0"),
    ]:
        assert message in command("train", *other, "--out", "parts", "--resume")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train mothh", "did you mean 'moth'"),
        ("train Cartpole-v1", "did you mean 'CartPole-v1'"),
        ("train absent_module:Thing-v0", "absent_module"),
        ("train moth --agent hebian", "did you mean 'hebbian'"),
        ("train moth --agent hebbian:clasic", "did you mean 'classic'"),
        ("train moth --agent classic", "did you mean 'hebbian:classic'"),
        ("train moth --set nuerons=8", "did you mean 'neurons'"),
        ("train moth --set neurons=1", "neurons must be at least 2"),
        ("train moth --set neurons=1e9", "neurons must be at most 4096"),
        ("train moth --set rate=fast", "rate must be a finite number"),
        ("train moth --set balancing=ojas", "did you mean 'oja'"),
        ("train moth --set oja_rate=1", "belongs to balancing=oja"),
        ("train moth --set reward=heat", "write env.reward="),
        ("train moth --set rate", "KEY=VALUE"),
        ("train moth --steps -5", "--steps must be at least 0, not -5\n"),
        ("train moth --steps -1s", "--steps (-1s, in steps) must be at least 0, not -50\n"),
        ("train moth --seed -1", "seed must be at least 0"),
        ("train moth --out runs --record runs/metrics.csv", "the run itself writes"),
        ("train moth --agent hebbian --agent backprop", "takes one --agent"),
        ("tune moth --agent hebbian --agent backprop", "takes one --agent"),
        ("train moth --sed 1", "--seed"),
        ("train moth --resume --out nowhere", "cannot read nowhere"),
        ("train CartPole-v1 --agent reflex", "has no reflex"),
        ("train CartPole-v1 --set env.mass=1", "mass"),
        ("evaluate missing.npz", "cannot read missing.npz"),
        ("list arms", "did you mean 'arm'"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(command, arguments, message):
    status, output, error = command(*arguments.split())
    assert status != 0 and not output and not Path("runs").exists()
    assert message in error and error.startswith("error: ") and error.count("\n") == 1


def test_divergence_names_the_step_and_the_variable_and_keeps_the_last_good_checkpoint(command):
    unstable = ("--set", "balancing=input-weighted", "--set", "rate=1e16")
    status, _, error = command(
        "train", "moth", "--agent", "hebbian:classic", *unstable, "--out", "run"
    )
    assert status == 1 and re.search(r"diverged at step \d+: (weights|drive)\[\d", error)
    assert HebbianAgent.load("run/checkpoint.npz").steps == 0


def test_a_run_that_fails_to_learn_says_what_it_sees(command):
    frozen_world = ("--set", "env.source_speed=0", "--set", "env.cruise_speed=0")
    assert "reward was constant: 0" in command("train", "moth", "--steps", 300, *frozen_world)[1]


def test_a_newborn_that_never_lasted_long_enough_to_be_tracked_counts_as_0():
    def row(step, tracking):
        return {"step": step, "seconds": step, "frozen_tracking": tracking, "live_tracking": None}

    rows = [row(0, None), row(9, 0.9)]
    result = {"evaluations": rows, "training_seconds": 1, "folder": "run", "diagnosis": []}
    assert "from 0.00 at birth" in training_summary(result, "title", {}, [])


def test_an_env_from_a_module_in_this_folder_with_arguments_and_wrappers_of_its_own(command):
    Path("lab_envs.py").write_text(
        "import gymnasium as gym\n"
        "def make(pay):\n"
        "    return gym.wrappers.TransformReward(gym.make('FrozenLake-v1'), lambda _: pay)\n"
        "gym.register('Lab-v0', make)\n"
    )
    train = ("train", "lab_envs:Lab-v0", "--agent", "random", "--set", "env.pay=-2", "--json")
    result = json.loads(command(*train, "--steps", 100, "--out", "run")[1])
    assert result["tracking"] is None and result["return"] < -4
    assert json.loads(command("evaluate", "run", "--json")[1])["return"] == result["return"]


def test_list_shows_bodies_agents_rules_parts_and_changes(command):
    output = command("list")[1]
    for name in ("env.eye_angle", "reflex", "hebbian:classic", "bcm_rate", "density", "silence"):
        assert name in output


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals between processes")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_within_a_second_with_a_checkpoint_that_resumes(command, tmp_path, number):
    HebbianAgent(gym.make(MOTH)).learn(1)  # fills the cache
    arguments = [
        sys.executable,
        "-m",
        "hebbsim",
        "train",
        "moth",
        "--steps",
        "1000M",
        "--out",
        "run",
    ]
    metrics = tmp_path / "run/metrics.csv"
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (
            metrics.exists() and "\n300000," in metrics.read_text()
        ):
            time.sleep(0.02)
        process.send_signal(number)
        sent = time.monotonic()
        message = next(line for line in process.stderr if not line.startswith("Compiling"))
        assert time.monotonic() - sent < 1
    assert process.returncode == 128 + number and message.endswith("--out run --resume\n")
    total = HebbianAgent.load("run/checkpoint.npz").steps + 500
    assert command("train", "moth", "--out", "run", "--resume", "--steps", total)[0] == 0
    straight = HebbianAgent(gym.make(MOTH)).learn(total)
    assert not differences(HebbianAgent.load("run/checkpoint.npz"), straight)


BRITTLE = """
import gymnasium as gym
class Brittle(gym.Wrapper):
    def step(self, action):
        raise OSError("the cable is out")
gym.register("Brittle-v0", lambda render_mode=None: Brittle(gym.make("FrozenLake-v1")))
"""


@pytest.mark.parametrize("name", ["train", "live --video film.mp4 --size 480x270 --steps 2"])
def test_an_error_in_the_env_gets_one_line_that_names_its_place(command, name):
    Path("brittle.py").write_text(BRITTLE)
    status, _, error = command(*name.split(), "brittle.py:Brittle-v0", "--agent", "random")
    assert status == 1 and error.count("\n") == 1
    assert "the env raised OSError: the cable is out (brittle.py, line 5)" in error


OLD_GYM = """
import gymnasium as gym
class Old(gym.Env):
    observation_space = action_space = gym.spaces.Box(-1, 1, (2,))
    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample(), {}
    def step(self, action):
        return self.observation_space.sample(), 0.0, False, {}
gym.register("Old-v0", Old, disable_env_checker=True)
"""


@pytest.mark.parametrize(
    "arguments",
    [
        "train",
        "train --set env.max_episode_steps=9",
        "compare --out study --workers 0",
        "live --video film.mp4 --size 480x270 --steps 2",
    ],
)
def test_a_step_of_the_old_gym_is_named_as_such(command, arguments):
    Path("old.py").write_text(OLD_GYM)
    status, _, error = command(*arguments.split(), "old.py:Old-v0", "--agent", "random")
    assert status != 0 and error.count("\n") == 1 and "step returned four values" in error


def test_a_run_that_cannot_begin_blocks_no_folder_and_replaces_no_run(command, monkeypatch):
    def refuse(self):
        raise CompileError("a typo in the rule")

    assert command("train", "moth", "--steps", 1, "--out", "old", "--record", "old.rec")[0] == 0
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert command("train", "moth", "--out", "new", "--record", "old.rec/under-a-file")[0] == 1
    monkeypatch.setattr(HebbianAgent, "compile", refuse)
    for where in ("--out new --record new.rec", "--out old --record old.rec --overwrite"):
        assert "a typo" in command("train", "moth", *where.split())[2]
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before
    assert command("train", "moth")[0] == 1 and not any(Path("runs").iterdir())


def test_a_change_that_the_life_does_not_reach_is_pointed_out(command):
    changes = ("--change", "swap-sensors@1", "--change", "swap-motors@60s")
    error = command("train", "moth", "--steps", 2, *changes)[2]
    assert error == "swap-motors@3000 has not come: the life has 2 steps.\n"
