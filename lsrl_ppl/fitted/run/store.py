"""The saved form of a run. Opening one executes no code that came with it, unless that is trusted."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.lines import read_outcomes, read_sentences, write_lines
from lsrl_ppl.fitted.run.predict import Trained
from lsrl_ppl.fitted.run.result import Run, WordLists, report_of
from lsrl_ppl.fitted.run.verbs import VerbRates
from lsrl_ppl.fitted.run.word_classes import WordClasses
from lsrl_ppl.models.files import ModelFile, shipped_models
from lsrl_ppl.models.learner.conditions import CONDITIONS
from lsrl_ppl.models.learner.design import FeatureNames, Parameters
from lsrl_ppl.models.learner.priors import normal_prior
from lsrl_ppl.models.learner.scene import SceneSettings
from lsrl_ppl.storage.outputs import write_json
from lsrl_ppl.storage.saved import opened, read_arrays, read_json, write_arrays

# The pieces of a model file that reading a new sentence needs, and those that training again needs too.
TO_PREDICT = ("standing", "candidate", "role_features", "argument_features", "predicate_features")
TO_RETRAIN = (*TO_PREDICT, "feedback", "conditions")


def write_run(run: Run, folder: Path) -> None:
    assumptions, model = run.assumptions, run.assumptions.model
    hmms: list[FittedHmm] = []
    members = []
    for number, outcome in enumerate(run.outcomes):
        trained, classes = outcome.trained, outcome.trained.classes
        if classes.hmm not in hmms:
            _write_hmm(trained, folder / f"hmm{len(hmms)}")
            hmms.append(classes.hmm)
        arrays = {"nouns": classes.nouns, "noun_counts": classes.counts, **vars(trained.parameters)}
        arrays |= {"verbs_by_word": trained.verbs.by_word, "verbs_by_state": trained.verbs.by_state}
        # A perceptron leaves most rows of w untouched.
        arrays["w_rows"] = np.flatnonzero(arrays["w"].any(1)).astype(np.int32)
        write_arrays(folder / f"run{number}.safetensors", arrays | {"w": arrays["w"][arrays["w_rows"]]})
        members.append({"hmm": hmms.index(classes.hmm), "seed": trained.seed})
    record: dict[str, Any] = {
        "settings": asdict(assumptions.settings),
        "model": asdict(model),
        "pieces": list(model.pieces("learner")),
        "shipped": model.is_shipped,
        "max_arguments": assumptions.program.max_arguments,
        "lists": {name: sorted(words) for name, words in vars(run.lists).items()},
        "inputs": run.inputs,
        "runs": members,
        "typical": run.typical,
        "report": report_of(run),
    }
    write_json(folder / "run.json", record)
    if {"structure_prior", "role_prior"}.intersection(record["pieces"]):
        write_arrays(folder / "priors.safetensors", run.priors)
    write_lines(run, folder)


@dataclass(frozen=True)
class Learners:
    """As much of a saved run as reading new sentences needs."""

    assumptions: Assumptions
    trained: tuple[Trained, ...]


def load_learners(source: str | Path | Run, trust_model: bool = False, which: int | str = "all") -> Learners:
    """The learners of a run: `all`, the `typical` one, or one by number."""
    if isinstance(source, Run):
        numbers = _numbers(which, len(source.outcomes), source.typical)
        return Learners(source.assumptions, tuple(source.outcomes[number].trained for number in numbers))
    with opened(source, "run") as folder:
        record = read_json(folder / "run.json")
        assumptions = _assumptions(source, record, TO_PREDICT, trust_model)
        return Learners(
            assumptions,
            tuple(_trained(folder, record, _numbers(which, len(record["runs"]), record["typical"]))),
        )


def load_run(source: str | Path | Run, trust_model: bool = False, needs: Sequence[str] = TO_RETRAIN) -> Run:
    """A whole saved run. If its model file sets a piece that the caller `needs`, the file must be trusted."""
    if isinstance(source, Run):
        return source
    with opened(source, "run") as folder:
        record = read_json(folder / "run.json")
        assumptions = _assumptions(source, record, needs, trust_model)
        learners = list(_trained(folder, record, range(len(record["runs"]))))
        priors = (
            read_arrays(folder / "priors.safetensors") if (folder / "priors.safetensors").exists() else {}
        )
        if priors and not assumptions.model.source:
            assumptions = _with_saved_priors(assumptions, priors)
        outcomes, (training, test, several) = read_outcomes(folder, learners), read_sentences(folder)
        return Run(
            assumptions,
            WordLists(**{name: frozenset(words) for name, words in record["lists"].items()}),
            outcomes,
            training,
            test,
            several,
            record["report"]["skipped"],
            tuple(map(tuple, record["inputs"])),
            tuple(record["report"]["test_files"]),
            priors,
            () if assumptions.model.source else tuple(record["pieces"]),
        )


def _numbers(which: int | str, runs: int, typical: int) -> Sequence[int]:
    if which not in ("all", "typical", *range(runs)):
        raise LsrlError(f"there is no run {which}; they are numbered from 0 to {runs - 1}")
    return range(runs) if which == "all" else [typical if which == "typical" else int(which)]


def _assumptions(
    path: str | Path, record: dict[str, Any], needed: Sequence[str], trusted: bool
) -> Assumptions:
    settings = Settings(**record["settings"] | {"dials": SceneSettings(**record["settings"]["dials"])})
    model = ModelFile(**record["model"])
    if trusted:
        return Assumptions.of(settings, model)
    if record["shipped"] and model.name in shipped_models():
        return Assumptions.of(settings, ModelFile.shipped(model.name))
    if code := [
        piece
        for piece in record["pieces"]
        if piece in needed and (piece != "conditions" or settings.condition not in CONDITIONS)
    ]:
        raise LsrlError(
            f"{path} needs the code of its model file {model.name} (for "
            f"{', '.join(code)}). That code is saved in "
            "run.json and could do anything; if you trust it, pass --trust-model"
        )
    # A condition of the user's holds only feedback, so any stands in for it when reading new sentences.
    stock = Assumptions.of(
        settings if settings.condition in CONDITIONS else replace(settings, condition="full"), ModelFile()
    )
    return replace(
        stock,
        settings=settings,
        model=ModelFile(model.name),
        program=replace(stock.program, max_arguments=record["max_arguments"]),
    )


def _write_hmm(trained: Trained, folder: Path) -> None:
    """An HMM, with the feature names that go with its states."""
    trained.classes.hmm.write(folder)
    names = {kind: list(index) for kind, index in vars(trained.names).items()}
    (folder / "features.json").write_text(
        json.dumps(names | {"words": list(trained.verbs.words)}), encoding="utf-8"
    )


def _with_saved_priors(assumptions: Assumptions, priors: dict[str, np.ndarray]) -> Assumptions:
    """Priors as numbers, so that a model file that sets nothing else need not run. They fit the first run."""
    arrays = {name: torch.from_numpy(array) for name, array in priors.items()}
    structure, role = (
        partial(normal_prior, site, arrays[f"{site}.mean"], arrays[f"{site}.variance"].sqrt())
        for site in "uw"
    )
    return replace(
        assumptions, program=replace(assumptions.program, structure_prior=structure, role_prior=role)
    )


def _trained(folder: Path, record: dict[str, Any], numbers: Iterable[int]) -> Iterator[Trained]:
    @cache
    def shared(hmm: int) -> tuple[FittedHmm, FeatureNames, dict[str, int]]:
        lists = read_json(folder / f"hmm{hmm}" / "features.json")
        names = FeatureNames(
            *(dict(zip(lists[kind], range(len(lists[kind])), strict=True)) for kind in ("structure", "role"))
        )
        return (
            FittedHmm.read(folder / f"hmm{hmm}"),
            names,
            {word: number for number, word in enumerate(lists["words"], 1)},
        )

    known: dict[tuple[int, bytes], WordClasses] = {}
    for number in numbers:
        member, arrays = record["runs"][number], read_arrays(folder / f"run{number}.safetensors")
        hmm, names, words = shared(int(member["hmm"]))
        w = np.zeros((len(names.role), arrays["w"].shape[1]), np.float32)
        w[arrays["w_rows"]] = arrays["w"]
        verbs = VerbRates(words, arrays["verbs_by_word"], arrays["verbs_by_state"])
        classes = WordClasses(hmm, arrays["nouns"], arrays["noun_counts"])
        classes = known.setdefault((member["hmm"], classes.nouns.tobytes()), classes)
        yield Trained(classes, names, Parameters(arrays["u"], w), verbs, member["seed"])
