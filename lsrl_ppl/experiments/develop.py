"""Development over time: what the learner knows after the transcripts up to each age."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.files.sources import Paths
from lsrl_ppl.corpus.read import as_corpus, reusable
from lsrl_ppl.corpus.splits import Split, split
from lsrl_ppl.corpus.transcript import Corpus, Transcript
from lsrl_ppl.diagnostics.leaks import check_hmm, check_training
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.relevance import check_given, check_hmm_options, check_options, idle
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.fitted.hmm.result import HmmSettings
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.result import WordLists
from lsrl_ppl.jobs.cells import Cell, HmmJob, Speech, run_cells, saved_hmms
from lsrl_ppl.jobs.grid import Grid
from lsrl_ppl.jobs.workspace import workspace
from lsrl_ppl.models.files import ModelFile


def develop(
    corpus: Paths | Corpus,
    out: str | Path,
    *,
    hmm: str | Path | Sequence[str | Path] | None = None,
    hmms: int | None = None,
    text: Paths | Corpus = (),
    growing_hmm: bool = False,
    settings: Settings | None = None,
    model: str | Path | ModelFile | None = None,
    test: Sequence[str] = (),
    seed_nouns: str | Path | None = None,
    function_words: str | Path | None = None,
    animate_nouns: str | Path | None = None,
    allow_test_text: bool = False,
    jobs: int | None = None,
    encoding: str = "utf-8",
    overwrite: bool = False,
) -> Grid:
    """At each recording's age, train in transcript order on the speech so far, then test and probe.

    Without `hmm`, so many `hmms` are fitted to `text` or the corpus. A `growing_hmm` is refitted at each
    age to the transcripts in which the child was no older.
    """
    saved = [hmm] if isinstance(hmm, str | Path) else list(hmm or ())
    if saved and (text or growing_hmm or hmms):
        raise LsrlError("--hmm is already fitted, so it cannot go with --text, --hmms or --growing-hmm")
    corpus, text = reusable(corpus), reusable(text)
    inputs = [corpus, text, hmm, model, seed_nouns, function_words, animate_nouns]
    settings, model = settings or Settings(), ModelFile.find(model)
    if settings.in_order is False and settings != settings.resolved():
        raise LsrlError("`in_order` would have no effect: development always keeps the transcripts' order")
    model.require("learner", "hmm")
    assumptions = Assumptions.of(replace(settings, in_order=True), model)
    reasons = idle(assumptions, len(saved) or hmms or 1, seeds_hmm=not saved)
    check_options(settings, model, reasons)
    check_given({"seed_nouns": seed_nouns, "animate_nouns": animate_nouns}, reasons)
    settings = assumptions.settings
    lists = WordLists(
        wordlists.seed_nouns(seed_nouns, encoding), wordlists.animate_nouns(animate_nouns, encoding)
    )
    with workspace(out, "develop", overwrite, jobs, inputs=[*inputs, model.files]) as space:
        parts = split(as_corpus(corpus, encoding), test)
        _check_ages(parts.train, "development")
        given = saved_hmms(saved)
        check_hmm_options(given.values(), model, function_words)
        check_training(parts, allow_test_text)
        for fitted in given.values():
            check_hmm(fitted, parts, allow_test_text)
        everything = (
            Speech.for_testing(as_corpus(text, encoding).transcripts, [parts], allow_test_text)
            if text
            else Speech.of(parts.train)
        )
        if growing_hmm:
            _check_ages([t for t in everything.transcripts if len(t.text)], "--growing-hmm")
        words = wordlists.function_words(function_words, encoding)
        ages = sorted({t.age for t in parts.train if t.age is not None and t.sentences})
        cells: list[Cell] = []
        fits: dict[str, HmmJob] = {}
        for age in ages:
            speech = Speech(_up_to(age, everything.transcripts)) if growing_hmm else everything
            seeds = range(settings.seed, settings.seed + (0 if given else hmms or 1))
            own = {
                job.key: job
                for job in (HmmJob(speech, HmmSettings(seed=seed), model, words) for seed in seeds)
            }
            fits |= own
            earlier, keys = Split(_up_to(age, parts.train), parts.test), tuple(given or own)
            # A young HMM knows few words by design, so only the oldest is checked against the corpus.
            check = age == ages[-1] and not given
            cells.append(Cell(earlier, keys, settings, model, lists, ("probe",), check, allow_test_text))
        space.claim(cell.key for cell in cells)
        fitted_hmms = space.hmms({key: job.task for key, job in fits.items()}) | given
        results, reused = run_cells(space, cells, fitted_hmms)
        grid = Grid(
            ("age_months",),
            tuple((round(age, 2),) for age in ages),
            tuple(results),
            reused,
            tuple(transcript.name for transcript in parts.test),
            everything.left_out,
        )
        grid.save(space, cells)
    return grid


def _up_to(age: float, transcripts: Sequence[Transcript]) -> tuple[Transcript, ...]:
    return tuple(t for t in transcripts if t.age is not None and t.age <= age)


def _check_ages(transcripts: Sequence[Transcript], purpose: str) -> None:
    if undated := [transcript.path for transcript in transcripts if transcript.age is None]:
        raise LsrlError(f"{undated[0]}: the child's age is not given, and {purpose} needs it")
