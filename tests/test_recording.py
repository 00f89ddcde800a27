import io
import struct
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from hebbsim import Probe
from hebbsim.catalog import make_agent, make_env
from hebbsim.changes import Change
from hebbsim.cli import main
from hebbsim.errors import FileError, ParameterError
from hebbsim.recording import Recorded, Recorder, Recording, blocks
from hebbsim.recording.conditions import conditions
from hebbsim.recording.frame import joined, sliced, thinned

DATA = Path(__file__).parent / "data"
quick = settings(max_examples=40, deadline=None, derandomize=True)


def newborn(name="hebbian"):
    return make_agent(name, make_env("moth"), 1)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """An agent, and the file that holds its life."""
    path, agent = tmp_path_factory.mktemp("recording") / "life.rec", newborn()
    agent.change("swap-sensors@1234")
    with Recorder(agent, path, weights_every="20s") as recorder:
        recorder.learn(4500)
        agent.learning = False
        agent.set(noise=0.125)
        agent.learn(600, recorder.probes)
    return agent, path


def test_recording_changes_no_bit_and_holds_what_a_probe_sees(recorded):
    agent, path = recorded
    twin, names = newborn(), ("observation", "command", "reward", "body.position", "firing")
    steps, weights = Probe(*names), Probe("weights", every=1000)
    twin.change("swap-sensors@1234")
    at_birth = twin.weights.copy()
    twin.learn(4500, [steps, weights])
    twin.learning = False
    twin.set(noise=0.125)
    twin.learn(600, [steps, weights])
    for name, values in twin.stored().items():
        assert (agent.stored()[name] == values).all(), name
    life = Recording(path).lives[0]
    assert (life.steps == steps.steps).all()
    for name in names[:-1]:
        assert (life[name] == steps[name]).all()
    assert (life["action"] == steps["command"]).all()
    assert life["firing"] == pytest.approx(steps["firing"], abs=1e-3)
    stored = life.read("weights")
    assert stored["step"].tolist() == [0, 1000, 2000, 3000, 4000, 5000, 5100]
    assert (stored["weights"] == [at_birth, *weights["weights"], twin.weights]).all()
    assert life.read("totals", 5100)["on_target"] == [twin.tally.on_target]


def test_each_intervention_is_recorded_at_its_step(recorded):
    events = Recording(recorded[1]).lives[0].events
    assert [(event.step, event.what) for event in events] == [
        (0, "start"),
        (1234, "sensors swapped"),
        (4500, "noise 0.125"),
        (4500, "learning off"),
    ]
    assert events[-1].conditions == ["sensors swapped", "learning off"]
    assert events[-1].settings == {"noise": 0.125}


def test_a_change_that_undoes_another_leaves_no_condition():
    texts = ["swap-sensors", "silence=0.5", "reverse-motors:turn", "swap-sensors", "silence=0.25"]
    assert conditions(map(Change.parse, texts)) == ["turn reversed", "25% silenced"]
    assert conditions(map(Change.parse, ["silence=0.5", "silence=0"])) == []


@quick
@given(first=st.integers(-5, 5200), length=st.integers(0, 3000))
def test_any_stretch_reads_as_a_slice_of_the_whole(recorded, first, length):
    life = Recording(recorded[1]).lives[0]
    expected = np.arange(max(first, 1), min(first + length, 5100) + 1)
    assert np.array_equal(life.read("steps", first, first + length).get("step", []), expected)


@quick
@given(
    arrays.arrays(
        st.sampled_from(["?", "i1", "<u8", "<f2", "<f4", ">f8", "S3"]),
        arrays.array_shapes(min_dims=1, max_dims=3),
    )
)
def test_a_block_keeps_every_bit(column):
    rows = {"step": np.arange(len(column)), "values": column}
    file = io.BytesIO(blocks.SIGNATURE + blocks.pack(2, "steps", rows))
    (block,) = blocks.scan(file, "file")
    restored = blocks.unpack(file, block)["values"]
    assert (restored.dtype, restored.shape) == (column.dtype, column.shape)
    assert restored.tobytes() == column.tobytes()


@quick
@given(st.integers(0, 999), st.lists(st.integers(1, 3000), min_size=1, max_size=8))
def test_thinning_along_the_way_ends_as_thinning_once(start, batches):
    whole, held, done = {"step": start + 10 * np.arange(sum(batches))}, {}, 0
    for count in batches:
        held = thinned(joined([held, sliced(whole, slice(done, done + count))]))
        done += count
    assert np.array_equal(held["step"], thinned(whole)["step"])
    assert len(held["step"]) < 260


@quick
@given(share=st.floats(0, 1, exclude_max=True))
def test_a_file_cut_anywhere_opens_with_its_whole_blocks_or_says_why_not(recorded, share):
    data, cut = recorded[1].read_bytes(), recorded[1].with_name("cut.rec")
    cut.write_bytes(data[: int(share * len(data))])
    try:
        recording = Recording(cut)
    except FileError as error:
        assert share < 0.7 and ("holds no steps" in str(error) or "not a hebbsim" in str(error))
        return
    whole = Recording(recorded[1]).lives[0]["reward"]
    assert not recording.complete
    assert (recording.lives[0]["reward"] == whole[: recording.last]).all()
    assert recording.frames(recording.last)[0].step == recording.last


@quick
@given(share=st.floats(0, 0.999), flip=st.integers(1, 255))
def test_a_changed_byte_never_goes_unnoticed(recorded, share, flip):
    data, bad = bytearray(recorded[1].read_bytes()), recorded[1].with_name("bad.rec")
    data[int(share * len(data))] ^= flip
    bad.write_bytes(data)
    with pytest.raises(FileError, match=r"damaged|not a hebbsim recording|format version"):
        life = Recording(bad).lives[0]
        for track in ("steps", "totals", "weights", "synapses"):
            life.read(track)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read"),
        (b"", "not a hebbsim recording"),
        (b"PK\3\4" + bytes(100), "a checkpoint opens with"),
        (blocks.MAGIC + struct.pack("<I", 2), "format version 2.*upgrade"),
    ],
)
def test_a_missing_foreign_or_newer_file_is_named_as_such(tmp_path, content, message):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    with pytest.raises(FileError, match=message):
        Recording(tmp_path / "file")


def test_a_file_is_overwritten_only_when_asked(tmp_path):
    (path := tmp_path / "precious").write_text("a thesis")
    with pytest.raises(FileError, match="exists"):
        Recorder(newborn("reflex"), path)
    assert path.read_text() == "a thesis"
    Recorder(newborn("reflex"), path, overwrite=True).learn(5).close()
    assert Recording(path).last == 5
    with pytest.raises(ParameterError, match="did you mean 'reward'"):
        Recording(path).lives[0]["rewrad"]


def test_after_a_kill_all_but_the_last_moments_open(tmp_path):
    script = """if True:
        import sys, time, gymnasium as gym
        from hebbsim.recording import Recorded
        env = Recorded(gym.make("Pendulum-v1"), sys.argv[1])
        env.reset(seed=0)
        while True:
            env.step([0.0])
            print(time.time(), flush=True)
            time.sleep(0.01)
    """
    command = [sys.executable, "-c", script, tmp_path / "killed.rec"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        times = [float(process.stdout.readline())]
        time.sleep(2.6)
        process.kill()
        times += map(float, process.stdout.read().split())
    recording = Recording(tmp_path / "killed.rec")
    assert not recording.complete
    assert times[-1] - times[min(recording.last, len(times)) - 1] < 2.5


def test_the_wrapper_records_a_body_as_the_recorder_does(tmp_path):
    agent, env = newborn("reflex"), Recorded(make_env("moth"), tmp_path / "wrapped.rec")
    Recorder(newborn("reflex"), tmp_path / "probed.rec").learn(1300).close()
    observation = env.reset(seed=1)[0]
    for _ in range(1300):
        observation, _, _, truncated, _ = env.step(agent.predict(observation)[0])
        if truncated:
            observation = env.reset()[0]
    env.close()
    wrapped, probed = (Recording(tmp_path / f"{n}.rec").lives[0] for n in ("wrapped", "probed"))
    for track in ("steps", "totals"):
        assert wrapped.read(track).keys() == probed.read(track).keys()
        for name, column in probed.read(track).items():
            assert np.array_equal(wrapped.read(track)[name], column), name


def test_the_wrapper_keeps_actions_and_pictures_even_if_it_is_never_closed(tmp_path):
    path, pictures = tmp_path / "cart.rec", []
    env = Recorded(gym.make("CartPole-v1", render_mode="rgb_array"), path, picture_every=2)
    env.reset(seed=0)
    for action in (0, 1, 1):
        env.step(action)
        pictures.append(env.render())
    del env
    life = Recording(path).lives[0]
    assert life["action"].tolist() == [0, 1, 1]
    assert life["command"].tolist() == [[1, -1], [-1, 1], [-1, 1]]
    assert (life.read("pictures")["picture"] == pictures[::2]).all()


def test_train_records_the_whole_life_and_learns_the_same(tmp_path, capsys):
    train = ["train", "moth", "--steps", "300", "--episodes", "1", "--out"]
    record = ["--record", str(tmp_path / "life.rec")]
    assert main([*train, str(tmp_path / "a"), *record]) == 0
    life = Recording(tmp_path / "life.rec").lives[0]
    assert life.steps.tolist() == list(range(1, 301))
    plain = make_agent("hebbian", make_env("moth")).learn(300)
    assert (life.read("weights", 300)["weights"][0] == plain.weights).all()
    assert main([*train, str(tmp_path / "b"), *record]) == 1
    assert "exists" in capsys.readouterr().err and not (tmp_path / "b").exists()


def test_a_file_of_version_1_still_opens():
    recording = Recording(DATA / "recording-v1.rec")
    (life,) = recording.lives
    assert recording.complete and (recording.first, recording.last) == (1, 20)
    assert life.subject.sensors == ["left", "right"]
    assert life["body.position"].shape == (20, 2) and set(life["reward"]) <= {-1, 0, 1}
    assert [(event.step, event.what) for event in life.events][1] == (10, "sensors swapped")
    assert recording.frames(20)[0].synapses["synapses"].any()
