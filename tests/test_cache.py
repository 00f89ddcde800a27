"""The disk cache is used by a second process, and never after an edit."""

import os
import subprocess
import sys

SCRIPT = """
import numpy as np
from hebbsim.compiled.kernel import Kernel
import outer

kernel = Kernel(outer.total, np.ones(2))
print(kernel.run(), int(kernel.code.from_disk))
"""


def test_a_second_process_reuses_the_code_and_an_edit_anywhere_does_not(tmp_path):
    (tmp_path / "outer.py").write_text("import inner\ndef total(x): return inner.scaled(x[0])\n")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run_with(inner):
        (tmp_path / "inner.py").write_text(inner)
        arguments = [sys.executable, "-B", "-c", SCRIPT]
        return subprocess.check_output(arguments, cwd=tmp_path, env=environment, text=True).split()

    assert run_with("K = 2.0\ndef scaled(x): return K * x\n") == ["2.0", "0"]
    assert run_with("K = 2.0\ndef scaled(x): return K * x\n") == ["2.0", "1"]
    assert run_with("K = 2.0\ndef scaled(x): return K + x\n") == ["3.0", "0"]


def test_a_changed_constant_or_helper_is_noticed_within_one_process():
    import numpy as np

    from hebbsim.compiled.kernel import Kernel

    namespace = {"__name__": "notebook"}
    exec("K = 2.0\ndef helper(x): return K * x\ndef total(x): return helper(x[0])", namespace)
    results = []
    for edit in ("", "K = 5.0", "def helper(x): return K - x"):
        exec(edit, namespace)
        results.append(Kernel(namespace["total"], np.ones(1)).run())
    assert results == [2.0, 5.0, 4.0]
