"""Development over time: what the learner knows after the transcripts up to each age."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from lsrl_ppl.corpus.items import Item
from lsrl_ppl.corpus.lists.own_lists import OwnLists
from lsrl_ppl.corpus.read import Corpora, as_corpora
from lsrl_ppl.corpus.recordings.splits import Split
from lsrl_ppl.corpus.transcript import Transcript
from lsrl_ppl.diagnostics.preferences import ItemSource, item_inputs
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.preparation import (
    HmmSource,
    Preparation,
    TrainingOptions,
    language_of,
    listed_hmms,
    with_training_options,
)
from lsrl_ppl.experiments.relevance import WITHOUT_ITEMS, check_given, check_options
from lsrl_ppl.fitted.hmm.result import HmmSettings
from lsrl_ppl.jobs.cells import Cell, HmmJob, Speech, items_for, saved_hmms, stimuli_for
from lsrl_ppl.jobs.grid import Grid, run_grid
from lsrl_ppl.jobs.workspace import workspace

# The most points by default. Labelled corpora are small, and the longest has 83 recordings to train on.
POINTS, LABELLED_POINTS = 12, 100
# The utterances at the first point, where there are items.
START = 5

# An age or an amount of speech, and the transcripts up to there.
Stage = tuple[float, tuple[Transcript, ...]]


@with_training_options
def develop(
    corpus: Corpora,
    out: str | Path,
    *,
    hmm: HmmSource | Sequence[HmmSource] = (),
    hmms: int | None = None,
    text: Corpora = (),
    growing_hmm: bool = False,
    points: int | None = None,
    items: ItemSource | None = None,
    start: int | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    **keywords: Any,
) -> Grid:
    """At each recording's age, train in transcript order on the speech so far, then test and probe.

    Without `hmm`, so many `hmms` are fitted to `text` or the corpus. A `growing_hmm` is refitted at each
    age to the transcripts in which the child was no older. Transcripts that give no age go by their order,
    and are plotted against the number of annotated utterances. At most so many `points` are trained.

    `items` are those of `experiment`. With them or with `start`, more points come first: so many utterances,
    then twice as many, and so on within the first recording.
    """
    saved = listed_hmms(hmm)
    if saved and (text or growing_hmm or hmms):
        raise LsrlError("--hmm is already fitted, so it cannot go with --text, --hmms or --growing-hmm")
    options = TrainingOptions.of(keywords)
    corpus, text = options.bound(corpus), options.bound(text)
    if options.settings.in_order is False:
        raise LsrlError("`in_order` would have no effect: development always keeps the transcripts' order")
    check_given({"utterances": options.settings.utterances}, {"utterances": "each point has its own amount"})
    for option, value in (("--points", points), ("--start", start)):
        if value is not None and value < 1:
            raise LsrlError(f"{option} must be 1 or more")
    ready = Preparation.of(options, len(saved), hmms or 1, in_order=True)
    check_given({"seed_nouns": options.seed_nouns}, ready.idle)
    recipe, model, waived = ready.assumptions.recipe, ready.assumptions.model, options.allow_test_text
    if items is None:
        check_options(options.settings, model, WITHOUT_ITEMS)
    inputs = [corpus, text, saved, ready.inputs, item_inputs(items)]
    with workspace(out, "develop", overwrite, jobs, inputs=inputs) as space:
        given = saved_hmms(saved)
        corpus, *texts = as_corpora([corpus, text] if text else [corpus], usual=language_of(given.values()))
        parts = ready.split(corpus, given.values())
        is_dated = any(t.age is not None for t in parts.train)
        if is_dated:
            _check_ages(parts.train, "development by age")
        everything = (
            Speech.for_testing(texts[0].transcripts, [parts], waived) if text else Speech(parts.train)
        )
        if growing_hmm and not is_dated and text:
            raise LsrlError(
                "--growing-hmm needs the corpus's ages, to say how much of --text was heard by then"
            )
        if growing_hmm and is_dated:
            _check_ages([t for t in everything.transcripts if len(t.text)], "--growing-hmm")
        own_lists = OwnLists(parts.train)
        lists = ready.lists(own_lists)
        words = frozenset[str]() if given else own_lists.function_words(options.function_words)
        stimuli = stimuli_for(parts, ready.assumptions, own_lists)
        stages = _spread(_by_age(parts.train) if is_dated else _by_amount(parts.train), points, parts.train)
        trials: tuple[Item, ...] = ()
        if items is not None:
            trials = items_for(items, parts, ready.assumptions, own_lists, options.encoding)
        early = _early(stages[0], start, bool(trials))
        cells: list[Cell] = []
        fits: dict[str, HmmJob] = {}
        for time, so_far in stages:
            heard = _up_to(time, everything.transcripts) if growing_hmm and is_dated else so_far
            speech = Speech(heard) if growing_hmm else everything
            seeds = range(recipe.seed, recipe.seed + (0 if given else hmms or 1))
            own = {
                job.key: job
                for job in (HmmJob(speech, HmmSettings(seed=seed), model, words) for seed in seeds)
            }
            fits |= own
            earlier, keys = Split(so_far, parts.test), tuple(given or own)
            # A young HMM knows few words by design, so only the oldest is checked against the corpus.
            check = time == stages[-1][0] and not given
            cell = Cell(earlier, keys, recipe, model, lists, ("probe",), check, waived, stimuli, trials)
            cells.append(cell)
        cells[:0] = [replace(cells[0], recipe=replace(recipe, utterances=amount)) for amount in early]
        columns: dict[str, list[float]] = {}
        if is_dated:
            columns["age_months"] = [round(time, 2) for time, _ in [stages[0]] * len(early) + stages]
        if early or trials or not is_dated:
            columns["utterances"] = [*early, *(sum(map(_amount, so_far)) for _, so_far in stages)]
        grid = Grid(
            tuple(columns),
            tuple(zip(*columns.values(), strict=True)),
            test_files=tuple(t.title for t in parts.test),
            left_out=everything.left_out,
        )
        return run_grid(space, grid, cells, fits, given)


def _early(first: Stage, start: int | None, has_items: bool) -> list[int]:
    """Amounts of speech that double, and stay well short of the first stage's."""
    most = sum(map(_amount, first[1])) * 2 // 3
    if start and start > most:
        raise LsrlError(f"--start {start} would add no point before the first recording; give {most} or less")
    amount = start or START * has_items
    return [amount << step for step in range((most // amount).bit_length())] if amount else []


def _amount(transcript: Transcript) -> int:
    """Its number of annotated utterances."""
    return sum(bool(sentence.predicates) for sentence in transcript.sentences) or len(transcript.parses)


def _by_age(transcripts: Sequence[Transcript]) -> list[Stage]:
    ages = sorted({t.age for t in transcripts if t.age is not None and t.is_annotated})
    return [(age, _up_to(age, transcripts)) for age in ages]


def _by_amount(transcripts: Sequence[Transcript]) -> list[Stage]:
    counts = list(map(_amount, transcripts))
    totals = enumerate(accumulate(counts))
    return [(total, tuple(transcripts[: last + 1])) for last, total in totals if counts[last]]


def _spread(stages: list[Stage], most: int | None, transcripts: Sequence[Transcript]) -> list[Stage]:
    """At even steps back from the last stage to the first."""
    if not stages:
        raise LsrlError("no training transcript has role labels or trees")
    most = most or (LABELLED_POINTS if any(t.has_roles for t in transcripts) else POINTS)
    places = np.linspace(len(stages) - 1, 0, min(most, len(stages))).round().astype(int)
    return [stages[place] for place in places[::-1]]


def _up_to(age: float, transcripts: Sequence[Transcript]) -> tuple[Transcript, ...]:
    return tuple(t for t in transcripts if t.age is not None and t.age <= age)


def _check_ages(transcripts: Sequence[Transcript], purpose: str) -> None:
    if undated := [transcript.path for transcript in transcripts if transcript.age is None]:
        raise LsrlError(f"{undated[0]}: the child's age is not given, and {purpose} needs it")
