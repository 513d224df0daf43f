"""The results of a grid of cells, and its tables."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

from lsrl_ppl.display import DataFrame, Result, counted, frame
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.fitted.run.over_runs import coverage
from lsrl_ppl.jobs.cells import Cell, HmmJob, run_cells
from lsrl_ppl.jobs.measures import EXPERIMENT, Measured
from lsrl_ppl.jobs.workers import Failure
from lsrl_ppl.jobs.workspace import Workspace
from lsrl_ppl.wording import in_shell

SUMMARY = ("measure", "n_runs", "n_hmms", "mean", "sd", "low", "high")

_log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Grid(Result):
    """Each point of a grid, as its value on each axis, with its result.

    `reused` cells were already finished. `left_out` of the HMMs' text are test recordings. The points that
    repeat another, as they differ only in `idle` keys that cannot matter there, number `repeated`.
    """

    axes: tuple[str, ...]
    points: tuple[tuple[Any, ...], ...]
    results: tuple[Measured | Failure, ...] = ()
    reused: int = 0
    test_files: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    repeated: int = 0
    idle: tuple[str, ...] = ()
    learns_alike: bool = False

    def summary(self) -> DataFrame:
        """What `summary.csv` holds: a row for each point and measure."""
        return frame(self.summary_rows(), (*self.axes, *SUMMARY)).astype(dict.fromkeys(SUMMARY[3:], float))

    def by_run(self) -> DataFrame:
        """What `results.csv` holds: a row for each point, run and measure."""
        return frame(self.rows(), self.header)

    def _headline(self) -> str:
        failed = f", of which {len(self.failures)} failed" if self.failures else ""
        return f"Grid over {', '.join(self.axes)}: {counted(len(self.points), 'cell')}{failed}"

    def _remarks(self) -> list[str]:
        failed = [f"The first failure: {cause}" for _, cause in self.failures[:1]]
        return [self.coverage, *failed] if self.measured else failed

    @property
    def failures(self) -> list[tuple[tuple[Any, ...], str]]:
        return [(point, failure.cause) for point, failure in self._with(Failure)]

    @property
    def measured(self) -> list[tuple[tuple[Any, ...], Measured]]:
        return self._with(Measured)

    def _with(self, kind: type) -> list[tuple[tuple[Any, ...], Any]]:
        return [pair for pair in zip(self.points, self.results, strict=True) if isinstance(pair[1], kind)]

    @property
    def varied(self) -> list[int]:
        """The places of the axes that take more than one value."""
        return [place for place, values in enumerate(zip(*self.points, strict=True)) if len(set(values)) > 1]

    @property
    def conditions(self) -> list[str]:
        """The measures of an experiment's conditions, if there were items."""
        names = (name for _, result in self.measured for name in result.values)
        return [name for name in dict.fromkeys(names) if name.startswith(EXPERIMENT)]

    @property
    def header(self) -> tuple[str, ...]:
        return (*self.axes, "run", "measure", "value")

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """A row for each point, run and measure.

        A role pattern that only other points gave has a share of 0, if this point has the template.
        """
        measured = [(point, result.values) for point, result in self.measured]
        patterns = sorted({name for _, values in measured for name in values if name.startswith("probe.")})
        for point, values in measured:
            runs = len(values["role_f1"])
            templates = tuple({f"probe.{name.split('.')[1]}." for name in patterns if name in values})
            absent = (name for name in patterns if name not in values and name.startswith(templates))
            filled = values | {name: [0.0] * runs for name in absent}
            for run in range(runs):
                yield from ((*point, run, name, round(by_run[run], 6)) for name, by_run in filled.items())

    def summary_rows(self) -> Iterator[tuple[Any, ...]]:
        """A row for each point and measure: its runs and HMMs, mean, standard deviation and 95% interval."""
        for point, result in self.measured:
            for name, bounds in result.intervals.items():
                figures = (*astuple(result.summary(name)), *(bounds or (None, None)))
                rounded = (value and round(value, 6) for value in figures)
                yield *point, name, result.runs, result.hmms, *rounded

    @property
    def coverage(self) -> str:
        """What the intervals cover, at the points with the fewest runs and HMMs."""
        results = [result for _, result in self.measured]
        runs, hmms = min(each.runs for each in results), min(each.hmms for each in results)
        return coverage(runs, hmms, "sentences", self.learns_alike)


def run_grid(
    space: Workspace,
    grid: Grid,
    cells: Sequence[Cell],
    fits: Mapping[str, HmmJob],
    given: Mapping[str, FittedHmm],
) -> Grid:
    """Fit the HMMs, run the cell of each of the grid's points, and write the tables."""
    space.claim(cell.key for cell in cells)
    hmms = {**space.hmms({key: job.task for key, job in fits.items()}), **given}
    results, reused = run_cells(space, cells, hmms)
    alike = all(cell.recipe.learns_alike for cell in cells)
    grid = replace(grid, results=tuple(results), reused=reused, learns_alike=alike)
    write = space.results.write_table
    write("results.csv", grid.header, grid.rows())
    write("summary.csv", (*grid.axes, *SUMMARY), grid.summary_rows())
    write("failures.csv", (*grid.axes, "cause"), ((*point, cause) for point, cause in grid.failures))
    space.record(
        cell.key for cell, result in zip(cells, results, strict=True) if isinstance(result, Measured)
    )
    # The command ends with an error that says the same.
    if (failures := grid.failures) and not in_shell():
        _log.warning("%d of the cells failed; see `failures`. The first: %s", len(failures), failures[0][1])
    return grid
