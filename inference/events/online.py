"""Online training on events: each learner's epoch, the early feedback, and the distractors' distribution."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsrl_ppl.inference.events.compiled import CompiledEvents
from lsrl_ppl.inference.events.likelihood import work_for
from lsrl_ppl.inference.events.updates import marginal_steps, perceptron_steps
from lsrl_ppl.inference.learner.algorithms import Algorithm
from lsrl_ppl.inference.schedule import Schedule
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.learner.design import EventParameters

EARLY_EPOCHS = 2
# What AdaGrad's sums of squared gradients start from, so that a first tiny gradient takes no full step.
FIRST_SQUARE = 0.1
# A feature that training has this often takes half steps. Rarer ones would learn their distractors by heart.
HALF_STEP_COUNT = 40
# When training resumes, a feature that it has met this often has half the prior's variance left.
HALF_VARIANCE_COUNT = 10
EVENNESS = np.linspace(0, 1, 21)


def resumed(compiled: CompiledEvents, algorithm: Algorithm, first: int) -> CompiledEvents:
    """For going on from the sentence `first`, under priors whose means are the weights so far.

    The early feedback is over. AdaGrad starts afresh, so what it has met often gets a narrower prior.
    """
    lattice, sites = compiled.lattice, compiled.sites
    candidates = lattice.candidate_start[first]
    parts = lattice.part_start[candidates]

    def narrowed(prior: Prior, *tables: np.ndarray) -> Prior:
        met = sum(np.bincount(table.ravel(), minlength=len(prior.mean)) for table in tables)
        left = HALF_VARIANCE_COUNT / (HALF_VARIANCE_COUNT + met)
        return Prior(prior.mean, np.ascontiguousarray((prior.variance.T * left).T, np.float32))

    if algorithm.probabilistic:
        u = narrowed(sites.u, lattice.predicate_features[:candidates], lattice.argument_features[:parts])
        sites = replace(sites, u=u, w=narrowed(sites.w, lattice.role_features[:parts]))
    return replace(compiled, sites=sites, early=lattice.feedback)


def train(
    compiled: CompiledEvents, algorithm: Algorithm, schedule: Schedule, seed: int
) -> Iterator[EventParameters]:
    """Yield the weights after each epoch. Threads may run this side by side."""
    lattice, priors, rng = compiled.lattice, (compiled.sites.u, compiled.sites.w), np.random.default_rng(seed)
    weights, choices = (priors[0].mean.copy(), priors[1].mean.copy()), compiled.q(EVENNESS)
    work, best = work_for(lattice, choices.shape[1]), 0
    steps = algorithm.u_rate * priors[0].variance, algorithm.w_rate * priors[1].variance
    if algorithm.probabilistic:
        # AdaGrad's steps are in the weights' own units, so they go with the prior's scale.
        counts = np.bincount(lattice.role_features.ravel(), minlength=len(weights[1])).astype(np.float32)[
            :, None
        ]
        rates = algorithm.u_rate, algorithm.w_rate * counts / (counts + HALF_STEP_COUNT)
        steps = rates[0] * np.sqrt(priors[0].variance), rates[1] * np.sqrt(priors[1].variance)
    squares = np.full_like(weights[0], FIRST_SQUARE), np.full_like(weights[1], FIRST_SQUARE)

    def epoch(number: int, order: np.ndarray) -> EventParameters:
        nonlocal best
        now = lattice._replace(
            role_features=schedule.active(lattice.role_features, number),
            feedback=compiled.early if number < EARLY_EPOCHS else lattice.feedback,
        )
        work.left[:] = 0
        if algorithm.probabilistic:
            haste = schedule.haste(number)
            marginal_steps(now, order, weights, choices[best], (steps[0], haste * steps[1]), squares, work)
            # The prior's own gradient, for the whole epoch at once, in a step that cannot overshoot the mean.
            for values, prior, step, square in zip(weights, priors, steps, squares, strict=True):
                values -= (values - prior.mean) * step / (step + prior.variance * np.sqrt(square))
        else:
            perceptron_steps(
                now, order, weights, choices[best], steps, not algorithm.learns_structure, work, rng
            )
        if compiled.scenes.padded.any():
            # EM: the mixture that best fits the labels that no word was found to explain.
            best = int((np.log(choices) @ work.left).argmax())
        return EventParameters(*weights, np.array(EVENNESS[best]))

    return schedule.run(compiled.usable, rng, epoch)
