"""The source of a live function, and the values that it uses from outside."""

import __future__

import ast
import builtins
import dis
import linecache
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.dependencies import own_file

Definition = ast.FunctionDef | ast.Lambda


class Unwritable(Exception):
    """Why something cannot be put in a model file."""


def is_library(module: str) -> bool:
    """Whether another process can be expected to import this module."""
    top = module.partition(".")[0]
    if top == "__main__" or not top:
        return False
    spec = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)
    return top == "lsrl_ppl" or bool(spec and spec.origin and not own_file(spec.origin))


def definition_of(function: FunctionType) -> Definition:
    """Its syntax, less what ran when it was defined: decorators and annotations."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    if not text:
        raise Unwritable(f"Python kept no source for `{code.co_name}`; define it in a file or a notebook")
    tree, name = _source_behind(code, text)
    places = [(line, column) for line, _, column, end in code.co_positions() if line and column and end]

    def fit(node: Definition) -> tuple[int, int]:
        """Of several lambdas on a line, it is the innermost whose body holds the most instructions."""
        body = node.body if isinstance(node, ast.Lambda) else node
        start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
        return sum(start <= place < end for place in places), node.col_offset

    found = [
        node
        for node in ast.walk(tree)
        if isinstance(node, Definition)
        and getattr(node, "name", "<lambda>") == name
        and min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) == code.co_firstlineno
    ]
    if not found or (len(found) > 1 and not places):
        raise Unwritable(f"the source of `{code.co_name}` cannot be found")
    definition = max(found, key=fit)
    for node in ast.walk(definition):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
            node.decorator_list = [] if node is definition else node.decorator_list
        elif reach := _hidden_reach(node):
            raise Unwritable(f"`{code.co_name}` {reach}")
    return definition


def captured(function: FunctionType, definition: Definition) -> tuple[dict[str, Any], dict[str, Any]]:
    """The global variables that it reads, and those of its closure."""
    code = function.__code__
    instructions = (step for inner in _codes_in(code) for step in dis.get_instructions(inner))
    names = dict.fromkeys(step.argval for step in instructions if step.opname == "LOAD_GLOBAL")
    outer = {name: function.__globals__[name] for name in names if name in function.__globals__}
    closed = {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            closed[name] = cell.cell_contents
        except ValueError:
            names[name] = None
    if missing := [name for name in names if name not in outer and name not in vars(builtins)]:
        raise LsrlError(f"`{code.co_name}` uses `{missing[0]}`; define that before making the model")
    paths = dotted_names(definition)
    outer, closed = (
        {name: _used_part(value, name, paths) for name, value in values.items()} for values in (outer, closed)
    )
    return outer, closed


def dotted_names(node: ast.AST) -> list[str]:
    """Each whole name in the code, such as `scipy.stats.norm`."""
    if isinstance(node, ast.Name | ast.Attribute):
        text = ast.unparse(node)
        if all(map(str.isidentifier, text.split("."))):
            return [text]
    return [name for child in ast.iter_child_nodes(node) for name in dotted_names(child)]


def _used_part(value: Any, name: str, paths: list[str]) -> Any:
    """A module of the user's is cut down to the attributes that are read, unless it is used whole."""
    if not isinstance(value, ModuleType) or is_library(value.__name__) or name in paths:
        return value
    used = {path.removeprefix(f"{name}.").partition(".")[0] for path in paths if path.startswith(f"{name}.")}
    present = sorted(part for part in used if hasattr(value, part))
    return SimpleNamespace(**{p: _used_part(getattr(value, p), f"{name}.{p}", paths) for p in present})


def _source_behind(code: CodeType, text: str) -> tuple[ast.Module, str]:
    """The text's tree, if it compiles to this very code, and the name that the code has there.

    The file may have been edited since it was run, and torch's decorators rename their wrappers' code.
    """
    flags = code.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        tree = ast.parse(text)
        # IPython compiles each statement alone, which gives other bytecode.
        alone = (ast.Module([s], []) for s in tree.body if (s.end_lineno or 0) >= code.co_firstlineno)
        for unit in (tree, next(alone, tree), *(m for m in alone if m.body[0].lineno <= code.co_firstlineno)):
            for found in _codes_in(compile(unit, code.co_filename, "exec", flags, dont_inherit=True)):
                if found.replace(co_name=code.co_name) == code:
                    return tree, found.co_name
    except SyntaxError:
        pass
    raise Unwritable(f"{code.co_filename} has changed since `{code.co_name}` was defined; run it again")


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


def _hidden_reach(node: ast.AST) -> str | None:
    """How this reaches the user's variables or code without naming them as values."""
    if isinstance(node, ast.Global):
        return f"assigns to the global `{node.names[0]}`"
    if isinstance(node, ast.Name) and node.id in ("globals", "eval", "exec"):
        return f"uses `{node.id}`"
    if isinstance(node, ast.ClassDef):
        return f"defines the class `{node.name}`"
    modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
    if isinstance(node, ast.ImportFrom):
        modules = ["." * node.level + (node.module or "")]
    own = [module for module in modules if not is_library(module)]
    return f"imports `{own[0]}` in its body; import that outside the function" if own else None
