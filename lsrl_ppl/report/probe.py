"""The plot and table of a novel-verb test."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from lsrl_ppl.diagnostics.novel_verbs import Response
from lsrl_ppl.report.figures import literal, panels, save
from lsrl_ppl.storage.outputs import new_folder, write_csv

SHOWN_PATTERNS = 4


def save_probe(
    responses: Mapping[str, Response], out: str | Path, overwrite: bool = False, inputs: Iterable[object] = ()
) -> None:
    """Write `probe.png`, and `probe.csv` with each run's shares."""
    figure, (panel,) = panels(height=0.6 + 1.15 * len(responses))
    for row, response in enumerate(responses.values()):
        intervals = response.intervals
        for rank, (pattern, share) in enumerate(list(response.shares.items())[:SHOWN_PATTERNS]):
            place, bounds = row + 0.2 * (rank - 1.5), np.array(intervals[pattern] or (share, share))
            panel.barh(
                place,
                share,
                0.18,
                color="C1" if pattern in ("A0-A1", "agent-patient") else "C0",
                xerr=np.abs(bounds - share)[:, None],
            )
            panel.text(max(share, bounds[1]) + 0.01, place, pattern, va="center", fontsize=9)
    panel.set_yticks(
        range(len(responses)),
        [literal(f"{name}\n{response.example}") for name, response in responses.items()],
    )
    panel.set(
        xlim=(0, 1.15),
        xlabel="Share of sentences, with a 95% interval if there are several runs",
        ylim=(len(responses) - 0.5, -0.5),
    )
    rows = (
        (name, run, pattern, share)
        for name, response in responses.items()
        for pattern, sample in response.samples.items()
        for run, share in enumerate(sample.by_run.tolist())
    )
    with new_folder(out, "probe", overwrite, inputs=inputs) as draft:
        save(figure, draft.folder / "probe.png")
        write_csv(draft.folder / "probe.csv", ("template", "run", "pattern", "share"), rows)
