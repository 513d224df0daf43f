"""Training on Adam beside the same updates made per sentence in Pyro, and the cost of users' factors."""

import time
from collections.abc import Iterator
from pathlib import Path

import numba
import numpy as np
import torch
from pyro import poutine
from pyro.infer import TraceEnum_ELBO, infer_discrete
from timing import Row, fastest, fitted_hmm

from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.corpus.recordings.splits import split
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.experiments.train import train
from lsrl_ppl.fitted.hmm.result import load_hmm
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.inference.learner.perceptron import best_reading
from lsrl_ppl.inference.learner.scoring import score_structures, work_for
from lsrl_ppl.inference.learner.summed import pointwise
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.learner.design import Parameters

best_reading_of = numba.njit(best_reading)

SAMPLE = 150
COUPLED = ModelFile(
    "coupled",
    "import pyro\n"
    "def differ(reading):\n"
    "    pyro.factor('differ', 0.5 * (reading.arguments[0].role != reading.arguments[1].role))\n"
    "feedback = [differ]\n",
)


def measure(data: Path, scratch: Path) -> Iterator[Row]:
    corpus, hmm = read_corpus(data / "babysrl" / "Adam"), load_hmm(fitted_hmm(data, scratch))
    examples = [s for transcript in split(corpus).train for s in transcript.sentences if s.is_simple]
    # Full feedback has no factor that couples roles, so it is the condition in which Pyro is fastest.
    for learner, peer in (("latent-classifier", _map_seconds), ("marginal", _gradient_seconds)):
        settings = Settings("full", learner)
        run = train(corpus, hmm=hmm, settings=settings)
        assumptions, classes = run.assumptions, run.outcomes[0].trained.classes

        def prepared(assumptions: Assumptions = assumptions, classes=classes, roles=run.roles) -> TrainingSet:
            return TrainingSet.of(assumptions, classes, examples, roles, frozenset())

        training_set, ours = prepared(), fastest(lambda prepared=prepared: prepared().learn(0))
        usable = np.flatnonzero(training_set.compiled.usable)
        sample = np.random.default_rng(0).choice(usable, SAMPLE, replace=False)
        theirs = (
            peer(training_set, run.outcomes[0].trained.parameters, sample)
            / SAMPLE
            * len(usable)
            * assumptions.recipe.epochs
        )
        yield (
            f"One `{learner}` run with its set-up, against per-sentence Pyro",
            f"{theirs / ours:.0f}x ({ours:.2f} s against {theirs:.0f} s)",
        )

    for learner in ("latent-classifier", "marginal"):
        for condition in ("full", "superset-hmm-soft"):
            models = (None, "agent-first", "argument-count", "no-repeated-core-role", COUPLED)
            settings = Settings(condition, learner)
            stock, *others = (
                fastest(lambda m=model, s=settings: train(corpus, hmm=hmm, settings=s, model=m))
                for model in models
            )
            yield (
                f"`train()` with the slowest of four kinds of factor, `{learner}`, `{condition}`",
                f"{max(others) / stock:.1f}x the stock model's {stock:.2f} s",
            )


def _given(training_set: TrainingSet, u: torch.Tensor, w: torch.Tensor) -> object:
    """The program with the weights fixed, and their priors' densities not computed."""
    return poutine.block(
        poutine.condition(training_set.assumptions.program, data={"u": u, "w": w}), hide=["u", "w"]
    )


def _map_seconds(training_set: TrainingSet, parameters: Parameters, sample: np.ndarray) -> float:
    """Only the choice of (h*, y*) is charged to Pyro, not the two rival argmaxes or the update."""
    # A little noise leaves no ties, so that the two answers can be compared.
    rng = np.random.default_rng(0)
    u, w = (
        values + rng.normal(0, 0.05, values.shape).astype(np.float32)
        for values in (parameters.u, parameters.w)
    )
    model = infer_discrete(
        _given(training_set, torch.from_numpy(u), torch.from_numpy(w)), first_available_dim=-2, temperature=0
    )
    start = time.perf_counter()
    traces = [
        poutine.trace(model).get_trace(training_set.design, torch.tensor([sentence]), training_set.scenes)
        for sentence in sample
    ]
    seconds, lattice = time.perf_counter() - start, training_set.compiled.lattice
    for sentence, trace in zip(sample, traces, strict=True):
        score_structures(lattice, sentence, u, work := work_for(lattice))
        ours = best_reading_of(lattice, sentence, w, work, rng)[0] - lattice.structure_start[sentence]
        np.testing.assert_equal(trace.nodes["structure"]["value"].item(), ours)
    return seconds


def _gradient_seconds(training_set: TrainingSet, parameters: Parameters, sample: np.ndarray) -> float:
    """One enumeration and its gradient: with no standing factor, the other log Z is zero."""
    u, w = (torch.tensor(values, requires_grad=True) for values in (parameters.u, parameters.w))
    model, elbo, values = _given(training_set, u, w), TraceEnum_ELBO(max_plate_nesting=1), []
    start = time.perf_counter()
    for sentence in sample:
        loss = elbo.differentiable_loss(
            model, lambda *_: None, training_set.design, torch.tensor([sentence]), training_set.scenes
        )
        torch.autograd.grad(loss, [u, w])
        values.append(-loss.item())
    seconds = time.perf_counter() - start
    np.testing.assert_allclose(
        values, pointwise(training_set.compiled.lattice, parameters)[sample], atol=1e-2
    )
    return seconds
