"""`lsrl hmm states`"""

from pathlib import Path

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.wordlists import WordList
from lsrl_ppl.display import DataFrame
from lsrl_ppl.fitted.hmm.result import FittedHmm, load_hmm
from lsrl_ppl.fitted.hmm.states import State, seeds_for, states_of


def describe_states(
    hmm: str | Path | FittedHmm,
    *,
    seed_nouns: WordList | None = None,
    noun_rule: str = defaults.NOUN_RULE,
    encoding: str = defaults.ENCODING,
) -> list[State]:
    """Each state, with noun status judged from the HMM's own text."""
    fitted = load_hmm(hmm)
    return states_of(fitted, seeds_for(fitted, seed_nouns, encoding), noun_rule)


@checked
def tabulate_states(
    hmm: str | Path | FittedHmm,
    *,
    seed_nouns: WordList | None = None,
    noun_rule: str = defaults.NOUN_RULE,
    encoding: str = defaults.ENCODING,
) -> DataFrame:
    """An HMM's states, their commonest words, and which the seed nouns mark as nouns."""
    return load_hmm(hmm).states(seed_nouns=seed_nouns, noun_rule=noun_rule, encoding=encoding)
