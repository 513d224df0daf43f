"""`lsrl reproduce`"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from lsrl_ppl.cli import common
from lsrl_ppl.cli.figures import held_out


@click.command("reproduce")
@click.argument("corpus", type=common.PATH)
@common.text_option
@common.out_option
@click.option("--quick", is_flag=True, help="Two runs a row and small samples, to see that all works.")
@common.test_option
@common.speakers_option()
@common.seed_option
@common.jobs_option
@common.file_options
def command(corpus: Path, out: Path, as_json: bool, **options: Any) -> None:
    """Make the chapter's Tables 4 to 7 and Figures 2 and 3, with the marginal learner beside them.

    After an interruption, the same command goes on from where it stopped.

    \b
    Example:
      lsrl reproduce DATA/babysrl/Adam --text DATA/childes --out chapter
    """
    from lsrl_ppl.report.reproduce import TITLES, by_table, reproduce

    result, blocks = reproduce(corpus, out, **options), []
    for name, rows in by_table(result).items():
        cells = [
            (
                label,
                *(f"{s.mean:.3f} ({s.sd:.2f})" for s in scores),
                f"{scores[-1].low:.2f} to {scores[-1].high:.2f}",
                scores[-1].published_mean,
            )
            for label, scores in rows.items()
        ]
        header = (
            "",
            *(score.metric for score in next(iter(rows.values()))),
            "its 95% interval",
            "published role_f1" * name.startswith("table"),
        )
        blocks.append(f"{TITLES[name]}\n{common.table(cells, header)}\n")
    report = out / "report.html"
    record: dict[str, Any] = {"scores": list(map(asdict, result.scores)), "test_files": result.test_files}
    record |= {"left_out": result.left_out, "report": str(report)}
    common.show(
        as_json,
        record,
        "\n".join([*blocks, *held_out(result.test_files, result.left_out), f"Saved {report}"]),
    )
