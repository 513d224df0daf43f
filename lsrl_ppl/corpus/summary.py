"""What a corpus holds, and what was left out of it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.files.sources import Paths
from lsrl_ppl.corpus.hearing import Hearing, Speakers
from lsrl_ppl.corpus.read import read_heard
from lsrl_ppl.corpus.recordings.splits import default_split
from lsrl_ppl.corpus.roles import label_counts
from lsrl_ppl.corpus.speakers import by_role
from lsrl_ppl.corpus.transcript import BadLine, Corpus
from lsrl_ppl.corpus.trees import unaligned_in


@dataclass(frozen=True)
class Summary:
    """`utterances`, `tokens` and `types` count the speech kept for the HMM.

    `propositions` are those of verbs, and `other_propositions` of "be" and prepositions.
    `simple_sentences` have exactly one proposition, with a predicate; `noun_arguments` are theirs.
    `ignored` holds the path and reason of each file passed over, and `problems` the bad lines.
    `originals` gives the file that was kept for each copy among them. `speakers` counts utterances,
    heard or not, and `languages` transcripts. `trees` counts the fluent utterances that have one, and
    `without_tree` those whose dependency annotation does not fit, which are among the `problems`.
    """

    files: int
    transcripts: int
    formats: dict[str, int]
    utterances: int
    tokens: int
    types: int
    parsed_sentences: int
    propositions: int
    other_propositions: int
    simple_sentences: int
    noun_arguments: int
    labels: dict[str, int]
    test_transcripts: tuple[str, ...]
    skipped: dict[str, int]
    problems: tuple[BadLine, ...]
    ignored: tuple[tuple[str, str], ...]
    originals: dict[str, str]
    speakers: dict[str, int]
    languages: dict[str, int]
    trees: int
    without_tree: dict[str, int]


@checked
def summarise(
    paths: Paths,
    *,
    encoding: str = defaults.ENCODING,
    exclude: Iterable[str] = (),
    speakers: Speakers = None,
    language: str | None = None,
) -> Summary:
    """Read a corpus and count what is in it. This is `lsrl corpus`."""
    return summary_of(read_heard(paths, encoding, exclude, Hearing.of(speakers, language)))


def summary_of(corpus: Corpus) -> Summary:
    transcripts, sentences = corpus.transcripts, [sentence.of_verbs() for sentence in corpus.sentences]
    formats = {transcript.path: transcript.format for transcript in transcripts}
    simple = [sentence for sentence in sentences if sentence.is_simple]
    unaligned = [bad for transcript in transcripts for bad in unaligned_in(transcript)]
    return Summary(
        files=len(formats),
        transcripts=len(transcripts),
        formats=dict(Counter(formats.values())),
        utterances=sum(len(transcript.text) for transcript in transcripts),
        tokens=sum(len(transcript.text.ids) for transcript in transcripts),
        types=len(set().union(*(transcript.text.types for transcript in transcripts))),
        parsed_sentences=len(sentences),
        propositions=sum(len(sentence.propositions) for sentence in sentences),
        other_propositions=sum(not p.is_verb for sentence in corpus.sentences for p in sentence.propositions),
        simple_sentences=len(simple),
        noun_arguments=sum(len(sentence.noun_arguments(sentence.propositions[0])) for sentence in simple),
        labels=dict(label_counts(corpus.sentences).most_common()),
        test_transcripts=tuple(t.title for t in default_split(transcripts).test),
        skipped=corpus.skipped,
        problems=(*(bad for transcript in transcripts for bad in transcript.bad_lines), *unaligned),
        trees=sum(len(transcript.parses) for transcript in transcripts) - len(unaligned),
        without_tree=dict(Counter(bad.reason for bad in unaligned).most_common()),
        ignored=corpus.ignored,
        originals=corpus.originals,
        speakers=by_role(corpus.turns),
        languages=dict(Counter(transcript.language for transcript in transcripts).most_common()),
    )
