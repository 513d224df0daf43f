"""A grid of training runs, giving one tidy table."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lsrl_ppl.corpus.files.sources import EncodedPath, encoded
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.sweep.file import read_sweep
from lsrl_ppl.experiments.sweep.plan import inputs_named, models_of, plan_sweep
from lsrl_ppl.jobs.cells import run_cells
from lsrl_ppl.jobs.grid import Grid
from lsrl_ppl.jobs.workspace import workspace


def sweep(
    file: str | Path,
    out: str | Path,
    *,
    data: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    encoding: str = "utf-8",
    overwrite: bool = False,
) -> Grid:
    """Run the grid of a sweep file, skipping cells that `out` already holds, and write `results.csv` there.

    Paths start from the file's folder, except that those of corpora start from `data` if it is given.
    """
    described = read_sweep(EncodedPath.of(file, encoding))
    here = Path(file).parent
    corpora = Path(data) if data else here
    with _blamed_on(file):
        models = models_of(described, here)
        inputs = [file, inputs_named(described, here, corpora), *(model.files for model in models.values())]
    with workspace(out, "sweep", overwrite, jobs, scheduler, inputs=inputs) as space:
        with _blamed_on(file):
            plan = plan_sweep(described, models, *encoded([here, corpora], encoding))
        cells = plan.cells
        space.claim(cell.key for cell in cells)
        hmms = space.hmms({key: job.task for key, job in plan.fits.items()}) | plan.given
        results, reused = run_cells(space, cells, hmms)
        grid = Grid(
            tuple(described.grid),
            tuple(tuple(point.values()) for point in described.points),
            tuple(results),
            reused,
            plan.test_files,
            plan.left_out,
            len(cells) - len({cell.key for cell in cells}),
            plan.idle,
        )
        grid.save(space, cells)
    return grid


@contextmanager
def _blamed_on(file: str | Path) -> Iterator[None]:
    try:
        yield
    except LsrlError as error:
        raise LsrlError(f"{file}: {error}") from None
