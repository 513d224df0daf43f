"""`lsrl label`"""

import sys
from pathlib import Path

import click

from lsrl_ppl.cli import common


@click.command("label")
@click.argument("run", type=common.PATH)
@click.argument("file", type=common.PATH, default="-", required=False)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "jsonl", "csv", "conll"]),
    default="text",
    help="A readable view, JSON Lines, CSV or CoNLL-2005 columns.",
)
@click.option("--out", type=common.PATH, help="File to write.  [default: standard output]")
@click.option(
    "--run", "member", type=click.IntRange(0), help="Which of the runs to use.  [default: the most typical]"
)
@common.trust_option
@common.encoding_option
@common.overwrite_option
@common.json_option
def command(
    run: Path,
    file: Path,
    form: str,
    out: Path | None,
    member: int | None,
    trust_model: bool,
    encoding: str,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Say who did what to whom in the sentences of FILE, or of standard input.

    FILE is plain text, or transcripts, whose parents' utterances are then labelled.

    \b
    Example:
      echo "Adam krads Mommy." | lsrl label run
    """
    if as_json and form != "text":
        raise click.UsageError("choose either --json or --format")
    from lsrl_ppl.corpus.files.lines import file_lines, stream_lines
    from lsrl_ppl.experiments.label import BATCH_SIZE, label
    from lsrl_ppl.report.labels import WRITERS
    from lsrl_ppl.storage.outputs import new_file
    from lsrl_ppl.storage.ownership import LABELS

    piped = str(file) == "-"
    source = "standard input" if piped else str(file)
    lines = stream_lines(sys.stdin.buffer, source, encoding) if piped else file_lines(file, encoding)
    inputs = (run, "/dev/stdin" if piped else file)
    with new_file(out, overwrite, inputs=inputs, kind=LABELS) if out else common.standard_output() as target:
        labelled = label(
            run,
            lines,
            member=member,
            trust_model=trust_model,
            source=source,
            # Someone typing wants each answer at once.
            batch_size=1 if piped and sys.stdin.isatty() else BATCH_SIZE,
        )
        WRITERS["json" if as_json else form](labelled, target)
