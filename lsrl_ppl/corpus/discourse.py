"""Giving each sentence the utterances before it, and deleting arguments that those have already named."""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from lsrl_ppl.corpus.files.limits import MAX_SENTENCE_TOKENS
from lsrl_ppl.corpus.packed import Said
from lsrl_ppl.corpus.readers.chat_words import chat_words
from lsrl_ppl.corpus.readers.collector import Malformed
from lsrl_ppl.corpus.readers.labels import SAME_UTTERANCE, likeness
from lsrl_ppl.corpus.sentence import GoldArgument, MissingArgument, Proposition, Sentence, Words
from lsrl_ppl.corpus.speakers import speaker_of
from lsrl_ppl.corpus.spelling.tokens import is_punctuation, utterance
from lsrl_ppl.corpus.transcript import Transcript
from lsrl_ppl.errors import LsrlError

# An argument may be dropped if it has one of these labels and so few words, and was named so recently.
DROPPED_LABELS = ("A0", "A1", "subject", "object")
DROPPED_WORDS = 3
GIVEN_WITHIN = 3
# How many turns away a parse's own utterance is looked for.
FARTHEST_TURN = 1000


def spoken(text: str | Sequence[str], language: str) -> Words:
    """What can be remembered of an utterance, fluent or not. It is empty if there are no words."""
    try:
        words = chat_words(text, language) if isinstance(text, str) else text
    except Malformed:
        return ()
    # The readers' markers have a space in them.
    said = [word for word in words if " " not in word][-MAX_SENTENCE_TOKENS:]
    return () if all(map(is_punctuation, said)) else tuple(utterance(said))


def remembering(transcript: Transcript, span: int) -> Iterator[Sentence]:
    """Its speech, each utterance with the `span` before it."""
    kept, memory = transcript.utterances(), deque[Words](maxlen=span)
    for said in _dialogue(transcript):
        if said.kept:
            yield replace(next(kept), memory=tuple(memory))
        memory.extend(filter(None, [spoken(said.text, transcript.language)]))


@dataclass(frozen=True)
class Discourse:
    """Sentences remember `span` utterances, and lose each given argument with the chance `drop`."""

    span: int = 0
    drop: float = 0.0
    seed: int = 0

    def of(self, transcript: Transcript, sentences: Iterable[Sentence], parsed: bool) -> Iterable[Sentence]:
        """The annotated sentences, in order. Unless `parsed` from its tiers, they may be off their turns."""
        if not (self.span or self.drop) or not (sentences := list(sentences)):
            return sentences
        dialogue = _dialogue(transcript)
        heard = [spoken(said.text, transcript.language) for said in dialogue]
        # The last place serves a sentence that came before any such turn, and so has the number -1.
        places = [*(turn for turn, said in enumerate(dialogue) if said.heard), 0]
        starts = [places[sentence.turn] for sentence in sentences]
        turns = starts if parsed else _own_turns(sentences, starts, dialogue, heard)
        # By the words, so that a transcript loses the same arguments whatever it is read with.
        rng = np.random.default_rng([self.seed, zlib.crc32(ascii(heard).encode())])
        span = max(self.span, GIVEN_WITHIN * (self.drop > 0))
        for turn, place in sorted((turn, place) for place, turn in enumerate(turns) if turn is not None):
            earlier = filter(None, (heard[at] for at in range(turn - 1, -1, -1)))
            whole = replace(sentences[place], memory=tuple(islice(earlier, span))[::-1])
            spans = [tokens for tokens in _given(whole) if rng.random() < self.drop] if self.drop else []
            sentences[place] = _without(whole, {token for tokens in spans for token in tokens})
            if spans:
                heard[turn] = spoken(sentences[place].words, transcript.language)
        return sentences


def _dialogue(transcript: Transcript) -> list[Said]:
    if transcript.dialogue is None:
        raise LsrlError(
            f"{transcript.path}: memory needs everyone's turns, which were not kept; use read_corpus"
        )
    return list(transcript.dialogue)


def _own_turns(
    sentences: Sequence[Sentence], starts: list[int], dialogue: list[Said], heard: list[Words]
) -> list[int | None]:
    """For each sentence, its speaker's nearest turn that has its words and no other sentence, if any.

    The search `starts` at the turn that the sentence came with, which need have only half of its words.
    """
    turns: list[int | None] = []
    taken: set[int | None] = set()
    for sentence, start in zip(sentences, starts, strict=True):
        near = (start + side * step for step in range(FARTHEST_TURN) for side in (-1, 1))
        own = (
            turn
            for turn in near
            if 0 <= turn < len(heard) and turn not in taken and _may_say(dialogue[turn].speaker, sentence)
            if likeness(sentence.words, heard[turn]) >= (SAME_UTTERANCE if turn != start else 0.5)
        )
        turns.append(next(own, None))
        taken.add(turns[-1])
    return turns


def _may_say(speaker: str, sentence: Sentence) -> bool:
    """A sentence that names no speaker may be either parent's."""
    return speaker == sentence.speaker or (not sentence.speaker and speaker_of(role=speaker).is_parent)


def _given(sentence: Sentence) -> list[tuple[int, ...]]:
    """The spans that may be dropped. One that several predicates share counts once."""
    named = {word for words in sentence.memory[-GIVEN_WITHIN:] for word in words}
    predicates = {token for gold in sentence.propositions for token in gold.predicate}
    return sorted(
        {
            argument.tokens
            for gold in (sentence.predicates if sentence.tags else ())
            for argument in gold.arguments
            if argument.role in DROPPED_LABELS and len(argument.tokens) <= DROPPED_WORDS
            if predicates.isdisjoint(argument.tokens) and sentence.noun_head(argument) is not None
            if (head := sentence.phrase_head(argument)) is not None and sentence.words[head] in named
        }
    )


def _without(sentence: Sentence, dropped: set[int]) -> Sentence:
    """Less these tokens. An argument that has none left is missing."""
    if not dropped:
        return sentence
    kept = [token for token in range(len(sentence.words)) if token not in dropped]
    place = {token: at for at, token in enumerate(kept)}

    def moved(tokens: Iterable[int]) -> tuple[int, ...]:
        return tuple(place[token] for token in tokens if token in place)

    def missing(argument: GoldArgument) -> MissingArgument:
        head = sentence.phrase_head(argument)
        return MissingArgument(argument.role, sentence.words[argument.tokens[-1] if head is None else head])

    def shortened(gold: Proposition) -> Proposition:
        said = (
            GoldArgument(a.role, moved(a.tokens), None if a.head is None else place.get(a.head))
            for a in gold.arguments
            if moved(a.tokens)
        )
        unsaid = (missing(a) for a in gold.arguments if not moved(a.tokens))
        return Proposition(moved(gold.predicate), tuple(said), gold.lemma, tuple(unsaid))

    tokens, words, tags = (
        tuple(column[token] for token in kept) for column in (sentence.tokens, sentence.words, sentence.tags)
    )
    propositions = tuple(map(shortened, sentence.propositions))
    return replace(sentence, tokens=tokens, words=words, tags=tags, propositions=propositions)
