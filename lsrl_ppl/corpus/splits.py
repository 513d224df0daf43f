"""Training and test transcripts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from lsrl_ppl.corpus.collector import DAYS_IN_MONTH, months
from lsrl_ppl.corpus.sources import matches
from lsrl_ppl.corpus.transcript import Corpus, Transcript
from lsrl_ppl.errors import LsrlError, unknown_name

GENERATED = "generated"
GENERATED_TEST_AGES = (35, 36)

_TEST_NUMBERS = {"adam": range(21, 24), "eve": range(19, 21), "sarah": range(84, 91)}
# Each collection's test recordings: the child, and the age in whole months and days.
_TEST_RECORDINGS = {
    "brown": {
        "adam": [(36, 25), (37, 9), (37, 26)],
        "eve": [(27, 0)],
        "sarah": [(47, 9), (47, 16), (47, 29), (48, 5), (48, 14), (48, 28), (49, 4)],
    },
    GENERATED: {GENERATED: [(age, 0) for age in GENERATED_TEST_AGES]},
}
_DATED = re.compile(r"(\d\d)(\d\d)(\d\d)[a-z]?")
_NUMBERED = re.compile(r"([a-z]+)[-_ ]?(\d{1,3})(?!\d)")


@dataclass(frozen=True, eq=False)
class Split:
    train: tuple[Transcript, ...]
    test: tuple[Transcript, ...]


def is_test_transcript(transcript: Transcript) -> bool:
    """Whether the default split tests on it, going by its name (`adam21`) or by its child and age."""
    named = _NUMBERED.match(transcript.name)
    if named and int(named[2]) in _TEST_NUMBERS.get(named[1], ()) and transcript.child in ("", named[1]):
        return True
    # TalkBank files each child's recordings in a folder of that name, and names them after the age.
    folder = PurePath(transcript.path).parent.name.lower()
    child = transcript.child or (folder if folder in _TEST_NUMBERS else "")
    dated = _DATED.fullmatch(transcript.name)
    age = months(*dated.groups()) if dated and transcript.age is None else transcript.age
    if age is None or not (child or transcript.collection):
        return False
    return any(
        abs((age - whole_months) * DAYS_IN_MONTH - days) < 0.5
        for collection, children in _TEST_RECORDINGS.items()
        if transcript.collection in ("", collection)
        for name, ages in children.items()
        if child in ("", name)
        for whole_months, days in ages
    )


def split(corpus: Corpus, test: Sequence[str] = ()) -> Split:
    """Test on the transcripts whose names match the globs in `test`, or else on the default ones."""
    globs = [test] if isinstance(test, str) else test
    transcripts = corpus.transcripts
    for glob in globs:
        if not any(_is_called(transcript, [glob]) for transcript in transcripts):
            raise unknown_name("test transcript", glob, dict.fromkeys(t.name for t in transcripts))
    held = [_is_called(t, globs) if globs else is_test_transcript(t) for t in transcripts]
    if not any(held):
        example = f", such as --test {transcripts[-1].name}" if transcripts else ""
        raise LsrlError(
            "this corpus has no default test transcripts (Adam 21-23, Eve 19-20, Sarah 084-090); "
            f"name some with --test GLOB{example}"
        )
    if all(held):
        raise LsrlError(
            "every transcript is a test transcript, so none is left to train on; choose with --test"
        )
    return Split(
        tuple(t for t, is_test in zip(transcripts, held, strict=True) if not is_test),
        tuple(t for t, is_test in zip(transcripts, held, strict=True) if is_test),
    )


def _is_called(transcript: Transcript, globs: Sequence[str]) -> bool:
    return matches(transcript.path, globs, also=transcript.name)
