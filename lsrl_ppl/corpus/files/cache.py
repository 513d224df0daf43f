"""Transcripts kept on disk under their file's checksum, so that a corpus is parsed once.

An entry is a CRC, a line of JSON and the raw arrays. One that cannot be read or written is a miss.
"""

import hashlib
import json
import os
import sys
import tempfile
import unicodedata
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple
from functools import cache
from io import BytesIO
from itertools import chain, groupby, repeat, starmap
from pathlib import Path

import numpy as np
import regex

from lsrl_ppl.corpus.files import limits
from lsrl_ppl.corpus.files.records import as_rows, from_rows
from lsrl_ppl.corpus.hearing import Heard
from lsrl_ppl.corpus.packed import Dialogue, Parses
from lsrl_ppl.corpus.recordings.duplicates import Fingerprinted
from lsrl_ppl.corpus.speakers import Speaker
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import BadLine, Transcript
from lsrl_ppl.storage.ownership import cache_folder

_SUFFIX = ".transcripts"


class Cache:
    def __init__(self) -> None:
        self.folder = cache_folder() / "corpus"
        self.grown = False

    def load(self, key: str, path: str, dialogue: bool = False) -> list[Fingerprinted] | None:
        """The transcripts stored under `key`, as if read from `path`, with their `dialogue` or without."""
        entry = self._entry(key)
        try:
            content = entry.read_bytes()
            if content[:4] != _crc(content[4:]):
                return None
            transcripts = _unpack(content[4:], path, dialogue)
        except OSError, ValueError, TypeError:
            return None
        if dialogue and any(found.transcript.dialogue is None for found in transcripts):
            return None
        with suppress(OSError):
            os.utime(entry)
        return transcripts

    def store(self, key: str, transcripts: Sequence[Fingerprinted]) -> None:
        content = _pack(transcripts)
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A draft has the entries' suffix, so one left by a killed process is trimmed like them.
            handle, draft = tempfile.mkstemp(_SUFFIX, dir=self.folder)
            try:
                with os.fdopen(handle, "wb") as file:
                    file.write(_crc(content) + content)
                Path(draft).replace(self._entry(key))
            finally:
                Path(draft).unlink(missing_ok=True)
            self.grown = True

    def trim(self) -> None:
        """Delete the entries unused for longest, until the rest fit the limit."""
        if not self.grown:
            return
        with suppress(OSError):
            entries = [(entry.stat(), entry) for entry in self.folder.glob(f"*{_SUFFIX}")]
            size = 0
            for status, entry in sorted(entries, key=lambda pair: -pair[0].st_mtime_ns):
                size += status.st_size
                if size > limits.MAX_CACHE_BYTES:
                    entry.unlink(missing_ok=True)

    def _entry(self, key: str) -> Path:
        # Regular expressions and Unicode tables come with Python and `regex`, and decide what a word is.
        whole = (_reader_version(), sys.version, unicodedata.unidata_version, regex.__version__, key)
        return self.folder / (hashlib.sha256(ascii(whole).encode()).hexdigest() + _SUFFIX)


@cache
def _reader_version() -> str:
    """A checksum of the readers' code, so that no change to them can be served stale results."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _crc(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def _pack(found: Sequence[Fingerprinted]) -> bytes:
    records, arrays = [], []
    for t, prints in found:
        about = [t.name, t.checksum, t.child, t.age, t.collection, t.format, astuple(t.heard), t.turns]
        said = t.dialogue.packed if t.dialogue else b""
        about += [t.cross_sectional, len(said)]
        text = [" ".join(t.text.types), len(t.text.ids), len(t.text)]
        text.append([(name, len(list(run))) for name, run in groupby(t.speakers)])
        faults = [[(bad.line, bad.reason) for bad in some] for some in (t.bad_lines, t.unaligned)]
        parses = [len(t.parses.packed), t.parses.count, t.parses.have_roles]
        records.append([about, text, as_rows(t.sentences), t.skipped, faults, parses])
        arrays += [said, t.text.ids.tobytes(), t.text.offsets.tobytes(), t.parses.packed, prints.tobytes()]
    return b"".join([json.dumps(records, separators=(",", ":")).encode(), b"\n", *arrays])


def _unpack(content: bytes, path: str, dialogue: bool) -> list[Fingerprinted]:
    stream = BytesIO(content)

    def array(kind: type, length: int) -> np.ndarray:
        return np.frombuffer(stream.read(length * np.dtype(kind).itemsize), kind).copy()

    found = []
    for about, (types, n_tokens, n_utterances, runs), sentences, skipped, faults, parses in json.loads(
        stream.readline()
    ):
        name, checksum, child, age, collection, format, (speakers, language, _), turns, cross, size = about
        said = stream.read(size)
        bad_lines, unaligned = (tuple(BadLine(path, *fault) for fault in some) for some in faults)
        transcript = Transcript(
            name,
            path,
            checksum,
            Text(tuple(types.split()), array(np.int32, n_tokens), array(np.int64, n_utterances + 1)),
            from_rows(sentences),
            child,
            age,
            tuple(map(tuple, skipped)),
            bad_lines,
            collection,
            format,
            heard=Heard(tuple(speakers), language),
            turns=tuple((Speaker(*speaker), count) for speaker, count in turns),
            parses=Parses(stream.read(parses[0]), *parses[1:]),
            speakers=tuple(chain.from_iterable(starmap(repeat, runs))),
            cross_sectional=cross,
            dialogue=Dialogue(said) if dialogue and said else None,
            unaligned=unaligned,
        )
        found.append(Fingerprinted(transcript, array(np.uint64, n_utterances)))
    return found
