"""Frames, nouns and made-up verbs for a novel-verb test, in a run's own words and word order."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.lists.own_lists import MIN_FUNCTION_SHARE
from lsrl_ppl.corpus.roles import Roles, label_counts
from lsrl_ppl.corpus.sentence import NOUN_TAGS, GoldArgument, Sentence
from lsrl_ppl.corpus.spelling.languages import ENGLISH

_log = logging.getLogger(__name__)

NOUNS = 8
VERBS = 12
# Some languages mark only some objects, such as those that are definite or human.
MIN_PATIENTS_MARKED = 0.03
MIN_AGENTS_MARKED = 0.5
_MARKER_TAGS = ("ADP", "PART", "IN", "TO")
_CONJUNCTION_TAGS = ("CCONJ", "CONJ", "CC")


@dataclass(frozen=True)
class Stimuli:
    """Each template under its name, and the words for its slots, the best first."""

    templates: tuple[tuple[str, str], ...]
    nouns: tuple[str, ...]
    verbs: tuple[str, ...]

    def announced(self, place: str = "") -> Stimuli:
        lines = [*self.templates, ("nouns", " ".join(self.nouns)), ("verbs", " ".join(self.verbs))]
        listed = "\n".join(f"  {name}: {text}" for name, text in lines)
        _log.warning("Probes from the training sentences%s:\n%s", f" of {place}" * bool(place), listed)
        return self


class _Use(NamedTuple):
    """A verb with an agent and a patient, either of which may be missing. `heads` has the slots' words."""

    sentence: Sentence
    heads: dict[str, int]
    arguments: dict[str, GoldArgument]

    def tag(self, slot: str) -> str:
        return self.sentence.tags[self.heads[slot]]

    def word(self, slot: str) -> str:
        return self.sentence.words[self.heads[slot]]

    def has_noun(self, slot: str) -> bool:
        """Pronouns and clitics often have places and cases of their own."""
        return slot in self.heads and self.tag(slot).startswith("NN")

    def phrase(self, slot: str) -> str:
        """The slot, with the adposition or particle that opens or closes its phrase."""
        (first, *_), last = self.arguments[slot].tokens, self.arguments[slot].tokens[-1]
        for place, form in ((first, "{word} {slot}"), (last, "{slot} {word}")):
            if self.sentence.tags[place] in _MARKER_TAGS:
                return form.format(word=self.sentence.words[place], slot=f"{{{slot}}}")
        return f"{{{slot}}}"


def is_english(training: Sequence[Sentence], language: str) -> bool:
    """Treebanks often name no language, so theirs is English only with English's function words."""
    if language != ENGLISH:
        return False
    if all(a.head is None for s in training for p in s.propositions for a in p.arguments):
        return True
    ours, words = wordlists.function_words(), [word for sentence in training for word in sentence.words]
    return sum(map(ours.__contains__, words)) >= MIN_FUNCTION_SHARE * len(words)


def own_stimuli(training: Sequence[Sentence], roles: Roles) -> Stimuli:
    """It has no templates if no verb has both an agent and a patient."""
    commonest = (role for role, _ in label_counts(training).most_common(2))
    pair = [roles[number] for number in roles.agent_and_patient] or commonest
    uses = list(_uses(training, dict(zip(pair, ("agent", "patient"), strict=False))))
    return Stimuli(tuple(_templates(uses, training)), _nouns(uses), _verbs(uses, training))


def _uses(training: Iterable[Sentence], slot_of: dict[str, str]) -> Iterator[_Use]:
    for sentence in training:
        for proposition in sentence.of_verbs().predicates:
            heads, arguments = {"verb": proposition.predicate[0]}, {}
            for argument in proposition.arguments:
                head = sentence.phrase_head(argument)
                if argument.role in slot_of and head is not None and sentence.tags[head] in NOUN_TAGS:
                    heads[slot_of[argument.role]], arguments[slot_of[argument.role]] = head, argument
            yield _Use(sentence, heads, arguments)


def _templates(uses: Sequence[_Use], training: Sequence[Sentence]) -> Iterator[tuple[str, str]]:
    both = [use for use in uses if len(use.heads) == 3]
    both = [use for use in both if use.has_noun("agent") and use.has_noun("patient")] or both
    if not both:
        return
    order = _commonest(tuple(sorted(use.heads, key=use.heads.__getitem__)) for use in both)[0]
    swapped = [{"agent": "patient", "patient": "agent"}.get(slot, slot) for slot in order]
    bare = {slot: f"{{{slot}}}" for slot in order}
    marked = bare | {
        "agent": _phrase(uses, "agent", MIN_AGENTS_MARKED),
        "patient": _phrase(uses, "patient", MIN_PATIENTS_MARKED),
    }

    def spelled(slots: Iterable[str], phrases: dict[str, str]) -> str:
        return " ".join(filter(None, map(phrases.get, slots))) + "."

    yield "transitive", spelled(order, marked)
    if marked != bare:
        yield "unmarked", spelled(order, bare)
        yield "swapped", spelled(swapped, marked)
    alone = marked | {"patient": ""}
    tagged = (pair for sentence in training for pair in zip(sentence.words, sentence.tags, strict=True))
    for conjunction in _commonest(word for word, tag in tagged if tag in _CONJUNCTION_TAGS)[:1]:
        nouns = marked["agent"].format(agent=f"{{noun}} {conjunction} {{noun}}")
        yield "conjoined", spelled(order, alone | {"agent": nouns})
    yield "one-noun", spelled(order, alone)


def _phrase(uses: Sequence[_Use], slot: str, least_share: float) -> str:
    """The slot with its commonest marker, if enough of its nouns have that."""
    bare, phrases = f"{{{slot}}}", [use.phrase(slot) for use in uses if use.has_noun(slot)]
    marked = _commonest(phrase for phrase in phrases if phrase != bare)[:1]
    return next((phrase for phrase in marked if phrases.count(phrase) >= least_share * len(phrases)), bare)


def _nouns(uses: Sequence[_Use]) -> tuple[str, ...]:
    """Names come first, since they need no article and can be either participant."""
    heard = [(use.tag(slot), use.word(slot)) for use in uses for slot in use.arguments if use.has_noun(slot)]
    names = _commonest(word for tag, word in heard if tag == "NNP")
    return tuple(dict.fromkeys([*names, *_commonest(word for _, word in heard)]))[:NOUNS]


def _verbs(uses: Sequence[_Use], training: Sequence[Sentence]) -> tuple[str, ...]:
    """The start of one common verb with the ending of another. None starts like a word that was heard."""
    with_noun = [use for use in uses if use.has_noun("agent") and "patient" in use.heads] or uses
    common = _commonest(use.word("verb") for use in with_noun)[: 4 * VERBS]
    starts = {word[:3] for sentence in training for word in sentence.words}
    verbs: dict[str, str] = {}
    for ending, start in product(common, repeat=2):
        verb = start[:2] + ending[-3:]
        if ending not in verbs and verb[:3] not in starts:
            verbs[ending] = verb
            starts.add(verb[:3])
    return tuple(verbs.values())[:VERBS]


def _commonest[Item: (str, tuple[str, ...])](items: Iterable[Item]) -> list[Item]:
    counts = Counter(items)
    return sorted(counts, key=lambda item: (-counts[item], item))
