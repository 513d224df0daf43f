"""Reading a sweep file: TOML in which a list of values is an axis of the grid."""

import math
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from lsrl_ppl.corpus.files.sources import EncodedPath, read_text
from lsrl_ppl.corpus.hearing import BY_DEFAULT, Hearing
from lsrl_ppl.corpus.read import bound_corpus
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.experiments.settings import SETTING_TYPES
from lsrl_ppl.experiments.sweep.mapping import WORD_LISTS, labelled

MAX_CELLS = 20_000

# The type of each key's values. Any of these can be an axis.
AXES: dict[str, type] = {
    **dict.fromkeys(("corpus", "model", *WORD_LISTS), Path),
    **SETTING_TYPES,
    **dict.fromkeys(("hmms", "hmm_seed", "hmm_passes"), int),
    "probe": bool,
    "speakers": str,
}
# These hold for the whole sweep, and a list is one value.
SHARED = ("text", "hmm", "test", "language", "items")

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
    """Paths start from `here`, and those of corpora from `data`. Labels stand for Python's `objects`."""

    grid: dict[str, tuple[Any, ...]]
    text: tuple[str, ...]
    hmm: tuple[str, ...]
    test: tuple[str, ...]
    here: Path
    data: Path
    encoding: str
    objects: dict[str, dict[str, Any]]
    language: str | None
    items: tuple[str, ...]

    @property
    def points(self) -> list[dict[str, Any]]:
        return [dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values())]

    def speech(self, key: str, name: str, speakers: str | None) -> Any:
        """A `corpus` or a `text`, as these speakers' speech."""
        named = self.named(key, name)
        unbound = named.path if isinstance(named, EncodedPath) else named
        dialogue = key == "corpus" and any(
            (*self.grid.get("memory", ()), *self.grid.get("drop_arguments", ()))
        )
        return bound_corpus(unbound, self.encoding, Hearing.of(speakers, self.language, dialogue))

    def named(self, key: str, name: str) -> Any:
        """The object or the path that a value of `key` stands for."""
        path = (self.data if key in ("corpus", "text") else self.here) / name
        located = path if key in ("model", "hmm", "items") else EncodedPath.of(path, self.encoding)
        return self.objects.get(key, {}).get(name, located)

    @property
    def inputs(self) -> list[object]:
        """All that it names. A shipped model's name gives a path that does not exist."""
        names = self.grid | {"text": self.text, "hmm": self.hmm, "items": self.items}
        return [self.named(key, name) for key in names if AXES.get(key, Path) is Path for name in names[key]]


def read_sweep(
    file: str | Path | Mapping[str, Any],
    encoding: str = "utf-8",
    data: str | Path | None = None,
    hearing: Hearing = BY_DEFAULT,
) -> SweepFile:
    """The command's `hearing` stands for the keys `speakers` and `language`."""
    asked = {"speakers": ",".join(hearing.speakers), "language": hearing.language}
    options = [(key, value) for key, value in asked.items() if value]
    if isinstance(file, Mapping):
        return _described([*file.items(), *options], None, data, encoding)
    # Word processors curl the quotes around values.
    text = _CURLY.sub(r'\1"\2"', read_text(EncodedPath.of(file, encoding)).replace("\xa0", " "))
    with blamed_on(file):
        try:
            table = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
            raise LsrlError(f"not valid TOML: {error}") from None
        return _described([*table.items(), *options], Path(file).parent, data, encoding)


@contextmanager
def blamed_on(file: object) -> Iterator[None]:
    try:
        yield
    except LsrlError as error:
        raise LsrlError(str(error) if isinstance(file, Mapping) else f"{file}: {error}") from None


def _described(
    table: list[tuple[str, Any]], folder: Path | None, data: str | Path | None, encoding: str
) -> SweepFile:
    """`folder` is that of the file, and None for a table from Python."""
    here = folder or Path()
    entries: dict[str, tuple[Any, ...]] = {}
    objects = {}
    nested = [
        pair
        for key, value in table
        for pair in (
            value.items() if str(key).lower() == "grid" and isinstance(value, Mapping) else [(key, value)]
        )
    ]
    for typed, value in nested:
        key = str(typed).strip().lower().replace("-", "_")
        if key not in AXES and key not in SHARED:
            raise unknown_name("key", typed, [*AXES, *SHARED])
        if key in entries:
            raise LsrlError(f"`{key}` is given twice")
        if folder is None:
            value, objects[key] = labelled(key, value, here)
        values = value if isinstance(value, list) else [value]
        if not values:
            raise LsrlError(f"`{key}` is an empty list")
        entries[key] = tuple(dict.fromkeys(_checked(key, item) for item in values))
    if "corpus" not in entries:
        raise LsrlError('no corpus is named; add one, such as corpus = ["babysrl/Adam"]')
    if "hmm" in entries and (
        clash := {"text", "hmms", "hmm_seed", "hmm_passes", "function_words"}.intersection(entries)
    ):
        raise LsrlError(f"`hmm` names HMMs that are already fitted, so `{min(clash)}` would have no effect")
    text, hmm, test, languages, items = (entries.pop(key, ()) for key in SHARED)
    if len(languages) > 1:
        raise LsrlError("`language` takes one value; a file in another language must name its own")
    if len(items) > 1:
        raise LsrlError("`items` takes one value; put the conditions in one file")
    if (cells := math.prod(map(len, entries.values()))) > MAX_CELLS:
        raise LsrlError(f"the grid has {cells:,} cells; the limit is {MAX_CELLS:,}")
    return SweepFile(
        entries,
        text,
        hmm,
        test,
        here,
        Path(data) if data else here,
        encoding,
        objects,
        next(iter(languages), None),
        items,
    )


def _checked(key: str, value: Any) -> Any:
    kind = AXES.get(key, str if key == "language" else Path)
    allowed = {Path: (str,), float: (float, int)}.get(kind, (kind,))
    if type(value) not in allowed or (
        kind is int and value < (key in ("runs", "epochs", "hmms", "hmm_passes", "utterances"))
    ):
        raise LsrlError(
            f"each value of `{key}` must be "
            f"{_KINDS[kind]}{' in range' * (type(value) is kind)}, not {value!r}"
        )
    if isinstance(value, str) and not value.strip():
        raise LsrlError(f"`{key}` has an empty value")
    return value.strip() if kind is Path else value.strip().lower() if kind is str else kind(value)
