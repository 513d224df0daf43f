"""Compiling loops with numba, once for each version of their source."""

import hashlib
import inspect
from collections.abc import Callable
from typing import Any

from numba import njit
from numba.extending import is_jitted


def compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        # numba names its cache files after the function, and looks for edits only in the function's own file.
        function.__qualname__ += f"_{_digest(function, options)}"
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:
            # Neither the package's folder nor the user's can be written, as in some containers.
            return njit(**options)(function)

    return decorate


def _digest(function: Callable[..., Any], options: dict[str, Any]) -> str:
    """Covers the options, the file, and the kernels, numbers and named tuples that it imports by name."""
    inputs = [{name: sorted(value) if isinstance(value, set) else value for name, value in options.items()}]
    inputs.append({"source": inspect.getsource(inspect.getmodule(function) or function)})
    for name, value in function.__globals__.items():
        if is_jitted(value):
            inputs.append({name: value.py_func.__qualname__})
        elif isinstance(value, int | float | tuple) or hasattr(value, "_fields"):
            inputs.append({name: getattr(value, "_fields", value)})
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]
