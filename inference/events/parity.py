"""Checking, before each fit, that the fast code scores a sample of whole readings as the program does."""

from dataclasses import dataclass

import numpy as np
import torch

from lsrl_ppl.corpus.text import owners_of
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.events.compiled import CompiledEvents
from lsrl_ppl.inference.events.lattice import EventLattice, Factors
from lsrl_ppl.inference.events.likelihood import exponentiate, score
from lsrl_ppl.inference.events.scene import with_scene
from lsrl_ppl.inference.events.sites import EVENNESS, Choices, Program, Trace, traced
from lsrl_ppl.inference.events.work import Work, work_for
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.inference.traces import CHECK_SEED, Site
from lsrl_ppl.inference.weights import check_weights, log_factor
from lsrl_ppl.models.events.scene import MAX_LABELS
from lsrl_ppl.models.events.space import ABSENT, Turn
from lsrl_ppl.models.learner.design import Design

SENTENCES = 4
# Log odds that leave no doubt, so that the sum over readings is that of one.
CERTAIN = 30.0


@dataclass(frozen=True)
class Reading:
    """For each of a sentence's candidates whether it is a predicate, and for each pair its role or none."""

    sentence: int
    predicates: np.ndarray
    roles: np.ndarray


def check_events(program: Program, design: Design, compiled: CompiledEvents, probabilistic: bool) -> None:
    """Refuse a program whose trace, at random weights, is not what the learner would fit."""
    rng, lattice, sites = np.random.default_rng(CHECK_SEED), compiled.lattice, compiled.sites
    noise = rng.normal(0, 0.2, 10_007).astype(np.float32)
    u, w = (np.resize(noise, prior.mean.shape) for prior in (sites.u, sites.w))
    q, work = compiled.q(np.array(EVENNESS)), work_for(lattice, len(design.roles))
    early = lattice._replace(feedback=compiled.early)
    readings = [
        each for sentence in _small(compiled, rng) for each in _readings(early, sentence, u, w, q, work, rng)
    ]
    sentences = np.array([reading.sentence for reading in readings])
    chosen = [_choices(lattice, turn, readings, len(q)) for turn in design.space.turns(sentences)]
    weights = {torch.Size(values.shape): torch.tensor(values) for values in (u, w)}
    with own_state(CHECK_SEED):
        trace = traced(program, design, compiled.scenes, sentences, chosen, weights)
    check_weights(trace.u, sites.u, u)
    if trace.w:
        check_weights(trace.w, sites.w, w)
    choices = [*trace.predicates, *(site for turn in trace.roles for site in turn)]
    if any(site["fn"].normalised != probabilistic for site in choices):
        needed = "normalised, since this learner sums" if probabilistic else "raw scores for a perceptron"
        raise LsrlError(f"the sites 'predicate' and 'role_0' must be {needed}")
    fast = np.array([_score(lattice, reading, u, w, work, probabilistic) for reading in readings])
    if not np.allclose(_total(choices, len(readings)), fast, atol=1e-3):
        raise LsrlError(
            "the sites 'predicate' and 'role_0' do not score a reading by the sum of its features' weights, "
            "which is all that the learners fit; state the change as a feature, a prior or a constraint"
        )
    for kinds, table in ((("standing/",), lattice.standing), (("standing/", "feedback/"), compiled.early)):
        _check_factors(trace, kinds, np.array([_factors(lattice, table, reading) for reading in readings]))
    assert trace.scene is not None
    scene, fast = (
        _total([trace.scene], len(readings)),
        np.array([_scene(lattice, r, q, work) for r in readings]),
    )
    if not np.where(scene > -np.inf, np.abs(scene - fast) < 1e-2, fast < 8 - CERTAIN).all():
        raise LsrlError("site 'scene' is not the likelihood that the learners fit")


def _small(compiled: CompiledEvents, rng: np.random.Generator) -> np.ndarray:
    """Sentences with several candidates and pairs, but few enough for the program's own sum."""
    lattice, usable = compiled.lattice, rng.permutation(np.flatnonzero(compiled.usable))
    candidates, events = np.diff(lattice.candidate_start)[usable], np.diff(lattice.event_start)[usable]
    parts = np.diff(lattice.part_start[lattice.candidate_start])[usable]
    usable = usable[np.lexsort((parts < 6, np.maximum(candidates, 3), np.maximum(events, 2)))]
    return usable[:SENTENCES]


def _readings(
    lattice: EventLattice,
    sentence: int,
    u: np.ndarray,
    w: np.ndarray,
    q: np.ndarray,
    work: Work,
    rng: np.random.Generator,
) -> list[Reading]:
    """The best under the scene, and with one more predicate: with roles at random, and all alike."""
    first, last = lattice.candidate_start[sentence : sentence + 2]
    owner = owners_of(np.diff(lattice.part_start[first : last + 1]))
    score(lattice, sentence, u, w, work)
    exponentiate(lattice, sentence, work, False)
    with_scene(lattice, sentence, q, work, True)
    mass, predicates = work.role_mass[: len(owner), : len(q)], work.predicate_mass[: last - first] > 0
    more = predicates | (np.arange(last - first) == rng.integers(last - first))
    drawn = rng.choice([*range(min(3, len(q))), *[len(q)] * 2], len(owner))
    alike, some = (
        rng.integers(min(2, len(q))),
        np.arange(len(owner)) - np.searchsorted(owner, owner) < MAX_LABELS,
    )
    return [
        Reading(sentence, predicates, np.where(mass.any(1), mass.argmax(1), len(q))),
        *(Reading(sentence, more, np.where(more[owner] & some, roles, len(q))) for roles in (drawn, alike)),
    ]


def _choices(lattice: EventLattice, turn: Turn, readings: list[Reading], none: int) -> Choices:
    firsts = lattice.candidate_start[[reading.sentence for reading in readings]]

    def values(rows: torch.Tensor, starts: np.ndarray, arrays: list[np.ndarray], absent: int) -> torch.Tensor:
        places = zip(rows.tolist(), starts, arrays, strict=True)
        return torch.tensor(
            [absent if row == ABSENT else int(own[row - start]) for row, start, own in places]
        )

    roles = [
        values(part, lattice.part_start[firsts], [r.roles for r in readings], none) for part in turn.parts
    ]
    return Choices(
        turn, values(turn.candidate, firsts, [reading.predicates for reading in readings], 0), roles
    )


@torch.no_grad()
def _total(sites: list[Site], size: int) -> np.ndarray:
    return sum((log_factor(site).numpy().astype(float) for site in sites), np.zeros(size))


def _score(
    lattice: EventLattice, reading: Reading, u: np.ndarray, w: np.ndarray, work: Work, normalised: bool
) -> float:
    size, given = len(reading.predicates), np.flatnonzero(reading.roles < w.shape[1] - 1)
    score(lattice, reading.sentence, u, w, work)
    total = (
        work.odds[given, reading.roles[given]].sum()
        - normalised * np.logaddexp(0, work.predicate[:size]).sum()
    )
    exponentiate(lattice, reading.sentence, work, normalised)
    return total + work.base[:size][reading.predicates].sum()


def _factors(lattice: EventLattice, table: Factors, reading: Reading) -> float:
    first, total = lattice.candidate_start[reading.sentence], 0.0
    for candidate in first + np.flatnonzero(reading.predicates):
        parts = np.arange(*lattice.part_start[candidate : candidate + 2])
        roles = reading.roles[parts - lattice.part_start[first]]
        parts, roles = parts[roles < table.roles.shape[1]], roles[roles < table.roles.shape[1]]
        allowed = all((roles == role).sum() < 2 for role in table.once)
        with np.errstate(divide="ignore"):
            total += np.log(
                allowed * (table.roles[parts, roles].prod(dtype=float) if len(table.roles) else 1.0)
            )
        total += table.by_count[candidate, len(roles)]
    return total


def _check_factors(trace: Trace, kinds: tuple[str, ...], fast: np.ndarray) -> None:
    sites = [(name, site) for turn in trace.factors for name, site in turn.items() if name.startswith(kinds)]
    own = _total([site for _, site in sites], len(fast))
    # Factors on roles are kept as exponentials, which single precision loses below this.
    if not np.allclose(own.clip(-80), fast.clip(-80), atol=1e-3, rtol=1e-4):
        names = " or ".join(dict.fromkeys(f"'{name.split('/')[1]}'" for name, _ in sites))
        raise LsrlError(
            f"constraint {names} does not give a reading the value that the learner stored for it. Under the "
            "event structure a factor is on the predicate, on one word's role, or on the number of roles. It "
            "cannot couple two words' roles, or depend on the weights, on random numbers or on other readings"
        )


def _scene(lattice: EventLattice, reading: Reading, q: np.ndarray, work: Work) -> float:
    """The scene's log-likelihood under one reading, from the sum over all of them."""
    given = np.flatnonzero(reading.roles < len(q))
    work.predicate[: len(reading.predicates)] = CERTAIN * (2 * reading.predicates - 1)
    work.odds[:] = -CERTAIN
    work.odds[given, reading.roles[given]] = CERTAIN
    exponentiate(lattice, reading.sentence, work, False)
    nothing = Factors(
        np.zeros_like(lattice.feedback.by_count), lattice.feedback.roles[:0], lattice.feedback.once[:0]
    )
    value = with_scene(lattice._replace(feedback=nothing), reading.sentence, q, work, False)
    return value - CERTAIN * (reading.predicates.sum() + len(given))
