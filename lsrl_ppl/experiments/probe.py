"""Novel-verb tests: made-up verbs between familiar animate nouns, as in experiments with children."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice, permutations
from pathlib import Path

import numpy as np

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.sources import read_text
from lsrl_ppl.corpus.tokens import split_words, tokenise
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.predict import Unread
from lsrl_ppl.experiments.run import Run
from lsrl_ppl.experiments.saved_run import Learners, load_learners
from lsrl_ppl.metrics.bootstrap import bootstrap, interval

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

_SLOT = re.compile(r"\{\s*([^{}\s]+)\s*\}(\w*)")


@dataclass(frozen=True)
class Response:
    """How a template is read. `by_run[run, i]` is the share of sentences given `patterns[i]`."""

    example: str
    patterns: tuple[str, ...]
    by_run: np.ndarray

    @property
    def shares(self) -> dict[str, float]:
        return dict(zip(self.patterns, self.by_run.mean(0).tolist(), strict=True))

    def intervals(self, seed: int = 0) -> dict[str, tuple[float, float]]:
        """95% bootstrap intervals of the mean over runs."""
        draws = bootstrap(self.by_run, lambda totals: totals / len(self.by_run), seed)
        return dict(zip(self.patterns, map(interval, draws.T), strict=True))


def probe(
    run: str | Path | Run,
    *,
    templates: str | Path | None = None,
    nouns: str | Path | None = None,
    trust_model: bool = False,
    encoding: str = "utf-8",
) -> dict[str, Response]:
    """Each template's role patterns. Every order of the nouns is tried, so that no word's bias decides."""
    chosen = TEMPLATES | (read_templates(templates, encoding) if templates else {})
    words = NAMES if nouns is None else sorted(wordlists.animate_nouns(nouns, encoding))
    return probe_learners(load_learners(run, trust_model), chosen, words)


def probe_learners(
    learners: Learners, templates: Mapping[str, str] = TEMPLATES, nouns: Sequence[str] = NAMES
) -> dict[str, Response]:
    vocabularies = [trained.lexicon.hmm.layout.index for trained in learners.trained]
    heard = learners.trained[0].verbs.words
    familiar = [noun for noun in nouns if noun in heard] if nouns is NAMES else list(nouns)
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
    verbs = [verb for verb in NOVEL_VERBS if all(verb not in known for known in (heard, *vocabularies))] or [
        "zzkrad"
    ]
    responses = {}
    for name, template in templates.items():
        items = _sentences(name, template, familiar, verbs)
        sentences = [sentence for sentence, _ in items]
        counts, unread = [], {}
        for trained in learners.trained:
            if trained.lexicon not in unread:
                unread[trained.lexicon] = Unread(
                    learners.assumptions, trained.lexicon, trained.names, sentences
                )
            roles = [
                {guess.token: guess.role for guess in found.arguments}
                for found in unread[trained.lexicon].single(trained)
            ]
            counts.append(
                Counter(
                    "-".join(given.get(slot, NO_ROLE) for slot in slots)
                    for given, (_, slots) in zip(roles, items, strict=True)
                )
            )
        patterns = tuple(pattern for pattern, _ in sum(counts, Counter()).most_common())
        by_run = np.array([[count[pattern] for pattern in patterns] for count in counts]) / len(items)
        responses[name] = Response(" ".join(sentences[0].tokens), patterns, by_run)
    return responses


def read_templates(path: str | Path, encoding: str = "utf-8") -> dict[str, str]:
    """Lines of `name: sentence`, with `{noun}` and `{verb}` slots.

    Any other word in braces is reported too.
    """
    templates: dict[str, str] = {}
    for number, line in enumerate(read_text(path, encoding).lower().split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        name, _, template = (part.strip() for part in line.partition(":"))
        slots = [slot for slot, _ in _SLOT.findall(template)]
        if not name or slots.count("verb") != 1 or len(slots) < 2 or set(_SLOT.sub("", template)) & set("{}"):
            example = "passive: {noun} is {verb}ed by {noun}."
            raise LsrlError(
                f"{path}, line {number}: a template needs a name, "
                f"one {{verb}} and a {{noun}}, as in '{example}'"
            )
        if name in templates or name in TEMPLATES:
            raise LsrlError(f"{path}, line {number}: there is already a template called '{name}'")
        if len(slots) > 5 or len(split_words(template)) > 20:
            raise LsrlError(f"{path}, line {number}: a template can have at most four nouns and twenty words")
        templates[name] = template
    if not templates:
        raise LsrlError(f"{path}: no templates")
    return templates


def _sentences(
    name: str, template: str, nouns: Sequence[str], verbs: Sequence[str]
) -> list[tuple[Sentence, list[int]]]:
    """Sentences of the template, each with the positions of its nouns."""
    needed = sum(slot == "noun" for slot, _ in _SLOT.findall(template))
    if needed > len(nouns):
        raise LsrlError(
            f"template '{name}' needs {needed} familiar nouns, "
            f"and there are {len(nouns)}; give more with --nouns"
        )
    orders = list(islice(permutations(nouns[:12], needed), 12**4))
    if len(orders) > MAX_SENTENCES:
        orders = [
            orders[index] for index in np.random.default_rng(0).permutation(len(orders))[:MAX_SENTENCES]
        ]
    items = []
    for order, verb in zip(orders, cycle(verbs)):
        fillers, text, end, tags = iter(order), "", 0, {}
        for match in _SLOT.finditer(template):
            text += template[end : match.start()]
            tags[len(split_words(text))] = "VB" if match[1] == "verb" else NOUN_TAG
            text += (
                verb if match[1] == "verb" else next(fillers) if match[1] == "noun" else match[1]
            ) + match[2]
            end = match.end()
        sentence = tokenise(text + template[end:])
        sentence = replace(sentence, tags=tuple(tags.get(place, "X") for place in range(len(sentence.words))))
        items.append((sentence, [place for place, tag in tags.items() if tag == NOUN_TAG]))
    return items
