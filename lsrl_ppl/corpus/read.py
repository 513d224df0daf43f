"""Reading a corpus from files, folders and zips in any mix of formats."""

import hashlib
import logging
from collections.abc import Iterable, Sequence

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.duplicates import Fingerprinted, recordings
from lsrl_ppl.corpus.files.cache import Cache
from lsrl_ppl.corpus.files.sources import Paths, Source, encoded, matches, walk
from lsrl_ppl.corpus.readers.collector import NotACorpus
from lsrl_ppl.corpus.readers.formats import Format, format_of, true_format
from lsrl_ppl.corpus.transcript import Corpus
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.progress import track
from lsrl_ppl.storage.ownership import LABELS, was_written

EXCLUDED = "excluded file"
NOT_A_CORPUS = "file that is not a transcript"
COPY = "second copy of a transcript"

_log = logging.getLogger(__name__)


@checked
def read_corpus(paths: Paths, *, encoding: str = defaults.ENCODING, exclude: Iterable[str] = ()) -> Corpus:
    """Read every transcript at these paths once, with the chapter's filters.

    `exclude` holds globs on the names of files, or of the transcripts in a table, to leave out.
    """
    paths = encoded(paths, encoding)
    if not paths:
        raise LsrlError("give at least one file or folder of transcripts")
    globs = [exclude] if isinstance(exclude, str) else list(exclude)
    cache = Cache()
    found: list[Fingerprinted] = []
    ignored: list[tuple[str, str]] = []
    unused = set(globs)

    def excluded(path: str, name: str = "") -> bool:
        used = {glob for glob in globs if matches(path, [glob], also=name)}
        unused.difference_update(used)
        if used:
            ignored.append((path, EXCLUDED))
        return bool(used)

    for source in track(list(walk(paths)), "Reading"):
        if not excluded(source.path):
            read = _read_or_pass_over(source, cache)
            found += [one for one in read if not excluded(source.path, one.transcript.name)]
            ignored += [] if read else [(source.path, NOT_A_CORPUS)]
    cache.trim()
    for glob in sorted(unused):
        _log.warning("--exclude '%s' matches no file", glob)

    kept = recordings(found)
    ignored += [(copy.path, COPY) for transcript in kept for copy in transcript.copies]
    corpus = Corpus(kept, tuple(ignored))
    if not any(len(transcript.text) or transcript.sentences for transcript in kept):
        raise _nothing_in(corpus, ", ".join(map(str, paths)))
    return corpus


def _read_or_pass_over(source: Source, cache: Cache) -> list[Fingerprinted]:
    """A folder may hold strays. One whose name promised a transcript earns a warning."""
    promised = None
    try:
        promised = format_of(source)
        return _read(source, *promised, cache)
    except NotACorpus as error:
        if source.named:
            raise LsrlError(str(error)) from None
        if promised:
            _log.warning("%s; passed over", error)
        return []


def _read(source: Source, name: str, format: Format, cache: Cache) -> list[Fingerprinted]:
    content = source.read()
    checksum = hashlib.sha256(content).hexdigest()
    if not source.named and was_written(checksum, LABELS):
        raise NotACorpus(f"{source.path}: the output of `lsrl label`")
    key = f"{checksum} {source.encoding} {format.name} {name}"
    found = cache.load(key, source.path)
    if found is None:
        text = source.decode(content)
        del content
        if not text or text.isspace():
            raise NotACorpus(f"{source.path}: the file is empty")
        format = true_format(text, format)
        found = [
            Fingerprinted.of(collector.transcript(name, source.path, checksum, format.name))
            for collector in format.read(text, source.path)
        ]
        cache.store(key, found)
    return found


def _nothing_in(corpus: Corpus, place: str) -> LsrlError:
    causes = "; ".join(f"{reason}: {count:,}" for reason, count in corpus.skipped.items())
    bad = next((bad for t in corpus.transcripts for bad in t.bad_lines), None)
    first = f" The first bad one is in {bad.path}, line {bad.line}." if bad else ""
    what = "no usable utterances" if corpus.transcripts else "no transcripts in a known format"
    return LsrlError(f"{place}: {what}" + (f". Skipped: {causes}.{first}" if causes else ""))


def bound_corpus(source: Paths | Corpus, encoding: str) -> Paths | Corpus:
    """A public function's corpus. Its paths then know their encoding, and can be gone over twice."""
    return source if isinstance(source, Corpus) else encoded(source, encoding)


def as_corpus(source: Paths | Corpus, *, exclude: Sequence[str] = ()) -> Corpus:
    if isinstance(source, Corpus) and exclude:
        raise LsrlError(
            "`exclude` applies to paths; pass it to read_corpus for a corpus that is already read"
        )
    if isinstance(source, Corpus):
        return source
    corpus = read_corpus(source, exclude=exclude)
    if copies := [f"{path} (a copy of {kept})" for path, kept in corpus.originals.items()]:
        more = f" and {len(copies) - 5} more (see `lsrl corpus`)" * (len(copies) > 5)
        _log.warning("left out: %s%s", ", ".join(copies[:5]), more)
    return corpus
