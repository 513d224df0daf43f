"""Which HMM states are nouns, judged from a few seed nouns (the chapter's Algorithm 3)."""

import numpy as np

from lsrl_ppl.errors import unknown_name

MIN_SEED_TOKENS = 4
# The least share of a state's tokens that must be seeds. As printed the rule has none, and a large
# verb state then passes on a few uses of "drink" or "brush".
NOUN_RULES = {"share": 0.02, "printed": 0.0}


def noun_states(seeds: np.ndarray, tokens: np.ndarray, rule: str) -> np.ndarray:
    """Whether each state is a noun state, given how many seed nouns and how many tokens it has."""
    if rule not in NOUN_RULES:
        raise unknown_name("noun rule", rule, NOUN_RULES)
    return (seeds >= MIN_SEED_TOKENS) & (seeds >= NOUN_RULES[rule] * tokens)
