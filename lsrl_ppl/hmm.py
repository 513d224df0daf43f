"""`lsrl hmm`: cluster words with a hidden Markov model."""

from lsrl_ppl.experiments.hmm import fit_hmm as fit
from lsrl_ppl.experiments.hmm import score_hmm as score
from lsrl_ppl.experiments.states import tabulate_states as states

__all__ = ["fit", "score", "states"]
