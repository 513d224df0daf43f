"""The format of saved folders: a manifest with a version and checksums, JSON and safetensors."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import safetensors

from lsrl_ppl import __version__
from lsrl_ppl.errors import LsrlError

if TYPE_CHECKING:
    import numpy as np

FORMAT = 2
MANIFEST = "manifest.json"
WORKSPACE = "workspace.json"
# What using a JSON file raises when it is damaged, or is not ours.
UNREADABLE = (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError)


@dataclass(frozen=True)
class Manifest:
    """A saved folder's kind, and the checksum of each of its files."""

    kind: str
    files: Mapping[str, str]


def own_manifest(folder: Path) -> Manifest | None:
    """The manifest in `folder`, unless there is none or it is another program's."""
    with suppress(OSError):
        if (folder / MANIFEST).is_file():
            return _parse_manifest((folder / MANIFEST).read_bytes())
    return None


def marks_a_result(name: str, read: Callable[[], bytes]) -> bool:
    """Whether this file makes its folder a saved folder or a workspace."""
    if name == WORKSPACE:
        with suppress(*UNREADABLE):
            return {"format", "kind", "steps"} <= json.loads(read()).keys()
    return name == MANIFEST and _parse_manifest(read()) is not None


def _parse_manifest(content: bytes) -> Manifest | None:
    with suppress(*UNREADABLE):
        record = json.loads(content)
        if record["written_by"].startswith("lsrl-ppl ") and isinstance(record["format"], int):
            return Manifest(str(record["kind"]), dict(record["files"].items()))
    return None


def manifest_for(folder: Path, kind: str) -> dict[str, Any]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    checksums = {path.relative_to(folder).as_posix(): checksum_of(path) for path in files}
    return {"format": FORMAT, "kind": kind, "written_by": f"lsrl-ppl {__version__}", "files": checksums}


def displaced(target: Path) -> Path:
    """Where a saved folder waits for the instant in which its replacement moves in."""
    return target.with_name(f".{target.name}.partial") / "old"


def saved_kind(path: str | Path) -> str:
    """What a saved folder holds: `hmm`, `run` and so on."""
    return _manifest(Path(path))[1]["kind"]


def saved_checksums(path: str | Path) -> dict[str, str]:
    return _manifest(Path(path))[1]["files"]


@contextmanager
def opened(path: str | Path, kind: str) -> Iterator[Path]:
    """Check a saved folder's version, kind and checksums, and give its path to read from."""
    folder, manifest = _manifest(Path(path))
    if manifest["kind"] != kind:
        inside = Path(path) / f"{kind}0"
        hint = f"; the one that it holds is {inside}" * inside.is_dir()
        raise LsrlError(f"{path} holds a saved {manifest['kind']}, where a saved {kind} is needed{hint}")
    for name, checksum in manifest["files"].items():
        file = folder / name
        if not file.resolve().is_relative_to(folder.resolve()) or not file.is_file():
            raise LsrlError(f"{path} is damaged: {name} is missing")
        if checksum_of(file) != checksum:
            raise LsrlError(f"{path} is damaged: {name} has changed since it was saved")
    try:
        yield folder
    except (KeyError, TypeError, ValueError, FileNotFoundError, safetensors.SafetensorError) as error:
        raise LsrlError(f"{path} is damaged: {type(error).__name__}: {error}") from error


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    import numpy as np
    import safetensors.numpy

    # Through bytes, so that a full disk is an OSError and the file gets the usual permissions.
    path.write_bytes(safetensors.numpy.save({k: np.asarray(v, order="C") for k, v in arrays.items()}))


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    import safetensors.numpy

    # Through bytes, since safetensors opens only paths that are UTF-8.
    return safetensors.numpy.load(path.read_bytes())


def fingerprint(*values: Any) -> str:
    """A short name for JSON-like values, the same on every machine."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:20]


def _manifest(folder: Path) -> tuple[Path, dict[str, Any]]:
    if not folder.exists():
        if not displaced(folder).exists():
            raise LsrlError(f"{folder}: no such folder")
        folder = displaced(folder)
    if not (folder / MANIFEST).is_file():
        if files := _hmm_of_a_run(folder.resolve()):
            return folder, {"kind": "hmm", "files": files}
        if marks_a_result(WORKSPACE, (folder / WORKSPACE).read_bytes):
            raise LsrlError(
                f"{folder} holds the tables of `{read_json(folder / WORKSPACE)['kind']}`, "
                "and no run or HMM to open; read its CSV files, or repeat the call to reuse its cells"
            )
        raise LsrlError(f"{folder} is not a folder saved by lsrl, or is damaged: it has no {MANIFEST}")
    try:
        manifest = read_json(folder / MANIFEST)
        if manifest["format"] > FORMAT:
            raise LsrlError(
                f"{folder} is in format {manifest['format']}, from a newer lsrl-ppl; "
                f"this one reads up to format {FORMAT}, so upgrade it"
            )
        return folder, {"kind": str(manifest["kind"]), "files": dict(manifest["files"])}
    except UNREADABLE as error:
        raise LsrlError(f"{folder} is damaged: {MANIFEST} cannot be read ({error})") from error


def _hmm_of_a_run(folder: Path) -> dict[str, str]:
    """The checksums of this folder's files, if it is one of a saved run's HMMs, which have no manifest."""
    above, prefix = own_manifest(folder.parent), f"{folder.name}/"
    files = saved_checksums(folder.parent) if above and above.kind == "run" else {}
    return {name.removeprefix(prefix): value for name, value in files.items() if name.startswith(prefix)}


def checksum_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
