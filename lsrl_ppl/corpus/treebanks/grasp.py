"""Turning the trees of `%gra` in the older style (GRASP) into UD trees.

A preposition heads its noun there, and a copula its clause, as in ClearNLP. So the relations take
ClearNLP's names, and go on from there.
"""

from collections.abc import Callable
from typing import Any

from lsrl_ppl.corpus.treebanks import clearnlp
from lsrl_ppl.corpus.treebanks.treebank import ROOT, DependencyTree

_RELATIONS = {
    old: new
    for new, olds in {
        "root": "root",
        "nsubj": "subj",
        "csubj": "csubj xsubj",
        "expl": "esubj",
        "dobj": "obj",
        "dative": "obj2 iobj",
        "attr": "pred cpred xpred",
        "pobj": "pobj cpobj",
        "ccomp": "comp cobj",
        "xcomp": "xcomp",
        "advmod": "jct loc njct",
        "advcl": "cjct xjct",
        "relcl": "cmod",
        "acl": "xmod",
        "amod": "mod postmod",
        "det": "det quant pq",
        "aux": "aux",
        "neg": "neg",
        "mark": "inf cpzr link rel",
        "possessive": "poss",
        "prt": "ptl",
        "compound": "name srl",
        "appos": "app",
        "conj": "coord conj enum",
        "discourse": "com beg end tag",
        "vocative": "voc",
        "dislocated": "top",
        "punct": "punct begp endp lp",
    }.items()
    for old in olds.split()
}
_NOMINAL = ("NOUN", "PROPN", "PRON", "NUM")
_BY_TAG = {"ADP": "prep", "VERB": "advcl", "INTJ": "discourse"} | dict.fromkeys(_NOMINAL, "prep")
# What a word is, if a parser calls it a subject or an object and its tag rules that out.
_NO_ARGUMENT = {"INTJ": "discourse", "SCONJ": "mark", "CCONJ": "cc", "AUX": "aux", "ADP": "prep"}
_BY_CASE = {"pro:obj": "dobj", "pro:ind": "dative", "pro:refl": "expl"}
_PASSIVE_AUXILIARIES = ("be", "get", "se", "ser")
_COMPLEMENTISERS = ("that", "que")
# English verbs are seldom marked as finite, so only this tells "see him go" from "think you know".
_TAKE_SMALL_CLAUSES = ("get", "have", "hear", "help", "let", "make", "see", "want", "watch")


def convert(tree: DependencyTree) -> DependencyTree:
    # The last part names an elided head's relation, as in `QUANT-OBJ`.
    named = (_RELATIONS.get(relation.rpartition(":")[2], "dep") for relation in tree.relations)
    tree = tree._replace(relations=tuple(named))
    tree = _without_auxiliary_heads(_without_conjunction_heads(tree))
    tree = _with_bare_auxiliaries(_each(tree, _agreeing_with_tag))
    tree = _each(_each(tree, _tag, "tags"), _refined)
    return _with_ud_negation(clearnlp.convert(_with_gaps_filled(tree), _TAKE_SMALL_CLAUSES)[0])


def _each(
    tree: DependencyTree, rule: Callable[[DependencyTree, int], str], column: str = "relations"
) -> DependencyTree:
    changes: dict[str, Any] = {column: tuple(rule(tree, token) for token in range(len(tree.words)))}
    return tree._replace(**changes)


def _lowered(tree: DependencyTree, word: int, dependent: int, relation: str) -> DependencyTree:
    """Give the word's place and its other dependents to this one."""
    heads = [dependent if head == word else head for head in tree.heads]
    relations = list(tree.relations)
    heads[dependent], relations[dependent] = heads[word], relations[word]
    heads[word], relations[word] = dependent, relation
    return tree.relinked(heads, relations)


def _without_conjunction_heads(tree: DependencyTree) -> DependencyTree:
    """Give the place of each "and" that heads its conjuncts to the first of them."""
    for conjunction in (token for token, tag in enumerate(tree.tags) if tag == "CCONJ"):
        for token in tree.children[conjunction]:
            if tree.relations[token] == "conj" and tree.tags[token] != "PUNCT":
                tree = _lowered(tree, conjunction, token, "cc")
                break
    return tree


def _without_auxiliary_heads(tree: DependencyTree) -> DependencyTree:
    """Parsers take the "did" of "did you hit it" for the main verb, and "you" for its object."""
    for word, tag in enumerate(tree.tags):
        if tag == "AUX" or tree.lemmas[word] == "do":
            verbs = (own for own in tree.children[word] if own > word and _is_main_verb(tree, own))
            if (verb := next(verbs, None)) is not None:
                between = [own for own in tree.children[word] if word < own < verb]
                tree = _lowered(tree, word, verb, "aux")
                subjects = [own for own in between if tree.relations[own] in ("dobj", "attr")]
                relations, tags = list(tree.relations), list(tree.tags)
                if subjects and tree.child(verb, "nsubj") is None:
                    relations[subjects[0]] = "nsubj"
                tags[word] = "AUX"
                tree = tree._replace(relations=tuple(relations), tags=tuple(tags))
    return tree


def _with_bare_auxiliaries(tree: DependencyTree) -> DependencyTree:
    """What hangs from an auxiliary, such as the "n't" of "don't", belongs to its verb."""
    heads = list(tree.heads)
    for token in range(len(heads)):
        while heads[token] != ROOT and tree.relations[heads[token]] == "aux":
            heads[token] = heads[heads[token]]
    return tree.relinked(heads, tree.relations)


def _is_main_verb(tree: DependencyTree, token: int) -> bool:
    """Whether it is the verb that its head is the auxiliary of. That of "be" is a participle."""
    is_participle = tree.fine_tags[token] in ("part", "n:gerund")
    return (
        (is_participle if tree.fine_tags[tree.heads[token]].endswith("cop") else tree.tags[token] == "VERB")
        and tree.relations[token] in ("xcomp", "ccomp", "advcl", "acl", "dobj", "attr")
        and not _is_finite(tree, token)
        and tree.child(token, "mark") is None
    )


def _is_finite(tree: DependencyTree, verb: int) -> bool:
    return "VerbForm=Fin" in tree.features[verb] or tree.child(verb, "aux") is not None


def _agreeing_with_tag(tree: DependencyTree, token: int) -> str:
    """Parsers call almost any word before a verb its subject. The tags are sounder, so they decide."""
    relation, tag, head = tree.relations[token], tree.tags[token], tree.heads[token]
    category = tree.fine_tags[token]
    if head == ROOT:
        return "root"
    if relation == "dobj" and tree.tags[head] == "ADP":
        return "pobj"
    if tag == "ADP" and tree.child(token, "dobj", "pobj") is not None:
        # As an object it is a marker, like Spanish "a".
        return "prep" if relation in ("nsubj", "ccomp", "xcomp", "relcl") else relation
    if relation == "det" and tag == "ADP":
        return "case"
    if relation in ("nsubj", "dobj") and tag in _NO_ARGUMENT:
        is_clause = tag == "AUX" and tree.children[token]
        return ("ccomp" if relation == "dobj" else "advcl") if is_clause else _NO_ARGUMENT[tag]
    if relation in ("nsubj", "mark") and category in _BY_CASE and _is_finite(tree, head):
        return _BY_CASE[category]
    if category == "pro:sub" and relation in ("discourse", "dislocated") and tree.tags[head] == "VERB":
        return "nsubj"
    return relation


def _refined(tree: DependencyTree, token: int) -> str:
    """One relation of GRASP's may be several of ClearNLP's, which the tags tell apart."""
    relation, tag, head = tree.relations[token], tree.tags[token], tree.heads[token]
    if relation in ("advmod", "attr", "dative", "prep") and tag == "ADP":
        return "prep" if tree.children[token] else "prt"
    if relation in ("mark", "advmod", "nsubj") and _is_question_word(tree, token):
        return _of_question_word(tree, token)
    if relation == "advmod":
        return _BY_TAG.get(tag, relation)
    if relation in ("dobj", "dative"):
        objects = [own for own in tree.children[head] if tree.relations[own] in ("dobj", "dative")]
        # Of two bare objects after the verb, the first is the indirect one, whichever the parser marked.
        if len(objects) == 2 and head < objects[0] and "ADP" not in map(tree.tags.__getitem__, objects):
            return "dative" if token == objects[0] else "dobj"
    if relation in ("relcl", "acl") and tree.tags[head] in ("VERB", "AUX"):
        return "advcl"
    if relation == "ccomp" and _is_controlled(tree, token):
        return "xcomp"
    if (
        relation == "aux"
        and tree.lemmas[token] in _PASSIVE_AUXILIARIES
        and "Tense=Past" in tree.features[head]
    ):
        return "auxpass"
    return relation


def _is_controlled(tree: DependencyTree, verb: int) -> bool:
    """As "go" is in "want to go" and "let me go". A finite verb may have a subject that is not said."""
    follows_object = tree.child(tree.heads[verb], "dobj") is not None and not _is_finite(tree, verb)
    return tree.child(verb, "nsubj") is None and (follows_object or _is_infinitive(tree, verb))


def _is_infinitive(tree: DependencyTree, verb: int) -> bool:
    return "VerbForm=Inf" in tree.features[verb] or any(
        tree.lemmas[own] == "to" for own in tree.children[verb]
    )


def _is_question_word(tree: DependencyTree, token: int) -> bool:
    is_tagged = tree.fine_tags[token].endswith(("wh", ":int", "rel"))
    return is_tagged and tree.lemmas[token] not in _COMPLEMENTISERS


def _of_question_word(tree: DependencyTree, token: int) -> str:
    """Some parsers link a question word to its clause, and do not say what it is there."""
    verb = tree.heads[token]
    if tree.tags[token] == "ADV":
        return "advmod"
    if tree.tags[verb] not in ("VERB", "AUX"):
        return tree.relations[token]
    has_subject = any(own != token and tree.relations[own] == "nsubj" for own in tree.children[verb])
    if not has_subject and "Person=" not in tree.features[verb]:
        return "dobj" if _is_infinitive(tree, verb) else "nsubj"
    return "attr" if tree.fine_tags[verb].endswith("cop") and tree.child(verb, "attr") is None else "dobj"


def _with_gaps_filled(tree: DependencyTree) -> DependencyTree:
    """In "what do you want to see", the question word is the object of the last verb."""
    heads = list(tree.heads)
    for token, verb in enumerate(tree.heads):
        if token < verb and tree.relations[token] == "dobj" and _is_question_word(tree, token):
            while (below := tree.child(verb, "xcomp")) is not None and tree.tags[below] == "VERB":
                verb = below
            if tree.child(verb, "dobj") is None:
                heads[token] = verb
    return tree.relinked(heads, tree.relations)


def _with_ud_negation(tree: DependencyTree) -> DependencyTree:
    if "neg" not in tree.relations:
        return tree
    pairs = zip(tree.features, tree.relations, strict=True)
    marked = [("Polarity=Neg", "advmod") if relation == "neg" else (own, relation) for own, relation in pairs]
    features, relations = zip(*marked, strict=True)
    return tree._replace(features=features, relations=relations)


def _tag(tree: DependencyTree, token: int) -> str:
    """A gerund with a subject, an object or an auxiliary is a verb."""
    is_verb = tree.fine_tags[token] == "n:gerund" and tree.child(token, "nsubj", "dobj", "aux") is not None
    return "VERB" if is_verb else tree.tags[token]
