"""An epoch of the event learner on Adam, beside a JAX gradient and Pyro's enumeration of its likelihood."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import events_jax
import numpy as np
import torch
from pyro import poutine
from pyro.infer import TraceEnum_ELBO
from timing import Row, fastest, fitted_hmm

from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.experiments.train import train
from lsrl_ppl.fitted.run.training_set import TrainingSet

SAMPLE = 60
# Pyro holds a number for each joint reading of a sentence.
MOST_READINGS = 1_000_000

# Each sentence's log-likelihood, and the gradients of their sum in u and w.
Answer = tuple[np.ndarray, Sequence[np.ndarray]]


def measure(data: Path, scratch: Path) -> Iterator[Row]:
    run = train(data / "babysrl" / "Adam", hmm=fitted_hmm(data, scratch), structure="events", epochs=1)

    def prepared(sentences: Sequence[Sentence]) -> TrainingSet:
        classes = run.learners[0].classes
        return TrainingSet.of(run.assumptions.as_marginal(), classes, sentences, run.roles, frozenset())

    whole = prepared(run.training)
    yield from _beside_jax(whole)
    space, has_event = whole.design.space, np.diff(whole.scenes.event_start) > 0
    readings = np.diff(space.candidate_start) * np.log(2 * (len(run.roles) + 1.0) ** (space.sizes - 1))
    short = np.flatnonzero(whole.compiled.usable & has_event & (readings <= np.log(MOST_READINGS)))
    sample = np.random.default_rng(0).permutation(short)[:SAMPLE]
    # A set of their own has few features, which spares Pyro a large dense gradient for each sentence.
    yield _beside_pyro(prepared([run.training[at] for at in sample]))


def _beside_jax(whole: TrainingSet) -> Iterator[Row]:
    """Our epoch updates the weights after each sentence. JAX is charged only for one gradient."""
    compiled, fit, schedule = whole.compiled, whole.reference_fit, whole.assumptions.schedule
    peer = events_jax.gradient_of(compiled.lattice, compiled.usable, compiled.q(fit.evenness))
    weights = events_jax.jax.device_put((fit.u, fit.w))
    gradient = _ours(whole, compiled.lattice)
    _check(peer(*weights), gradient())
    for name, clock in (("by the clock", time.perf_counter), ("in CPU seconds", time.process_time)):
        # Only epochs with all the features count.
        ours = np.diff([clock(), *(clock() for _ in whole.epochs(0))])[schedule.starts.max() :].min()
        theirs = fastest(partial(peer, *weights), 5, clock)
        yield (
            f"An epoch of the event learner on {compiled.usable.sum():,} sentences, against JAX, {name}",
            f"{theirs / ours:.1f}x ({ours:.3f} s against {theirs:.3f} s); "
            f"our gradient alone, {theirs / fastest(gradient, 5, clock):.1f}x",
        )


def _beside_pyro(few: TrainingSet) -> Row:
    fit, rows = few.reference_fit, np.flatnonzero(few.compiled.usable)
    u, w = (torch.tensor(values, requires_grad=True) for values in (fit.u, fit.w))
    given = {"u": u, "w": w, "evenness": torch.tensor(fit.evenness).float()}
    model = poutine.block(poutine.condition(few.assumptions.program, given), hide=list(given))
    elbo, values, start = TraceEnum_ELBO(max_plate_nesting=1), [], time.process_time()
    for row in rows[:, None]:
        sentence = few.design, torch.from_numpy(row), few.design.space.turns(row)
        told, unaided = (
            -elbo.differentiable_loss(model, lambda *_: None, *sentence, scenes)
            for scenes in (few.scenes, None)
        )
        (told - unaided).backward()
        values.append((told - unaided).item())
    theirs = time.process_time() - start
    # The program states the early feedback too.
    gradient = _ours(few, few.compiled.lattice._replace(feedback=few.compiled.early))
    _check((np.array(values), (u.grad.numpy(), w.grad.numpy())), gradient())
    ours = fastest(gradient, 5, time.process_time)
    return (
        f"Its gradient on {len(rows)} sentences short enough for Pyro's enumeration, in CPU seconds",
        f"{theirs / ours:,.0f}x ({1000 * ours:.2f} ms against {theirs:.1f} s)",
    )


def _ours(training_set: TrainingSet, lattice: object) -> Callable[[], Answer]:
    fit, kernel = training_set.reference_fit, training_set.kernel()

    def gradient() -> Answer:
        into = np.zeros_like(fit.u), np.zeros_like(fit.w)
        return kernel(lattice, fit.u, fit.w, into), into

    return gradient


def _check(theirs: Answer, ours: Answer) -> None:
    np.testing.assert_allclose(theirs[0], ours[0], atol=2e-3)
    for peer, own in zip(theirs[1], ours[1], strict=True):
        np.testing.assert_array_less(np.linalg.norm(peer - own), 5e-3 * np.linalg.norm(own))
