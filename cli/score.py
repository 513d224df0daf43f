"""`lsrl score`"""

from pathlib import Path
from typing import Any

import click

from lsrl_ppl.cli import common
from lsrl_ppl.cli.train import describe


@click.command("score")
@click.argument("run", type=common.PATH)
@click.argument("corpus", nargs=-1, required=True, type=common.PATH)
@common.test_option
@click.option("--allow-test-text", is_flag=True, help="Also score what the run or its HMMs heard.")
@common.hearing_options("the run's", speakers="the run's")
@common.trust_option
@common.encoding_option
@common.json_option
def command(run: Path, corpus: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Score a saved RUN on each CORPUS, in all and for each child.

    It takes a corpus's known test transcripts, or else all that neither the run nor its HMMs heard.

    \b
    Example:
      lsrl score run DATA/babysrl/Eve
    """
    from lsrl_ppl.experiments.score import score

    report = score(run, corpus, **options).record()
    common.show(as_json, report, describe(report))
