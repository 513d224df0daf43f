"""Turning the trees of `%gra` in the older style (GRASP) into UD trees.

A preposition heads its noun there, and a copula its clause, as in ClearNLP. So the relations take
ClearNLP's names, and go on from there.
"""

from lsrl_ppl.corpus.treebanks import clearnlp
from lsrl_ppl.corpus.treebanks.treebank import ROOT, DependencyTree, dependents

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
_BY_TAG = {"ADP": "prep", "VERB": "advcl", "INTJ": "discourse"} | dict.fromkeys(
    ("NOUN", "PROPN", "PRON", "NUM"), "prep"
)
_PASSIVE_AUXILIARIES = ("be", "get", "se", "ser")


def convert(tree: DependencyTree) -> DependencyTree:
    # The last part names an elided head's relation, as in `QUANT-OBJ`.
    named = (_RELATIONS.get(relation.rpartition(":")[2], "dep") for relation in tree.relations)
    tree = _without_conjunction_heads(tree._replace(relations=tuple(named)))
    relations = tuple(_refined(tree, token) for token in range(len(tree.words)))
    tags = tuple(_tag(tree, token) for token in range(len(tree.words)))
    return clearnlp.convert(tree._replace(relations=relations, tags=tags))[0]


def _without_conjunction_heads(tree: DependencyTree) -> DependencyTree:
    """Give the place of each "and" that heads its conjuncts to the first of them."""
    if "CCONJ" not in tree.tags:
        return tree
    heads, relations = list(tree.heads), list(tree.relations)
    for conjunction in (token for token, tag in enumerate(tree.tags) if tag == "CCONJ"):
        below = [token for token, head in enumerate(heads) if head == conjunction]
        conjuncts = [token for token in below if relations[token] == "conj" and tree.tags[token] != "PUNCT"]
        if conjuncts:
            first = conjuncts[0]
            for token in below:
                heads[token] = first
            heads[first], relations[first] = heads[conjunction], relations[conjunction]
            heads[conjunction], relations[conjunction] = first, "cc"
    return tree._replace(
        heads=tuple(heads), relations=tuple(relations), children=tuple(dependents(heads)[:-1])
    )


def _refined(tree: DependencyTree, token: int) -> str:
    """One relation of GRASP's may be several of ClearNLP's, which the tags tell apart."""
    relation, tag, head = tree.relations[token], tree.tags[token], tree.heads[token]
    if head == ROOT:
        return "root"
    if relation in ("advmod", "attr", "dative") and tag == "ADP":
        return "prep" if tree.children[token] else "prt"
    if relation == "advmod":
        return _BY_TAG.get(tag, relation)
    if relation in ("dobj", "dative"):
        objects = [own for own in tree.children[head] if tree.relations[own] in ("dobj", "dative")]
        # Of two bare objects after the verb, the first is the indirect one, whichever the parser marked.
        if len(objects) == 2 and head < objects[0] and "ADP" not in map(tree.tags.__getitem__, objects):
            return "dative" if token == objects[0] else "dobj"
    if relation in ("relcl", "acl") and tree.tags[head] in ("VERB", "AUX"):
        return "advcl"
    if relation == "mark" and tree.fine_tags[token].endswith((":wh", ":int")):
        # Some parsers link a question word to its clause, and do not say what it is there.
        return "advmod" if tag == "ADV" else "nsubj" if tree.child(head, "nsubj") is None else "dobj"
    if (
        relation == "aux"
        and tree.lemmas[token] in _PASSIVE_AUXILIARIES
        and "Tense=Past" in tree.features[head]
    ):
        return "auxpass"
    return relation


def _tag(tree: DependencyTree, token: int) -> str:
    """A gerund with a subject, an object or an auxiliary is a verb."""
    is_verb = tree.fine_tags[token] == "n:gerund" and tree.child(token, "nsubj", "dobj", "aux") is not None
    return "VERB" if is_verb else tree.tags[token]
