"""What is held out of a corpus that has no known split."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, filterfalse
from math import ceil
from pathlib import PurePath

import numpy as np

from lsrl_ppl.corpus.packed import Parses
from lsrl_ppl.corpus.spelling.tokens import is_punctuation
from lsrl_ppl.corpus.transcript import Transcript
from lsrl_ppl.corpus.trees import trees_of

LEAST_SENTENCES = 10


def last_tenth(transcripts: Sequence[Transcript]) -> list[Transcript]:
    """By path, rounded up. The transcripts of one file keep their order."""
    return sorted(transcripts, key=lambda t: PurePath(t.path).parts)[_start(len(transcripts)) :]


def cut(whole: Transcript) -> tuple[Transcript, Transcript] | None:
    """A transcript less the last tenth of its annotated sentences, and that tenth. None if it has too few."""
    labelled, entries = [s for s in whole.sentences if s.propositions], list(whole.parses)
    if (count := len(labelled or entries)) < LEAST_SENTENCES:
        return None
    first, last = (
        replace(whole, sentences=tuple(labelled[part]), parses=Parses())
        if labelled
        else replace(whole, sentences=(), parses=Parses.of(entries[part], whole.parses.have_roles))
        for part in (slice(_start(count)), slice(_start(count), None))
    )
    scored = [s.words for s in last.sentences] or [tree.words for tree, _ in trees_of(last).parsed]
    # Speech is stored apart from its annotation, so each scored sentence takes its last occurrence with it.
    left, is_held = Counter(map(_spoken, scored)), np.zeros(len(whole.text), bool)
    for place, words in reversed(list(enumerate(map(_spoken, whole.text)))):
        is_held[place] = left[words] > 0
        left[words] -= 1
    return _with_speech(first, ~is_held), replace(
        _with_speech(last, is_held),
        name=f"{whole.name} (last tenth)",
        unique_name=f"{whole.title} (last tenth)",
        copies=(),
    )


def _with_speech(transcript: Transcript, kept: np.ndarray) -> Transcript:
    speakers = tuple(compress(transcript.speakers, kept))
    return replace(transcript, text=transcript.text.take(np.flatnonzero(kept)), speakers=speakers)


def _start(count: int) -> int:
    return count - ceil(count / 10)


def _spoken(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(filterfalse(is_punctuation, words))
