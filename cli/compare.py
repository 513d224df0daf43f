"""`lsrl compare`"""

from dataclasses import asdict
from pathlib import Path

import click

from lsrl_ppl.cli import common
from lsrl_ppl.cli.figures import comparison_lines


@click.command("compare")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=common.PATH)
@common.trust_option
@common.json_option
def command(runs: tuple[Path, ...], trust_model: bool, as_json: bool) -> None:
    """Compare saved runs, or saved HMMs, with the first: their scores, spreads and held-out likelihoods.

    \b
    Example:
      lsrl compare stock mine
    """
    from lsrl_ppl.experiments.compare import compare

    comparison = compare(runs, trust_model=trust_model)
    common.show(as_json, asdict(comparison), "\n".join(comparison_lines(comparison)))
