"""Checking, before each fit, that the fast code scores a sample of readings as the program does.

Every learner's objective is made of sums or maxima of these scores, with the feedback and without.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import log_softmax

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.learner.lattice import Compiled, Lattice
from lsrl_ppl.inference.learner.scoring import score_roles, score_structures, work_for
from lsrl_ppl.inference.learner.sites import Program, Trace, traced
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.inference.traces import CHECK_SEED
from lsrl_ppl.inference.weights import check_weights, log_factor
from lsrl_ppl.models.learner.design import Design, Parameters
from lsrl_ppl.models.learner.scene import Scenes
from lsrl_ppl.models.learner.space import NO_PART, SLOTS, Space

SENTENCES = 12
READINGS = 12
# A changed role is one of the first few, which scenes are most likely to allow.
COMMON_ROLES = 3
# The program scores all of a sentence's structures for each reading. With five candidates there are 75.
SMALL = 75
# Standing factors on roles are kept as exponentials, which single precision loses below this.
UNDERFLOW = -80
UNLISTED = -1


@dataclass(frozen=True)
class Readings:
    """`structure` counts within the sentence. `listed` is its row in the lattice, or UNLISTED."""

    sentence: np.ndarray
    structure: np.ndarray
    listed: np.ndarray
    roles: np.ndarray  # [readings, 4], with 0 in an empty slot


@dataclass(frozen=True)
class FastScores:
    """The terms of each reading's score. `standing` and `all_factors` are [readings, terms]."""

    structure: np.ndarray
    roles: np.ndarray  # [readings, 4]
    standing: np.ndarray
    all_factors: np.ndarray


def check_learner(
    program: Program, design: Design, scenes: Scenes, compiled: Compiled, probabilistic: bool
) -> None:
    """Refuse a program whose trace, at random weights, is not what the learner would fit."""
    sites, rng = compiled.sites, np.random.default_rng(CHECK_SEED)
    if sites.normalised != probabilistic:
        needed = "normalised, since this learner sums" if probabilistic else "raw scores for a perceptron"
        raise LsrlError(f"sites 'structure' and 'roles_0' must be {needed}")
    # A prime number of values, repeated, costs less than a draw for each of millions of weights.
    noise = rng.normal(0, 0.5, 10_007).astype(np.float32)
    parameters = Parameters(*(np.resize(noise, prior.mean.shape) for prior in (sites.u, sites.w)))
    readings = _sample(design.space, compiled, rng)
    fast = _fast_scores(design.space, compiled.lattice, readings, parameters, probabilistic)
    weights = {torch.Size(values.shape): torch.tensor(values) for values in (parameters.u, parameters.w)}
    rows = readings.sentence, readings.structure, list(torch.from_numpy(readings.roles.T.copy()))
    with own_state(CHECK_SEED):
        for given, terms in ((scenes, fast.all_factors), (None, fast.standing)):
            trace = traced(program, design, given, *rows, weights)
            trace.require([factor for factor in sites.factors if factor.standing or given is not None])
            check_weights(trace.u, sites.u, parameters.u)
            check_weights(trace.w, sites.w, parameters.w)
            _check_choices(trace, readings, fast)
            own = _factors(trace, len(readings.sentence))
            wrong = _differing(own, terms, floor=terms[:, 0] + UNDERFLOW if given is None else -np.inf)
            if wrong.any():
                # To find the factor at fault, score those readings apart, in training and at the mean.
                some = np.flatnonzero(wrong)[:1]
                alone = traced(
                    program, design, scenes, rows[0][some], rows[1][some], [role[some] for role in rows[2]]
                )
                changed = [
                    name
                    for name, value in zip(trace.factors, own[some[0]], strict=True)
                    if not np.isclose(
                        value, log_factor(alone.factors.get(name, trace.factors[name])).view(-1)[0]
                    )
                ]
                names = " or ".join(f"'{name}'" for name in changed or trace.factors)
                raise LsrlError(
                    f"factor {names} does not give a reading the value that the learner stored for it. "
                    "Constraints are evaluated once, so they cannot depend on the weights, "
                    "on random numbers or on other readings"
                )


def _sample(space: Space, compiled: Compiled, rng: np.random.Generator) -> Readings:
    """In equal shares: readings that the feedback allows, those with one role changed, and any."""
    lattice, counts = compiled.lattice, space.structure_counts
    usable = np.flatnonzero(compiled.usable)
    largest = max(SMALL, counts[usable].min())
    small = rng.permutation(usable[counts[usable] <= largest])
    # One of each size goes first, so that every slot is filled.
    small = small[np.argsort(~np.isin(np.arange(len(small)), np.unique(counts[small], return_index=True)[1]))]
    share, found = READINGS // 3, []
    for sentence in small[: max(1, SENTENCES * SMALL // largest)]:
        first, last = lattice.structure_start[sentence : sentence + 2]
        table = space.local_parts(sentence, np.arange(counts[sentence]))
        number = {parts.tobytes(): structure for structure, parts in enumerate(table)}
        kept = np.array([number[parts.tobytes()] for parts in lattice.parts[first:last]])
        listed = np.full(len(table), UNLISTED)
        listed[kept] = np.arange(first, last)
        labelings = rng.integers(lattice.labeling_start[first], lattice.labeling_start[last], 2 * share)
        owners = np.searchsorted(lattice.labeling_start, labelings, side="right") - 1
        structure = np.concatenate([kept[owners - first], rng.integers(len(table), size=share)])
        roles = np.concatenate(
            [lattice.labelings[labelings], rng.integers(lattice.role_count, size=(share, SLOTS))]
        )
        filled = table[structure, 1:] != NO_PART
        roles[np.arange(share), rng.integers(filled[:share].sum(1))] = rng.integers(
            min(COMMON_ROLES, lattice.role_count), size=share
        )
        found.append((np.full(len(structure), sentence), structure, listed[structure], roles * filled))
    return Readings(*map(np.concatenate, zip(*found, strict=True)))


def _fast_scores(
    space: Space, lattice: Lattice, readings: Readings, parameters: Parameters, normalised: bool
) -> FastScores:
    size, work = len(readings.sentence), work_for(lattice)
    structure, on_roles = np.full(size, np.nan), np.zeros((size, *work.slots.shape))
    standing, all_factors = np.zeros((size, 2)), np.zeros((size, 3))
    parts = space.local_parts(readings.sentence, readings.structure)[:, 1:]
    for at, (sentence, row) in enumerate(zip(readings.sentence, readings.listed, strict=True)):
        if not at or sentence != readings.sentence[at - 1]:
            score_structures(lattice, sentence, parameters.u, work)
        roles = readings.roles[at, parts[at] != NO_PART]
        for slot in range(len(roles)):
            part = lattice.part_start[sentence] + parts[at, slot]
            score_roles(lattice.role_features, part, parameters.w, on_roles[at], slot)
        if row == UNLISTED:
            standing[at, 0] = all_factors[at, 0] = -np.inf
            continue
        structure[at] = work.structure[row - lattice.structure_start[sentence]] - lattice.standing[row]
        allowed = (np.bincount(roles, minlength=lattice.role_count)[lattice.once] <= 1).all()
        factors = (
            lattice.standing_roles[row, np.arange(len(roles)), roles] if len(lattice.standing_roles) else 1
        )
        with np.errstate(divide="ignore"):
            standing[at] = lattice.standing[row], np.log(factors * allowed, dtype=float).sum()
        own = slice(*lattice.labeling_start[row : row + 2])
        bonus = lattice.bonus[own][(lattice.labelings[own] == readings.roles[at]).all(1)]
        all_factors[at] = lattice.standing[row], lattice.feedback[row], bonus.max(initial=-np.inf)
    on_roles = on_roles[..., : lattice.role_count]
    on_roles = log_softmax(on_roles, -1) if normalised else on_roles
    chosen = np.take_along_axis(on_roles, readings.roles[..., None], -1)[..., 0]
    return FastScores(structure, chosen * (parts != NO_PART), standing, all_factors)


@torch.no_grad()
def _check_choices(trace: Trace, readings: Readings, fast: FastScores) -> None:
    for site, scores in zip((trace.structure, *trace.roles), (fast.structure, *fast.roles.T), strict=False):
        scored = ~np.isnan(scores)
        gap = (site["fn"].log_prob(site["value"]).numpy() - scores)[scored]
        if site is trace.structure:
            # A sentence's normaliser cancels from the likelihood, so the fast code leaves it out.
            _, first, own = np.unique(readings.sentence[scored], return_index=True, return_inverse=True)
            gap = gap - gap[first][own]
        if not (np.abs(gap) < 1e-3).all():
            raise LsrlError(
                f"site '{site['name']}' does not score a reading by the sum of its features' weights, "
                "which is all that the learners fit; state the change as a feature, a prior or a constraint"
            )


def _factors(trace: Trace, size: int) -> np.ndarray:
    """[readings, factors]"""
    columns = [log_factor(site).view(-1).expand(size).numpy() for site in trace.factors.values()]
    return np.array(columns, float).reshape(-1, size).T


def _differing(own: np.ndarray, fast: np.ndarray, floor: np.ndarray | float) -> np.ndarray:
    """The rows whose totals differ by more than the rounding of their terms."""
    terms = np.abs(np.column_stack([own, fast]))
    tolerance = 1e-3 + 1e-5 * terms.sum(1, where=np.isfinite(terms))
    return ~np.isclose(np.maximum(own.sum(1), floor), np.maximum(fast.sum(1), floor), rtol=0, atol=tolerance)
