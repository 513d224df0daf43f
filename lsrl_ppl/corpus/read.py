"""Reading a corpus from files, folders and zips in any mix of formats."""

import hashlib
import logging
from collections.abc import Iterable

from lsrl_ppl.corpus.cache import Cache
from lsrl_ppl.corpus.collector import NotACorpus
from lsrl_ppl.corpus.duplicates import copies
from lsrl_ppl.corpus.formats import format_of, true_format
from lsrl_ppl.corpus.sources import Paths, Source, decode, listed, matches, walk
from lsrl_ppl.corpus.transcript import Corpus, Transcript
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.progress import track

EXCLUDED = "excluded file"
NOT_A_CORPUS = "file that is not a transcript"
COPY = "second copy of a transcript"


def read_corpus(paths: Paths, *, encoding: str = "utf-8", exclude: Iterable[str] = ()) -> Corpus:
    """Read every transcript at these paths once, with the chapter's filters.

    `exclude` holds globs on the names of files, or of the transcripts in a table, to leave out.
    """
    paths = listed(paths)
    globs = [exclude] if isinstance(exclude, str) else list(exclude)
    cache = Cache()
    transcripts: list[Transcript] = []
    ignored: list[tuple[str, str]] = []
    unused = set(globs)

    def excluded(path: str, name: str = "") -> bool:
        used = {glob for glob in globs if matches(path, [glob], also=name)}
        unused.difference_update(used)
        if used:
            ignored.append((path, EXCLUDED))
        return bool(used)

    for source in track(list(walk(paths)), "Reading"):
        try:
            if not excluded(source.path):
                transcripts += [t for t in _read(source, encoding, cache) if not excluded(t.path, t.name)]
        except NotACorpus as error:
            if source.named:
                raise LsrlError(str(error)) from None
            ignored.append((source.path, NOT_A_CORPUS))
    cache.trim()
    for glob in sorted(unused):
        logging.getLogger(__name__).warning("--exclude '%s' matches no file", glob)

    repeated = copies(transcripts)
    ignored += [(transcripts[index].path, COPY) for index in sorted(repeated)]
    corpus = Corpus(tuple(t for index, t in enumerate(transcripts) if index not in repeated), tuple(ignored))
    if not any(len(transcript.text) or transcript.sentences for transcript in corpus.transcripts):
        raise _nothing_in(corpus, ", ".join(map(str, paths)))
    return corpus


def _read(source: Source, encoding: str, cache: Cache) -> list[Transcript]:
    name, format = format_of(source)
    content = source.read()
    checksum = hashlib.sha256(content).hexdigest()
    key = f"{checksum} {encoding} {format.name} {name}"
    transcripts = cache.load(key, source.path)
    if transcripts is None:
        text = decode(content, source.path, encoding)
        del content
        if not text.strip():
            raise NotACorpus(f"{source.path}: the file is empty")
        format = true_format(text, format)
        found = format.read(text, source.path)
        transcripts = [collector.transcript(name, source.path, checksum, format.name) for collector in found]
        cache.store(key, transcripts)
    return transcripts


def _nothing_in(corpus: Corpus, place: str) -> LsrlError:
    causes = "; ".join(f"{reason}: {count:,}" for reason, count in corpus.skipped.items())
    problem = next((problem for t in corpus.transcripts for problem in t.problems), None)
    first = f" The first bad one is in {problem.path}, line {problem.line}." if problem else ""
    what = "no usable utterances" if corpus.transcripts else "no transcripts in a known format"
    return LsrlError(f"{place}: {what}" + (f". Skipped: {causes}.{first}" if causes else ""))
