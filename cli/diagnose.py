"""`lsrl diagnose`"""

from pathlib import Path
from typing import Any

import click

from lsrl_ppl import defaults
from lsrl_ppl.cli import common
from lsrl_ppl.cli.figures import comparison_lines

MARKS = {True: "ok  ", False: "BAD ", None: "    "}


@click.command("diagnose")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=common.PATH)
@common.out_option
@click.option(
    "--effect",
    metavar="NAME",
    multiple=True,
    help="A feature, template or latent site to estimate. Repeatable.  [default: what the model changed]",
)
@click.option(
    "--method",
    type=click.Choice(defaults.EFFECT_METHODS),
    default=defaults.EFFECT_METHOD,
    help="How effects are found: auto takes NUTS for a small model, and else Langevin dynamics.",
)
@click.option("--chains", type=click.IntRange(2, 32), default=defaults.CHAINS, help="Chains to sample.")
@click.option(
    "--draws", type=click.IntRange(20, 20_000), default=defaults.DRAWS, help="Draws kept from each chain."
)
@click.option(
    "--svi-steps",
    type=click.IntRange(10),
    default=defaults.SVI_STEPS,
    help="Steps of SVI over all weights.",
)
@common.seed_nouns_option
@common.trust_option
@common.seed_option
@common.file_options
def command(runs: tuple[Path, ...], out: Path, as_json: bool, **options: Any) -> None:
    """Check saved runs or HMMs, and compare each with the first. Writes posterior.nc and report.html.

    \b
    Example:
      lsrl diagnose stock mine --out report
      lsrl diagnose mine --effect animate --out report
    """
    from lsrl_ppl.report.diagnose import diagnose

    diagnosis = diagnose(runs, out, **options)
    lines = []
    for subject in diagnosis.subjects:
        lines += [
            subject.name,
            *(f"  {MARKS[finding.sound]}{finding.text}" for finding in subject.findings),
            "",
        ]
    files = {"report": str(out / "report.html"), "posterior": str(out / "posterior.nc")}
    lines += [*comparison_lines(diagnosis.comparison), f"Saved {' and '.join(files.values())}"]
    common.show(as_json, diagnosis.record() | files, "\n".join(lines))
