"""Finding input files in folders and zips, and turning their bytes into text."""

import logging
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import accumulate, filterfalse
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO

from lsrl_ppl.corpus.files import limits
from lsrl_ppl.corpus.hearing import BY_DEFAULT, Hearing
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.storage.file_names import legible
from lsrl_ppl.storage.saved import MANIFEST, WORKSPACE, marks_a_result

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath]

# zipfile reports a password as RuntimeError, and an unknown compression as its subclass.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, LZMAError, EOFError, RuntimeError, ValueError)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EncodedPath:
    """A path that knows how the text at it is encoded and heard, so that no caller has to be told."""

    path: str
    encoding: str = "utf-8"
    hearing: Hearing = BY_DEFAULT

    @classmethod
    def of(cls, path: AnyPath, encoding: str = "utf-8", hearing: Hearing = BY_DEFAULT) -> EncodedPath:
        """A path that is already bound stays as it is."""
        return path if isinstance(path, cls) else cls(os.fspath(path), encoding, hearing)

    def __fspath__(self) -> str:
        return self.path

    __str__ = __fspath__


@dataclass(frozen=True)
class Source:
    """A file on disk or in a zip. `named` tells one that the user named from one found in a folder.

    `path` and `name` are for people to read and for saving. Only `open` reaches the file. `within` is the
    folder or zip that the user named, if any.
    """

    path: str
    name: str
    open: Callable[[], IO[bytes]]
    named: bool = False
    encoding: str = "utf-8"
    hearing: Hearing = BY_DEFAULT
    within: str = ""

    def read(self) -> bytes:
        chunks, size = [], 0
        try:
            with self.open() as file:
                while chunk := file.read(2**20):
                    chunks.append(chunk)
                    size += len(chunk)
                    _check_size(self.path, size)
        except OSError as error:
            raise LsrlError(f"{self.path}: {error.strerror or error}") from None
        except _ZIP_ERRORS as error:
            raise LsrlError(f"{self.path}: cannot be unpacked ({error})") from None
        return b"".join(chunks)

    def decode(self, content: bytes) -> str:
        """Its bytes as text with no byte-order mark, with `\\n` line ends and with composed accents."""
        path, encoding = self.path, self.encoding
        try:
            text = content.decode(encoding)
        except LookupError:
            raise LsrlError(f"unknown encoding '{encoding}'; try utf-8, utf-16, cp1252 or latin-1") from None
        except UnicodeError as error:
            line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise LsrlError(
                f"{path}, line {line}: not {encoding} text; name the file's encoding with --encoding, "
                "such as --encoding cp1252 or --encoding utf-16"
            ) from None
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise LsrlError(
                f"{path}, line {line}: not {encoding} text; if it is UTF-16, pass --encoding utf-16"
            )
        # Files joined with `cat` have marks in the middle too.
        return unicodedata.normalize(
            "NFC", text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
        )


def walk(paths: Paths) -> Iterator[Source]:
    """The files at these paths: a folder's or a zip's in sorted order.

    Hidden files are left out, and so are lsrl's own results unless a path names them.
    """
    for path in encoded(paths):
        if not Path(path).exists():
            raise LsrlError(f"{path}: no such file or folder")
        for source in _walk(Path(path), named=True, above=frozenset()):
            within = "" if source.named else legible(Path(path))
            yield replace(source, encoding=path.encoding, hearing=path.hearing, within=within)


def encoded(paths: Paths, encoding: str = "utf-8", hearing: Hearing = BY_DEFAULT) -> list[EncodedPath]:
    """A public function's paths, bound to its `encoding`, speakers and language."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [EncodedPath.of(path, encoding, hearing) for path in listed]


def read_text(path: AnyPath) -> str:
    source = replace(_on_disk(Path(path), named=True), encoding=EncodedPath.of(path).encoding)
    return source.decode(source.read())


def matches(path: str, globs: Iterable[str], also: str = "") -> bool:
    """Whether a glob matches the file's name, with or without its endings, or `also`, in any case.

    A glob with a slash is matched against the end of the path.
    """
    for glob in globs:
        pattern = _folded(glob.strip())
        *folders, name = _folded(path).split("/")[-1 - pattern.count("/") :]
        stems = accumulate(name.split("."), "{}.{}".format)
        if any(fnmatchcase("/".join([*folders, stem]), pattern) for stem in filter(None, [*stems, also])):
            return True
    return False


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", legible(path)).lower().replace(os.sep, "/")


def _walk(path: Path, named: bool, above: frozenset[Path]) -> Iterator[Source]:
    if path.is_dir():
        # A link back to a folder above would never end.
        if (real := path.resolve()) in above:
            return
        try:
            names = sorted((child.name for child in path.iterdir()), key=legible)
        except OSError as error:
            raise LsrlError(f"{path}: {error.strerror}") from None
        markers = (path / name for name in (MANIFEST, WORKSPACE) if name in names and (path / name).is_file())
        if not named and any(_passed_over(_on_disk(marker, False)) for marker in markers):
            return
        for name in filterfalse(_is_hidden, names):
            yield from _walk(path / name, False, above | {real})
    elif path.suffix.lower() == ".zip":
        yield from _members(path)
    elif named or path.is_file():
        yield _on_disk(path, named)


def _on_disk(path: Path, named: bool) -> Source:
    def open_file() -> IO[bytes]:
        _check_size(str(path), path.stat().st_size)
        return path.open("rb")

    return Source(legible(path), legible(path.name), open_file, named)


def _members(path: Path) -> Iterator[Source]:
    try:
        # Left to close itself with its last member, so that sources stay readable after the walk.
        archive = zipfile.ZipFile(path)
    except (OSError, *_ZIP_ERRORS) as error:
        raise LsrlError(f"{path}: not a whole zip file; download it again ({error})") from None
    if sum(member.file_size for member in archive.infolist()) > limits.MAX_UNPACKED_BYTES:
        raise LsrlError(f"{path}: unpacks to more than the limit of {limits.MAX_UNPACKED_BYTES >> 20:,} MB")
    members = [(PurePosixPath(info.filename.replace("\\", "/")), info) for info in archive.infolist()]
    sources = [
        (inner, Source(legible(f"{path}/{inner}"), inner.name, partial(_open_member, archive, info)))
        for inner, info in sorted(members, key=lambda member: member[0])
        if not info.filename.endswith(("/", "\\")) and not any(map(_is_hidden, inner.parts))
    ]
    results = {inner.parent for inner, source in sources if inner.parent.name and _passed_over(source)}
    yield from (source for inner, source in sources if results.isdisjoint(inner.parents))


def _passed_over(source: Source) -> bool:
    """Whether this file shows its folder to be a result of lsrl's, which a note then says."""
    with suppress(LsrlError):
        if marks_a_result(source.name, source.read):
            _log.warning("%s: a result of lsrl; passed over", Path(source.path).parent)
            return True
    return False


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    path = f"{archive.filename}/{member.filename}"
    _check_size(path, member.file_size)
    if member.file_size > limits.MAX_COMPRESSION * member.compress_size + limits.COMPRESSION_ALLOWANCE:
        raise LsrlError(f"{path}: unpacks to more than the limit of {limits.MAX_COMPRESSION} times its size")
    return archive.open(member)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _check_size(path: str, size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise LsrlError(f"{path}: larger than the limit of {limits.MAX_FILE_BYTES >> 20:,} MB; split it")
