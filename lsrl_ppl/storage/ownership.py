"""What an output may replace: only a result of its own kind, as lsrl wrote it, that is not an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.storage.saved import MANIFEST, checksum_of, own_manifest

# The kind of file that `lsrl label` writes.
LABELS = "labels"

_LITTER = frozenset({".ds_store", "thumbs.db", "desktop.ini"})


def check_place(target: Path, inputs: Iterable[object]) -> None:
    """Refuse an output that is or holds one of `inputs`, or that lies inside a saved folder."""
    if target.exists():
        for given in _paths(inputs):
            for path in _with_links(given):
                if any(target.samefile(place) for place in (path, *_folders_above(path))):
                    relation = "is" if target.samefile(path) else f"holds {path}, which is"
                    raise LsrlError(f"{target} {relation} an input of this command; choose another output")
    for folder in target.resolve().parents:
        if manifest := own_manifest(folder):
            raise LsrlError(
                f"{target} is inside {folder}, a saved {manifest.kind}; choose an output outside it"
            )


def check_folder(target: Path, kind: str, overwrite: bool) -> None:
    """Only an empty folder is replaced, or on request an unchanged saved folder of the same kind."""
    if not target.exists():
        return
    if not target.is_dir():
        raise LsrlError(f"{target} is a file; the output is a folder, so choose another name")
    if target == Path.cwd():
        raise LsrlError(f"{target} is the current folder; name a new folder for the output")
    if all(map(is_litter, target.iterdir())):
        return
    manifest = own_manifest(target)
    if manifest and manifest.kind != kind:
        raise LsrlError(f"{target} holds a saved {manifest.kind}, not a saved {kind}; choose another name")
    if not overwrite:
        raise _exists(target) if manifest else LsrlError(f"{target} already exists; choose another name")
    for path in _contents(target):
        name = path.relative_to(target).as_posix()
        if is_litter(path) or (manifest and name == MANIFEST):
            continue
        if not manifest or name not in manifest.files or path.is_symlink() or not path.is_file():
            raise LsrlError(f"{target} holds {name}, which lsrl did not save with it; move that first")
        if checksum_of(path) != manifest.files[name]:
            raise LsrlError(f"{target}: {name} has changed since lsrl saved it; move or delete that first")


def check_file(target: Path, kind: str, overwrite: bool) -> None:
    """On request an empty file is replaced, or one that was written as `kind` and is unchanged."""
    if not target.exists():
        return
    if not overwrite:
        raise _exists(target)
    if target.stat().st_size and not was_written(checksum_of(target), kind):
        raise LsrlError(
            f"{target} is not an earlier output of this command, or has been edited, "
            "so --overwrite does not replace it; move or delete it, or choose another name"
        )


def note_written(checksum: str, kind: str) -> None:
    """Remember a single file by its content. Without a cache, it is merely never replaced."""
    with suppress(OSError):
        marker = _marker(checksum, kind)
        marker.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        marker.touch()


def was_written(checksum: str, kind: str) -> bool:
    return os.access(_marker(checksum, kind), os.F_OK)


def cache_folder() -> Path:
    return Path(os.environ.get("LSRL_CACHE") or platformdirs.user_cache_dir("lsrl-ppl"))


def is_litter(path: Path) -> bool:
    """Whether this is a file that a file browser leaves behind."""
    return (path.name.lower() in _LITTER or path.name.startswith("._")) and path.is_file()


def _marker(checksum: str, kind: str) -> Path:
    return cache_folder() / "written" / f"{checksum}.{kind}"


def _exists(target: Path) -> LsrlError:
    return LsrlError(f"{target} already exists; choose another name, or pass --overwrite")


def _paths(inputs: Iterable[object]) -> Iterator[Path]:
    for given in inputs:
        if isinstance(given, str | os.PathLike):
            if given != "" and os.access(given, os.F_OK):
                yield Path(given)
        elif isinstance(given, list | tuple | set | frozenset):
            yield from _paths(given)


def _folders_above(path: Path) -> Iterator[Path]:
    return (folder for folder in path.resolve().parents if folder.exists())


def _with_links(given: Path) -> Iterator[Path]:
    """`given`, and every link under it, since a corpus may be a folder of links."""
    pending, seen = [given], set()
    while pending:
        yield (path := pending.pop())
        if path.is_dir() and (real := path.resolve()) not in seen:
            seen.add(real)
            pending += (link for link in path.rglob("*") if os.access(link, os.F_OK) and link.is_symlink())


def _contents(folder: Path) -> Iterator[Path]:
    """Everything under `folder` but real folders. One that cannot be listed is an error."""
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not path.is_symlink():
            yield from _contents(path)
        else:
            yield path
