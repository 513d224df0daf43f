"""How well `%gra` agrees with BabySRL's labels: python benchmarks/tiers.py LABELLED TIERS...

Each of TIERS is a folder of transcripts of the LABELLED speech, with dependency tiers. Arguments are compared
by their head words, and count only under the right verb. Verbs are those other than "be".
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator

import lsrl_ppl as lsrl
from lsrl_ppl.corpus.recordings.duplicates import is_same_recording
from lsrl_ppl.corpus.recordings.splits import is_test_transcript
from lsrl_ppl.corpus.transcript import Transcript
from lsrl_ppl.corpus.treebanks.labelled_trees import with_labels
from lsrl_ppl.corpus.treebanks.layouts import Parsed
from lsrl_ppl.corpus.trees import trees_of
from lsrl_ppl.fitted.run.annotation import Annotator
from lsrl_ppl.models.learner.trees import grammatical_role

PAIRS = {"verb": "V", "subject": "A0", "object": "A1"}


def matched(labelled: Iterable[Transcript], tiers: Iterable[Transcript]) -> Iterator[Parsed]:
    for own in labelled:
        for other in (other for other in tiers if is_same_recording(own, other)):
            verbs = [sentence.of_verbs() for sentence in own.sentences]
            yield from (each for each in with_labels(trees_of(other).parsed, verbs) if each.frames)


def tally(sentences: Iterable[Parsed]) -> Counter[tuple[str, str]]:
    """How often each role from the tree meets each label. Either is empty where the word has none."""
    counts: Counter[tuple[str, str]] = Counter()
    for tree, frames in sentences:
        found, gold = {}, {}
        for proposition in Annotator(grammatical_role, False).from_tree(tree):
            (verb,) = proposition.predicate
            if proposition.is_verb:
                found |= {(verb, verb): "verb"} | {(verb, a.head): a.role for a in proposition.arguments}
        for verb, roles, _ in frames:
            gold |= {(verb, verb): "V"} | {(verb, head): label for head, label in roles}
        counts.update((found.get(key, ""), gold.get(key, "")) for key in found | gold)
    return counts


def cells(counts: Counter[tuple[str, str]]) -> Iterator[str]:
    roles, labels = (Counter(pair[side] for pair in counts.elements()) for side in (0, 1))
    for role, label in PAIRS.items():
        yield f"{counts[role, label] / roles[role]:.2f}, {counts[role, label] / labels[label]:.2f}"
    yield f"{counts['subject', 'A1'] / roles['subject']:.2f}"
    yield f"{sum(counts[role, 'A1'] for role in ('subject', 'clause', 'oblique')) / labels['A1']:.2f}"


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    transcripts = lsrl.corpus(sys.argv[1]).transcripts
    print(
        "| Tiers | Files | Sentences matched | Verb | Subject and A0 | Object and A1 | "
        "Subjects that are A1 | A1 of another function |"
    )
    print("|---" * 8 + "|")
    for folder in sys.argv[2:]:
        parsed = lsrl.corpus(folder).transcripts
        for name, is_test in (("Training", False), ("Test", True)):
            side = [t for t in transcripts if is_test_transcript(t) == is_test]
            pairs = list(matched(side, parsed))
            total = sum(bool(s.of_verbs().predicates) for t in side for s in t.sentences)
            print("|", " | ".join([folder, name, f"{len(pairs):,} of {total:,}", *cells(tally(pairs))]), "|")
