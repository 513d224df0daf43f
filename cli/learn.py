"""`lsrl learn`"""

from pathlib import Path
from typing import Any

import click

from lsrl_ppl.cli import common
from lsrl_ppl.cli.train import describe


@click.command("learn")
@click.argument("run", type=common.PATH)
@click.argument("speech", nargs=-1, required=True, type=common.PATH)
@common.out_option
@click.option(
    "--epochs", type=common.POSITIVE, help="Passes over the new sentences with scenes.  [default: the run's]"
)
@common.hearing_options("the run's", speakers="the run's")
@common.trust_option
@common.file_options
def command(run: Path, speech: tuple[Path, ...], out: Path, as_json: bool, **options: Any) -> None:
    """Let a saved RUN go on learning from SPEECH, and save that as a new run.

    Sentences with role labels or trees come with scenes, and move the weights. Any others are listened to,
    and teach which roles each verb tends to take.

    \b
    Example:
      lsrl learn run dialogue.txt --out listened
    """
    from lsrl_ppl.experiments.learn import learn
    from lsrl_ppl.fitted.run.report import report_of

    report = report_of(learn(run, speech, out, **options))
    common.show(as_json, report, f"{describe(report)}\nSaved to {out}")
