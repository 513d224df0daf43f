"""`lsrl demo`"""

import io
from dataclasses import asdict
from pathlib import Path

import click

from lsrl_ppl import defaults
from lsrl_ppl.cli import common


@click.command("demo")
@click.option("--out", type=common.PATH, default=defaults.DEMO_FOLDER, help="Folder to write.")
@common.seed_option
@common.overwrite_option
@common.json_option
def command(out: Path, seed: int, overwrite: bool, as_json: bool) -> None:
    """See, on generated speech, that ambiguous scenes fail alone and work with a few known nouns.

    \b
    Example:
      lsrl demo --out demo
    """
    from lsrl_ppl.experiments.demo import RUNS, demo
    from lsrl_ppl.report.labels import write_text

    result, labelled = demo(out, seed=seed, overwrite=overwrite), io.StringIO()
    write_text(result.labelled, labelled)
    shown = ("predicate", "argument_f1", "role_f1")
    rows = [
        (
            trial.description,
            *(f"{trial.metrics[name].mean:.2f} ({trial.metrics[name].sd:.2f})" for name in shown),
            out / trial.folder,
        )
        for trial in result.trials
    ]
    text = [
        f"Learning from generated child-directed-style speech: mean (sd) of {RUNS} runs.",
        f"Test transcripts: {', '.join(result.test_files)}\n",
        common.table(rows, ("feedback", *shown, "saved in")),
        f"\nThe last learner on new sentences:\n\n{labelled.getvalue()}",
        f'Try: echo "Mommy daxes the ball." | lsrl label {out / result.trials[-1].folder}',
    ]
    common.show(
        as_json,
        {
            "data": "generated",
            "test_files": result.test_files,
            "out": str(out),
            "trials": [asdict(trial) for trial in result.trials],
        },
        "\n".join(text),
    )
