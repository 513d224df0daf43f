"""Training and test transcripts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from lsrl_ppl.corpus.files.sources import matches
from lsrl_ppl.corpus.readers.collector import DAYS_IN_MONTH, months
from lsrl_ppl.corpus.transcript import Corpus, Transcript
from lsrl_ppl.errors import LsrlError, unknown_name

GENERATED = "generated"
GENERATED_TEST_AGES = (35, 36)

_TEST_NAMES = {
    **{f"adam{number}": "adam" for number in range(21, 24)},
    **{f"eve{number}": "eve" for number in range(19, 21)},
    **{f"sarah{number:03}": "sarah" for number in range(84, 91)},
}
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
_BROWN_FOLDERS = re.compile(r"(brown|babysrl)(?![a-z])")


@dataclass(frozen=True, eq=False)
class Split:
    train: tuple[Transcript, ...]
    test: tuple[Transcript, ...]


def is_test_transcript(transcript: Transcript) -> bool:
    """Whether the default split names it, or any copy of it."""
    return any(map(_is_default_test, transcript.editions))


def _is_default_test(transcript: Transcript) -> bool:
    """Another corpus's Adam or Eve is never taken for Brown's."""
    path = PurePath(transcript.path.lower())
    collection = transcript.collection
    if not collection and any(map(_BROWN_FOLDERS.match, path.parts[-3:-1])):
        collection = "brown"
    # TalkBank files each child's recordings in a folder of that name, and names them after the age.
    child = transcript.child or (path.parent.name if path.parent.name in _TEST_RECORDINGS["brown"] else "")
    dated = _DATED.fullmatch(transcript.name)
    age = months(*dated.groups()) if dated and transcript.age is None else transcript.age
    named = _TEST_NAMES.get(transcript.name)
    if named and transcript.child in ("", named):
        # BabySRL's files need not name their collection, but are CHAT or XML and keep Brown's names.
        is_babysrl = not collection and path.suffix in (".cha", ".xml")
        if collection == "brown" or is_babysrl and (age is None or _is_test_age("brown", named, age)):
            return True
    return age is not None and _is_test_age(collection or ("brown" if dated and child else ""), child, age)


def _is_test_age(collection: str, child: str, age: float) -> bool:
    return any(
        abs((age - whole_months) * DAYS_IN_MONTH - days) < 0.5
        for name, ages in _TEST_RECORDINGS.get(collection, {}).items()
        if child in ("", name)
        for whole_months, days in ages
    )


def split(corpus: Corpus, test: Sequence[str] = ()) -> Split:
    """Test on the transcripts that the globs in `test` name, by any copy, or else on the default ones."""
    globs = [test] if isinstance(test, str) else test
    transcripts = corpus.transcripts
    for glob in globs:
        if not any(_is_called(transcript, [glob]) for transcript in transcripts):
            raise unknown_name("test transcript", glob, dict.fromkeys(t.name for t in transcripts))
    held = [_is_called(t, globs) if globs else is_test_transcript(t) for t in transcripts]
    if not any(held):
        example = f", such as --test {transcripts[-1].name}" if transcripts else ""
        raise LsrlError(
            "this corpus has no default test transcripts (Brown's Adam 21-23, Eve 19-20, Sarah 084-090); "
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
    return any(matches(edition.path, globs, also=edition.name) for edition in transcript.editions)
