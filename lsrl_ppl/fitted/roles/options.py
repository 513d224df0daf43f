"""What to induce roles with, and the pieces of a model file that go with it."""

import inspect
from annotationlib import Format
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from lsrl_ppl import defaults
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.induction.arguments import Dependent
from lsrl_ppl.models.induction.descriptions import Descriptions
from lsrl_ppl.models.induction.keys import KEYS, Key, syntax_key
from lsrl_ppl.models.pieces import pieces_of

if TYPE_CHECKING:
    from lsrl_ppl.models.induction.program import Induction


@dataclass(frozen=True)
class Options:
    """`keys` of None means normalised keys, or the model file's. `arguments` of None means gold ones
    in the files that have roles, and the rules' elsewhere."""

    method: str = defaults.INDUCTION
    keys: str | None = None
    arguments: str | None = None
    model: ModelFile = field(default_factory=ModelFile)
    seed: int = defaults.SEED
    speakers: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for what, name, valid in (
            ("method", self.method, defaults.INDUCTION_METHODS),
            ("kind of keys", self.keys or "plain", KEYS),
            ("source of arguments", self.arguments or "gold", defaults.ARGUMENT_SOURCES),
        ):
            if name not in valid:
                raise unknown_name(what, name, valid)

    @property
    def learns(self) -> bool:
        return self.method in ("factored", "coupled")

    @property
    def pieces(self) -> dict[str, Any]:
        return self.model.pieces("induction")

    @property
    def keys_name(self) -> str:
        if self.method == "syntax":
            return "relation"
        return self.keys or ("custom" if "argument_key" in self.pieces else "normalised")

    def check(self, parallel: bool) -> None:
        """Refuse a piece of the model file that is malformed, or that these options would not use."""
        self.model.require("induction")
        if parallel and not self.learns:
            raise LsrlError(f"--method {self.method} learns nothing, so it has no use for --parallel")
        unused = {
            "syntax": set(self.pieces),
            "keys": set(self.pieces) - {"argument_key"},
            "factored": {"similarity_prior"},
        }
        for name, piece in self.pieces.items():
            if name in unused.get(self.method, ()):
                raise LsrlError(f"{self.model.name} sets {name}, which --method {self.method} does not use")
            if name == "agreement_weight" and not parallel:
                raise LsrlError(f"{self.model.name} sets {name}, which is used only with --parallel")
            if name == "argument_key" and self.keys:
                raise LsrlError(f"{self.model.name} sets {name}, so leave out --keys")
            if not _well_formed(name, piece):
                raise LsrlError(
                    f"{self.model.name}: {name} must be: {pieces_of('induction')[name].description}"
                )

    def keys_of(self, arguments: list[Dependent]) -> list[Key]:
        if self.keys_name != "custom":
            return list(map(KEYS.get(self.keys_name, syntax_key), arguments))
        with self.model.blamed():
            keys = [
                Key(key) if isinstance(key, str) else key
                for key in map(self.pieces["argument_key"], arguments)
            ]
        if not all(isinstance(key, Key) and all(isinstance(part, str) for part in key) for key in keys):
            raise LsrlError(f"{self.model.name}: argument_key must return a string, or a Key of strings")
        return keys

    def fillers_of(self, arguments: list[Dependent]) -> dict[str, list[str]]:
        views = self.pieces.get("fillers", Descriptions().fillers)
        with self.model.blamed():
            return {str(name): list(map(str, map(view, arguments))) for name, view in views.items()}

    def program(self) -> Induction:
        # Imported here because the baselines and labelling need no torch.
        from lsrl_ppl.models.induction.program import Induction

        pieces = {name: piece for name, piece in self.pieces.items() if name not in vars(Descriptions())}
        return Induction(self.method == "coupled", **pieces)


def _well_formed(name: str, piece: Any) -> bool:
    if name == "agreement_weight":
        return isinstance(piece, int | float) and 0 < piece < float("inf")
    views = list(piece.values()) if isinstance(piece, Mapping) else []
    functions = views if name == "fillers" else [piece]
    inputs = {"presence_prior": 0, "repeat_prior": 0, "filler_prior": 2}.get(name, 1)
    return bool(functions) and all(_takes(function, inputs) for function in functions)


def _takes(function: Any, inputs: int) -> bool:
    try:
        # A model file's annotations may name what it imports only for a type checker.
        inspect.signature(function, annotation_format=Format.STRING).bind(*range(inputs))
    except TypeError, ValueError:
        return False
    return True
