"""What role induction gives."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lsrl_ppl.corpus.treebanks.write import with_roles
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.roles.language import Language
from lsrl_ppl.fitted.roles.options import Options
from lsrl_ppl.fitted.roles.parallel import RoleLink
from lsrl_ppl.fitted.roles.scoring import Evaluation
from lsrl_ppl.fitted.roles.store import MEASURES, SIDES, InducedRoles
from lsrl_ppl.fitted.roles.verb_roles import VerbRoles, role_name
from lsrl_ppl.metrics.induction import Score, Scores
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.storage.file_names import legible
from lsrl_ppl.storage.outputs import csv_text, json_text


@dataclass(frozen=True, eq=False)
class LanguageRoles:
    """One language's roles. `evaluation` is None when its files have no gold roles."""

    language: Language
    partition: np.ndarray
    by_verb: VerbRoles
    evaluation: Evaluation | None

    @cached_property
    def labels(self) -> list[str]:
        """The role of each of `language.arguments`, such as R1. Roles are numbered within a verb."""
        names = [role_name(role) for role in range(self.partition.max() + 1)]
        return [names[role] for role in self.partition[self.language.data.slot].tolist()]

    def labelled(self) -> list[str]:
        """Each file as CoNLL-U, with the roles in MISC."""
        language = self.language
        rows: list[list[Any]] = [[] for _ in language.banks]
        for bank, _, _, start, end in language.occurrences:
            rows[bank] += [
                (*language.arguments[index][:3], self.labels[index]) for index in range(start, end)
            ]
        return list(map(with_roles, language.banks, rows, strict=False))

    def texts(self) -> dict[str, str]:
        """This language's part of the saved folder."""
        names = [bank.file_name for bank in self.language.banks]
        if len({name.casefold() for name in names}) < len(names):
            names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
        labelled = {f"labelled/{name}": text for name, text in zip(names, self.labelled(), strict=True)}
        return labelled | {"roles.json": self.by_verb.json()}

    def record(self) -> dict[str, Any]:
        language, evaluation = self.language, self.evaluation
        scores = _scores(evaluation.overall) if evaluation else dict.fromkeys(MEASURES)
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


@dataclass(frozen=True, eq=False, repr=False)
class Induced(InducedRoles):
    """The roles of one language or two. With two, `alignments` is their text in Pharaoh format.

    `induced_with` is the model file that made the roles.
    `using` names the roles that they came from, if this text was only labelled.
    """

    options: Options
    languages: tuple[LanguageRoles, ...]
    induced_with: ModelFile
    mapping: tuple[RoleLink, ...] = ()
    alignments: str = ""
    using: str | None = None

    def record(self) -> dict[str, Any]:
        """The first language's figures at the top, and the second's under `second`."""
        options = self.options
        summary = {"method": options.method, "keys": options.keys_name, "model": self.induced_with.name}
        summary |= self.languages[0].record()
        if len(self.languages) == 1:
            return summary
        return summary | {
            "second": self.languages[1].record(),
            "verb_pairs": len({link.first_verb for link in self.mapping}),
            "aligned_arguments": sum(link.total for link in self.mapping),
        }

    @property
    def model(self) -> ModelFile:
        return self.induced_with

    @property
    def inputs(self) -> list[str | None]:
        return [self.using, *(path for path, _ in self._checksums)]

    @cached_property
    def files(self) -> Mapping[str, bytes]:
        from lsrl_ppl.fitted.roles.page import page

        options, checksums = self.options, self._checksums
        texts = {"summary.json": json_text(self.record()), "report.html": page(self)}
        # A model that exists only in memory has no source. Its roles are then refused by `write` alone.
        with suppress(LsrlError):
            if self.induced_with.source:
                texts["model.py"] = self.induced_with.source
        if self.mapping:
            texts |= {
                "alignments.txt": self.alignments,
                "mapping.csv": csv_text(RoleLink._fields, self.mapping),
            }
            checksums.append(("alignments.txt", hashlib.sha256(self.alignments.encode()).hexdigest()))
        settings = {
            "speakers": options.speakers or ("all",),
            "method": options.method,
            "keys": options.keys_name,
            "arguments": [roles.language.source_of_arguments for roles in self.languages],
            "seed": options.seed,
            "model": self.induced_with.name,
            "model_location": self.induced_with.location,
            "using": self.using,
            "inputs": [{"path": path, "sha256": checksum} for path, checksum in checksums],
        }
        texts["settings.json"] = json_text(settings)
        for roles, folder in zip(self.languages, SIDES.values(), strict=False):
            texts |= {folder + name: text for name, text in roles.texts().items()}
        return {name: legible(text).encode() for name, text in texts.items()}

    @property
    def _checksums(self) -> list[tuple[str, str]]:
        return [pair for roles in self.languages for bank in roles.language.banks for pair in bank.checksums]


def _score(score: Score) -> dict[str, Any]:
    return {name: getattr(score, name) for name in MEASURES} | {
        "intervals": dict(zip(MEASURES, score.intervals, strict=True))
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
