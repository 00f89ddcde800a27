import ast
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

from kit import ROOT


def test_a_wheel_runs_in_a_fresh_venv_beside_folders_named_envs_and_agents(tmp_path):
    source, home, project = (tmp_path / name for name in ("source", "venv", "project"))
    for folder in ("hebbsim", "envs", "agents"):
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    subprocess.run([sys.executable, "-m", "build", "-wnx", source], check=True, capture_output=True)
    (wheel,) = (source / "dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info" not in name}
    assert packed == {
        ("" if folder == "hebbsim" else "hebbsim/") + path.relative_to(ROOT).as_posix()
        for folder in ("hebbsim", "envs", "agents")
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }

    venv.create(home)
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    install = [sys.executable, "-m", "pip", "--python", home, "install", "--no-deps", wheel]
    subprocess.run(install, check=True, capture_output=True, env=environment)
    # The dependencies are borrowed from this venv, to spare a download. Its hebbsim is not.
    (home / paths["purelib"] / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    for folder in ("envs", "agents"):
        (project / folder).mkdir(parents=True)
        (project / folder / "__init__.py").write_text("raise SystemExit('the wrong package')")
    script = shutil.which("hebbsim", path=paths["scripts"])
    output = subprocess.check_output([script, "train", "moth"], cwd=project, env=environment)
    assert output.startswith(b"Tracking")
    assert list(home.rglob("*.nbi")) or "NUMBA_CACHE_DIR" in environment


def test_the_engine_imports_neither_bodies_nor_agents_and_those_not_each_other():
    forbidden = {
        "hebbsim": ("hebbsim.envs", "hebbsim.agents", "envs", "agents"),
        "envs": ("hebbsim.agents", "agents"),
        "agents": ("hebbsim.envs", "envs"),
    }
    for folder, names in forbidden.items():
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
                    parent = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                    for alias in node.names:
                        assert not (parent + alias.name).startswith(names), path


def test_help_loads_nothing_heavy_and_training_no_pygame(tmp_path):
    script = """
import sys
from hebbsim.cli import main
main(["--help"])
assert not {"numba", "matplotlib", "pygame", "scipy"} & sys.modules.keys()
assert main(["train", "moth", "--steps", "1"]) == 0
assert not {"pygame", "torch", "hebbsim.classics"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
