"""Compiling loops with numba, once for each version of their source."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit, typeof
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

# A kernel compiles again for each of Python's True and False that it is given, but not for these.
YES, NO = np.True_, np.False_


def compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        _stamp(function, options)
        try:
            return njit(cache=True, no_cfunc_wrapper=True, **options)(function)
        except RuntimeError:
            # Neither the package's folder nor the user's can be written, as in some containers.
            return njit(**options)(function)

    return decorate


class _SmallCode(Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        self.function.attributes.add("optsize")


class _SmallLibrary(JITCodeLibrary):
    """numba optimises three times, for the sake of reference counts. These loops have none, so once does."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = str(self.codegen.target_data)

    def _optimize_final_module(self) -> None:
        passes, builder = self.codegen._module_pass_manager()
        passes.run(self._final_module, builder)


@register_pass(mutates_CFG=True, analysis_only=False)
class _SmallLowering(NativeLowering):
    _name, lowering_class = "small_lowering", _SmallCode

    def run_pass(self, state: Any) -> bool:
        state.library = _SmallLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().run_pass(state)


class _SmallCompiler(CompilerBase):
    """LLVM neither unrolls nor vectorises. Short loops run no slower, and compile in half the time."""

    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (_SmallLowering if own is NativeLowering else own, name) for own, name in manager.passes
        ]
        manager.finalize()
        return [manager]


# No "nnan" or "ninf" among the flags: hard factors are -inf.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}
# Passing arrays, and counting references to them, would cost more than a sentence's work.
_SMALL = _OPTIONS | {"_nrt": False, "forceinline": True, "pipeline_class": _SmallCompiler}

compiled = compiler(**_OPTIONS)
# For loops over one sentence at a time, which can neither make nor return an array.
small = compiler(**_SMALL)
# Each kernel compiles all that it calls once more, so one that only calls others is pasted into its callers.
pasted = compiler(**_OPTIONS, inline="always")


def inlined(function: Any) -> Any:
    """As `small`, for what only kernels call. It is spared the code that takes arrays from Python.

    Python would crash without that code, so it gets the plain function, which kernels see as compiled.
    """
    _stamp(function, _SMALL)
    function.kernel = njit(no_cfunc_wrapper=True, no_cpython_wrapper=True, **_SMALL)(function)
    function._numba_type_ = typeof(function.kernel)
    return function


def _stamp(function: Any, options: dict[str, Any]) -> None:
    """numba names its cache files after the function, and looks for edits only in the function's own file.

    So the name gains a digest of the options, the file, and the code and constants that it imports by name.
    """
    inputs = [{name: sorted(value) if isinstance(value, set) else value for name, value in options.items()}]
    inputs.append({"source": _source(function.__module__)})
    for name, value in function.__globals__.items():
        if hasattr(value, "stamp"):
            inputs.append({name: value.stamp})
        elif hasattr(value, "__wrapped__"):
            inputs.append({name: _source(value.__wrapped__.__module__)})
        elif isinstance(value, int | float | tuple) or hasattr(value, "_fields"):
            inputs.append({name: getattr(value, "_fields", value)})
    function.stamp = hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]
    function.__qualname__ += f"_{function.stamp}"


@cache
def _source(module: str) -> str:
    return inspect.getsource(sys.modules[module])
