"""All that is said in a transcript, by anyone. Only memory needs it, so it is kept as it was written."""

import hashlib
import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple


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
    packed: bytes

    @classmethod
    def of(cls, utterances: Sequence[Said]) -> Dialogue:
        return cls(zlib.compress(json.dumps(utterances).encode(), 1))

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.packed).hexdigest()

    def __iter__(self) -> Iterator[Said]:
        return map(Said._make, json.loads(zlib.decompress(self.packed)))
