"""Model files: ordinary Python whose top-level names replace pieces of the stock models."""

import ast
import hashlib
import importlib.util
import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from lsrl_ppl.errors import LsrlError, cause_of, unknown_name
from lsrl_ppl.models.pieces import PROGRAMS, no_distributions, pieces_of
from lsrl_ppl.storage.file_names import legible
from lsrl_ppl.storage.saved import checksum_of

SHIPPED = Path(__file__).parent / "shipped"
ON_TENSORS = (
    "this stands for many words at once, so `in`, `and`, `or`, `not` and `if` cannot take it. "
    "Use .isin([...]), &, |, ~ and torch.where"
)


@dataclass(frozen=True)
class ModelFile:
    """A model file as source text, which is how it is saved and how it reaches workers.

    The default overrides nothing. Nothing is executed until `pieces` is called. `location` is the absolute
    path that it was read from, percent-encoded so that any name survives being saved.
    """

    name: str = "stock"
    source: str = field(default="", repr=False)
    location: str = field(default="", repr=False)

    @classmethod
    def find(cls, model: str | Path | ModelFile | None) -> ModelFile:
        """The model at a path, or the shipped model of that name."""
        if model is None or isinstance(model, ModelFile):
            # A copy runs afresh, since the files that it reads may have changed.
            return copy(model or cls())
        shipped = shipped_models()
        if Path(model).is_file():
            try:
                source = importlib.util.decode_source(Path(model).read_bytes())
                return cls(legible(Path(model).name), source, quote(os.fsencode(Path(model).absolute())))
            except (SyntaxError, UnicodeError) as error:
                raise LsrlError(f"{model}: not UTF-8 Python source ({error})") from None
        if str(model) not in shipped:
            raise unknown_name("model file or shipped model", str(model), shipped)
        return cls.shipped(str(model))

    @classmethod
    def shipped(cls, name: str) -> ModelFile:
        return cls(name, shipped_models()[name].read_text(encoding="utf-8"))

    @property
    def path(self) -> Path:
        """Its `__file__`. One that came from no file counts as lying in the current folder."""
        return Path(os.fsdecode(unquote_to_bytes(self.location)) or self.name).absolute()

    @property
    def is_shipped(self) -> bool:
        return self.name in shipped_models() and self == self.shipped(self.name)

    def pieces(self, program: str) -> dict[str, Any]:
        """The pieces that the file gives to `hmm`, `learner` or `induction`."""
        return {name: value for name, value in self._definitions.items() if name in pieces_of(program)}

    def require(self, *programs: str) -> None:
        """Refuse a file that has pieces, but none for any of `programs`."""
        if self._definitions and not any(self.pieces(program) for program in programs):
            raise LsrlError(
                f"{self.name} changes only {', '.join(self._definitions)}, which this command does not use; "
                f"it uses the pieces of: {', '.join(programs)} (see `lsrl model list`)"
            )

    def check_savable(self) -> None:
        """Refuse a model that exists only in memory."""
        _ = self.source

    def agrees_with(self, other: ModelFile, piece: str) -> bool:
        """Whether both files define the piece by the same code. Neither is run."""
        from lsrl_ppl.models.dependencies import statements_behind

        try:
            return statements_behind(self.source, [piece]) == statements_behind(other.source, [piece])
        except SyntaxError, LsrlError:
            return self == other

    @cached_property
    def files(self) -> tuple[Path, ...]:
        """The user's other files that it reads or imports."""
        if not self.source or self.is_shipped:
            return ()
        from lsrl_ppl.models.dependencies import files_read

        vars(self).pop("_definitions", None)
        return files_read(self.source, self.path.parent, lambda: copy(self)._definitions)

    @cached_property
    def digest(self) -> str:
        """Of the source, and of the contents of its `files`."""
        digest = hashlib.sha256(ascii(self.source).encode())
        for path in self.files:
            digest.update(bytes.fromhex(checksum_of(path)))
        return digest.hexdigest()

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn an error that passed through the file's code into one that shows the user's line."""
        try:
            yield
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == self._filename]
            if isinstance(error, SyntaxError) and error.filename == self._filename:
                lines, cause = [error.lineno], f"SyntaxError: {error.msg}"
            else:
                cause = cause_of(error)
            if (
                isinstance(error, ImportError)
                and error.name in sys.modules
                and (name := re.search("name '(.+?)'", cause))
            ):
                cause = str(unknown_name("name", name[1], _offered(sys.modules[error.name])))
            if "Boolean value of Tensor" in cause:
                cause = ON_TENSORS
            if not lines:
                raise
            raise self._error(lines[-1] or 1, cause) from None

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelFile, (self.name, self.source, self.location)

    @property
    def _filename(self) -> str:
        return f"<model {self.name}>"

    def _error(self, line: int, cause: str) -> LsrlError:
        text = "".join(self.source.split("\n")[line - 1 : line]).strip()
        return LsrlError(f"{self._place(line)}: {cause}\n    {text}")

    def _place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    @cached_property
    def _definitions(self) -> dict[str, Any]:
        if not self.source:
            return {}
        valid = piece_names()
        namespace: dict[str, Any] = {"__name__": __name__, "__file__": str(self.path)}
        with self.blamed():
            tree = ast.parse(self.source, self._filename)
            exec(compile(tree, self._filename, "exec"), namespace)
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        used = {node.id for node in names if isinstance(node.ctx, ast.Load)}
        for name, line in _defined(tree):
            # A name that is no piece and that nothing uses would be ignored in silence.
            if name not in valid and name not in used and not name.startswith("_"):
                raise self._error(
                    line, f"nothing in the file uses this, and it is an {unknown_name('piece', name, valid)}"
                )
        return no_distributions({name: namespace[name] for name in valid if name in namespace})


def piece_names() -> list[str]:
    return [name for program in PROGRAMS for name in pieces_of(program)]


def shipped_models() -> dict[str, Path]:
    return {path.stem.replace("_", "-"): path for path in sorted(SHIPPED.glob("[a-z]*.py"))}


def _offered(module: object) -> list[str]:
    """The public names that a module defines itself."""
    own = vars(module)["__name__"]
    return [
        name
        for name, value in vars(module).items()
        if name[0] != "_" and getattr(value, "__module__", own) == own and not isinstance(value, type(sys))
    ]


def _defined(tree: ast.Module) -> Iterator[tuple[str, int]]:
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, node.lineno
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in ast.walk(node):
                if isinstance(target, ast.Name) and isinstance(target.ctx, ast.Store):
                    yield target.id, node.lineno
