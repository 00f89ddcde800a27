"""Everything that a function reaches: hashed for the cache, and handed to numba to compile.

Bodies and rules are plain Python, with no decorator. Both walks start from one function and
follow its globals and closure, so a helper in any file is compiled with it and counts in its hash.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import EnumType
from functools import cache, lru_cache
from operator import is_
from pathlib import Path
from secrets import token_hex
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.registry import CPUDispatcher

from hebbsim.compiled.inlining import inlined

F = TypeVar("F", bound=Callable[..., Any])

# No fastmath: strict IEEE arithmetic gives the same bits wherever a function is inlined.
# No runtime (_nrt): steps allocate nothing, so they need not count references.
OPTIONS = {"error_model": "numpy", "_nrt": False}
_KNOWN_TO_NUMBA = {"builtins", "cmath", "llvmlite", "math", "numba", "numpy", "operator", "random"}

_helpers: dict[str, Any] = {}


@dataclass(frozen=True)
class Primitive:
    """An operation with one implementation for Python and one, an intrinsic, for numba."""

    python: Callable[..., Any]
    compiled: Any

    def __call__(self, *arguments: Any) -> Any:
        return self.python(*arguments)


def single_precision(function: F) -> F:
    """Keep the literals in `function`, and in all that it calls, from widening float32.

    numpy treats them so already; in numba `0.5 * x` would be a float64, at half the speed.
    """
    vars(function)["single_precision"] = True
    return function


def fingerprint(function: Callable[..., Any], *extra: object) -> str:
    """A hash that changes whenever `function` could compile to other code."""
    last = _last_walk(function)
    if not last.holds():
        last.hash, last.seen = _walk(function)
    return _hash("\0".join([_compiler_hash(), last.hash, *map(str, extra)]).encode())


@dataclass
class _Walk:
    """A function's hash, and what was found in each place that it was taken from."""

    hash: str = ""
    seen: Sequence[tuple[Any, tuple[str, ...], tuple[Any, ...]]] = ()

    def holds(self) -> bool:
        """Whether no name has been bound anew since, as a notebook may do at any time."""
        return bool(self.seen) and all(
            all(map(is_, found, _bindings(owner, names))) for owner, names, found in self.seen
        )


@lru_cache(maxsize=256)
def _last_walk(function: Callable[..., Any]) -> _Walk:
    return _Walk()


def _bindings(owner: Any, names: tuple[str, ...]) -> tuple[Any, ...]:
    if isinstance(owner, ModuleType):
        return tuple(map(vars(owner).get, names))
    return owner.__code__, owner.__defaults__, *_closure(owner), *map(owner.__globals__.get, names)


def _walk(function: Callable[..., Any]) -> tuple[str, list[Any]]:
    """The hash, and what `_Walk.seen` holds. That is nothing if an array could change unseen."""
    words: list[str] = []
    arrays: list[Any] = []
    seen: dict[object, Any] = {}

    def visit(value: Any, names: tuple[str, ...]) -> None:
        if type(value) is CPUDispatcher:
            words.append(repr(value.targetoptions))
            value = value.py_func
        if _is_source(value):
            words.append(value.__name__)
            if (key := (value, names if isinstance(value, ModuleType) else ())) in seen:
                return
            held: tuple[Any, ...] = ()
            if isinstance(value, FunctionType):
                code_hash, names = _summary(value.__code__, value.__code__.co_filename)
                words.append(code_hash + " single" * ("single_precision" in vars(value)))
                held = (*_closure(value), *(value.__defaults__ or ()))
            seen[key] = value, names, _bindings(value, names)
            for each in held:
                visit(each, names)
            for name, reached in _reached(value, names).items():
                words.append(name)
                visit(reached, names)
        elif isinstance(value, np.ndarray):
            arrays.append(value)
            words.append(repr((value.dtype, value.shape, _hash(value.tobytes()))))
        elif isinstance(value, (tuple, EnumType)):
            words.append(repr((type(value), getattr(value, "_fields", ""), len(value))))
            for item in value:
                visit(item, names)
        else:  # a library function's repr may hold its address
            named = value.python if isinstance(value, Primitive) else value
            words.append(str(getattr(named, "__name__", None) or repr(named)))

    visit(function, ())
    return _hash("\0".join(words).encode()), [] if arrays else list(seen.values())


def to_numba(function: Callable[..., Any]) -> Any:
    """A numba copy of `function` and of all that it reaches.

    A helper that an earlier kernel reached is shared with it, and so is translated only once.
    """
    copies: dict[object, Any] = {}

    def convert(value: Any, names: tuple[str, ...], single: bool) -> Any:
        if isinstance(value, Primitive):
            return value.compiled
        if type(value) is CPUDispatcher:
            value = value.py_func
        if not _is_source(value):
            return _narrow(value) if single else value
        if isinstance(value, ModuleType):
            key: object = (value, names, single)
            if key in copies:
                return copies[key]
            copies[key] = ModuleType(value.__name__)
            namespace = vars(copies[key])
        else:
            single = single or "single_precision" in vars(value)
            code = value.__code__
            key = fingerprint(value, single, code.co_filename, code.co_firstlineno)
            if known := copies.get(key, _helpers.get(key)):
                return known
            names = _summary(code, code.co_filename)[1]
            if single:
                code = code.replace(co_consts=tuple(map(_narrow, code.co_consts)))
            cells = tuple(CellType(convert(held, names, single)) for held in _closure(value))
            namespace = {"__name__": __name__}
            copy = FunctionType(code, namespace, value.__name__, value.__defaults__, cells)
            # numba's own names are unique only within one process, and cached code from several
            # processes meets in one linker.
            copy.__qualname__ = f"{value.__name__}_{token_hex(8)}"
            copies[key] = inlined(copy, **OPTIONS)
        for name, reached in _reached(value, names).items():
            namespace[name] = convert(reached, names, single)
        return copies[key]

    converted = convert(function, (), single=False)
    # Only now, so that Ctrl-C leaves no helper half made.
    _helpers.update({key: copy for key, copy in copies.items() if isinstance(key, str)})
    return converted


def _is_source(value: Any) -> bool:
    """Whether `value` is a function or module that we compile, rather than numba's to provide."""
    if not isinstance(value, (FunctionType, ModuleType)):
        return False
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return (module or "").partition(".")[0] not in _KNOWN_TO_NUMBA


def _closure(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _reached(owner: FunctionType | ModuleType, names: tuple[str, ...]) -> dict[str, Any]:
    namespace = owner.__globals__ if isinstance(owner, FunctionType) else vars(owner)
    return {name: namespace[name] for name in names if name in namespace}


@lru_cache(maxsize=4096)
def _summary(code: CodeType, filename: str) -> tuple[str, tuple[str, ...]]:
    """A hash of `code` and of its file, and the global and attribute names that it uses."""
    path = Path(filename)
    words, names = [repr((code.co_code, code.co_names, code.co_varnames))], code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner_hash, inner_names = _summary(constant, filename)
            words.append(inner_hash)
            names += inner_names
        else:
            words.append(repr(constant))
    return _hash(repr(words).encode() + (path.read_bytes() if path.is_file() else b"")), names


@cache
def _compiler_hash() -> str:
    """Of all that turns source into code: the libraries, and this package with its primitives."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return _hash(repr((numba.__version__, np.__version__, sources)).encode())


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _narrow(constant: Any) -> Any:
    if type(constant) is float and abs(constant) < 3e38:
        return np.float32(constant)
    if type(constant) is int and abs(constant) < 2**15:
        return np.int16(constant)
    return constant
