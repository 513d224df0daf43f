"""The tables, plots and pages of a resumable job. Users edit them in place, so each has a checksum."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.storage.locks import locked
from lsrl_ppl.storage.outputs import replacing, write_csv
from lsrl_ppl.storage.saved import WORKSPACE, checksum_of, read_json

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ResultFiles:
    """The marker's `files` gives the checksums that each file may have.

    A file from before checksums were kept has an empty list.
    """

    folder: Path

    def check(self, names: Iterable[str]) -> None:
        """Refuse if a result was edited, or if someone else's file has one of these names."""
        known = self._checksums()
        for name in sorted({*names, *known}):
            path = self.folder / name
            if path.exists() and known.get(name) != [] and not self._unchanged(name):
                cause = "has changed since lsrl wrote it" if name in known else "was not written by lsrl"
                raise LsrlError(
                    f"{path} {cause}, so it is never replaced; "
                    "rename, move or delete it, and repeat the command (finished cells are reused)"
                )

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Give a path to write, which then becomes the result `name`."""
        path = self.folder / name
        with replacing(path) as draft:
            yield draft
            checksum = checksum_of(draft)
            if not (path.is_file() and checksum_of(path) == checksum):
                self._keep_if_changed(name)
            # Both versions count as ours while one replaces the other, in case of a kill.
            self._record(name, [*self._checksums().get(name, []), checksum])
        self._record(name, [checksum])

    def write_table(self, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        with self.writing(name) as path:
            write_csv(path, header, rows)

    def remove(self, name: str) -> None:
        """Remove a result that the job no longer gives."""
        if name in self._checksums():
            self._keep_if_changed(name)
            (self.folder / name).unlink(missing_ok=True)
            self._record(name, None)

    def marker(self) -> dict[str, Any]:
        return read_json(self.folder / WORKSPACE) if (self.folder / WORKSPACE).exists() else {}

    def update_marker(self, **fields: Any) -> None:
        with replacing(self.folder / WORKSPACE) as draft:
            draft.write_text(json.dumps(self.marker() | fields), encoding="utf-8")

    def _checksums(self) -> dict[str, list[str]]:
        return self.marker().get("files", {})

    def _record(self, name: str, checksums: list[str] | None) -> None:
        others = {other: known for other, known in self._checksums().items() if other != name}
        self.update_marker(files=others if checksums is None else others | {name: checksums})

    def _unchanged(self, name: str) -> bool:
        path = self.folder / name
        return path.is_file() and checksum_of(path) in self._checksums().get(name, [])

    def _keep_if_changed(self, name: str) -> None:
        """Set aside a file that has no checksum, or that was edited while the job ran."""
        path = self.folder / name
        if path.exists() and not self._unchanged(name):
            names = (path.with_stem(f"{path.stem}.earlier{number}") for number in count(1))
            kept = path.rename(next(free for free in names if not free.exists()))
            _log.warning("%s may hold your edits, so it is kept as %s", path, kept.name)


@contextmanager
def result_files(out: str | Path) -> Iterator[ResultFiles]:
    """The results of a workspace that has been closed, to add plots to."""
    folder = Path(out).resolve()
    with locked(folder):
        yield ResultFiles(folder)
