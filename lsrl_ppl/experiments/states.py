"""`lsrl hmm states`"""

from pathlib import Path

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.wordlists import WordList
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.hmm.result import FittedHmm, load_hmm
from lsrl_ppl.fitted.hmm.states import State, states_of


def describe_states(
    hmm: str | Path | FittedHmm,
    *,
    seed_nouns: WordList | None = None,
    noun_rule: str = "share",
    encoding: str = "utf-8",
) -> list[State]:
    """Each state, with noun status judged from the HMM's own text."""
    seed_nouns = wordlists.bound(seed_nouns, encoding)
    fitted, seeds = load_hmm(hmm), wordlists.seed_nouns(seed_nouns)
    if seed_nouns is not None and seeds.isdisjoint(fitted.layout.index):
        raise LsrlError(f"{seed_nouns}: none of these seed nouns is in the HMM's vocabulary")
    return states_of(fitted, seeds, noun_rule)
