"""Labelling new sentences with a run."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lsrl_ppl import defaults
from lsrl_ppl.corpus.files.limits import MAX_SENTENCE_TOKENS
from lsrl_ppl.corpus.files.sources import EncodedPath
from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.read import bound_corpus
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.spelling.tokens import split_sentences
from lsrl_ppl.corpus.stream import Numbered, sentences_at, sentences_in, sentences_of
from lsrl_ppl.corpus.transcript import Corpus
from lsrl_ppl.display import DataFrame, frame
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.explanation import Explanation
from lsrl_ppl.fitted.run.language import KnownLanguage, LanguageWatch
from lsrl_ppl.fitted.run.predict import Decoder
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.store import Learners, load_learners
from lsrl_ppl.metrics.roles import Prediction

# Parts grow as the square of a sentence's length, so that is what a batch is measured in.
BATCH_SIZE = 200_000
COLUMNS = (
    *("sentence", "line", "text", "predicate_token", "predicate", "predicate_probability"),
    *("argument_token", "argument", "role", "probability"),
)
NO_ARGUMENT: Any = (None,) * 5

# A string is the text itself, and a Path names a file.
Source = str | os.PathLike[str] | Iterable[str] | Corpus


@dataclass(frozen=True, slots=True)
class Labelled:
    """A sentence from the given line of the input, with a reading for each of its verbs."""

    line: int
    tokens: tuple[str, ...]
    propositions: tuple[Prediction, ...]


def readers_of(run: str | Path | Run, member: int | None, trust_model: bool = False) -> Learners:
    """The one learner that reads plain text: the `member`, or else the typical one."""
    learners = load_learners(run, trust_model, member)
    if learners.assumptions.tagged:
        raise LsrlError(
            "this run's condition is given gold part-of-speech tags, so it cannot label plain text"
        )
    return learners


def label_lines(
    learners: Learners,
    text: Source,
    source: str,
    hearing: Hearing,
    encoding: str = defaults.ENCODING,
    batch_size: int = BATCH_SIZE,
) -> Iterator[Labelled]:
    """Text that names no language is taken to be in the run's, and gets a note if its words say otherwise."""
    memory = learners.assumptions.recipe.memory
    hearing = replace(hearing, usual=learners.language, dialogue=memory > 0)
    watch = _watch(learners, source)
    check = watch.known.check
    if isinstance(text, Corpus):
        bound_corpus(text, encoding, hearing)
        sentences = sentences_of(text, check, memory)
    elif isinstance(text, os.PathLike):
        sentences = sentences_at(EncodedPath.of(text, encoding, hearing), check, memory)
    else:
        lines = text.splitlines() if isinstance(text, str) else text
        sentences = sentences_in(lines, source, hearing, check, at_once=batch_size == 1, memory=memory)
    batches = _batches(_checked(sentences, source), batch_size)
    return (labelled for batch in batches for labelled in _label(learners, batch, watch))


def place_of(text: Source) -> str:
    """What messages call a file, a corpus or Python's strings."""
    if isinstance(text, Corpus):
        return "the corpus"
    if isinstance(text, os.PathLike):
        return os.fspath(text)
    # A table would give its headings.
    if not isinstance(text, Iterable) or getattr(text, "ndim", 1) != 1:
        raise LsrlError(
            f"sentences are a string, a list or column of them, a corpus or a Path; got {type(text).__name__}"
        )
    # Text is never opened as a file, since it may be anyone's.
    some = text if isinstance(text, list | tuple) else [text]
    if some and all(map(_is_path, some)):
        raise LsrlError(
            f"'{some[0]}' names a file or folder, but a string is taken for speech; "
            f"to read what is in it, pass Path({some[0]!r})"
        )
    return "the input"


def _is_path(text: object) -> bool:
    """One that exists, or else a slip: slashes and no space. A sentence's last mark rules it out."""
    if not isinstance(text, str) or text.endswith((".", "?", "!")):
        return False
    return os.path.exists(text) or ("/" in text and len(text.split()) == 1)  # noqa: PTH110


def columns_of(learners: Learners) -> tuple[str, ...]:
    return (*COLUMNS, "implicit") if learners.assumptions.recipe.memory else COLUMNS


def label_rows(sentences: Iterable[Labelled], columns: Sequence[str] = COLUMNS) -> Iterator[tuple[Any, ...]]:
    """A row for each argument. A predicate or a sentence with none has a row of its own."""
    for number, sentence in enumerate(sentences):
        tokens = sentence.tokens
        rows: list[tuple[Any, ...]] = [
            (at, tokens[at], found.probability, *argument)
            for found in sentence.propositions
            if (at := found.predicate) is not None
            for argument in [
                *((a.token, tokens[a.token], a.role, a.probability, False) for a in found.arguments),
                *((None, a.word, a.role, a.probability, True) for a in found.implicit),
            ]
            or [NO_ARGUMENT]
        ]
        for row in rows or [(None,) * 8]:
            yield (number, sentence.line, " ".join(tokens), *row)[: len(columns)]


def label_frame(sentences: Iterable[Labelled], columns: Sequence[str] = COLUMNS) -> DataFrame:
    kinds = dict.fromkeys(("predicate_token", "argument_token"), "Int64") | {"implicit": "boolean"}
    kinds |= {"predicate_probability": "float", "probability": "float"}
    return frame(label_rows(sentences, columns), columns).astype(
        {name: kind for name, kind in kinds.items() if name in columns}
    )


def explain(learners: Learners, text: str) -> Explanation:
    # Imported here so that labelling does not wait for numba.
    from lsrl_ppl.fitted.run.events.rivals import event_readings
    from lsrl_ppl.fitted.run.nouns.rivals import noun_readings

    if learners.assumptions.guesses:
        raise LsrlError("this run's condition guesses, so no feature decides anything")
    (_, sentence), *more = _checked(
        ((1, one) for one in split_sentences(text, learners.language)), "the input"
    )
    if more:
        raise LsrlError(f"explain one sentence at a time; this text has {len(more) + 1}")
    _watch(learners, "the input").hear(sentence.words)
    decoder = _decoder(learners, [sentence], whole=False)
    _check_length(decoder, 0, "the input")
    rivals: Any = event_readings if learners.assumptions.recipe.events else noun_readings
    if not (readings := rivals(decoder, learners.trained[0])):
        raise LsrlError(f"'{text}' has no reading: it has too few candidate words that the constraints allow")
    return Explanation(sentence.tokens, tuple(readings))


def _batches(sentences: Numbered, batch_size: int) -> Iterator[list[tuple[int, Sentence]]]:
    batch, size = [], 0
    try:
        for number, sentence in sentences:
            batch.append((number, sentence))
            size += len(sentence.words) ** 2 + sum(map(len, sentence.memory))
            if size >= batch_size:
                yield batch
                batch, size = [], 0
    except Exception:
        # The lines before a bad one still get their labels.
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def _checked(sentences: Numbered, source: str) -> Numbered:
    any_found = False
    for number, sentence in sentences:
        if len(sentence.words) > MAX_SENTENCE_TOKENS:
            raise LsrlError(
                f"{source}, line {number}: a sentence of {len(sentence.words):,} words; "
                f"the limit is {MAX_SENTENCE_TOKENS}"
            )
        any_found = True
        yield number, sentence
    if not any_found:
        raise LsrlError(f"{source} has no sentences")


def _label(learners: Learners, batch: list[tuple[int, Sentence]], watch: LanguageWatch) -> Iterator[Labelled]:
    watch.hear(word for _, sentence in batch for word in sentence.words)
    decoder = _decoder(learners, [sentence for _, sentence in batch], whole=True)
    for place, ((number, sentence), found) in enumerate(
        zip(batch, decoder.whole(learners.trained[0]), strict=True)
    ):
        _check_length(decoder, place, f"{watch.place}, line {number}")
        yield Labelled(number, sentence.tokens, found)


def _watch(learners: Learners, place: str) -> LanguageWatch:
    return LanguageWatch(KnownLanguage.of(learners.heard, learners.trained[0].classes.hmm), place)


def _decoder(learners: Learners, sentences: list[Sentence], whole: bool) -> Decoder:
    trained = learners.trained[0]
    return Decoder.of(
        learners.assumptions, trained.classes, trained.names, sentences, trained if whole else None
    )


def _check_length(decoder: Decoder, sentence: int, place: str) -> None:
    if decoder.too_long[sentence]:
        why = ", because this run has standing constraints" if decoder.assumptions.program.standing else ""
        raise LsrlError(f"{place}: a sentence can have at most {decoder.limit} content words{why}")
