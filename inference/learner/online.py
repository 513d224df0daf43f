"""Online training: the steps that priors imply, and each learner's epoch."""

from collections.abc import Iterator

import numpy as np

from lsrl_ppl.inference.learner.algorithms import Algorithm
from lsrl_ppl.inference.learner.lattice import Compiled
from lsrl_ppl.inference.learner.marginal import marginal_steps
from lsrl_ppl.inference.learner.perceptron import chosen_predicates, perceptron_steps
from lsrl_ppl.inference.learner.scoring import work_for
from lsrl_ppl.inference.schedule import Schedule
from lsrl_ppl.models.learner.design import Parameters


def train(compiled: Compiled, algorithm: Algorithm, schedule: Schedule, seed: int) -> Iterator[Parameters]:
    """Yield the weights after each epoch. Threads may run this side by side."""
    lattice, prior_u, prior_w = compiled.lattice, compiled.sites.u, compiled.sites.w
    rng, work = np.random.default_rng(seed), work_for(lattice)
    u, w = prior_u.mean.copy(), prior_w.mean.copy()
    u_step, w_step = prior_u.variance * algorithm.u_rate, prior_w.variance * algorithm.w_rate

    def epoch(number: int, order: np.ndarray) -> Parameters:
        if not algorithm.probabilistic:
            perceptron_steps(lattice, order, u, w, u_step, w_step, work, rng)
            return Parameters(u, w)
        active = lattice._replace(role_features=schedule.active(lattice.role_features, number))
        marginal_steps(active, order, u, w, (u, w), u_step, w_step, work)
        # The prior's own gradient, for the whole epoch at once.
        for weights, prior, rate in ((u, prior_u, algorithm.u_rate), (w, prior_w, algorithm.w_rate)):
            weights -= rate * (weights - prior.mean)
        return Parameters(u, w)

    return schedule.run(compiled.usable, rng, epoch)


def predicates_in_training(compiled: Compiled, parameters: Parameters) -> np.ndarray:
    """The candidate that is the predicate of each usable sentence's best reading under its feedback."""
    lattice = compiled.lattice
    order = np.flatnonzero(compiled.usable)
    return chosen_predicates(
        lattice, order, parameters.u, parameters.w, work_for(lattice), np.random.default_rng(0)
    )
