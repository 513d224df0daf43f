"""The items of an experiment: a sentence, and two scenes to choose between."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches

from lsrl_ppl.corpus.files.tables import DELIMITERS, MISSING, Row, headed, rows
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.spelling.stems import stem
from lsrl_ppl.corpus.spelling.tokens import is_punctuation, split_sentences, split_words
from lsrl_ppl.errors import LsrlError

REQUIRED = ("condition", "sentence", "target", "distractor")
OPTIONAL = ("exposure", "verb")
# Scenes that give no roles: the word names a thing, or else some event or relation.
THING, RELATION = "none", "any"
MAX_ITEMS, MAX_WORDS, MAX_SENTENCES, MAX_PARTICIPANTS = 5000, 24, 200, 6

_SPEAKER = re.compile(r"(?:^|(?<=[.?!]))\s*\*?\w{1,12}:\s")
_BREAK = re.compile(r"[\n|;]|\s/\s")
# What studies call their exposure.
_EXPOSURE = re.compile("dialog|familiari|training")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scene:
    """`named` pairs a word with its role, and `bare` has the roles of other participants.

    A scene of `kind` THING or RELATION has neither.
    """

    named: tuple[tuple[str, str], ...] = ()
    bare: tuple[str, ...] = ()
    kind: str = ""

    def __str__(self) -> str:
        return self.kind or " ".join([*map("=".join, self.named), *self.bare])

    def is_like(self, other: Scene) -> bool:
        return set(str(self).split()) == set(str(other).split())


@dataclass(frozen=True)
class Item:
    """`sentences` are those of the typed `text` that hold every named participant, and `verb` if given.

    `verb` is the stem of the word at test. `exposure` is heard first, with no scene.
    """

    condition: str
    text: str
    sentences: tuple[Sentence, ...]
    target: Scene
    distractor: Scene
    exposure: tuple[Sentence, ...]
    verb: str
    place: str = field(repr=False, compare=False)

    @property
    def participants(self) -> frozenset[str]:
        """The words that either scene names."""
        return frozenset(word for word, _ in (*self.target.named, *self.distractor.named))

    @classmethod
    def of(cls, cells: Mapping[str, str], place: str, language: str) -> Item:
        try:
            for column in (column for column in REQUIRED if not cells.get(column)):
                raise LsrlError(f"`{column}` is empty")
            target, distractor = (_scene(cells[column], language) for column in ("target", "distractor"))
            exposure, verb = (re.sub(f"^(?:{MISSING}|N/A|-)$", "", cells.get(name, "")) for name in OPTIONAL)
            verb = verb and stem(_word(verb, language), language)
            named = sorted({word for word, _ in (*target.named, *distractor.named)})
            sentences = _holding(_sentences(cells["sentence"], language), named, verb, language)
            heard = _sentences(exposure, language)
        except LsrlError as error:
            raise LsrlError(f"{place}: {error}") from None
        condition, text = (" ".join(cells[column].split()) for column in REQUIRED[:2])
        return cls(condition, text, sentences, target, distractor, heard, verb, place)


def read_items(text: str, path: str, language: str) -> tuple[Item, ...]:
    """From a table with a heading for each column. Other columns, and rows above the headings, are notes."""
    headings, body = _table(text, path)
    items: list[Item] = []
    for line, cells in body:
        if list(map(str.lower, cells)) == headings:
            continue
        if any(cells[len(headings) :]):
            raise LsrlError(f"{path}, line {line}: more cells than headings; put the sentence in quotes")
        if len(items) == MAX_ITEMS:
            raise LsrlError(f"{path}: an experiment can have at most {MAX_ITEMS:,} items")
        items.append(Item.of(dict(zip(headings, cells, strict=False)), f"{path}, line {line}", language))
    if not items:
        raise LsrlError(f"{path} has no items")
    if alike := next((item for item in items if item.target.is_like(item.distractor)), None):
        _log.warning("%s: the target and the distractor are one scene, so the choice is even", alike.place)
    return tuple(items)


def _table(text: str, path: str) -> tuple[list[str], Iterator[Row]]:
    # Sentences are full of commas, so it is the headings that show the delimiter.
    lines = text.lower().split("\n")
    start = next((at for at, line in enumerate(lines) if sum(name in line for name in REQUIRED) > 2), None)
    if start is None:
        raise LsrlError(f"{path}: no row has the headings {', '.join(REQUIRED)}")
    delimiter = max(DELIMITERS, key=lines[start].count)
    delimiter = delimiter if delimiter in lines[start] else " "
    typed, body = headed(rows("\n" * start + text.split("\n", start)[-1], path, delimiter))
    headings, place = list(map(str.lower, typed)), f"{path}, line {start + 1}"
    for name in (*REQUIRED, *OPTIONAL):
        if headings.count(name) > 1:
            raise LsrlError(f"{place}: there are two columns called '{name}'")
        if name not in headings and (slips := get_close_matches(name, headings, cutoff=0.8)):
            raise LsrlError(f"{place}: there is a column '{slips[0]}'; did you mean '{name}'?")
        if name not in headings and name in REQUIRED:
            raise LsrlError(f"{place}: there is no column '{name}'")
    if "exposure" not in headings and (unread := next(filter(_EXPOSURE.search, headings), None)):
        _log.warning("%s: the column '%s' is ignored; head it `exposure` to have it heard", place, unread)
    return headings, body


def _scene(text: str, language: str) -> Scene:
    if text.lower() in (THING, RELATION):
        return Scene(kind=text.lower())
    entries = [
        entry.rpartition("=")
        for entry in re.sub("[,;]", " ", re.sub(r"\s?=\s?", "=", " ".join(text.split()))).split()
    ]
    if not 0 < len(entries) <= MAX_PARTICIPANTS or not all(role for *_, role in entries):
        raise LsrlError(
            f"'{text:.80}' is no scene: give 1 to {MAX_PARTICIPANTS} participants, as in 'boy=A0 girl=A1'"
        )
    named = [(_word(word, language), role) for word, tied, role in entries if tied]
    if len(dict(named)) < len(named):
        raise LsrlError(f"the scene '{text}' names a participant twice")
    return Scene(tuple(named), tuple(role for _, tied, role in entries if not tied))


def _word(text: str, language: str) -> str:
    words = [word for word in split_words(text, language) if not is_punctuation(word)]
    if len(words) != 1:
        raise LsrlError(f"'{text:.80}' is not one word")
    return words[0]


def _sentences(text: str, language: str) -> tuple[Sentence, ...]:
    turns = (_SPEAKER.sub(" ", turn) for turn in _BREAK.split(text))
    sentences = tuple(sentence for turn in turns for sentence in split_sentences(turn, language))
    if len(sentences) > MAX_SENTENCES or any(len(each.words) > MAX_WORDS + 1 for each in sentences):
        raise LsrlError(f"a cell can have at most {MAX_SENTENCES} sentences, of {MAX_WORDS} words each")
    return sentences


def _holding(
    sentences: Iterable[Sentence], named: list[str], verb: str, language: str
) -> tuple[Sentence, ...]:
    if verb:
        sentences = [each for each in sentences if any(stem(word, language) == verb for word in each.words)]
        if not sentences:
            raise LsrlError(f"no sentence holds a form of '{verb}', which `verb` names")
    kept = tuple(sentence for sentence in sentences if set(named) <= set(sentence.words))
    if not kept:
        wanted = " and ".join(f"'{word}'" for word in [*named, *[verb] * bool(verb)]) or "a word"
        raise LsrlError(
            f"no sentence holds {wanted}. Name a participant by one word of the sentence; "
            "one that it does not name is a bare role, such as A1"
        )
    for word in (word for word in named for sentence in kept if sentence.words.count(word) > 1):
        raise LsrlError(f"'{word}' is in the sentence twice, so it does not say which participant is meant")
    return kept
