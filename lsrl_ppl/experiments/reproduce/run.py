"""Everything that the chapter measures, and the marginal learner beside it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, fields, replace
from typing import Any

import numpy as np

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.recordings.splits import Split
from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.diagnostics.leaks import check_hmm
from lsrl_ppl.display import DataFrame, Result, frame
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.hmm import match_tags
from lsrl_ppl.experiments.reproduce.published import BASELINES, TABLES, Row
from lsrl_ppl.experiments.reproduce.seed_curve import seed_curve
from lsrl_ppl.fitted.hmm.fit import fit_text
from lsrl_ppl.fitted.hmm.result import FittedHmm, HmmSettings
from lsrl_ppl.fitted.run.result import WordLists
from lsrl_ppl.jobs.cells import Cell, HmmJob, Speech, run_cells
from lsrl_ppl.jobs.measures import Measured
from lsrl_ppl.jobs.workers import Failure, Task
from lsrl_ppl.jobs.workspace import Workspace
from lsrl_ppl.metrics.roles import METRICS
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.storage.saved import fingerprint

METHODS = {
    "EM": ("em", False),
    "VB": ("vb", False),
    "EM + function words": ("em", True),
    "VB + function words": ("vb", True),
}


@dataclass(frozen=True)
class Scale:
    """How much is run. `passes` caps the fits of Figure 2, and `runs` the runs of any row."""

    hmms: int
    marginal_hmms: int
    runs: int
    sizes: tuple[int, ...]
    samples: int
    passes: int
    selections: int


FULL = Scale(
    hmms=10,
    marginal_hmms=4,
    runs=20,
    sizes=(1_000, 4_000, 16_000, 50_000, 160_000),
    samples=10,
    passes=40,
    selections=100,
)
QUICK = Scale(hmms=2, marginal_hmms=2, runs=2, sizes=(1_000, 8_000), samples=1, passes=20, selections=10)


@dataclass(frozen=True)
class Score:
    """One cell of a table. The interval covers sentences, runs and HMMs. Published figures are Adam's."""

    table: str
    row: str
    metric: str
    runs: int
    mean: float
    sd: float | None
    low: float | None
    high: float | None
    published_mean: float | None
    published_sd: float | None


@dataclass(frozen=True, repr=False)
class Reproduction(Result):
    """`figure2` rows are method, utterances, run, many-to-one and VI; `figure3` rows are `seed_curve`'s."""

    scores: tuple[Score, ...]
    figure2: tuple[tuple[str, int, int, float, float], ...]
    figure3: tuple[tuple[str, int, float, float], ...]
    test_files: tuple[str, ...]
    left_out: tuple[str, ...]
    tokens: int
    scale: Scale

    def summary(self) -> DataFrame:
        """What `tables.csv` holds."""
        return frame(map(astuple, self.scores), [field.name for field in fields(Score)])

    def _headline(self) -> str:
        return (
            f"Reproduction: {len(self.scores)} scores in {len({score.table for score in self.scores})} tables"
        )


def reproduce_in(space: Workspace, parts: Split, speech: Speech, scale: Scale, seed: int) -> Reproduction:
    """The chapter's learners use the best of the HMMs, as it does.

    The marginal learner's runs take several.
    """
    words, lists = wordlists.function_words(), WordLists(wordlists.seed_nouns(), wordlists.animate_nouns())
    jobs = [
        HmmJob(speech, HmmSettings(seed=seed + number), ModelFile(), words) for number in range(scale.hmms)
    ]
    rows = list(
        dict.fromkeys((row.settings, row.model, row.baselines) for table in TABLES for row in table.rows)
    )
    training = [sentence.of_verbs() for transcript in parts.train for sentence in transcript.sentences]
    if not any(sentence.is_simple for sentence in training):
        raise LsrlError(
            "the training transcripts have no role-labelled sentences with one verb; BabySRL files have them"
        )
    if not Roles.of(training).agent_and_patient:
        raise LsrlError("the chapter's tables score the agent and the patient, and no label names them")
    job = fingerprint(
        [job.key for job in jobs], Speech(parts.train).key, Speech(parts.test).key, asdict(scale)
    )
    space.claim([job])

    hmms: dict[str, FittedHmm] = _succeeded(space.hmms({job.key: job.task for job in jobs}).items())
    best = max((job.key for job in jobs), key=lambda key: hmms[key].history[-1].objective)
    check_hmm(hmms[best], parts)
    cells = []
    for settings, model, baselines in rows:
        ours = settings.learner == "marginal" or settings.condition == "superset-hmm-soft"
        keys = tuple(job.key for job in jobs[: scale.marginal_hmms]) if ours else (best,)
        sized = replace(settings, runs=min(settings.runs or 1, scale.runs), seed=seed).resolved()
        cells.append(Cell(parts, keys, sized, model, lists, ("baselines",) * baselines, check=False))
    measured = _succeeded(zip(rows, run_cells(space, cells, hmms)[0], strict=True))
    found = [
        score
        for table in TABLES
        for row in table.rows
        for score in _scores(table.name, row, measured[row.settings, row.model, row.baselines])
    ]

    text = Text.join(transcript.text for transcript in parts.train)
    figure3 = seed_curve(
        hmms[best], text, [s for s in training if s.is_simple], lists.seeds, scale.selections, seed
    )
    figure2 = _figure2(space, speech, training, words, scale, seed, job)
    space.record([job])
    return Reproduction(
        tuple(found),
        figure2,
        tuple(figure3),
        tuple(t.name for t in parts.test),
        speech.left_out,
        len(speech.text.ids),
        scale,
    )


def _scores(table: str, row: Row, measured: Measured) -> Iterator[Score]:
    def of(table: str, label: str, prefix: str) -> Iterator[Score]:
        for metric, published in zip(METRICS, row.published, strict=True):
            summary, bounds = measured.summary(prefix + metric), measured.intervals[prefix + metric]
            figures: tuple[Any, ...] = (*(bounds or (None, None)), *(published or (None, None)))
            yield Score(table, label, metric, measured.runs, summary.mean, summary.sd, *figures)

    yield from of(table, row.label, "")
    for rule, label in BASELINES.items() if row.baselines and table == "marginal" else ():
        yield from of("baselines", label, f"baseline.{rule}.")


def _figure2(
    space: Workspace,
    speech: Speech,
    tagged: Sequence[Sentence],
    words: frozenset[str],
    scale: Scale,
    seed: int,
    job: str,
) -> tuple[tuple[str, int, int, float, float], ...]:
    sizes = sorted({min(size, len(speech.text)) for size in scale.sizes}, reverse=True)
    gold = Text.of(s.words for s in tagged if s.tags), Text.of(s.tags for s in tagged if s.tags)
    points = {fingerprint(job, size, run): (size, run) for size in sizes for run in range(scale.samples)}
    tasks = {
        key: Task(_four_hmms, (speech.text, gold, words, (size, seed + run, scale.passes)))
        for key, (size, run) in points.items()
    }
    results = _succeeded(space.cells(tasks, "Figure 2")[0].items())
    return tuple(
        sorted(
            (method, size, run, results[key][method][0], results[key][method][1])
            for key, (size, run) in points.items()
            for method in METHODS
        )
    )


def _four_hmms(
    text: Text, gold: tuple[Text, Text], words: frozenset[str], job: tuple[int, int, int]
) -> dict[str, tuple[float, float]]:
    """Each method's scores after fitting it to the same random sample of the text."""
    size, seed, most = job
    sample, found = text.take(np.random.default_rng(seed).permutation(len(text))[:size]), {}
    for name, (method, split) in METHODS.items():
        # Minibatches make several updates a pass, so VB on a large sample needs fewer passes.
        passes = most if method == "em" else min(most, max(8, most * 16_000 // size))
        score = match_tags(
            fit_text(sample, HmmSettings(method, split, passes, seed=seed), ModelFile(), words), *gold
        )
        found[name] = score.many_to_one, score.variation_of_information
    return found


def _succeeded(results: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    found = dict(results)
    for result in found.values():
        if isinstance(result, Failure):
            raise LsrlError(f"{result.cause} (finished steps are kept)")
    return found
