"""The saved form of a run. Opening one executes no code that came with it, unless that is trusted."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch

from lsrl_ppl.corpus.hearing import Heard
from lsrl_ppl.corpus.roles import CHAPTER_ROLES, Roles
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.lines import read_outcomes, read_sentences, write_lines
from lsrl_ppl.fitted.run.nouns.verbs import VerbRates
from lsrl_ppl.fitted.run.predict import Trained
from lsrl_ppl.fitted.run.recipe import Recipe
from lsrl_ppl.fitted.run.report import report_of
from lsrl_ppl.fitted.run.result import Run, WordLists, member_number
from lsrl_ppl.fitted.run.word_classes import WordClasses
from lsrl_ppl.models.files import ModelFile, shipped_models
from lsrl_ppl.models.learner.design import EventParameters, FeatureNames, Parameters
from lsrl_ppl.models.learner.priors import normal_prior
from lsrl_ppl.storage.outputs import write_json
from lsrl_ppl.storage.saved import MANIFEST, opened, read_arrays, read_json, write_arrays

LATENT = "latent/"
Members = int | Literal["all"] | None


def write_run(run: Run, folder: Path) -> None:
    assumptions, model = run.assumptions, run.assumptions.model
    hmms: list[tuple[FittedHmm, FeatureNames]] = []
    members = []
    for number, outcome in enumerate(run.outcomes):
        trained, classes = outcome.trained, outcome.trained.classes
        # Some features depend on the seed nouns, so runs on one HMM may not share their names.
        if (classes.hmm, trained.names) not in hmms:
            _write_hmm(trained, folder / f"hmm{len(hmms)}")
            hmms.append((classes.hmm, trained.names))
        arrays = {"nouns": classes.nouns, "noun_counts": classes.counts, **vars(trained.parameters)}
        if trained.verbs:
            arrays |= {"verbs_by_word": trained.verbs.by_word, "verbs_by_state": trained.verbs.by_state}
        arrays |= {f"{LATENT}{name}": value for name, value in (trained.latents or {}).items()}
        # A perceptron leaves most rows of w untouched.
        arrays["w_rows"] = np.flatnonzero(arrays["w"].any(1)).astype(np.int32)
        write_arrays(folder / f"run{number}.safetensors", arrays | {"w": arrays["w"][arrays["w_rows"]]})
        members.append({"hmm": hmms.index((classes.hmm, trained.names)), "seed": trained.seed})
    record: dict[str, Any] = {
        "settings": asdict(assumptions.recipe),
        "model": asdict(model),
        "pieces": assumptions.pieces,
        "plain_priors": run.learners[0].latents is None,
        "shipped": model.is_shipped,
        "max_arguments": assumptions.program.max_arguments,
        "roles": {"names": run.roles.names, "labels": run.roles.labels},
        "lists": {name: sorted(words) for name, words in vars(run.lists).items()},
        "inputs": run.inputs,
        **asdict(run.heard),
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
    heard: Heard
    training: tuple[Sentence, ...] = ()
    listened: tuple[Sentence, ...] = ()
    unlearned: Mapping[str, int] = field(default_factory=dict)

    @property
    def language(self) -> str:
        return self.heard.language


def load_learners(
    source: str | Path | Run, trust_model: bool = False, which: Members = "all", training: bool = False
) -> Learners:
    """The learners of a run: `all`, one by number, or with None the typical one.

    With `training`, the sentences that a saved run learned from are read too.
    """
    if isinstance(source, Run):
        numbers = _numbers(which, len(source.outcomes), source.typical)
        learners = Learners(
            source.assumptions,
            tuple(source.learners[number] for number in numbers),
            source.heard,
            source.training,
            source.listened,
            source.unlearned,
        )
    else:
        with opened(source, "run") as folder:
            record = _record(folder)
            numbers = _numbers(which, len(record["runs"]), record["typical"])
            assumptions = _assumptions(source, record, {}, trust_model)
            sides = read_sentences(folder) if training else [()]
            learners = Learners(
                assumptions,
                tuple(_trained(folder, record, numbers)),
                Heard.saved_in(record),
                sides[0],
                sides[-1],
                record["report"].get("unlearned_roles", {}),
            )
    learners.assumptions.require("reading")
    return learners


def load_run(source: str | Path | Run, trust_model: bool = False) -> Run:
    """A whole saved run. Unless it is trusted, the steps that need its model's code are refused."""
    if isinstance(source, Run):
        return source
    with opened(source, "run") as folder:
        record, file = _record(folder), folder / "priors.safetensors"
        priors = read_arrays(file) if file.exists() else {}
        training, test, several, others, listened = read_sentences(folder)
        return Run(
            assumptions=_assumptions(source, record, priors, trust_model),
            lists=WordLists(**{name: frozenset(words) for name, words in record["lists"].items()}),
            outcomes=read_outcomes(folder, list(_trained(folder, record, range(len(record["runs"]))))),
            training=training,
            test=test,
            several=several,
            others=others,
            skipped=record["report"]["skipped"],
            inputs=tuple(map(tuple, record["inputs"])),
            test_files=tuple(record["report"]["test_files"]),
            priors=priors,
            heard=Heard.saved_in(record),
            listened=listened,
        )


def _record(folder: Path) -> dict[str, Any]:
    """run.json, as the present format has it."""
    record = read_json(folder / "run.json")
    if read_json(folder / MANIFEST)["format"] == 1:
        scenes = record["settings"].pop("dials")
        record["settings"] |= {
            "scene_seed": scenes.pop("seed"),
            **scenes,
            "structure": "nouns",
            "predicates": "verbs",
            "roles_from": "labels",
        }
        record["roles"] = {"names": CHAPTER_ROLES.names, "labels": CHAPTER_ROLES.labels}
    return record


def _numbers(which: Members, runs: int, typical: int) -> Sequence[int]:
    return range(runs) if which == "all" else [member_number(which, runs, typical)]


def _assumptions(
    path: str | Path, record: dict[str, Any], priors: dict[str, np.ndarray], trusted: bool
) -> Assumptions:
    recipe, model = Recipe(**record["settings"]), ModelFile(**record["model"])
    if record["shipped"] and model.name in shipped_models() and not trusted:
        return Assumptions.of(recipe, ModelFile.shipped(model.name))
    if trusted:
        return Assumptions.of(recipe, model)
    data = {"max_arguments": record["max_arguments"]}
    # Priors as numbers, so that a model file that sets nothing else need not run. They fit the first run.
    for site, piece in (("u", "structure_prior"), ("w", "role_prior")) if priors else ():
        mean, variance = (torch.from_numpy(priors[f"{site}.{name}"]) for name in ("mean", "variance"))
        data[piece] = partial(normal_prior, site, mean, variance.sqrt())
    return Assumptions.without_code(
        recipe, model, record["pieces"], data, str(path), record.get("plain_priors", True)
    )


def _write_hmm(trained: Trained, folder: Path) -> None:
    """An HMM, with the feature names that go with its states."""
    trained.classes.hmm.write(folder)
    names = {"structure": list(trained.names.structure), "role": list(trained.names.role)}
    (folder / "features.json").write_text(
        json.dumps(names | {"words": list(trained.words)}), encoding="utf-8"
    )


def _trained(folder: Path, record: dict[str, Any], numbers: Iterable[int]) -> Iterator[Trained]:
    roles = Roles(tuple(record["roles"]["names"]), tuple(map(tuple, record["roles"]["labels"])))

    @cache
    def shared(hmm: int) -> tuple[FittedHmm, FeatureNames, dict[str, int]]:
        lists = read_json(folder / f"hmm{hmm}" / "features.json")
        structure, role = ({name: row for row, name in enumerate(lists[k])} for k in ("structure", "role"))
        names = FeatureNames(structure, role, roles)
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
        classes = WordClasses(hmm, arrays["nouns"], arrays["noun_counts"])
        classes = known.setdefault((member["hmm"], classes.nouns.tobytes()), classes)
        kept = {name.removeprefix(LATENT): value for name, value in arrays.items() if name.startswith(LATENT)}
        latents = None if record.get("plain_priors", True) else kept
        if record["settings"]["structure"] == "events":
            yield Trained(
                classes,
                names,
                EventParameters(arrays["u"], w, arrays["evenness"]),
                words,
                member["seed"],
                latents=latents,
            )
        else:
            verbs = VerbRates(words, arrays["verbs_by_word"], arrays["verbs_by_state"])
            yield Trained(classes, names, Parameters(arrays["u"], w), words, member["seed"], verbs, latents)
