"""The schedule of one HMM fit: where it starts, its batches and step sizes, and when it stops."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np
import torch

from lsrl_ppl.corpus.text import Text
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.hmm.em import Em
from lsrl_ppl.inference.hmm.estimate import Estimate, Pass
from lsrl_ppl.inference.hmm.parity import check_em, checked_plan
from lsrl_ppl.inference.hmm.sites import Program
from lsrl_ppl.inference.hmm.svi import Svi
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.models.hmm.kernel import Parameters, expected_counts, log_likelihood
from lsrl_ppl.models.hmm.layout import Layout
from lsrl_ppl.models.hmm.prefixes import Batch
from lsrl_ppl.models.hmm.program import Hmm
from lsrl_ppl.progress import track

MINIBATCH = 12_000
BOLD_STEPS = 80
STOCHASTIC_STEPS = 145
# The spread of the first log emission counts, for a vocabulary of 10,000 words or more. Noise keeps
# states apart, but among few words it ties unrelated ones together for good, so they get less.
NOISE = 1.3
MAX_PASSES = 200
# A fit has reached its plateau when a pass gains less than this many nats a token.
PLATEAU = 5e-4
NOISY_WINDOW = 10
# The first passes from a random start gain little, before the states have found a use.
MIN_STEPS = 40


@dataclass(frozen=True)
class Fit:
    estimate: Estimate
    history: tuple[Pass, ...]
    converged: bool


@dataclass(frozen=True)
class Data:
    """Encoded utterances. Their batches are built once, for all restarts."""

    text: Text
    held_out: Batch
    layout: Layout
    device: str

    @cached_property
    def minibatches(self) -> list[Batch]:
        pieces = max(1, len(self.text) // MINIBATCH)
        parts = np.array_split(np.random.default_rng(0).permutation(len(self.text)), pieces)
        batches = [Batch(self.text.take(part), self.layout, self.device) for part in parts]
        # Built between steps, these small lasting arrays would split the heap's large free blocks.
        return [batch for batch in batches if batch.trees]

    @cached_property
    def whole(self) -> Batch:
        return (
            Batch(self.text, self.layout, self.device)
            if len(self.text) >= 2 * MINIBATCH
            else self.minibatches[0]
        )


def fit_em(data: Data, passes: int | None, seed: int, program: Program | None = None) -> Fit:
    """Maximise the likelihood of `program`, by default the stock one."""
    with own_state(seed, data.device):
        check_em(checked_plan(program or Hmm(), data.text, data.held_out), data.layout)
    with own_state(seed, data.device):
        return run(Em(random_counts(data)), data, whole_passes(data), passes)


def fit_svi(program: Program, simpler: Program | None, data: Data, passes: int | None, seed: int) -> Fit:
    """Fit `program`. If any of it needs ordinary SVI, start from a fit of the `simpler` one, or from EM."""
    with own_state(seed, data.device):
        plan = checked_plan(program, data.text, data.held_out)
        if not plan.other:
            return run(
                Svi(program, plan, random_counts(data), len(data.text)), data, stochastic_passes(data), passes
            )
        start = (
            run(Em(random_counts(data)), data, whole_passes(data), passes)
            if simpler is None or simpler == program
            else fit_svi(simpler, None, data, passes, seed)
        ).estimate.mean
        counts = expected_counts(start, data.whole)[1]
        svi = Svi(program, plan, counts, len(data.text))
        svi.imitate(data.whole, counts)
        return run(svi, data, annealed_passes(data), passes, NOISY_WINDOW)


def random_counts(data: Data) -> Parameters:
    """A start at which every state is a noisy copy of the word frequencies."""
    layout = data.layout
    frequency = torch.from_numpy(np.bincount(data.text.ids, minlength=len(layout.words))).to(
        torch.get_default_dtype()
    )
    noise = NOISE * min(1, math.sqrt(len(layout.words) / 10_000))
    by_block = frequency.split(np.diff(layout.first_word).tolist())
    emissions = [
        counts / block.states * torch.randn(block.shape).mul_(noise).exp_()
        for block, counts in zip(layout.blocks, by_block, strict=True)
    ]
    transition = (1 + torch.rand(layout.states + 1, layout.states)) * (
        10 + len(data.text.ids) / layout.states**2
    )
    return Parameters.of([tensor.to(data.device) for tensor in (transition[-1], transition[:-1], *emissions)])


def stochastic_passes(data: Data) -> Iterator[list[tuple[Batch, float]]]:
    """Passes over minibatches, at first with a step of 1, which then falls; then over the whole corpus."""
    batches, step = data.minibatches, 0
    while len(batches) > 1 and step < STOCHASTIC_STEPS:
        order = enumerate(torch.randperm(len(batches)).tolist(), step)
        yield [(batches[index], 1 / (1 + max(0, at - BOLD_STEPS) / 12)) for at, index in order]
        step += len(batches)
    yield from whole_passes(data)


def whole_passes(data: Data) -> Iterator[list[tuple[Batch, float]]]:
    while True:
        yield [(data.whole, 1.0)]


def annealed_passes(data: Data) -> Iterator[list[tuple[Batch, float]]]:
    """Passes over the whole corpus with a falling step size, for guides whose gradients are noisy."""
    for number in count():
        yield [(data.whole, 1 / (1 + (number / 40) ** 2))]


def run(
    method: Em | Svi,
    data: Data,
    schedule: Iterator[list[tuple[Batch, float]]],
    passes: int | None,
    window: int = 1,
) -> Fit:
    """Make `passes` passes, or with None go on until the objective's mean over `window` levels off."""
    history: list[Pass] = []
    tokens, steps, converged = len(data.text.ids), 0, False
    for _, updates in zip(track(range(passes or MAX_PASSES), "Fitting the HMM"), schedule, strict=False):
        likelihood = sum(method.step(batch, rate) for batch, rate in updates)
        steps += len(updates)
        held_out = log_likelihood(method.parameters(), data.held_out).sum().item() / len(
            data.held_out.text.ids
        )
        objective = (likelihood - method.penalty()) / tokens
        if not math.isfinite(objective + held_out):
            raise LsrlError(
                f"the fit broke down in pass {len(history) + 1}: "
                f"its objective is {objective}; check the priors"
            )
        history.append(Pass(objective, math.exp(-held_out)))
        converged = steps >= MIN_STEPS and _levelled([entry.objective for entry in history], window)
        if converged and passes is None:
            break
    estimate = method.estimate()
    estimate = replace(estimate, counts=expected_counts(estimate.mean, data.whole)[1].emissions)
    return Fit(estimate, tuple(history), converged)


def _levelled(objectives: list[float], window: int) -> bool:
    lag = max(3, window)
    if len(objectives) < window + lag:
        return False
    gain = np.mean(objectives[-window:]) - np.mean(objectives[-window - lag : -lag])
    return bool(abs(gain) < lag * PLATEAU)
