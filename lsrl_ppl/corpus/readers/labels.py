"""Role names, and which of a corpus's annotations are input to the learner."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from lsrl_ppl.corpus.readers.collector import Collector
from lsrl_ppl.corpus.sentence import ROLES, GoldArgument, Proposition, Sentence
from lsrl_ppl.corpus.tokens import is_punctuation

# A sentence, and the reason for each label that had to be left out of it.
Labelled = tuple[Sentence, list[str]]

_CORE = re.compile(r"(?:ARG(?:RG|-A|A|-)?|A)(\d)(?:-.*)?")
_MODIFIER = re.compile(r"(?:ARGM|ARG|AM)-([A-Z]{3})(?:-.*)?")
_RESPELLED = {"PPR": "PRP", "REC": "RCL"}


@dataclass(frozen=True)
class Annotation:
    """A labelled sentence, and the speaker and words of the utterance that it is attached to."""

    sentence: Sentence
    faults: list[str]
    line: int
    by_parent: bool
    heard: Sequence[str]


@lru_cache(maxsize=256)
def role_name(label: str) -> str | None:
    """The chapter's name for a PropBank or CoNLL role, mistyped or not. None if it has none."""
    label = label.upper()
    if core := _CORE.fullmatch(label):
        label = f"A{core[1]}"
    elif modifier := _MODIFIER.fullmatch(label):
        label = f"AM-{_RESPELLED.get(modifier[1], modifier[1])}"
    return label if label in ROLES else None


def proposition(lemma: str, spans: Iterable[tuple[str, Iterable[int]]], faults: list[str]) -> Proposition:
    """A proposition from labels and their tokens. `C-A1` continues the last `A1`; `R-A1` is left out."""
    predicate: set[int] = set()
    arguments: list[tuple[str, set[int]]] = []
    latest: dict[str | None, set[int]] = {}
    for label, tokens in spans:
        label = label.upper()
        bare = label.removeprefix("C-")
        role = role_name(bare)
        if bare in ("REL", "V"):
            predicate.update(tokens)
        elif label.startswith("ARGP-"):
            lemma = lemma.removesuffix("-p") + "-p"
        elif role in latest and bare != label:
            latest[role].update(tokens)
        elif role:
            latest[role] = set(tokens)
            arguments.append((role, latest[role]))
        elif not label.startswith(("R-", "LINK-")):
            faults.append(f"label with the unknown role {label[:20]}")
    ordered = sorted((tuple(sorted(tokens)), role) for role, tokens in arguments if tokens)
    return Proposition(
        tuple(sorted(predicate)), tuple(GoldArgument(r, tokens) for tokens, r in ordered), lemma
    )


def keep_annotations(annotations: Sequence[Annotation], collector: Collector) -> None:
    """Keep the parents' sentences, with the propositions of the kind that the chapter annotates.

    The first release labels parents alone, but often on another's turn. The 2018 release labels
    everyone, each on their own turn. So speakers count only in a file whose parses match their turns.
    """
    others = [annotation for annotation in annotations if not annotation.by_parent]
    by_speaker = 2 * sum(map(_matches_its_turn, others)) > len(others)
    for annotation in annotations:
        sentence = annotation.sentence
        if by_speaker and not annotation.by_parent:
            collector.skipped["labelled, but not a parent"] += 1
            continue
        verbs = tuple(p for p in sentence.propositions if p.lemma != "be" and not p.lemma.endswith("-p"))
        if len(verbs) < len(sentence.propositions):
            collector.skipped["proposition of 'be' or a preposition"] += len(sentence.propositions) - len(
                verbs
            )
        collector.annotate(replace(sentence, propositions=verbs), annotation.line, annotation.faults)


def _matches_its_turn(annotation: Annotation) -> bool:
    parsed, heard = (
        {word for word in words if not is_punctuation(word) and " " not in word}
        for words in (annotation.sentence.words, annotation.heard)
    )
    return len(parsed & heard) >= 0.75 * len(parsed | heard)
