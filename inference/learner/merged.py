"""The likelihood of a whole corpus as a function of a few role weights, with u held fixed.

Once u is fixed, parts with the same role features are one part, which all sentences share. A reading's
probability is then a fixed coefficient times a product of up to four entries of one small table, the softmax
of each part. Each distinct product is taken once, and a sentence's log Z is a sparse sum of them.
The time goes on finding the numbers to sum, so four sets of weights go side by side, in the last axis.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lsrl_ppl.compiling import compiled
from lsrl_ppl.corpus.text import offsets_of, owners_of
from lsrl_ppl.inference.lanes import GROUP, load_group, store_group, zeros_group
from lsrl_ppl.inference.learner.labelings import sum_labelings
from lsrl_ppl.inference.learner.lattice import Lattice
from lsrl_ppl.inference.learner.summed import Likelihood, structure_scores
from lsrl_ppl.inference.rows import padded
from lsrl_ppl.models.learner.space import NO_PART, SLOTS

# A reading is dropped if u and the factors alone give it less than this share of the best one's weight.
DROPPED = 1e-5
# A stand-in drops those with less than this mean share of their sentence.
UNLIKELY = 1e-4
# No role's log chance is further below its part's best, so that a product of four is never zero.
STEEPEST = 80.0
_NONE = np.empty((0, 0, GROUP))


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
    at_once = GROUP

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
        return self.values(w[None])[0], self.totals(w[None])[1][0]

    def values(self, ws: np.ndarray) -> np.ndarray:
        chances = self._chances(ws)
        values = _logs(self.feedback, _terms(chances, self.products), len(ws))
        if len(self.standing.offset):
            values -= _logs(self.standing, _kind_terms(chances, self.kinds, len(ws), _NONE, _NONE), len(ws))
        return values

    def totals(self, ws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = self._chances(ws)
        terms = _terms(chances, self.products)
        _, totals, slopes = _sum(self.feedback, terms, True)
        mass = _masses(chances, self.products, terms, slopes)
        if len(self.standing.offset):
            terms = _kind_terms(chances, self.kinds, len(ws), _NONE, _NONE)
            _, standing, slopes = _sum(self.standing, terms, True)
            _kind_terms(chances, self.kinds, len(ws), -slopes, mass)
            totals -= standing
        return totals[: len(ws)], _gradients(self.part_features, chances, mass).transpose(2, 0, 1)[: len(ws)]

    def _chances(self, ws: np.ndarray) -> np.ndarray:
        if len(ws) > GROUP:
            raise ValueError(f"at most {GROUP} sets of weights go side by side")
        return _softmax(self.part_features, np.ascontiguousarray(ws, float))

    def pruned(self, draws: np.ndarray) -> RoleLikelihood:
        """Without the readings that are unlikely under these draws of w, which come in whole groups."""
        sums, sentence = self.feedback, _owners(self.feedback.start.astype(int))
        shares = np.zeros((1, len(sentence), GROUP))
        for ws in np.split(draws, len(draws) // GROUP):
            terms = _terms(self._chances(ws), self.products)
            _add_shares(sums, terms, _sum(sums, terms, False)[0], shares)
        share = shares[0] @ np.full(GROUP, 1 / len(draws))
        kept = share >= np.minimum(UNLIKELY, _maxima(share, sentence)[sentence])
        used, term = np.unique(sums.term[kept], return_inverse=True)
        log_weight = np.log(sums.coefficient[kept]) + sums.offset[sentence[kept]]
        return replace(
            self, products=self.products[used], feedback=_sums_of(sentence[kept], term, log_weight)
        )


def _logs(sums: Sums, terms: np.ndarray, sets: int) -> np.ndarray:
    return np.log(_sum(sums, terms, False)[0][0, :, :sets].T) + sums.offset


@compiled
def _softmax(part_features: np.ndarray, ws: np.ndarray) -> np.ndarray:
    """The chances [parts + 1, roles, GROUP]. Those of the last part, and of spare lanes, are ones."""
    parts, (sets, features, roles) = len(part_features), ws.shape
    chances, scores = np.ones((parts + 1, roles, GROUP)), np.zeros((sets, parts, roles))
    for lane in range(sets):
        for part in range(parts):
            for feature in range(features):
                if part_features[part, feature] > 0:
                    for role in range(roles):
                        scores[lane, part, role] += part_features[part, feature] * ws[lane, feature, role]
            top, total = -np.inf, 0.0
            for role in range(roles):
                top = max(top, scores[lane, part, role])
            for role in range(roles):
                chances[part, role, lane] = np.exp(max(scores[lane, part, role] - top, -STEEPEST))
                total += chances[part, role, lane]
            for role in range(roles):
                chances[part, role, lane] /= total
    return chances


@compiled
def _gradients(part_features: np.ndarray, chances: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """[features, roles, GROUP], from the `mass`, back through the `_softmax`."""
    (parts, features), roles = part_features.shape, mass.shape[1]
    gradients = np.zeros((features, roles, GROUP))
    for part in range(parts):
        total = zeros_group(mass)
        for role in range(roles):
            total += load_group(mass, part, role)
        for feature in range(features):
            if part_features[part, feature] > 0:
                for role in range(roles):
                    slope = load_group(mass, part, role) - total * load_group(chances, part, role)
                    slope = part_features[part, feature] * slope
                    store_group(gradients, feature, role, load_group(gradients, feature, role) + slope)
    return gradients


@compiled
def _terms(chances: np.ndarray, products: np.ndarray) -> np.ndarray:
    terms = np.empty((1, len(products), GROUP))
    for row in range(len(products)):
        term = load_group(chances, 0, products[row, 0])
        for slot in range(1, SLOTS):
            term *= load_group(chances, 0, products[row, slot])
        store_group(terms, 0, row, term)
    return terms


@compiled
def _masses(chances: np.ndarray, products: np.ndarray, terms: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """The gradient in the logs of the `chances`, from the `slopes` in their products."""
    mass = np.zeros(chances.shape)
    for row in range(len(products)):
        own = load_group(terms, 0, row) * load_group(slopes, 0, row)
        for slot in range(SLOTS):
            store_group(mass, 0, products[row, slot], load_group(mass, 0, products[row, slot]) + own)
    return mass


@compiled
def _sum(sums: Sums, terms: np.ndarray, sloped: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sentence's sum without its offset, the total of their logs with it, and that total's gradient."""
    totals, slopes = np.empty((1, len(sums.offset), GROUP)), np.zeros((1, terms.shape[1] * sloped, GROUP))
    term, coefficient, offset = sums.term, sums.coefficient, 0.0
    for sentence in range(len(sums.offset)):
        first, last, total = sums.start[sentence], sums.start[sentence + 1], zeros_group(terms)
        for place in range(first, last):
            total += coefficient[place] * load_group(terms, 0, term[place])
        store_group(totals, 0, sentence, total)
        offset += sums.offset[sentence]
        if sloped:
            scale = 1.0 / total
            for place in range(first, last):
                store_group(
                    slopes, 0, term[place], load_group(slopes, 0, term[place]) + coefficient[place] * scale
                )
    logs = np.zeros(GROUP)
    for lane in range(GROUP):
        # Logs are slow, so one is taken only when the product nears the end of its range.
        product = 1.0
        for sentence in range(totals.shape[1]):
            product *= totals[0, sentence, lane]
            if not 1e-100 < product < 1e100:
                logs[lane], product = logs[lane] + np.log(product), 1.0
        logs[lane] += np.log(product) + offset
    return totals, logs, slopes


@compiled
def _add_shares(sums: Sums, terms: np.ndarray, totals: np.ndarray, shares: np.ndarray) -> None:
    for sentence in range(len(sums.offset)):
        for place in range(sums.start[sentence], sums.start[sentence + 1]):
            share = (
                sums.coefficient[place]
                * load_group(terms, 0, sums.term[place])
                / load_group(totals, 0, sentence)
            )
            store_group(shares, 0, place, load_group(shares, 0, place) + share)


@compiled
def _kind_terms(
    chances: np.ndarray, kinds: Kinds, sets: int, slopes: np.ndarray, mass: np.ndarray
) -> np.ndarray:
    """Each kind's sum over its labelings. Given the `slopes` in those sums, it adds to the `mass`."""
    roles, terms = chances.shape[1], np.ones((1, len(kinds.parts), GROUP))
    slots, table = np.zeros((SLOTS, padded(roles))), np.empty((3, roles + 1, 1 << SLOTS))
    for kind, parts in enumerate(kinds.parts):
        for lane in range(sets):
            count = 0
            while count < SLOTS and parts[count] != NO_PART:
                for role in range(roles):
                    slots[count, role] = chances[parts[count], role, lane] * kinds.factors[kind, count, role]
                count += 1
            terms[0, kind, lane] = sum_labelings(slots, count, kinds.once, table, len(slopes) > 0)
            for slot in range(count * len(slopes)):
                for role in range(roles):
                    mass[parts[slot], role, lane] += slopes[0, kind, lane] * slots[slot, role]
    return terms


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
        alike = _distinct_rows(factors.reshape(len(own), -1).view(np.int32))[1]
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
    """`np.unique` over rows of integers, which is slow as numpy does it."""
    keys = np.zeros(len(table), np.int64)
    for column in table.T:
        low = int(column.min())
        span = int(column.max()) - low + 1
        if (int(keys.max()) + 1) * span >= 1 << 63:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * span + (column.astype(np.int64) - low)
    distinct, numbers = np.unique(keys, return_inverse=True)
    example = np.empty(len(distinct), np.int64)
    example[numbers] = np.arange(len(table))
    return table[example], numbers


def _owners(starts: np.ndarray) -> np.ndarray:
    return owners_of(np.diff(starts))


def _near_best(values: np.ndarray, groups: np.ndarray, share: float) -> np.ndarray:
    return values >= _maxima(values, groups)[groups] + np.log(share)


def _maxima(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    maxima = np.full(groups.max() + 1, -np.inf)
    # With unlike types this is many times slower.
    np.maximum.at(maxima, groups, values.astype(float))
    return maxima
