"""The output folder of a long job. Each step is kept as it finishes, so that the job can resume."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.saved_hmm import FittedHmm, load_hmm
from lsrl_ppl.experiments.workers import Failure, Runner, Task, workers
from lsrl_ppl.outputs import locked, new_file, new_folder
from lsrl_ppl.progress import track
from lsrl_ppl.saved import FORMAT, read_json

MARKER = "workspace.json"


@dataclass(frozen=True)
class Workspace:
    """Steps are named by a fingerprint of all that determines them, so a changed one is never reused."""

    folder: Path
    kind: str
    run: Runner
    overwrite: bool

    def claim(self, steps: Iterable[str]) -> None:
        """Say which steps the tables will hold.

        They replace earlier tables only if they hold all of those.
        """
        marker, steps = self.folder / MARKER, sorted(steps)
        if marker.exists() and not self.overwrite and not set(read_json(marker)["steps"]) <= set(steps):
            raise LsrlError(
                f"{self.folder} holds results for settings or inputs "
                f"that this {self.kind} lacks; choose another "
                "folder, or pass --overwrite to replace its tables (finished cells are reused)"
            )
        self.folder.mkdir(parents=True, exist_ok=True)
        if not marker.exists():
            self.record([])

    def record(self, steps: Iterable[str]) -> None:
        """Note the steps that the tables now hold."""
        with new_file(self.folder / MARKER, overwrite=True) as file:
            json.dump({"format": FORMAT, "kind": self.kind, "steps": sorted(steps)}, file)

    def hmms(self, tasks: Mapping[str, Task]) -> dict[str, FittedHmm | Failure]:
        results: dict[str, FittedHmm | Failure] = {}
        for name in tasks:
            with suppress(LsrlError):
                results[name] = load_hmm(self.folder / "hmms" / name)
        for name, result in self._remaining(tasks, results, "Fitting HMMs"):
            results[name] = result
            if not isinstance(result, Failure):
                with new_folder(self.folder / "hmms" / name, "hmm", overwrite=True) as draft:
                    result.write(draft.folder)
        return results

    def cells(self, tasks: Mapping[str, Task], description: str) -> tuple[dict[str, Any], int]:
        """Each task's JSON result or `Failure`, and how many were already finished."""
        results: dict[str, Any] = {}
        for name in tasks:
            with suppress(FileNotFoundError, ValueError):
                results[name] = read_json(self.folder / "cells" / f"{name}.json")
        reused = len(results)
        for name, result in self._remaining(tasks, results, description):
            results[name] = result
            if not isinstance(result, Failure):
                with new_file(self.folder / "cells" / f"{name}.json", overwrite=True) as file:
                    json.dump(result, file)
        return results, reused

    def _remaining(
        self, tasks: Mapping[str, Task], done: Mapping[str, Any], description: str
    ) -> Iterable[tuple[str, Any]]:
        remaining = {name: task for name, task in tasks.items() if name not in done}
        return track(self.run(remaining), description, len(remaining)) if remaining else ()


@contextmanager
def workspace(
    out: str | Path, kind: str, overwrite: bool, jobs: int | None, scheduler: str | None = None
) -> Iterator[Workspace]:
    folder = Path(out).resolve()
    with locked(folder):
        if folder.is_file() or any(not path.name.startswith(".") for path in folder.glob("*")):
            try:
                marker = read_json(folder / MARKER)
                ours = marker["kind"] == kind and isinstance(marker["steps"], list)
                newer = marker["format"] > FORMAT
            except (OSError, ValueError, KeyError, TypeError):
                ours = newer = False
            if not ours or newer:
                cause = (
                    "is from a newer lsrl-ppl" if newer else f"exists, and is not the output of `lsrl {kind}`"
                )
                raise LsrlError(f"{out} {cause}; choose another name")
        with workers(jobs, scheduler) as run:
            yield Workspace(folder, kind, run, overwrite)
