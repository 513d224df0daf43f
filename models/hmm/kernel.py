"""The scaled forward pass over a tree of prefixes, and its hand-written backward.

For a node n with parent p and word x:

    forward[n] = (forward[p] A) * B[:, x] / scale[n], where scale[n] makes it sum to one
    backward[p] = utterances that end at p + sum over children n of A (B[:, x] * backward[n]) / scale[n]

An utterance's log-likelihood is the sum of log scale along its path, and forward * backward is a
node's expected state counts. Only the block of A that a parent and child can use is multiplied.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch.nn.functional import embedding_bag, pad

from lsrl_ppl.corpus.text import offsets_of, ranges
from lsrl_ppl.models.hmm.prefixes import Batch, PrefixTree

# No event is impossible, or one unseen transition would void an utterance.
FLOOR = {torch.float32: 1e-14, torch.float64: 1e-100}
WIDTH = 16
# Each thread has its own buffers, and more than this only wait for the interpreter.
MAX_THREADS = 8

Result = TypeVar("Result")


@dataclass(frozen=True)
class Parameters:
    """initial [states], transition [from, to] and per block an emission [its states, its words].

    The same shapes hold expected counts.
    """

    initial: torch.Tensor
    transition: torch.Tensor
    emissions: tuple[torch.Tensor, ...]

    @classmethod
    def of(cls, tensors: Sequence[torch.Tensor]) -> "Parameters":
        return cls(tensors[0], tensors[1], tuple(tensors[2:]))

    def __iter__(self) -> Iterator[torch.Tensor]:
        return iter((self.initial, self.transition, *self.emissions))


def floored(probabilities: torch.Tensor) -> torch.Tensor:
    return probabilities.clamp(min=FLOOR[probabilities.dtype])


def log_likelihood(parameters: Parameters, batch: Batch) -> torch.Tensor:
    """Each utterance's log-likelihood: [utterances]."""
    pointwise = parameters.initial.new_empty(len(batch), dtype=torch.float64)
    for tree, values in _each_tree(_Blocks(parameters, batch), batch, _Sweep.forward):
        pointwise[tree.utterances] = values
    return pointwise


def expected_counts(
    parameters: Parameters, batch: Batch, weights: torch.Tensor | None = None
) -> tuple[torch.Tensor, Parameters]:
    """Each utterance's log-likelihood, and the gradient of their weighted sum in the log parameters."""

    def count(sweep: _Sweep, tree: PrefixTree) -> tuple[torch.Tensor, torch.Tensor, list[torch.Tensor]]:
        values, (flow, visits) = sweep.forward(tree), sweep.backward(tree, weights)
        return values, flow, list(map(_sum_groups, visits, tree.by_word, tree.word_starts))

    blocks = _Blocks(parameters, batch)
    pointwise = parameters.initial.new_empty(len(batch), dtype=torch.float64)
    moved, emitted = (
        torch.zeros_like(blocks.moves),
        [torch.zeros_like(emission) for emission in blocks.emissions],
    )
    for tree, (values, flow, sums) in _each_tree(blocks, batch, count):
        pointwise[tree.utterances] = values
        moved += flow
        for total, words, counts in zip(emitted, tree.distinct_words, sums, strict=True):
            total.index_add_(0, words.long(), counts)
    moved = (moved * blocks.moves)[:, blocks.real]
    emissions = tuple(
        total.T[: block.states] for total, block in zip(emitted, batch.layout.blocks, strict=True)
    )
    return pointwise, Parameters(moved[-1], moved[blocks.real], emissions)


def state_marginals(parameters: Parameters, batch: Batch) -> torch.Tensor:
    """Each token's posterior over states, given its whole utterance: [tokens, states]."""

    def visit(sweep: _Sweep, tree: PrefixTree) -> torch.Tensor:
        sweep.forward(tree)
        visits = zip(sweep.backward(tree, None)[1], batch.layout.blocks, strict=True)
        return torch.block_diag(*(rows[:, : block.states] for rows, block in visits)).index_select(
            0, tree.nodes
        )

    batch = Batch(batch.text, batch.layout, batch.device, share=False)
    marginals, lengths = (
        parameters.initial.new_empty(len(batch.text.ids), batch.layout.states),
        batch.text.lengths,
    )
    for tree, values in _each_tree(_Blocks(parameters, batch), batch, visit):
        utterances = tree.utterances.cpu().numpy()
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
        cut = [rows.split(self.sizes, 1) for rows in self.moves.split([*self.sizes, 1])]
        self.step = [[_laid_out(block) for block in row] for row in cut]
        self.step_back = [[_laid_out(block.T) for block in row] for row in cut]
        self.emissions = [
            pad(floored(emission).T, (0, size - len(emission))).contiguous()
            for emission, size in zip(parameters.emissions, self.sizes, strict=True)
        ]


class _Sweep:
    """One thread's buffers. `backward` consumes what `forward` left for the same tree."""

    def __init__(self, blocks: _Blocks, batch: Batch) -> None:
        self.blocks = blocks
        rows = [max(len(tree.words[block]) for tree in batch.trees) for block in range(len(blocks.sizes))]
        self.room = [blocks.moves.new_empty(2, *shape) for shape in zip(rows, blocks.sizes, strict=True)]

    def forward(self, tree: PrefixTree) -> torch.Tensor:
        """The log-likelihood of each of the tree's utterances."""
        blocks, rows = self.blocks, [len(words) for words in tree.words]
        self.forwards = [room[0, :size] for room, size in zip(self.room, rows, strict=True)]
        self.emitted = [
            torch.index_select(emission, 0, words, out=room[1, : len(words)])
            for emission, words, room in zip(blocks.emissions, tree.words, self.room, strict=True)
        ]
        scale = blocks.moves.new_ones(sum(rows) + 1)
        self.scales = scale[:, None].split([*rows, 1])
        sources = [*self.forwards, blocks.moves.new_ones(1, 1)]
        self.inputs = []
        for level in tree.levels:
            for family in level.families:
                inputs = sources[family.source].index_select(0, family.parents)
                self.inputs.append(inputs)
                for block, children, span in family.spans:
                    torch.mm(
                        inputs[children], blocks.step[family.source][block], out=self.forwards[block][span]
                    )
            for block, span in level.rows:
                forward = self.forwards[block][span].mul_(self.emitted[block][span])
                forward /= torch.sum(forward, 1, keepdim=True, out=self.scales[block][span])
        running = pad(scale.log().index_select(0, tree.nodes), (1, 0)).cumsum(0, dtype=torch.float64)
        return running.index_select(0, tree.offsets).diff()

    def backward(
        self, tree: PrefixTree, weights: torch.Tensor | None
    ) -> tuple[torch.Tensor, list[torch.Tensor]]:
        """The gradient in the padded transitions, and each node's expected state counts, by block."""
        blocks, rows = self.blocks, [len(words) for words in tree.words]
        last = tree.nodes.index_select(0, tree.offsets[1:] - 1)
        weights = (
            blocks.moves.new_ones(len(last)) if weights is None else weights[tree.utterances].to(blocks.moves)
        )
        ends = blocks.moves.new_zeros(sum(rows)).index_add_(0, last, weights)[:, None].split(rows)
        flow = [[torch.zeros_like(block) for block in row] for row in blocks.step]
        below: dict[int, torch.Tensor] = {}
        for emitted, scales in zip(self.emitted, self.scales, strict=False):
            emitted /= scales
        for level in reversed(tree.levels):
            for block, span in level.rows:
                backward = below.pop(block).add_(ends[block][span]) if block in below else ends[block][span]
                self.forwards[block][span].mul_(backward)
                self.emitted[block][span].mul_(backward)
            for family in reversed(level.families):
                inputs = self.inputs.pop()
                for block, children, span in family.spans:
                    message, parents = self.emitted[block][span], inputs[children]
                    flow[family.source][block].addmm_(parents.T, message)
                    torch.mm(message, blocks.step_back[family.source][block], out=parents)
                below[family.source] = _sum_groups(inputs, family.by_parent, family.parent_starts)
        return torch.cat([torch.cat(row, 1) for row in flow]), self.forwards


def _each_tree(
    blocks: _Blocks, batch: Batch, work: Callable[[_Sweep, PrefixTree], Result]
) -> Iterator[tuple[PrefixTree, Result]]:
    """Each tree's result, in order. The products are too small to share, so CPU threads take a tree each."""
    own, threads = threading.local(), torch.get_num_threads()

    @torch.inference_mode()
    def run(tree: PrefixTree) -> tuple[PrefixTree, Result]:
        if not hasattr(own, "sweep"):
            own.sweep = _Sweep(blocks, batch)
        # Sparse priors drive products into the denormal range, where some processors crawl.
        torch.set_flush_denormal(True)
        try:
            return tree, work(own.sweep, tree)
        finally:
            torch.set_flush_denormal(False)

    if batch.device != "cpu" or min(threads, len(batch.trees)) == 1:
        yield from map(run, batch.trees)
        return
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(min(threads, MAX_THREADS)) as pool:
            yield from pool.map(run, batch.trees)
    finally:
        torch.set_num_threads(threads)


def _laid_out(matrix: torch.Tensor) -> torch.Tensor:
    """A copy in the order that BLAS is quicker with: by columns, if they are few."""
    return matrix.T.contiguous().T if matrix.shape[1] < WIDTH else matrix.contiguous()


def _sum_groups(rows: torch.Tensor, order: torch.Tensor, starts: torch.Tensor) -> torch.Tensor:
    # Much faster than index_add_, and it sums in a fixed order on every device.
    return embedding_bag(order, rows, starts, mode="sum")
