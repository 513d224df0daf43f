"""Induced roles as the files of their saved folder: JSON, CSV, labelled text and a report."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.treebanks.write import written_roles
from lsrl_ppl.display import DataFrame, Result, counted, ends, frame
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.fitted.roles.options import Options
from lsrl_ppl.fitted.roles.verb_roles import VerbRoles, role_name
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.induction.keys import KEYS
from lsrl_ppl.storage.outputs import new_folder
from lsrl_ppl.storage.ownership import check_place
from lsrl_ppl.storage.saved import opened, own_manifest

KIND = "induction"
# Where each language's files are in the folder.
SIDES = {"first": "", "second": "second/"}
MEASURES = ("purity", "collocation", "f1")


class InducedRoles(Result):
    """Each verb's roles, in one language or two, with the text that they label and its scores.

    Roles that were just induced and roles that were loaded both answer from `files`, so they answer alike.
    """

    # The saved folder, if the roles were loaded, and whether their model file may run.
    path: str | None = None
    trusted = True

    @property
    def files(self) -> Mapping[str, bytes]:
        raise NotImplementedError

    @property
    def inputs(self) -> list[str | None]:
        """What saving must not replace."""
        return []

    def record(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        return json.loads(self.files["summary.json"])

    def summary(self) -> DataFrame:
        """The scores of the roles and of each baseline, with 95% intervals. NaN without gold roles."""
        record = self.record()
        rows = (
            (side, source, name, score[name], *ends(score.get("intervals", {}).get(name)))
            for side, own in zip(SIDES, filter(None, (record, record.get("second"))), strict=False)
            for source, score in ({"induced": own} | own.get("baselines", {})).items()
            for name in MEASURES
        )
        index = ("language", "roles", "measure")
        return frame(rows, (*index, "score", "low", "high"), index).astype(float)

    @checked
    def roles(self, language: str = defaults.LANGUAGE) -> DataFrame:
        """A row for each role of each verb, with its argument keys."""
        rows = (
            (verb, role_name(number), tuple(map(str, keys)))
            for verb, roles in self.by_verb(language).roles.items()
            for number, keys in enumerate(roles)
        )
        return frame(rows, ("verb", "role", "keys"))

    @checked
    def labels(self, language: str = defaults.LANGUAGE) -> DataFrame:
        """A row for each argument of the text. Sentences and tokens count from 0."""
        folder = self._folder(language) + "labelled/"
        rows = (
            (name.removeprefix(folder), *row)
            for name in sorted(self.files)
            if name.startswith(folder)
            for row in written_roles(self.files[name].decode())
        )
        words = ("predicate_token", "predicate", "argument_token", "argument")
        return frame(rows, ("file", "sentence", *words, "role"))

    @checked
    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the folder that `lsrl induce --out` writes."""
        with new_folder(path, KIND, overwrite) as draft:
            self.write(draft.folder, Path(path))

    def write(self, draft: Path, target: Path) -> None:
        self.model.check_savable()
        check_place(target, self.inputs)
        for name, content in self.files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)

    def by_verb(self, language: str = defaults.LANGUAGE) -> VerbRoles:
        return VerbRoles.read(self.files[self._folder(language) + "roles.json"])

    @property
    def name(self) -> str:
        return self.path or "the induction"

    @property
    def model(self) -> ModelFile:
        location = json.loads(self.files["settings.json"]).get("model_location", "")
        return ModelFile(self.record()["model"], self.files.get("model.py", b"").decode(), location)

    def labelling_options(self, arguments: str | None, seed: int, trust_model: bool) -> Options:
        """Options that give the saved keys. Only custom keys need the model file."""
        method, keys = map(self.record().__getitem__, ("method", "keys"))
        if keys != "custom":
            return Options(method, keys if keys in KEYS else None, arguments, seed=seed)
        if not (trust_model or self.trusted or self.model.is_shipped):
            raise LsrlError(
                f"{self.name} has its own argument keys, so labelling runs its code; "
                "read its model.py, and pass --trust-model to allow that"
            )
        return Options(method, None, arguments, self.model, seed)

    def _folder(self, language: str) -> str:
        if language not in SIDES:
            raise unknown_name("language", language, SIDES)
        if SIDES[language] + "roles.json" not in self.files:
            raise LsrlError(f"{self.name} has one language only")
        return SIDES[language]

    def _headline(self) -> str:
        record = self.record()
        sizes = ", ".join(counted(record[f"{noun}s"], noun) for noun in ("role", "verb", "argument"))
        score = "" if record["f1"] is None else f"; F1 {record['f1']:.3f}"
        second = "; a second language" if "second" in record else ""
        return f"Induced roles, {record['method']}: {sizes}{score}{second}"


@dataclass(frozen=True, eq=False, repr=False)
class SavedRoles(InducedRoles):
    contents: Mapping[str, bytes]
    path: str | None = None
    trusted: bool = False

    @property
    def files(self) -> Mapping[str, bytes]:
        return self.contents


def load_roles(path: str | Path | InducedRoles, trust_model: bool = False) -> InducedRoles:
    """Open saved roles. No code that was saved with them runs."""
    if isinstance(path, InducedRoles):
        return path
    with opened(path, KIND) as folder:
        roles = SavedRoles(dict(_contents(folder)), str(path), trust_model)
        # Read here, where a fault is reported as damage.
        for side in list(SIDES)[: 1 + ("second" in roles.record())]:
            roles.by_verb(side)
        return roles


def _contents(folder: Path) -> Iterator[tuple[str, bytes]]:
    # The names come from the folder, since they are written again, and a manifest's could lead anywhere.
    manifest = own_manifest(folder)
    for file in folder.rglob("*"):
        if manifest and (name := file.relative_to(folder).as_posix()) in manifest.files:
            yield name, file.read_bytes()
