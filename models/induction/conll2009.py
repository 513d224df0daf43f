"""Rules for CoNLL-2009 trees, where auxiliaries head their verbs and prepositions their nouns.

The relations named are those of the English, German, Spanish, Catalan, Czech and Chinese treebanks.
"""

from lsrl_ppl.corpus.treebanks.treebank import ROOT, DependencyTree

FUNCTIONS = {
    **dict.fromkeys(("SBJ", "SB", "SUJ"), "subject"),
    **dict.fromkeys(("LGS", "SBP", "CAG"), "agent"),
    **dict.fromkeys(("OBJ", "OA", "CD"), "object"),
    **dict.fromkeys(("DTV", "DA", "CI"), "iobj"),
    "NG": "negation",
}

_SUBJECTS = ("SBJ", "SB", "SUJ")
_CHAIN = ("VC", "IM", "OC")
_NOT_ARGUMENTS = {
    "P",
    "PUNC",
    "F",
    "AUXX",
    "AUXK",
    "AUXG",
    "VC",
    "COORD",
    "CONJ",
    "CJ",
    "PRT",
    "SVP",
    "PM",
    "CP",
}
_MARKERS = ("IN", "TO", "APPR", "APPRART")


def is_marker(tree: DependencyTree, token: int) -> bool:
    return tree.tags[token] in (*_MARKERS, "P", "R", "s") and bool(tree.children[token])


def content_word(tree: DependencyTree, token: int) -> int:
    if not is_marker(tree, token):
        return token
    words = [child for child in tree.children[token] if tree.relations[child] not in _NOT_ARGUMENTS]
    return words[-1] if words else token


def is_passive(tree: DependencyTree, verb: int) -> bool:
    if tree.tags[verb] not in ("VBN", "VVPP"):
        return any(FUNCTIONS.get(tree.relations[child]) == "agent" for child in tree.children[verb])
    while tree.relations[verb] in ("CONJ", "COORD") and tree.heads[verb] != ROOT:
        verb = tree.heads[verb]
    above = tree.lemmas[tree.heads[verb]] if tree.heads[verb] != ROOT else ""
    return above == "werden" if tree.tags[verb] == "VVPP" else above != "have"


def identify(tree: DependencyTree, verb: int) -> list[int]:
    """The dependents of the verb and of its auxiliaries, and the nearest subject above."""
    if (
        tree.child(verb, "VC") is not None
        or tree.tags[verb].startswith(("VA", "VM"))
        and tree.child(verb, "OC") is not None
    ):
        return []
    chain = [verb]
    while tree.relations[chain[-1]] in _CHAIN and tree.heads[chain[-1]] != ROOT:
        chain.append(tree.heads[chain[-1]])
    found = {
        child
        for link in chain
        for child in tree.children[link]
        if tree.relations[child] not in _NOT_ARGUMENTS
    }
    found = found.difference(chain).union(
        link for link in chain[1:] if tree.tags[link].startswith(("MD", "VM"))
    )
    above = chain[-1]
    while not any(tree.relations[token] in _SUBJECTS for token in found) and tree.heads[above] != ROOT:
        below, above = above, tree.heads[above]
        if tree.relations[below] in ("APPO", "NMOD"):
            return sorted(found | {above})
        subject = tree.child(above, *_SUBJECTS)
        if subject is not None and subject != below:
            found.add(subject)
    return sorted(found)
