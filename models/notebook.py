"""A model made from functions and values in a notebook or a script."""

import io
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from linecache import getline
from traceback import walk_tb
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from lsrl_ppl.errors import LsrlError, cause_of, unknown_name
from lsrl_ppl.models.files import ModelFile, piece_names
from lsrl_ppl.models.function_source import Unwritable, is_library
from lsrl_ppl.models.pieces import no_distributions
from lsrl_ppl.models.writer import place_of, write_source


class Model(ModelFile):
    """A model whose keywords are the pieces of a model file. `name` labels it in tables and messages.

    It is written out as a model file at once, with the values that its functions now use, and that file
    is what trains. One that cannot be written out trains from a copy, and cannot be saved.

    >>> Model(max_arguments=2).source
    'max_arguments = 2\\n'
    """

    _source: str
    _origins: dict[int, str]
    _given: tuple[str, ...]
    _obstacle: str

    def __init__(self, *, name: str = "model", **pieces: Any) -> None:
        valid = piece_names()
        for piece in pieces:
            if piece not in valid:
                raise unknown_name("piece", piece, valid)
        if not isinstance(name, str) or not name.strip():
            raise LsrlError(f"a model's name must be some text, not {name!r}")
        # In one order, so that the same pieces give the same source.
        pieces = no_distributions({piece: pieces[piece] for piece in valid if piece in pieces})
        vars(self).update(name=name, _given=tuple(pieces), _source="", _origins={}, _obstacle="")
        try:
            source, origins = write_source(pieces, valid)
            _try_out(source)
            vars(self).update(_source=source, _origins=origins)
        except (Unwritable, RecursionError) as error:
            cause, *users = error.args if isinstance(error, Unwritable) else ["a value holds itself"]
            path = " > ".join(f"`{user}`" for user in reversed(users) if not user.startswith("_"))
            vars(self).update(_obstacle=f"{path}: {cause}" if path else cause, _definitions=_copied(pieces))

    @property
    def source(self) -> str:
        """The model file. All that saves a model asks for this, so none is saved without it."""
        if self._obstacle:
            raise LsrlError(
                f"{self.name} works in memory, but cannot be saved or swept, "
                f"since it cannot be written as a model file: {self._obstacle}"
            )
        return self._source

    @contextmanager
    def blamed(self) -> Iterator[None]:
        if not self._obstacle:
            with super().blamed():
                yield
            return
        try:
            yield
        except Exception as error:
            for frame, line in reversed(list(walk_tb(error.__traceback__))):
                code = frame.f_code
                if not is_library(frame.f_globals.get("__name__", "")):
                    place = place_of(code.co_name, code.co_filename, line)
                    text = getline(code.co_filename, line).strip()
                    raise LsrlError(f"{place}: {cause_of(error)}\n    {text}".strip()) from None
            raise

    def __repr__(self) -> str:
        shown = [f"name={self.name!r}"] * (self.name != "model") + [f"{piece}=..." for piece in self._given]
        return f"Model({', '.join(shown)})" + " (in memory only)" * bool(self._obstacle)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[Any, ...]:
        kept = (
            "name",
            "_source",
            "_origins",
            "_given",
            "_obstacle",
            *["_definitions"] * bool(self._obstacle),
        )
        return object.__new__, (Model,), {key: vars(self)[key] for key in kept}

    @property
    def _identity(self) -> tuple[str, str | int]:
        return self.name, id(self._definitions) if self._obstacle else self._source

    def _place(self, line: int) -> str:
        return self._origins.get(line) or super()._place(line)


def _try_out(source: str) -> None:
    try:
        ModelFile("its source", source).pieces("learner")
    except LsrlError as error:
        raise Unwritable(str(error)) from None


def _copied(pieces: dict[str, Any]) -> dict[str, Any]:
    """The pieces with the values that they now use. Classes, modules and open resources are shared."""
    shared: list[Any] = []

    class Writer(cloudpickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if not isinstance(value, type | ModuleType | CodeType) and _can_be_copied(value):
                return None
            shared.append(value)
            return len(shared) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return shared[place]

    Writer(stream := io.BytesIO()).dump(pieces)
    return Reader(io.BytesIO(stream.getvalue())).load()


def _can_be_copied(value: Any) -> bool:
    try:
        return isinstance(value, FunctionType | CellType) or type(value.__reduce_ex__(4)) is tuple
    except Exception:
        return False
