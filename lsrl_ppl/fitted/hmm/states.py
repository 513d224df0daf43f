"""What each HMM state stands for."""

import logging
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from lsrl_ppl import defaults
from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.wordlists import WordList
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.models.hmm.layout import CLOSED_CLASSES
from lsrl_ppl.models.learner.nouns import noun_states

TOP_WORDS = 8
NO_SEEDS = "This HMM's speech is not English, so no state is marked as a noun without --seed-nouns."
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Emission:
    """A word's probability in a state, with its 95% interval under the posterior. EM gives none."""

    word: str
    probability: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class State:
    """`tokens` is its expected count in the HMM's text, and `share` its part of all tokens."""

    state: int
    block: str
    tokens: float
    share: float
    is_noun: bool
    words: tuple[Emission, ...]


def seeds_for(
    hmm: FittedHmm, seed_nouns: WordList | None, encoding: str = defaults.ENCODING
) -> frozenset[str]:
    """The user's, or else ours if the HMM knows English, or else none."""
    if seed_nouns is None and not hmm.knows_english:
        _log.warning(NO_SEEDS)
        return frozenset()
    seed_nouns = wordlists.bound(seed_nouns, encoding)
    seeds = wordlists.seed_nouns(seed_nouns, hmm.heard.language)
    if seed_nouns is not None and seeds.isdisjoint(hmm.layout.index):
        raise LsrlError(f"{seed_nouns}: none of these seed nouns is in the HMM's vocabulary")
    return seeds


def states_of(hmm: FittedHmm, seeds: frozenset[str], noun_rule: str = defaults.NOUN_RULE) -> list[State]:
    layout, estimate = hmm.layout, hmm.estimate
    total = sum(float(counts.sum()) for counts in estimate.counts)
    states: list[State] = []
    for number, block in enumerate(layout.blocks):
        counts, mean = estimate.counts[number].numpy(), estimate.mean.emissions[number].numpy()
        is_seed = np.array([word in seeds and block.name not in CLOSED_CLASSES for word in block.words])
        tokens = counts.sum(1)
        nouns = noun_states(counts[:, is_seed].sum(1), tokens, noun_rule)
        top = np.argsort(-mean, axis=1, kind="stable")[:, :TOP_WORDS]
        bounds = intervals(hmm, 2 + number, top)
        for row in range(block.states):
            words = tuple(
                Emission(
                    block.words[word],
                    float(mean[row, word]),
                    None if bounds is None else tuple(bounds[row, rank].tolist()),
                )
                for rank, word in enumerate(top[row])
                if counts[row, word] >= 0.5
            )
            size = float(tokens[row]), float(tokens[row] / total)
            states.append(State(len(states), block.name, *size, bool(nouns[row]), words))
    return states


def intervals(hmm: FittedHmm, place: int, columns: np.ndarray) -> np.ndarray | None:
    """95% intervals of the given columns of each row of a parameter: [rows, columns, 2]."""
    estimate = hmm.estimate
    mean = np.take_along_axis(list(estimate.mean)[place].double().numpy(), columns, 1)[..., None]
    if place in estimate.totals:
        total = estimate.totals[place].double().numpy()[:, None, None]
        return betaincinv(mean * total, np.maximum((1 - mean) * total, 1e-9), [0.025, 0.975])
    if place in estimate.spreads:
        spread = np.take_along_axis(estimate.spreads[place].numpy(), columns, 1)[..., None]
        return np.minimum(mean * np.exp(spread * [-1.96, 1.96] - spread**2 / 2), 1)
    return None
