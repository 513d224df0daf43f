"""Ten times the corpus for the HMM, and a million sentences for `lsrl label`."""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from reading import scaled_text
from timing import LSRL, Row, fitted_hmm, process

from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.fitted.hmm.result import load_hmm


def measure(data: Path, scratch: Path) -> Iterator[Row]:
    fit = ("--passes", 8, "--out", scratch / "scaled-hmm", "--overwrite")
    small, large = (
        process(LSRL, "hmm", "fit", file, *fit, env={"LSRL_CACHE": "/dev/null"})
        for file in scaled_text(data / "childes", scratch)
    )
    hmm = load_hmm(scratch / "scaled-hmm")
    work = f"`lsrl hmm fit`, 8 passes, on {hmm.tokens / 1e6:.0f}M tokens of {len(hmm.layout.index):,} words"
    yield (
        work,
        f"{large.seconds / small.seconds:.1f}x the time of a tenth "
        f"({large.seconds:.0f} s), {large.megabytes:,.0f} MB",
    )

    run, costs = scratch / "labeller", []
    process(
        LSRL,
        "train",
        data / "babysrl" / "Adam",
        "--hmm",
        fitted_hmm(data, scratch),
        "--out",
        run,
        "--overwrite",
    )
    text = read_corpus(data / "childes").text
    for count in (100_000, 1_000_000):
        with (scratch / "lines.txt").open("w", encoding="utf-8") as file:
            file.writelines(islice(cycle(" ".join(words) + "\n" for words in text), count))
        costs.append(process(LSRL, "label", run, scratch / "lines.txt", "--format", "jsonl", keep=False))
    yield (
        "`lsrl label` on a million sentences",
        f"{costs[1].seconds:.0f} s, {costs[1].megabytes:.0f} MB ({costs[0].megabytes:.0f} MB on a tenth)",
    )
