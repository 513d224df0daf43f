"""What role induction gives."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lsrl_ppl.corpus.treebanks.write import with_roles
from lsrl_ppl.fitted.roles.language import Language
from lsrl_ppl.fitted.roles.options import Options
from lsrl_ppl.fitted.roles.parallel import RoleLink
from lsrl_ppl.fitted.roles.scoring import Evaluation
from lsrl_ppl.fitted.roles.verb_roles import VerbRoles, role_name
from lsrl_ppl.metrics.induction import Score, Scores

SIDES = ("first", "second")


@dataclass(frozen=True, eq=False)
class LanguageRoles:
    """One language's roles. `evaluation` is None when its files have no gold roles."""

    language: Language
    partition: np.ndarray
    by_verb: VerbRoles
    evaluation: Evaluation | None

    @cached_property
    def labels(self) -> list[str]:
        """The role of each of `language.arguments`, such as R1. LanguageRoles are numbered within a verb."""
        names = [role_name(role) for role in range(self.partition.max() + 1)]
        return [names[role] for role in self.partition[self.language.data.slot].tolist()]

    def labelled(self) -> list[str]:
        """Each file's text, with a role column."""
        language = self.language
        rows: list[list[Any]] = [[] for _ in language.banks]
        for bank, _, _, start, end in language.occurrences:
            rows[bank] += [
                (*language.arguments[index][:3], self.labels[index]) for index in range(start, end)
            ]
        return list(map(with_roles, language.banks, rows))

    def summary(self) -> dict[str, Any]:
        language, evaluation = self.language, self.evaluation
        scores = _scores(evaluation.overall) if evaluation else dict.fromkeys(("purity", "collocation", "f1"))
        if evaluation:
            scores["frequent"] = _scores(evaluation.frequent) if evaluation.frequent else None
            scores["identification"] = {"precision": evaluation.precision, "recall": evaluation.recall}
        return {
            "files": [bank.path for bank in language.banks],
            "sentences": sum(len(bank.trees) for bank in language.banks),
            "verbs": len(language.data.verbs),
            "arguments": len(language.arguments),
            "arguments_from": language.source_of_arguments,
            "roles": len(np.unique(language.data.slot_verb * (self.partition.max() + 1) + self.partition)),
            **scores,
            "skipped": [asdict(bad) for bank in language.banks for bad in bank.bad_lines],
        }


@dataclass(frozen=True, eq=False)
class Induced:
    """The roles of one language or two. With two, `alignments` is their text in Pharaoh format.

    `model_name` and `model_source` are those of the model file that the roles were induced with.
    `using` is the saved folder that they came from, if this text was only labelled.
    """

    options: Options
    languages: tuple[LanguageRoles, ...]
    model_name: str
    model_source: str
    mapping: tuple[RoleLink, ...] = ()
    alignments: str = ""
    using: str | None = None

    def summary(self) -> dict[str, Any]:
        """The first language's figures at the top, and the second's under `second`."""
        options = self.options
        summary = {"method": options.method, "keys": options.keys_name, "model": self.model_name}
        summary |= self.languages[0].summary()
        if len(self.languages) == 1:
            return summary
        return summary | {
            "second": self.languages[1].summary(),
            "verb_pairs": len({link.first_verb for link in self.mapping}),
            "aligned_arguments": sum(link.total for link in self.mapping),
        }


def _score(score: Score) -> dict[str, Any]:
    names = ("purity", "collocation", "f1")
    return {name: getattr(score, name) for name in names} | {
        "intervals": dict(zip(names, score.intervals, strict=True))
    }


def _scores(scores: Scores) -> dict[str, Any]:
    baselines = {
        each.name: _score(each.score) | {"gain": each.gain, "gain_interval": each.gain_interval}
        for each in scores.baselines
    }
    return _score(scores.induced) | {
        "scored_verbs": scores.verbs,
        "gold_arguments": scores.arguments,
        "baselines": baselines,
    }
