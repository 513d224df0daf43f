"""Writing live functions and values out as the source of a model file."""

import ast
import builtins
import copyreg
import inspect
import math
import sys
from collections.abc import Iterable, Mapping
from functools import cache, partial
from itertools import accumulate, chain, count
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import torch

from lsrl_ppl.models.function_source import Unwritable, captured, definition_of, dotted_names, is_library

MAX_VALUES = 500_000
# Objects from these modules are rebuilt as pickle would. Others may hold secrets or a library's internals.
_REBUILT = (
    *("builtins", "collections", "decimal", "fractions", "functools", "operator", "pathlib", "re"),
    *("torch", "pyro", "lsrl_ppl.models"),
)
_CACHED = type(cache(len))
_RESERVED = object()


def write_source(pieces: Mapping[str, Any], reserved: Iterable[str]) -> tuple[str, dict[int, str]]:
    """A file that defines `pieces` and no other `reserved` name, and where its lines came from."""
    writer = _Writer(dict.fromkeys((*reserved, *vars(builtins)), _RESERVED) | dict(pieces))
    for name, value in pieces.items():
        if getattr(value, "__name__", "").isidentifier():
            writer.name_of(value)
        writer.bind(name, value)
    source = "\n".join(sorted(writer.imports, key=lambda line: (line.startswith("from"), line)))
    origins: dict[int, str] = {}
    for text, places in writer.blocks:
        source += "\n\n\n" * bool(source)
        origins |= {source.count("\n") + line: place for line, place in places.items()}
        source += text
    return source + "\n" * bool(source), origins


def place_of(function: str, file: str, line: int) -> str:
    in_cell = file.startswith("<ipython") or Path(file).parent.name.startswith("ipykernel")
    return f"`{function}` in {'its cell' if in_cell else Path(file).name}, line {line}"


class _Writer:
    """`owners` gives the value that each top-level name is kept for. A value is written before its users."""

    def __init__(self, owners: dict[str, Any]) -> None:
        self.owners = owners
        self.imports: set[str] = set()
        self.blocks: list[tuple[str, dict[int, str]]] = []
        self._bound: set[str] = set()
        self._names: dict[int, str] = {}
        self._values = 0

    def bind(self, name: str, value: Any) -> bool:
        """Make a top-level name hold the value, unless it is another's."""
        if self.owners.setdefault(name, value) is not value:
            return False
        if name not in self._bound:
            self._bound.add(name)
            try:
                self._define(name, value)
            except Unwritable as error:
                raise Unwritable(*error.args, name) from None
        return True

    def name_of(self, value: Any) -> str:
        if id(value) in self._names:
            return self._names[id(value)]
        own = getattr(value, "__name__", type(value).__name__.lower()).rpartition(".")[2].strip("<>")
        names = (f"_{own if own.isidentifier() else 'value'}_{number}" for number in count(1))
        usable = own.isidentifier() and own != "lambda"
        if isinstance(value, FunctionType) and not _is_importable(value):
            # A wrapper or a closure leaves the name to the function that has it in the user's code.
            holder = getattr(inspect.unwrap(value), "__globals__", {}).get(own, value)
            usable = usable and holder is value
        return next(name for name in chain([own] * usable, names) if self.bind(name, value))

    def expression(self, value: Any) -> str:
        if _is_builtin(value):
            return value.__name__
        return self._names.get(id(value)) or self._literal(value) or self.name_of(value)

    def _define(self, name: str, value: Any) -> None:
        if isinstance(value, ModuleType) and is_library(value.__name__):
            self.imports.add(f"import {value.__name__}" + f" as {name}" * (name != value.__name__))
        elif id(value) in self._names:
            self._add(f"{name} = {self._names[id(value)]}")
        elif _is_importable(value):
            own = value.__name__
            self.imports.add(f"from {value.__module__} import {own}" + f" as {name}" * (name != own))
        elif text := self._literal(value):
            self._add(f"{name} = {text}")
            if not isinstance(value, list | dict | set | torch.Tensor | np.ndarray):
                return
        elif isinstance(value, FunctionType):
            self._names[id(value)] = name
            self._function(name, value)
        else:
            self._object(name, value)
        self._names.setdefault(id(value), name)

    def _literal(self, value: Any) -> str | None:
        kind, write = type(value), self.expression
        self._values += 1
        is_array = kind in (torch.Tensor, np.ndarray)
        if self._values + (math.prod(value.shape) if is_array else 0) > MAX_VALUES:
            raise Unwritable(f"it holds over {MAX_VALUES:,} values; have the function read them from a file")
        if kind is float and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or kind in (bool, int, float, str, bytes, range, type(...)):
            return repr(value)
        if kind is list:
            return f"[{', '.join(map(write, value))}]"
        if kind is tuple:
            return f"({', '.join(map(write, value))}{',' * (len(value) == 1)})"
        if kind in (set, frozenset):
            return f"{kind.__name__}([{', '.join(sorted(map(write, value)))}])"
        if kind is dict:
            return "{" + ", ".join(f"{write(key)}: {write(item)}" for key, item in value.items()) + "}"
        if kind is torch.dtype:
            return f"{write(torch)}.{str(value).removeprefix('torch.')}"
        if kind is torch.Tensor and value.is_cpu and not value.requires_grad and not value.is_sparse:
            shaped = f".reshape({tuple(value.shape)})" * (not value.numel())
            return f"{write(torch)}.tensor({write(value.tolist())}, dtype={write(value.dtype)}){shaped}"
        if (is_array and kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in "biufU":
            shaped = f".reshape({value.shape})" * (not value.size) + "[()]" * (not is_array)
            return f"{write(np)}.array({write(value.tolist())}, dtype='{value.dtype}'){shaped}"
        return None

    def _call(self, function: Any, arguments: Iterable[Any], keywords: Mapping[str, Any]) -> str:
        named = (f"{key}={self.expression(value)}" for key, value in keywords.items())
        return f"{self.expression(function)}({', '.join((*map(self.expression, arguments), *named))})"

    def _function(self, name: str, function: FunctionType) -> None:
        node = definition_of(function)
        outer, own = captured(function, node)
        self._import_submodules(outer | own, dotted_names(node))
        # A global whose name is taken in this file is passed in, like the variables of a closure.
        own |= {key: value for key, value in outer.items() if not self.bind(key, value)}
        if isinstance(node, ast.FunctionDef):
            if (outer | own).get(node.name, function) is not function:
                node.name = f"_{node.name}"
            own.pop(node.name, None)
        defaults = function.__kwdefaults__ or {}
        node.args.defaults = [self._syntax(value) for value in function.__defaults__ or ()]
        node.args.kw_defaults = [
            self._syntax(defaults[key.arg]) if key.arg in defaults else None for key in node.args.kwonlyargs
        ]
        text, inner = ast.unparse(node), getattr(node, "name", "<lambda>")
        if own or inner not in (name, "<lambda>"):
            maker = next(m for n in count() if (m := f"_make_{name.lstrip('_')}{'_' * n}") not in self.owners)
            self.owners[maker] = _RESERVED
            body: list[ast.stmt] = [ast.Return(node)] if isinstance(node, ast.Lambda) else [node]
            body += ast.parse(f"return {inner}").body if isinstance(node, ast.FunctionDef) else []
            outline: Any = ast.parse(f"def {maker}({', '.join(own)}): pass").body[0]
            outline.body = body
            given = ", ".join(f"{key}={self.expression(value)}" for key, value in own.items())
            text = f"{ast.unparse(outline)}\n\n\n{name} = {maker}({given})"
        elif inner != name:
            text = f"{name} = {text}"
        code = function.__code__
        lines = _lines_from(node, text)
        self.blocks.append((text, {at: place_of(code.co_name, code.co_filename, lines[at]) for at in lines}))
        self._set(
            name, vars(function) | ({} if function.__name__ == inner else {"__name__": function.__name__})
        )

    def _object(self, name: str, value: Any) -> None:
        kind, state = type(value), None
        if isinstance(value, partial):
            made, state = self._call(partial, (value.func, *value.args), value.keywords), vars(value)
        elif kind is SimpleNamespace:
            made = self._call(kind, (), vars(value))
        elif kind is _CACHED:
            made = self._call(cache, [value.__wrapped__], {})
        else:
            maker, arguments, state, items, pairs = _reduced(value)
            made = self._call(maker, arguments, {})
            made += f"\n{name}.extend({self.expression(list(items))})" if items else ""
            made += f"\n{name}.update({self.expression(dict(pairs))})" if pairs else ""
            if state is not None and hasattr(value, "__setstate__"):
                made, state = f"{made}\n{name}.__setstate__({self.expression(state)})", None
            elif state:
                made, state = f"{made}\nvars({name}).update({self.expression(state)})", None
        self._add(f"{name} = {made}")
        self._set(name, state or {})

    def _set(self, name: str, attributes: Mapping[str, Any]) -> None:
        for key, value in attributes.items():
            if key == "__name__" or not key.startswith("__"):
                self._add(f"{name}.{key} = {self.expression(value)}")

    def _import_submodules(self, values: Mapping[str, Any], paths: Iterable[str]) -> None:
        """`import scipy` alone need not give `scipy.stats`."""
        for first, *rest in (path.split(".") for path in paths):
            if isinstance(module := values.get(first), ModuleType):
                for inner in list(accumulate([module.__name__, *rest], "{}.{}".format))[1:]:
                    if getattr(sys.modules.get(inner), "__name__", None) == inner:
                        self.name_of(sys.modules[inner])

    def _syntax(self, value: Any) -> ast.expr:
        return ast.parse(self.expression(value), mode="eval").body

    def _add(self, text: str) -> None:
        self.blocks.append((text, {}))


def _is_builtin(value: Any) -> bool:
    return callable(value) and getattr(builtins, getattr(value, "__name__", ""), None) is value


def _is_importable(value: Any) -> bool:
    module, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    if not isinstance(module, str) or not isinstance(name, str):
        return False
    return getattr(sys.modules.get(module), name, None) is value and is_library(module)


def _reduced(value: Any) -> tuple[Any, ...]:
    kind = type(value)
    if isinstance(value, ModuleType | type):
        what = "class" if isinstance(value, type) else "whole module"
        raise Unwritable(f"the {what} `{value.__name__}` cannot be written out")
    rebuilt = f"{kind.__module__}.".startswith(tuple(f"{module}." for module in _REBUILT))
    if rebuilt and not isinstance(value, torch.Tensor):
        try:
            reduced = copyreg.dispatch_table.get(kind, lambda value: value.__reduce_ex__(2))(value)
            if isinstance(reduced, tuple):
                return (*reduced, None, None, None)[:5]
        except TypeError:
            pass
    raise Unwritable(
        f"this {kind.__name__} cannot be written out; use functions, numbers, text, lists, dicts or arrays"
    )


def _lines_from(node: ast.FunctionDef | ast.Lambda, text: str) -> dict[int, int]:
    """For each line of `text` that holds a statement of the function, the line at which the user wrote it."""
    same = (new for new in ast.walk(ast.parse(text)) if isinstance(new, type(node)))
    written = next(new for new in same if ast.unparse(new) == ast.unparse(node))
    pairs = zip(_statements(written), _statements(node), strict=True)
    return {new.lineno: old.lineno for new, old in pairs}


def _statements(node: ast.FunctionDef | ast.Lambda) -> list[ast.stmt | ast.Lambda]:
    return [node, *(part for part in ast.walk(node) if isinstance(part, ast.stmt))]
