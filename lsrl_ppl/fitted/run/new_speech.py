"""Reading the speech that a run is to go on learning from."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lsrl_ppl.corpus.files import sources
from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.read import as_corpus, bound_corpus
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.stream import READ_WHOLE, corpus_or_plain, plain_sentences
from lsrl_ppl.corpus.transcript import Corpus, Transcript
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.labels import Source, place_of
from lsrl_ppl.fitted.run.language import KnownLanguage
from lsrl_ppl.fitted.run.result import Run

_log = logging.getLogger(__name__)


def paths_in(speech: object) -> list[Any]:
    """The files that `speech` names: none if it is text or a corpus."""
    some = list(speech) if isinstance(speech, list | tuple) else [speech]
    return some if all(isinstance(each, os.PathLike) for each in some) else []


def new_speech(
    run: Run, speech: Source | Iterable[Path], hearing: Hearing, encoding: str
) -> tuple[list[Transcript], list[Sentence]]:
    """The transcripts, and the sentences of plain text, which are kept however short, as for `label`."""
    known = KnownLanguage.of(run.heard, run.hmms[0])
    hearing = replace(hearing, usual=run.heard.language, usual_speakers=run.heard.speakers)
    hearing = replace(hearing, dialogue=run.assumptions.recipe.needs_dialogue)
    given: Sequence[Any] = paths_in(speech) or [speech]
    files: list[Corpus | Path] = []
    corpora: list[Corpus] = []
    bare: list[Sentence] = []
    for source in given:
        place = place_of(source)
        if isinstance(source, Corpus):
            files.append(source)
        elif isinstance(source, os.PathLike) and (
            not Path(place).is_file() or place.lower().endswith(READ_WHOLE)
        ):
            files.append(Path(place))
        elif isinstance(read := _read(source, place, known, hearing, encoding), Corpus):
            corpora.append(read)
        else:
            bare += read
    if files:
        corpora.append(as_corpus(bound_corpus(files, encoding, hearing), usual=hearing.usual))
    transcripts = [transcript for corpus in corpora for transcript in corpus.transcripts]
    for transcript in transcripts:
        known.check(transcript.path, transcript.language)
    if not (transcripts or bare):
        raise LsrlError("there are no new sentences")
    words = Counter(word for sentence in bare for word in sentence.words)
    if doubt := known.doubt(words):
        _log.warning("the new speech %s, so what it teaches means little", doubt)
    return transcripts, bare


def _read(
    source: Source, place: str, known: KnownLanguage, hearing: Hearing, encoding: str
) -> Corpus | list[Sentence]:
    if isinstance(source, os.PathLike):
        source = sources.read_text(sources.EncodedPath.of(source, encoding))
    assert not isinstance(source, Corpus)
    opened = corpus_or_plain(source.splitlines() if isinstance(source, str) else source, place, hearing)
    if isinstance(opened, Corpus):
        return opened
    return [sentence for _, sentence in plain_sentences(opened, place, hearing, known.check)]
