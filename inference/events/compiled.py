"""The event program made ready for a corpus: its priors, its factors and its scenes, as arrays."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from lsrl_ppl.inference.events.factors import (
    FEEDBACK,
    FIRST_EPOCHS,
    STANDING,
    Factor,
    alone,
    evaluate_factors,
)
from lsrl_ppl.inference.events.lattice import EventLattice, Factors
from lsrl_ppl.inference.events.sites import Program, traced
from lsrl_ppl.inference.events.updates import pointwise
from lsrl_ppl.inference.weights import Prior, prior_of
from lsrl_ppl.models.events.distributions import NO_ROLE_BIAS
from lsrl_ppl.models.events.remembered import salience
from lsrl_ppl.models.events.scene import MAX_LABELS, EventScenes
from lsrl_ppl.models.learner.design import Design, FeatureNames
from lsrl_ppl.models.threads import in_threads

SENTENCES_A_THREAD = 20_000


@dataclass(frozen=True)
class EventSites:
    u: Prior
    w: Prior
    factors: tuple[Factor, ...]


@dataclass(frozen=True, eq=False)
class CompiledEvents:
    """In the first epochs `early` stands for the lattice's feedback. `usable` sentences have a reading."""

    sites: EventSites
    lattice: EventLattice
    early: Factors
    scenes: EventScenes
    usable: np.ndarray

    def q(self, evenness: np.ndarray) -> np.ndarray:
        return self.scenes.distractors(torch.as_tensor(evenness)).numpy()


def compile_events(program: Program, design: Design, scenes: EventScenes) -> CompiledEvents:
    trace = traced(program, design, scenes, *alone(design, np.zeros(1, np.int64), pairs=True))
    assert trace.w is not None
    u = prior_of(trace.u, (len(design.names.structure),))
    w = prior_of(trace.w, (len(design.names.role), len(design.roles) + 1))
    tables, factors = evaluate_factors(program, design, scenes)
    lattice = lattice_of(design, tables[STANDING], tables[FEEDBACK], scenes)
    # Whether a sentence has a reading does not depend on the weights, so they are left out.
    bare = {
        name: rows[:, :0].copy() for name, rows in lattice._asdict().items() if name.endswith("_features")
    }
    trial = lattice._replace(feedback=tables[FIRST_EPOCHS], **bare)
    usable = ~scenes.too_large & (design.space.sizes > 0)
    pieces = np.array_split(np.flatnonzero(usable), 1 + len(usable) // SENTENCES_A_THREAD)
    values = in_threads(lambda some: pointwise(trial, some, u.mean, w.mean, scenes.frequencies), pieces)
    usable[usable] = np.concatenate(list(values)) > -np.inf
    return CompiledEvents(EventSites(u, w, factors), lattice, tables[FIRST_EPOCHS], scenes, usable)


def for_reading(program: Program, design: Design, constrained: bool) -> EventLattice:
    """With no scenes. The program is run only if it is `constrained` by standing factors.

    Its priors must be the stock ones. No factor depends on the weights, so it is given just one row of each.
    """
    if constrained:
        bare = replace(design, names=FeatureNames.blank(design.roles))
        standing = evaluate_factors(program, bare, None)[0][STANDING]
    else:
        count = np.zeros((len(design.predicate), MAX_LABELS + 1), np.float32)
        standing = Factors(count, np.empty((0, len(design.roles)), np.float32), np.empty(0, np.int64))
    return lattice_of(design, standing, standing, None)


def lattice_of(
    design: Design, standing: Factors, feedback: Factors, scenes: EventScenes | None
) -> EventLattice:
    space, kinds = design.space, {"labels": np.int8, "padded": np.bool_, "stray": np.float64}
    shown: dict[str, np.ndarray] = {
        name: np.empty(0, kinds.get(name, np.int64)) if scenes is None else getattr(scenes, name)
        for name in EventLattice._fields[EventLattice._fields.index("event_start") :]
    }
    return EventLattice(
        space.candidate_start,
        design.predicate.numpy(),
        space.part_start,
        space.part_table[1],
        design.argument.numpy(),
        design.role.numpy(),
        NO_ROLE_BIAS,
        space.heard.spoken,
        salience(space.heard, design.roles),
        standing,
        feedback,
        **shown,
    )
