"""Scores do not depend on where runs happen, or on what dies along the way."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from study_parts import scripted

from hebbsim import HebbsimError
from hebbsim.studies import Results, Study, compare
from hebbsim.studies.code import Code
from hebbsim.studies.living import SCORES
from hebbsim.studies.parcel import Parcel

QUIET = {"report": False, "progress": False}
RULE = """
from hebbsim.agents import Rule
from rule_constants import GAIN

class Mine(Rule):
    defaults = {"eligibility": "perturbation", "modulator": "surprise", "neurons": 8}
    rate = 1.0

    def synapse(self, modulator, eligibility, dt):
        return GAIN * self.rate * dt * modulator * eligibility
"""


def scores(results):
    names = ("agent", "seed", "step", "status", *SCORES)
    return [[row[name] for name in names] for row in results.rows()]


def started(log):
    """The process of each life that has started."""
    return log.read_text().split()[1::2] if log.exists() else []


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_any_number_of_workers_gives_the_same_scores(tmp_path):
    study = Study("moth", seeds=8, steps=500, changes="swap-sensors@300", episodes=1)
    alone, shared = (compare(study, tmp_path / str(n), workers=n, **QUIET) for n in (0, 2))
    assert scores(alone) == scores(shared)
    assert len({row[-2] for row in scores(alone)}) > 20


def test_a_run_that_kills_its_worker_is_counted_and_takes_no_other_with_it(tmp_path):
    study = Study("Still-v0", [scripted(failing=[5], how="exit")], seeds=12, steps=1000)
    curves = compare(study, tmp_path, workers=1, **QUIET).curves()
    assert list(curves.failures) == [5] and "worker process died" in curves.failures[5][1]
    assert curves.competent[:, -1].sum() == 11


def test_a_worker_with_other_packages_is_refused():
    with pytest.raises(HebbsimError, match=r"numpy 0\.1, and a worker has"):
        Parcel("anything", Code({"numpy": "0.1"})).open()


@pytest.mark.parametrize("end", ["kill", "terminate"])
def test_a_killed_study_leaves_no_worker_and_resumes_to_the_same_scores(tmp_path, end):
    psutil = pytest.importorskip("psutil")
    parts, log, out = Path(__file__).with_name("study_parts.py"), tmp_path / "log", tmp_path / "out"
    (file := tmp_path / "study.toml").write_text(
        f"envs = ['{parts}:Still-v0']\nseeds = 12\nsteps = 100\n[[agents]]\n"
        f"name = '{parts}:Scripted'\nsettings = {{jitter = 0.5, pause = 0.15, log = '{log}'}}"
    )
    command = [sys.executable, "-m", "hebbsim", "compare", file, "--out", out, "--workers", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: len(started(log)) >= 4)
        worker = psutil.Process(int(started(log)[0]))
        getattr(process, end)()
        error = process.communicate(timeout=30)[1]  # the worker holds this pipe until it ends
    assert not psutil.wait_procs([worker], 1)[1] or worker.status() == psutil.STATUS_ZOMBIE
    if end == "terminate" and sys.platform != "win32":
        assert process.returncode == 143 and error.startswith("Stopped.") and error.count("\n") == 1
    with pytest.raises(HebbsimError, match="unfinished"):
        Results.load(out)
    log.unlink()
    resumed = compare(file, out, workers=0, **QUIET)
    assert 0 < len(started(log)) < 12
    unbroken = Study("Still-v0", [scripted("Scripted", jitter=0.5)], seeds=12, steps=100)
    assert scores(resumed) == scores(compare(unbroken, tmp_path / "whole", workers=0, **QUIET))


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two worker processes on loopback, which cannot import the tests' files."""
    distributed = pytest.importorskip("distributed")
    options = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with ExitStack() as stack:
        address = stack.enter_context(
            distributed.LocalCluster(
                n_workers=0, host="127.0.0.1", scheduler_port=0, processes=True, **options
            )
        ).scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--local-directory", str(tmp_path)]
        workers = {}
        for _ in range(2):
            worker = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
            workers[str(stack.enter_context(worker).pid)] = worker
            stack.callback(worker.kill)
        yield address, workers


def test_dask_gives_the_same_scores_with_a_users_rule_and_a_worker_killed(tmp_path, cluster):
    address, workers = cluster
    (home := tmp_path / "home").mkdir()
    (home / "rule.py").write_text(RULE)
    (home / "rule_constants.py").write_text("GAIN = 2.0\n")
    log = tmp_path / "log"
    own = {"name": f"hebbian:{home / 'rule.py'}:Mine", "envs": "moth"}
    slow = scripted(jitter=0.5) | {"envs": "Still-v0"}
    study = Study(["moth", "Still-v0"], [own, slow], seeds=24, steps=250, episodes=1)
    expected = scores(compare(study, tmp_path / "here", workers=0, **QUIET))
    slow["settings"] |= {"pause": 0.06, "log": str(log)}
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(compare, study, tmp_path / "there", scheduler=address, **QUIET)
        wait_until(lambda: running.done() or set(started(log)) == set(workers))
        workers[started(log)[-1]].kill()
        (home / "rule.py").write_text("an edit in mid-study reaches no worker")
        assert scores(running.result(timeout=120)) == expected
    assert len(started(log)) > 24  # the life that died with its worker was lived again
