"""The pieces under every compiled step."""

import os
import re
import subprocess
import sys
import time

import numpy as np
import pytest
from gymnasium import spaces
from hebbsim.agents import HebbianAgent
from hypothesis import given
from hypothesis import strategies as st

from hebbsim.catalog import make_env
from hebbsim.compiled.kernel import Kernel
from hebbsim.compiled.memory import clear_record
from hebbsim.compiled.random import jitter
from hebbsim.compiled.record import arrays_of, make_record
from hebbsim.compiled.sources import fingerprint
from hebbsim.compiled.view import view
from hebbsim.errors import CompileError, DivergenceError
from hebbsim.spaces import Motors, Sensors


def test_an_empty_nested_record_compiles_and_stores_nothing():
    """A rule with no parameter and no state has one, and so has a body with no constants."""

    def count(record):
        view(record.empty)
        record.total += 1

    record = make_record({"empty": {}, "total": 0})
    Kernel(count, record).run()
    assert arrays_of(record) == {"total": 1}


def test_a_helper_can_print_and_raise_through_a_kernel_that_another_calls(capsys):
    def helper(value, limit=5):
        if value > limit:
            raise ValueError("too large")
        print("saw", value)
        return value

    def inner(values):
        return helper(values[0])

    def outer(call, values):
        return call(values) + 1

    values = np.ones(1)
    kernel = Kernel(outer, Kernel(inner, values), values)
    assert (kernel.run(), capsys.readouterr().out) == (2.0, "saw 1.0\n")
    values[0] = 6
    with pytest.raises(ValueError, match="too large"):
        kernel.run()


def test_a_shared_helper_is_compiled_anew_for_a_record_that_extends_another():
    unique = time.time_ns()  # so that the disk cache cannot answer

    def clear(record):
        clear_record(record)
        return unique

    for fields in ({"first": 1}, {"first": 1, "more": np.ones(100)}):
        record = make_record(fields)
        Kernel(clear, record).run()
        assert not any(array.any() for array in arrays_of(record).values())


def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


def test_recursion_that_cannot_be_inlined_is_refused():
    def start(values):
        return values[0] + factorial(4)

    with pytest.raises(CompileError, match="cannot be recursive"):
        Kernel(start, np.ones(1)).run()


def test_the_first_run_says_that_it_compiles_and_a_second_compiles_nothing(tmp_path):
    def errors_of_a_run():
        arguments = "-m", "hebbsim", "train", "moth", "--agent", "reflex", "--steps", "1"
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=env, capture_output=True, check=True
        ).stderr

    assert errors_of_a_run().count(b"Compiling") == 1
    assert b"Compiling" not in errors_of_a_run()


def test_a_fingerprint_follows_a_helper_whose_code_or_array_changes_in_place():
    namespace = {"__name__": "notebook", "TABLE": np.zeros(2)}
    exec(
        "def helper(): return 1\ndef plain(): return helper()\ndef read(): return TABLE[0]",
        namespace,
    )
    plain, read = namespace["plain"], namespace["read"]
    before = fingerprint(plain), fingerprint(read)
    assert (fingerprint(plain), fingerprint(read)) == before
    namespace["helper"].__code__ = (lambda: 2).__code__  # as IPython's autoreload does
    namespace["TABLE"][0] = 1
    assert fingerprint(plain) != before[0] and fingerprint(read) != before[1]


@pytest.mark.parametrize("settings", [{}, {"rule": "perturbation"}])
def test_no_weight_is_stored_but_in_a_vector(settings):
    code = HebbianAgent(make_env("moth"), **settings).stepper.observe_kernel.code.llvm
    (field,) = re.findall(r'^(!\d+) = !\{!"weights"', code, re.MULTILINE)
    (tag,) = re.findall(rf"^(!\d+) = !\{{{field}, {field},", code, re.MULTILINE)
    stored = re.findall(rf"store (<\d+ x float>|float) .*!tbaa {tag}\b", code)
    assert stored and "float" not in stored


def test_weights_that_have_faded_become_zero_and_not_denormal():
    agent = HebbianAgent(make_env("moth")).learn(1)
    agent.weights[:] = 1e-35
    agent.network.alive = 0  # so that nothing else changes them
    assert not agent.learn(16).weights.any()


@pytest.mark.parametrize("row", [0, 1, 2, 3, -1])
def test_a_runaway_weight_is_found_in_any_row(row):
    agent = HebbianAgent(make_env("moth"), rule="perturbation")
    agent.act(agent.env.reset(seed=0)[0])
    agent.weights[row, 5] = 1e20
    with pytest.raises(DivergenceError, match=rf"step 1: weights\[{row % len(agent.weights)}, 5\]"):
        agent.observe(0.0, np.zeros(2, np.float32))


def draw_jitters(keys, jitters):
    for index in range(len(jitters)):
        jitters[index] = jitter(keys[0], index)


@given(st.integers(0, 2**64 - 1))
def test_jitter_is_the_same_compiled_as_in_python(key):
    keys, compiled, plain = np.array([key], np.uint64), *np.zeros((2, 40), np.float32)
    Kernel(draw_jitters, keys, compiled).run()
    with np.errstate(over="ignore"):
        draw_jitters(keys, plain)
    assert compiled.tolist() == plain.tolist()
    assert len(set(compiled)) == len(compiled)


@given(
    st.sampled_from([(), (3,), (2, 2)]).flatmap(
        lambda shape: st.builds(
            spaces.Box,
            st.sampled_from([-1, 0]),
            st.just(1),
            st.just(shape),
            st.sampled_from([np.float32, np.float64, np.int8]),
        )
    )
    | st.builds(spaces.Discrete, st.integers(1, 5), start=st.integers(-3, 3)),
    st.integers(0, 2**31),
)
def test_the_short_cuts_read_and_act_as_the_long_way_does(space, seed):
    sensors, motors = Sensors(space), Motors(space)
    space.seed(seed)
    observation, (short, long) = space.sample(), np.zeros((2, sensors.size))
    sensors.reader(short)(observation)
    sensors.read(observation, long)
    assert short.tolist() == long.tolist()

    command = np.zeros(motors.size, np.float32)
    decode = motors.decoder(command)
    command[:] = np.random.default_rng(seed).uniform(-1, 1, motors.size)
    action, expected = decode(), motors.action(command)
    command[:] = 0  # the next step must not overwrite the action
    np.testing.assert_array_equal(action, expected, strict=True)
