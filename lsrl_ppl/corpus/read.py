"""Reading a corpus from files, folders and zips in any mix of formats."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.files.cache import Cache
from lsrl_ppl.corpus.files.sources import AnyPath, EncodedPath, Paths, Source, encoded, matches, walk
from lsrl_ppl.corpus.hearing import BY_DEFAULT, Hearing, Speakers, choice_among
from lsrl_ppl.corpus.readers.collector import NOT_A_PARENT, NOT_CHOSEN, NotACorpus
from lsrl_ppl.corpus.readers.formats import Format, format_of, true_format
from lsrl_ppl.corpus.recordings.duplicates import Fingerprinted, recordings
from lsrl_ppl.corpus.recordings.namesakes import told_apart
from lsrl_ppl.corpus.spelling.languages import ENGLISH
from lsrl_ppl.corpus.transcript import Corpus, Transcript
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.progress import track
from lsrl_ppl.storage.ownership import LABELS, was_written

EXCLUDED = "excluded file"
NOT_A_CORPUS = "file that is not a transcript"
COPY = "second copy of a transcript"

# Paths and corpora that are already read, in any mix.
Corpora = AnyPath | Corpus | Iterable[AnyPath | Corpus]

_log = logging.getLogger(__name__)


@checked
def read_corpus(
    paths: Paths,
    *,
    encoding: str = defaults.ENCODING,
    exclude: Iterable[str] = (),
    speakers: Speakers = None,
    language: str | None = None,
) -> Corpus:
    """Read every transcript at these paths once, with the chapter's filters.

    `exclude` holds globs on the names of files, or of the transcripts in a table, to leave out.
    `speakers` are roles, codes or groups to hear in place of the parents. `language` is that of the files
    that do not name theirs.
    """
    # It may yet be given to a learner with memory.
    return read_heard(paths, encoding, exclude, Hearing.of(speakers, language, dialogue=True))


def read_heard(paths: Paths, encoding: str, exclude: Iterable[str], hearing: Hearing) -> Corpus:
    (corpus,) = _corpora([encoded(paths, encoding, hearing)], exclude)
    return corpus


def read_source(source: Source, format: Format) -> Corpus:
    """A corpus from text that no path leads to, such as standard input."""
    corpus = Corpus(recordings(_read(source, source.name, format, Cache())))
    _check([(corpus, source.path)], source.hearing)
    _note_mixed_languages(corpus.transcripts)
    return corpus


def read_sources(sources: Sequence[Source], hearing: Hearing) -> tuple[Transcript, ...]:
    """The transcripts in files that have already been found, each recording once."""
    cache = Cache()
    heard = [replace(source, hearing=hearing) for source in sources]
    found = [one for source in track(heard, "Reading") for one in _read_or_pass_over(source, cache)]
    cache.trim()
    return recordings(found)


def _corpora(
    groups: Sequence[list[EncodedPath]], exclude: Iterable[str], apart: bool = False
) -> list[Corpus]:
    """A corpus from each group of paths. They are checked together, since a speaker may be in only one."""
    if not all(groups):
        raise LsrlError("give at least one file or folder of transcripts")
    placed = [(_gathered(paths, exclude), ", ".join(map(str, paths))) for paths in groups]
    if placed:
        _check(placed, groups[0][0].hearing)
    corpora = [corpus for corpus, _ in placed]
    for together in [[corpus] for corpus in corpora] if apart else [corpora]:
        _note_mixed_languages([transcript for corpus in together for transcript in corpus.transcripts])
    return corpora


def _gathered(paths: list[EncodedPath], exclude: Iterable[str]) -> Corpus:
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
            found += [
                Fingerprinted(replace(transcript, corpus=source.within), prints)
                for transcript, prints in read
                if not excluded(source.path, transcript.name)
            ]
            ignored += [] if read else [(source.path, NOT_A_CORPUS)]
    cache.trim()
    for glob in sorted(unused):
        _log.warning("--exclude '%s' matches no file", glob)
    return _corpus_of(found, ignored)


def _corpus_of(found: Sequence[Fingerprinted], ignored: Iterable[tuple[str, str]]) -> Corpus:
    kept = told_apart(recordings(found))
    return Corpus(kept, (*ignored, *((copy.path, COPY) for transcript in kept for copy in transcript.copies)))


def _joined(corpora: Sequence[Corpus]) -> Corpus:
    """As if they had been read together, but that each one's loose files stay a corpus of their own."""
    if len(corpora) == 1:
        return corpora[0]
    found = [
        Fingerprinted.of(replace(edition, copies=(), corpus=edition.corpus or f"corpus {number}"))
        for number, corpus in enumerate(corpora, 1)
        for transcript in corpus.transcripts
        for edition in transcript.editions
    ]
    return _corpus_of(found, (each for corpus in corpora for each in corpus.ignored if each[1] != COPY))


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
    key = f"{checksum} {source.encoding} {source.hearing} {format.name} {name}"
    found = cache.load(key, source.path, source.hearing.dialogue)
    if found is None:
        text = source.decode(content)
        del content
        if not text or text.isspace():
            raise NotACorpus(f"{source.path}: the file is empty")
        format = true_format(text, format, source.path)
        found = [
            Fingerprinted.of(collector.transcript(name, source.path, checksum, format.name))
            for collector in format.read(text, source.path, source.hearing)
        ]
        cache.store(key, found)
    return found


def _check(placed: Sequence[tuple[Corpus, str]], hearing: Hearing) -> None:
    """Refuse an empty corpus, and speakers or a language that none of these corpora has."""
    everywhere = ", ".join(place for _, place in placed)
    if transcripts := [transcript for corpus, _ in placed for transcript in corpus.transcripts]:
        hearing.check_speakers((turn for t in transcripts for turn in t.turns), everywhere)
    for corpus, place in placed:
        if not any(len(transcript.text) or transcript.sentences for transcript in corpus.transcripts):
            raise nothing_in(corpus, place)
    if hearing.language and all(transcript.language != hearing.language for transcript in transcripts):
        raise LsrlError(
            f"{everywhere}: every transcript names another language ({_by_language(transcripts)}), "
            f"so --language '{hearing.language}' would have no effect"
        )


def _note_mixed_languages(transcripts: Sequence[Transcript]) -> None:
    if len({transcript.language for transcript in transcripts}) > 1:
        _log.warning(
            "the transcripts are in several languages (%s); for any that name none, pass --language",
            _by_language(transcripts),
        )


def _by_language(transcripts: Sequence[Transcript]) -> str:
    languages = Counter(transcript.language for transcript in transcripts)
    return ", ".join(f"{language}: {count:,}" for language, count in languages.most_common())


def nothing_in(corpus: Corpus, place: str) -> LsrlError:
    causes = "; ".join(f"{reason}: {count:,}" for reason, count in corpus.skipped.items())
    bad = next((bad for t in corpus.transcripts for bad in t.bad_lines), None)
    first = f" The first bad one is in {bad.path}, line {bad.line}." if bad else ""
    choice = f" {choice_among(corpus.turns)}" if {NOT_A_PARENT, NOT_CHOSEN} & {*corpus.skipped} else ""
    what = "no usable utterances" if corpus.transcripts else "no transcripts in a known format"
    return LsrlError(f"{place}: {what}" + (f". Skipped: {causes}.{first}{choice}" if causes else ""))


def bound_corpus(source: Corpora, encoding: str, hearing: Hearing = BY_DEFAULT) -> Corpora:
    """A public function's corpus. Its paths then know how to be read, and can be gone over twice."""
    if isinstance(source, Corpus):
        return _agreeing(source, hearing)
    return [
        _agreeing(one, hearing) if isinstance(one, Corpus) else EncodedPath.of(one, encoding, hearing)
        for one in _listed(source)
    ]


def _listed(source: Corpora) -> list[AnyPath | Corpus]:
    return [source] if isinstance(source, str | os.PathLike | Corpus) else list(source)


def _agreeing(source: Corpus, hearing: Hearing) -> Corpus:
    heard = {transcript.heard for transcript in source.transcripts}
    agrees = {
        "speakers": not hearing.speakers or all(each.speakers == hearing.speakers for each in heard),
        "language": not hearing.language or any(each.language == hearing.language for each in heard),
    }
    for keyword in (keyword for keyword in agrees if not agrees[keyword]):
        raise _too_late(keyword)
    return source


def as_corpus(source: Corpora, *, exclude: Sequence[str] = (), usual: str = ENGLISH) -> Corpus:
    return as_corpora([source], exclude=exclude, usual=usual)[0]


def as_corpora(
    sources: Sequence[Corpora], *, exclude: Sequence[str] = (), usual: str = ENGLISH, apart: bool = False
) -> list[Corpus]:
    """A command's corpora. `usual` is the language of files that name none, if none was asked for.

    Corpora that are `apart` share no model, and so each may have a language of its own.
    """
    listed = list(map(_listed, sources))
    given = [[one for one in own if isinstance(one, Corpus)] for own in listed]
    if exclude and any(given):
        raise _too_late("exclude")
    # A source's paths are read together, and take the place of its first path among its corpora.
    groups = {
        number: [replace(path, hearing=replace(path.hearing, usual=usual)) for path in paths]
        for number, own in enumerate(listed)
        if (paths := encoded(one for one in own if not isinstance(one, Corpus))) or not own
    }
    for number, corpus in zip(groups, _corpora(list(groups.values()), exclude, apart), strict=True):
        given[number].insert([isinstance(one, Corpus) for one in listed[number]].index(False), corpus)
    corpora = list(map(_joined, given))
    # Copies are noted only for what was read or joined here.
    new = (corpus for number, corpus in enumerate(corpora) if number in groups or given[number][1:])
    if copies := [f"{path} (a copy of {kept})" for one in new for path, kept in one.originals.items()]:
        more = f" and {len(copies) - 5} more (see `lsrl corpus`)" * (len(copies) > 5)
        _log.warning("left out: %s%s", ", ".join(copies[:5]), more)
    return corpora


def _too_late(keyword: str) -> LsrlError:
    return LsrlError(
        f"`{keyword}` applies to paths; pass it to read_corpus for a corpus that is already read"
    )
