"""The tree that `%mor` and `%gra` give an utterance.

`%mor` has an item for each word as it is written, and `%gra` numbers the morphemes of those items.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lsrl_ppl.corpus.memo import memo
from lsrl_ppl.corpus.spelling.tokens import is_punctuation
from lsrl_ppl.corpus.treebanks import grasp
from lsrl_ppl.corpus.treebanks.morphology import Morpheme, morphemes
from lsrl_ppl.corpus.treebanks.relations import is_known
from lsrl_ppl.corpus.treebanks.treebank import ROOT, DependencyTree, children_of

_LINK = re.compile(r"(\d{1,4})\|(\d{1,4})\|(\S+)")


class Unaligned(Exception):
    """The tiers do not fit the utterance. The message is the reason under which it is counted."""


class Aligned(NamedTuple):
    """Each morpheme, with its head and relation. Its owner is its place among the heard words, if any."""

    pieces: list[Morpheme]
    links: list[tuple[int, str]]
    owners: list[int | None]


def misfit(words: int, mor: str, gra: str) -> str:
    """Why the tiers do not fit an utterance of so many words as written, or "" if they do."""
    items = mor.split()
    if sum(map(_is_said, items)) != words:
        return "%mor does not have an item for each word"
    try:
        links = _count_links(gra)
    except Unaligned as error:
        return str(error)
    pieces = sum(map(_count_morphemes, items))
    # The last punctuation mark may have no link.
    if links == pieces or (links == pieces - 1 and morphemes(items[-1], False)[-1].tag == "PUNCT"):
        return ""
    return "%gra does not number the morphemes of %mor"


def align(written: Sequence[Sequence[str]], mor: str, gra: str, ud: bool) -> Aligned:
    """`written` has the words that the tokeniser gives for each word as it is written."""
    said = [own for words in written if (own := [word for word in words if not is_punctuation(word)])]
    if reason := misfit(len(said), mor, gra):
        raise Unaligned(reason)
    pieces: list[Morpheme] = []
    owners: list[int | None] = []
    words, start = iter(said), 0
    for item in mor.split():
        own, parts = next(words) if _is_said(item) else [], morphemes(item, ud)
        pieces += parts
        owners += [place if place is None else start + place for place in _places(own, len(parts))]
        start += len(own)
    links = [link for _, link in map(_link, gra.split())]
    return Aligned(pieces[: len(links)], links, owners[: len(links)])


def tree_of(aligned: Aligned, ud: bool, line: int) -> DependencyTree:
    """A UD tree over the morphemes."""
    lemmas, tags, categories, features = zip(*aligned.pieces, strict=True)
    heads, relations = map(list, zip(*aligned.links, strict=True))
    if ud:
        relations = [_in_ud(relation, tag) for relation, tag in zip(relations, tags, strict=True)]
    _join(heads, relations, "parataxis" if ud else "top")
    tree = DependencyTree(
        *("", "ud", lemmas, lemmas, tags, categories, features, tuple(heads), tuple(relations)),
        children_of(heads),
        (line,) * len(heads),
    )
    return tree if ud else grasp.convert(tree)


def _in_ud(relation: str, tag: str) -> str:
    """TalkBank adds a few relations of its own."""
    return relation if is_known(relation) else "punct" if tag == "PUNCT" else "dep"


def _places(words: Sequence[str], pieces: int) -> Sequence[int | None]:
    """Which of a written word's parts each of its morphemes is in. "Abrirla" has two in one."""
    if not words:
        return [None] * pieces
    if pieces == 1 < len(words):
        return [max(range(len(words)), key=lambda place: len(words[place]))]
    return [min(piece, len(words) - 1) for piece in range(pieces)]


@memo
def _is_said(item: str) -> bool:
    """A word that was left out may have an item, which starts with a zero. Both styles agree on this."""
    first = morphemes(item, False)[0]
    return first.tag != "PUNCT" and not first.category.startswith("0")


@memo
def _count_morphemes(item: str) -> int:
    return len(morphemes(item, False))


@memo
def _count_links(gra: str) -> int | None:
    """None if they are not numbered in order."""
    numbers = [number for number, _ in map(_link, gra.split())]
    return len(numbers) if numbers == list(range(len(numbers))) else None


@memo
def _link(item: str) -> tuple[int, tuple[int, str]]:
    if not (found := _LINK.fullmatch(item)):
        raise Unaligned("%gra has an item that is not NUMBER|HEAD|RELATION")
    relation = found[3].lower().replace("-", ":")
    # Some files give the root itself as its head, or the last word.
    is_root = relation in ("root", "incroot") or found[2] == "0"
    return int(found[1]) - 1, (ROOT, "root") if is_root else (int(found[2]) - 1, relation)


def _join(heads: list[int], relations: list[str], loose: str) -> None:
    """Make one tree. Further roots, and words in a cycle or with no head, hang `loose` from the root."""
    size, state = len(heads), [0] * len(heads)
    for start in range(size):
        token, last = start, start
        while token != ROOT and token < size and not state[token]:
            state[token], last, token = start + 1, token, heads[token]
        if token != ROOT and (token >= size or state[token] == start + 1):
            heads[last] = ROOT
    first, *others = (token for token, head in enumerate(heads) if head == ROOT)
    relations[first] = "root"
    for token in others:
        heads[token], relations[token] = first, loose
