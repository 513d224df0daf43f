"""The scaled forward pass over a tree of prefixes, and its hand-written backward.

For a node n with parent p and word x:

    forward[n] = (forward[p] A) * B[:, x] / scale[n], where scale[n] makes it sum to one
    backward[p] = utterances that end at p + sum over children n of A (B[:, x] * backward[n]) / scale[n]

An utterance's log-likelihood is the sum of log scale along its path, and forward * backward is a
node's expected state counts. Only the block of A that a parent and child can use is multiplied.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import pad

from lsrl_ppl.corpus.text import offsets_of, ranges
from lsrl_ppl.models.hmm.prefixes import Batch, PrefixTree
from lsrl_ppl.models.hmm.rows import (
    Rows,
    as_rows,
    as_tensor,
    crossed,
    emit,
    multiply,
    send,
    sum_groups,
    take,
    zeros_like,
)
from lsrl_ppl.models.threads import in_threads

# No event is impossible, or one unseen transition would void an utterance.
FLOOR = {torch.float32: 1e-14, torch.float64: 1e-100}
WIDTH = 16


@dataclass(frozen=True)
class Parameters:
    """initial [states], transition [from, to] and per block an emission [its states, its words].

    The same shapes hold expected counts.
    """

    initial: torch.Tensor
    transition: torch.Tensor
    emissions: tuple[torch.Tensor, ...]

    @classmethod
    def of(cls, tensors: Sequence[torch.Tensor]) -> Parameters:
        return cls(tensors[0], tensors[1], tuple(tensors[2:]))

    def __iter__(self) -> Iterator[torch.Tensor]:
        return iter((self.initial, self.transition, *self.emissions))


def floored(probabilities: torch.Tensor) -> torch.Tensor:
    return probabilities.clamp(min=FLOOR[probabilities.dtype])


def log_likelihood(parameters: Parameters, batch: Batch) -> torch.Tensor:
    """Each utterance's log-likelihood: [utterances]."""
    pointwise = as_rows(parameters.initial.new_empty(len(batch), dtype=torch.float64))
    for tree, values in _each_tree(_Blocks(parameters, batch), batch, _Sweep.forward):
        pointwise[tree.utterances] = values
    return as_tensor(pointwise)


def expected_counts(
    parameters: Parameters, batch: Batch, weights: torch.Tensor | None = None
) -> tuple[torch.Tensor, Parameters]:
    """Each utterance's log-likelihood, and the gradient of their weighted sum in the log parameters."""

    def count(sweep: _Sweep, tree: PrefixTree) -> tuple[Rows, torch.Tensor, list[Rows]]:
        values, (flow, visits) = sweep.forward(tree), sweep.backward(tree, weights)
        return values, flow, list(map(sum_groups, visits, tree.by_word, tree.word_starts, strict=True))

    blocks = _Blocks(parameters, batch)
    pointwise = as_rows(blocks.moves.new_empty(len(batch), dtype=torch.float64))
    moved = torch.zeros_like(blocks.moves)
    emitted = [as_rows(blocks.moves.new_zeros(emission.shape)) for emission in blocks.emissions]
    for tree, (values, flow, sums) in _each_tree(blocks, batch, count):
        pointwise[tree.utterances] = values
        moved += flow
        for total, words, counts in zip(emitted, tree.distinct_words, sums, strict=True):
            total[words] += counts
    moved = (moved * blocks.moves)[:, blocks.real]
    emissions = tuple(
        as_tensor(total).T[: block.states].contiguous()
        for total, block in zip(emitted, batch.layout.blocks, strict=True)
    )
    return as_tensor(pointwise), Parameters(moved[-1], moved[blocks.real], emissions)


def state_marginals(parameters: Parameters, batch: Batch) -> torch.Tensor:
    """Each token's posterior over states, given its whole utterance: [tokens, states]."""

    def visit(sweep: _Sweep, tree: PrefixTree) -> torch.Tensor:
        sweep.forward(tree)
        visits = zip(sweep.backward(tree, None)[1], batch.layout.blocks, strict=True)
        nodes = torch.block_diag(*(as_tensor(rows[:, : block.states]) for rows, block in visits))
        return nodes.index_select(0, as_tensor(tree.nodes))

    batch = Batch(batch.text, batch.layout, batch.device, share=False)
    marginals, lengths = (
        parameters.initial.new_empty(len(batch.text.ids), batch.layout.states),
        batch.text.lengths,
    )
    for tree, values in _each_tree(_Blocks(parameters, batch), batch, visit):
        utterances = as_tensor(tree.utterances).cpu().numpy()
        marginals[ranges(batch.text.offsets[utterances], lengths[utterances])] = values
    return marginals


class _Blocks:
    """The parameters cut into blocks, each padded with empty states to a width that multiplies fast."""

    @torch.no_grad()
    def __init__(self, parameters: Parameters, batch: Batch) -> None:
        states = np.diff(batch.layout.first_state)
        self.sizes = np.where(states < WIDTH, states, -(-states // WIDTH) * WIDTH).tolist()
        self.real = torch.from_numpy(ranges(offsets_of(np.array(self.sizes))[:-1], states)).to(batch.device)
        # The root is one more state, whose transitions are the initial distribution.
        self.moves = parameters.initial.new_zeros(sum(self.sizes) + 1, sum(self.sizes))
        self.moves[self.real[:, None], self.real] = floored(parameters.transition)
        self.moves[-1, self.real] = floored(parameters.initial)
        cut = self.cut(self.moves)
        self.step = [[as_rows(block.contiguous()) for block in row] for row in cut]
        self.step_back = [[as_rows(block.T.contiguous()) for block in row] for row in cut]
        self.emissions = [
            as_rows(pad(floored(emission).T, (0, size - len(emission))).contiguous())
            for emission, size in zip(parameters.emissions, self.sizes, strict=True)
        ]

    def cut(self, moves: torch.Tensor) -> list[Sequence[torch.Tensor]]:
        """Views of a matrix shaped like `moves`, by the block moved from and the block moved to."""
        return [rows.split(self.sizes, 1) for rows in moves.split([*self.sizes, 1])]


class _Sweep:
    """One thread's buffers. `backward` consumes what `forward` left for the same tree.

    Only `forwards` is kept between them. Gathering the rest again is quicker than fetching it from memory.
    """

    def __init__(self, blocks: _Blocks, batch: Batch) -> None:
        self.blocks, empty = blocks, blocks.moves.new_empty
        rows = [max(len(tree.words[block]) for tree in batch.trees) for block in range(len(blocks.sizes))]
        self.room = [as_rows(empty(shape)) for shape in zip(rows, blocks.sizes, strict=True)]
        self.root = as_rows(blocks.moves.new_ones(1, 1))

    def forward(self, tree: PrefixTree) -> Rows:
        """The log-likelihood of each of the tree's utterances."""
        blocks, rows = self.blocks, [len(words) for words in tree.words]
        self.forwards = [*(room[:size] for room, size in zip(self.room, rows, strict=True)), self.root]
        all_scales = blocks.moves.new_zeros(sum(rows))
        self.scales = [as_rows(part) for part in all_scales.split(rows)]
        for level in tree.levels:
            for family in level.families:
                parents = take(self.forwards[family.source], family.parents)
                for block, children, span in family.spans:
                    multiply(parents[children], blocks.step[family.source][block], self.forwards[block][span])
            for block, span in level.rows:
                emit(self.forwards[block][span], *self._emitted(tree, block, span))
        logs = all_scales.log().index_select(0, as_tensor(tree.nodes))
        running = pad(logs, (1, 0)).cumsum(0, dtype=torch.float64)
        return as_rows(running.index_select(0, as_tensor(tree.offsets)).diff())

    def backward(self, tree: PrefixTree, weights: torch.Tensor | None) -> tuple[torch.Tensor, list[Rows]]:
        """The gradient in the padded transitions, and each node's expected state counts, by block."""
        blocks, ends = self.blocks, self._ends(tree, weights)
        all_flow = torch.zeros_like(blocks.moves)
        flow = [[as_rows(block) for block in row] for row in blocks.cut(all_flow)]
        below: dict[int, Rows] = {}
        for level in reversed(tree.levels):
            messages = {}
            for block, span in level.rows:
                forward = self.forwards[block][span]
                backward = below.pop(block) if block in below else zeros_like(forward)
                send(forward, backward, ends[block][span], *self._emitted(tree, block, span))
                messages[block] = span.start, backward
            for family in level.families:
                parents = take(self.forwards[family.source], family.parents)
                for block, children, span in family.spans:
                    first, sent = messages[block]
                    message, own = sent[span.start - first : span.stop - first], parents[children]
                    flow[family.source][block] += crossed(own, message)
                    multiply(message, blocks.step_back[family.source][block], own)
                below[family.source] = (
                    take(parents, family.by_parent)
                    if family.only_children
                    else sum_groups(parents, family.by_parent, family.parent_starts)
                )
        return all_flow, self.forwards[:-1]

    def _emitted(self, tree: PrefixTree, block: int, span: slice) -> tuple[Rows, Rows, Rows]:
        """The block's emissions, and these rows' words and scales."""
        return self.blocks.emissions[block], tree.words[block][span], self.scales[block][span]

    def _ends(self, tree: PrefixTree, weights: torch.Tensor | None) -> list[Rows]:
        """By block, the weight of the utterances that end at each node."""
        moves, rows = self.blocks.moves, [len(words) for words in tree.words]
        last = as_tensor(tree.nodes[tree.offsets[1:] - 1])
        own = moves.new_ones(len(last)) if weights is None else weights[as_tensor(tree.utterances)].to(moves)
        return list(map(as_rows, moves.new_zeros(sum(rows)).index_add_(0, last, own).split(rows)))


def _each_tree[Result](
    blocks: _Blocks, batch: Batch, work: Callable[[_Sweep, PrefixTree], Result]
) -> Iterator[tuple[PrefixTree, Result]]:
    """Each tree's result, in order. The products are too small to share, so CPU threads take a tree each."""
    own = threading.local()

    # A fit that breaks down shows in its objective, so numpy need not warn of it.
    @torch.inference_mode()
    @np.errstate(all="ignore")
    def run(tree: PrefixTree) -> tuple[PrefixTree, Result]:
        if not hasattr(own, "sweep"):
            own.sweep = _Sweep(blocks, batch)
        # Sparse priors drive products into the denormal range, where some processors crawl.
        torch.set_flush_denormal(True)
        try:
            return tree, work(own.sweep, tree)
        finally:
            torch.set_flush_denormal(False)

    return in_threads(run, batch.trees) if batch.device == "cpu" else map(run, batch.trees)
