"""Development over time: what the learner knows after the transcripts up to each age."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.sources import Paths
from lsrl_ppl.corpus.splits import Split, split
from lsrl_ppl.corpus.transcript import Corpus
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.cells import Cell, HmmJob, Speech, run_cells, without_tests
from lsrl_ppl.experiments.hmm import as_corpus
from lsrl_ppl.experiments.overlap import check_given
from lsrl_ppl.experiments.run import Lists
from lsrl_ppl.experiments.saved_hmm import HmmSettings
from lsrl_ppl.experiments.settings import Assumptions, Settings
from lsrl_ppl.experiments.sweep import Grid, saved_hmms
from lsrl_ppl.experiments.workers import Task
from lsrl_ppl.experiments.workspace import workspace
from lsrl_ppl.models.files import ModelFile


def develop(
    corpus: Paths | Corpus,
    out: str | Path,
    *,
    hmm: str | Path | None = None,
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

    Without `hmm`, one is fitted to `text`, or to the corpus itself. A `growing_hmm` is refitted at each
    age to the transcripts in which the child was no older.
    """
    if hmm and (text or growing_hmm):
        raise LsrlError("--hmm is already fitted, so it cannot be combined with --text or --growing-hmm")
    settings, model = replace(settings or Settings(), in_order=True), ModelFile.find(model)
    model.require("learner", "hmm")
    Assumptions.of(settings, model)
    lists = Lists(
        wordlists.seed_nouns(seed_nouns, encoding), wordlists.animate_nouns(animate_nouns, encoding)
    )
    with workspace(out, "develop", overwrite, jobs) as space:
        parts = split(as_corpus(corpus, encoding), test)
        if undated := [transcript.path for transcript in parts.train if transcript.age is None]:
            raise LsrlError(f"{undated[0]}: the child's age is not given, and development needs it")
        given = saved_hmms([hmm] if hmm else [])
        check_given(list(given.values()), parts, model, function_words, allow_test_text)
        spoken = without_tests(as_corpus(text, encoding).transcripts, [parts]) if text else parts.train
        words, everything = wordlists.function_words(function_words, encoding), Speech.of(spoken)
        ages = sorted({t.age for t in parts.train if t.age is not None and t.sentences})
        cells: list[Cell] = []
        fits: dict[str, Task] = {}
        for age in ages:
            speech = (
                Speech.of([t for t in spoken if t.age is not None and t.age <= age])
                if growing_hmm
                else everything
            )
            job = HmmJob(speech, HmmSettings(seed=settings.seed), model, words)
            fits |= {} if given else {job.key: job.task}
            earlier = Split(tuple(t for t in parts.train if t.age is not None and t.age <= age), parts.test)
            # A young HMM knows few words by design, so only the oldest is checked against the corpus.
            check = age == ages[-1] and not given and not allow_test_text
            cells.append(Cell(earlier, tuple(given or [job.key]), settings, model, lists, ("probe",), check))
        space.claim(cell.key for cell in cells)
        results, reused = run_cells(space, cells, space.hmms(fits) | given)
        grid = Grid(("age_months",), tuple((round(age, 2),) for age in ages), tuple(results), reused)
        grid.save(space, cells)
    return grid
