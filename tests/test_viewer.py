import base64
import errno
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import imageio_ffmpeg
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from hebbsim import catalog
from hebbsim.agent import Agent
from hebbsim.catalog import make_agent, make_env
from hebbsim.cli import main
from hebbsim.cli.commands.live import _racers
from hebbsim.cli.options import Settings
from hebbsim.errors import FileError, StepError
from hebbsim.recording import Recorder, Recording, writer
from hebbsim.viewer import deeds, paint
from hebbsim.viewer.chart import Curve
from hebbsim.viewer.lab import Lab
from hebbsim.viewer.network import regulated_in
from hebbsim.viewer.pace import clock_face
from hebbsim.viewer.stage import Stage
from hebbsim.viewer.theme import EXPLORING

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests" / "data" / "recording-v1.rec"
OWN_LOOP = f"{ROOT / 'examples' / 'own_agent.py'}:HillClimber"


def agents(*names, env="moth", seed=1, **arguments):
    return [make_agent(name, make_env(env, **arguments), seed) for name in names]


def picture(frames, size=(640, 360), stage=None, with_footer=True):
    surface = paint.canvas(size)
    (stage or Stage([frame.subject for frame in frames], with_footer)).draw(surface, frames)
    return paint.pixels(surface)


class Fragile(gym.Wrapper):
    """Gives a reward that is not a number at one step."""

    steps = 0

    def step(self, action):
        observation, reward, *rest = super().step(action)
        self.steps += 1
        return observation, np.nan if self.steps == 30 else reward, *rest


@pytest.mark.parametrize("env", ["moth", "arm"])
def test_a_replayed_frame_equals_the_live_one(tmp_path, env):
    lab = Lab(agents("hebbian", "reflex", env=env), tmp_path / "race.rec")
    stage, source = Stage(lab.subjects), np.full(2 + (env == "arm"), 0.4)
    script = [
        (1, lambda: None),
        (283, lambda: lab.to_each(deeds.swap_sensors)),
        (7, lambda: lab.hold_source(source)),
        (20, lambda: lab.hold_source(None)),
        (700, lambda: lab.to_each(deeds.toggle_silence)),
        (3, lab.renew),
        (3001, lambda: lab.to_each(deeds.scale("noise", 2))),
    ]
    seen = {}
    for steps, deed in script:
        deed()
        lab.advance(steps)
        seen[lab.clock] = picture(lab.frames(), stage=stage)
        lab.advance(1)  # the next deed belongs to the next step's picture
    lab.close()
    recording = Recording(tmp_path / "race.rec")
    for step, live in reversed(seen.items()):
        assert (picture(recording.frames(step)) == live).all(), step
    assert (picture(recording.frames(lab.clock)) != seen[lab.clock - 1]).any()


def test_watching_flat_out_changes_no_bit_and_draws_what_a_recording_does(tmp_path):
    (watched,), (recorded,), (alone,) = (agents("hebbian") for _ in range(3))
    lab = Lab([watched])
    for steps in (1, 4000, 17, 2222):
        lab.advance(steps)
        live = picture(lab.frames())
    for name, values in alone.learn(lab.clock).stored().items():
        assert (watched.stored()[name] == values).all(), name
    Recorder(recorded, tmp_path / "life.rec").learn(lab.clock).close()
    assert (picture(Recording(tmp_path / "life.rec").frames(lab.clock)) == live).all()


def test_racers_meet_one_source_path_and_the_curve_is_their_tracking():
    lab = Lab(agents("reflex", "random"))
    lab.advance(1600)
    reflex, random = lab.frames()
    assert (reflex.recent["body.source"] == random.recent["body.source"]).all()
    for frame in (reflex, random):
        assert Curve.of(frame).values[-1] == pytest.approx(frame.recent["on_target"].mean())
    assert Curve.of(reflex).values[-1] > 0.9 > Curve.of(random).values[-1]


def test_a_new_brain_is_a_newborn_with_the_next_seed_in_an_undamaged_body():
    lab = Lab(agents("hebbian"))
    lab.advance(600)
    lab.to_each(deeds.reverse_motor)
    lab.renew()
    lab.advance(99)
    (frame,) = lab.frames()
    assert (lab.lanes[0].agent.weights == agents("hebbian", seed=2)[0].learn(100).weights).all()
    assert frame.events[-1].conditions == [] and frame.step == 700
    assert Curve.of(frame).latest == "–"


def test_each_deed_reaches_the_agents_that_can_take_it(tmp_path):
    lab = Lab(agents("hebbian", "reflex"))
    lab.advance(10)
    learner, noise = lab.lanes[0].agent, lab.lanes[0].agent.settings["noise"]
    assert lab.to_each(deeds.toggle_learning) == "learning off"
    lab.to_each(deeds.toggle_silence)
    lab.to_each(deeds.scale("noise", 0.5))
    frozen = learner.weights.copy()
    lab.advance(50)
    assert (learner.weights == frozen).all() and learner.settings["noise"] == noise / 2
    assert learner.variables["alive"].mean() == pytest.approx(0.5, abs=0.1)
    assert [len(frame.events[-1].conditions) for frame in lab.frames()] == [2, 0]
    assert "no setting 'nonsense'" in lab.to_each(deeds.scale("nonsense", 2))
    for _ in range(2):
        lab.to_each(deeds.save_in(tmp_path))
    assert len(list(tmp_path.iterdir())) == 4
    assert Agent.load(tmp_path / "reflex-2.npz").steps == 60


def test_an_agent_that_fails_stops_alone_and_still_replays(tmp_path):
    racers = [make_agent("reflex", Fragile(make_env("moth"))), *agents("reflex")]
    lab = Lab(racers, tmp_path / "race.rec")
    lab.advance(400)
    assert isinstance(lab.lanes[0].fault, StepError)
    assert [frame.step for frame in lab.frames()] == [29, 400]
    live = picture(lab.frames())
    lab.close()
    assert (picture(Recording(tmp_path / "race.rec").frames(400)) == live).all()


def test_a_full_disk_ends_the_recording_but_not_the_life(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "FLUSH_SECONDS", -1)
    lab = Lab(agents("reflex"), tmp_path / "full.rec")
    lab.advance(100)
    file = lab.writer._file

    def write_a_little(data, write=file.write):
        write(data[:40])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(file, "write", write_a_little)
    lab.advance(100)
    assert lab.frames()[0].step == 200
    with pytest.raises(FileError, match="No space left"):
        lab.close()
    recording = Recording(tmp_path / "full.rec")
    assert (recording.last, recording.complete) == (100, False)


@pytest.mark.parametrize("drawing", [{"render_mode": "rgb_array"}, {}])
def test_another_env_shows_its_own_picture_or_else_its_signals(tmp_path, drawing):
    lab = Lab(agents("random", env="CartPole-v1", **drawing), tmp_path / "cart.rec")
    lab.advance(90)
    live = picture(lab.frames())
    lab.close()
    assert ((live > 245).all(axis=2).mean() > 0.15) == bool(drawing)
    assert (picture(Recording(tmp_path / "cart.rec").frames(90)) == live).all()


def test_an_agent_with_its_own_loop_is_watched_through_its_env(tmp_path):
    pytest.importorskip("stable_baselines3")
    lab = Lab(agents("ppo", "reflex"), tmp_path / "ppo.rec")
    lab.advance(20)
    assert "swapped" in lab.to_each(deeds.swap_sensors)
    lab.advance(20)
    ppo, reflex = lab.frames()
    assert (ppo.recent["body.source"] == reflex.recent["body.source"]).all()
    live = picture([ppo, reflex])
    lab.close()
    assert (picture(Recording(tmp_path / "ppo.rec").frames(40)) == live).all()


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(480, 1500), st.integers(270, 1100), st.integers(1, 4))
def test_any_number_of_agents_fits_any_window(width, height, count):
    frames = Recording(STORED).frames(20) * count
    page = paint.canvas((width, height)).get_rect()
    layout = Stage([frame.subject for frame in frames]).layout(page.size)
    panels = [layout.header, layout.chart, layout.footer]
    panels += [area for lane in layout.lanes for area in (lane.scene, lane.network, lane.signals)]
    for panel in panels:
        assert page.contains(panel) and len(panel.collidelistall(panels)) == 1
    assert picture(frames, page.size).std() > 10


def test_every_line_of_a_long_rule_is_drawn():
    (frame,) = Recording(STORED).frames(20)
    lines = ["Δw = rate × M × e", *(f"term {k} = {'pre × post + ' * 2}1" for k in range(4))]

    def drawn(lines):
        subject = replace(frame.subject, equations=["\n".join(lines[:-1]), lines[-1]])
        return picture([replace(frame, subject=subject)])

    whole = drawn(lines)
    for k, line in enumerate(lines):
        assert (drawn([*lines[:k], line.replace("×", "/"), *lines[k + 1 :]]) != whole).any()


def test_gain_and_exploration_are_recorded_and_drawn_once_they_move():
    lab = Lab(agents("hebbian"))
    agent = lab.lanes[0].agent
    agent.learning = False
    agent.variables["gain"][:2], agent.variables["exploration"][:2] = (3, 4), (0.25, 0.75)
    lab.advance(100)
    (frame,) = lab.frames()
    assert regulated_in(frame) == {"gain": [3, 4], "exploration": [0.25, 0.75]}
    assert Curve.of(frame).exploration[-1] == 0.5
    assert (picture([frame], (1280, 720)) == EXPLORING).all(axis=2).any()
    assert regulated_in(Recording(STORED).frames(20)[0]) == {}


def test_the_bundled_replays_are_small_and_end_on_target():
    paths = list(ROOT.glob("replays/*.rec"))
    assert len(paths) == 3 and sum(path.stat().st_size for path in paths) < 3e6
    for recording in map(Recording, paths):
        on_target = recording.lives[0]["on_target"]
        assert on_target[-500:].mean() > 0.7 > on_target[:250].mean()
        assert picture(recording.frames(recording.last)).std() > 10


def test_the_clock_carries():
    faces = [clock_face(seconds) for seconds in (0.02, 59.999, 3599.999, 36_125)]
    assert faces == ["0:00.02", "1:00.00", "1:00:00", "10:02:05"]


def test_a_film_of_odd_size_plays_and_shows_the_stage(tmp_path):
    film, life = tmp_path / "film.mp4", tmp_path / "life.rec"
    arguments = ["--steps", "101", "--speed", "8", "--size", "641x361", "--record", str(life)]
    assert main(["live", "--video", str(film), *arguments]) == 0
    decode = ["-loglevel", "error", "-i", film, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    decoded = subprocess.check_output([imageio_ffmpeg.get_ffmpeg_exe(), *decode])
    frames = np.frombuffer(decoded, np.uint8).reshape(-1, 360, 640, 3)
    expected = picture(Recording(life).frames(101), with_footer=False).astype(int)
    assert len(frames) == 8
    assert np.abs(frames[-1] - expected).mean() < 4 < np.abs(frames[0] - expected).mean()


def test_a_replay_becomes_a_gif_or_an_inline_video(tmp_path):
    gif = tmp_path / "film.gif"
    assert (
        main(["replay", str(STORED), "--video", str(gif), "--start", "10", "--size=480x270"]) == 0
    )
    with Image.open(gif) as image:
        assert (image.size, image.n_frames) == ((480, 270), 6)
    html = Recording(STORED).video(stop=3, size=(480, 270))._repr_html_()
    assert base64.b64decode(html.split("base64,")[1].split('"')[0])[4:8] == b"ftyp"


@pytest.mark.parametrize("name", ["hebbian", OWN_LOOP], ids=["compiled", "hosted"])
def test_a_checkpoint_races_a_newborn_on_one_source_path(tmp_path, name):
    agents(name, seed=9, source_speed=0.3)[0].learn(1234).save(tmp_path / "old.npz")
    film = ["--video", str(tmp_path / "film.mp4"), "--steps", "1100", "--speed", "200"]
    racers = ["--load", str(tmp_path / "old.npz"), "--agent", "reflex", "--size", "480x270"]
    racers += ["--rule", name] if name == OWN_LOOP else []
    racers += ["--change", "swap-sensors@500"]
    assert main(["live", *racers, *film, "--record", str(tmp_path / "race.rec")]) == 0
    old, new = Recording(tmp_path / "race.rec").lives
    for column in ("body.source", "episode_steps"):
        assert (old[column] == new[column]).all()
    assert old.events[-1].step == new.events[-1].step == 500


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("live --video film.avi", "must end in .mp4 or .gif"),
        ("live --video taken.mp4", "taken.mp4 exists"),
        ("live --video film.mp4 --record taken.mp4", "taken.mp4 exists"),
        ("live --video film.mp4 --speed max", "speed must be a finite number"),
        ("live --video film.mp4 --steps 100h", "limit is 1,000,000"),
        ("live --speed fast", "a number or max"),
        ("live --size 10x10", "width must be at least 480"),
        ("live --size big", "WIDTHxHEIGHT"),
        ("live" + " --agent reflex" * 5, "at most 4"),
        ("live --agent reflex --agent hebbian --set nuerons=8", "did you mean 'neurons'"),
        ("live --set env.render_mode=human", "opens the window itself"),
        ("live moth.npz", "write --load moth.npz"),
        ("replay taken.mp4", "not a hebbsim recording"),
    ],
)
def test_bad_options_get_one_line_and_touch_nothing(
    tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    Path("taken.mp4").write_text("precious")
    assert main(arguments.split()) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_live_says_so_and_names_video(tmp_path):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "XDG_RUNTIME_DIR")
    variables = {name: value for name, value in os.environ.items() if name not in hidden}
    command = [sys.executable, "-m", "hebbsim", "live", "--record", tmp_path / "life.rec"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "no display" in done.stderr and "--video" in done.stderr
    assert done.stderr.count("error:") == 1  # and none from SDL's search for a display
    assert not list(tmp_path.iterdir())


def test_a_newborn_takes_a_loaded_rivals_body_but_not_its_presets_reward(tmp_path, monkeypatch):
    monkeypatch.setattr(
        catalog, "_presets", lambda: {"reflex": {"moth": {"env": {"reward": "heat"}}}}
    )
    agents("reflex", reward="heat", source_speed=0.3)[0].save(tmp_path / "old.npz")
    racers = _racers(None, ["hebbian"], [tmp_path / "old.npz"], None, 0, Settings())
    params = [racer.env.unwrapped.params for racer in racers]
    assert [(each.reward, each.source_speed) for each in params] == [("heat", 0.3), ("sign", 0.3)]


def test_a_stretch_outside_the_recording_is_refused_in_the_users_units(command):
    film = ("replay", STORED, "--video", "film.mp4")
    assert "start 1h comes after the recording's end" in command(*film, "--start", "1h")[2]
    assert "before the start, at 0.2 s" in command(*film, "--start", 10, "--stop", 5)[2]
