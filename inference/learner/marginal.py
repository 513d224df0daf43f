"""The marginal learner: online gradient ascent on the likelihood, with structures and roles summed out."""

import numpy as np

from lsrl_ppl.compiling import inlined, small
from lsrl_ppl.inference.lanes import BLOCK, load, load_over, store_over, zeros
from lsrl_ppl.inference.learner.lattice import Lattice
from lsrl_ppl.inference.learner.likelihood import NEGLIGIBLE, log_likelihood, through_softmax
from lsrl_ppl.inference.learner.scoring import Work, score_structures


def marginal_steps(
    lattice: Lattice,
    order: np.ndarray,
    u: np.ndarray,
    w: np.ndarray,
    into: tuple[np.ndarray, np.ndarray],
    u_step: np.ndarray,
    w_step: np.ndarray,
    work: Work,
) -> np.ndarray:
    """Each sentence's log-likelihood. Its gradient, times the steps, is added `into` two arrays.

    Those are u and w themselves for online learning.
    """
    _steps(lattice, order, u, w, into, u_step, w_step, work, values := np.empty(len(order)))
    return values


@small
def _steps(
    lattice: Lattice,
    order: np.ndarray,
    u: np.ndarray,
    w: np.ndarray,
    into: tuple[np.ndarray, np.ndarray],
    u_step: np.ndarray,
    w_step: np.ndarray,
    work: Work,
    values: np.ndarray,
) -> None:
    role_mass, features, (new_u, new_w) = work.role_mass, lattice.role_features, into
    for place, sentence in enumerate(order):
        score_structures(lattice, sentence, u, work)
        values[place] = log_likelihood(lattice, sentence, w, work)
        first, last = lattice.predicate_start[sentence], lattice.predicate_start[sentence + 1]
        _ascend(lattice.predicate_features[first:last], work.predicate_mass, new_u, u_step)
        first, last = lattice.part_start[sentence], lattice.part_start[sentence + 1]
        _ascend(lattice.argument_features[first:last], work.part_mass, new_u, u_step)
        for part in range(last - first):
            if work.ready[part] and through_softmax(work.role, role_mass, part) > (10 * NEGLIGIBLE) ** 2:
                for block in range(0, w.shape[1], BLOCK):
                    # Its last lanes are zeros, which leave the next feature's weights as they are.
                    gradient = zeros(w) + load(role_mass, part, block)
                    for feature in features[first + part]:
                        change = load_over(w_step, feature, block) * gradient
                        store_over(new_w, feature, block, load_over(new_w, feature, block) + change)


@inlined
def _ascend(features: np.ndarray, gradient: np.ndarray, u: np.ndarray, step: np.ndarray) -> None:
    for part in range(len(features)):
        if abs(gradient[part]) > NEGLIGIBLE:
            for template in range(features.shape[1]):
                feature = np.uint32(features[part, template])
                u[feature] += step[feature] * gradient[part]
