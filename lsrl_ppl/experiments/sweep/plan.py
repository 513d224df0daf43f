"""From a sweep file to its cells and HMMs. Whatever is wrong with the grid is refused before any work."""

from collections import defaultdict
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from lsrl_ppl.corpus.items import Item
from lsrl_ppl.corpus.lists.own_lists import OwnLists
from lsrl_ppl.corpus.read import as_corpora
from lsrl_ppl.corpus.recordings.splits import Split, split
from lsrl_ppl.corpus.transcript import Corpus
from lsrl_ppl.diagnostics.classic import SHIPPED
from lsrl_ppl.diagnostics.leaks import check_hmm, check_training
from lsrl_ppl.diagnostics.own_frames import Stimuli
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.preparation import language_of
from lsrl_ppl.experiments.relevance import (
    WITHOUT_ITEMS,
    check_hmm_options,
    check_standoff,
    idle,
    idle_on,
    idle_pieces,
)
from lsrl_ppl.experiments.settings import SETTING_TYPES, Settings
from lsrl_ppl.experiments.sweep.file import SweepFile
from lsrl_ppl.fitted.hmm.result import FittedHmm, HmmSettings
from lsrl_ppl.fitted.run.assumptions import Assumptions, conditions_of
from lsrl_ppl.fitted.run.recipe import Recipe
from lsrl_ppl.fitted.run.result import WordLists
from lsrl_ppl.jobs.cells import Cell, HmmJob, Speech, items_for, saved_hmms, stimuli_for
from lsrl_ppl.jobs.grid import Grid
from lsrl_ppl.models.files import ModelFile, shipped_models

Point = dict[str, Any]
# A corpus, and whose speech in it.
Input = tuple[str, str | None]


class Plan(NamedTuple):
    """The grid without its results, a cell for each point, and the HMMs to fit or that are given."""

    grid: Grid
    cells: list[Cell]
    fits: dict[str, HmmJob]
    given: dict[str, FittedHmm]


def models_of(described: SweepFile) -> dict[str, ModelFile]:
    def found(name: str) -> ModelFile:
        given = described.named("model", name)
        if isinstance(given, Path) and name.lower() in ("stock", *shipped_models()):
            given = None if name.lower() == "stock" else name.lower()
        return ModelFile.find(given)

    return {name: found(name) for name in ("stock", *described.grid.get("model", ()))}


def plan_sweep(described: SweepFile, models: dict[str, ModelFile]) -> Plan:
    named = described.named
    given = saved_hmms([named("hmm", name) for name in described.hmm])
    for model in models.values():
        check_hmm_options(given.values(), model)
        model.require(*(("learner",) if given else ("learner", "hmm")))
    splits, texts = _read(described, language_of(given.values()))
    unused = {} if described.items else WITHOUT_ITEMS
    by_corpus = {name: idle_on(parts) | unused for name, parts in splits.items()}
    points, partly_idle = _effective(described.points, models, len(given), by_corpus)
    for parts in splits.values():
        check_training(parts)
        for hmm in given.values():
            check_hmm(hmm, parts)
    speech = {name: Speech(parts.train) for name, parts in splits.items()}
    for speakers, text in texts.items():
        own = {name: parts for name, parts in splits.items() if name[1] == speakers}
        speech |= dict.fromkeys(own, Speech.for_testing(text.transcripts, list(own.values())))
    fits: dict[str, HmmJob] = {}

    own_lists = {name: OwnLists(parts.train) for name, parts in splits.items()}

    @cache
    def words(corpus: Input, kind: str, name: str | None) -> frozenset[str]:
        return getattr(own_lists[corpus], kind)(named(kind, name) if name else None)

    @cache
    def hmm_of(corpus: Input, model: str, function_words: str | None, settings: HmmSettings) -> str:
        job = HmmJob(speech[corpus], settings, models[model], words(corpus, "function_words", function_words))
        fits[job.key] = job
        return job.key

    @cache
    def stimuli(corpus: Input, model: str, roles_from: str | None) -> Stimuli | None:
        point = next(p for p in points if p.get("probe") and _probed(p) == (corpus, model, roles_from))
        assumptions = Assumptions.of(_recipe(point), models[model])
        return stimuli_for(splits[corpus], assumptions, own_lists[corpus], corpus[0])

    @cache
    def items(corpus: Input, model: str, roles_from: str | None) -> tuple[Item, ...]:
        point = next(p for p in points if _probed(p) == (corpus, model, roles_from))
        (name,) = described.items
        source = named("items", name)
        source = name if name.lower() in SHIPPED and not source.is_file() else source
        assumptions = Assumptions.of(_recipe(point), models[model])
        return items_for(source, splits[corpus], assumptions, own_lists[corpus], described.encoding)

    def cell_of(point: Point) -> Cell:
        model, corpus = point.get("model", "stock"), _input(point)
        needed = [
            hmm_of(
                corpus,
                model if models[model].pieces("hmm") else "stock",
                point.get("function_words"),
                HmmSettings(passes=point.get("hmm_passes"), seed=point.get("hmm_seed", 0) + number),
            )
            for number in range(0 if given else point.get("hmms", 1))
        ]
        lists = WordLists(*(words(corpus, kind, point.get(kind)) for kind in ("seed_nouns", "animate_nouns")))
        extras = ("probe",) if point.get("probe") else ()
        own = stimuli(*_probed(point)) if extras else None
        trials = items(*_probed(point)) if described.items else ()
        hmms, recipe = (*given, *needed), _recipe(point)
        return Cell(splits[corpus], hmms, recipe, models[model], lists, extras, stimuli=own, items=trials)

    cells = [cell_of(point) for point in points]
    tested = {name: parts for (name, _), parts in splits.items()}
    grid = Grid(
        tuple(described.grid),
        tuple(tuple(point.values()) for point in described.points),
        test_files=tuple(transcript.title for parts in tested.values() for transcript in parts.test),
        left_out=next(iter(speech.values())).left_out,
        repeated=len(cells) - len({cell.key for cell in cells}),
        idle=partly_idle,
    )
    return Plan(grid, cells, fits, given)


def _read(described: SweepFile, usual: str) -> tuple[dict[Input, Split], dict[str | None, Corpus]]:
    """Each corpus's split, and the HMMs' `text` if there is one, for each choice of speakers."""
    if len(described.text) > 1 and described.objects.get("text"):
        raise LsrlError("`text` takes paths, or one corpus that is already read")
    names, splits, texts = described.grid["corpus"], {}, {}
    for speakers in described.grid.get("speakers", [None]):
        sources = [described.speech("corpus", name, speakers) for name in names]
        if text := [described.speech("text", name, speakers) for name in described.text]:
            sources.append(list(chain(*text)) if text[1:] else text[0])
        corpora = as_corpora(sources, usual=usual, apart=not (text or described.hmm))
        if text:
            texts[speakers] = corpora.pop()
        for name, corpus in zip(names, corpora, strict=True):
            for roles_from in described.grid.get("roles_from", [None]):
                check_standoff(corpus, roles_from)
            splits[name, speakers] = split(corpus, described.test)
    return splits, texts


def _input(point: Point) -> Input:
    return point["corpus"], point.get("speakers")


def _probed(point: Point) -> tuple[Input, str, str | None]:
    """What decides the roles of the training sentences, and so the probe's frames."""
    return _input(point), point.get("model", "stock"), point.get("roles_from")


def _recipe(point: Point) -> Recipe:
    return Settings.of({key: value for key, value in point.items() if key in SETTING_TYPES}).resolved()


def _effective(
    points: list[Point], models: dict[str, ModelFile], saved: int, by_corpus: dict[Input, dict[str, str]]
) -> tuple[list[Point], tuple[str, ...]]:
    """Each point less the keys that cannot matter there, and those keys. One that never does is refused."""
    offered = {name for model in models.values() for name in conditions_of(model)}
    verdicts: dict[str, list[str | None]] = defaultdict(list)
    effective = []
    for point in points:
        model, recipe = models[point.get("model", "stock")], _recipe(point)
        # A misspelt condition stops the sweep at once. One from another of its model files fails this cell.
        if recipe.condition in offered and recipe.condition not in conditions_of(model, recipe.events):
            effective.append(point)
            continue
        hmms = saved or point.get("hmms", 1)
        reasons = by_corpus[_input(point)] | idle(Assumptions.of(recipe, model), hmms)
        pieces, unused = [*model.pieces("learner"), *model.pieces("hmm")], idle_pieces(model, reasons)
        for key in point:
            verdicts[f"`{key}`"].append(reasons.get(key))
        for piece in pieces:
            verdicts[f"`{piece}` of {model.name}"].append(reasons[piece] if piece in unused else None)
        dropped = {*reasons, *(["model"] if unused == pieces else [])}
        kept = {key: value for key, value in point.items() if key not in dropped}
        effective.append(kept | ({"runs": hmms} if "runs" in reasons else {}))
    for name, found in verdicts.items():
        if all(found):
            raise LsrlError(f"{name} would have no effect in any cell: {found[0]}")
    return effective, tuple(name.replace("`", "") for name, found in verdicts.items() if any(found))
