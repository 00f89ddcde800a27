import os

import pytest
from hypothesis import settings

from hebbsim.cli import main

os.environ.setdefault("OMP_NUM_THREADS", "1")
# No deadline, because the first example may have to compile.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs `hebbsim ...` in an empty folder, and returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
