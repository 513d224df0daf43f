"""Labelling new sentences with a saved run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lsrl_ppl.corpus.files.limits import MAX_SENTENCE_TOKENS
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.tokens import split_sentences
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.predict import Decoder
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.store import Learners, load_learners
from lsrl_ppl.metrics.roles import Prediction

# Parts grow as the square of a sentence's length, so that is what a batch is measured in.
BATCH_SIZE = 40_000


@dataclass(frozen=True, slots=True)
class Labelled:
    """A sentence from the given line of the input, with a reading for each of its verbs."""

    line: int
    tokens: tuple[str, ...]
    propositions: tuple[Prediction, ...]


def label(
    run: str | Path | Run,
    lines: str | Iterable[str],
    *,
    member: int | None = None,
    trust_model: bool = False,
    source: str = "the input",
    batch_size: int = BATCH_SIZE,
) -> Iterator[Labelled]:
    """Who did what to whom in each sentence of `lines`, in constant memory.

    `member` picks one of the runs; the default is the one that agrees most with the others.
    """
    learners = load_learners(run, trust_model, "typical" if member is None else member)
    if learners.assumptions.tagged:
        raise LsrlError(
            "this run's condition is given gold part-of-speech tags, so it cannot label plain text"
        )
    batches = _batches(lines.splitlines() if isinstance(lines, str) else lines, source, batch_size)
    return (labelled for batch in batches for labelled in _label(learners, batch, source))


def _batches(lines: Iterable[str], source: str, batch_size: int) -> Iterator[list[tuple[int, Sentence]]]:
    batch, size = [], 0
    try:
        for number, sentence in _sentences(lines, source):
            batch.append((number, sentence))
            size += len(sentence.words) ** 2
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


def _sentences(lines: Iterable[str], source: str) -> Iterator[tuple[int, Sentence]]:
    any_found = False
    for number, line in enumerate(lines, 1):
        for sentence in split_sentences(line):
            if len(sentence.words) > MAX_SENTENCE_TOKENS:
                raise LsrlError(
                    f"{source}, line {number}: a sentence of {len(sentence.words):,} words; "
                    f"the limit is {MAX_SENTENCE_TOKENS}"
                )
            any_found = True
            yield number, sentence
    if not any_found:
        raise LsrlError(f"{source} has no sentences")


def _label(learners: Learners, batch: list[tuple[int, Sentence]], source: str) -> Iterator[Labelled]:
    trained = learners.trained[0]
    decoder = Decoder(
        learners.assumptions, trained.classes, trained.names, [sentence for _, sentence in batch]
    )
    for (number, sentence), found, too_long in zip(
        batch, decoder.whole(trained), decoder.too_long, strict=True
    ):
        if too_long:
            why = (
                ", because this run has standing constraints" if learners.assumptions.program.standing else ""
            )
            raise LsrlError(
                f"{source}, line {number}: a sentence can have at most {decoder.limit} content words{why}"
            )
        yield Labelled(number, sentence.tokens, found)
