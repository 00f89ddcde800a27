"""Running and resuming a study, and the files that it leaves."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest
import study_parts
from study_parts import Scripted, scripted

from hebbsim import HebbsimError, catalog, evaluate
from hebbsim.agent import Tally
from hebbsim.cli import main
from hebbsim.studies import Results, Study, compare, store

STORED = Path(__file__).parent / "data" / "study-1"


def run(study, out, **options):
    return compare(study, out, **{"workers": 0, "report": False, "progress": False} | options)


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def lives(log):
    started = [int(line.split()[0]) for line in log.read_text().splitlines()]
    log.write_text("")
    return sorted(started)


def test_a_study_scores_a_life_as_learn_and_evaluate_do(tmp_path):
    study = Study("moth", seeds=2, first_seed=5, steps=600, changes="swap-sensors@300", episodes=2)
    curves = run(study, tmp_path).curves()
    settings, kwargs = catalog.preset("hebbian", "moth")
    agent = catalog.make_agent("hebbian", catalog.make_env("moth", **kwargs), 6, **settings)
    agent.change("swap-sensors@300")
    assert curves.steps.tolist() == [0, 100, 250, 299, 300, 400, 550, 600]
    for column, step in enumerate(curves.steps.tolist()):
        score = evaluate(agent.learn(step - agent.steps), episodes=2)
        assert curves.scores[1, column] == score.tracking
        assert curves.column("frozen_return")[1, column] == score.mean_return


def test_the_command_takes_settings_and_grids_for_one_agent_or_all(tmp_path, capsys):
    agent = "study_parts:Scripted"
    options = f"--agent {agent} --grid {agent}.speed=1,2 --set jitter=0 --grid env.pay=1,2"
    options += " --seeds 3 --steps 2k --change swap-sensors@1k --workers 0 --no-report"
    arguments = ["compare", "Still-v0", *options.split(), "--out", str(tmp_path)]
    assert main([*arguments, "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert [(row["grid.env.pay"], row["grid.speed"]) for row in summary] == [
        (pay, speed) for pay in (1, 2) for speed in (1, 2)
    ]
    assert [row["competence_steps"] for row in summary[:2]] == [999, 500]
    assert [row["recovery_seconds"] for row in summary[:2]] == [20, 10]
    rows = read_csv(tmp_path / "results.csv")
    assert len({(r["env"], r["agent"], r["seed"], r["step"]) for r in rows}) == len(rows) == 12 * 12
    assert main(arguments) == 0
    assert "After swap-sensors at 20 s." in capsys.readouterr().out


def test_failed_seeds_are_reported_and_counted(tmp_path):
    agents = [scripted(failing=[1], how="diverge"), scripted("b", failing=[0, 1, 2])]
    results = run(Study("Still-v0", agents, seeds=4, steps=1000), tmp_path)
    assert [row["final_competent"] for row in results.summary()] == [0.75, 0.25]
    assert results.curves("a").scores[1].tolist() == [0, 0.1, 0, 0, 0, 0]
    assert "a: 1 of 4 seeds diverged (1)" in str(results)
    assert "KeyError: 'oops' (study_parts.py, line" in str(results)
    rows = [row for row in read_csv(tmp_path / "results.csv") if row["status"] == "diverged"]
    assert [row["frozen_tracking"] for row in rows] == ["0.0", "0.1", "", "", "", ""]


def test_a_failed_seed_gets_the_lowest_return_and_an_exit_status(tmp_path, capsys):
    options = "--agent study_parts:Scripted --set env.target=false --set failing=[0] --seeds 2"
    options += " --steps 1000 --workers 0 --no-report"
    assert main(["compare", "Still-v0", *options.split(), "--out", str(tmp_path)]) == 3
    assert "Frozen return" in capsys.readouterr().out
    assert Results.load(tmp_path).curves().scores[:, -1].tolist() == [-200, -100]


def test_a_study_grows_and_changes_without_mixing_or_repeating(tmp_path):
    log, out = tmp_path / "log", tmp_path / "out"
    first, second = scripted(log=str(log)), scripted("b", speed=2.0, failing=[2], log=str(log))
    study = Study("Still-v0", [first], seeds=2, steps=250)
    run(study, out)
    assert lives(log) == [0, 1]
    run(study := replace(study, agents=[first, second], seeds=3), out)
    assert lives(log) == [0, 1, 2, 2]
    run(study, out, update=True)
    assert lives(log) == [2]  # the one that crashed
    before = (out / "results.csv").read_bytes()
    altered = replace(study, agents=[first, scripted("b", speed=3.0, log=str(log))])
    for other, why in [
        (altered, "b on Still-v0 differs in speed"),
        (replace(study, steps=500), "differs in checkpoints"),
        (replace(study, agents=[first]), "b on Still-v0 is not in this one"),
    ]:
        with pytest.raises(HebbsimError, match=why):
            run(other, out)
    assert (out / "results.csv").read_bytes() == before
    assert run(altered, out, update=True).curves("b").scores[:, -1].tolist() == [0.75] * 3
    assert lives(log) == [0, 1, 2]
    run(altered, out, overwrite=True)
    assert len(lives(log)) == 6


def test_an_edit_to_a_file_or_to_one_that_it_imports_is_noticed(tmp_path):
    shutil.copy(study_parts.__file__, helper := tmp_path / "parts_beside.py")
    source = "from parts_beside import Scripted\nclass Mine(Scripted):\n    pass\n"
    (own := tmp_path / "mine.py").write_text(source)
    study = Study("Still-v0", f"{own}:Mine", seeds=1, steps=100)
    run(study, tmp_path / "out")
    for file in (own, helper):
        run(study, tmp_path / "out")
        file.write_text(file.read_text() + "GAIN = 2\n")
        with pytest.raises(HebbsimError, match=f"differs in {file.name}"):
            run(study, tmp_path / "out")
        run(study, tmp_path / "out", update=True)


def test_each_file_gets_its_own_neighbour_as_it_is_now(tmp_path):
    source = (
        "import level\nfrom study_parts import Scripted\n"
        "class Mine(Scripted):\n    def skill(self): return level.LEVEL\n"
    )
    agents = [{"name": f"{tmp_path / name}/mine.py:Mine", "label": name} for name in "ab"]
    for levels in ([0.5, 0.25], [0.125, 1.0]):
        for name, level in zip("ab", levels, strict=True):
            (tmp_path / name).mkdir(exist_ok=True)
            (tmp_path / name / "mine.py").write_text(source)
            (tmp_path / name / "level.py").write_text(f"LEVEL = {level}")
        results = run(Study("Still-v0", agents, seeds=1, steps=100), tmp_path / "out", update=True)
        assert [curves.scores[0, -1] for curves in results] == levels


def test_classes_of_one_name_and_file_are_told_apart(tmp_path):
    def study_with(level):
        class Flat(Scripted):
            def skill(self):
                return level

        return Study("Still-v0", Flat, seeds=1, steps=100)

    for _ in range(2):
        assert run(study_with(0.5), tmp_path).curves("Flat").scores.tolist() == [[0.5, 0.5]]
    with pytest.raises(HebbsimError, match="differs in agent"):
        run(study_with(0.25), tmp_path)


def test_nothing_is_overwritten_unasked_or_shared(tmp_path):
    study = Study("Still-v0", Scripted, seeds=1, steps=100)
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(HebbsimError, match="is in the way"):
        run(study, tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"
    with store.opened(tmp_path / "busy", writing=True), pytest.raises(HebbsimError, match="in use"):
        run(study, tmp_path / "busy")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.sources = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_labels_stay_text_in_a_report_that_stands_alone(tmp_path):
    labels = ["<script>1</script>", '=SUM(1,"2")', r"_$\nope$ 蛾 [bold]"]
    env = {"name": "Still-v0", "label": "../<b>"}
    agents = [scripted(label, jitter=0.5) for label in labels]
    study = Study(env, agents, seeds=3, steps=500, changes="swap-sensors@200", title="<i>")
    results = run(study, tmp_path, report=True)
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert {*labels, "<i>"} <= set(page.texts) and page.tags.isdisjoint({"script", "b", "i"})
    assert [source[:14] for source in page.sources] == ["data:image/svg"] * 4
    written = {row["agent"] for row in read_csv(tmp_path / "results.csv")}
    assert written == {labels[0], f"'{labels[1]}", labels[2]}
    magic = {".png": b"\x89PNG", ".pdf": b"%PDF", ".svg": b"<?xm"}
    drawn = list((tmp_path / "figures").iterdir())
    assert len(drawn) == 12 and all(path.read_bytes()[:4] == magic[path.suffix] for path in drawn)
    legend = results.figures()["b-swap-sensors-200-learning"].legends[0]
    assert [text.get_text() for text in legend.get_texts()] == labels
    run(replace(study, seeds=4), tmp_path)
    assert not (tmp_path / "report.html").exists() and not any(path.exists() for path in drawn)


def test_a_stored_study_opens_and_a_newer_or_damaged_one_is_refused(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    curves = Results.load(tmp_path).curves("reflex")
    assert curves.scores.shape == (2, 4) and curves.recoveries[0].never == 2
    with closing(sqlite3.connect(tmp_path / store.NAME)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(HebbsimError, match="has version 2"):
        Results.load(tmp_path)
    (tmp_path / store.NAME).write_bytes(b"junk" * 100)
    with pytest.raises(HebbsimError, match="not a database"):
        Results.load(tmp_path)


@pytest.mark.parametrize(("limit", "measure"), [(250, "return"), (251, "tracking")])
def test_a_time_limit_that_leaves_no_step_to_track_is_scored_by_return(tmp_path, limit, measure):
    env = {"name": "Still-v0", "settings": {"max_episode_steps": limit}}
    assert (
        run(Study(env, [scripted()], seeds=1, steps=100), tmp_path).curves("a").measure == measure
    )


def test_evaluations_with_no_step_to_track_are_noted(tmp_path, monkeypatch):
    study = Study("Still-v0", [scripted(failing=[1])], seeds=2, steps=250, checkpoints=[])
    assert "of the evaluations" not in str(run(study, tmp_path / "long"))
    monkeypatch.setattr(Scripted, "run_frozen", lambda *_: Tally(1, 1, 0.0, 0, 0))
    assert "In 3 of the evaluations" in str(run(study, tmp_path / "short"))
