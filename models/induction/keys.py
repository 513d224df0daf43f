"""Argument keys: syntactic signatures, each meant to stand for one role of a given verb."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from lsrl_ppl.corpus.treebanks.treebank import DependencyTree, main_type
from lsrl_ppl.models.induction import conll2009
from lsrl_ppl.models.induction.arguments import COMPLEMENTS, OBJECTS, SUBJECTS, Dependent, is_relative

_BARE = frozenset({"obl:tmod", "nmod:tmod", "obl:npmod", "nmod:npmod", "obl:unmarked"})
_FUNCTIONS = {
    **dict.fromkeys(SUBJECTS, "subject"),
    **dict.fromkeys(OBJECTS, "object"),
    **dict.fromkeys(("obl", "nmod"), "oblique"),
    **dict.fromkeys(("obl:agent", "nmod:agent"), "agent"),
    **dict.fromkeys(_BARE, "adverbial"),
    **dict.fromkeys(("discourse", "vocative", "cc"), "discourse"),
    "advmod": "adverb",
    "auxpass": "aux",
    "neg": "negation",
}
# UD 1 has no relation for the agent of a passive.
_AGENT_MARKERS = {"by", "von", "par", "por", "da", "door", "av"}


class Key(NamedTuple):
    """`word` is a preposition, a case or an adverb. Any field but `relation` may be empty."""

    relation: str
    word: str = ""
    voice: str = ""
    side: str = ""

    def __str__(self) -> str:
        return ":".join(filter(None, (self.voice, self.side, self.relation, self.word)))


def syntax_key(argument: Dependent) -> Key:
    return Key(argument.relation)


def plain_key(argument: Dependent) -> Key:
    """The key of the slides: voice, side, relation and preposition."""
    voice = "passive" if argument.passive else "active"
    return Key(argument.relation, argument.preposition, voice, argument.side)


def normalised_key(argument: Dependent) -> Key:
    """The argument's function in a plain active clause, with its preposition or its adverb."""
    tree, verb, _, passive, adverbial = argument
    function, word = _in_2009(argument) if tree.scheme == "conll2009" else _in_ud(argument)
    if function == "agent" or (passive and function == "oblique" and word in _AGENT_MARKERS):
        return Key("subject")
    if function == "subject" and passive:
        # In "she was given a book", the object's place is taken.
        return Key("object" if tree.child(verb, *OBJECTS, "ccomp") is None else "iobj")
    if function == "oblique" and (adverbial or tree.tags[argument.head] == "NUM"):
        return Key("adverbial")
    return Key(function, word)


def adverbial_nouns(trees: Iterable[DependencyTree]) -> frozenset[str]:
    """The nouns that are bare adverbials at least twice, and in a tenth of their uses."""
    uses: Counter[str] = Counter()
    bare: Counter[str] = Counter()
    for tree in trees:
        uses.update(tree.lemmas)
        for token, relation in enumerate(tree.relations):
            if relation in _BARE and tree.tags[token] in ("NOUN", "PROPN"):
                bare[tree.lemmas[token]] += 1
    return frozenset(noun for noun, count in bare.items() if count >= max(2, uses[noun] / 10))


def _in_ud(argument: Dependent) -> tuple[str, str]:
    tree, verb, token = argument[:3]
    if tree.heads[token] == verb:
        return _own_function(argument)
    if tree.heads[verb] == token and main_type(tree.relations[verb]) in ("cop", "aux", "auxpass"):
        return "object", ""
    path = tree.path_up(verb)
    if token in path:
        return _gap(argument, path[: path.index(token)])
    function, word = _own_function(argument)
    # A noun that another verb governs is this verb's understood subject, unless it has one.
    if function in ("subject", "object", "iobj", "agent") and tree.heads[token] in path:
        shared = (
            function == "object" and tree.relations[verb] == "conj" and tree.heads[verb] == tree.heads[token]
        )
        return "object" if shared or tree.child(verb, *SUBJECTS) is not None else "subject", ""
    return function, word


def _own_function(argument: Dependent) -> tuple[str, str]:
    tree, token = argument.tree, argument.token
    relation, features = argument.relation, tree.features[token]
    function = _FUNCTIONS.get(relation) or _FUNCTIONS.get(main_type(relation)) or main_type(relation)
    if function == "expl":
        return "subject" if argument.side == "left" and "Reflex" not in features else function, ""
    if function == "adverb" and tree.child(token, *_BARE) is not None:
        return "adverbial", ""
    if function == "adverb":
        return ("negation", "") if "=Neg" in features else (function, tree.lemmas[token])
    if function == "oblique":
        return function, argument.preposition or features.partition("Case=")[2].partition("|")[0]
    return function, argument.preposition or _question_adverb(tree, token) if function == "advcl" else ""


def _question_adverb(tree: DependencyTree, clause: int) -> str:
    """A word like "when", which introduces a clause as a subordinator does."""
    for child in tree.children[clause]:
        if tree.relations[child] == "advmod" and (
            "PronType=Int" in tree.features[child] or is_relative(tree, child)
        ):
            return tree.lemmas[child]
    return ""


def _gap(argument: Dependent, clause: list[int]) -> tuple[str, str]:
    """The function of a noun inside the clause that modifies it; `clause` runs up from the verb."""
    tree, verb = argument.tree, argument.predicate
    for child in tree.children[verb]:
        if tree.tags[child] == "ADP" and tree.relations[child] in ("obl", "nmod"):
            return "oblique", tree.lemmas[child]
    for child in tree.children[verb]:
        if is_relative(tree, child) and tree.relations[child] != "mark":
            return _own_function(argument._replace(token=child))
    for link in clause:
        subject = tree.child(link, *SUBJECTS)
        if subject is not None and not is_relative(tree, subject):
            break
    else:
        infinitive = "VerbForm=Inf" in tree.features[verb] and len(clause) == 1
        if not infinitive or tree.child(verb, *COMPLEMENTS) is not None:
            return "subject", ""
    taken = argument.passive or tree.child(verb, *OBJECTS) is not None
    return "oblique" if taken or argument.adverbial else "object", ""


def _in_2009(argument: Dependent) -> tuple[str, str]:
    tree, verb, token = argument[:3]
    if tree.tags[token].startswith(("MD", "VM")):
        return "aux", ""
    if tree.lemmas[token] in ("not", "n't", "never"):
        return "negation", ""
    function = conll2009.FUNCTIONS.get(argument.relation)
    if tree.heads[token] != verb and (function == "object" or token in tree.path_up(verb)):
        return "subject" if tree.child(verb, "SBJ", "SB") is None else "object", ""
    return (function, "") if function else (argument.relation, argument.preposition)


KEYS = {"plain": plain_key, "normalised": normalised_key}
