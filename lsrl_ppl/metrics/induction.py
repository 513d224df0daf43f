"""Purity and collocation of induced roles, verb by verb."""

from dataclasses import dataclass

import numpy as np

from lsrl_ppl.metrics.bootstrap import bootstrap, interval

FREQUENT = 20
MISSING = -1

Interval = tuple[float, float]


@dataclass(frozen=True)
class Score:
    """Each between 0 and 1. `intervals` are the three's central 95%, from resampling verbs."""

    purity: float
    collocation: float
    f1: float
    intervals: tuple[Interval, ...]


@dataclass(frozen=True)
class Comparison:
    """A baseline's score, and how far the induced roles' F1 lies above it, with a paired interval."""

    name: str
    score: Score
    gain: float
    gain_interval: Interval


@dataclass(frozen=True)
class Scores:
    verbs: int
    arguments: int
    induced: Score
    baselines: tuple[Comparison, ...]


def tallies(verb: np.ndarray, cluster: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """For each verb: Σ_i max_j |C_i ∩ G_j|, Σ_j max_i |C_i ∩ G_j|, Σ_i |C_i| and Σ_j |G_j|: [verbs, 4].

    Inputs are numbers [arguments]. An argument that was not identified has the cluster `MISSING`, and
    a word wrongly taken for one has that gold role.
    """
    verbs = verb.max() + 1
    both = (cluster != MISSING) & (gold != MISSING)
    shape = verbs, cluster.max() + 2, gold.max() + 2
    cells, sizes = np.unique(
        np.ravel_multi_index((verb[both], cluster[both], gold[both]), shape), return_counts=True
    )
    cell_verb, *labels = np.unravel_index(cells, shape)
    columns = []
    for label, count in zip(labels, shape[1:], strict=True):
        groups, group = np.unique(cell_verb * count + label, return_inverse=True)
        largest = np.zeros(len(groups))
        np.maximum.at(largest, group, sizes)
        columns.append(np.bincount(groups // count, largest, verbs))
    columns += [np.bincount(verb, label != MISSING, verbs) for label in (cluster, gold)]
    return np.column_stack(columns)


def measures(totals: np.ndarray) -> np.ndarray:
    """Purity, collocation and F1 [..., 3], from summed tallies [..., 4]."""
    purity, collocation = np.moveaxis(totals[..., :2] / np.maximum(totals[..., 2:], 1), -1, 0)
    f1 = 2 * purity * collocation / np.maximum(purity + collocation, 1e-12)
    return np.stack([purity, collocation, f1], -1)


def compare(induced: np.ndarray, baselines: dict[str, np.ndarray], fewest: int, seed: int) -> Scores | None:
    """Scores from `tallies`, over the verbs with `fewest` or more gold arguments; None if there are none."""
    chosen = (induced[:, 3] >= fewest) & induced.any(1)
    if not chosen.any():
        return None
    counts = np.stack([induced, *baselines.values()], 1)[chosen]
    values, draws = measures(counts.sum(0)), bootstrap(counts, measures, seed)
    scores = [
        Score(purity, collocation, f1, tuple(interval(each) for each in draws[:, system].T))
        for system, (purity, collocation, f1) in enumerate(values.tolist())
    ]
    comparisons = (
        Comparison(
            name,
            scores[system],
            scores[0].f1 - scores[system].f1,
            interval(draws[:, 0, 2] - draws[:, system, 2]),
        )
        for system, name in enumerate(baselines, 1)
    )
    return Scores(len(counts), int(counts[:, 0, 3].sum()), scores[0], tuple(comparisons))
