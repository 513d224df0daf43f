"""Turning the trees of spaCy's English models (ClearNLP), or basic Stanford ones, into UD trees.

There a preposition heads its object and "be" its complement. In UD the content word is the head.
"""

from collections.abc import Container

from lsrl_ppl.corpus.treebanks.treebank import ROOT, DependencyTree

# Each relation that UD lacks, and its counterpart once content words are heads.
RELATIONS = {
    **dict.fromkeys(("prep", "pobj"), "obl"),
    **dict.fromkeys(("acomp", "attr", "oprd"), "xcomp"),
    **dict.fromkeys(("npadvmod", "npmod"), "obl:npmod"),
    **dict.fromkeys(("relcl", "rcmod"), "acl:relcl"),
    **dict.fromkeys(("infmod", "partmod", "vmod"), "acl"),
    **dict.fromkeys(("nn", "number", "hmod"), "compound"),
    **dict.fromkeys(("pcomp", "purpcl"), "advcl"),
    "agent": "obl:agent",
    "complm": "mark",
    "dative": "iobj",
    "hyph": "punct",
    "intj": "discourse",
    "meta": "dep",
    "nounmod": "nmod",
    "num": "nummod",
    "poss": "nmod:poss",
    "possessive": "case",
    "preconj": "cc:preconj",
    "predet": "det:predet",
    "prt": "compound:prt",
    "quantmod": "advmod",
    "tmod": "obl:tmod",
}
_UD2 = {"dobj": "obj", "nsubjpass": "nsubj:pass", "csubjpass": "csubj:pass", "auxpass": "aux:pass"}
_UNDER_NOUN = {"obl": "nmod", "obl:npmod": "nmod:npmod", "obl:tmod": "nmod:tmod", "advcl": "acl"}
_NOMINAL = ("NOUN", "PROPN", "PRON", "NUM", "DET", "SYM")
_FINITE = ("VBD", "VBP", "VBZ", "MD")


def convert(tree: DependencyTree, raising: Container[str] | None = None) -> tuple[DependencyTree, list[int]]:
    """The UD tree, and for each token the word that now heads the phrase that it headed.

    Without Penn's tags, `raising` names the verbs whose clause's subject may be their own object.
    """
    if tree.scheme != "ud":
        return tree, list(range(len(tree.words)))
    draft = _Draft(tree)
    for token in reversed(tree.downwards()):
        draft.rename(token)
        draft.lower_preposition(token)
        draft.lower_copula(token)
        draft.raise_subject(draft.phrase_head[token], raising)
    return tree.relinked(draft.heads, draft.relations), draft.phrase_head


class _Draft:
    """A tree that is rebuilt from its leaves up. The rules look at the `old` one."""

    def __init__(self, old: DependencyTree) -> None:
        self.old = old
        self.heads, self.relations = list(old.heads), list(old.relations)
        self.phrase_head = list(range(len(old.words)))

    def rename(self, token: int) -> None:
        old = self.old
        relation, head = old.relations[token], old.heads[token]
        if relation == "aux" and old.lemmas[token] == "to":
            self.relations[token] = "mark"
        elif relation == "attr" and head != ROOT and old.child(head, "expl") is not None:
            self.relations[token] = "nsubj"
        elif relation == "pcomp" and head != ROOT and old.child(head, "pobj") is not None:
            self.relations[token] = "case"  # The "of" in "because of".
        elif relation in RELATIONS:
            self._attach(token, RELATIONS[relation])
        else:
            self.relations[token] = _UD2.get(relation, relation)

    def lower_preposition(self, token: int) -> None:
        old, relation = self.old, self.old.relations[token]
        inner = old.child(token, "pobj")
        if inner is None:
            inner = old.child(token, "pcomp")
        # In "out of the box", one preposition heads another.
        if inner is None and (relation == "prep" or (relation == "pcomp" and old.tags[token] == "ADP")):
            inner = old.child(token, "prep")
        if inner is None:
            return
        clause = old.relations[inner] == "pcomp" and old.tags[inner] not in ("ADP", "ADV")
        if relation in ("prep", "dative"):
            self._attach(token, "advcl" if clause else "obl")
        self._lower(token, inner, "mark" if clause else "case")

    def lower_copula(self, token: int) -> None:
        old = self.old
        is_copula = old.lemmas[token] == "be" or old.fine_tags[token].endswith("cop")
        if not is_copula or old.child(token, "expl") is not None:
            return
        for relation in ("acomp", "attr", "prep"):
            if (complement := old.child(token, relation)) is not None:
                self._lower(token, complement, "cop")
                return

    def raise_subject(self, token: int, raising: Container[str] | None) -> None:
        """In "let him go" and "make it red", UD takes the subject for the object of the verb above."""
        if self.relations[token] != "ccomp" or self.heads[token] == ROOT:
            return
        old = self.old
        below = [child for child, head in enumerate(self.heads) if head == token]
        subjects = [child for child in below if self.relations[child] in ("nsubj", "nsubj:pass")]
        verbs = [token, *(child for child in below if self.relations[child] in ("aux", "aux:pass", "cop"))]
        if raising is None:
            tensed = any(old.fine_tags[verb] in (*_FINITE, "_") for verb in verbs)
        else:
            is_nominative = any(old.fine_tags[subject] == "pro:sub" for subject in subjects)
            is_finite = is_nominative or len(verbs) > 1 or "VerbForm=Fin" in old.features[token]
            tensed = is_finite or old.lemmas[self.heads[token]] not in raising
        marked = any(self.relations[child] == "mark" and old.lemmas[child] != "to" for child in below)
        if subjects and not tensed and not marked and old.child(self.heads[token], "dobj", "obj") is None:
            self.heads[subjects[0]], self.relations[subjects[0]] = self.heads[token], "obj"
            self.relations[token] = "xcomp"

    def _attach(self, token: int, relation: str) -> None:
        head = self.old.heads[token]
        nominal = head != ROOT and self.old.tags[head] in _NOMINAL
        self.relations[token] = _UNDER_NOUN.get(relation, relation) if nominal else relation

    def _lower(self, function_word: int, dependent: int, relation: str) -> None:
        """Give the function word's place and its other dependents to the head of this dependent's phrase."""
        old_head, content = self.phrase_head[function_word], self.phrase_head[dependent]
        if self.heads[content] != old_head:
            return
        above = self.heads[old_head], self.relations[old_head]
        self.heads = [content if head == old_head else head for head in self.heads]
        self.heads[content], self.relations[content] = above
        self.heads[old_head], self.relations[old_head] = content, relation
        self.phrase_head = [content if head == old_head else head for head in self.phrase_head]
