"""`lsrl probe`"""

from pathlib import Path
from typing import Any

import click

from lsrl_ppl.cli import common
from lsrl_ppl.cli.figures import span

SHOWN_SHARE = 0.01


@click.command("probe")
@click.argument("run", type=common.PATH)
@common.path_option(
    "--templates",
    "More templates, a line each, such as 'passive: {noun} is {verb}ed by {noun}.' "
    "Outside English they replace the run's own.",
)
@common.path_option(
    "--nouns", "Your list of familiar animate nouns.  [default: names that the learner heard]"
)
@common.path_option("--out", "Folder for probe.png and probe.csv.")
@common.trust_option
@common.seed_option
@common.file_options
def command(run: Path, out: Path | None, as_json: bool, **options: Any) -> None:
    """Test a run on made-up verbs: how does it read "Adam krads Mommy" and "Adam and Mommy krad"?

    \b
    Example:
      lsrl probe run --out probe
    """
    from lsrl_ppl.report.probe import probe_with_plot

    responses = probe_with_plot(run, out, **options)
    intervals = {name: response.intervals for name, response in responses.items()}
    rows: list[tuple[Any, ...]] = []
    for name, response in responses.items():
        for rank, (pattern, share) in enumerate(response.shares.items()):
            heading = ("", "") if rank else (name, response.example)
            rows += [(*heading, pattern, share, span(intervals[name][pattern], 2))] * (share >= SHOWN_SHARE)
    table = common.table(rows, ("template", "example", "roles", "share", "95% interval"))
    result = {
        "templates": {name: response.shares for name, response in responses.items()},
        "intervals": intervals,
    }
    common.show(as_json, result, "\n".join([table, responses.coverage, *[f"Saved to {out}"] * bool(out)]))
