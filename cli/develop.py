"""`lsrl develop`"""

from pathlib import Path
from typing import Any

import click

from lsrl_ppl.cli import common, training
from lsrl_ppl.cli.sweep import show_grid


@click.command("develop")
@click.argument("corpus", nargs=-1, required=True, type=common.PATH)
@common.out_option
@common.path_option("--hmm", "A saved HMM, used at every age. Repeatable.", multiple=True)
@click.option(
    "--hmms", type=common.POSITIVE, help="How many HMMs to fit and spread the runs over.  [default: 1]"
)
@common.text_option
@click.option("--growing-hmm", is_flag=True, help="Refit the HMM at each age, to speech heard by then.")
@click.option(
    "--points",
    type=common.POSITIVE,
    help="The most ages to train at, evenly spread.  [default: 12; with role labels, 100]",
)
@common.path_option("--items", "Run these items at each point, as for `lsrl experiment`.")
@click.option(
    "--start",
    type=common.POSITIVE,
    help="Start at so many utterances, and double them up to the first recording.  [default: with items, 5]",
)
@training.options
def command(corpus: tuple[Path, ...], out: Path, as_json: bool, **options: Any) -> None:
    """Train in transcript order, and plot scores and novel-verb tests against the child's age.

    Where the files give no age, they are plotted against the amount of speech.

    \b
    Example:
      lsrl develop DATA/babysrl/Adam --growing-hmm --runs 5 --out ages
    """
    from lsrl_ppl.report.grid import develop_with_plots

    show_grid(develop_with_plots(corpus, out, **training.typed(options)), out, as_json)
