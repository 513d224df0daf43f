"""A grid of training runs, giving one tidy table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.corpus.splits import Split, split
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.cells import Cell, HmmJob, Measured, Speech, run_cells, without_tests
from lsrl_ppl.experiments.run import Lists
from lsrl_ppl.experiments.saved_hmm import FittedHmm, HmmSettings, load_hmm
from lsrl_ppl.experiments.settings import SETTING_NAMES, Assumptions, Settings
from lsrl_ppl.experiments.sweep_file import SweepFile, read_sweep
from lsrl_ppl.experiments.workers import Failure
from lsrl_ppl.experiments.workspace import Workspace, workspace
from lsrl_ppl.models.files import ModelFile, shipped_models
from lsrl_ppl.outputs import write_csv
from lsrl_ppl.saved import MANIFEST, fingerprint, read_json


@dataclass(frozen=True)
class Grid:
    """Each point of a grid, as its value on each axis, with its result.

    `reused` cells were already finished.
    """

    axes: tuple[str, ...]
    points: tuple[tuple[Any, ...], ...]
    results: tuple[Measured | Failure, ...]
    reused: int

    @property
    def failures(self) -> list[tuple[tuple[Any, ...], str]]:
        return [
            (point, result.cause)
            for point, result in zip(self.points, self.results, strict=True)
            if isinstance(result, Failure)
        ]

    @property
    def measured(self) -> list[tuple[tuple[Any, ...], Measured]]:
        return [
            (point, result)
            for point, result in zip(self.points, self.results, strict=True)
            if isinstance(result, Measured)
        ]

    @property
    def varied(self) -> list[int]:
        """The places of the axes that take more than one value."""
        return [place for place, values in enumerate(zip(*self.points, strict=True)) if len(set(values)) > 1]

    @property
    def header(self) -> tuple[str, ...]:
        return (*self.axes, "run", "measure", "value")

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """A row for each point, run and measure.

        A role pattern that only other points gave has a share of 0.
        """
        measured = [(point, result.values) for point, result in self.measured]
        patterns = sorted({name for _, values in measured for name in values if name.startswith("probe.")})
        for point, values in measured:
            runs = len(values["role_f1"])
            absent = (
                {name: [0.0] * runs for name in patterns if name not in values}
                if not values.keys().isdisjoint(patterns)
                else {}
            )
            for run in range(runs):
                yield from (
                    (*point, run, name, round(by_run[run], 6)) for name, by_run in (values | absent).items()
                )

    def save(self, space: Workspace, cells: Sequence[Cell]) -> None:
        write_csv(space.folder / "results.csv", self.header, self.rows())
        write_csv(
            space.folder / "failures.csv",
            (*self.axes, "cause"),
            ((*point, cause) for point, cause in self.failures),
        )
        space.record(
            cell.key for cell, result in zip(cells, self.results, strict=True) if isinstance(result, Measured)
        )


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
    described = read_sweep(file, encoding)
    with workspace(out, "sweep", overwrite, jobs, scheduler) as space:
        here = Path(file).parent
        try:
            cells, fits, given = _plan(described, here, Path(data) if data else here, encoding)
        except LsrlError as error:
            raise LsrlError(f"{file}: {error}") from None
        space.claim(cell.key for cell in cells)
        results, reused = run_cells(
            space, cells, space.hmms({key: job.task for key, job in fits.items()}) | given
        )
        grid = Grid(
            tuple(described.grid),
            tuple(tuple(point.values()) for point in described.points),
            tuple(results),
            reused,
        )
        grid.save(space, cells)
    return grid


def saved_hmms(paths: Sequence[str | Path]) -> dict[str, FittedHmm]:
    """Saved HMMs, by a key that follows their contents."""
    loaded = [load_hmm(path) for path in paths]
    return {
        fingerprint(read_json(Path(path) / MANIFEST)["files"]): hmm
        for path, hmm in zip(paths, loaded, strict=True)
    }


def _plan(
    described: SweepFile, here: Path, data: Path, encoding: str
) -> tuple[list[Cell], dict[str, HmmJob], dict[str, FittedHmm]]:
    """The cells, the HMMs to fit for them, and the HMMs that are given."""
    splits: dict[str, Split] = {
        name: split(read_corpus(data / name, encoding=encoding), described.test)
        for name in described.grid["corpus"]
    }
    given = saved_hmms([here / path for path in described.hmm])
    speech = {name: Speech.of(parts.train) for name, parts in splits.items()}
    if described.text:
        text = read_corpus([data / path for path in described.text], encoding=encoding)
        speech = dict.fromkeys(splits, Speech.of(without_tests(text.transcripts, splits.values())))

    @cache
    def words(kind: str, name: str | None) -> frozenset[str]:
        return getattr(wordlists, kind)(here / name if name else None, encoding)

    @cache
    def model_file(name: str) -> ModelFile:
        model = (
            ModelFile()
            if name.lower() == "stock"
            else ModelFile.find(name.lower() if name.lower() in shipped_models() else here / name)
        )
        model.require(*(("learner",) if given else ("learner", "hmm")))
        return model

    cells: list[Cell] = []
    fits: dict[str, HmmJob] = {}
    for point in described.points:
        model, settings = (
            model_file(point.get("model", "stock")),
            Settings.of({k: v for k, v in point.items() if k in SETTING_NAMES}),
        )
        # A misspelt condition stops the sweep at once, unless a model file of the grid supplies it.
        if not any(
            settings.condition in model_file(name).pieces("learner").get("conditions", ())
            for name in described.grid.get("model", ())
        ):
            Assumptions.of(settings, model)
        seed, own = point.get("hmm_seed", 0), model if model.pieces("hmm") else ModelFile()
        function_words = words("function_words", point.get("function_words"))
        needed = [
            HmmJob(
                speech[point["corpus"]],
                HmmSettings(passes=point.get("hmm_passes"), seed=seed + number),
                own,
                function_words,
            )
            for number in range(0 if given else point.get("hmms", 1))
        ]
        fits |= {job.key: job for job in needed}
        lists = Lists(*(words(kind, point.get(kind)) for kind in ("seed_nouns", "animate_nouns")))
        extras = ("probe",) if point.get("probe") else ()
        cells.append(
            Cell(
                splits[point["corpus"]],
                (*given, *(job.key for job in needed)),
                settings,
                model,
                lists,
                extras,
            )
        )
    return cells, fits, given
