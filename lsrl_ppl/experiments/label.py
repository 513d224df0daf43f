"""Labelling new sentences with a saved run."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from lsrl_ppl.arguments import checked
from lsrl_ppl.fitted.run.labels import BATCH_SIZE, Labelled, label_lines, readers_of
from lsrl_ppl.fitted.run.result import Run


@checked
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
    return label_lines(readers_of(run, member, trust_model), lines, source, batch_size)
