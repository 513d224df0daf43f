"""Telling apart the transcripts, and the children, that have the same name."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import PurePath
from typing import NamedTuple

from lsrl_ppl.corpus.transcript import Transcript


class _Child(NamedTuple):
    """`folder` is given only where it spells out the name, as `DiegoH` and `DiegoU` do."""

    name: str
    collection: str
    folder: str = ""


def told_apart(transcripts: Sequence[Transcript]) -> tuple[Transcript, ...]:
    """Each with its `unique_name` and `unique_child` among these."""
    by_file = _children_by_file(transcripts)
    children = {t: _Child(by_file[t], t.collection) if t in by_file else _child_of(t) for t in transcripts}
    names, child_names = _unique(transcripts, _names_of), _unique(children.values(), _child_names)
    return tuple(replace(t, unique_name=names[t], unique_child=child_names[children[t]]) for t in transcripts)


def _unique[Thing: Hashable](
    things: Iterable[Thing], names_of: Callable[[Thing], Iterator[str]]
) -> dict[Thing, str]:
    """Namesakes go on to their next names until they differ, and are numbered if those run out."""
    offers = {thing: names_of(thing) for thing in things}
    names = {thing: next(offer) for thing, offer in offers.items()}
    while True:
        counts = Counter(names.values())
        longer = {t: name for t in names if counts[names[t]] > 1 and (name := next(offers[t], None))}
        if not longer:
            break
        names |= longer
    for number, thing in enumerate((thing for thing in names if counts[names[thing]] > 1), 1):
        names[thing] += f" ({number})"
    return names


def _names_of(transcript: Transcript) -> Iterator[str]:
    """`amy`, `free20/amy` and so on, which `--test` takes as they are."""
    folders = [part.lower() for part in _folder(transcript).parts[1:]]
    for depth in range(len(folders) + 1):
        yield "/".join([*folders[len(folders) - depth :], transcript.name])
    yield PurePath(transcript.path).name.lower()


def _child_names(child: _Child) -> Iterator[str]:
    return iter((child.name, child.folder or child.name, f"{child.collection}/{child.folder or child.name}"))


def _child_of(transcript: Transcript) -> _Child:
    folder = _folder(transcript)
    if not transcript.child:
        return _Child(folder.name.lower(), transcript.collection or str(folder.parent))
    own, name = _letters(folder.name), _letters(transcript.child)
    is_fuller = own.startswith(name) and own != name
    return _Child(transcript.child, transcript.collection, own if is_fuller else "")


def _children_by_file(transcripts: Sequence[Transcript]) -> dict[Transcript, str]:
    """A cross-sectional study has a folder for each occasion, and in it a file for each child.

    The files' names may add the occasion: `amy`, `amy28`, `amy_snack` and `amyst` are one child.
    """
    folders: dict[tuple[str, PurePath], list[Transcript]] = defaultdict(list)
    for t in transcripts:
        if t.cross_sectional and not t.child:
            folders[t.collection, _folder(t)].append(t)
    stems: dict[Transcript, str] = {}
    for files in folders.values():
        short = [re.split(r"[\W\d_]", t.name)[0] for t in files]
        counts = Counter(short)
        stems |= {t: s if s and counts[s] == 1 else t.name for t, s in zip(files, short, strict=True)}
    known = {(t.collection, stem) for t, stem in stems.items()}
    for files in folders.values():
        own = {stems[t] for t in files}
        endings = {
            t: [
                stem[at:]
                for at in range(1, len(stem))
                if (t.collection, stem[:at]) in known and stem[:at] not in own
            ]
            for t in files
            for stem in [stems[t]]
        }
        # An occasion's ending is on most of its files, which that of Anna beside Ann is not.
        for ending, count in Counter(chain(*endings.values())).most_common(1):
            if count > 1 and 2 * count > len(files):
                stems |= {t: stems[t].removesuffix(ending) or stems[t] for t in files}
    return stems


def _folder(transcript: Transcript) -> PurePath:
    # Links stay as they are named.
    return PurePath(os.path.abspath(transcript.path)).parent  # noqa: PTH100


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFD", name.lower())))
