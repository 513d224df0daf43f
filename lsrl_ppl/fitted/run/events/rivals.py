"""The rival readings of a sentence under the event structure."""

from collections import defaultdict

import numpy as np
from scipy.special import expit

from lsrl_ppl.fitted.run.events.decoder import EventDecoder
from lsrl_ppl.fitted.run.explanation import RIVALS_OF_A_KIND, STANDING, Reading
from lsrl_ppl.fitted.run.predict import Trained
from lsrl_ppl.metrics.roles import LabelledArgument, Prediction
from lsrl_ppl.models.learner.scene import NO_ROLE

BIAS = "(bias for no role)"


def event_readings(decoder: EventDecoder, trained: Trained) -> list[Reading]:
    """The likeliest predicate of the decoder's one sentence, its nearest rivals, and the other candidates."""
    decoded, space, lattice = decoder.decode(trained), decoder.space, decoder.prepare(trained)
    ranked = [at for at in np.argsort(-decoded.log_odds).tolist() if decoded.log_odds[at] > -np.inf]
    if not ranked:
        return []
    algorithm, (u, w) = decoder.assumptions.recipe.algorithm, (trained.parameters.u, trained.parameters.w)
    names = {"u": list(trained.names.structure), "w": list(trained.names.role)}

    def given(candidate: int) -> dict[int, int]:
        parts = range(*space.part_start[candidate : candidate + 2])
        return {part: int(decoded.roles[part]) for part in parts if decoded.roles[part] != NO_ROLE}

    def reading(candidate: int, roles: dict[int, int], differs: str) -> Reading:
        """Each term is a log odds: against being no predicate, or against having no role."""
        terms: dict[tuple[str, int, str], float] = defaultdict(float)
        verb = int(space.candidates[candidate])
        terms["u", verb, STANDING] = float(lattice.standing.by_count[candidate, 0])
        for row in lattice.predicate_features[candidate]:
            terms["u", verb, names["u"][row]] += float(u[row])
        arguments = []
        for part, role in sorted(roles.items()):
            word = int(lattice.part_token[part])
            arguments.append(LabelledArgument(word, decoder.design.roles[role]))
            terms["w", word, BIAS] = -lattice.no_role_bias
            for row in lattice.role_features[part]:
                terms["w", word, names["w"][row]] += float(w[row, role] - w[row, -1])
            for row in lattice.argument_features[part]:
                terms["w", word, names["u"][row]] += float(u[row])
            repeated = role in lattice.standing.once and [*roles.values()].count(role) > 1
            with np.errstate(divide="ignore"):
                factor = lattice.standing.roles[part, role] if len(lattice.standing.roles) else 1.0
                terms["w", word, STANDING] = float(np.log(factor * (not repeated)))
        of_predicate = ("u",) if algorithm.learns_structure else ("u", "w")
        odds = float(decoded.log_odds[candidate])
        return Reading(
            Prediction(verb, tuple(arguments)),
            differs,
            odds > 0 and differs in ("", "predicate"),
            terms,
            of_predicate if differs == "predicate" else ("w",),
            {"predicate_probability": float(expit(odds))}
            if algorithm.probabilistic
            else {"predicate_score": odds},
        )

    def nearest(changed: list[dict[int, int]], differs: str) -> list[Reading]:
        found = [reading(ranked[0], roles, differs) for roles in changed if roles != best]
        allowed = [each for each in found if each.merit > -np.inf]
        return sorted(allowed, key=lambda each: -each.merit)[:RIVALS_OF_A_KIND]

    best, every_role = given(ranked[0]), range(len(decoder.design.roles))
    free = [part for part in range(*space.part_start[ranked[0] : ranked[0] + 2]) if part not in best]
    swaps = [best | {one: best[other], other: best[one]} for one in best for other in best if one < other]
    fewer = {part: {other: role for other, role in best.items() if other != part} for part in best}
    moved = [rest | {other: best[part]} for part, rest in fewer.items() for other in free]
    added = [best | {part: role} for part in free for role in every_role]
    labelled = int((decoded.log_odds > 0).sum())
    return [
        reading(ranked[0], best, ""),
        *nearest([*swaps, *(best | {part: role} for part in best for role in every_role)], "roles"),
        *nearest([*fewer.values(), *moved, *added], "arguments"),
        *(reading(at, given(at), "predicate") for at in ranked[1 : max(labelled, 1) + RIVALS_OF_A_KIND]),
    ]
