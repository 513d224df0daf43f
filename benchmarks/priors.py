"""What a hierarchical prior costs: `lsrl train` on Adam with `by-verb`, against the stock model."""

from collections.abc import Iterator
from pathlib import Path

from timing import LSRL, Row, fastest, fitted_hmm, process


def measure(data: Path, scratch: Path) -> Iterator[Row]:
    options = "--hmm", fitted_hmm(data, scratch), "--learner", "marginal", "--condition", "superset-hmm-soft"
    for structure in ("nouns", "events"):
        command = "train", data / "babysrl" / "Adam", *options, "--structure", structure, "--overwrite"
        stock, pooled = (
            fastest(lambda own=(*command, *model): process(LSRL, *own, "--out", scratch / "pooled"), 2)
            for model in ((), ("--model", "by-verb"))
        )
        yield (f"`--model by-verb`, {structure}", f"{pooled / stock:.1f}x the stock {stock:.1f} s")
