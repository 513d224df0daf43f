"""Online training on events: each learner's epoch, the early feedback, and the distractors' distribution."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from lsrl_ppl.inference.events.compiled import CompiledEvents
from lsrl_ppl.inference.events.lattice import EventLattice, without_memory
from lsrl_ppl.inference.events.updates import Pair, marginal_steps, perceptron_steps, shrink
from lsrl_ppl.inference.events.work import work_for
from lsrl_ppl.inference.learner.algorithms import Algorithm
from lsrl_ppl.inference.schedule import Schedule
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.learner.design import BLANK, EventParameters

EARLY_EPOCHS = 2
# What AdaGrad's sums of squared gradients start from, so that a first tiny gradient takes no full step.
FIRST_SQUARE = 0.1
# A feature that training has this often takes half steps. Rarer ones would learn their distractors by heart.
HALF_STEP_COUNT = 40
# When training resumes, a feature that it has met this often has half the prior's variance left.
HALF_VARIANCE_COUNT = 10
EVENNESS = np.linspace(0, 1, 21)
# Among distractors, memory's weights take only this share of a step.
MEMORY_STEP = 0.5


class _Pass(NamedTuple):
    """For u and w, each weight's step and AdaGrad's sum of squares; and what breaks a perceptron's ties."""

    steps: Pair
    squares: Pair
    ties: np.random.Generator

    @classmethod
    def of(cls, steps: Pair, ties: np.random.Generator) -> _Pass:
        return cls(steps, (np.full_like(steps[0], FIRST_SQUARE), np.full_like(steps[1], FIRST_SQUARE)), ties)


def resumed(compiled: CompiledEvents, algorithm: Algorithm, first: int) -> CompiledEvents:
    """For going on from the sentence `first`, under priors whose means are the weights so far.

    The early feedback is over. AdaGrad starts afresh, so what it has met often gets a narrower prior.
    """
    lattice, sites = compiled.lattice, compiled.sites
    candidates = lattice.candidate_start[first]
    parts = lattice.part_start[candidates]

    def narrowed(prior: Prior, *tables: np.ndarray) -> Prior:
        met = sum(_uses(table, len(prior.mean)) for table in tables)
        left = HALF_VARIANCE_COUNT / (HALF_VARIANCE_COUNT + met)
        return Prior(prior.mean, np.ascontiguousarray((prior.variance.T * left).T, np.float32))

    if algorithm.probabilistic:
        u = narrowed(sites.u, lattice.predicate_features[:candidates], lattice.argument_features[:parts])
        sites = replace(sites, u=u, w=narrowed(sites.w, lattice.role_features[:parts]))
    return replace(compiled, sites=sites, early=lattice.feedback)


def train(
    compiled: CompiledEvents, algorithm: Algorithm, schedule: Schedule, seed: int
) -> Iterator[EventParameters]:
    """Yield the weights after each epoch. Threads may run this side by side.

    Remembered nouns would explain the labels of spoken words as well as those do. So an epoch first passes
    over the spoken words alone, and then over all, to move just the weights that no spoken word has.
    """
    whole, priors, rng = compiled.lattice, (compiled.sites.u, compiled.sites.w), np.random.default_rng(seed)
    weights, choices = (priors[0].mean.copy(), priors[1].mean.copy()), compiled.q(EVENNESS)
    work, best, remembers = work_for(whole, choices.shape[1]), 0, len(whole.salience) > 0
    spoken, early = without_memory(whole), without_memory(whole._replace(feedback=compiled.early)).feedback
    if remembers:
        weights[1][BLANK] = 0
        used = (spoken.role_features != BLANK).any(0)
        spoken = spoken._replace(role_features=spoken.role_features.compress(used, 1))
        schedule = replace(schedule, stages=tuple(compress(schedule.stages, used)))
        own = _steps(whole, algorithm, priors)[1] * (MEMORY_STEP if compiled.scenes.padded.any() else 1)
        own[_uses(spoken.role_features, len(own)) > 0] = own[BLANK] = 0
        memory = _Pass.of((np.zeros_like(weights[0]), own), rng.spawn(1)[0])
    speech = _Pass.of(_steps(spoken, algorithm, priors), rng)

    def learn(lattice: EventLattice, order: np.ndarray, state: _Pass, haste: float) -> None:
        steps, squares, ties = state
        if not algorithm.probabilistic:
            joint = not algorithm.learns_structure
            perceptron_steps(lattice, order, weights, choices[best], steps, joint, work, ties)
            return
        hasty = steps if haste == 1 else (steps[0], haste * steps[1])
        marginal_steps(lattice, order, weights, choices[best], hasty, squares, work)
        for values, prior, step, square in zip(weights, priors, steps, squares, strict=True):
            shrink(*map(np.ravel, (values, prior.mean, prior.variance, step, square)))

    def epoch(number: int, order: np.ndarray) -> EventParameters:
        nonlocal best
        now = spoken._replace(
            role_features=schedule.active(spoken.role_features, number),
            feedback=early if number < EARLY_EPOCHS else spoken.feedback,
        )
        work.left[:] = 0
        learn(now, order, speech, schedule.haste(number))
        if compiled.scenes.padded.any():
            # EM: the mixture that best fits the labels that no word was found to explain.
            best = int((np.log(choices) @ work.left).argmax())
        if remembers and number >= min(EARLY_EPOCHS, schedule.settled):
            learn(whole, order, memory, 1.0)
        return EventParameters(*weights, np.array(EVENNESS[best]))

    return schedule.run(compiled.usable, rng, epoch)


def _steps(lattice: EventLattice, algorithm: Algorithm, priors: tuple[Prior, Prior]) -> Pair:
    u, w = priors
    if not algorithm.probabilistic:
        return algorithm.u_rate * u.variance, algorithm.w_rate * w.variance
    # AdaGrad's steps are in the weights' own units, so they go with the prior's scale.
    counts = _uses(lattice.role_features, len(w.mean)).astype(np.float32)[:, None]
    rates = algorithm.u_rate, algorithm.w_rate * counts / (counts + HALF_STEP_COUNT)
    return rates[0] * np.sqrt(u.variance), rates[1] * np.sqrt(w.variance)


def _uses(table: np.ndarray, features: int) -> np.ndarray:
    """How often each feature occurs. `np.bincount` would first copy the table at twice its size."""
    counts = np.zeros(features, np.int64)
    np.add.at(counts, table.ravel(), 1)
    return counts
