"""A grid given in Python, as the table of a sweep file with a label in place of each object."""

import os
from collections.abc import Iterable, Mapping, Set
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from lsrl_ppl.corpus.transcript import Corpus
from lsrl_ppl.corpus.wordlists import GivenWords, bound
from lsrl_ppl.diagnostics.preferences import Table
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.models.files import ModelFile

WORD_LISTS = ("seed_nouns", "animate_nouns", "function_words")
_OBJECTS: dict[str, type] = {"model": ModelFile, "hmm": FittedHmm, "corpus": Corpus, "text": Corpus}


def labelled(key: str, value: Any, here: Path) -> tuple[list[Any], dict[str, Any]]:
    """The values of one key, and the object behind each that is a label."""
    if key == "items" and isinstance(value, Table):
        return [key], {key: value}
    values = list(value) if _is_list(value) and not isinstance(value, _OBJECTS.get(key, ())) else [value]
    if key in WORD_LISTS and values and all(_is_word(item, here) for item in values):
        values = [values]
    values = [os.fspath(item) if isinstance(item, os.PathLike) else item for item in values]
    values = [item.item() if isinstance(item, np.generic) else item for item in values]
    objects: dict[str, Any] = {}
    taken = {"stock", *(item.strip() for item in values if isinstance(item, str))}
    for place, item in enumerate(values):
        if key in WORD_LISTS and _is_list(item):
            item = bound(sorted(item, key=str) if isinstance(item, Set) else item)
        if isinstance(item, (_OBJECTS.get(key, ()), GivenWords)):
            name = _name(key, item)
            names = (f"{name} {number}" if number > 1 else name for number in count(1))
            values[place] = label = next(free for free in names if free not in taken)
            taken.add(label)
            objects[label] = item
        elif item is None and key == "model":
            values[place] = "stock"
    return values, objects


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _is_word(item: Any, here: Path) -> bool:
    """In a flat list, a string that could name a file makes the list an axis of files."""
    return isinstance(item, str) and not (Path(item).suffix or "/" in item or (here / item).is_file())


def _name(key: str, item: Any) -> str:
    if isinstance(item, GivenWords):
        more = len(item.entries) - 3
        return " ".join(item.entries[:3]) + f" and {more} more" * (more > 0) or "no words"
    if isinstance(item, Corpus):
        folders = {Path(transcript.path).parent.absolute() for transcript in item.transcripts}
        # Generated transcripts have no folder.
        if any(transcript.path != transcript.name for transcript in item.transcripts):
            return Path(os.path.commonpath(folders)).name.strip() or key
    return item.name.strip() if isinstance(item, ModelFile) else key
