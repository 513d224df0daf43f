"""`lsrl experiment`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lsrl_ppl.cli import common
from lsrl_ppl.cli.figures import span

if TYPE_CHECKING:
    from lsrl_ppl.diagnostics.studies import Comparison


@click.command("experiment")
@click.argument("run", type=common.PATH)
@click.argument("items", type=common.PATH)
@common.path_option("--out", "Folder for a row for each item and run, the conditions' means and a plot.")
@click.option("--against", metavar="CONDITION", help="Also give each condition's difference from this one.")
@common.trust_option
@common.file_options
def command(run: Path, items: Path, out: Path | None, as_json: bool, **options: Any) -> None:
    """Play a sentence and show two scenes: how likely is the run to choose the target?

    ITEMS is a CSV file with the columns condition, sentence, target, distractor and optionally exposure and
    verb. Or it is a shipped design: reversed, conjoined, participants, dialogue or preposition. `classic` is
    all five, beside children's published results.

    \b
    Example:
      lsrl experiment run classic --out trials
    """
    from lsrl_ppl.report.experiment import experiment

    found = experiment(run, items, out, **options)
    rows = [
        (name, own["items"], own["mean"], span(own["interval"])) for name, own in found.conditions.items()
    ]
    result: dict[str, Any] = {"conditions": found.conditions, "guessed": int(found.choices.unable.sum())}
    lines = [common.table(rows, ("condition", "items", "target", "95% interval"))]
    if found.doubts:
        result["doubts"] = found.doubts
    if found.differences:
        result["differences"] = found.differences
        gaps = [(name, own["mean"], span(own["interval"])) for name, own in found.differences.items()]
        lines += ["", common.table(gaps, ("condition", f"less {found.against}", "95% interval"))]
    lines += found.notes
    if children := found.children:
        agreement = {
            name: {"mean": own.value, "interval": own.interval} for name, own in children.agreement.items()
        }
        result["studies"] = {
            "by_age": children.by_age(),
            "temperature": children.temperature,
            "agreement": agreement,
        }
        lines += _beside_children(children)
    common.show(as_json, result, "\n".join([*lines, *[f"Saved to {out}"] * bool(out)]))


def _beside_children(children: Comparison) -> list[str]:
    table = children.by_age()
    fit = (
        f"a temperature of {children.temperature:.1f}" if children.temperature else "chance, which fits best"
    )
    agreement = [
        (name.replace(".", " "), own.value, span(own.interval, 3)) for name, own in children.agreement.items()
    ]
    return [
        "",
        f"The share to the matching scene in {len(children.studies)} published results (Cao and Lewis), "
        "by months of age:",
        common.table(
            [(name, *row.values()) for name, row in table.items()], ("condition", *next(iter(table.values())))
        ),
        f"`fitted` is the model at {fit}. `counting` only counts nouns, at its own temperature.",
        "",
        common.table(agreement, ("agreement", "value", "95% interval")),
    ]
