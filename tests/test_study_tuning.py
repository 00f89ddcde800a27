"""`hebbsim tune`."""

import json
import shlex

import pytest
import study_parts

from hebbsim import HebbsimError, catalog
from hebbsim.cli import main
from hebbsim.studies import Study, compare, tune
from hebbsim.studies.presets import read_preset
from hebbsim.studies.search import Choice, Range, default_space, given_space

pytest.importorskip("optuna")
AGENT = "study_parts:Scripted"


def tuning(out, **options):
    given = {"search": {"speed": (0.1, 100)}, "trials": 16, "seeds": 2, "steps": 250} | options
    return tune("Still-v0", AGENT, out, workers=0, progress=False, **given)


def test_it_finds_the_best_setting_on_tuning_seeds_and_a_study_reads_it(tmp_path):
    tuned = tuning(tmp_path / "tuned", settings={"log": str(log := tmp_path / "log")})
    assert 3 < tuned.best.values["speed"] < 5.3
    assert min(map(int, log.read_text().split()[::2])) == 1_000_000
    agents = [AGENT, {"name": AGENT, "label": "tuned", "settings": {"preset": tuned.preset}}]
    study = Study("Still-v0", agents, seeds=2, steps=250)
    results = compare(study, tmp_path / "out", workers=0, report=False)
    assert results.curves("tuned").scores[:, 1:].mean() == pytest.approx(tuned.best.final_score)
    assert results.curves("tuned").improvement_over(results.curves(AGENT)).value == 1


def test_the_start_is_kept_if_nothing_beats_it(tmp_path):
    tuned = tuning(tmp_path, settings={"speed": 4.0}, search={"speed": [1.0, 9.0]}, trials=3)
    assert tuned.best.number == 0 and read_preset(tuned.preset)[0] == {"speed": 4.0}


def test_it_resumes_to_the_same_trials_and_refuses_another_tuning(tmp_path):
    settings = {"jitter": 0.3, "log": str(log := tmp_path / "log")}
    whole = tuning(tmp_path / "whole", settings=settings)
    tuning(tmp_path / "parts", settings=settings, trials=12)
    assert tuning(tmp_path / "parts", settings=settings).trials == whole.trials
    log.unlink()
    tuning(tmp_path / "parts", settings=settings)
    assert not log.exists()
    with pytest.raises(HebbsimError, match="differs in search"):
        tuning(tmp_path / "parts", settings=settings, search={"speed": (1, 2)})
    with pytest.raises(HebbsimError, match="differs in jitter"):
        tuning(tmp_path / "parts", settings=settings | {"jitter": 0.1})
    with pytest.raises(HebbsimError, match="holds a tuning"):
        compare(Study("Still-v0", AGENT), tmp_path / "parts", workers=0)


@pytest.mark.parametrize(
    ("search", "message"),
    [
        ({"sped": (1, 2)}, "did you mean 'speed'"),
        ({"speed": (1, 200)}, "at most 100"),
        ({"speed": (2, 1)}, "low end first"),
        ({"speed": []}, "expected a range"),
        ({"env.pay": [1, 2]}, "cannot be compared"),
    ],
)
def test_the_search_is_checked_before_any_run(tmp_path, search, message):
    with pytest.raises(HebbsimError, match=message):
        tuning(tmp_path / "out", search=search, settings={"env.target": False})
    assert not (tmp_path / "out").exists()


def test_a_range_is_of_whole_numbers_only_for_such_a_setting():
    space = given_space({"rate": (1, 9), "size": (1, 9), "kind": ["a"]}, {"rate": 1.0, "size": 3})
    assert repr([*space.values()]) == repr([Range(1.0, 9.0), Range(1, 9), Choice(["a"])])


@pytest.mark.parametrize("name", ["hebbian", "backprop"])
def test_the_default_search_stays_within_an_agents_limits(name):
    env = catalog.make_env("moth")
    start = catalog.make_agent(name, env).settings
    space = default_space(catalog.agent_class(name), None, start)
    assert all(each.low <= start[key] <= each.high for key, each in space.items())
    for end in (0, 1):
        catalog.make_agent(name, env, **{key: each.extremes[end] for key, each in space.items()})


def test_train_reads_the_preset_that_the_command_writes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    options = "--search noise=0.2..0.4 --set noise=0.25 --trials 2 --seeds 1 --workers 0"
    life = ["--steps", "100", "--episodes", "1", "--json"]
    assert main(["tune", "moth", *options.split(), *life]) == 0
    tuned = json.loads(capsys.readouterr().out)
    assert main(["train", "moth", "--set", f"preset={tuned['preset']}", *life]) == 0
    assert json.loads(capsys.readouterr().out)["settings"]["noise"] == tuned["values"]["noise"]


def test_the_default_search_leaves_out_what_has_no_effect(tmp_path):
    tuned = tuning(tmp_path, search=None, settings={"pause": 1e-6}, trials=1)
    assert list(tuned.best.values) == ["speed"]


def test_the_closing_hint_runs_beside_another_agent(command):
    agent = f"{study_parts.__file__}:Scripted"
    small = ["--seeds", 1, "--steps", 250, "--workers", 0]
    output = command("tune", "Still-v0", "--agent", agent, "--trials", 2, *small)[1]
    hint = shlex.split(output.rpartition("hebbsim ")[2])
    other = ["--agent", AGENT, "--set", f"{AGENT}.speed=1.0"]
    assert "Scripted.preset=" in hint[-3] and hint[2:4] == ["--steps", "250"]
    assert command(*hint, *other, *small, "--no-report")[0] == 0


def test_no_trial_is_spent_on_the_starting_settings(tmp_path):
    start, first = tuning(tmp_path, trials=1).trials
    assert first.values != start.values
