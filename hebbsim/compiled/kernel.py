"""A function bound to its state, compiled on first use and cached on disk."""

import linecache
import re
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numba
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from hebbsim.compiled.record import Record, memory_of
from hebbsim.compiled.sources import OPTIONS, fingerprint, to_numba
from hebbsim.errors import CompileError

GENERATED = "<generated"
"""How the name of generated source starts. A comment on its line says whom to blame."""

_compiled: dict[str, Any] = {}


class Kernel:
    """`function` with its arguments fixed: records, contiguous arrays, and other kernels.

    `run()` calls it. A kernel among the arguments arrives as a pointer to its machine code, so
    it is compiled once, however many loops call it; it takes its records as `memory_of` them.
    """

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.function = function
        self.arguments = arguments

    @cached_property
    def run(self) -> Callable[[], Any]:
        return partial(self.entry, *self.values)

    @cached_property
    def values(self) -> tuple[Any, ...]:
        """The arguments as `entry` takes them."""
        return tuple(map(_value, self.arguments))

    @cached_property
    def entry(self) -> Callable[..., Any]:
        """The machine code, for arguments of exactly these types.

        It skips numba's type dispatch, which costs more than most steps do.
        """
        entry: Callable[..., Any] = self._dispatcher.get_overload(self._types)
        return entry

    def run_in_python(self) -> Any:
        return self.function(*self.arguments)

    @cached_property
    def _types(self) -> tuple[Any, ...]:
        return tuple(
            numba.types.FunctionType(argument._dispatcher.nopython_signatures[0])
            if isinstance(argument, Kernel)
            else _array_type(_value(argument))
            for argument in self.arguments
        )

    @cached_property
    def _dispatcher(self) -> Any:
        records = [isinstance(argument, Record) for argument in self.arguments]
        key = fingerprint(self.function, records, [kind.name for kind in self._types])
        if key not in _compiled:
            try:
                _compiled[key] = _compile(self.function, records, self._types, key)
            except (NumbaError, UnsupportedBytecodeError) as error:
                raise CompileError(_explain(error, self.function)) from error
        return _compiled[key]


def _array_type(array: Any) -> Any:
    return _contiguous_type(array.dtype, array.ndim)


@cache
def _contiguous_type(dtype: Any, axes: int) -> Any:
    """Remembered, because numba takes a millisecond to type a nested record."""
    return numba.types.Array(numba.from_dtype(dtype), axes, "C")


def _value(argument: Any) -> Any:
    if isinstance(argument, Kernel):
        return argument._dispatcher
    return memory_of(argument) if isinstance(argument, Record) else argument


def _compile(
    function: Callable[..., Any], records: list[bool], types: tuple[Any, ...], key: str
) -> Any:
    """Compile an entry point for `function`, under a name that holds its fingerprint.

    numba's cache is keyed on a function's name and its own file alone. With the fingerprint in
    the name, an edit anywhere misses the cache, and no two signatures share a cache file.
    """
    names = [f"a{index}" for index in range(len(types))]
    passed = [f"{name}[0]" if record else name for name, record in zip(names, records, strict=True)]
    entry = f"{function.__name__}_{key}"
    source = f"def {entry}({', '.join(names)}): return function({', '.join(passed)})"
    namespace = {"__name__": __name__, "function": to_numba(function, key)}
    exec(compile(source, __file__, "exec"), namespace)
    try:
        dispatcher = numba.njit(namespace[entry], cache=True, nogil=True, **OPTIONS)
    except RuntimeError:  # numba found no folder that it can write to
        dispatcher = numba.njit(namespace[entry], nogil=True, **OPTIONS)
    dispatcher.compile(types)
    return dispatcher


def _explain(error: Exception, function: Callable[..., Any]) -> str:
    """numba's pages of text as one line that points at the innermost line of the user's code."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    cause = next(line for line in lines if not line.startswith("Failed in nopython"))
    if "NRT required" in text:
        cause = "compiled steps cannot create arrays, lists or text; declare state instead"
    elif call := re.search(r">>> (.+)", text):
        cause = f"numba has no {call[1]}"
    for shown, number in re.findall(r'File "(.+?)", line (\d+)', text):
        linecache.checkcache(shown)
        code = linecache.getline(shown, int(number)).strip()
        if shown.startswith(GENERATED):
            if blame := code.partition("  # ")[2]:
                return blame
        elif {"numba", "compiled"}.isdisjoint(Path(shown).parts[-4:-1]):
            return f"{shown}, line {number}: cannot compile `{code}`: {cause}"
    return f"cannot compile {function.__name__}: {cause}"
