"""Holding induced roles against gold ones. This is the only place that reads what a gold label says."""

from dataclasses import dataclass

import numpy as np

from lsrl_ppl.fitted.roles.language import Language, gold_roles
from lsrl_ppl.metrics.induction import FREQUENT, MISSING, Scores, compare, tallies
from lsrl_ppl.models.induction.arguments import is_verb
from lsrl_ppl.models.induction.observations import numbered


@dataclass(frozen=True)
class Evaluation:
    """Scores over all verbs and over frequent ones, and how well the arguments were identified."""

    overall: Scores
    frequent: Scores | None
    precision: float
    recall: float


def evaluate(
    language: Language, partition: np.ndarray, seed: int, alone: np.ndarray | None = None
) -> Evaluation | None:
    """Score the verbs that the files annotate, beside the baselines; None if there are none.

    `alone` is the monolingual partition, when `partition` is the crosslingual one.
    """
    lemmas, found, labels = _rows(language)
    if not any(labels):
        return None
    data, argument = language.data, np.array(found)
    verb = numbered(lemmas)[1]
    gold = np.where([bool(label) for label in labels], numbered(labels)[1], MISSING)

    def tally(cluster: np.ndarray) -> np.ndarray:
        return tallies(verb, np.where(argument == MISSING, MISSING, cluster[argument]), gold)

    baselines = {} if alone is None else {"monolingual": tally(alone[data.slot])}
    baselines["keys"] = tally(data.singletons[data.slot])
    baselines["syntax"] = tally(numbered([each.relation for each in language.arguments])[1])
    induced = tally(partition[data.slot])
    overall = compare(induced, baselines, 0, seed)
    assert overall is not None
    right = int(((argument != MISSING) & (gold != MISSING)).sum())
    precision, recall = right / np.maximum(induced[:, 2:].sum(0), 1)
    return Evaluation(overall, compare(induced, baselines, FREQUENT, seed), float(precision), float(recall))


def _rows(language: Language) -> tuple[list[str], list[int], list[str]]:
    """For each gold or identified argument: its verb, its index or `MISSING`, and its label or ''."""
    lemmas: list[str] = []
    found, labels = [], []
    for file, bank in enumerate(language.banks):
        for index, frames in enumerate(bank.frames or ()):
            tree = bank.trees[index]
            for frame in frames:
                if not is_verb(tree, frame.predicate):
                    continue
                roles = gold_roles(tree, frame)
                occurrence = language.occurrence_at.get((file, index, frame.predicate))
                for argument in range(occurrence.start, occurrence.end) if occurrence else ():
                    found.append(argument)
                    labels.append(roles.pop(language.arguments[argument].token, ""))
                found += [MISSING] * len(roles)
                labels += roles.values()
                lemmas += [tree.lemmas[frame.predicate]] * (len(labels) - len(lemmas))
    return lemmas, found, labels
