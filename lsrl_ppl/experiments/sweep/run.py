"""A grid of training runs, giving one tidy table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lsrl_ppl import defaults
from lsrl_ppl.corpus.hearing import Hearing, Speakers
from lsrl_ppl.experiments.sweep.file import blamed_on, read_sweep
from lsrl_ppl.experiments.sweep.plan import models_of, plan_sweep
from lsrl_ppl.jobs.grid import Grid, run_grid
from lsrl_ppl.jobs.workspace import workspace


def sweep(
    file: str | Path | Mapping[str, Any],
    out: str | Path,
    *,
    data: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    speakers: Speakers = None,
    language: str | None = None,
    encoding: str = defaults.ENCODING,
    overwrite: bool = False,
) -> Grid:
    """Run a grid, skipping cells that `out` already holds, and write `results.csv` there.

    The grid is a sweep file, or a mapping with the same keys that may hold models, HMMs, corpora and lists
    of words. Paths start from the file's folder, except that those of corpora start from `data` if given.
    """
    described = read_sweep(file, encoding, data, Hearing.of(speakers, language))
    with blamed_on(file):
        models = models_of(described)
        inputs = [file, described.inputs, *(model.files for model in models.values())]
    with workspace(out, "sweep", overwrite, jobs, scheduler, inputs=inputs) as space:
        with blamed_on(file):
            plan = plan_sweep(described, models)
        return run_grid(space, *plan)
