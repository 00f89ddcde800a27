"""The code that a run depends on, hashed, so that an edit is noticed.

A user's loose files travel by value, so a worker needs no copy of them, and an edit made while
the study runs does not reach it. Packages do not travel: a worker must have the same ones.
"""

import ast
import hashlib
import inspect
import platform
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

import hebbsim
from hebbsim.parameters import Parameter

_ALWAYS = ("python", "hebbsim", "numpy", "numba", "gymnasium")
_MISSING = "none"
_INSTALLED = {"site-packages", "dist-packages"}
_ENTRY_POINT = re.compile(r"([a-z]\w*)(?:\.(?!py:)\w+)*:\w+")


@dataclass
class Code:
    packages: dict[str, str] = field(default_factory=dict)
    """Each one's version, or else a hash of its source."""
    files: dict[str, str] = field(default_factory=dict)
    """A hash of each loose file, by its name."""
    loose: set[str] = field(default_factory=set)
    """The names of their modules."""

    @classmethod
    def behind(cls, values: Iterable[Any]) -> "Code":
        """The code of the classes and functions among `values`, and all that it imports."""
        code = cls({name: identity(name) for name in _ALWAYS})
        for value in values:
            owners = value.__mro__ if isinstance(value, type) else [value] * callable(value)
            for owner in owners:
                if module := sys.modules.get(getattr(owner, "__module__", "")):
                    code._add(module)
                    if module.__name__.startswith("hebbsim."):  # such as the libraries of `sac`
                        code._add_imports(module)
        return code

    def _add(self, module: ModuleType) -> None:
        top, file = module.__name__.partition(".")[0], getattr(module, "__file__", None)
        if top in sys.stdlib_module_names or top in self.loose or top in self.packages:
            return
        if is_loose(module):
            self.loose.add(top)
            if file and Path(file).is_file():
                self.files[Path(file).name] = _hash([Path(file)])
                self._add_imports(module)
        else:
            self.packages[top] = identity(top)

    def _add_imports(self, module: ModuleType) -> None:
        for name in _imports(Path(module.__file__ or "").read_bytes()):
            if name in sys.modules and is_loose(sys.modules[name]):
                self._add(sys.modules[name])
            elif name not in sys.stdlib_module_names and identity(name) != _MISSING:
                self.packages[name] = identity(name)


def is_loose(module: ModuleType) -> bool:
    """Whether it is a user's script, notebook or single file, rather than part of a package."""
    file = Path(getattr(module, "__file__", None) or "notebook.py")
    single = "." not in module.__name__ and not hasattr(module, "__path__")
    return single and file.suffix == ".py" and _INSTALLED.isdisjoint(file.parts)


@cache
def identity(package: str) -> str:
    """What tells one state of a package from another, as it was when this process first asked."""
    if package == "python":
        return ".".join(platform.python_version_tuple()[:2])
    if package == "hebbsim":
        return f"{hebbsim.__version__}+{_hash(_own_sources())}"
    if spec := sys.modules[package].__spec__ if package in sys.modules else find_spec(package):
        folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
        sources = folders or [Path(spec.origin or "")]
        if not _INSTALLED.isdisjoint(sources[0].parts):
            try:
                return version(package)
            except PackageNotFoundError:  # it is distributed under another name
                pass
        return _hash([file for each in folders for file in sorted(each.rglob("*.py"))] or sources)
    return _MISSING


def plain(value: Any) -> Any:
    """For `json.dumps`: a form of `value` that changes whenever the value does."""
    if hasattr(value, "tolist") and not isinstance(value, type):
        return value.tolist()
    if not isinstance(value, type | FunctionType):
        return repr(value)
    if not _travels(value) and "<locals>" not in value.__qualname__:
        return f"{value.__module__}:{value.__qualname__}"
    # A notebook has no file to hash, and one file may make many classes of one name.
    digest = hashlib.sha256(repr(list(_parts(value))).encode())
    return f"{value.__name__}#{digest.hexdigest()[:12]}"


def _parts(value: Any) -> Iterator[str]:
    """What a function or class is made of: its code, and the plain values that the code names."""
    members, seen = [("", value)], set()
    while members:
        name, member = members.pop()
        member = getattr(member, "py_func", getattr(member, "__func__", member))
        if isinstance(member, type | FunctionType):
            if member in seen or not (member.__module__ == value.__module__ or _travels(member)):
                continue
            seen.add(member)
            if isinstance(member, type):
                members += [*sorted(vars(member).items()), *(("", b) for b in member.__bases__)]
            else:
                reached = inspect.getclosurevars(member)
                members += sorted({**reached.globals, **reached.nonlocals}.items())
                members += [("code", member.__code__), ("defaults", member.__defaults__)]
        elif isinstance(member, CodeType):
            yield repr((member.co_code, member.co_names, member.co_varnames))
            members += [("constant", constant) for constant in member.co_consts]
        elif isinstance(member, np.ndarray):
            yield f"{name}={member.tolist()}"
        elif not name.startswith("_") and _is_constant(member):
            yield f"{name}={member!r}"


def _travels(definition: type | FunctionType) -> bool:
    home = definition.__module__ or ""
    own = home in sys.modules and home not in sys.stdlib_module_names
    return own and is_loose(sys.modules[home])


def _is_constant(value: Any) -> bool:
    """Whether its `repr` is the same in every process."""
    if isinstance(value, tuple | dict):
        return all(map(_is_constant, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | float | str | np.generic | Parameter)


def _own_sources() -> list[Path]:
    """The files of ours on which a score can depend. Those that only show results are left out."""
    engine = Path(hebbsim.__file__).parent
    home = Path(hebbsim.__path__[-1])
    folders = (engine, engine / "compiled", home / "envs", home / "agents")
    files = [file for folder in folders for file in sorted(folder.glob("*.py"))]
    return [*files, engine / "studies" / "living.py"]


def _hash(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        digest.update(file.read_bytes().replace(b"\r\n", b"\n") if file.is_file() else b"")
    return digest.hexdigest()[:12]


@cache
def _imports(source: bytes) -> list[str]:
    """The top-level names that a file imports anywhere, or names in text as `module:Class`."""
    names: set[str] = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module)
        elif isinstance(node, ast.Constant) and (found := _ENTRY_POINT.fullmatch(str(node.value))):
            names.add(found[1])
    return sorted({name.partition(".")[0] for name in names})
