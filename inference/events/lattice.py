"""The event program, evaluated once for a corpus into the arrays that the loops read."""

from typing import NamedTuple

import numpy as np

from lsrl_ppl.corpus.text import offsets_of


class Factors(NamedTuple):
    """The standing factors, or those and the feedback's.

    `by_count[candidate, m]` is their log for the candidate as a predicate with m roles.
    `roles[pair, role]` is what a role then multiplies them by, or empty for all ones.
    A role of `once` cannot appear twice.
    """

    by_count: np.ndarray
    roles: np.ndarray
    once: np.ndarray


class EventLattice(NamedTuple):
    """Sentence i owns candidates `candidate_start[i]:candidate_start[i + 1]`, and each its pairs likewise.

    The arrays from `event_start` on are those of `EventScenes`.
    """

    candidate_start: np.ndarray
    predicate_features: np.ndarray  # [candidates, templates]
    part_start: np.ndarray
    part_token: np.ndarray
    argument_features: np.ndarray  # [pairs, templates]
    role_features: np.ndarray  # [pairs, templates]
    no_role_bias: float
    spoken: int  # the tokens from this one on are remembered
    salience: np.ndarray  # [remembered tokens, roles]: what is added to their log odds
    standing: Factors
    feedback: Factors
    event_start: np.ndarray
    label_start: np.ndarray
    labels: np.ndarray
    padded: np.ndarray
    stray: np.ndarray
    tied_start: np.ndarray
    tied: np.ndarray


def restricted(lattice: EventLattice, candidates: np.ndarray, parts: np.ndarray) -> EventLattice:
    """With only the marked candidates and pairs."""

    def kept(factors: Factors) -> Factors:
        return Factors(factors.by_count[candidates], factors.roles[parts[: len(factors.roles)]], factors.once)

    return lattice._replace(
        candidate_start=offsets_of(candidates)[lattice.candidate_start],
        predicate_features=lattice.predicate_features[candidates],
        part_start=offsets_of(parts)[lattice.part_start[np.append(candidates, True)]],
        part_token=lattice.part_token[parts],
        argument_features=lattice.argument_features[parts],
        role_features=lattice.role_features[parts],
        standing=kept(lattice.standing),
        feedback=kept(lattice.feedback),
    )


def without_memory(lattice: EventLattice) -> EventLattice:
    """With no remembered nouns, nor the labels that are tied to them."""
    if not len(lattice.salience):
        return lattice
    said = lattice.tied < lattice.spoken
    shown = np.diff(offsets_of(~said)[lattice.tied_start]) == 0
    every = np.ones(len(lattice.predicate_features), bool)
    return restricted(lattice, every, lattice.part_token < lattice.spoken)._replace(
        label_start=offsets_of(shown)[lattice.label_start],
        labels=lattice.labels[shown],
        tied_start=offsets_of(said)[lattice.tied_start[np.append(shown, True)]],
        tied=lattice.tied[said],
    )
