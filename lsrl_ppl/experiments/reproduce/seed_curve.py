"""The chapter's Figure 3: how well noun states find arguments, by the number of seed nouns."""

from collections.abc import Sequence

import numpy as np

from lsrl_ppl.corpus.roles import is_core
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.metrics.roles import scores
from lsrl_ppl.models.learner.nouns import NOUN_RULES, noun_states


class ArgumentsByState:
    """The argument F1 that follows from calling any set of states nouns."""

    def __init__(self, hmm: FittedHmm, sentences: Sequence[Sentence]) -> None:
        text, size = Text.of(sentence.words for sentence in sentences), hmm.layout.states
        state = np.where(hmm.layout.is_content(text), hmm.tag(text), size)
        inside, covers = np.zeros(len(state), bool), []
        for sentence, start in zip(sentences, text.offsets, strict=False):
            for argument in sentence.propositions[0].arguments:
                tokens = start + np.array(argument.tokens)
                inside[tokens] = True
                if is_core(argument.role):
                    covers.append(np.bincount(state[tokens], minlength=size + 1)[:size])
        self.covers = np.array(covers, np.float32).T
        self.tokens, self.inside = (
            np.bincount(some, minlength=size + 1)[:size] for some in (state, state[inside])
        )

    def f1(self, nouns: np.ndarray) -> np.ndarray:
        """For each row of `nouns` [sets, states]."""
        found = (nouns.astype(np.float32) @ self.covers > 0).sum(1)
        return scores(
            np.stack(
                [nouns @ self.inside, nouns @ self.tokens, found, np.full(len(nouns), self.covers.shape[1])],
                1,
            )
        )

    def bound(self) -> float:
        """The best set that adding or removing one state at a time reaches, given the gold arguments."""
        flips = np.eye(len(self.tokens), dtype=bool)
        chosen, best = np.zeros(len(flips), bool), 0.0
        while (tried := self.f1(chosen ^ flips)).max() > best:
            chosen, best = chosen ^ flips[tried.argmax()], float(tried.max())
        return best


def seed_curve(
    hmm: FittedHmm, text: Text, sentences: Sequence[Sentence], seeds: frozenset[str], runs: int, seed: int
) -> list[tuple[str, int, float, float]]:
    """The rule, the number of seeds, and the mean and sd of argument F1 over random choices of so many."""
    arguments, rng, size = ArgumentsByState(hmm, sentences), np.random.default_rng(seed), hmm.layout.states
    state, content = hmm.tag(text), hmm.layout.is_content(text)
    known = [text.types.index(word) for word in sorted(seeds.intersection(text.types))]
    by_seed = np.array([np.bincount(state[content & (text.ids == word)], minlength=size) for word in known])
    growing = np.array([rng.permutation(by_seed).cumsum(0) for _ in range(runs)])
    rows = []
    for rule in NOUN_RULES:
        for count in range(1, len(known) + 1):
            values = arguments.f1(
                noun_states(growing[:, count - 1], np.bincount(state, minlength=size), rule)
            )
            rows.append((rule, count, float(values.mean()), float(values.std())))
    return [*rows, ("best possible states", len(known), arguments.bound(), 0.0)]
