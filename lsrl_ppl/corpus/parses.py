"""A transcript's dependency annotation. Most commands never look at it, so it is kept as it was written."""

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
        return (
            cls(zlib.compress(json.dumps(entries).encode(), 1), len(entries), have_roles)
            if entries
            else cls()
        )

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Any]:
        entries = json.loads(zlib.decompress(self.packed)) if self.count else ()
        return (Tiers(*entry) if isinstance(entry[1], str) else Rows(*entry) for entry in entries)
