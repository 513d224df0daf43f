"""Reading a sweep file: TOML in which a list of values is an axis of the grid."""

import math
import re
import tomllib
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from lsrl_ppl.corpus.files.sources import AnyPath, read_text
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.experiments.settings import SETTING_TYPES

MAX_CELLS = 20_000

# The type of each key's values. Any of these can be an axis.
AXES: dict[str, type] = {
    **dict.fromkeys(("corpus", "model", "seed_nouns", "animate_nouns", "function_words"), Path),
    **SETTING_TYPES,
    **dict.fromkeys(("hmms", "hmm_seed", "hmm_passes"), int),
    "probe": bool,
}
# These hold for the whole sweep, and a list is one value.
SHARED = ("text", "hmm", "test")

_CURLY = re.compile(r"""([=\[,]\s*)[“‘](.*?)[”’](?=\s*(?:[,\]#]|$))""", re.MULTILINE)
_KINDS = {
    Path: "a path in quotes",
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
}


@dataclass(frozen=True)
class SweepFile:
    grid: dict[str, tuple[Any, ...]]
    text: tuple[str, ...]
    hmm: tuple[str, ...]
    test: tuple[str, ...]

    @property
    def points(self) -> list[dict[str, Any]]:
        return [dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values())]


def read_sweep(path: AnyPath) -> SweepFile:
    try:
        # Word processors curl the quotes around values.
        table = tomllib.loads(_CURLY.sub(r'\1"\2"', read_text(path).replace("\xa0", " ")))
    except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
        raise LsrlError(f"{path}: not valid TOML: {error}") from None
    entries: dict[str, tuple[Any, ...]] = {}
    nested = [
        pair
        for key, value in table.items()
        for pair in (value.items() if key.lower() == "grid" and isinstance(value, dict) else [(key, value)])
    ]
    for typed, value in nested:
        key = typed.strip().lower().replace("-", "_")
        if key not in AXES and key not in SHARED:
            raise LsrlError(f"{path}: {unknown_name('key', typed, [*AXES, *SHARED])}")
        if key in entries:
            raise LsrlError(f"{path}: `{key}` is given twice")
        values = value if isinstance(value, list) else [value]
        if not values:
            raise LsrlError(f"{path}: `{key}` is an empty list")
        entries[key] = tuple(dict.fromkeys(_checked(path, key, item) for item in values))
    if "corpus" not in entries:
        raise LsrlError(f'{path}: no corpus is named; add a line such as corpus = ["babysrl/Adam"]')
    if "hmm" in entries and (
        clash := {"text", "hmms", "hmm_seed", "hmm_passes", "function_words"}.intersection(entries)
    ):
        raise LsrlError(
            f"{path}: `hmm` names HMMs that are already fitted, so `{min(clash)}` would have no effect"
        )
    text, hmm, test = (entries.pop(key, ()) for key in SHARED)
    if (cells := math.prod(map(len, entries.values()))) > MAX_CELLS:
        raise LsrlError(f"{path}: the grid has {cells:,} cells; the limit is {MAX_CELLS:,}")
    return SweepFile(entries, text, hmm, test)


def _checked(path: AnyPath, key: str, value: Any) -> Any:
    kind = AXES.get(key, Path)
    allowed = {Path: (str,), float: (float, int)}.get(kind, (kind,))
    if type(value) not in allowed or (
        kind is int and value < (key in ("runs", "epochs", "hmms", "hmm_passes"))
    ):
        raise LsrlError(
            f"{path}: each value of `{key}` must be "
            f"{_KINDS[kind]}{' in range' * (type(value) is kind)}, not {value!r}"
        )
    if isinstance(value, str) and not value.strip():
        raise LsrlError(f"{path}: `{key}` has an empty value")
    return value.strip() if kind is Path else value.strip().lower() if kind is str else kind(value)
