"""The chapter's filters, which every reader feeds its utterances through."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import regex

from lsrl_ppl import defaults
from lsrl_ppl.corpus.files import limits
from lsrl_ppl.corpus.hearing import Heard, Hearing
from lsrl_ppl.corpus.packed import Dialogue, Parses, Rows, Said, Tiers
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.speakers import Speaker
from lsrl_ppl.corpus.spelling.languages import language_code
from lsrl_ppl.corpus.spelling.tokens import CLITICS, is_punctuation, utterance
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import BadLine, Transcript
from lsrl_ppl.errors import LsrlError

DAYS_IN_MONTH = 365.25 / 12
MIN_WORDS = 3

NOT_A_PARENT = "not a parent"
NOT_CHOSEN = "not a chosen speaker"
UNKNOWN_LANGUAGE = "language that is not known"
TOO_SHORT = "fewer than three words"
UNSPACED = "no spaces between its words"
TOO_LONG = f"longer than the limit of {limits.MAX_SENTENCE_TOKENS} tokens"
# A reader puts one of these among an utterance's words to drop it. No word has a space in it.
UNINTELLIGIBLE = "unintelligible speech"
DISFLUENT = "retracing, filler or fragment"
UNFINISHED = "interrupted or trailing off"
FOREIGN = "in another language"
UNINTELLIGIBLE_FORMS = frozenset({"xxx", "yyy", "www", "xx", "yy"})

_MARKERS = frozenset({UNINTELLIGIBLE, DISFLUENT, UNFINISHED, FOREIGN})
_NOT_FLUENT = _MARKERS | UNINTELLIGIBLE_FORMS
_NOT_WORDS = CLITICS | set(",.?!")
_MISSING = ("", ";", ";.", "na", "n/a", "nan", "none", "null", "_", "-")
_CHAT_AGE = re.compile(r"(\d{1,3});(\d{0,2})\.?(\d{0,2})")
_NUMBER = re.compile(r"\d{1,5}([.,]\d*)?(e[-+]?\d\d?)?")
# Hardly a word of Chinese or Japanese speech is so long.
_CLAUSE = regex.compile(r"(?=\P{Han}*\p{Han})[\p{Han}\p{Hiragana}\p{Katakana}ー]{5}")
_BATCH = 20_000


class Malformed(Exception):
    """One utterance or label cannot be read. The message is the reason under which it is counted."""


class NotACorpus(LsrlError):
    """A file of some other kind: passed over in a folder, and an error when named."""


def reason_to_skip(words: Sequence[str]) -> str | None:
    """Why the HMM does not hear an utterance: it is not fluent, or is too long or too short."""
    if not _NOT_FLUENT.isdisjoint(words):
        return max(_MARKERS.intersection(words)) if UNINTELLIGIBLE_FORMS.isdisjoint(words) else UNINTELLIGIBLE
    if len(words) > limits.MAX_SENTENCE_TOKENS:
        return TOO_LONG
    if words and not words[0].isascii() and _is_unspaced(words):
        return UNSPACED
    count = 0
    for word in words:
        if word not in _NOT_WORDS and (count := count + 1) == MIN_WORDS:
            return None
    return TOO_SHORT


def _is_unspaced(words: Sequence[str]) -> bool:
    """Whether only punctuation parts the words, and one of them is a whole clause."""
    return not any(map(_NOT_WORDS.isdisjoint, pairwise(words))) and any(map(_CLAUSE.match, words))


def months(years: str | None, whole_months: str | None, days: str | None) -> float:
    return 12 * int(years or 0) + int(whole_months or 0) + int(days or 0) / DAYS_IN_MONTH


@dataclass
class Collector:
    """A transcript in the making. `part` tells apart the transcripts of one file.

    `speaker` names whoever has the present turn, and `speakers` does so for each utterance that was kept.
    """

    part: str = ""
    child: str = ""
    age: float | None = None
    collection: str = ""
    hearing: Hearing = Hearing()
    languages: Sequence[str] = ()
    turns: Counter[Speaker] = field(default_factory=Counter)
    kept: list[list[str]] = field(default_factory=list)
    speaker: str = ""
    speakers: list[str] = field(default_factory=list)
    packed: list[Text] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    parses: list[Tiers | Rows] = field(default_factory=list)
    unaligned: list[tuple[int, str]] = field(default_factory=list)
    has_frames: bool = False
    cross_sectional: bool = False
    skipped: Counter[str] = field(default_factory=Counter)
    bad_lines: list[tuple[int, str]] = field(default_factory=list)
    dialogue: list[Said] = field(default_factory=list)
    # The latest utterance's number among those of the chosen speakers.
    turn: int = -1

    @property
    def language(self) -> str:
        """The file's main language, unless another of its own is asked for or it names none."""
        asked = self.hearing.language
        if self.languages and asked not in self.languages:
            return self.languages[0]
        return asked or self.hearing.usual

    @property
    def unheard(self) -> str:
        return NOT_A_PARENT if self.hearing.chosen == (defaults.SPEAKERS,) else NOT_CHOSEN

    def precoded(self, tier: str) -> str:
        """A tier is in the file's main language unless it says otherwise, even if another is heard."""
        is_main = len(self.languages) < 2 or self.language == self.languages[0]
        return tier if is_main or "[-" in tier else f"[- {self.languages[0]}] {tier}"

    def listens_to(self, speaker: Speaker | None, turns: int = 1) -> bool:
        """Count so many turns, and say whether their speaker is one of those chosen."""
        self.speaker = speaker.name if speaker else ""
        if speaker:
            self.turns[speaker] += turns
        if not (hears := self.hearing.hears(speaker)):
            self.skipped[self.unheard] += turns
        return hears

    def overhear(self, text: str | Sequence[str]) -> None:
        """Add another's utterance to the dialogue, if that is asked for: its words, or its CHAT main tier."""
        if self.hearing.dialogue:
            self.dialogue.append(Said(text, self.speaker))

    def hear(self, words: Sequence[str], line: int) -> bool:
        """Keep a chosen speaker's utterance for the HMM if it is fluent and long enough.

        Say whether its parse belongs in `parses`, which it does however short it is.
        """
        reason = reason_to_skip(words)
        self.turn += 1
        if self.hearing.dialogue:
            self.dialogue.append(Said(words, self.speaker, True, not reason))
        if reason == TOO_LONG:
            self.skip_line(line, TOO_LONG)
        elif reason:
            self.skipped[reason] += 1
        else:
            self.kept.append(utterance(words))
            self.speakers.append(self.speaker)
            # Lists of words take many times the memory of arrays.
            if len(self.kept) == _BATCH:
                self.packed.append(Text.of(self.kept))
                self.kept.clear()
        return reason in (None, TOO_SHORT, UNSPACED) and not all(map(is_punctuation, words))

    def annotate(
        self, sentence: Sentence, line: int, faults: Iterable[str] = (), turn: int | None = None
    ) -> None:
        """Keep a sentence with gold tags or roles. `faults` are the reasons for labels left out of it."""
        if len(sentence.tokens) > limits.MAX_SENTENCE_TOKENS:
            self.skip_line(line, TOO_LONG)
            return
        self.sentences.append(
            replace(sentence, speaker=self.speaker, turn=self.turn if turn is None else turn)
        )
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

    def note_languages(self, text: str, line: int) -> None:
        """Take the first list of languages given, the main one first. A bad one loses no speech."""
        if self.languages or self.skipped[UNKNOWN_LANGUAGE] or text.strip() in ("", "NA", "_"):
            return
        # A name may have spaces in it, and XML and childes-db put spaces between codes.
        names = text.split(",") if "," in text or max(map(len, text.split())) > 3 else text.split()
        try:
            for name in filter(str.strip, names):
                self.languages = [*self.languages, language_code(name.partition("=")[0])]
        except LsrlError:
            self.skip_line(line, UNKNOWN_LANGUAGE)

    def skip_line(self, line: int, reason: str) -> None:
        if self.bad_lines[-1:] != [(line, reason)]:
            self.skipped[reason] += 1
            self.bad_lines.append((line, reason))

    def transcript(self, name: str, path: str, checksum: str, format: str) -> Transcript:
        name = f"{name}-{self.part}" if self.part else name
        latest = Text.of(self.kept)
        return Transcript(
            name,
            path,
            checksum,
            Text.join([*self.packed, latest]) if self.packed else latest,
            tuple(replace(sentence, file=name) for sentence in self.sentences),
            self.child.strip().lower(),
            self.age,
            tuple(sorted(self.skipped.items())),
            tuple(BadLine(path, line, reason) for line, reason in sorted(self.bad_lines)),
            self.collection.strip().lower(),
            format,
            heard=Heard(self.hearing.chosen, self.language),
            turns=tuple(self.turns.items()),
            parses=Parses.of(self.parses, self.has_frames),
            unaligned=tuple(BadLine(path, *fault) for fault in self.unaligned),
            speakers=tuple(self.speakers),
            cross_sectional=self.cross_sectional,
            dialogue=Dialogue.of(self.dialogue) if self.hearing.dialogue else None,
        )
