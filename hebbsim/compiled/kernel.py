"""A function bound to its state, compiled on first use and cached on disk."""

import gc
import linecache
import re
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numba
from numba.core import cgutils
from numba.core.errors import NumbaError, NumbaExperimentalFeatureWarning, UnsupportedBytecodeError
from numba.extending import intrinsic

from hebbsim.compiled.inlining import EntryCompiler, link_environments
from hebbsim.compiled.record import Record, memory_of
from hebbsim.compiled.sources import OPTIONS, fingerprint, to_numba
from hebbsim.errors import CompileError

GENERATED = "<generated"
"""How the name of generated source starts. A comment on its line says whom to blame."""

_compiled: dict[str, "Code"] = {}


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
        return self.code.entry

    def run_in_python(self) -> Any:
        return self.function(*self.arguments)

    @cached_property
    def code(self) -> "Code":
        kinds = [_kind(argument) for argument in self.arguments]
        key = fingerprint(self.function, *(kind.label for kind in kinds))
        if key not in _compiled:
            try:
                _compiled[key] = _compile(self.function, kinds, key)
            except (NumbaError, UnsupportedBytecodeError) as error:
                raise CompileError(_explain(error, self.function)) from error
            except KeyError as error:  # numba's own way to refuse a record's unknown field
                if traceback.extract_tb(error.__traceback__)[-1].name != "typeof":
                    raise
                name = self.function.__name__
                raise CompileError(f"cannot compile {name}: there is no field {error}") from error
        return _compiled[key]


class _Kind(NamedTuple):
    """How an entry point takes an argument, and what it passes on to the function."""

    type: Any
    label: str
    convert: Callable[[str], Any] | None = None
    """Makes, for the argument of this name, the intrinsic that it passes through."""


class Code:
    """A compiled entry point, which all kernels of one function and one set of types share."""

    def __init__(self, dispatcher: Any) -> None:
        (result,) = dispatcher.overloads.values()
        link_environments(result)
        self.from_disk = bool(dispatcher.stats.cache_hits)
        self._dispatcher, self._library = dispatcher, result.library  # they keep the code alive
        self.entry: Callable[..., Any] = result.entry_point
        self.address: int = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
        callee = numba.types.FunctionType(result.signature)
        self.kind = _Kind(numba.types.intp, callee.name, lambda _: _function_at(callee))

    @property
    def llvm(self) -> str:
        """The optimised code as text, in which to see whether a loop has vectorised."""
        return str(self._library._get_module_for_linking())


def _kind(argument: Any) -> _Kind:
    if isinstance(argument, Kernel):
        return argument.code.kind
    array = _value(argument)
    return _array_kind(array.dtype, array.ndim, isinstance(argument, Record))


@cache
def _array_kind(dtype: Any, axes: int, record: bool) -> _Kind:
    """Remembered, because numba takes a millisecond to type a nested record."""
    array = numba.types.Array(numba.from_dtype(dtype), axes, "C")
    return _Kind(array, array.name + " record" * record, _record_in if record else None)


def _value(argument: Any) -> Any:
    if isinstance(argument, Kernel):
        return argument.code.address
    return memory_of(argument) if isinstance(argument, Record) else argument


def _compile(function: Callable[..., Any], kinds: list[_Kind], key: str) -> Code:
    """Compile an entry point for `function`, under a name that holds its fingerprint.

    numba's cache is keyed on a function's name and its own file alone. With the fingerprint in
    the name, an edit anywhere misses the cache, and no two signatures share a cache file.
    """
    named = {f"a{index}": kind for index, kind in enumerate(kinds)}
    converters = {
        f"from_{name}": kind.convert(name) for name, kind in named.items() if kind.convert
    }
    passed = [f"from_{name}({name})" if kind.convert else name for name, kind in named.items()]
    entry = f"{function.__name__}_{key}"
    source = f"def {entry}({', '.join(named)}): return function({', '.join(passed)})"
    namespace = {"__name__": __name__, "function": to_numba(function)} | converters
    exec(compile(source, __file__, "exec"), namespace)
    options = {"nogil": True, "no_cfunc_wrapper": True, "pipeline_class": EntryCompiler, **OPTIONS}
    try:
        dispatcher = numba.njit(namespace[entry], cache=True, **options)
    except RuntimeError:  # numba found no folder that it can write to
        dispatcher = numba.njit(namespace[entry], **options)
    # numba warns if a shared helper has seen a record that begins as this one does, though it
    # goes on to take the exact match.
    quietly = warnings.catch_warnings(action="ignore", category=NumbaExperimentalFeatureWarning)
    with quietly, _garbage_left_alone():
        dispatcher.compile(tuple(kind.type for kind in kinds))
    return Code(dispatcher)


def _record_in(name: str) -> Any:
    """Takes the record out of the argument `name`, and tells LLVM that all of it may be read.

    Otherwise a field that a loop reads under an `if` can keep that loop from vectorising.
    """

    def record_in(_: Any, memory: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            position = context.data_model_manager[memory].get_field_position("data")
            (data,) = (
                each for each in builder.function.args if each.name == f"arg.{name}.{position}"
            )
            data.attributes.dereferenceable, data.attributes.align = memory.dtype.size, 8
            return data

        return memory.dtype(memory), generate

    return intrinsic(record_in)


def _function_at(callee: Any) -> Any:
    """Turns an address into a function. Given the function itself, numba takes 25 µs to find it."""

    def function_at(_: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            function = cgutils.create_struct_proxy(callee)(context, builder)
            function.jit_addr = builder.inttoptr(values[0], cgutils.voidptr_t)
            return function._getvalue()

        return callee(address), generate

    return intrinsic(function_at)


@contextmanager
def _garbage_left_alone() -> Iterator[None]:
    """Searching the compiler's many small objects for garbage takes a tenth of its time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _explain(error: Exception, function: Callable[..., Any]) -> str:
    """numba's pages of text as one line that points at the innermost line of the user's code."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    cause = next(line for line in lines if not line.startswith("Failed in nopython"))
    if "NRT required" in text or "Only accept returning of array" in text:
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
