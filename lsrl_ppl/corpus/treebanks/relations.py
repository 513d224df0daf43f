"""Which dependency relations are understood. Under any others, arguments would be missed unnoticed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from lsrl_ppl.corpus.transcript import BadLine
from lsrl_ppl.corpus.treebanks import clearnlp
from lsrl_ppl.corpus.treebanks.treebank import DependencyTree, Treebank, main_type
from lsrl_ppl.errors import LsrlError

_UD2 = """acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse
    dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis punct
    reparandum root vocative xcomp"""
_UD1 = "auxpass csubjpass dobj foreign mwe name neg nsubjpass remnant"
_UD = frozenset({*_UD2.split(), *_UD1.split(), "_"})
# Rarer than in one sentence of this many, an unknown relation is a slip and not another scheme.
_SLIPS = 100
_MOST_NAMED = 8


def is_known(relation: str) -> bool:
    return main_type(relation) in _UD


def unknown(path: str, trees: Sequence[DependencyTree]) -> dict[int, BadLine]:
    """The few trees with a relation that is not understood. A file in another scheme is refused."""
    strange = _outside_ud(trees) - clearnlp.RELATIONS.keys()
    found: dict[int, BadLine] = {}
    counts: Counter[str] = Counter()
    for index, tree in enumerate(trees if strange else ()):
        for line, relation in zip(tree.lines, tree.relations, strict=True):
            if relation in strange and tree.scheme == "ud":
                found.setdefault(index, BadLine(path, line, f"unknown relation '{relation[:30]}'"))
                counts[relation[:30]] += 1
    if _SLIPS * len(found) > len(trees):
        names = ", ".join(f"'{name}'" for name, _ in counts.most_common(_MOST_NAMED))
        raise LsrlError(
            f"{path}, line {found[min(found)].line}: unknown relations in {len(found):,} of {len(trees):,} "
            f"sentences: {names}; CoNLL-U needs those of Universal Dependencies, or of spaCy's English models"
        )
    return found


def in_ud(bank: Treebank) -> Treebank:
    """The treebank in UD's relations, if it has ClearNLP's. A gold role follows its phrase's new head."""
    if not _outside_ud(bank.trees):
        return bank
    trees, heads = zip(*map(clearnlp.convert, bank.trees), strict=True)
    frames = bank.frames and tuple(
        tuple(
            frame._replace(roles=tuple((head[token], role) for token, role in frame.roles)) for frame in own
        )
        for own, head in zip(bank.frames, heads, strict=True)
    )
    return replace(bank, trees=trees, frames=frames)


def _outside_ud(trees: Iterable[DependencyTree]) -> set[str]:
    used = set(chain.from_iterable(tree.relations for tree in trees if tree.scheme == "ud"))
    return {relation for relation in used if not is_known(relation)}
