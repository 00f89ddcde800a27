"""The pieces under every compiled step."""

import subprocess
import sys

import numpy as np
import pytest

from hebbsim.compiled.kernel import Kernel
from hebbsim.compiled.record import arrays_of, make_record
from hebbsim.compiled.view import view
from hebbsim.errors import CompileError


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


def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


def test_recursion_that_cannot_be_inlined_is_refused():
    def start(values):
        return values[0] + factorial(4)

    with pytest.raises(CompileError, match="cannot be recursive"):
        Kernel(start, np.ones(1)).run()


def test_a_second_process_compiles_no_part_of_the_fused_loop():
    script = """
from hebbsim.agents import HebbianAgent
from hebbsim.catalog import make_env
from hebbsim.compiled import kernel
HebbianAgent(make_env("moth")).learn(1)
print(*(code.from_disk for code in kernel._compiled.values()))
"""
    for _ in range(2):
        from_disk = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(from_disk) == {"True"}
