"""The real window on a virtual display, driven by real key and mouse events."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

from hebbsim.agent import Agent
from hebbsim.catalog import make_agent, make_env
from hebbsim.recording import Recorder, Recording
from hebbsim.viewer import paint
from hebbsim.viewer.layout import lay_out
from hebbsim.viewer.stage import Stage

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
SIZE = (960, 540)
LAYOUT = lay_out(SIZE, ((),), with_footer=True)


@pytest.fixture(scope="module")
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        variables = os.environ | {"SDL_VIDEODRIVER": "x11"}
        yield variables | {"DISPLAY": f":{int(server.stdout.readline())}"}
        server.terminate()


class Driver:
    def __init__(self, process, variables, folder):
        self.process, self._variables, self.folder = process, variables, folder
        self.window = self.do(f"search --sync --onlyvisible --pid {process.pid}").split()[0]
        self.do(f"mousemove --window {self.window} 5 5 windowfocus --sync {self.window}")

    def do(self, words):
        command = ["xdotool", *words.split()]
        return subprocess.check_output(command, env=self._variables, text=True, timeout=90)

    def drag(self, start, end):
        moves = (f"mousemove --window {self.window} {x} {y}" for x, y in (start, end))
        self.do("{} mousedown 1 sleep 0.1 {} sleep 0.3 mouseup 1".format(*moves))

    def saved(self, key, pattern):
        """Press a key, and wait for the file that it writes."""
        before = set(self.folder.glob(pattern))
        self.do(f"key {key}")
        deadline = time.monotonic() + 90
        while not (new := set(self.folder.glob(pattern)) - before):
            assert self.process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        return new.pop()

    def picture(self):
        self.do("sleep 0.2")
        with Image.open(self.saved("p", "[!.]*.png")) as image:
            return np.array(image.convert("RGB"))

    def agent(self):
        return Agent.load(self.saved("c", "[!.]*.npz"))


@contextmanager
def running(display, folder, *arguments):
    common = ["--size", "{}x{}".format(*SIZE), "--out", folder]
    with subprocess.Popen(
        [sys.executable, "-m", "hebbsim", *arguments, *common], env=display
    ) as process:
        try:
            yield Driver(process, display, folder)
        finally:
            process.kill()


def drawn(recording, step, size=SIZE):
    surface = paint.canvas(size)
    Stage([life.subject for life in recording.lives]).draw(surface, recording.frames(step))
    return paint.pixels(surface)


def test_keys_and_the_mouse_work_the_live_lab(display, tmp_path):
    path, scene = tmp_path / "lab.rec", LAYOUT.lanes[0].scene
    with running(display, tmp_path, "live", "--record", path) as lab:
        lab.do("key space")
        paused = lab.agent()
        lab.do("key Right")
        assert lab.agent().steps == paused.steps + 1
        lab.do("key s r k x shift+x shift+x l h Escape space")
        assert lab.agent().settings["noise"] == paused.settings["noise"] / 2
        lab.drag(scene.center, scene.move(-1, 1).topright)
        lab.do("key n 0 sleep 0.3 key space")
        lab.do(f"windowsize {lab.window} 1100 700")
        assert lab.agent().seed == 1
        live = lab.picture()
        lab.do("key q")
        assert lab.process.wait(30) == 0
    recording = Recording(path)
    events = recording.lives[0].events
    assert [event.what.split()[-1] for event in events if "noise" not in event.what] == [
        *("start", "swapped", "reversed", "silenced", "off", "moved", "brain")
    ]
    assert recording.lives[0]["body.source"].min(axis=1).max() > 0.97
    assert recording.complete and (drawn(recording, recording.last, (1100, 700)) == live).all()


def test_the_replay_scrubs_steps_and_orbits_and_stops_at_sigterm(display, tmp_path):
    agent, path = make_agent("reflex", make_env("arm")), tmp_path / "arm.rec"
    agent.change("swap-sensors@700")
    Recorder(agent, path).learn(2001).close()
    recording, layout = Recording(path), LAYOUT
    with running(display, tmp_path, "replay", path) as replay:
        replay.do("key Next Right Right Left")
        assert (replay.picture() == drawn(recording, 701)).all()
        replay.drag((200, layout.footer.centery), (900, 300))
        end = replay.picture()
        assert (end == drawn(recording, 2001)).all()
        scene = layout.lanes[0].scene
        replay.drag(scene.center, scene.move(60, 20).center)
        orbited = replay.picture()
        replay.do("click 4")
        zoomed = replay.picture()
        for before, after in ((end, orbited), (orbited, zoomed)):
            moved = (before != after).any(axis=(0, 2))
            assert moved[: scene.right].any() and not moved[scene.right :].any()
        replay.process.send_signal(signal.SIGTERM)
        assert replay.process.wait(10) == 130
