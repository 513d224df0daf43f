"""Novel-verb tests: made-up verbs between familiar animate nouns, as in experiments with children."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle, islice, permutations

import numpy as np

from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.spelling.tokens import split_words, tokenise
from lsrl_ppl.diagnostics.own_frames import Stimuli
from lsrl_ppl.display import DataFrame, Result, counted, ends, frame
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.over_runs import coverage, intervals_of, sample_of
from lsrl_ppl.fitted.run.predict import Decoder
from lsrl_ppl.fitted.run.store import Learners
from lsrl_ppl.metrics.intervals import Interval, Sample

TEMPLATES = {
    "transitive": "{noun} {verb}s {noun}.",
    "conjoined": "{noun} and {noun} {verb}.",
    "one-noun": "{noun} {verb}s.",
    "ditransitive": "{noun} {verb}s {noun} {noun}.",
    "object-question": "{who} does {noun} {verb}?",
}
NOVEL_VERBS = ("krad", "dax", "gorp", "meek", "pilk", "blick", "tiv", "zog")
NAMES = ("adam", "eve", "sarah", "mommy", "daddy", "mama", "papa", "mom", "dad", "grandma", "grandpa", "baby")
MAX_SENTENCES = 500
# For the condition that is given tags. Two proper nouns in a row would be read as one compound.
NOUN_TAG = "PRP"
# Stands in a pattern for a noun that the learner does not take as an argument.
NO_ROLE = "none"
# A pattern gives the agent's role first and the patient's next, wherever they stand.
NOUN_SLOTS = ("agent", "patient", "noun")
SLOT = re.compile(r"\{\s*([^{}\s]+)\s*\}(\w*)")


@dataclass(frozen=True)
class Response:
    """How a template is read: for each role pattern, commonest first, the sentences that each run gave it."""

    example: str
    samples: dict[str, Sample]

    @property
    def shares(self) -> dict[str, float]:
        return {pattern: float(sample.values.mean()) for pattern, sample in self.samples.items()}

    @property
    def intervals(self) -> dict[str, Interval | None]:
        return intervals_of(self.samples)


class Responses(Result, dict[str, Response]):
    """Each template's response, by name."""

    def summary(self) -> DataFrame:
        """The share of each template's sentences that got each pattern of roles, with its 95% interval."""
        rows = (
            (name, pattern, response.example, response.shares[pattern], *ends(interval))
            for name, response in self.items()
            for pattern, interval in response.intervals.items()
        )
        return frame(rows, ("template", "roles", "example", "share", "low", "high"), ("template", "roles"))

    @property
    def coverage(self) -> str:
        sample = next(sample for response in self.values() for sample in response.samples.values())
        return coverage(len(sample.seeds), len(set(sample.hmms)), "sentences")

    def _headline(self) -> str:
        name, response = next(iter(self.items()))
        pattern, share = next(iter(response.shares.items()))
        return f"Probe of {counted(len(self), 'template')}: {name} is read as {pattern} in {share:.0%}"

    def _remarks(self) -> list[str]:
        return [self.coverage]


ENGLISH_STIMULI = Stimuli(tuple(TEMPLATES.items()), NAMES, NOVEL_VERBS)


def nouns_in(template: str) -> int:
    return sum(slot in NOUN_SLOTS for slot, _ in SLOT.findall(template))


def probe_learners(learners: Learners, stimuli: Stimuli = ENGLISH_STIMULI, seed: int = 0) -> Responses:
    templates, nouns = dict(stimuli.templates), stimuli.nouns
    if not templates:
        raise LsrlError(
            "no training sentence has a verb with both an agent and a patient, "
            "so there is no frame to probe with; `lsrl probe` takes yours with --templates"
        )
    vocabularies = [trained.classes.hmm.layout.index for trained in learners.trained]
    heard = learners.trained[0].words
    familiar = [noun for noun in nouns if noun in heard] if nouns == NAMES else list(nouns)
    # A child who hears few names in labelled sentences still knows others from the rest of its input.
    if len(familiar) < 3:
        familiar += [noun for noun in nouns if noun not in familiar and noun in vocabularies[0]][
            : 3 - len(familiar)
        ]
    if not any(noun in heard or noun in vocabularies[0] for noun in familiar):
        raise LsrlError(
            f"the learner has heard none of the nouns {', '.join(nouns[:12])}; "
            "give familiar ones with --nouns"
        )
    novel = (verb for verb in stimuli.verbs if all(verb not in known for known in (heard, *vocabularies)))
    verbs = list(islice(novel, len(NOVEL_VERBS))) or ["zzkrad"]
    responses = Responses()
    for name, template in templates.items():
        items = _sentences(name, template, familiar, verbs, seed, learners.language)
        sentences = [sentence for sentence, _ in items]
        readings, decoder = [], {}
        for trained in learners.trained:
            if trained.classes not in decoder:
                decoder[trained.classes] = Decoder.of(
                    learners.assumptions, trained.classes, trained.names, sentences
                )
            roles = [
                {guess.token: guess.role for guess in found.arguments}
                for found in decoder[trained.classes].single(trained)
            ]
            readings.append(
                [
                    "-".join(given.get(slot, NO_ROLE) for slot in slots)
                    for given, (_, slots) in zip(roles, items, strict=True)
                ]
            )
        table = np.array(readings).T
        samples = {
            pattern: sample_of((table == pattern).astype(float), learners.trained)
            for pattern, _ in Counter(chain.from_iterable(readings)).most_common()
        }
        responses[name] = Response(" ".join(sentences[0].tokens), samples)
    return responses


def _sentences(
    name: str, template: str, nouns: Sequence[str], verbs: Sequence[str], seed: int, language: str
) -> list[tuple[Sentence, list[int]]]:
    """Sentences of the template, each with the positions of its nouns."""
    needed = nouns_in(template)
    if needed > len(nouns):
        raise LsrlError(
            f"template '{name}' needs {needed} familiar nouns, "
            f"and there are {len(nouns)}; give more with --nouns"
        )
    orders = list(islice(permutations(nouns[:12], needed), 12**4))
    if len(orders) > MAX_SENTENCES:
        orders = [
            orders[index] for index in np.random.default_rng(seed).permutation(len(orders))[:MAX_SENTENCES]
        ]
    items = []
    for order, verb in zip(orders, islice(cycle(verbs), seed % len(verbs), None), strict=False):
        fillers, text, end, slots = iter(order), "", 0, {}
        for match in SLOT.finditer(template):
            text += template[end : match.start()]
            slots[len(split_words(text, language))] = match[1]
            text += (
                verb if match[1] == "verb" else next(fillers) if match[1] in NOUN_SLOTS else match[1]
            ) + match[2]
            end = match.end()
        tags = {place: "VB" if slot == "verb" else NOUN_TAG for place, slot in slots.items()}
        sentence = tokenise(text + template[end:], language)
        sentence = replace(sentence, tags=tuple(tags.get(place, "X") for place in range(len(sentence.words))))
        ranks = {
            place: {"agent": 0, "patient": 1}.get(slot, 2) for place, slot in slots.items() if slot != "verb"
        }
        items.append((sentence, sorted(ranks, key=ranks.__getitem__)))
    return items
