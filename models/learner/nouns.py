"""Which HMM states are nouns, judged from a few seed nouns (the chapter's Algorithm 3)."""

import numpy as np

from lsrl_ppl.errors import unknown_name

MIN_SEED_TOKENS = 4
# The least share of a state's tokens that must be seeds. As printed the rule has none, and a large
# verb state then passes on a few uses of "drink" or "brush".
NOUN_RULES = {"share": 0.02, "printed": 0.0}


def noun_states(
    state: np.ndarray, is_seed: np.ndarray, is_content: np.ndarray, states: int, rule: str
) -> np.ndarray:
    """Whether each state is a noun state, given each token's state and kind: [states]."""
    if rule not in NOUN_RULES:
        raise unknown_name("noun rule", rule, NOUN_RULES)
    seeds = np.bincount(state[is_seed & is_content], minlength=states)
    return (seeds >= MIN_SEED_TOKENS) & (seeds >= NOUN_RULES[rule] * np.bincount(state, minlength=states))
