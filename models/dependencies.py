"""What a model file depends on: other statements of its own, and the user's files and modules."""

import ast
import importlib.util
import os
import re
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import lsrl_ppl
from lsrl_ppl.models.learner.features import Templates
from lsrl_ppl.models.learner.program import Learner
from lsrl_ppl.models.pieces import PROGRAMS, pieces_of
from lsrl_ppl.models.trial import fields_read, sandbox

_opened: ContextVar[set[str] | None] = ContextVar("opened", default=None)


def statements_behind(source: str, names: Iterable[str]) -> list[str]:
    """The top-level statements that give these names their values, without comments or layout."""
    statements: list[ast.stmt] = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            statements += [ast.Import([alias]) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            statements += [ast.ImportFrom(node.module, [alias], node.level) for alias in node.names]
        else:
            statements.append(node)
    needed, kept = set(names), list[ast.stmt]()
    while len(found := [node for node in statements if needed & _changed_by(node)]) > len(kept):
        kept = found
        needed.update(*map(_names_in, kept))
    imports = [node for node in kept if isinstance(node, ast.Import | ast.ImportFrom)]
    return sorted(map(ast.unparse, imports)) + [ast.unparse(node) for node in kept if node not in imports]


def files_read(source: str, folder: Path, load: Callable[[], Mapping[str, Any]]) -> tuple[Path, ...]:
    """The user's files that the source names or imports, or opens when it is loaded and its pieces run."""
    load()
    modules = _own_modules(source)
    # Imported afresh, a helper shows the files that it opens, and is as it now stands on disk.
    for name in modules:
        del sys.modules[name]
    with _recording() as opened, sandbox():
        _exercise(load())
    named = {node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)}
    named |= {str(folder / name) for name in named if isinstance(name, str)}
    names = {re.sub(r"__pycache__.([^.]+)\..*", r"\1.py", name) for name in opened}
    paths = {*modules.values(), *filter(None, map(own_file, names | named))}
    return tuple(sorted(paths))


def _names_in(node: ast.AST) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}


def _changed_by(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    if isinstance(node, ast.Assign):
        return set().union(*map(_names_in, node.targets))
    return _names_in(node)


def _exercise(pieces: Mapping[str, Any]) -> None:
    """Call each piece once. One that fails on these made-up arguments has mostly read its files by then."""
    for program in PROGRAMS:
        for name, about in pieces_of(program).items():
            if name in pieces and about.example is not None:
                with suppress(Exception):
                    pieces[name](*about.example)
    with suppress(Exception):
        learner = Learner(
            Templates(), False, **{k: v for k, v in pieces.items() if k in pieces_of("learner")}
        )
        fields_read.__wrapped__(
            replace(learner, feedback=tuple(chain(learner.feedback, *learner.conditions.values())))
        )


def _own_modules(source: str) -> dict[str, Path]:
    """The user's modules that the source has imported, directly or not."""
    found: dict[str, Path] = {}
    waiting: list[tuple[str | bytes, str]] = [(source, "")]
    while waiting:
        for name in _imported(*waiting.pop()):
            module = sys.modules.get(name)
            path = own_file(getattr(module, "__file__", None))
            if path and path.suffix == ".py" and name not in found and name != "__main__":
                found[name] = path
                waiting.append((path.read_bytes(), getattr(module, "__package__", "")))
    return found


def _imported(source: str | bytes, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (name for alias in node.names for name in (alias.name, alias.name.partition(".")[0]))
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def own_file(name: object) -> Path | None:
    """The path, if it is a file of the user's and no library's."""
    if not isinstance(name, str) or not os.path.isfile(name):  # noqa: PTH113 (Path's fails on a long string)
        return None
    path = Path(name).resolve()
    installed = {"site-packages", "dist-packages"}.intersection(path.parts)
    return None if installed or any(map(path.is_relative_to, _library_folders())) else path


@cache
def _library_folders() -> list[Path]:
    ours = Path(lsrl_ppl.__file__).parent, Path(__file__).parent, Path(__file__).parents[1] / "inference"
    return [Path(folder).resolve() for folder in (*ours, sysconfig.get_path("stdlib"), "/proc", "/sys")]


@contextmanager
def _recording() -> Iterator[set[str]]:
    _listen()
    opened: set[str] = set()
    token = _opened.set(opened)
    try:
        yield opened
    finally:
        _opened.reset(token)


@cache
def _listen() -> None:
    """An audit hook cannot be removed, so there is one, added when first needed."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (opened := _opened.get()) is not None:
            path, _, flags = arguments
            if not isinstance(path, int) and not flags & (os.O_WRONLY | os.O_CREAT):
                opened.add(str(Path(os.fsdecode(path)).absolute()))

    sys.addaudithook(hook)
