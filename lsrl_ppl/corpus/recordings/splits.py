"""Training and test transcripts."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from lsrl_ppl.corpus.files.sources import matches
from lsrl_ppl.corpus.readers.collector import DAYS_IN_MONTH, months
from lsrl_ppl.corpus.recordings.last_tenth import LEAST_SENTENCES, cut, last_tenth
from lsrl_ppl.corpus.transcript import Corpus, Transcript
from lsrl_ppl.errors import LsrlError, unknown_name

WHERE_ANNOTATED = "BabySRL files have labels, and CHAT with %gra tiers and CoNLL-U have trees"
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
_TREEBANK_TEST = re.compile(r"(.*[^a-z])?test([^a-z].*)?\.conllu")

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Split:
    """`tenths` are those of `test` that are there because their corpus has no known split."""

    train: tuple[Transcript, ...]
    test: tuple[Transcript, ...]
    tenths: tuple[Transcript, ...] = ()

    @classmethod
    def holding_out(cls, held: Collection[Transcript], transcripts: Sequence[Transcript]) -> Split:
        return cls(tuple(t for t in transcripts if t not in held), tuple(t for t in transcripts if t in held))

    def announced(self) -> Split:
        """Itself, after a note on each tenth."""
        for held in map(list, corpora_in(replace(t, copies=()) for t in self.tenths).values()):
            which = (
                f"{len(held)} transcripts, {held[0].title} to {held[-1].title}" if held[1:] else held[0].title
            )
            _log.warning("%s has no known split, so its last tenth is held out: %s", place_of(held[0]), which)
        return self


def corpora_in(transcripts: Iterable[Transcript]) -> dict[str, dict[Transcript, Transcript]]:
    """Each corpus's recordings, with its own edition of each, which may have given way to another's."""
    corpora: dict[str, dict[Transcript, Transcript]] = defaultdict(dict)
    for transcript in transcripts:
        for edition in transcript.editions:
            corpora[edition.corpus].setdefault(transcript, edition)
    return corpora


def place_of(transcript: Transcript) -> str:
    """What messages call its corpus."""
    return transcript.corpus or f"the corpus of {transcript.path}"


def is_test_transcript(transcript: Transcript) -> bool:
    """Whether Brown's split or the generated one names it, or any copy of it."""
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


def known_tests(corpus: Mapping[Transcript, Transcript]) -> list[Transcript]:
    """Of one of `corpora_in`, the test transcripts of a known split: Brown's, ours or a treebank's own."""
    own = {
        t
        for t, edition in corpus.items()
        if edition.is_annotated and _TREEBANK_TEST.fullmatch(PurePath(edition.path).name.lower())
    }
    return [t for t in corpus if is_test_transcript(t) or (t in own and len(own) < len(corpus))]


def default_split(transcripts: Sequence[Transcript], tenths: bool = True) -> Split:
    """Each corpus's known split. With `tenths`, any other holds out the last tenth of what is annotated."""
    known, last = set[Transcript](), set[Transcript]()
    # A corpus's only annotated transcript is cut in two.
    cuts: dict[Transcript, tuple[Transcript, Transcript]] = {}
    for corpus in corpora_in(transcripts).values():
        annotated = {edition: t for t, edition in corpus.items() if edition.is_annotated}
        if tests := known_tests(corpus):
            known.update(tests)
        elif tenths and len(annotated) > 1:
            last.update(annotated[edition] for edition in last_tenth(list(annotated)))
        elif tenths:
            cuts |= {t: halves for t in annotated.values() if (halves := cut(t))}
    cuts = {t: halves for t, halves in cuts.items() if t not in known and t not in last}
    pieces = [piece for t in transcripts for piece in cuts.get(t, [t])]
    last.update(tenth for _, tenth in cuts.values())
    parts = Split.holding_out(known | last, pieces)
    return replace(parts, tenths=tuple(t for t in parts.test if t in last and t not in known))


def named_tests(transcripts: Sequence[Transcript], test: Sequence[str]) -> set[Transcript]:
    """The transcripts that these globs name, by any copy."""
    globs = [test] if isinstance(test, str) else test
    for glob in globs:
        if not any(_is_called(transcript, [glob]) for transcript in transcripts):
            raise unknown_name("test transcript", glob, dict.fromkeys(t.title for t in transcripts))
    return {transcript for transcript in transcripts if _is_called(transcript, globs)}


def split(corpus: Corpus, test: Sequence[str] = (), needs_test: bool = True) -> Split:
    """Test on the transcripts that the globs in `test` name, or else on the default ones.

    A corpus with no annotation may have none, which is refused if the caller `needs_test`.
    """
    transcripts = corpus.transcripts
    parts = (
        Split.holding_out(named_tests(transcripts, test), transcripts) if test else default_split(transcripts)
    )
    if not parts.test and (annotated := [t for t in transcripts if t.is_annotated]):
        raise LsrlError(
            f"{annotated[0].path}: the only annotated transcript has under {LEAST_SENTENCES} annotated "
            "sentences, too few to hold out a tenth; add another to test on"
        )
    if not parts.test and needs_test:
        raise LsrlError(f"the transcripts have no role labels or trees; {WHERE_ANNOTATED}")
    if not parts.train:
        raise LsrlError(
            "every transcript is a test transcript, so none is left to train on; choose with --test"
        )
    return parts.announced()


def _is_called(transcript: Transcript, globs: Sequence[str]) -> bool:
    return any(matches(edition.path, globs, also=edition.name) for edition in transcript.editions)
