"""Holding the arguments of a public function to its annotations."""

import inspect
import os
import reprlib
from annotationlib import Format, ForwardRef
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import wraps
from numbers import Integral, Real
from pathlib import Path
from types import UnionType
from typing import IO, Any, Union, get_args, get_origin

from lsrl_ppl.errors import LsrlError, unknown_name

_WIDER: dict[type, type] = {int: Integral, float: Real, Path: os.PathLike}
_CALLED = {
    "bool": "True or False",
    "int": "a whole number",
    "float": "a number",
    "str": "a string",
    "NoneType": "None",
    "Path": "a path",
    "PathLike": "a path",
    "IO": "an open file",
    "Mapping": "a dict",
    "Table": "a DataFrame",
    "Corpus": "a corpus",
    "FittedHmm": "an HMM",
    "Run": "a run",
    "InducedRoles": "induced roles",
    "ModelFile": "an lsrl.Model",
}
_short = reprlib.Repr()
_short.maxother = _short.maxstring = 100


def checked[**Arguments, Returned](function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Refuse, by its keyword, an argument of the wrong type. NumPy's scalars arrive as Python's."""
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        for name in keywords.keys() - signature.parameters.keys():
            raise unknown_name("keyword", name, (own for own in signature.parameters if own != "self"))
        try:
            bound = signature.bind(*map(_plain, arguments), **{k: _plain(v) for k, v in keywords.items()})
        except TypeError as error:
            raise LsrlError(str(error)) from None
        for name, value in bound.arguments.items():
            hint, default = signature.parameters[name].annotation, signature.parameters[name].default
            if not (_fits(value, hint) or value is None and default in (None, ())):
                raise LsrlError(f"`{name}` takes {_described(hint)}; got {_shown(value, hint)}")
        return function(*bound.args, **bound.kwargs)

    # Without it, `inspect.signature` would evaluate annotations whose names are imported only for mypy.
    call.__signature__ = signature  # type: ignore[attr-defined]
    return call


def _plain(value: Any) -> Any:
    return value.item() if type(value).__module__ == "numpy" and getattr(value, "ndim", 1) == 0 else value


def _options(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _entry(hint: Any) -> Any:
    """The type of a list's entries. Any iterable serves where a list is asked for."""
    kind = get_origin(hint)
    listed = isinstance(kind, type) and issubclass(kind, Iterable) and kind is not Mapping
    return get_args(hint)[0] if listed else None


def _fits(value: Any, hint: Any) -> bool:
    kind = get_origin(hint) or hint
    if kind in (Union, UnionType):
        return any(_fits(value, option) for option in get_args(hint))
    if kind in (Any, inspect.Parameter.empty) or isinstance(kind, str | ForwardRef):
        return True
    if kind is IO:
        return hasattr(value, "write") and hasattr(value, "flush")
    if entry := _entry(hint):
        # A table would give its headings, and looking into an iterator would use it up.
        flat = isinstance(value, Iterable) and getattr(value, "ndim", 1) == 1
        return flat and (not isinstance(value, Collection) or all(_fits(item, entry) for item in value))
    return isinstance(value, _WIDER.get(kind, kind)) and isinstance(value, bool) == (kind is bool)


def _described(hint: Any) -> str:
    names = (
        f"a list (each {_described(entry)})" if (entry := _entry(option)) else _CALLED.get(name, name)
        for option in _options(hint)
        for name in [option.__name__]
    )
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} or {last}" if others else last


def _shown(value: Any, hint: Any) -> str:
    if (shape := getattr(value, "ndim", 1)) != 1:
        return f"a {type(value).__name__} of {shape} dimensions"
    for entry in filter(None, map(_entry, _options(hint))) if isinstance(value, Collection) else ():
        place, item = next((n, item) for n, item in enumerate(value, 1) if not _fits(item, entry))
        return f"{_shown(item, entry)} as entry {place}"
    return " ".join(_short.repr(value).split())
