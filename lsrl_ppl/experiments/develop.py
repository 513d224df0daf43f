"""Development over time: what the learner knows after the transcripts up to each age."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lsrl_ppl.corpus.own_lists import OwnLists
from lsrl_ppl.corpus.read import Corpora, as_corpora
from lsrl_ppl.corpus.splits import Split
from lsrl_ppl.corpus.transcript import Transcript
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.preparation import Preparation, TrainingOptions, language_of, with_training_options
from lsrl_ppl.experiments.relevance import check_given
from lsrl_ppl.experiments.train import HmmSource
from lsrl_ppl.fitted.hmm.result import HmmSettings
from lsrl_ppl.jobs.cells import Cell, HmmJob, Speech, saved_hmms
from lsrl_ppl.jobs.grid import Grid, run_grid
from lsrl_ppl.jobs.workspace import workspace


@with_training_options
def develop(
    corpus: Corpora,
    out: str | Path,
    *,
    hmm: HmmSource | Sequence[HmmSource] = (),
    hmms: int | None = None,
    text: Corpora = (),
    growing_hmm: bool = False,
    jobs: int | None = None,
    overwrite: bool = False,
    **keywords: Any,
) -> Grid:
    """At each recording's age, train in transcript order on the speech so far, then test and probe.

    Without `hmm`, so many `hmms` are fitted to `text` or the corpus. A `growing_hmm` is refitted at each
    age to the transcripts in which the child was no older.
    """
    saved = [hmm] if isinstance(hmm, HmmSource) else list(hmm or ())
    if saved and (text or growing_hmm or hmms):
        raise LsrlError("--hmm is already fitted, so it cannot go with --text, --hmms or --growing-hmm")
    options = TrainingOptions.of(keywords)
    corpus, text = options.bound(corpus), options.bound(text)
    if options.settings.in_order is False:
        raise LsrlError("`in_order` would have no effect: development always keeps the transcripts' order")
    ready = Preparation.of(options, len(saved), hmms or 1, in_order=True)
    check_given({"seed_nouns": options.seed_nouns}, ready.idle)
    recipe, model, waived = ready.assumptions.recipe, ready.assumptions.model, options.allow_test_text
    with workspace(out, "develop", overwrite, jobs, inputs=[corpus, text, saved, ready.inputs]) as space:
        given = saved_hmms(saved)
        corpus, *texts = as_corpora([corpus, text] if text else [corpus], usual=language_of(given.values()))
        parts = ready.split(corpus, given.values())
        _check_ages(parts.train, "development")
        everything = (
            Speech.for_testing(texts[0].transcripts, [parts], waived) if text else Speech(parts.train)
        )
        if growing_hmm:
            _check_ages([t for t in everything.transcripts if len(t.text)], "--growing-hmm")
        own_lists = OwnLists(parts.train)
        lists = ready.lists(own_lists)
        words = frozenset[str]() if given else own_lists.function_words(options.function_words)
        ages = sorted({t.age for t in parts.train if t.age is not None and t.is_annotated})
        cells: list[Cell] = []
        fits: dict[str, HmmJob] = {}
        for age in ages:
            speech = Speech(_up_to(age, everything.transcripts)) if growing_hmm else everything
            seeds = range(recipe.seed, recipe.seed + (0 if given else hmms or 1))
            own = {
                job.key: job
                for job in (HmmJob(speech, HmmSettings(seed=seed), model, words) for seed in seeds)
            }
            fits |= own
            earlier, keys = Split(_up_to(age, parts.train), parts.test), tuple(given or own)
            # A young HMM knows few words by design, so only the oldest is checked against the corpus.
            check = age == ages[-1] and not given
            cells.append(Cell(earlier, keys, recipe, model, lists, ("probe",), check, waived))
        points, tested = tuple((round(age, 2),) for age in ages), tuple(t.title for t in parts.test)
        grid = Grid(("age_months",), points, test_files=tested, left_out=everything.left_out)
        return run_grid(space, grid, cells, fits, given)


def _up_to(age: float, transcripts: Sequence[Transcript]) -> tuple[Transcript, ...]:
    return tuple(t for t in transcripts if t.age is not None and t.age <= age)


def _check_ages(transcripts: Sequence[Transcript], purpose: str) -> None:
    if undated := [transcript.path for transcript in transcripts if transcript.age is None]:
        raise LsrlError(f"{undated[0]}: the child's age is not given, and {purpose} needs it")
