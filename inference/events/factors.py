"""The event program's constraints, evaluated once into tables.

A turn's factors must be a sum of one term for the predicate with its number of roles, and one for each
word's role. So the program is run on every candidate with no words, and on every pair as if alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.events.lattice import Factors
from lsrl_ppl.inference.events.sites import Choices, Program, Trace, traced
from lsrl_ppl.inference.traces import Site
from lsrl_ppl.inference.weights import EARLY, log_factor
from lsrl_ppl.models.events.scene import MAX_LABELS, EventScenes
from lsrl_ppl.models.events.space import Turn
from lsrl_ppl.models.learner.design import Design
from lsrl_ppl.models.learner.distributions import RoleLimit

ROWS_AT_ONCE = 50_000
# Each run of the program also makes its priors, and may pass over every token of the corpus.
MOST_TRACES = 32
MAX_ONCE = 8
# When factors apply. Each table includes those before it.
STANDING, FEEDBACK, FIRST_EPOCHS = range(3)


@dataclass(frozen=True)
class Factor:
    name: str
    description: str

    @property
    def standing(self) -> bool:
        return self.name.startswith("standing/")


def evaluate_factors(
    program: Program, design: Design, scenes: EventScenes | None
) -> tuple[list[Factors], tuple[Factor, ...]]:
    """The tables for STANDING, FEEDBACK and FIRST_EPOCHS, and what each factor is."""
    tables = _Tables(design)
    for rows, trace in _traces(program, design, scenes, pairs=False):
        for name, site in trace.factors[0].items():
            tables.add_predicate(name, site, rows)
    of_predicate = set(tables.described)
    for rows, trace in _traces(program, design, scenes, pairs=True):
        for name, site in trace.factors[0].items():
            if not isinstance(site["fn"], RoleLimit):
                tables.add_roles(name, log_factor(site), rows, own=name not in of_predicate)
    return tables.cumulative(), tuple(Factor(*pair) for pair in tables.described.items())


def alone(design: Design, rows: np.ndarray, pairs: bool) -> tuple[np.ndarray, list[Choices]]:
    """Candidates as predicates with each number of roles, or else pairs with each role and then none."""
    space, ones = design.space, torch.ones(len(rows), dtype=torch.long)
    if not pairs:
        counts = torch.arange(MAX_LABELS + 1)[:, None]
        return space.sentence_of[rows], [Choices(Turn(torch.from_numpy(rows), []), ones, [], counts)]
    candidates, roles = space.part_table[0][rows], torch.arange(len(design.roles) + 1)[:, None]
    turn = Turn(torch.from_numpy(candidates), [torch.from_numpy(rows)])
    return space.sentence_of[candidates], [Choices(turn, ones, [roles], ones)]


def _traces(
    program: Program, design: Design, scenes: EventScenes | None, pairs: bool
) -> Iterator[tuple[np.ndarray, Trace]]:
    size, names = len(design.role if pairs else design.predicate), None
    step = max(ROWS_AT_ONCE, size // MOST_TRACES + 1)
    for start in range(0, size, step):
        rows = np.arange(start, min(start + step, size))
        trace = traced(program, design, scenes, *alone(design, rows, pairs))
        if differing := (names := set(trace.factors[0]) if names is None else names) ^ set(trace.factors[0]):
            raise LsrlError(
                f"factor '{min(differing)}' exists for only some sentences; use torch.where in place of `if`"
            )
        yield rows, trace
        if not names and pairs:
            return


class _Tables:
    """The log factors that first apply at each of the three times."""

    def __init__(self, design: Design) -> None:
        self.candidate_of, self.roles = design.space.part_table[0], len(design.roles)
        self.count = np.zeros((3, len(design.predicate), MAX_LABELS + 1), np.float32)
        self.by_role: dict[int, np.ndarray] = {}
        self.once = np.zeros((3, self.roles), bool)
        self.slope = np.zeros(len(design.predicate), np.float32)
        self.described: dict[str, str] = {}

    def add_predicate(self, name: str, site: Site, rows: np.ndarray) -> None:
        when = _when(name)
        if isinstance(site["fn"], RoleLimit):
            limits = site["fn"].limits.numpy()
            if limits.ndim > 1 or not ((limits == 1) | (limits > MAX_LABELS)).all():
                raise LsrlError(f"under the event structure, limit '{name}' must be no_role_twice(roles)")
            self.once[when] |= limits == 1
            self.described[name] = "limit on repeated roles"
            if self.once[STANDING].sum() > MAX_ONCE:
                raise LsrlError(f"standing limit '{name}' can cover at most {MAX_ONCE} roles; name them")
            return
        values = _table(name, log_factor(site), MAX_LABELS + 1, len(rows))
        counts = bool((values != values[:, :1]).any())
        self.described[name] = "factor on the number of roles" if counts else "factor on the predicate"
        if counts and when == STANDING:
            # So much for each role is a factor on each word's role, which the sum over all readings can take.
            with np.errstate(invalid="ignore"):
                steps = np.where(np.isneginf(values).all(1, keepdims=True), 0, np.diff(values))
            if not np.allclose(steps, steps[:, :1], atol=1e-4) or not np.isfinite(steps).all():
                raise LsrlError(
                    f"standing factor '{name}' depends on the number of arguments, which under the event "
                    "structure only feedback can; list its constraint under `feedback`"
                )
            self.slope[rows] += steps[:, 0]
            values = values[:, :1]
        self.count[when, rows] += values

    def add_roles(self, name: str, factor: torch.Tensor, rows: np.ndarray, own: bool) -> None:
        """A factor is the word's `own` if it is absent from a turn with no words."""
        when, values = _when(name), _table(name, factor, self.roles + 1, len(rows))
        roles, none = values[:, :-1], values[:, -1:]
        if (np.isneginf(none) & np.isfinite(roles)).any():
            raise LsrlError(
                f"factor '{name}' rules out a word's having no role, which the event structure cannot. "
                "A hard factor there can only forbid a predicate, or a role on a word"
            )
        if own and none.any():
            np.add.at(self.count[when], self.candidate_of[rows], none)
        if own or (roles != none).any():
            self.described[name] = "factor on one word's role"
            self._roles_at(when)[rows] += roles - np.nan_to_num(none, neginf=0)

    def cumulative(self) -> list[Factors]:
        if self.slope.any():
            self._roles_at(STANDING)[:] += self.slope[self.candidate_of, None]
        tables, roles = [], np.empty((0, self.roles), np.float32)
        for when, (count, once) in enumerate(zip(self.count.cumsum(0), self.once.cumsum(0), strict=True)):
            if when in self.by_role:
                added = np.exp(self.by_role[when], out=self.by_role[when])
                roles = np.multiply(added, roles, out=added) if len(roles) else added
            tables.append(Factors(count, roles, np.flatnonzero(once)))
        return tables

    def _roles_at(self, when: int) -> np.ndarray:
        if when not in self.by_role:
            self.by_role[when] = np.zeros((len(self.candidate_of), self.roles), np.float32)
        return self.by_role[when]


def _when(name: str) -> int:
    return STANDING if name.startswith("standing/") else FIRST_EPOCHS if EARLY in name else FEEDBACK


def _table(name: str, factor: torch.Tensor, values: int, rows: int) -> np.ndarray:
    try:
        return np.broadcast_to(factor.numpy(), (values, rows)).T
    except ValueError:
        raise LsrlError(
            f"factor '{name}' has shape {tuple(factor.shape)}; it must hold one number for each reading"
        ) from None
