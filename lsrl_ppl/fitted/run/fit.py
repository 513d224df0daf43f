"""Training several runs on one split, and reading its test sentences."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import torch

from lsrl_ppl.corpus.recordings.splits import Split
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import heard_in, inputs_of
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.predict import Decoder
from lsrl_ppl.fitted.run.result import Run, WordLists
from lsrl_ppl.fitted.run.selection import Selection
from lsrl_ppl.fitted.run.tested import Outcome
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.fitted.run.word_classes import WordClasses
from lsrl_ppl.inference.scope import nth_seed
from lsrl_ppl.progress import track


def check_enough_runs(runs: int, hmms: int) -> None:
    if hmms > runs:
        raise LsrlError(f"{hmms} HMMs need at least as many runs; pass --runs {hmms}")


def train_split(
    parts: Split,
    hmms: Sequence[FittedHmm],
    assumptions: Assumptions,
    lists: WordLists,
    jobs: int | None = None,
    chosen: Selection | None = None,
) -> Run:
    """The runs, in `jobs` threads. The result does not depend on how many there are."""
    chosen = chosen or Selection.of(parts, assumptions)
    recipe = replace(assumptions.recipe, roles_from=chosen.source)
    assumptions = replace(assumptions, recipe=recipe)
    training, annotated = chosen.training, chosen.annotated
    text = Text.join([transcript.text for transcript in parts.train])
    text = text if len(text) else Text.of(sentence.words for sentence in training)
    known = sorted(lists.seeds.intersection(text.types))
    if not known and assumptions.reads_seed_nouns:
        raise LsrlError(
            "no seed noun occurs in the training transcripts; "
            "give a list for their language with --seed-nouns"
        )
    if (recipe.seed_noun_count or 0) > len(known):
        raise LsrlError(
            f"{recipe.seed_noun_count} seed nouns were asked for, but only {len(known)} occur in training"
        )
    check_enough_runs(recipe.runs, len(hmms))
    seeds = [nth_seed(recipe.seed, run) for run in range(recipe.runs)]
    # Runs share a training set unless each has its own seed nouns.
    groups = len(hmms) if recipe.seed_noun_count is None else recipe.runs
    outcomes: dict[int, Outcome] = {}
    skipped = Counter(chosen.skipped)
    priors: dict[str, np.ndarray] = {}

    def prepared(group: int) -> tuple[TrainingSet, Decoder | None]:
        nouns = np.random.default_rng(seeds[group]).permutation(known)[: recipe.seed_noun_count].tolist()
        classes = WordClasses.of(hmms[group % len(hmms)], text, frozenset(nouns), recipe.noun_rule)
        training_set = TrainingSet.of(assumptions, classes, training, chosen.roles, lists.animate)
        names = training_set.design.names
        return training_set, Decoder.of(assumptions, classes, names, annotated) if annotated else None

    # Run n is in group n % groups. A group's first run prepares it, and starts all of its runs.
    order = [run for group in range(groups) for run in range(group, recipe.runs, groups)]
    pool = ThreadPoolExecutor(jobs or torch.get_num_threads())
    try:
        for run in track(order, "Training"):
            if run < groups:
                training_set, decoder = prepared(run)
                skipped |= Counter(training_set.skipped)
                if run == 0:
                    sites = {"u": training_set.compiled.sites.u, "w": training_set.compiled.sites.w}
                    priors = {
                        f"{site}.{name}": value
                        for site, prior in sites.items()
                        for name, value in vars(prior).items()
                    }
                learning = pool.map(training_set.learn, seeds[run::groups])
            trained = next(learning)
            outcomes[run] = Outcome.of(trained, decoder, chosen)
    finally:
        pool.shutdown(cancel_futures=True)
    return Run(
        assumptions=assumptions,
        lists=lists,
        outcomes=tuple(outcomes[run] for run in range(recipe.runs)),
        training=training,
        test=chosen.test,
        several=chosen.several,
        others=chosen.others,
        skipped=dict(skipped),
        inputs=inputs_of((*parts.train, *parts.test)),
        test_files=tuple(t.title for t in parts.test),
        priors=priors,
        heard=heard_in(parts.train),
    )
