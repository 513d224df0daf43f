"""`lsrl model`"""

from dataclasses import asdict, astuple
from pathlib import Path

import click

from lsrl_ppl import defaults
from lsrl_ppl.cli import common


@click.group("model")
def command() -> None:
    """Write, list and check model files.

    \b
    Example:
      lsrl model new my_model.py
    """


@command.command("list")
@common.json_option
def list_(as_json: bool) -> None:
    """List the shipped models, and the pieces, constraints, conditions and features.

    \b
    Example:
      lsrl model list
    """
    from lsrl_ppl.experiments.model_files import list_pieces

    found, formatter = list_pieces(), click.HelpFormatter(width=110)
    for heading, lines in found.items():
        with formatter.section(heading.capitalize().replace("Hmm", "HMM")):
            formatter.write_dl(list(lines.items()), col_max=36)
    common.show(
        as_json,
        {name.replace(" ", "_"): lines for name, lines in found.items()},
        formatter.getvalue().rstrip(),
    )


@command.command()
@click.argument("file", type=common.PATH, default=defaults.MODEL_FILE)
@common.overwrite_option
@common.json_option
def new(file: Path, overwrite: bool, as_json: bool) -> None:
    """Write a short, working model file to start from.

    \b
    Example:
      lsrl model new my_model.py
    """
    from lsrl_ppl.experiments.model_files import new_model

    new_model(file, overwrite)
    common.show(as_json, {"file": str(file)}, f"Wrote {file}. Edit it, then run: lsrl model check {file}")


@command.command()
@click.argument("model", metavar="FILE|NAME")
@click.option(
    "--condition",
    help="The condition to try it under.  [default: the file's own, or as for train]",
)
@click.option(
    "--learner", help="The learner to describe the fit for.  [default: as for train, or marginal if needed]"
)
@common.structure_option
@common.json_option
def check(model: str, condition: str | None, learner: str | None, structure: str, as_json: bool) -> None:
    """Run a model file on a few generated sentences, and show how each site will be fitted.

    \b
    Example:
      lsrl model check my_model.py
    """
    from lsrl_ppl.experiments.model_files import check_model

    checked = check_model(model, condition, learner, structure)
    lines = [
        f"{model} sets: {', '.join(checked.pieces) or 'nothing'}\n",
        common.table(map(astuple, checked.sites), ("program", "site", "what", "how it is fitted")),
        f"\nTried on {checked.sentences} generated sentences.",
        *(f"  skipped under {reason}: {count}" for reason, count in checked.skipped.items()),
    ]
    common.show(as_json, asdict(checked), "\n".join(lines))
