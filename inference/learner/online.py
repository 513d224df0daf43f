"""Online training: the order of sentences, the steps that priors imply, stages and averaging."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.learner.algorithms import Algorithm
from lsrl_ppl.inference.learner.lattice import Compiled
from lsrl_ppl.inference.learner.marginal import marginal_steps
from lsrl_ppl.inference.learner.perceptron import chosen_predicates, perceptron_steps
from lsrl_ppl.inference.learner.scoring import work_for
from lsrl_ppl.models.learner.design import Parameters


@dataclass(frozen=True)
class Schedule:
    """`stages` gives the stage at which each role template comes in.

    `averaged` reports late weights' mean.
    """

    epochs: int
    stages: tuple[int, ...]
    averaged: bool
    in_order: bool = False


def train(compiled: Compiled, algorithm: Algorithm, schedule: Schedule, seed: int) -> Iterator[Parameters]:
    """Yield the weights after each epoch. Threads may run this side by side."""
    lattice, prior_u, prior_w = compiled.lattice, compiled.sites.u, compiled.sites.w
    rng, work = np.random.default_rng(seed), work_for(lattice)
    usable = np.flatnonzero(compiled.usable)
    u, w = prior_u.mean.copy(), prior_w.mean.copy()
    u_step, w_step = prior_u.variance * algorithm.u_rate, prior_w.variance * algorithm.w_rate
    stages = np.array(schedule.stages) * algorithm.probabilistic
    # With few epochs the early stages are skipped, so that every feature is trained.
    stages = np.maximum(stages - max(0, stages.max(initial=0) + 1 - schedule.epochs), 0)
    settled = max(schedule.epochs // 2, stages.max(initial=0)) if schedule.averaged else schedule.epochs
    mean, averaged = Parameters(u, w), 0
    for epoch in range(schedule.epochs):
        order = usable if schedule.in_order else rng.permutation(usable)
        if not algorithm.probabilistic:
            perceptron_steps(lattice, order, u, w, u_step, w_step, work, rng)
        else:
            active = (
                lattice.role_features.compress(stages <= epoch, 1)
                if epoch < stages.max()
                else lattice.role_features
            )
            marginal_steps(lattice._replace(role_features=active), order, u, w, u_step, w_step, work)
            # The prior's own gradient, for the whole epoch at once.
            for weights, prior, rate in ((u, prior_u, algorithm.u_rate), (w, prior_w, algorithm.w_rate)):
                weights -= rate * (weights - prior.mean)
        if not (np.isfinite(u).all() and np.isfinite(w).all()):
            raise LsrlError(
                f"the weights overflowed in epoch {epoch + 1}; a prior's scale or a factor is too large"
            )
        averaged = averaged + 1 if epoch > settled else 1
        if averaged == 1:
            mean = Parameters(u.copy(), w.copy())
        else:
            mean = Parameters(mean.u + (u - mean.u) / averaged, mean.w + (w - mean.w) / averaged)
        yield mean


def predicates_in_training(compiled: Compiled, parameters: Parameters) -> np.ndarray:
    """The candidate that is the predicate of each usable sentence's best reading under its feedback."""
    lattice = compiled.lattice
    order = np.flatnonzero(compiled.usable)
    return chosen_predicates(
        lattice, order, parameters.u, parameters.w, work_for(lattice), np.random.default_rng(0)
    )
