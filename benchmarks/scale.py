"""Ten times the corpus for the HMM."""

from collections.abc import Iterator
from pathlib import Path

from reading import scaled_text
from timing import LSRL, Row, process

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
