"""The saved folder of induced roles: JSON, CSV and labelled text."""

import csv
import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.fitted.roles.options import Options
from lsrl_ppl.fitted.roles.parallel import RoleLink
from lsrl_ppl.fitted.roles.result import SIDES, Induced, LanguageRoles
from lsrl_ppl.fitted.roles.verb_roles import VerbRoles
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.induction.keys import KEYS, Key
from lsrl_ppl.storage.outputs import spreadsheet_text, write_json
from lsrl_ppl.storage.saved import opened, read_json

KIND = "induction"


@dataclass(frozen=True)
class Stored:
    """One language of a saved folder. Nothing of `model` has been run."""

    path: str
    method: str
    keys: str
    model: ModelFile
    by_verb: VerbRoles

    def options(self, arguments: str | None, seed: int, trust_model: bool) -> Options:
        """Options that give the saved keys. Only custom keys need the model file."""
        if self.keys != "custom":
            return Options(self.method, self.keys if self.keys in KEYS else None, arguments, seed=seed)
        if not (trust_model or self.model.is_shipped):
            raise LsrlError(
                f"{self.path} has its own argument keys, so labelling runs its code; "
                "read its model.py, and pass --trust-model to allow that"
            )
        return Options(self.method, None, arguments, self.model, seed)


def write(induced: Induced, folder: Path) -> None:
    options = induced.options
    inputs = [pair for roles in induced.languages for bank in roles.language.banks for pair in bank.checksums]
    if induced.mapping:
        _write_text(folder / "alignments.txt", induced.alignments)
        _write_csv(folder / "mapping.csv", RoleLink._fields, induced.mapping)
        inputs.append(("alignments.txt", hashlib.sha256(induced.alignments.encode()).hexdigest()))
    settings = {
        "method": options.method,
        "keys": options.keys_name,
        "arguments": [roles.language.source_of_arguments for roles in induced.languages],
        "seed": options.seed,
        "model": induced.model_name,
        "using": induced.using,
        "inputs": [{"path": path, "sha256": checksum} for path, checksum in inputs],
    }
    write_json(folder / "settings.json", settings)
    write_json(folder / "summary.json", induced.summary())
    if induced.model_source:
        _write_text(folder / "model.py", induced.model_source)
    for roles, place in zip(induced.languages, (folder, folder / "second"), strict=False):
        _write_language(roles, place)


def load(path: str | Path, language: str = "first") -> Stored:
    if language not in SIDES:
        raise unknown_name("language", language, SIDES)
    with opened(path, KIND) as folder:
        place = folder if language == "first" else folder / language
        if not place.is_dir():
            raise LsrlError(f"{path} has one language only")
        settings, saved = read_json(folder / "settings.json"), read_json(place / "roles.json")
        source = (folder / "model.py").read_text("utf-8") if (folder / "model.py").exists() else ""
        by_verb = VerbRoles(
            {
                verb: tuple(tuple(Key(*key) for key in role) for role in roles)
                for verb, roles in dict(saved["roles"]).items()
            },
            {(Key(*one), Key(*other)): float(share) for one, other, share in saved["companions"]},
            frozenset(saved["adverbials"]),
        )
        return Stored(
            str(path), settings["method"], settings["keys"], ModelFile(settings["model"], source), by_verb
        )


def _write_language(roles: LanguageRoles, folder: Path) -> None:
    (folder / "labelled").mkdir(parents=True)
    language, by_verb = roles.language, roles.by_verb
    names = [PurePath(bank.path).name for bank in language.banks]
    if len({name.casefold() for name in names}) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    for name, text in zip(names, roles.labelled(), strict=True):
        _write_text(folder / "labelled" / name, text)
    saved = {
        "roles": by_verb.roles,
        "companions": [(*keys, share) for keys, share in by_verb.companions.items()],
        "adverbials": sorted(by_verb.adverbials),
    }
    _write_text(folder / "roles.json", json.dumps(saved, ensure_ascii=False))


def _write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="")


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *(map(spreadsheet_text, row) for row in rows)])
