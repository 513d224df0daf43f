"""Compiling loops with numba, once for each version of their source."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit
from numba.extending import is_jitted


def compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        # numba names its cache files after the function, and looks for edits only in the function's own file.
        function.__qualname__ += f"_{_digest(function, options)}"
        try:
            return njit(cache=True, no_cfunc_wrapper=True, **options)(function)
        except RuntimeError:
            # Neither the package's folder nor the user's can be written, as in some containers.
            return njit(**options)(function)

    return decorate


def _digest(function: Callable[..., Any], options: dict[str, Any]) -> str:
    """Covers the options, the file, and the kernels, intrinsics and constants that it imports by name."""
    inputs = [{name: sorted(value) if isinstance(value, set) else value for name, value in options.items()}]
    inputs.append({"source": _source(function.__module__)})
    for name, value in function.__globals__.items():
        if is_jitted(value):
            inputs.append({name: value.py_func.__qualname__})
        elif hasattr(value, "__wrapped__"):
            inputs.append({name: _source(value.__wrapped__.__module__)})
        elif isinstance(value, int | float | tuple) or hasattr(value, "_fields"):
            inputs.append({name: getattr(value, "_fields", value)})
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]


@cache
def _source(module: str) -> str:
    return inspect.getsource(sys.modules[module])


# No "nnan" or "ninf" among the flags: hard factors are -inf.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}
compiled = compiler(**_OPTIONS)
# For a kernel that makes and returns no array. Passing arrays to it, and counting references to them, would
# cost more than its work.
inlined = compiler(**_OPTIONS, _nrt=False, forceinline=True)
# Each kernel compiles all that it calls once more, so one that only calls others is pasted into its callers.
pasted = compiler(**_OPTIONS, inline="always")
# A kernel compiles again for each of Python's True and False that it is given, but not for these.
YES, NO = np.True_, np.False_
