"""numba's compiler, made to optimise a kernel just once, when all its helpers are inlined.

Left to itself, numba optimises each helper and makes machine code of it, and then does both again
in every caller up the chain. That adds half again to the time that a kernel takes to compile.
"""

import dis
import logging
from collections.abc import Callable
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.compiler import Compiler
from numba.core.errors import TypingError, UnsupportedError


def inlined(function: Callable[..., Any], **options: Any) -> Any:
    """`function` as compiled code can call it. Python cannot."""
    return numba.njit(
        function,
        pipeline_class=_HelperCompiler,
        forceinline=True,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        **options,
    )


def link_environments(result: Any) -> None:
    """Give the helpers inlined in `result` their Python constants, which `print` needs."""
    for environment in result._find_referenced_environments():
        result.library.codegen.set_env(environment.env_name, environment)


class _OptimisedOnce(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        # LLVM unrolls a loop over 16 neurons outright, and only this vectoriser packs it again.
        passes, builder = self._codegen._module_pass_manager(slp_vectorize=True)
        passes.run(self._final_module, builder)


class EntryCompiler(Compiler):  # type: ignore[misc]
    """For the function that Python calls, in which all the helpers meet."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        logging.getLogger("hebbsim.compiled").info("compiling %s", function.__name__)
        self.state.library = _OptimisedOnce(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _Unfinished(_OptimisedOnce):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        if any(
            v.name.startswith(RuntimeLinker.PREFIX) for v in self._final_module.global_variables
        ):
            raise UnsupportedError("a compiled step cannot be recursive; write a loop instead")
        self._finalized = True


class _HelperCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state = self.state
        state.flags.no_compile = True
        state.library = _Unfinished(state.targetctx.codegen(), function.__qualname__)
        try:
            result = super().compile_extra(function)
        except TypingError as error:
            _place_undefined_name(error, function)
            raise
        # Callers look a helper up by its entry point, which must be a unique built-in.
        result = result._replace(entry_point=object().__dir__)
        state.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])
        return result


def _place_undefined_name(error: Any, function: Any) -> None:
    """Add the line, which numba leaves out of this one error."""
    if "File " not in (text := str(error)):
        for step in dis.get_instructions(function):
            if step.positions and f"name {step.argval!r} is not defined" in text:
                file = function.__code__.co_filename
                error.patch_message(f'{text}\nFile "{file}", line {step.positions.lineno}')
                return
