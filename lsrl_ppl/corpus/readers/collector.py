"""The chapter's filters, which every reader feeds its utterances through."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from lsrl_ppl.corpus.files import limits
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.tokens import CLITICS, utterance
from lsrl_ppl.corpus.transcript import BadLine, Transcript
from lsrl_ppl.errors import LsrlError

DAYS_IN_MONTH = 365.25 / 12
MIN_WORDS = 3

NOT_A_PARENT = "not a parent"
TOO_SHORT = "fewer than three words"
TOO_LONG = f"longer than the limit of {limits.MAX_SENTENCE_TOKENS} tokens"
# A reader puts one of these among an utterance's words to drop it. No word has a space in it.
UNINTELLIGIBLE = "unintelligible speech"
DISFLUENT = "retracing, filler or fragment"
UNFINISHED = "interrupted or trailing off"
FOREIGN = "in another language"

_MARKERS = frozenset({UNINTELLIGIBLE, DISFLUENT, UNFINISHED, FOREIGN})
_NOT_WORDS = CLITICS | set(",.?!")
_MISSING = ("", ";", ";.", "na", "n/a", "nan", "none", "null", "_", "-")
_CHAT_AGE = re.compile(r"(\d{1,3});(\d{0,2})\.?(\d{0,2})")
_NUMBER = re.compile(r"\d{1,5}([.,]\d*)?(e[-+]?\d\d?)?")
_BATCH = 20_000
_PARENTS = frozenset({"mother", "father", "parent"})


class Malformed(Exception):
    """One utterance or label cannot be read. The message is the reason under which it is counted."""


class NotACorpus(LsrlError):
    """A file of some other kind: passed over in a folder, and an error when named."""


def is_parent(role: str) -> bool:
    return role.strip().lower() in _PARENTS


def months(years: str | None, whole_months: str | None, days: str | None) -> float:
    return 12 * int(years or 0) + int(whole_months or 0) + int(days or 0) / DAYS_IN_MONTH


@dataclass
class Collector:
    """A transcript in the making. `part` tells apart the transcripts of one file."""

    part: str = ""
    child: str = ""
    age: float | None = None
    collection: str = ""
    kept: list[list[str]] = field(default_factory=list)
    packed: list[Text] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    bad_lines: list[tuple[int, str]] = field(default_factory=list)

    def hear(self, words: Sequence[str], line: int) -> None:
        """Keep a parent's utterance for the HMM if it is fluent and long enough."""
        if not _MARKERS.isdisjoint(words):
            self.skipped[max(_MARKERS.intersection(words))] += 1
        elif len(words) > limits.MAX_SENTENCE_TOKENS:
            self.skip_line(line, TOO_LONG)
        elif len(words) - sum(map(_NOT_WORDS.__contains__, words)) < MIN_WORDS:
            self.skipped[TOO_SHORT] += 1
        else:
            self.kept.append(utterance(words))
            # Lists of words take many times the memory of arrays.
            if len(self.kept) == _BATCH:
                self.packed.append(Text.of(self.kept))
                self.kept.clear()

    def annotate(self, sentence: Sentence, line: int, faults: Iterable[str] = ()) -> None:
        """Keep a sentence with gold tags or roles. `faults` are the reasons for labels left out of it."""
        if len(sentence.tokens) > limits.MAX_SENTENCE_TOKENS:
            self.skip_line(line, TOO_LONG)
            return
        self.sentences.append(sentence)
        for fault in faults:
            self.skip_line(line, fault)

    def note_age(self, text: str, line: int) -> None:
        """Take the first age given: a number, or CHAT's `years;months.days`. A bad one loses no speech."""
        text = text.strip().lower()
        if self.age is not None or text in _MISSING:
            return
        if parts := _CHAT_AGE.match(text):
            self.age = months(*parts.groups())
        elif _NUMBER.fullmatch(text):
            self.age = float(text.replace(",", "."))
        else:
            self.skip_line(line, "age that cannot be read")

    def skip_line(self, line: int, reason: str) -> None:
        if self.bad_lines[-1:] != [(line, reason)]:
            self.skipped[reason] += 1
            self.bad_lines.append((line, reason))

    def transcript(self, name: str, path: str, checksum: str, format: str) -> Transcript:
        name = f"{name}-{self.part}" if self.part else name
        return Transcript(
            name,
            path,
            checksum,
            Text.join([*self.packed, Text.of(self.kept)]),
            tuple(replace(sentence, file=name) for sentence in self.sentences),
            self.child.strip().lower(),
            self.age,
            tuple(sorted(self.skipped.items())),
            tuple(BadLine(path, line, reason) for line, reason in sorted(self.bad_lines)),
            self.collection.strip().lower(),
            format,
        )
