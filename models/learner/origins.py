"""Who heard each sentence, at what age, and from whom."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.errors import LsrlError

FIELDS = ("child", "age", "speaker")


@dataclass(frozen=True, eq=False)
class Origins:
    """`read` gathers the FIELDS that were looked at. In `training`, one that no sentence has is refused."""

    sentences: Sequence[Sentence] = field(repr=False)
    training: bool = False
    read: set[str] = field(default_factory=set)

    @cached_property
    def known(self) -> dict[str, np.ndarray]:
        """For each field, which sentences have it."""
        return {
            name: np.array([getattr(own, name) not in ("", None) for own in self.sentences], bool)
            for name in FIELDS
        }

    def note(self, name: str) -> None:
        self.read.add(name)
        if self.training and not self.known[name].any():
            raise LsrlError(f"the model reads `{name}`, but the corpus gives no training sentence's {name}")

    def lacking(self) -> np.ndarray:
        """Which sentences lack a field that was read."""
        return np.any([~self.known[name] for name in self.read], axis=0)
