"""`lsrl probe`, with the plot and table of a novel-verb test."""

from pathlib import Path

import numpy as np

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.wordlists import WordList
from lsrl_ppl.diagnostics.novel_verbs import Responses
from lsrl_ppl.experiments.probe import probe
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.storage.outputs import maybe_folder, write_csv

SHOWN_PATTERNS = 4


@checked
def probe_with_plot(
    run: str | Path | Run,
    out: str | Path | None = None,
    *,
    templates: WordList | None = None,
    nouns: WordList | None = None,
    trust_model: bool = False,
    seed: int = defaults.SEED,
    encoding: str = defaults.ENCODING,
    overwrite: bool = False,
) -> Responses:
    """Test a run on made-up verbs. `out` gets `probe.png`, and `probe.csv` with each run's shares."""
    nouns, lines = wordlists.bound(nouns, encoding), wordlists.bound(templates, encoding)
    with maybe_folder(out, "probe", overwrite, inputs=(run, lines, nouns)) as draft:
        responses = probe(
            run, templates=lines, nouns=nouns, trust_model=trust_model, seed=seed, encoding=encoding
        )
        if draft:
            _write(responses, draft.folder)
    return responses


def _write(responses: Responses, folder: Path) -> None:
    # Imported here so that a probe with no plot does not wait for matplotlib.
    from lsrl_ppl.report.figures import literal, panels, save

    figure, (panel,) = panels(height=0.6 + 1.15 * len(responses))
    for row, response in enumerate(responses.values()):
        intervals = response.intervals
        for rank, (pattern, share) in enumerate(list(response.shares.items())[:SHOWN_PATTERNS]):
            place, bounds = row + 0.2 * (rank - 1.5), np.array(intervals[pattern] or (share, share))
            panel.barh(
                place,
                share,
                0.18,
                color="C1" if pattern in ("A0-A1", "agent-patient", "subject-object") else "C0",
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
    save(figure, folder / "probe.png")
    write_csv(folder / "probe.csv", ("template", "run", "pattern", "share"), rows)
