"""The program's constraints, evaluated once for a corpus into the arrays that the online loops read."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from lsrl_ppl.corpus.text import offsets_of, owners_of, ranges
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.learner.labelings import count_labelings, list_labelings
from lsrl_ppl.inference.learner.sites import Program, Sites, read_sites, traced
from lsrl_ppl.inference.weights import log_factor
from lsrl_ppl.models.learner.design import Design
from lsrl_ppl.models.learner.scene import Scenes
from lsrl_ppl.models.learner.space import NO_PART, SLOTS

ROWS_AT_ONCE = 50_000
MAX_STRUCTURES = 30_000_000
MAX_LABELINGS = 150_000_000


class Lattice(NamedTuple):
    """Sentence i owns rows `x_start[i]:x_start[i + 1]` of the arrays about x.

    Only structures that the standing factors allow are listed. Structure s has the labelings
    `labeling_start[s]:labeling_start[s + 1]`, those that all factors allow. A labeling's factors total
    `standing[s] + feedback[s] + bonus`, and the best `bonus` of a structure is 0.
    """

    predicate_start: np.ndarray
    predicate_features: np.ndarray  # [predicate parts, templates]
    part_start: np.ndarray
    argument_features: np.ndarray  # [argument parts, templates]
    role_features: np.ndarray  # [argument parts, templates]
    structure_start: np.ndarray
    parts: np.ndarray  # [structures, 5]: the predicate part, then four argument parts, within the sentence
    standing: np.ndarray  # [structures]: standing factors on h
    standing_roles: np.ndarray  # [structures, 4, roles]: exp of standing factors on one role; empty if none
    once: np.ndarray  # the roles that a standing factor allows only once
    feedback: np.ndarray  # [structures]
    labeling_start: np.ndarray
    labelings: np.ndarray  # [labelings, 4]
    bonus: np.ndarray  # [labelings]
    exp_bonus: np.ndarray

    @property
    def role_count(self) -> int:
        return self.standing_roles.shape[2]


@dataclass(frozen=True)
class Compiled:
    sites: Sites
    lattice: Lattice

    @property
    def usable(self) -> np.ndarray:
        """Whether the constraints leave each sentence a reading."""
        return np.diff(self.lattice.labeling_start[self.lattice.structure_start]) > 0


def compile_program(program: Program, design: Design, scenes: Scenes | None) -> Compiled:
    """Evaluate every factor. With no scenes there is no feedback, and no labelings are listed."""
    space = design.space
    counts = space.structure_counts
    if counts.sum() > MAX_STRUCTURES:
        raise LsrlError(f"these sentences have {counts.sum():,} structures; the limit is {MAX_STRUCTURES:,}")
    sites = read_sites(program, design, scenes)
    sentences, structures = owners_of(counts), ranges(np.zeros_like(counts), counts)
    pieces: list[dict[str, np.ndarray]] = []
    room = MAX_LABELINGS
    for start in range(0, len(sentences), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        pieces.append(_Rows(program, design, scenes, sites, sentences[rows], structures[rows]).arrays(room))
        room -= len(pieces[-1]["bonus"])
    joined = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    lattice = Lattice(
        predicate_start=SLOTS * space.candidate_start,
        predicate_features=design.predicate.numpy(),
        part_start=space.part_start,
        argument_features=design.argument.numpy(),
        role_features=design.role.numpy(),
        structure_start=offsets_of(np.bincount(joined.pop("sentence"), minlength=len(counts))),
        once=np.unique(joined.pop("once")),
        labeling_start=offsets_of(joined.pop("labeling_count")),
        exp_bonus=np.exp(joined["bonus"]),
        **joined,
    )
    return Compiled(sites, lattice)


@dataclass
class _Rows:
    """Some structures, and the sums of each kind of factor over them."""

    program: Program
    design: Design
    scenes: Scenes | None
    sites: Sites
    sentences: np.ndarray
    structures: np.ndarray

    def arrays(self, room: int) -> dict[str, np.ndarray]:
        # One dimension serves every role here: right for all factors but those on several roles.
        trace = self._trace(slice(None), [torch.arange(len(self.design.roles))[:, None]] * SLOTS)
        parts = self.design.space.local_parts(self.sentences, self.structures)
        standing, standing_roles, once = self._sums(trace, parts, standing=True)
        feedback, roles, limits = self._sums(trace, parts, standing=False)
        if standing_roles is not None:
            roles = standing_roles if roles is None else roles + standing_roles
            best = standing_roles.amax(-1).numpy()
            standing = standing + best.sum(-1)
            feedback = feedback - np.nan_to_num(best, neginf=0).sum(-1)
            standing_roles = (
                standing_roles - torch.from_numpy(np.nan_to_num(best, neginf=0))[..., None]
            ).exp_()
        allowed = (standing + feedback > -np.inf) & (self.scenes is not None)
        listing = (
            np.where(allowed, (parts[:, 1:] != NO_PART).sum(1), 0),
            np.zeros((1, SLOTS, len(self.design.roles)), np.float32) if roles is None else roles.numpy(),
            np.atleast_2d(torch.minimum(limits, once).numpy()),
        )
        if count_labelings(*listing) > room:
            raise LsrlError(
                f"the feedback allows more than {MAX_LABELINGS:,} labelings. It must narrow the roles, "
                "as label_superset or true_roles does; a smaller superset or corpus also helps"
            )
        owner, labelings, bonus = list_labelings(*listing)
        if any(len(factor.slots) > 1 for factor in self.sites.factors) and len(owner):
            bonus += self._coupled(owner, labelings)
            owner, labelings, bonus = (array[bonus > -np.inf] for array in (owner, labelings, bonus))
        counts = np.bincount(owner, minlength=len(parts))
        top = np.zeros(len(parts), np.float32)
        top[counts > 0] = np.maximum.reduceat(bonus, offsets_of(counts)[:-1][counts > 0])
        kept = standing > -np.inf
        return {
            "sentence": self.sentences[kept],
            "parts": parts[kept],
            "standing": standing[kept],
            "standing_roles": np.empty((0, SLOTS, len(self.design.roles)), np.float32)
            if standing_roles is None
            else standing_roles.numpy()[kept],
            "once": np.flatnonzero(once.numpy() == 1),
            "feedback": (feedback + top)[kept],
            "labeling_count": counts[kept],
            "labelings": labelings,
            "bonus": bonus - top[owner],
        }

    def _sums(
        self, trace: dict[str, Any], parts: np.ndarray, standing: bool
    ) -> tuple[np.ndarray, torch.Tensor | None, torch.Tensor]:
        """Factors on h [rows], on one role [rows, 4, roles] if there are any, and limits [..., roles]."""
        size = len(parts)
        on_structure, on_role = torch.zeros(size), None
        limits = torch.full((len(self.design.roles),), SLOTS, dtype=torch.int8)
        for factor in self.sites.factors:
            if factor.standing != standing or len(factor.slots) > 1:
                continue
            if factor.limit:
                limits = torch.minimum(limits, trace[factor.name]["fn"].limits.clamp(0, SLOTS).to(torch.int8))
            elif not factor.slots:
                on_structure += log_factor(trace[factor.name]).view(-1)
            else:
                slot, values = factor.slots[0], log_factor(trace[factor.name])
                values = values.view(-1, values.shape[-1]).expand(len(self.design.roles), size)
                # An empty slot has role 0 alone, so its factor is one on the structure.
                empty = torch.from_numpy(parts[:, 1 + slot] == NO_PART)
                on_structure += values[0].masked_fill(~empty, 0)
                on_role = torch.zeros(size, SLOTS, len(self.design.roles)) if on_role is None else on_role
                on_role[:, slot] += values.masked_fill(empty, 0).T
        return on_structure.numpy(), on_role, limits

    def _coupled(self, owner: np.ndarray, labelings: np.ndarray) -> np.ndarray:
        """The sum of the factors on several roles, for each listed labeling."""
        total = torch.zeros(len(owner))
        for start in range(0, len(owner), 4 * ROWS_AT_ONCE):
            rows = slice(start, start + 4 * ROWS_AT_ONCE)
            trace = self._trace(
                owner[rows], list(torch.from_numpy(labelings[rows].T.astype(np.int64, order="C")))
            )
            for factor in self.sites.factors:
                if len(factor.slots) > 1:
                    total[rows] += log_factor(trace[factor.name])
        return total.numpy()

    def _trace(self, rows: slice | np.ndarray, roles: list[torch.Tensor]) -> dict[str, Any]:
        trace = traced(
            self.program, self.design, self.scenes, self.sentences[rows], self.structures[rows], roles
        )
        trace.require(self.sites.factors)
        return trace.factors
