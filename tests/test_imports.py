"""Who may import whom. test_packaging.py keeps the engine, the bodies and the agents apart."""

import ast
import re
from importlib.util import resolve_name

import pytest
from kit import ROOT


def imports_by_module():
    """All that each module imports, inside functions too, by full name."""
    for folder in ("hebbsim", "envs", "agents"):
        for path in (ROOT / folder).rglob("*.py"):
            parts = path.relative_to(ROOT).with_suffix("").parts
            module = ".".join(parts if folder == "hebbsim" else ("hebbsim", *parts))
            names = set()
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    names |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom):
                    relative = "." * node.level + (node.module or "")
                    source = resolve_name(relative, module.rpartition(".")[0])
                    names |= {f"{source}.{alias.name}" for alias in node.names}
            yield module.removeprefix("hebbsim."), names


IMPORTS = dict(imports_by_module())
DRAWING = r"viewer\..*|envs\.(\w+_scene|glow)"


@pytest.mark.parametrize(
    ("imported", "allowed"),
    [
        ("pygame", DRAWING),
        ("hebbsim.viewer", rf"{DRAWING}|cli\..*"),
        (r"hebbsim\.envs\.(\w+_scene|glow)", DRAWING),
        ("hebbsim.recording", r"(recording|viewer|cli)\..*"),
        ("hebbsim.studies", r"(studies|cli)\..*"),
        ("hebbsim.classics", r"(classics|cli)\..*"),
        ("hebbsim.cli", r"cli\..*|__main__"),
        ("typer", r"cli\..*"),
        ("torch|stable_baselines3|sb3_contrib", r"agents\.sb3\w*"),
    ],
)
def test_a_layer_is_imported_only_from_those_above_it(imported, allowed):
    importers = [
        module
        for module, names in IMPORTS.items()
        if any(re.match(rf"({imported})\b", name) for name in names)
    ]
    assert importers
    assert [module for module in importers if not re.fullmatch(allowed, module)] == []


def test_nothing_imports_a_module_that_some_system_lacks():
    unportable = {"fcntl", "grp", "msvcrt", "pty", "pwd", "resource", "termios", "winreg"}
    for module, names in IMPORTS.items():
        assert not unportable & {name.partition(".")[0] for name in names}, module
