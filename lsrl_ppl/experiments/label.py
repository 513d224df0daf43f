"""Labelling new sentences with a saved run."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.hearing import Hearing, Speakers
from lsrl_ppl.fitted.run.labels import BATCH_SIZE, Labelled, label_lines, readers_of
from lsrl_ppl.fitted.run.result import Run


@checked
def label(
    run: str | Path | Run,
    lines: str | Iterable[str],
    *,
    member: int | None = None,
    trust_model: bool = False,
    speakers: Speakers = None,
    language: str | None = None,
    source: str = "the input",
    batch_size: int = BATCH_SIZE,
) -> Iterator[Labelled]:
    """Who did what to whom in each sentence of `lines`, in constant memory.

    `member` picks one of the runs; the default is the one that agrees most with the others. With a
    `batch_size` of 1, each line is answered before the next is read.
    """
    hearing = Hearing.of(speakers, language)
    return label_lines(readers_of(run, member, trust_model), lines, source, hearing, batch_size=batch_size)
