"""Utterances arranged for the forward pass: a tree of prefixes, so that a shared start is computed once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from lsrl_ppl.corpus.text import Text, offsets_of, owners_of
from lsrl_ppl.models.hmm.layout import Layout
from lsrl_ppl.models.hmm.rows import Rows
from lsrl_ppl.models.threads import in_threads

# Tokens times states. A tree's working set should stay near the processor's cache; a GPU wants few, large
# products.
TREE_CELLS = {"cpu": 8_000_000, "cuda": 200_000_000}
# Utterances longer than this share trees, so that only those trees pay for many thin levels.
LONG = 14


@dataclass(frozen=True)
class Family:
    """The nodes of one level whose parents are in block `source`.

    Children come block by block: `spans` gives each block, its place among the children and its
    place among that block's rows. `by_parent` and `parent_starts` list each parent's children.
    With `only_children` each parent has exactly one, as is usual deep in a tree, so there is nothing to sum.
    """

    source: int
    parents: Rows
    spans: tuple[tuple[int, slice, slice], ...]
    by_parent: Rows
    parent_starts: Rows
    only_children: bool


@dataclass(frozen=True)
class Level:
    """The nodes at one depth: each block's rows, and how they descend from the level above."""

    rows: tuple[tuple[int, slice], ...]
    families: tuple[Family, ...]


@dataclass(frozen=True)
class PrefixTree:
    """Each node is a row of the block that its word is in. The root is the one row of an extra block.

    `words[block]` holds each row's word, and `by_word` lists the rows of each distinct one. `nodes` holds
    each token's node, numbered through all blocks, and `tokens` and `utterances` say where the tree's part
    of the batch lies.
    """

    levels: tuple[Level, ...]
    words: tuple[Rows, ...]
    distinct_words: tuple[Rows, ...]
    by_word: tuple[Rows, ...]
    word_starts: tuple[Rows, ...]
    nodes: Rows
    offsets: Rows
    utterances: Rows


class Batch:
    """Encoded utterances, none of them empty: the value of the HMM's observed site."""

    def __init__(self, text: Text, layout: Layout, device: str = "cpu", share: bool = True) -> None:
        self.text, self.layout, self.device, self.share = text, layout, device, share

    def __len__(self) -> int:
        return len(self.text)

    @cached_property
    def trees(self) -> list[PrefixTree]:
        text, lengths = self.text, self.text.lengths
        first, second = (text.ids[text.offsets[:-1] + np.minimum(at, lengths - 1)] for at in (0, 1))
        order = np.lexsort((second, first, np.where(lengths > LONG, -lengths, 0)))
        cells = len(text.ids) * max(block.states for block in self.layout.blocks)
        pieces = -(-cells // TREE_CELLS[torch.device(self.device).type])
        cuts = np.searchsorted(np.cumsum(lengths[order]), np.arange(1, pieces) * len(text.ids) / pieces)
        if self.device == "cpu" and pieces == 1 and cells > TREE_CELLS["cpu"] // 4:
            # One tree would keep one core busy. The long utterances' many thin levels are work for a second.
            cuts = np.count_nonzero(lengths > LONG, keepdims=True)
        parts = [part for part in np.split(order, cuts) if len(part)]
        return list((in_threads if self.device == "cpu" else map)(self._tree, parts))

    def _tree(self, utterances: np.ndarray) -> PrefixTree:
        utterances = utterances[np.argsort(-self.text.lengths[utterances], kind="stable")]
        text, first_word = self.text.take(utterances), self.layout.first_word
        blocks, vocabulary = len(self.layout.blocks), int(first_word[-1])
        block_of = owners_of(np.diff(first_word))
        token_block, token_row = block_of[text.ids], np.empty(len(text.ids), np.int64)
        words: list[list[np.ndarray]] = [[np.empty(0, np.int64)] for _ in range(blocks)]
        used = np.zeros(blocks, np.int64)
        above = {blocks: slice(0, 1)}
        # Each utterance's node in the level above: its block, and its place among that level's rows.
        source, parent = np.full(len(text), blocks), np.zeros(len(text), np.int64)
        levels = []
        # How many utterances reach each depth. The longest come first.
        reach = len(text) - np.cumsum(np.bincount(text.lengths))
        for depth, active in enumerate(reach[:-1]):
            tokens = text.offsets[:active] + depth
            word, block, source, parent = (
                text.ids[tokens],
                token_block[tokens],
                source[:active],
                parent[:active],
            )
            pair = block * (blocks + 1) + source
            identity = parent * vocabulary + word if self.share else np.arange(active)
            keys, node = np.unique(pair * (len(text) * vocabulary) + identity, return_inverse=True)
            example = np.empty(len(keys), np.int64)
            example[node] = np.arange(active)
            edges = np.searchsorted(pair[example], np.arange(blocks * (blocks + 1) + 1))
            starts, parent = edges[:: blocks + 1], parent[example]
            families = [
                self._family(
                    old,
                    span,
                    parent,
                    edges[old :: blocks + 1],
                    edges[old + 1 :: blocks + 1],
                    used - starts[:-1],
                )
                for old, span in above.items()
            ]
            above = {}
            for new in np.flatnonzero(np.diff(starts)).tolist():
                words[new].append(word[example[starts[new] : starts[new + 1]]] - first_word[new])
                above[new] = slice(int(used[new]), int(used[new] + len(words[new][-1])))
            source, parent = block, node - starts[block]
            token_row[tokens] = used[block] + parent
            used += np.diff(starts)
            levels.append(Level(tuple(above.items()), tuple(f for f in families if f.spans)))
        rows = [np.concatenate(block_words) for block_words in words]
        groups = [
            _grouped(row, len(block.words)) for row, block in zip(rows, self.layout.blocks, strict=True)
        ]
        distinct = [np.flatnonzero(np.bincount(row)) for row in rows]
        return PrefixTree(
            tuple(levels),
            tuple(self._indices(row) for row in rows),
            tuple(self._indices(present) for present in distinct),
            tuple(self._indices(order) for order, _ in groups),
            tuple(
                self._indices(first[present]) for (_, first), present in zip(groups, distinct, strict=True)
            ),
            self._indices(offsets_of(used)[token_block] + token_row),
            self._indices(text.offsets),
            self._indices(utterances),
        )

    def _family(
        self,
        source: int,
        rows: slice,
        parent: np.ndarray,
        starts: np.ndarray,
        ends: np.ndarray,
        shift: np.ndarray,
    ) -> Family:
        spans, parts, size = [], [parent[:0]], 0
        for block, (start, end, move) in enumerate(
            zip(starts.tolist(), ends.tolist(), shift.tolist(), strict=False)
        ):
            if end > start:
                spans.append((block, slice(size, size + end - start), slice(start + move, end + move)))
                parts.append(parent[start:end])
                size += end - start
        parents = np.concatenate(parts)
        by_parent, parent_starts = _grouped(parents, rows.stop - rows.start)
        return Family(
            source,
            self._indices(parents + rows.start),
            tuple(spans),
            self._indices(by_parent),
            self._indices(parent_starts),
            np.array_equal(parent_starts, np.arange(len(parents))),
        )

    def _indices(self, indices: np.ndarray) -> Rows:
        indices = indices.astype(np.int32)
        return indices if self.device == "cpu" else torch.from_numpy(indices).to(self.device)


def _grouped(labels: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions in order of label, and where each label's positions start."""
    # numpy sorts 16-bit keys by radix, several times faster.
    order = np.argsort(labels.astype(np.uint16) if groups < 2**16 else labels, kind="stable")
    return order, offsets_of(np.bincount(labels, minlength=groups))[:-1]
