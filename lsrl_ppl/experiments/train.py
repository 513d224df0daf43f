"""Training the learner under a condition, several times over, and scoring it on the test transcripts."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.lists.own_lists import OwnLists
from lsrl_ppl.corpus.read import Corpora
from lsrl_ppl.corpus.recordings.splits import Split
from lsrl_ppl.display import counted
from lsrl_ppl.experiments.preparation import (
    HmmSource,
    Preparation,
    TrainingOptions,
    listed_hmms,
    with_training_options,
)
from lsrl_ppl.experiments.relevance import check_given
from lsrl_ppl.fitted.hmm.fit import fit_transcripts
from lsrl_ppl.fitted.hmm.result import HmmSettings, load_hmm
from lsrl_ppl.fitted.run.annotation import Starmap
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.fit import train_split
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.selection import Selection
from lsrl_ppl.fitted.run.store import write_run
from lsrl_ppl.fitted.run.tested import NO_SCORES
from lsrl_ppl.storage.outputs import maybe_folder

_log = logging.getLogger(__name__)

# Fewer are read before workers would have started.
MANY_TREES = 20_000
MOST_WORKERS = 8


@checked
@with_training_options
def train(
    corpus: Corpora,
    out: str | Path | None = None,
    *,
    hmm: HmmSource | Sequence[HmmSource] = (),
    jobs: int | None = None,
    overwrite: bool = False,
    **keywords: Any,
) -> Run:
    """Train, score and save at `out`. Runs take the HMMs in turn; with none, one is fitted to the corpus."""
    options = TrainingOptions.of(keywords)
    corpus = options.bound(corpus)
    sources = listed_hmms(hmm)
    ready = Preparation.of(options, len(sources))
    assumptions, seed_nouns = ready.assumptions, options.seed_nouns
    with maybe_folder(out, "run", overwrite, inputs=[corpus, sources, ready.inputs if out else ()]) as draft:
        hmms = [load_hmm(source) for source in sources]
        for given in hmms if draft else ():
            given.model.check_savable()
        parts = ready.split(corpus, hmms, needs_test=assumptions.needs_annotation)
        # Whatever is wrong with the sentences is found before the wait for an HMM.
        with _for_trees(parts, assumptions, jobs) as each:
            chosen = Selection.of(parts, assumptions, assumptions.needs_annotation, each)
        own = OwnLists(parts.train)
        lists = ready.lists(own)
        # A run saves its noun states for `diagnose`, so speech that our list does not suit needs its own.
        if _tokens_in(lists.seeds, chosen) <= _tokens_in(wordlists.seed_nouns(), chosen):
            check_given({"seed_nouns": seed_nouns}, ready.idle)
        if not hmms:
            settings = HmmSettings(seed=assumptions.recipe.seed)
            words = own.function_words(options.function_words)
            hmms = [fit_transcripts(parts.train, settings, assumptions.model, words)]
        run = train_split(parts, hmms, assumptions, lists, jobs, chosen)
        if draft:
            write_run(run, draft.folder)
    if not run.test:
        _log.warning(NO_SCORES)
    if seed_nouns is not None:
        _note_nouns(run)
    if assumptions.recipe.memory and not assumptions.recipe.drop_arguments:
        _log.warning(
            "the scenes hold only spoken roles, so memory has nothing true to learn, "
            "and its implicit arguments are guesses; --drop-arguments gives it some"
        )
    return run


@contextmanager
def _for_trees(parts: Split, assumptions: Assumptions, jobs: int | None) -> Iterator[Starmap]:
    """Many trees are read in several processes, unless a model's own code does it or only some are wanted."""
    is_large = sum(len(transcript.parses) for transcript in parts.train) >= MANY_TREES
    if not is_large or assumptions.recipe.utterances or "tree_role" in assumptions.pieces:
        yield starmap
        return
    from lsrl_ppl.jobs.processes import in_processes

    count = min(jobs or torch.get_num_threads(), MOST_WORKERS)
    with ExitStack() as runs:
        yield lambda function, calls: runs.enter_context(closing(in_processes(function, calls, count)))


def _note_nouns(run: Run) -> None:
    """One seed that shares a state with verbs makes nouns of them all, and nothing else would show it."""
    classes = run.learners[0].classes
    heard = classes.hear(run.training)
    counts = np.bincount(heard.text.ids[heard.is_noun])
    words = [heard.text.types[at] for at in np.argsort(-counts, kind="stable")[:25] if counts[at]]
    _log.warning(
        "your seed nouns mark %s. The words most often taken for nouns: %s",
        counted(int(classes.nouns.sum()), "noun state"),
        " ".join(words) or "none",
    )


def _tokens_in(words: frozenset[str], chosen: Selection) -> int:
    return sum(word in words for sentence in chosen.training for word in sentence.words)
