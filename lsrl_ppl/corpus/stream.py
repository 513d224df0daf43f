"""Sentences one at a time, each with its line, for labelling. Plain text need not fit in memory."""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from lsrl_ppl.corpus.discourse import remembering, spoken
from lsrl_ppl.corpus.files import limits
from lsrl_ppl.corpus.files.lines import peek, stream_lines
from lsrl_ppl.corpus.files.sources import EncodedPath, Source
from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.read import as_corpus, nothing_in, read_source
from lsrl_ppl.corpus.readers.collector import Collector, Malformed, reason_to_skip
from lsrl_ppl.corpus.readers.formats import FORMATS, PLAIN_TEXT, true_format
from lsrl_ppl.corpus.readers.plain import LOOKAHEAD, Turn, sections
from lsrl_ppl.corpus.sentence import Sentence, Words
from lsrl_ppl.corpus.spelling.tokens import split_sentences
from lsrl_ppl.corpus.transcript import Corpus
from lsrl_ppl.errors import LsrlError

Numbered = Iterator[tuple[int, Sentence]]
# Given a place and the language that it is read in, it may refuse them.
LanguageCheck = Callable[[str, str], None]

READ_WHOLE = (
    ".zip",
    *(ending for format in FORMATS if format is not PLAIN_TEXT for ending in format.endings),
)


def sentences_of(corpus: Corpus, check: LanguageCheck, memory: int = 0) -> Numbered:
    """The utterances that the filters kept, numbered in order, each with the `memory` before it."""
    for transcript in corpus.transcripts:
        check(transcript.path, transcript.language)
    kept = (
        t.placed(sentence)
        for t in corpus.transcripts
        for sentence in (remembering(t, memory) if memory else t.utterances())
    )
    return enumerate(kept, 1)


def sentences_at(path: EncodedPath, check: LanguageCheck, memory: int = 0) -> Numbered:
    if Path(path).is_dir() or path.path.lower().endswith(READ_WHOLE):
        yield from sentences_of(as_corpus(path, usual=path.hearing.usual), check, memory)
    else:
        with Path(path).open("rb") as file:
            yield from sentences_in(
                stream_lines(file, path.path, path.encoding), path.path, path.hearing, check, memory=memory
            )


def sentences_in(
    lines: Iterable[str],
    place: str,
    hearing: Hearing,
    check: LanguageCheck,
    at_once: bool = False,
    memory: int = 0,
) -> Numbered:
    """From the lines of any format. `at_once` reads no line ahead, for someone who waits for each answer."""
    lookahead = 1 if at_once else LOOKAHEAD
    opened = corpus_or_plain(lines, place, hearing, lookahead)
    if isinstance(opened, Corpus):
        yield from sentences_of(opened, check, memory)
    else:
        yield from plain_sentences(opened, place, hearing, check, lookahead, memory)


def corpus_or_plain(
    lines: Iterable[str], place: str, hearing: Hearing, lookahead: int = LOOKAHEAD
) -> Corpus | Iterable[str]:
    """The corpus, if the first lines show a format that is read whole. Otherwise the same lines."""
    head, lines = peek(_cleaned(lines, place), lookahead)
    format = true_format("\n".join(head), PLAIN_TEXT, place)
    if format is PLAIN_TEXT:
        return lines
    content = _joined(lines)
    source = Source(place, Path(place).name, lambda: io.BytesIO(content), named=True, hearing=hearing)
    return read_source(source, format)


def plain_sentences(
    lines: Iterable[str],
    place: str,
    hearing: Hearing,
    check: LanguageCheck,
    lookahead: int = LOOKAHEAD,
    memory: int = 0,
) -> Numbered:
    collector, any_heard = Collector(hearing=hearing), False
    check(place, collector.language)
    for _, turns in sections(lines, lookahead):
        before = deque[Words](maxlen=memory)
        for turn in turns:
            for words, sentence in _heard(turn, collector):
                if sentence:
                    any_heard = True
                    yield turn.line, replace(sentence, memory=tuple(before)) if memory else sentence
                if memory and (said := spoken(words, collector.language)):
                    before.append(said)
    hearing.check_speakers(collector.turns.items(), place)
    if collector.skipped and not any_heard:
        raise nothing_in(Corpus((collector.transcript("", place, "", PLAIN_TEXT.name),)), place)


def _heard(turn: Turn, collector: Collector) -> Iterator[tuple[Words, Sentence | None]]:
    """Each utterance, and the sentence to label. A speaker's turn goes through a transcript's filters."""
    if turn.speaker is None:
        yield from ((sentence.words, sentence) for sentence in split_sentences(turn.text, collector.language))
    elif collector.listens_to(turn.speaker):
        try:
            for sentence in turn.sentences(collector.language):
                if reason := reason_to_skip(sentence.words):
                    collector.skipped[reason] += 1
                yield sentence.words, None if reason else replace(sentence, speaker=collector.speaker)
        except Malformed as error:
            collector.skip_line(turn.line, str(error))
    elif collector.hearing.dialogue:
        yield from ((words, None) for words in turn.overheard(collector.language))


def _cleaned(lines: Iterable[str], place: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if not isinstance(line, str):
            raise LsrlError(f"{place}, line {number}: expected a string, got {type(line).__name__}")
        yield line.replace("\ufeff", "").rstrip("\r\n")


def _joined(lines: Iterable[str]) -> bytes:
    """It stops just past the limit on a file, which reading then reports."""
    content = io.BytesIO()
    for number, line in enumerate(lines):
        content.write(b"\n" * (number > 0) + line.encode(errors="replace"))
        if content.tell() > limits.MAX_FILE_BYTES:
            break
    return content.getvalue()
