"""Checking that an HMM fits a corpus's language, and that the scored sentences are new to all that learns."""

import logging
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from lsrl_ppl.corpus.recordings.recurrence import LEAK_ODDS, LongUtterances, Repertoire, codes_of
from lsrl_ppl.corpus.recordings.splits import Split
from lsrl_ppl.corpus.spelling.tokens import is_punctuation
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import Transcript
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.hmm.result import FittedHmm

if TYPE_CHECKING:
    from lsrl_ppl.fitted.run.result import Run

logger = logging.getLogger(__name__)

MAX_UNKNOWN_SHARE = 0.35
# A word this common in the corpus is unknown only to an HMM of another tokenisation, or of next to no text.
COMMON_SHARE = 0.01


def heard_by(hmm: FittedHmm, transcripts: Sequence[Transcript]) -> list[str]:
    """The transcripts whose scored sentences were in the HMM's text, in any format, order or part."""
    return [transcript.title for transcript in _heard(_text_of(hmm), hmm.inputs, transcripts)]


def heard_by_run(run: Run, transcripts: Sequence[Transcript]) -> list[Transcript]:
    """Those that the run trained on or its HMMs heard, so that the rest would pass `check_run`."""
    sources = [(_training_of(run), run.training_inputs), *((_text_of(hmm), hmm.inputs) for hmm in run.hmms)]
    rest = list(transcripts)
    # A thin leak shows only once the plain ones are gone.
    while heard := {t for source in sources for t in _heard(*source, rest)}:
        rest = [transcript for transcript in rest if transcript not in heard]
    return [transcript for transcript in transcripts if transcript not in rest]


def check_run(run: Run, test: Sequence[Transcript], allow_test_text: bool = False) -> None:
    """Stop if a finished run trained on the scored sentences, or its HMMs heard them."""
    if heard := _heard(_training_of(run), run.training_inputs, test):
        _stop(
            f"the run was trained on {', '.join(t.title for t in heard)}, or on many of their sentences",
            "Name other transcripts with --test",
            allow_test_text,
        )
    for hmm in run.hmms:
        check_hmm(hmm, Split((), tuple(test)), allow_test_text)


def _text_of(hmm: FittedHmm) -> Repertoire | LongUtterances:
    return LongUtterances(hmm.signatures) if hmm.utterances is None else Repertoire.of(hmm.utterances)


def _training_of(run: Run) -> Repertoire:
    return Repertoire.of(codes_of(Text.of(sentence.words for sentence in run.training)))


def _heard(
    text: Repertoire | LongUtterances, inputs: Sequence[tuple[str, str]], transcripts: Sequence[Transcript]
) -> list[Transcript]:
    leaked = _leaked(text, transcripts)
    return [t for t in transcripts if t in leaked or (t.name, t.checksum) in inputs]


def check_language(hmm: FittedHmm, text: Text) -> None:
    """Stop if the HMM does not know the words of `text`."""
    shares = np.bincount(text.ids, minlength=len(text.types)) / len(text.ids)
    words = [
        (share, word) for share, word in zip(shares, text.types, strict=True) if not is_punctuation(word)
    ]
    unknown = sorted(((share, word) for share, word in words if word not in hmm.layout.index), reverse=True)
    total = sum(share for share, _ in unknown) / sum(share for share, _ in words)
    if total > MAX_UNKNOWN_SHARE:
        examples = ", ".join(word for _, word in unknown[:5])
        raise LsrlError(
            f"the HMM does not know {total:.0%} of this corpus's "
            f"words ({examples}): it was fitted to another "
            "language or tokenisation, or to too little text. Fit one to text like this corpus's"
        )
    # Names can be both common and new, but clitics cannot.
    clitics = [word for share, word in unknown if share > COMMON_SHARE and "'" in word]
    if clitics:
        raise LsrlError(
            f"the HMM does not know {', '.join(clitics)}, which are among this corpus's commonest words: "
            "it was fitted to another tokenisation. Fit one to text like this corpus's"
        )


def check_vocabulary(hmm: FittedHmm, parts: Split) -> None:
    if len(text := Text.join(transcript.annotated_text for transcript in parts.train)):
        check_language(hmm, text)


def check_hmm(hmm: FittedHmm, parts: Split, allow_test_text: bool = False) -> None:
    """Stop if the HMM does not suit the corpus, or has heard its scored sentences."""
    check_vocabulary(hmm, parts)
    if heard := heard_by(hmm, parts.test):
        _stop(
            f"the HMM was fitted to text that includes the test transcripts {', '.join(heard)}, "
            "or many of their sentences",
            "Refit it with --exclude for each file that has them",
            allow_test_text,
        )


def check_training(parts: Split, allow_test_text: bool = False) -> None:
    """Stop if the training transcripts hold the scored sentences, with their labels or as speech."""
    for texts in ({t: t.annotated_text for t in parts.train}, {t: t.text for t in parts.train}):
        if _check_texts("the training transcripts", texts, parts, allow_test_text):
            return


def check_speech(spoken: Sequence[Transcript], parts: Split, allow_test_text: bool = False) -> None:
    """Stop if the text that an HMM is about to be fitted to holds the scored sentences."""
    _check_texts("the HMM's text", {t: t.text for t in spoken}, parts, allow_test_text)


def _check_texts(what: str, texts: dict[Transcript, Text], parts: Split, allow_test_text: bool) -> bool:
    repertoire = Repertoire.of(codes_of(Text.join(texts.values())))
    if leaked := _leaked(repertoire, parts.test):
        shared = repertoire.matches(Text.join(t.annotated_text for t in leaked)).codes
        held = {t.path: np.isin(shared, codes_of(text)).sum() for t, text in texts.items()}
        most = sorted(held, key=held.__getitem__, reverse=True)[:5]
        _stop(
            f"sentences of the test transcripts {', '.join(t.title for t in leaked)} are also in {what}, "
            f"most of all in {', '.join(path for path in most if 4 * held[path] >= held[most[0]])}",
            "Take them out",
            allow_test_text,
        )
    return bool(leaked)


def _leaked(text: Repertoire | LongUtterances, test: Sequence[Transcript]) -> list[Transcript]:
    """Judge each transcript, and then all together, since a leak may be spread thinly."""
    scored = {transcript: transcript.annotated_text for transcript in test if transcript.is_annotated}
    if not scored:
        return []
    matches = {transcript: text.matches(sentences) for transcript, sentences in scored.items()}
    leaked = [t for t, own in matches.items() if own.odds > math.log(LEAK_ODDS * len(matches))]
    if leaked or text.matches(Text.join(scored.values())).odds <= math.log(LEAK_ODDS):
        return leaked
    return [transcript for transcript, own in matches.items() if own.found.any()]


def _stop(leak: str, remedy: str, allow_test_text: bool) -> None:
    if not allow_test_text:
        raise LsrlError(
            f"{leak}. {remedy}; `train`, `score` and `develop` accept the leak with --allow-test-text"
        )
    logger.warning("%s, so the scores may be optimistic", leak)
