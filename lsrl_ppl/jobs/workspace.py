"""The output folder of a long job. Each step is kept as it finishes, so that the job can resume."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.jobs.workers import Failure, Runner, Task, workers
from lsrl_ppl.progress import track
from lsrl_ppl.storage.locks import locked
from lsrl_ppl.storage.outputs import write_json
from lsrl_ppl.storage.ownership import check_place, is_litter
from lsrl_ppl.storage.result_files import ResultFiles
from lsrl_ppl.storage.saved import FORMAT, UNREADABLE, WORKSPACE, read_json
from lsrl_ppl.storage.steps import Steps

_GRID_FILES = ("results.csv", "summary.csv", "failures.csv", "scores.png", "probe.png", "experiment.png")
# Known before the work starts, so that a file of the user's with such a name is found early.
RESULT_NAMES = {
    "sweep": _GRID_FILES,
    "develop": _GRID_FILES,
    "reproduce": (
        *("tables.csv", "figure2.csv", "figure3.csv"),
        *("headline.png", "figure2.png", "figure3.png", "report.html"),
    ),
}


@dataclass(frozen=True)
class Workspace:
    """Steps are named by a fingerprint of all that determines them, so a changed one is never reused."""

    folder: Path
    kind: str
    run: Runner
    overwrite: bool

    @property
    def results(self) -> ResultFiles:
        """Every table, plot and page is written through this."""
        return ResultFiles(self.folder)

    def claim(self, steps: Iterable[str]) -> None:
        """Say which steps the tables will hold.

        They replace earlier tables only if they hold all of those.
        """
        marker = self.results.marker()
        if "files" not in marker:
            # Tables without checksums are kept beside the new ones, so they need no --overwrite.
            earlier = (name for name in RESULT_NAMES[self.kind] if (self.folder / name).exists())
            self.results.update_marker(
                format=FORMAT, kind=self.kind, steps=[], files={name: [] for name in earlier}
            )
        elif not self.overwrite and not set(marker["steps"]) <= set(steps):
            raise LsrlError(
                f"{self.folder} holds results for settings or inputs "
                f"that this {self.kind} lacks. Usually a setting has changed, or a corpus, a model file "
                "or a file that the model reads has been edited. Choose another "
                "folder, or pass --overwrite to replace its tables (finished cells are reused)"
            )

    def record(self, steps: Iterable[str]) -> None:
        """Note the steps that the tables now hold."""
        self.results.update_marker(format=FORMAT, kind=self.kind, steps=sorted(steps))

    def hmms(self, tasks: Mapping[str, Task]) -> dict[str, FittedHmm | Failure]:
        steps = Steps(self.folder / "hmms", "hmm", FittedHmm.write, FittedHmm.read)
        return self._finish(steps, tasks, "Fitting HMMs")[0]

    def cells(self, tasks: Mapping[str, Task], description: str) -> tuple[dict[str, Any], int]:
        """Each task's JSON result or `Failure`, and how many were already finished."""
        steps = Steps[Any](
            self.folder / "cells",
            "cell",
            lambda result, folder: write_json(folder / "result.json", result),
            lambda folder: read_json(folder / "result.json"),
        )
        return self._finish(steps, tasks, description)

    def _finish[Step](
        self, steps: Steps[Step], tasks: Mapping[str, Task], description: str
    ) -> tuple[dict[str, Step | Failure], int]:
        results: dict[str, Step | Failure] = {
            name: step for name in tasks if (step := steps.find(name)) is not None
        }
        remaining = {name: task for name, task in tasks.items() if name not in results}
        for name, result in track(self.run(remaining), description, len(remaining)) if remaining else ():
            results[name] = result if isinstance(result, Failure) else steps.keep(name, result)
        return results, len(tasks) - len(remaining)


@contextmanager
def workspace(
    out: str | Path,
    kind: str,
    overwrite: bool,
    jobs: int | None,
    scheduler: str | None = None,
    *,
    inputs: Iterable[object] = (),
) -> Iterator[Workspace]:
    """Open or resume the folder `out`. `inputs` is as for `new_folder`."""
    folder = Path(out).resolve()
    check_place(folder, inputs)
    with locked(folder):
        if folder.is_file() or any(not (p.name.startswith(".") or is_litter(p)) for p in folder.glob("*")):
            _check_resumable(out, kind)
        with workers(jobs, scheduler) as run:
            yield Workspace(folder, kind, run, overwrite)


def _check_resumable(out: str | Path, kind: str) -> None:
    try:
        marker = read_json(Path(out) / WORKSPACE)
        if marker["format"] > FORMAT:
            raise LsrlError(f"{out} is from a newer lsrl-ppl; choose another name")
        lists = (marker["steps"], *marker.get("files", {}).values())
        ours = marker["kind"] == kind and all(isinstance(item, str) for each in lists for item in each)
    except UNREADABLE:
        ours = False
    if not ours:
        raise LsrlError(f"{out} exists, and is not the output of `lsrl {kind}`; choose another name")
    if "files" in marker:
        ResultFiles(Path(out)).check(RESULT_NAMES[kind])
