"""Word alignments between two treebanks that translate each other sentence by sentence."""

import re
from typing import Any, NamedTuple

from lsrl_ppl.corpus.files.sources import AnyPath, read_text
from lsrl_ppl.corpus.treebanks.treebank import Treebank
from lsrl_ppl.errors import LsrlError

_LINK = re.compile(r"([0-9]{1,6})-([0-9]{1,6})")
_PASSES = 5


class Alignment(NamedTuple):
    """The sentence pair at `position` in the files: each side's tree, and the linked tokens."""

    position: int
    trees: tuple[int, int]
    links: tuple[tuple[int, int], ...]


def read_alignments(path: AnyPath, first: Treebank, second: Treebank) -> list[Alignment]:
    """Pharaoh format: a line for each sentence pair, with links such as `0-0 1-2`, counted from 0."""
    pairs, lines = _pairs(first, second), read_text(path).removesuffix("\n").split("\n")
    if len(lines) < first.sentences or any(map(str.strip, lines[first.sentences :])):
        raise LsrlError(f"{path}: {len(lines):,} lines of alignments for {first.sentences:,} sentence pairs")
    alignments = []
    for position, trees, _ in pairs:
        sizes = len(first.trees[trees[0]].words), len(second.trees[trees[1]].words)
        links = set()
        for text in lines[position].split():
            if not (link := _LINK.fullmatch(text)):
                raise LsrlError(f"{path}, line {position + 1}: '{text[:40]}' is not a link such as 0-2")
            if int(link[1]) >= sizes[0] or int(link[2]) >= sizes[1]:
                raise LsrlError(
                    f"{path}, line {position + 1}: {text} is outside trees of {sizes[0]} and {sizes[1]} "
                    "words; count the trees' words from 0, and put the first language first"
                )
            links.add((int(link[1]), int(link[2])))
        alignments.append(Alignment(position, trees, tuple(sorted(links))))
    return alignments


def align(first: Treebank, second: Treebank) -> list[Alignment]:
    """The links between lemmas on which fast_align, run in each direction, agrees."""
    pairs = _pairs(first, second)
    try:
        from thot.alignment import FastAlignModel
    except ImportError:
        raise LsrlError(
            "give word alignments with --alignments, or install the `align` extra (sil-thot) to make them"
        ) from None
    sentences = [
        (list(first.trees[one].lemmas), list(second.trees[other].lemmas)) for _, (one, other), _ in pairs
    ]
    forward = _best_links(FastAlignModel(), sentences)
    backward = _best_links(FastAlignModel(), [(target, source) for source, target in sentences])
    return [
        pair._replace(links=tuple(sorted((one, other) for one, other in there if (other, one) in back)))
        for pair, there, back in zip(pairs, forward, backward, strict=True)
    ]


def pharaoh(alignments: list[Alignment], sentences: int) -> str:
    lines = {each.position: " ".join(f"{one}-{other}" for one, other in each.links) for each in alignments}
    return "".join(lines.get(position, "") + "\n" for position in range(sentences))


def _pairs(first: Treebank, second: Treebank) -> list[Alignment]:
    """The sentence pairs of which neither side was skipped, without links."""
    if first.sentences != second.sentences:
        raise LsrlError(
            f"{first.path} has {first.sentences:,} sentences and {second.path} has {second.sentences:,}; "
            "parallel files must translate each other sentence by sentence"
        )
    other = {position: tree for tree, position in enumerate(second.positions)}
    return [
        Alignment(position, (tree, other[position]), ())
        for tree, position in enumerate(first.positions)
        if position in other
    ]


def _best_links(model: Any, sentences: list[tuple[list[str], list[str]]]) -> list[set[tuple[int, int]]]:
    for source, target in sentences:
        model.add_sentence_pair(source, target, 1)
    model.start_training()
    for _ in range(_PASSES):
        model.train()
    model.end_training()
    matrices = (model.get_best_alignment(source, target)[1].to_numpy() for source, target in sentences)
    return [
        {(int(one), int(other)) for one, other in zip(*matrix.nonzero(), strict=True)} for matrix in matrices
    ]
