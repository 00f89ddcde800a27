"""Files whose checksums hold but whose contents are wrong: each works, or gets one clear line."""

import io
import json
import struct
import tracemalloc
import zipfile
import zlib
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hebbsim import Agent, HebbsimError, checkpoint
from hebbsim.catalog import make_agent, make_env
from hebbsim.errors import FileError
from hebbsim.recording import Recorder, Recording, blocks, reader
from hebbsim.recording.frame import one_row
from hebbsim.viewer import paint
from hebbsim.viewer.stage import Stage

EXTREMES = (0, -1, 1, 127, -128, 2**31, 2**62, -(2**63), 1e-300, 1e30, 1e308, np.nan, np.inf)
JSON = st.sampled_from([None, True, "", "x", [], [[]], [-1], ["x"], {}, {"x": 1}, *EXTREMES])
many = settings(max_examples=80)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, agent = tmp_path_factory.mktemp("fuzz"), make_agent("hebbian", make_env("moth"))
    agent.change("swap-sensors@20")
    Recorder(agent, folder / "life.rec").learn(300).close()
    agent.save(folder / "agent.npz")
    return folder


@contextmanager
def only_our_errors():
    try:
        yield
    except HebbsimError as error:
        assert "\n" not in str(error)


@contextmanager
def allocating_little():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


def spoil_json(values, data):
    """Replace or remove one value, at any depth."""
    key = data.draw(st.sampled_from(list(values if type(values) is dict else range(len(values)))))
    if isinstance(values[key], dict | list) and values[key] and data.draw(st.booleans()):
        spoil_json(values[key], data)
    elif data.draw(st.integers(0, 4)):
        values[key] = data.draw(JSON)
    else:
        del values[key]
    return values


def spoil_array(values, data):
    with np.errstate(all="ignore"):
        extreme = np.array(data.draw(st.sampled_from(EXTREMES)))
        spoilt = [
            lambda: np.full(values.shape, extreme.astype(values.dtype)),
            lambda: np.full(values.shape, extreme),
            lambda: np.atleast_1d(values)[..., :1],
            lambda: np.atleast_1d(values)[::-1],
            lambda: np.stack([values, values], axis=-1),
            lambda: values.astype("S8"),
        ]
        return spoilt[max(data.draw(st.integers(-2, len(spoilt) - 1)), 0)]()


def with_body(track, body):
    """A block of any bytes, with a sound head."""
    head = struct.pack("<8sIqqI", track.encode(), 0, 301, 301, len(body))
    return head + struct.pack("<I", zlib.crc32(head)) + body


@many
@given(st.data())
def test_a_wrong_recording_is_drawn_or_refused(files, data):
    with (files / "life.rec").open("rb") as file:
        heads = list(blocks.scan(file, "life.rec"))
        parts = [(block.track, dict(blocks.unpack(file, block))) for block in heads]
    index = data.draw(st.integers(0, len(parts) - 1))
    rows = parts[index][1]
    name = data.draw(st.sampled_from([name for name in rows if name != "step"] or ["step"]))
    if name == "json":
        rows[name] = np.array(
            [json.dumps(spoil_json(json.loads(t), data)) for t in rows[name]], "S"
        )
    elif name != "step" and data.draw(st.integers(0, 5)):
        rows[name] = spoil_array(rows[name], data)
    elif name != "step" and data.draw(st.booleans()):
        del rows[name]
    else:
        parts.insert(data.draw(st.integers(0, len(parts))), parts.pop(index))
    packed = b"".join(blocks.pack(0, track, rows) for track, rows in parts)
    (files / "wrong.rec").write_bytes(blocks.SIGNATURE + packed)
    with only_our_errors(), np.errstate(all="ignore"):
        recording = Recording(files / "wrong.rec")
        for track in reader.TRACKS:
            recording.lives[0].read(track)
        frames = recording.frames(recording.last)
        Stage([frame.subject for frame in frames]).draw(paint.canvas((480, 270)), frames)


@many
@given(st.data())
def test_a_wrong_checkpoint_learns_on_or_is_refused(files, data):
    with np.load(files / "agent.npz") as file:
        arrays = dict(file)
    if data.draw(st.booleans()):
        described = spoil_json(json.loads(arrays["description"].tobytes()), data)
        arrays["description"] = np.frombuffer(json.dumps(described).encode(), np.uint8)
    else:
        name = data.draw(st.sampled_from(sorted(arrays)))
        arrays[name] = spoil_array(arrays[name], data)
    np.savez(files / "wrong.npz", **arrays)
    with only_our_errors():
        agent = Agent.load(files / "wrong.npz")
        # Another size of network would be sound, but would have to be compiled.
        if agent.settings == Agent.load(files / "agent.npz").settings:
            agent.learn(3)


@pytest.mark.parametrize("index", [-5, 10**6])
@pytest.mark.parametrize(
    ("agent", "name"),
    [
        ("hebbian:competitive", "policy.cells_taken"),
        ("hebbian:supralinear", "learner.kinds"),
        ("hebbian:supralinear", "learner.pending"),
        ("backprop", "policy.choices"),
    ],
)
def test_an_index_that_would_reach_outside_an_array_is_refused(tmp_path, agent, name, index):
    make_agent(agent, make_env("delayed-match")).save(path := tmp_path / "agent.npz")
    Agent.load(path)
    description, arrays = checkpoint.read(path)
    checkpoint.write(path, description, arrays | {name: np.full_like(arrays[name], index)})
    with pytest.raises(FileError, match=f"{name} is out of range"):
        Agent.load(path)


def test_a_block_is_refused_before_it_is_unpacked_past_the_limit(files, tmp_path):
    def line(length):
        return json.dumps([["step", "<i8", [length]]]).encode() + b"\n"

    for columns, message in ((line(2**27), "512 MiB"), (line(1), "not as long as its columns")):
        bomb = with_body("pictures", zlib.compress(columns + bytes(2**24)))
        (tmp_path / "bomb.rec").write_bytes((files / "life.rec").read_bytes() + bomb)
        with allocating_little(), pytest.raises(FileError, match=message):
            Recording(tmp_path / "bomb.rec").lives[0].read("pictures")


def test_too_much_at_once_is_refused_before_any_is_loaded(files, tmp_path):
    columns = json.dumps([["picture", "|u1", [1, 2**14, 2**13, 3]]]).encode() + b"\n"
    claims = with_body("pictures", zlib.compress(columns)) * 11
    (tmp_path / "long.rec").write_bytes((files / "life.rec").read_bytes() + claims)
    with allocating_little(), pytest.raises(FileError, match=r"4\.1 GiB.*in stretches"):
        Recording(tmp_path / "long.rec").lives[0].read("pictures")


def test_blocks_out_of_order_are_refused(files, tmp_path):
    early = blocks.pack(0, "steps", one_row(5))
    (tmp_path / "mixed.rec").write_bytes((files / "life.rec").read_bytes() + early)
    with pytest.raises(FileError, match="out of order"):
        Recording(tmp_path / "mixed.rec")


def test_a_checkpoint_is_refused_before_it_is_unpacked_past_the_limit(files, tmp_path, monkeypatch):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (2**28,)}
    np.lib.format.write_array_header_1_0(header, claim)
    for content, how, message in (
        (header.getvalue(), zipfile.ZIP_STORED, r"does not hold the float64\[268435456\]"),
        (bytes(2**23), zipfile.ZIP_BZIP2, "has no bound"),
        (bytes(2**25), zipfile.ZIP_DEFLATED, "which is the limit"),
    ):
        (path := tmp_path / "bomb.npz").write_bytes((files / "agent.npz").read_bytes())
        with zipfile.ZipFile(path, "a", how) as archive:
            archive.writestr("more.npy", content)
        monkeypatch.setattr(checkpoint, "MAX_BYTES", 2**24)
        with allocating_little(), pytest.raises(FileError, match=message):
            Agent.load(path)


def test_a_network_past_the_limit_is_refused_before_it_is_built():
    for name, body in (("hebbian", "moth"), ("hebbian", "delayed-match"), ("backprop", "moth")):
        env = make_env(body)
        make_agent(name, env)  # so that imports are not counted
        with allocating_little(), pytest.raises(HebbsimError, match="neurons must be at most"):
            make_agent(name, env, neurons=10**6)
