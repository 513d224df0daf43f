"""Scenes from dependency trees, for speech that has no role labels. The learner never sees a tree."""

from lsrl_ppl.models.induction.arguments import Dependent
from lsrl_ppl.models.induction.keys import normalised_key

_ROLES = {
    "subject": "subject",
    "object": "object",
    "iobj": "indirect",
    "oblique": "oblique",
    "adverbial": "oblique",
    "ccomp": "clause",
    "xcomp": "clause",
    "advcl": "clause",
    "negation": "negation",
    "adverb": "adverb",
}


def grammatical_role(argument: Dependent) -> str | None:
    """The argument's function in a plain active clause, so that a passive's subject is an object."""
    return _ROLES.get(normalised_key(argument).relation)
