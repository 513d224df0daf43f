"""Scenes from dependency trees, for speech that has no role labels. The learner never sees a tree."""

from lsrl_ppl.corpus.treebanks.treebank import ROOT, DependencyTree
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
_WORDS, _TAGS = ("you", "go"), ("PRON", "VERB")
_TREE = DependencyTree(
    "", "ud", _WORDS, _WORDS, _TAGS, _TAGS, ("_", "_"), (1, ROOT), ("nsubj", "root"), ((), (0,)), (1, 2)
)
# What a model's own function is tried on, to see which files it opens.
EXAMPLE = Dependent(_TREE, 1, 0, False, False)


def grammatical_role(argument: Dependent) -> str | None:
    """The argument's function in a plain active clause, so that a passive's subject is an object."""
    return _ROLES.get(normalised_key(argument).relation)
