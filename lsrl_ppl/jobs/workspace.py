"""The output folder of a long job. Each step is kept as it finishes, so that the job can resume."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.hmm.result import FittedHmm, load_hmm
from lsrl_ppl.jobs.workers import Failure, Runner, Task, workers
from lsrl_ppl.progress import track
from lsrl_ppl.storage.locks import locked
from lsrl_ppl.storage.outputs import new_step, text_file
from lsrl_ppl.storage.ownership import check_place, is_litter
from lsrl_ppl.storage.result_files import ResultFiles
from lsrl_ppl.storage.saved import FORMAT, UNREADABLE, WORKSPACE, fingerprint, read_json

_GRID_FILES = ("results.csv", "summary.csv", "failures.csv", "scores.png", "probe.png")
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
                f"that this {self.kind} lacks; choose another "
                "folder, or pass --overwrite to replace its tables (finished cells are reused)"
            )

    def record(self, steps: Iterable[str]) -> None:
        """Note the steps that the tables now hold."""
        self.results.update_marker(format=FORMAT, kind=self.kind, steps=sorted(steps))

    def hmms(self, tasks: Mapping[str, Task]) -> dict[str, FittedHmm | Failure]:
        results: dict[str, FittedHmm | Failure] = {}
        for name in tasks:
            with suppress(LsrlError):
                results[name] = load_hmm(self.folder / "hmms" / name)
        for name, result in self._remaining(tasks, results, "Fitting HMMs"):
            results[name] = result
            if not isinstance(result, Failure):
                with new_step(self.folder / "hmms" / name, "hmm") as draft:
                    result.write(draft.folder)
        return results

    def cells(self, tasks: Mapping[str, Task], description: str) -> tuple[dict[str, Any], int]:
        """Each task's JSON result or `Failure`, and how many were already finished."""
        results: dict[str, Any] = {}
        for name in tasks:
            with suppress(*UNREADABLE):
                cell = read_json(self.folder / "cells" / f"{name}.json")
                if cell["checksum"] == _cell_checksum(name, cell["result"]):
                    results[name] = cell["result"]
        reused = len(results)
        for name, result in self._remaining(tasks, results, description):
            results[name] = result
            if not isinstance(result, Failure):
                with text_file(self.folder / "cells" / f"{name}.json") as file:
                    json.dump({"checksum": _cell_checksum(name, result), "result": result}, file)
        return results, reused

    def _remaining(
        self, tasks: Mapping[str, Task], done: Mapping[str, Any], description: str
    ) -> Iterable[tuple[str, Any]]:
        remaining = {name: task for name, task in tasks.items() if name not in done}
        return track(self.run(remaining), description, len(remaining)) if remaining else ()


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


def _cell_checksum(name: str, result: Any) -> str:
    return fingerprint(name, json.dumps(result))
