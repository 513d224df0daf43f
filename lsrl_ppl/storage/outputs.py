"""Writing results so that no fault leaves half of one, and nothing is lost unasked."""

import csv
import io
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any

from lsrl_ppl.errors import LsrlError, write_errors_named
from lsrl_ppl.storage.file_names import legible
from lsrl_ppl.storage.locks import locked
from lsrl_ppl.storage.ownership import check_file, check_folder, check_place, note_written
from lsrl_ppl.storage.saved import MANIFEST, checksum_of, displaced, manifest_for


@dataclass(frozen=True)
class Draft:
    """An output folder in the making.

    What is written under `folder` appears at the target all at once. `checkpoints` outlives an
    interruption, so name each file there after everything that determines it.
    """

    folder: Path
    checkpoints: Path


@contextmanager
def new_file(
    target: str | Path, overwrite: bool = False, *, inputs: Iterable[object] = (), kind: str = "file"
) -> Iterator[IO[str]]:
    """Open a text file that the user named. It appears at `target` only when it is whole."""
    if Path(target).exists() and not Path(target).is_file():
        raise LsrlError(f"{target} is a folder or a device; name a file")
    # Through a link, it is the file that is replaced.
    target = Path(target).resolve() if Path(target).is_symlink() else Path(target)
    check_place(target, inputs)
    check_file(target, kind, overwrite)
    with replacing(target) as draft:
        with draft.open("w", encoding="utf-8", newline="") as file:
            yield file
        # Someone may have written the same file in the meantime.
        check_file(target, kind, overwrite)
        note_written(checksum_of(draft), kind)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Give a path to write, which then replaces `target` in one step."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex[:8]}{target.suffix[:20]}")
    try:
        with write_errors_named(target, draft):
            yield draft
            _flush(draft)
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(
    target: str | Path, kind: str, overwrite: bool = False, *, inputs: Iterable[object] = ()
) -> Iterator[Draft]:
    """Build a saved folder of `kind`. Enter before the work starts, so that a clash is found early.

    `inputs` is all that the work reads. Paths and lists of paths count, and anything else is passed over.
    """
    target = Path(target).resolve()
    inputs = list(inputs)
    check_place(target, inputs)
    old = displaced(target)
    work = old.parent
    with write_errors_named(target, work), locked(target):
        if old.exists() and not target.exists():
            old.rename(target)
            check_place(target, inputs)
        check_folder(target, kind, overwrite)
        draft = Draft(work / "new", work / "checkpoints")
        for stale in (old, draft.folder):
            shutil.rmtree(stale, ignore_errors=True)
        try:
            draft.folder.mkdir(parents=True)
            draft.checkpoints.mkdir(exist_ok=True)
            yield draft
            write_json(draft.folder / MANIFEST, manifest_for(draft.folder, kind))
            for path in draft.folder.rglob("*"):
                _flush(path)
            check_folder(target, kind, overwrite)
        except BaseException:
            shutil.rmtree(draft.folder, ignore_errors=True)
            with suppress(OSError):
                draft.checkpoints.rmdir()
                work.rmdir()
            raise
        if target.exists():
            target.rename(old)
        draft.folder.rename(target)
        shutil.rmtree(work)


def maybe_folder(
    target: str | Path | None, kind: str, overwrite: bool, *, inputs: Iterable[object] = ()
) -> AbstractContextManager[Draft | None]:
    """`new_folder`, for a function whose caller may want no output."""
    return nullcontext() if target is None else new_folder(target, kind, overwrite, inputs=inputs)


def write_json(path: Path, value: Any) -> None:
    path.write_text(json_text(value), encoding="utf-8")


def json_text(value: Any) -> str:
    return legible(json.dumps(value, ensure_ascii=False, indent=1)) + "\n"


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    path.write_text(csv_text(header, rows), encoding="utf-8", newline="")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        map(spreadsheet_text, row) for row in chain([header], rows)
    )
    return text.getvalue()


def spreadsheet_text(value: Any) -> Any:
    """A CSV cell that a spreadsheet shows as text, not as a formula."""
    if not isinstance(value, str):
        return value
    return legible("'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value)


def _flush(path: Path) -> None:
    if path.is_file():
        with path.open("r+b") as file:
            os.fsync(file.fileno())
