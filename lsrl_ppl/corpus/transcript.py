"""What reading a corpus gives."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, repeat
from operator import attrgetter

from lsrl_ppl.corpus.hearing import Heard
from lsrl_ppl.corpus.packed import Dialogue, Parses
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.speakers import Speaker
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.display import DataFrame, Result, counted, frame


@dataclass(frozen=True, slots=True)
class BadLine:
    """A bad utterance or label that was skipped."""

    path: str
    line: int
    reason: str


@dataclass(frozen=True, eq=False)
class Transcript:
    """One recording.

    `name` is the file's name in lower case, without extensions (`adam21`). `text` is the speech kept
    for the HMM, and `sentences` are those with gold tags or roles. `age` is the child's, in months.
    `skipped` counts what the filters dropped, by reason, and includes `bad_lines`. `child` and
    `collection` (`brown`) are in lower case, and empty where the file does not say. `copies` are the
    other transcripts of this recording, which were left out in its favour. `turns` counts the
    utterances of each speaker, heard or not. `parses` are the fluent utterances' dependency annotation,
    and `unaligned` those among them whose `%mor` and `%gra` do not fit the words.
    `speakers` names the speaker of each utterance of `text`, if a reader made it. `dialogue` has
    everyone's utterances, if those were asked for.

    `corpus` is the folder or zip that was asked for, and is empty for a loose file. `unique_name` and
    `unique_child` tell the transcript and its child from their namesakes among all that were read with it.
    """

    name: str
    path: str
    checksum: str
    text: Text
    sentences: tuple[Sentence, ...] = ()
    child: str = ""
    age: float | None = None
    skipped: tuple[tuple[str, int], ...] = ()
    bad_lines: tuple[BadLine, ...] = ()
    collection: str = ""
    format: str = ""
    copies: tuple[Transcript, ...] = ()
    heard: Heard = Heard()
    turns: tuple[tuple[Speaker, int], ...] = ()
    parses: Parses = Parses()
    speakers: tuple[str, ...] = ()
    cross_sectional: bool = False
    corpus: str = ""
    unique_name: str = ""
    unique_child: str = ""
    dialogue: Dialogue | None = None
    unaligned: tuple[BadLine, ...] = ()

    @property
    def title(self) -> str:
        """What results call it."""
        return self.unique_name or self.name

    def placed(self, sentence: Sentence) -> Sentence:
        """One of its sentences, knowing its file, child and age."""
        return replace(sentence, file=self.title, child=self.unique_child or self.child, age=self.age)

    def utterances(self) -> Iterator[Sentence]:
        """Its speech, with no annotation."""
        for words, speaker in zip(self.text, chain(self.speakers, repeat("")), strict=False):
            yield Sentence(words, words, speaker=speaker)

    @property
    def has_roles(self) -> bool:
        return self.parses.have_roles or any(sentence.propositions for sentence in self.sentences)

    @property
    def is_annotated(self) -> bool:
        """Whether a learner can be trained or scored on it."""
        return bool(self.parses) or self.has_roles

    @property
    def annotated_text(self) -> Text:
        """The sentences with role labels, or else the speech, which the trees are over."""
        labelled = [sentence.words for sentence in self.sentences if sentence.propositions]
        return Text.of(labelled) if labelled or not self.parses else self.text

    @property
    def language(self) -> str:
        return self.heard.language

    @property
    def editions(self) -> tuple[Transcript, ...]:
        return self, *self.copies

    @cached_property
    def digest(self) -> str:
        """Of what was read from the file, which the encoding and the reader decide as well as its bytes."""
        labelled = [(s.words, s.tags, s.propositions) for s in self.sentences]
        return hashlib.sha256(
            ascii((self.name, self.child, self.age, text_digest(self.text), labelled)).encode()
            + self.parses.packed
        ).hexdigest()


@dataclass(frozen=True, eq=False, repr=False)
class Corpus(Result):
    """Transcripts in a fixed order. `ignored` holds the path and reason of each file passed over."""

    transcripts: tuple[Transcript, ...]
    ignored: tuple[tuple[str, str], ...] = ()

    @property
    def text(self) -> Text:
        return Text.join(transcript.text for transcript in self.transcripts)

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for transcript in self.transcripts for sentence in transcript.sentences]

    @property
    def originals(self) -> dict[str, str]:
        """For the path of each copy that was left out, the path that was kept."""
        return {copy.path: kept.path for kept in self.transcripts for copy in kept.copies}

    @property
    def turns(self) -> list[tuple[Speaker, int]]:
        return [turn for transcript in self.transcripts for turn in transcript.turns]

    @property
    def skipped(self) -> dict[str, int]:
        counts = Counter(reason for _, reason in self.ignored)
        for transcript in self.transcripts:
            counts.update(dict(transcript.skipped))
        return dict(counts.most_common())

    def summary(self) -> DataFrame:
        """For each transcript, the counts that `lsrl corpus` totals. `test` marks the default split."""
        from lsrl_ppl.corpus.recordings.splits import default_split
        from lsrl_ppl.corpus.summary import summary_of

        trained = set(default_split(self.transcripts).train)
        counts = ("utterances", "tokens", "types", "parsed_sentences", "propositions", "simple_sentences")
        rows = (
            (t.title, t.child, t.age, *attrgetter(*counts)(own), t not in trained)
            for t in self.transcripts
            for own in [summary_of(Corpus((t,)))]
        )
        return frame(rows, ("transcript", "child", "age_months", *counts, "test")).astype(
            {"age_months": float}
        )

    def _headline(self) -> str:
        utterances = sum(len(transcript.text) for transcript in self.transcripts)
        return (
            f"Corpus: {counted(len(self.transcripts), 'transcript')}, {counted(utterances, 'utterance')}, "
            f"{counted(len(self.sentences), 'sentence')} with tags or roles"
        )

    def _remarks(self) -> list[str]:
        return [f"Skipped, {reason}: {count:,}" for reason, count in self.skipped.items()]


def text_digest(text: Text) -> str:
    digest = hashlib.sha256(ascii(text.types).encode())
    for array in (text.ids.astype("<i4"), text.offsets.astype("<i8")):
        digest.update(array.tobytes())
    return digest.hexdigest()


def heard_in(transcripts: Iterable[Transcript]) -> Heard:
    """The speakers that were chosen, and the languages, with that of most of the speech first."""
    speakers: set[str] = set()
    tokens: Counter[str] = Counter()
    for transcript in transcripts:
        speakers.update(transcript.heard.speakers)
        tokens[transcript.language] += len(transcript.text.ids)
    languages = [language for language, _ in tokens.most_common()]
    return Heard(tuple(sorted(speakers)), languages[0], tuple(languages[1:])) if tokens else Heard()


def inputs_of(transcripts: Iterable[Transcript]) -> tuple[tuple[str, str], ...]:
    """Each transcript's name and checksum, as saved results record them."""
    return tuple((transcript.name, transcript.checksum) for transcript in transcripts)
