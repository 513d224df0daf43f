"""The event learner on all the parsed speech of childes/, beside every tenth of its transcripts.

Each figure is a whole process, with an empty corpus cache. Both are given one HMM, since fitting their own
would cost them about the same and so flatter the ratio.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from timing import LSRL, Cost, Row, fitted_hmm, process


def measure(data: Path, scratch: Path) -> Iterator[Row]:
    childes, hmm = data / "childes", fitted_hmm(data, scratch)
    files = [file for file in sorted(childes.rglob("*.cha")) if b"\n%gra:" in file.read_bytes()]

    def training(step: int) -> tuple[Cost, int]:
        folder, run = scratch / f"parsed-{step}", scratch / f"parsed-run-{step}"
        for file in files[::step]:
            (copy := folder / file.relative_to(childes)).parent.mkdir(parents=True, exist_ok=True)
            file.copy(copy)
        options = "--structure", "events", "--hmm", hmm, "--allow-test-text", "--out", run
        cost = process(LSRL, "train", folder, *options, env={"LSRL_CACHE": "/dev/null"})
        with (run / "sentences.jsonl").open("rb") as lines:
            return cost, sum(json.loads(line)["side"] == "training" for line in lines)

    # The first compiles the learner.
    _, (small, few), (large, every) = map(training, (100, 10, 1))
    yield (
        f"`lsrl train --structure events` on {every:,} parsed sentences, against {few:,}",
        f"{large.seconds / small.seconds:.1f}x as long ({large.seconds:.0f} s; {large.cpu:.0f} CPU s); "
        f"{large.megabytes:,.0f} MB",
    )
