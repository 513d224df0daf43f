"""Scoring a saved run on other transcripts, such as other children's."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.hearing import Hearing, Speakers
from lsrl_ppl.corpus.read import Corpora, as_corpus, bound_corpus
from lsrl_ppl.corpus.recordings.splits import (
    WHERE_ANNOTATED,
    Split,
    corpora_in,
    default_split,
    known_tests,
    named_tests,
    place_of,
)
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import Transcript, inputs_of
from lsrl_ppl.diagnostics.leaks import check_hmm, check_run, check_training, heard_by_run
from lsrl_ppl.display import counted
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.annotation import gives_roles
from lsrl_ppl.fitted.run.language import KnownLanguage
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.scores import Scores
from lsrl_ppl.fitted.run.store import load_run

_log = logging.getLogger(__name__)


@checked
def score(
    run: str | Path | Run,
    corpus: Corpora,
    *,
    test: Sequence[str] = (),
    allow_test_text: bool = False,
    trust_model: bool = False,
    speakers: Speakers = None,
    language: str | None = None,
    encoding: str = defaults.ENCODING,
) -> Scores:
    """Score a run, in all and by child, on the transcripts that `test` names.

    Without `test`, the run's own corpus gives its own test transcripts. Any other gives its known split, or
    else every annotated transcript that neither the run nor its HMMs heard.
    """
    run = load_run(run, trust_model)
    run.assumptions.require("scoring")
    hearing = Hearing.of(speakers, language, run.assumptions.recipe.needs_dialogue)
    hearing = replace(hearing, usual_speakers=run.heard.speakers)
    corpus = bound_corpus(corpus, encoding, hearing)
    transcripts = as_corpus(corpus, usual=run.heard.language).transcripts
    if not test:
        transcripts = _cut_as_in(run, transcripts)
        if own := _own_split(run, transcripts):
            check_training(own, allow_test_text)
            for hmm in run.hmms:
                check_hmm(hmm, own, allow_test_text)
            return Scores.of(run, own.test)
    _check_corpora(run, transcripts)
    chosen, left_out = (
        (named_tests(transcripts, test), []) if test else _by_default(run, transcripts, allow_test_text)
    )
    scored = [transcript for transcript in transcripts if transcript in chosen]
    check_run(run, scored, allow_test_text)
    return Scores.of(run, scored, left_out)


def _cut_as_in(run: Run, transcripts: Sequence[Transcript]) -> tuple[Transcript, ...]:
    """A transcript whose last tenth the run was tested on is taken in the same two parts."""
    usual = default_split(transcripts)
    is_cut = set(inputs_of(usual.tenths)).difference(inputs_of(transcripts)).intersection(run.test_inputs)
    return (*usual.train, *usual.test) if is_cut else tuple(transcripts)


def _own_split(run: Run, transcripts: Sequence[Transcript]) -> Split | None:
    """The run's split, if these are just the transcripts that it was given."""
    by_input = dict(zip(inputs_of(transcripts), transcripts, strict=True))
    if not run.test or by_input.keys() != set(run.inputs):
        return None
    return Split(*(tuple(map(by_input.__getitem__, side)) for side in (run.training_inputs, run.test_inputs)))


def _check_corpora(run: Run, transcripts: Sequence[Transcript]) -> None:
    """Refuse one that is in another language, or lacks the run's source of roles."""
    known, source = KnownLanguage.of(run.heard, run.hmms[0]), run.assumptions.recipe.roles_from or "labels"
    for corpus in corpora_in(transcripts).values():
        place = place_of(next(iter(corpus.values())))
        if not (usable := [t for t in corpus if gives_roles(t, source)]):
            raise LsrlError(f"{place} has no {source}, from which the run's roles come; {WHERE_ANNOTATED}")
        for transcript in usable:
            known.check(transcript.path, transcript.language)
        text = Text.join(transcript.annotated_text for transcript in usable)
        if doubt := known.doubt(Counter(map(text.types.__getitem__, text.ids.tolist()))):
            raise LsrlError(f"{place} {doubt}")


def _by_default(
    run: Run, transcripts: Sequence[Transcript], allow_test_text: bool
) -> tuple[set[Transcript], list[Transcript]]:
    """The transcripts to score, and those that are left out for having been heard."""
    chosen, left_out = set[Transcript](), list[Transcript]()
    for corpus in corpora_in(transcripts).values():
        if tests := known_tests(corpus):
            chosen.update(tests)
            continue
        place, annotated = place_of(next(iter(corpus.values()))), [t for t in corpus if t.is_annotated]
        heard = [] if allow_test_text else heard_by_run(run, annotated)
        if len(heard) == len(annotated):
            raise LsrlError(
                f"{place}: the run or its HMMs heard every annotated transcript, so none is left to score. "
                "Train without some, on an HMM that was fitted without them; or accept the leak with "
                "--allow-test-text"
            )
        if heard:
            count = f"{len(heard):,} of {counted(len(annotated), 'annotated transcript')}"
            _log.warning("%s: left out %s, which the run or its HMMs heard", place, count)
        chosen.update(set(annotated).difference(heard))
        left_out += heard
    return chosen, left_out
