"""The likelihood of a whole corpus as a function of a few role weights, with u held fixed.

Once u is fixed, parts with the same role features are one part, which all sentences share. A reading's
probability is then a fixed coefficient times a product of up to four entries of one small table, the softmax
of each part. Each distinct product is taken once, and a sentence's log Z is a sparse sum of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lsrl_ppl.compiling import compiled
from lsrl_ppl.corpus.text import offsets_of
from lsrl_ppl.inference.learner.labelings import sum_labelings
from lsrl_ppl.inference.learner.lattice import Lattice
from lsrl_ppl.inference.learner.summed import Likelihood, structure_scores
from lsrl_ppl.models.learner.space import NO_PART, SLOTS

# A reading is dropped if u and the factors alone give it less than this share of the best one's weight.
DROPPED = 1e-5
# A stand-in drops those with less than this mean share of their sentence.
UNLIKELY = 1e-4
# No role's log chance is further below its part's best, so that a product of four is never zero.
STEEPEST = 80.0


class Sums(NamedTuple):
    """Sentence i's sum is exp(`offset[i]`) times `coefficient` . values[`term`], over its stretch of them."""

    start: np.ndarray
    term: np.ndarray
    coefficient: np.ndarray
    offset: np.ndarray


class Kinds(NamedTuple):
    """The distinct structures, as the standing factors on roles see them."""

    parts: np.ndarray  # [kinds, 4]
    factors: np.ndarray  # [kinds, 4, roles]
    once: np.ndarray


@dataclass(frozen=True, eq=False)
class RoleLikelihood(Likelihood):
    """`products` [distinct products, 4] index the flattened [parts, roles]; one past its end is a 1.

    `feedback` sums those products, and `standing` the `kinds`. If that is constant, it has no sentences.
    """

    features: np.ndarray
    sentences: np.ndarray
    part_features: np.ndarray  # [parts, features]: how many times each part has each feature
    products: np.ndarray
    feedback: Sums
    kinds: Kinds
    standing: Sums

    @classmethod
    def of(
        cls, lattice: Lattice, u: np.ndarray, templates: np.ndarray, dropped: float = DROPPED
    ) -> RoleLikelihood:
        """Keep the role features of the marked `templates`."""
        scores, sentence = structure_scores(lattice, u), _owners(lattice.structure_start)
        structure = _owners(lattice.labeling_start)
        weight = (scores + lattice.feedback)[structure] + lattice.bonus
        likely = _near_best(weight, sentence[structure], dropped)
        structure, roles, weight = structure[likely], lattice.labelings[likely], weight[likely]
        sentences = np.unique(sentence[structure])
        live, has_reading = np.isin(sentence, sentences), np.bincount(structure, minlength=len(scores)) > 0
        # A structure's roles sum to one in log Z(standing), unless standing factors bear on roles.
        bound = np.zeros(len(scores), bool)
        if len(lattice.standing_roles) or len(lattice.once):
            bound = has_reading | live & _near_best(scores, sentence, dropped)
        parts, rows = _merge_parts(lattice, sentence, has_reading | bound, templates)
        features = np.unique(rows)
        width = lattice.role_count
        entries = np.where(parts[structure] == NO_PART, len(rows) * width, parts[structure] * width + roles)
        products, product = _distinct_rows(np.sort(entries))
        kinds, kind = _merge_structures(lattice, parts, bound)
        feedback, standing = (
            _sums_of(sentence[structure], product, weight),
            _sums_of(sentence[live], kind[live], scores[live]),
        )
        if not bound.any():
            constant = standing.offset + np.log(standing.coefficient)
            feedback, standing = (
                feedback._replace(offset=feedback.offset - constant),
                standing._replace(offset=constant[:0]),
            )
        return cls(
            features,
            sentences,
            (rows[:, :, None] == features).sum(1, float),
            products.astype(np.uint32),
            feedback,
            kinds,
            standing,
        )

    def evaluate(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = self.part_features @ w
        values, slopes = _evaluate(scores, self.products, self.feedback, self.kinds, self.standing)
        return values, self.part_features.T @ slopes

    def pruned(self, draws: Sequence[np.ndarray]) -> RoleLikelihood:
        """Without the readings that are unlikely under these draws of w."""
        sums, sentence = self.feedback, _owners(self.feedback.start.astype(int))
        share = np.zeros(len(sentence))
        for w in draws:
            weight = sums.coefficient * _terms(_softmax(self.part_features @ w), self.products)[sums.term]
            share += weight / np.bincount(sentence, weight)[sentence] / len(draws)
        kept = share >= np.minimum(UNLIKELY, _maxima(share, sentence)[sentence])
        used, term = np.unique(sums.term[kept], return_inverse=True)
        log_weight = np.log(sums.coefficient[kept]) + sums.offset[sentence[kept]]
        return replace(
            self, products=self.products[used], feedback=_sums_of(sentence[kept], term, log_weight)
        )


@compiled
def _evaluate(
    scores: np.ndarray, products: np.ndarray, feedback: Sums, kinds: Kinds, standing: Sums
) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence's log-likelihood, and the gradient of their sum in the `scores` [parts, roles]."""
    chances, values = _softmax(scores), np.zeros(len(feedback.offset))
    terms, flat_mass = _terms(chances, products), np.zeros(chances.size + 1)
    slopes = _add_logs(feedback, terms, 1.0, values)
    for row in range(len(products)):
        for slot in range(SLOTS):
            flat_mass[products[row, slot]] += terms[row] * slopes[row]

    mass, terms = flat_mass[:-1].reshape(chances.shape), np.empty(len(kinds.parts))
    slots, table = np.empty((SLOTS, chances.shape[1])), np.empty((3, chances.shape[1] + 1, 1 << SLOTS))
    for kind in range(len(terms)):
        terms[kind] = sum_labelings(slots, _fill(slots, chances, kinds, kind), kinds.once, table, False)
    slopes = _add_logs(standing, terms, -1.0, values)
    for kind in range(len(terms)):
        count = _fill(slots, chances, kinds, kind)
        sum_labelings(slots, count, kinds.once, table, True)
        for slot in range(count):
            for role in range(chances.shape[1]):
                mass[kinds.parts[kind, slot], role] += slopes[kind] * slots[slot, role]
    for part in range(len(mass)):
        total = mass[part].sum()
        for role in range(mass.shape[1]):
            mass[part, role] -= total * chances[part, role]
    return values, mass


@compiled
def _softmax(scores: np.ndarray) -> np.ndarray:
    chances = np.empty(scores.shape)
    for part in range(len(scores)):
        top, total = scores[part].max(), 0.0
        for role in range(scores.shape[1]):
            chances[part, role] = np.exp(max(scores[part, role] - top, -STEEPEST))
            total += chances[part, role]
        for role in range(scores.shape[1]):
            chances[part, role] /= total
    return chances


@compiled
def _terms(chances: np.ndarray, products: np.ndarray) -> np.ndarray:
    entries, terms = np.ones(chances.size + 1), np.ones(len(products))
    for entry, chance in enumerate(chances.flat):
        entries[entry] = chance
    for row in range(len(products)):
        for slot in range(SLOTS):
            terms[row] *= entries[products[row, slot]]
    return terms


@compiled
def _add_logs(sums: Sums, terms: np.ndarray, sign: float, values: np.ndarray) -> np.ndarray:
    """Add the signed log of each sentence's sum to its value, and return their gradient in the `terms`."""
    slopes, term, coefficient = np.zeros(len(terms)), sums.term, sums.coefficient
    for sentence in range(len(sums.offset)):
        first, last, total = sums.start[sentence], sums.start[sentence + 1], 0.0
        for place in range(first, last):
            total += coefficient[place] * terms[term[place]]
        values[sentence] += sign * (np.log(total) + sums.offset[sentence])
        scale = sign / total
        for place in range(first, last):
            slopes[term[place]] += scale * coefficient[place]
    return slopes


@compiled
def _fill(slots: np.ndarray, chances: np.ndarray, kinds: Kinds, kind: int) -> int:
    """Weigh the roles of each of this kind's arguments, and return their number."""
    count = 0
    while count < SLOTS and kinds.parts[kind, count] != NO_PART:
        for role in range(chances.shape[1]):
            slots[count, role] = chances[kinds.parts[kind, count], role] * kinds.factors[kind, count, role]
        count += 1
    return count


def _merge_parts(
    lattice: Lattice, sentence: np.ndarray, wanted: np.ndarray, templates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The `wanted` structures' merged parts, and each merged part's role features."""
    filled = wanted[:, None] & (lattice.parts[:, 1:] != NO_PART)
    numbers = (lattice.parts[:, 1:] + lattice.part_start[sentence, None])[filled]
    used, which = np.unique(numbers, return_inverse=True)
    features, merged = _distinct_rows(lattice.role_features[used][:, templates])
    parts = np.full(filled.shape, NO_PART, np.int32)
    parts[filled] = merged[which]
    return parts, features


def _merge_structures(lattice: Lattice, parts: np.ndarray, bound: np.ndarray) -> tuple[Kinds, np.ndarray]:
    """The kinds of the `bound` structures, and each structure's kind. Kind 0, of all others, has no parts."""
    shape = 1 + bound.sum(), SLOTS, lattice.role_count
    own, factors = np.vstack([np.full(SLOTS, NO_PART), parts[bound]]), np.broadcast_to(np.float32(1), shape)
    alike = np.zeros(len(own), int)
    if len(lattice.standing_roles):
        factors = np.concatenate([factors[:1], lattice.standing_roles[bound]])
        alike = _distinct_rows(factors.reshape(len(own), -1))[1]
    rows, merged = _distinct_rows(np.column_stack([own, alike]))
    kind = np.full(len(parts), merged[0])
    kind[bound] = merged[1:]
    example = np.unique(merged, return_index=True)[1]
    return Kinds(rows[:, :SLOTS].astype(np.int32), factors[example], lattice.once), kind


def _sums_of(sentence: np.ndarray, term: np.ndarray, log_weight: np.ndarray) -> Sums:
    """From rows in the order of their sentences. Those with the same sentence and term are added."""
    sentence = np.unique(sentence, return_inverse=True)[1]
    rows, merged = _distinct_rows(np.column_stack([sentence, term]))
    offset = _maxima(log_weight, sentence)
    coefficient = np.bincount(merged, np.exp(log_weight - offset[sentence]))
    start = offsets_of(np.bincount(rows[:, 0]))
    return Sums(start.astype(np.uint64), rows[:, 1].astype(np.uint32), coefficient, offset)


def _distinct_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` over rows, which is slow as numpy does it."""
    order = np.lexsort(table.T[::-1])
    new = np.concatenate([[True], (table[order[1:]] != table[order[:-1]]).any(1)])
    numbers = np.empty(len(table), np.int64)
    numbers[order] = np.cumsum(new) - 1
    return table[order[new]], numbers


def _owners(starts: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def _near_best(values: np.ndarray, groups: np.ndarray, share: float) -> np.ndarray:
    return values >= _maxima(values, groups)[groups] + np.log(share)


def _maxima(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    maxima = np.full(groups.max() + 1, -np.inf)
    np.maximum.at(maxima, groups, values)
    return maxima
