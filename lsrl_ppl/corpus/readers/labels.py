"""Propositions from labelled spans, and whose annotated sentences are kept."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lsrl_ppl.corpus.readers.collector import Collector
from lsrl_ppl.corpus.roles import label_name
from lsrl_ppl.corpus.sentence import GoldArgument, Proposition, Sentence
from lsrl_ppl.corpus.speakers import Speaker
from lsrl_ppl.corpus.spelling.tokens import is_punctuation

# A sentence, and the reason for each label that had to be left out of it.
Labelled = tuple[Sentence, list[str]]
# A parse and a turn that share so much of their words are one utterance.
SAME_UTTERANCE = 0.75


@dataclass(frozen=True)
class Annotation:
    """A labelled sentence, and the speaker and words of the utterance that it is attached to."""

    sentence: Sentence
    faults: list[str]
    line: int
    speaker: Speaker | None
    heard: Sequence[str]
    turn: int


def proposition(lemma: str, spans: Iterable[tuple[str, Iterable[int]]], faults: list[str]) -> Proposition:
    """A proposition from labels and their tokens. `C-A1` continues the last `A1`; `R-A1` is left out."""
    predicate: set[int] = set()
    arguments: list[tuple[str, set[int]]] = []
    latest: dict[str | None, set[int]] = {}
    for label, tokens in spans:
        bare = label[2:] if label[:2].upper() == "C-" else label
        role = label_name(bare)
        if bare.upper() in ("REL", "V"):
            predicate.update(tokens)
        elif label.upper().startswith(("R-", "LINK-")):
            continue
        elif role in latest and bare != label:
            latest[role].update(tokens)
        elif role:
            latest[role] = set(tokens)
            arguments.append((role, latest[role]))
        else:
            faults.append(f"label with the unknown role {label[:20].upper()}")
        if label.upper().startswith("ARGP-"):
            lemma = lemma.removesuffix("-p") + "-p"
    ordered = sorted((tuple(sorted(tokens)), role) for role, tokens in arguments if tokens)
    return Proposition(
        tuple(sorted(predicate)), tuple(GoldArgument(r, tokens) for tokens, r in ordered), lemma
    )


def keep_annotations(annotations: Sequence[Annotation], collector: Collector) -> None:
    """Keep the chosen speakers' sentences.

    The first release labels parents alone, but often on another's turn. The 2018 release labels
    everyone, each on their own turn. So speakers count only in a file whose parses match their turns.
    Elsewhere, a parse that is not on a parent's own turn may be either parent's.
    """
    hears = collector.hearing.hears
    others = [one for one in annotations if not (one.speaker and one.speaker.is_parent)]
    parents = [hears(speaker) for speaker, count in collector.turns.items() if speaker.is_parent and count]
    by_speaker = not (others and parents) or 2 * sum(map(_matches_its_turn, others)) > len(others)
    only = {speaker.name for speaker, count in collector.turns.items() if speaker.is_parent and count}
    for one in annotations:
        is_heard = one.speaker is not None and hears(one.speaker)
        is_own = by_speaker or bool(one.speaker and one.speaker.is_parent and _matches_its_turn(one))
        if (is_heard and is_own) or (not by_speaker and all(parents)):
            possible = {one.speaker.name} if one.speaker and is_own else only
            collector.speaker = min(possible) if len(possible) == 1 else ""
            collector.annotate(one.sentence, one.line, one.faults, one.turn)
        else:
            collector.skipped[f"labelled, but {collector.unheard}"] += 1


def likeness(one: Sequence[str], other: Sequence[str]) -> float:
    """The share of two utterances' words that both have."""
    ones, others = (
        {word for word in words if not is_punctuation(word) and " " not in word} for words in (one, other)
    )
    return len(ones & others) / len(ones | others) if ones or others else 1.0


def _matches_its_turn(annotation: Annotation) -> bool:
    return likeness(annotation.sentence.words, annotation.heard) >= SAME_UTTERANCE
