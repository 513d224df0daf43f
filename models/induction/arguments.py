"""Arguments: which words they are, and what the tree says about each.

Everything here reads trees alone. The rules use universal relations, tags and features, in the
spellings of UD 1 and UD 2; `conll2009.py` has the counterparts for CoNLL-2009 trees.
"""

import re
from typing import NamedTuple

from lsrl_ppl.corpus.treebanks.treebank import ROOT, DependencyTree, main_type
from lsrl_ppl.models.induction import conll2009

SUBJECTS = ("nsubj", "csubj", "nsubjpass", "csubjpass")
OBJECTS = ("obj", "dobj")
COMPLEMENTS = (*OBJECTS, "ccomp", "xcomp")
AUXILIARIES = ("aux", "auxpass", "cop")

_RELATIVE = re.compile(r"PronType=[\w,]*Rel")
_DEPENDENTS = {*SUBJECTS, *COMPLEMENTS, "iobj", "obl", "nmod", "advmod", "advcl", "neg", "discourse"}
_PASSIVES = {"aux:pass", "nsubj:pass", "csubj:pass", "obl:agent", "auxpass", "nsubjpass", "csubjpass"}


class Dependent(NamedTuple):
    """The word `token` as an argument of the verb `predicate`.

    `adverbial` says that the corpus often uses this noun as a bare adverbial, like "day" or "way".
    """

    tree: DependencyTree
    predicate: int
    token: int
    passive: bool
    adverbial: bool

    @property
    def relation(self) -> str:
        """The word's relation to its own head, which need not be the verb."""
        return self.tree.relations[self.token]

    @property
    def side(self) -> str:
        return "left" if self.token < self.predicate else "right"

    @property
    def preposition(self) -> str:
        """The lemma of the adposition or subordinator that introduces the argument, if any."""
        tree = self.tree
        if tree.scheme == "conll2009":
            return tree.lemmas[self.token] if conll2009.is_marker(tree, self.token) else ""
        marker = tree.child(self.token, "case", "mark") if tree.children[self.token] else None
        return "" if marker is None else tree.lemmas[marker]

    @property
    def head(self) -> int:
        """The content word, which in CoNLL-2009 trees hangs below its preposition."""
        return (
            conll2009.content_word(self.tree, self.token) if self.tree.scheme == "conll2009" else self.token
        )


def is_verb(tree: DependencyTree, token: int) -> bool:
    return tree.tags[token] == "VERB" if tree.scheme == "ud" else tree.tags[token].startswith(("V", "v"))


def is_passive(tree: DependencyTree, verb: int) -> bool:
    if tree.scheme == "conll2009":
        return conll2009.is_passive(tree, verb)
    features = tree.features[verb]
    if "Voice=Pass" in features or any(tree.relations[child] in _PASSIVES for child in tree.children[verb]):
        return True
    if "VerbForm=Part" not in features or "Tense=Pres" in features or "Voice=Act" in features:
        return False
    # A bare past participle: "the house built last year", or "was built and sold".
    while tree.child(verb, *SUBJECTS, *OBJECTS, *AUXILIARIES) is None:
        if tree.relations[verb] != "conj" or tree.heads[verb] == ROOT:
            return main_type(tree.relations[verb]) in ("acl", "amod")
        verb = tree.heads[verb]
    return any(tree.relations[child] in _PASSIVES for child in tree.children[verb])


def is_relative(tree: DependencyTree, token: int) -> bool:
    """Whether the word is a relative pronoun or adverb."""
    return bool(_RELATIVE.search(tree.features[token])) or tree.fine_tags[token] in ("WDT", "WP", "PRELS")


def identify(tree: DependencyTree, verb: int) -> list[int]:
    """The verb's arguments by rule: its dependents, and those that it shares with a word above."""
    if tree.scheme == "conll2009":
        return conll2009.identify(tree, verb)
    if main_type(tree.relations[verb]) in AUXILIARIES:
        return _of_copula(tree, verb)
    found = [
        child
        for child in tree.children[verb]
        if main_type(tree.relations[child]) in _DEPENDENTS or _is_modal(tree, child)
    ]
    subject = _subject(tree, verb)
    if subject is not None and subject not in found:
        found.append(subject)
    noun = _modified_noun(tree, verb)
    if noun is not None and (subject is None or tree.relations[verb].endswith("relcl")):
        found = [token for token in found if not is_relative(tree, token)] + [noun]
    return sorted(found)


def _of_copula(tree: DependencyTree, verb: int) -> list[int]:
    """UD 1 tags a copula as a verb, and hangs its subject from its complement."""
    complement = tree.heads[verb]
    if tree.relations[verb] != "cop" or complement == ROOT:
        return []
    subject = tree.child(complement, *SUBJECTS)
    return [complement] if subject is None else sorted([complement, subject])


def _is_modal(tree: DependencyTree, token: int) -> bool:
    return tree.relations[token] == "aux" and (
        "VerbType=Mod" in tree.features[token] or tree.fine_tags[token].startswith(("MD", "VM"))
    )


def _subject(tree: DependencyTree, verb: int) -> int | None:
    """The verb's subject, or else the one that control or coordination gives it."""
    while (subject := tree.child(verb, *SUBJECTS)) is None:
        relation, below, verb = tree.relations[verb], verb, tree.heads[verb]
        if verb == ROOT or relation not in ("xcomp", "conj", "advcl"):
            return None
        controller = tree.child(verb, *OBJECTS, "iobj") if relation == "xcomp" else None
        if controller not in (None, below):
            return controller
    return subject


def _modified_noun(tree: DependencyTree, verb: int) -> int | None:
    while tree.relations[verb] in ("conj", "xcomp") and tree.heads[verb] != ROOT:
        verb = tree.heads[verb]
    modifies = main_type(tree.relations[verb]) in ("acl", "amod") and tree.heads[verb] != ROOT
    return tree.heads[verb] if modifies else None
