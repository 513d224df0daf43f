"""Reading new sentences as events, under the standing factors alone."""

from dataclasses import dataclass

import numpy as np

from lsrl_ppl.compiling import inlined, small
from lsrl_ppl.inference.events.lattice import EventLattice
from lsrl_ppl.inference.events.likelihood import as_predicate, exponentiate, score
from lsrl_ppl.inference.events.work import Work, work_for
from lsrl_ppl.inference.learner.algorithms import Algorithm
from lsrl_ppl.inference.learner.labelings import place_of_best
from lsrl_ppl.models.learner.design import Parameters
from lsrl_ppl.models.learner.scene import NO_ROLE

# A prediction raises the expected F1 when its chance of being right exceeds about half of that F1.
WORTH = 0.4
# The F1 of the arguments that are left unsaid is far lower.
WORTH_UNSAID = 0.17


@dataclass(frozen=True)
class DecodedEvents:
    """A candidate is a predicate if its `log_odds` are above 0. Each pair's role, or NO_ROLE, is given that.

    A probabilistic learner also gives the `chances` of those roles.
    """

    log_odds: np.ndarray
    roles: np.ndarray
    chances: np.ndarray | None = None


def decode(lattice: EventLattice, algorithm: Algorithm, parameters: Parameters) -> DecodedEvents:
    """The marginal learner names a role once it expects WORTH of it, and again for each further 1 and WORTH.

    The role goes to its likeliest word that has no other. The perceptrons take the best roles.
    A remembered noun with a chance over WORTH_UNSAID takes a role that no spoken word was given, or that
    the remembered nouns together are likelier to have than the spoken words.
    """
    size, work = len(lattice.part_token), work_for(lattice, parameters.w.shape[1] - 1)
    log_odds, roles, chances = (
        np.zeros(len(lattice.predicate_features)),
        np.full(size, NO_ROLE, np.int8),
        np.zeros(size),
    )
    by_u_alone = algorithm.learns_structure and not algorithm.probabilistic
    _decode(
        lattice,
        parameters.u,
        parameters.w,
        algorithm.probabilistic,
        by_u_alone,
        work,
        work.left if len(lattice.salience) else None,
        log_odds,
        roles,
        chances,
    )
    return DecodedEvents(log_odds, roles, chances if algorithm.probabilistic else None)


def guess(lattice: EventLattice, roles: int, seed: int) -> DecodedEvents:
    """Each candidate is a predicate on the toss of a coin, and each word's role, or none, is drawn evenly."""
    rng = np.random.default_rng(seed)
    return DecodedEvents(
        rng.normal(size=len(lattice.predicate_features)),
        rng.integers(NO_ROLE, roles, len(lattice.part_token)),
    )


@small
def _decode(
    lattice: EventLattice,
    u: np.ndarray,
    w: np.ndarray,
    normalised: bool,
    by_u_alone: bool,
    work: Work,
    is_open: np.ndarray | None,
    log_odds: np.ndarray,
    roles: np.ndarray,
    chances: np.ndarray,
) -> None:
    """`is_open` is room for a mark on each role. Without memory it is None, and `_fill` is not compiled."""
    expected = work.left
    for sentence in range(len(lattice.candidate_start) - 1):
        first, last = lattice.candidate_start[sentence], lattice.candidate_start[sentence + 1]
        offset = lattice.part_start[first]
        score(lattice, sentence, u, w, work)
        exponentiate(lattice, sentence, work, normalised)
        for candidate in range(first, last):
            log_odds[candidate] = as_predicate(lattice, first, candidate, work, not normalised)
            if by_u_alone:
                log_odds[candidate] = (
                    work.predicate[candidate - first] + lattice.standing.by_count[candidate, 0]
                )
            start, end = lattice.part_start[candidate], lattice.part_start[candidate + 1]
            unsaid = end
            while unsaid > start and lattice.part_token[unsaid - 1] >= lattice.spoken:
                unsaid -= 1
            for role in range(len(expected)):
                expected[role] = _column_sum(work.odds, role, start - offset, unsaid - offset)
            while expected[place_of_best(expected)] >= WORTH:
                role, best, top = place_of_best(expected), -1, 0.0
                for part in range(start, unsaid):
                    if roles[part] == NO_ROLE and work.odds[part - offset, role] > top:
                        best, top = part, work.odds[part - offset, role]
                if top > WORTH / 4:
                    roles[best], chances[best] = role, top
                expected[role] -= 1.0 + WORTH * normalised
            if is_open is not None and unsaid < end:
                odds = work.odds[start - offset : end - offset]
                _fill(odds, unsaid - start, normalised, roles[start:end], chances[start:end], is_open)


@inlined
def _fill(
    odds: np.ndarray,
    spoken: int,
    normalised: bool,
    roles: np.ndarray,
    chances: np.ndarray,
    is_open: np.ndarray,
) -> None:
    """Take the likeliest pair of a free remembered noun and an open role, again and again."""
    for role in range(len(is_open)):
        is_open[role] = True
    for taken in roles[:spoken]:
        if taken != NO_ROLE:
            remembered = _column_sum(odds, taken, spoken, len(odds))
            is_open[taken] = normalised and remembered > _column_sum(odds, taken, 0, spoken)
    while True:
        role, best, top = -1, -1, WORTH_UNSAID
        for noun in range(spoken, len(odds)):
            for left in range(len(is_open) if roles[noun] == NO_ROLE else 0):
                if is_open[left] and odds[noun, left] > top:
                    role, best, top = left, noun, odds[noun, left]
        if best < 0:
            return
        for word in range(spoken):
            if roles[word] == role:
                roles[word] = NO_ROLE
        roles[best], chances[best], is_open[role] = role, top, False


@inlined
def _column_sum(odds: np.ndarray, role: int, start: int, end: int) -> float:
    summed = 0.0
    for part in range(start, end):
        summed += odds[part, role]
    return summed
