"""Writing results so that no fault leaves half of one, and nothing is lost unasked."""

import csv
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeVar

import filelock

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.saved import MANIFEST, displaced, manifest_for, opened

Step = TypeVar("Step")


@dataclass(frozen=True)
class Draft:
    """An output folder in the making.

    What is written under `folder` appears at the target all at once. `checkpoints` outlives an
    interruption, so name each file there after everything that determines it.
    """

    folder: Path
    checkpoints: Path


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """Hold the right to write `target`, or fail at once if another command has it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    path = target.with_name(f".{target.name}.lock")
    with ExitStack() as held:
        try:
            path.touch()
            before = path.stat()
            held.enter_context(filelock.FileLock(path).acquire(timeout=0))
            # The last holder removes the file, so the one just locked may no longer be the one at the path.
            if not os.path.samestat(before, path.stat()):
                raise FileNotFoundError
        except (filelock.Timeout, FileNotFoundError):
            raise LsrlError(f"{target}: another command is writing this output") from None
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()


@contextmanager
def new_file(target: str | Path, overwrite: bool = False) -> Iterator[IO[str]]:
    """Open a text file that appears at `target` only when it is whole."""
    if Path(target).exists() and not Path(target).is_file():
        raise LsrlError(f"{target} is a folder or a device; name a file")
    # Through a link, it is the file that is replaced.
    target = Path(target).resolve() if Path(target).is_symlink() else Path(target)
    if target.exists() and not overwrite:
        raise _exists(target)
    with replacing(target) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file
        # Another command may have finished the same file in the meantime.
        if target.exists() and not overwrite:
            raise _exists(target)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Give a path to write, which then replaces `target` in one step."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name}")
    try:
        yield draft
        _flush(draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(target: str | Path, kind: str, overwrite: bool = False) -> Iterator[Draft]:
    """Build a saved folder of `kind`. Enter before the work starts, so that a clash is found early."""
    target = Path(target).resolve()
    with locked(target):
        old = displaced(target)
        if old.exists() and not target.exists():
            old.rename(target)
        _check_free(target, overwrite)
        work = old.parent
        draft = Draft(work / "new", work / "checkpoints")
        for stale in (old, draft.folder):
            shutil.rmtree(stale, ignore_errors=True)
        draft.folder.mkdir(parents=True)
        draft.checkpoints.mkdir(exist_ok=True)
        try:
            yield draft
            write_json(draft.folder / MANIFEST, manifest_for(draft.folder, kind))
            for path in draft.folder.rglob("*"):
                _flush(path)
            _check_free(target, overwrite)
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
    target: str | Path | None, kind: str, overwrite: bool
) -> AbstractContextManager[Draft | None]:
    """`new_folder`, for a function whose caller may want no output."""
    return nullcontext() if target is None else new_folder(target, kind, overwrite)


@dataclass(frozen=True)
class Checkpoints:
    """Finished steps of a long job, kept under `root` so that it can resume. With None nothing is kept."""

    root: Path | None

    def folder(
        self,
        name: str,
        compute: Callable[[], Step],
        write: Callable[[Step, Path], None],
        read: Callable[[Path], Step],
    ) -> Step:
        if self.root is None:
            return compute()
        if (self.root / name).exists():
            with opened(self.root / name, "checkpoint") as folder:
                return read(folder)
        result = compute()
        with new_folder(self.root / name, "checkpoint") as draft:
            write(result, draft.folder)
        return result


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with new_file(path, overwrite=True) as file:
        csv.writer(file, lineterminator="\n").writerows(
            map(spreadsheet_text, row) for row in chain([header], rows)
        )


def spreadsheet_text(value: Any) -> Any:
    """A CSV cell that a spreadsheet shows as text, not as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value
    return value


def _check_free(target: Path, overwrite: bool) -> None:
    """Only an empty folder, or on request one that holds nothing but our own files, is replaced."""
    if not target.exists():
        return
    if not target.is_dir():
        raise LsrlError(f"{target} is a file; the output is a folder, so choose another name")
    if target == Path.cwd():
        raise LsrlError(f"{target} is the current folder; name a new folder for the output")
    if not any(target.iterdir()):
        return
    if not overwrite:
        raise _exists(target)
    try:
        ours = {MANIFEST, ".DS_Store", *json.loads((target / MANIFEST).read_bytes())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        ours = set()
    for path in target.rglob("*"):
        if not path.is_dir() and path.relative_to(target).as_posix() not in ours:
            raise LsrlError(f"{target} holds {path.name}, which lsrl did not save with it; move that first")


def _exists(target: Path) -> LsrlError:
    return LsrlError(f"{target} already exists; choose another name, or pass --overwrite")


def _flush(path: Path) -> None:
    if path.is_file():
        with path.open("r+b") as file:
            os.fsync(file.fileno())
