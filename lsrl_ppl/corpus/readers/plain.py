"""Plain text: bare sentences, dialogue with a speaker before each turn, and BabyLM's joined transcripts."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

import regex

from lsrl_ppl.corpus.files.lines import peek
from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.readers.chat_words import chat_words
from lsrl_ppl.corpus.readers.collector import Collector, Malformed, months
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.speakers import Speaker, speaker_of
from lsrl_ppl.corpus.spelling.tokens import TERMINATORS, split_sentences, split_words, utterance

# So many lines decide whether a text is a dialogue.
LOOKAHEAD = 200
# Marks that only a transcriber writes: retracings and other codes, fillers, trailing off and bullets.
CHAT_MARKUP = re.compile(
    r"\[(?:/+[-?]?\]|[:=*%+-][:=!?]? |[!?*<>]\]|x \d)|(?<!\S)&[-+~=*]?[^\W\d_]{2,20}(?![\w;])"
    r"|\+(?:\.\.|//?)[.?]|\x15"
)

_HEADING = re.compile(r"\s*= = =(.*)= = =\s*")
_NAME = r"[^\W\d][\w.'-]{0,24}(?: [\w-]{1,15})?"
# A line number or a time may come before the name, and an aside after it.
_TIME = r"\s*(?:[\[(]?\d[\d:.,]*[\])]?\s+)?"
_ASIDE = r"(?: [\[(][^()\[\]]{1,40}[\])])?"
# Unlike `re`, this takes a vowel sign for part of a word.
_PREFIX = regex.compile(
    rf"{_TIME}(?:(\*)?({_NAME}){_ASIDE} ?(?:(：|:(?!\S))|[:\t])|[\[<(]({_NAME})[\]>)]:?)\s*"
)
_DASHED = regex.compile(rf"^({_TIME}{_NAME}{_ASIDE})(?: --?(?!\S)| ?[\u2013\u2014])")
_INAUDIBLE = re.compile(
    r"[\[(]{1,2} ?(?:inaudible|unintelligible|unclear|indistinct|\?{2,9})[^()\[\]]{0,20}[\])]{1,2}",
    re.IGNORECASE,
)
_ACTION = re.compile(r"(?<!\S)\([^()]*\)(?!\w)")
_CODE = re.compile(r"[A-Z]{3}\d?|[A-Z]{1,7}_?\d\d?")
_NOTE = re.compile(r"\s*(?:\[[^\[\]]*\]\W*$|\([^()]*\)\W*$|[%@#])")
_DATED = re.compile(r"(\d\d)(0\d|1[01])([0-3]\d)[a-z]?")
_ABOVE_COLLECTIONS = re.compile(r"childes.*|eng-.*|[/.]+")


class Turn(NamedTuple):
    """`is_transcribed` says that it may hold any of CHAT's markup."""

    line: int
    text: str
    speaker: Speaker | None = None
    is_transcribed: bool = False

    def sentences(self, language: str) -> list[Sentence]:
        if self.is_transcribed or CHAT_MARKUP.search(self.text):
            words = tuple(utterance(chat_words(self.text, language)))
            return [Sentence(words, words)]
        return split_sentences(self.text, language)

    def overheard(self, language: str) -> list[tuple[str, ...]]:
        """Its sentences' words. A fault in the turn of someone who was not chosen is no fault."""
        try:
            return [sentence.words for sentence in self.sentences(language)]
        except Malformed:
            return []


def read_plain_text(text: str, path: str, hearing: Hearing) -> list[Collector]:
    """One transcript, and one for each heading that names a CHAT file."""
    collectors: dict[str, Collector] = {}
    for heading, turns in sections(text.split("\n")):
        for turn in turns:
            if heading not in collectors:
                collectors[heading] = _collector(heading, hearing)
            collector = collectors[heading]
            if not collector.listens_to(turn.speaker):
                for words in turn.overheard(collector.language) if hearing.dialogue else ():
                    collector.overhear(words)
                continue
            try:
                for sentence in turn.sentences(collector.language):
                    collector.hear(sentence.words, turn.line)
            except Malformed as error:
                collector.skip_line(turn.line, str(error))
    return list(collectors.values()) or [Collector(hearing=hearing)]


def sections(lines: Iterable[str], lookahead: int = LOOKAHEAD) -> Iterator[tuple[str, Iterator[Turn]]]:
    """The turns under each heading, as they come, with the CHAT file that the heading names, if any."""
    heading = ""

    def heading_of(numbered: tuple[int, str]) -> str:
        nonlocal heading
        if "= = =" in numbered[1] and (found := _HEADING.fullmatch(numbered[1])):
            heading = found[1].strip().lower()
        return heading

    for name, section in groupby(enumerate(lines, 1), heading_of):
        file = name if name.endswith(".cha") else ""
        filled = (pair for pair in section if pair[1].strip() and not _HEADING.fullmatch(pair[1]))
        head, numbered = peek(filled, lookahead)
        opening = [line for _, line in head]
        is_dialogue = lookahead > 1 and _is_dialogue(opening)
        if not is_dialogue and _is_dashed(opening):
            is_dialogue, numbered = True, ((number, _undashed(line)) for number, line in numbered)
        yield file, _dialogue(numbered) if is_dialogue else (_alone(*pair) for pair in numbered)


def spoken_by(line: str, in_dialogue: bool = False) -> tuple[Speaker | None, str]:
    """A line's speaker and the rest. Outside a dialogue, `Look: a goat` has no speaker."""
    if not (prefix := _PREFIX.match(line)):
        return None, line
    star, name, colon, bracketed = prefix.groups()
    speaker, rest = speaker_of(name or bracketed), line[prefix.end() :]
    # Text is streamed, so its only `Child` is known by having no number.
    if speaker.role == "child" and not speaker.code[-1:].isdecimal():
        speaker = speaker._replace(is_target=True)
    is_code = bool(_CODE.fullmatch(name or bracketed)) and not rest.isupper()
    is_sure = star or speaker.is_known or is_code
    return (speaker, rest) if is_sure or (in_dialogue and colon) else (None, line)


def _is_dialogue(lines: Sequence[str]) -> bool:
    """Whether half the lines have a speaker, counting any name if one recurs or is plainly a speaker's."""
    lines = [line for line in lines if not _NOTE.match(line) or spoken_by(line)[0]]
    indent = min((len(line) - len(line.lstrip()) for line in lines), default=0)
    names = Counter(filter(None, (spoken_by(line, in_dialogue=True)[0] for line in lines)))
    others = [line for line in lines if not spoken_by(line, True)[0] and not line[indent].isspace()]
    is_sure = any(spoken_by(line)[0] for line in lines) or (len(names) > 1 and max(names.values()) > 1)
    return is_sure and names.total() >= len(others)


def _is_dashed(lines: Sequence[str]) -> bool:
    """Whether it is a dialogue with dashes for colons. It takes two names: one may be a vocative."""
    dashed = [_undashed(line) for line in lines if _DASHED.match(line)]
    names = {spoken_by(line, in_dialogue=True)[0] for line in dashed} - {None}
    return len(names) > 1 and _is_dialogue(list(map(_undashed, lines)))


def _undashed(line: str) -> str:
    return _DASHED.sub(r"\1: ", line)


def _alone(number: int, line: str) -> Turn:
    speaker, text = spoken_by(line)
    return _turn(number, line, text, speaker) if speaker else Turn(number, text)


def _dialogue(lines: Iterable[tuple[int, str]]) -> Iterator[Turn]:
    """An indented line continues the one above, and any other without a name is the last speaker's.

    Notes, CHAT's other tiers and titles are not speech. A title is above the first turn, with no final mark.
    """
    speaker = None
    for number, line in _joined(lines):
        named, text = spoken_by(line, in_dialogue=True)
        speaker = named or speaker
        is_title = not speaker and TERMINATORS.isdisjoint(split_words(text)[-1:])
        if text.strip() and (named or not (is_title or _NOTE.match(line))):
            yield _turn(number, line, text, speaker)


def _joined(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    start = indent = 0

    def start_of(numbered: tuple[int, str]) -> int:
        nonlocal start, indent
        number, line = numbered
        depth = len(line) - len(line.lstrip())
        if not start or depth <= indent or spoken_by(line, in_dialogue=True)[0] or line[depth] in "%@":
            start, indent = number, depth
        return start

    return ((number, " ".join(line for _, line in group)) for number, group in groupby(lines, start_of))


def _turn(number: int, line: str, text: str, speaker: Speaker | None) -> Turn:
    """Outside CHAT, a typist notes in brackets what was done, and what could not be made out."""
    is_chat = line.lstrip().startswith("*")
    if not is_chat:
        text = _ACTION.sub(" ", _INAUDIBLE.sub(" xxx ", text))
    return Turn(number, text, speaker, is_chat or "[" in text)


def _collector(file: str, hearing: Hearing) -> Collector:
    """TalkBank files a recording under its collection and child, and names it after the child's age."""
    if not file:
        return Collector(hearing=hearing)
    path = PurePosixPath(file.replace("\\", "/"))
    folders = [folder for folder in path.parent.parts if not _ABOVE_COLLECTIONS.fullmatch(folder)]
    dated = _DATED.fullmatch(path.stem)
    return Collector(
        "-".join([*folders, path.stem]),
        child=folders[-1] if dated and folders[1:] else "",
        age=months(*dated.groups()) if dated else None,
        collection=folders[0] if folders else "",
        hearing=hearing,
    )
