"""A transcript's parses and dialogue. Few commands need them, so they are kept as written, compressed."""

import hashlib
import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Tiers(NamedTuple):
    """A fluent utterance's main tier, `%mor` and `%gra`."""

    line: int
    main: str
    mor: str
    gra: str
    speaker: str = ""
    turn: int = -1


class Rows(NamedTuple):
    """A CoNLL-U sentence's lines, the word heard for each token, and the token that each row is in.

    CoNLL-U Plus names its `columns`.
    """

    line: int
    text: Sequence[str]
    words: Sequence[str]
    owners: Sequence[int | None]
    columns: Sequence[str]
    speaker: str = ""
    turn: int = -1


@dataclass(frozen=True)
class Parses:
    """So many compressed `Tiers` or `Rows`. They `have_roles` if a treebank gives PropBank's."""

    packed: bytes = b""
    count: int = 0
    have_roles: bool = False

    @classmethod
    def of(cls, entries: Sequence[Tiers | Rows], have_roles: bool = False) -> Parses:
        return cls(_pack(entries), len(entries), have_roles) if entries else cls()

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Any]:
        entries = json.loads(zlib.decompress(self.packed)) if self.count else ()
        return (Tiers(*entry) if isinstance(entry[1], str) else Rows(*entry) for entry in entries)


class Said(NamedTuple):
    """An utterance's words, or its CHAT main tier.

    One of a chosen speaker was `heard`, and if it was also `kept`, it is in the transcript's text.
    """

    text: str | Sequence[str]
    speaker: str
    heard: bool = False
    kept: bool = False


@dataclass(frozen=True)
class Dialogue:
    """All that is said in a transcript, by anyone. Only memory needs it."""

    packed: bytes

    @classmethod
    def of(cls, utterances: Sequence[Said]) -> Dialogue:
        return cls(_pack(utterances))

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.packed).hexdigest()

    def __iter__(self) -> Iterator[Said]:
        return map(Said._make, json.loads(zlib.decompress(self.packed)))


def _pack(entries: Sequence[tuple[Any, ...]]) -> bytes:
    return zlib.compress(json.dumps(entries).encode(), 1)
