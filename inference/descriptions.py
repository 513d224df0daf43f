"""Sums over the readings of one predicate that describe a scene. All weights are logs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

EMPTY = -1


@dataclass(frozen=True)
class Readings:
    """A reading picks a row, at `weight` [rows], and a role or none for each slot, at `roles`.

    `roles` is [rows, slots, roles and none], and `tokens` [rows, slots] has each slot's token, or EMPTY.
    A role of `once` cannot appear twice.
    """

    weight: np.ndarray
    tokens: np.ndarray
    roles: np.ndarray
    once: tuple[int, ...] = ()

    def total(self) -> float:
        return self._sum(self.weight, self.roles, np.zeros_like(self.tokens, bool), {})

    def describing(
        self,
        named: dict[int, int],
        bare: Sequence[int],
        participants: Sequence[int],
        shown: Sequence[int],
        frame: np.ndarray,
    ) -> float:
        """The weight of a scene that ties the `named` tokens to their roles, and also has the `bare` roles.

        Scenes show only the roles in `shown`, and only on `participants`. One that is not named has a bare
        role or none of those. A role that no participant has is in the scene with its chance in `frame`.
        """
        roles, is_participant = self.roles.copy(), np.isin(self.tokens, participants)
        absent = [role for role in shown if role not in bare]
        barred = np.isin(np.arange(roles.shape[-1]), absent)
        roles[is_participant[..., None] & barred] = -np.inf
        for token, role in named.items():
            at = self.tokens == token
            roles[at] = -np.inf
            roles[at, role] = self.roles[at, role]
        has_all = np.isin(self.tokens, list(named)).sum(1) == len(named)
        lacking = np.log1p(-frame[[role for role in absent if role not in named.values()]]).sum()
        unsaid = {role: float(np.log(frame[role])) for role in bare if role not in named.values()}
        return self._sum(np.where(has_all, self.weight + lacking, -np.inf), roles, is_participant, unsaid)

    def _sum(
        self, weight: np.ndarray, roles: np.ndarray, fills: np.ndarray, unsaid: dict[int, float]
    ) -> float:
        """A slot at a time, keeping apart which roles of `once` are used and which of `unsaid` are filled."""
        tracked = sorted({*self.once, *unsaid})
        others = np.logaddexp.reduce(np.delete(roles, tracked, -1), -1)
        states = {(frozenset[int](), frozenset[int]()): weight}
        for slot in range(roles.shape[1]):
            after = {state: value + others[:, slot] for state, value in states.items()}
            for (used, filled), value in states.items():
                for role in (role for role in tracked if role not in used):
                    for counts in (False, True):
                        term = np.where(fills[:, slot] == counts, value + roles[:, slot, role], -np.inf)
                        if term.max() > -np.inf:
                            state = (
                                used | {role} if role in self.once else used,
                                filled | {role} if counts and role in unsaid else filled,
                            )
                            after[state] = np.logaddexp(after.get(state, -np.inf), term)
            states = after
        terms = [
            value + sum(chance for role, chance in unsaid.items() if role not in filled)
            for (_, filled), value in states.items()
        ]
        return float(np.logaddexp.reduce(np.concatenate(terms)))
