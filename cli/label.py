"""`lsrl label`"""

from pathlib import Path
from typing import Any

import click

from lsrl_ppl import defaults
from lsrl_ppl.cli import common


@click.command("label")
@click.argument("run", type=common.PATH)
@click.argument("file", type=common.PATH, default="-", required=False)
@click.option(
    "--format",
    type=click.Choice(["text", "jsonl", "csv", "conll"]),
    help=f"A readable view, JSON Lines, CSV or CoNLL-2005 props.  "
    f"[default: by the suffix of --out, else {defaults.LABEL_FORMAT}]",
)
@common.path_option("--out", "File to write.  [default: standard output]")
@click.option(
    "--member", "--run", type=click.IntRange(0), help="Which of the runs to use.  [default: the most typical]"
)
@common.hearing_options("the run's")
@common.trust_option
@common.file_options
def command(
    run: Path, file: Path, out: Path | None, format: str | None, as_json: bool, **options: Any
) -> None:
    """Say who did what to whom in the sentences of FILE, or of standard input.

    Either is plain text or whatever else `lsrl corpus` reads. Of a transcript, the utterances that
    its filters keep are labelled.

    \b
    Example:
      echo "Adam krads Mommy." | lsrl label run
    """
    if as_json and format not in (None, "text"):
        raise click.UsageError("choose either --json or --format")
    if " " in str(file) and file.name == str(file) and not file.exists():
        raise click.UsageError(f"there is no file '{file}'. To label a sentence, pipe it in with echo")
    from lsrl_ppl.report.labels import label_text

    with common.standard_output() as printed:
        label_text(run, file, out or printed, format="json" if as_json else format, **options)
