"""Learner: conditions best-states, unexplained and no-seed-nouns, which ablate superset-hmm-soft."""

import pyro

from lsrl_ppl.models.learner.constraints import hmm_nouns_as_evidence
from lsrl_ppl.models.learner.feedback import explained_roles, label_superset
from lsrl_ppl.models.learner.reading import Reading


def best_states_as_evidence(reading: Reading) -> None:
    pyro.factor("nouns", -1.0 * reading.disagreements(reading.tokens.is_noun))


conditions = {
    "best-states": [label_superset, explained_roles(), best_states_as_evidence],
    "unexplained": [label_superset, hmm_nouns_as_evidence()],
    "no-seed-nouns": [label_superset, explained_roles()],
}
