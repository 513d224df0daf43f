"""`lsrl sweep`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lsrl_ppl.cli import common
from lsrl_ppl.cli.figures import bracketed, held_out

if TYPE_CHECKING:
    from lsrl_ppl.jobs.grid import Grid

MOST_CONDITIONS = 4


@click.command("sweep")
@click.argument("file", type=common.PATH)
@common.out_option
@common.path_option(
    "--data", "Folder that the file's `corpus` and `text` paths start from.  [default: the file's]"
)
@common.jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@common.hearing_options()
@common.file_options
def command(file: Path, out: Path, as_json: bool, **options: Any) -> None:
    """Train over the grid in FILE.toml, and write one tidy CSV and plots. Finished cells are skipped.

    \b
    Example:
      lsrl sweep sweeps/superset_size.toml --data DATA --out sizes
    """
    from lsrl_ppl.report.grid import sweep_with_plots

    show_grid(sweep_with_plots(file, out, **options), out, as_json)


def show_grid(grid: Grid, out: Path, as_json: bool) -> None:
    """Print each cell's mean scores and their intervals. The exit code is 1 if any cell failed."""
    conditions = grid.conditions[:MOST_CONDITIONS]
    shown = ("role_f1", *conditions) if conditions else ("predicate", "argument_f1", "role_f1")
    varied = [place for place in range(len(grid.axes)) if place in grid.varied or not grid.varied]
    rows = [
        [
            *(str(point[place]) for place in varied),
            *(f"{result.summary(name).mean:.3f} {bracketed(result.intervals[name])}" for name in shown),
        ]
        for point, result in grid.measured
    ]
    failures = [dict(zip(grid.axes, point, strict=True)) | {"cause": cause} for point, cause in grid.failures]
    result = {
        "cells": len(grid.points),
        "reused": grid.reused,
        "repeated": grid.repeated,
        "without_effect": grid.idle,
        "test_files": grid.test_files,
        "left_out": grid.left_out,
        "failed": failures,
        "summary": str(out / "summary.csv"),
        "results": str(out / "results.csv"),
    }
    notes = [*([grid.coverage] if grid.measured else []), *held_out(grid.test_files, grid.left_out)]
    if more := len(grid.conditions) - len(conditions):
        notes.append(f"{more} more of the experiment's conditions are in summary.csv.")
    if grid.idle:
        notes.append(f"Without effect in some cells: {', '.join(grid.idle)}")
    if grid.repeated:
        notes.append(f"{grid.repeated} of the cells are the same as another, and each such set was run once.")
    notes.append(
        f"{len(grid.points)} cells, of which {grid.reused} were already finished. "
        f"Saved to {result['results']}"
    )
    table = common.table(rows, [*(grid.axes[place] for place in varied), *shown])
    common.show(as_json, result, "\n".join([table, *notes]))
    if failures:
        raise click.ClickException(
            f"{len(failures)} of the cells failed; see {out / 'failures.csv'}. "
            f"The first: {failures[0]['cause']}"
        )
