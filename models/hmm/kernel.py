"""The scaled forward pass over a tree of prefixes, and its hand-written backward.

For a node n with parent p and word x:

    forward[n] = (forward[p] A) * B[:, x] / scale[n], where scale[n] makes it sum to one
    backward[p] = utterances that end at p + sum over children n of A (B[:, x] * backward[n]) / scale[n]

An utterance's log-likelihood is the sum of log scale along its path, and forward * backward is a
node's expected state counts. Only the block of A that a parent and child can use is multiplied.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch

from lsrl_ppl.corpus.text import ranges
from lsrl_ppl.models.hmm.prefixes import Batch, Tree

# No event is impossible, or one unseen transition would void an utterance.
FLOOR = {torch.float32: 1e-14, torch.float64: 1e-100}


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
    with _Sweep.over(parameters, batch) as sweep:
        for tree in batch.trees:
            sweep.forward(tree)
        return sweep.log_likelihood


def expected_counts(
    parameters: Parameters, batch: Batch, weights: torch.Tensor | None = None
) -> tuple[torch.Tensor, Parameters]:
    """Each utterance's log-likelihood, and the gradient of their weighted sum in the log parameters."""
    with _Sweep.over(parameters, batch) as sweep:
        emitted = [torch.zeros_like(emission) for emission in sweep.emissions]
        for tree in batch.trees:
            sweep.forward(tree)
            counts = sweep.backward(tree, weights)
            for block, total in enumerate(emitted):
                sums = _sum_groups(counts[block], tree.by_word[block], tree.word_starts[block])
                total.index_add_(0, tree.distinct_words[block].long(), sums)
        moved = torch.cat([torch.cat(row, 1) for row in sweep.flow]) * sweep.moves
        return sweep.log_likelihood, Parameters(moved[-1], moved[:-1], tuple(total.T for total in emitted))


def state_marginals(parameters: Parameters, batch: Batch) -> torch.Tensor:
    """Each token's posterior over states, given its whole utterance: [tokens, states]."""
    batch = Batch(batch.text, batch.layout, batch.device, share=False)
    text, first = batch.text, batch.layout.first_state
    marginals = parameters.initial.new_empty(len(text.ids), first[-1])
    with _Sweep.over(parameters, batch) as sweep:
        for tree in batch.trees:
            sweep.forward(tree)
            utterances = tree.utterances.cpu().numpy()
            tokens = ranges(text.offsets[utterances], np.diff(text.offsets)[utterances])
            marginals[tokens] = torch.block_diag(*sweep.backward(tree, None))[tree.nodes]
    return marginals


class _Sweep:
    """The buffers of one pass. `backward` consumes what `forward` left for the same tree."""

    def __init__(self, parameters: Parameters, batch: Batch) -> None:
        self.sizes = [block.states for block in batch.layout.blocks]
        # The root is one more state, whose transitions are the initial distribution.
        self.moves = floored(torch.cat([parameters.transition, parameters.initial[None]]))
        self.step = [
            [block.contiguous() for block in rows.split(self.sizes, 1)]
            for rows in self.moves.split([*self.sizes, 1])
        ]
        self.step_back = [[block.T.contiguous() for block in row] for row in self.step]
        self.flow = [[torch.zeros_like(block) for block in row] for row in self.step]
        self.emissions = [floored(emission.T.contiguous()) for emission in parameters.emissions]
        self.log_likelihood = self.moves.new_empty(len(batch), dtype=torch.float64)
        rows = [max(len(tree.words[block]) for tree in batch.trees) for block in range(len(self.sizes))]
        self.room = [self.moves.new_empty(2, *shape) for shape in zip(rows, self.sizes, strict=True)]

    @classmethod
    @contextmanager
    def over(cls, parameters: Parameters, batch: Batch) -> Iterator["_Sweep"]:
        # Sparse priors drive products into the denormal range, where some processors crawl.
        torch.set_flush_denormal(True)
        try:
            with torch.no_grad():
                yield cls(parameters, batch)
        finally:
            torch.set_flush_denormal(False)

    def forward(self, tree: Tree) -> None:
        rows = [len(words) for words in tree.words]
        self.forwards = [room[0, :size] for room, size in zip(self.room, rows, strict=True)]
        self.emitted = [
            torch.index_select(emission, 0, words, out=room[1, : len(words)])
            for emission, words, room in zip(self.emissions, tree.words, self.room, strict=True)
        ]
        scale = self.moves.new_ones(sum(rows) + 1)
        self.scales = scale.split([*rows, 1])
        sources = [*self.forwards, self.moves.new_ones(1, 1)]
        self.inputs = []
        for level in tree.levels:
            for family in level.families:
                inputs = sources[family.source].index_select(0, family.parents)
                self.inputs.append(inputs)
                for block, children, span in family.spans:
                    torch.mm(
                        inputs[children], self.step[family.source][block], out=self.forwards[block][span]
                    )
            for block, span in level.rows:
                forward = self.forwards[block][span].mul_(self.emitted[block][span])
                forward /= torch.sum(forward, 1, out=self.scales[block][span])[:, None]
        running = torch.nn.functional.pad(scale.log().index_select(0, tree.nodes), (1, 0)).cumsum(
            0, dtype=torch.float64
        )
        self.log_likelihood[tree.utterances] = running.index_select(0, tree.offsets).diff()

    def backward(self, tree: Tree, weights: torch.Tensor | None) -> list[torch.Tensor]:
        """Add to the transition counts, and return each node's expected state counts, by block."""
        rows = [len(words) for words in tree.words]
        last = tree.nodes.index_select(0, tree.offsets[1:] - 1)
        weights = (
            self.moves.new_ones(len(last)) if weights is None else weights[tree.utterances].to(self.moves)
        )
        ends = self.moves.new_zeros(sum(rows)).index_add_(0, last, weights)[:, None].split(rows)
        below: dict[int, torch.Tensor] = {}
        for level in reversed(tree.levels):
            for block, span in level.rows:
                backward = below.pop(block).add_(ends[block][span]) if block in below else ends[block][span]
                self.forwards[block][span].mul_(backward)
                self.emitted[block][span].mul_(backward).div_(self.scales[block][span, None])
            for family in reversed(level.families):
                inputs = self.inputs.pop()
                for block, children, span in family.spans:
                    message, parents = self.emitted[block][span], inputs[children]
                    self.flow[family.source][block].addmm_(parents.T, message)
                    torch.mm(message, self.step_back[family.source][block], out=parents)
                below[family.source] = _sum_groups(inputs, family.by_parent, family.parent_starts)
        return self.forwards


def _sum_groups(rows: torch.Tensor, order: torch.Tensor, starts: torch.Tensor) -> torch.Tensor:
    # Much faster than index_add_, and it sums in a fixed order on every device.
    return torch.embedding_bag(rows, order, starts)[0]
