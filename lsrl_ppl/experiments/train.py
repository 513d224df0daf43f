"""Training the learner under a condition, several times over, and scoring it on the test transcripts."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.sources import Paths
from lsrl_ppl.corpus.splits import Split, split
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import Corpus, inputs_of
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.hmm import as_corpus, fit_transcripts, reusable
from lsrl_ppl.experiments.lesson import Lesson, examples_of
from lsrl_ppl.experiments.lexicon import Lexicon
from lsrl_ppl.experiments.overlap import check_hmm, check_training
from lsrl_ppl.experiments.predict import Unread
from lsrl_ppl.experiments.relevance import check_given, check_hmm_options, check_options, idle
from lsrl_ppl.experiments.run import Lists, Outcome, Run
from lsrl_ppl.experiments.saved_hmm import FittedHmm, HmmSettings, load_hmm
from lsrl_ppl.experiments.saved_run import write_run
from lsrl_ppl.experiments.settings import Assumptions, Settings
from lsrl_ppl.inference.scope import nth_seed
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.outputs import maybe_folder
from lsrl_ppl.progress import track

HmmSource = str | Path | FittedHmm


def train(
    corpus: Paths | Corpus,
    out: str | Path | None = None,
    *,
    hmm: HmmSource | Sequence[HmmSource] = (),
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
) -> Run:
    """Train, score and save at `out`. Runs take the HMMs in turn; with none, one is fitted to the corpus."""
    corpus, sources = reusable(corpus), [hmm] if isinstance(hmm, HmmSource) else hmm
    inputs = [corpus, sources, model, seed_nouns, function_words, animate_nouns]
    settings, model = settings or Settings(), ModelFile.find(model)
    model.require("learner", "hmm")
    assumptions = Assumptions.of(settings, model)
    reasons = idle(assumptions, len(sources) or 1, seeds_hmm=not sources)
    check_options(settings, model, reasons)
    check_given({"animate_nouns": animate_nouns}, reasons)
    lists = Lists(
        wordlists.seed_nouns(seed_nouns, encoding), wordlists.animate_nouns(animate_nouns, encoding)
    )
    with maybe_folder(out, "run", overwrite, inputs=[*inputs, model.files if out else ()]) as draft:
        hmms = [load_hmm(source) for source in sources]
        check_hmm_options(hmms, model, function_words)
        parts = split(as_corpus(corpus, encoding), test)
        # A run saves its noun states for `diagnose`, so speech that our list does not suit needs its own.
        if seed_nouns and _tokens_in(lists.seeds, parts) <= _tokens_in(wordlists.seed_nouns(), parts):
            check_given({"seed_nouns": seed_nouns}, reasons)
        check_training(parts, allow_test_text)
        for given in hmms:
            check_hmm(given, parts, allow_test_text)
        if not hmms:
            _examples(parts, assumptions)
            words = wordlists.function_words(function_words, encoding)
            hmms = [fit_transcripts(parts.train, HmmSettings(seed=assumptions.settings.seed), model, words)]
        run = train_split(parts, hmms, assumptions, lists, jobs)
        if draft:
            write_run(run, draft.folder)
    return run


def train_split(
    parts: Split, hmms: Sequence[FittedHmm], assumptions: Assumptions, lists: Lists, jobs: int | None = None
) -> Run:
    """The runs, in `jobs` threads. The result does not depend on how many there are."""
    settings = assumptions.settings
    training, simple, several = _examples(parts, assumptions)
    text = Text.join([transcript.text for transcript in parts.train])
    text = text if len(text) else Text.of(sentence.words for sentence in training)
    known = sorted(lists.seeds.intersection(text.types))
    if not known and "seed_nouns" not in idle(assumptions):
        raise LsrlError(
            "no seed noun occurs in the training transcripts; "
            "give a list for their language with --seed-nouns"
        )
    if (settings.seed_noun_count or 0) > len(known):
        raise LsrlError(
            f"{settings.seed_noun_count} seed nouns were asked for, but only {len(known)} occur in training"
        )
    if len(hmms) > settings.runs:
        raise LsrlError(f"{len(hmms)} HMMs need at least as many runs; pass --runs {len(hmms)}")
    seeds = [nth_seed(settings.seed, run) for run in range(settings.runs)]
    # Runs share a lesson unless each has its own seed nouns.
    groups = len(hmms) if settings.seed_noun_count is None else settings.runs
    outcomes: dict[int, Outcome] = {}
    skipped: Counter[str] = Counter()
    priors: dict[str, np.ndarray] = {}

    def prepared(group: int) -> tuple[Lesson, Unread, Unread | None]:
        nouns = np.random.default_rng(seeds[group]).permutation(known)[: settings.seed_noun_count].tolist()
        lexicon = Lexicon.of(hmms[group % len(hmms)], text, frozenset(nouns), settings.noun_rule)
        lesson = Lesson.of(
            assumptions, lexicon, examples_of(training, settings.whole_sentences), lists.animate
        )
        names = lesson.design.names
        return (
            lesson,
            Unread(assumptions, lexicon, names, simple),
            Unread(assumptions, lexicon, names, several) if several else None,
        )

    order = [run for group in range(groups) for run in range(group, settings.runs, groups)]
    pool = ThreadPoolExecutor(jobs or torch.get_num_threads())
    try:
        for run in track(order, "Training"):
            if run < groups:
                lesson, test, whole = prepared(run)
                skipped |= Counter(lesson.skipped)
                if run == 0:
                    sites = {"u": lesson.compiled.sites.u, "w": lesson.compiled.sites.w}
                    priors = {
                        f"{site}.{name}": value
                        for site, prior in sites.items()
                        for name, value in vars(prior).items()
                    }
                learning = pool.map(lesson.learn, seeds[run::groups])
            trained = next(learning)
            outcomes[run] = Outcome(
                trained, tuple(test.single(trained)), tuple(whole.whole(trained)) if whole else ()
            )
    finally:
        pool.shutdown(cancel_futures=True)
    inputs = inputs_of((*parts.train, *parts.test))
    ordered = tuple(outcomes[run] for run in range(settings.runs))
    return Run(
        assumptions,
        lists,
        ordered,
        tuple(training),
        tuple(simple),
        tuple(several),
        dict(skipped),
        inputs,
        tuple(t.name for t in parts.test),
        priors,
    )


def _tokens_in(words: frozenset[str], parts: Split) -> int:
    return sum(word in words for t in parts.train for sentence in t.sentences for word in sentence.words)


def _examples(
    parts: Split, assumptions: Assumptions
) -> tuple[list[Sentence], list[Sentence], list[Sentence]]:
    """The training sentences, the test sentences with one verb, and those with several."""
    whole = assumptions.settings.whole_sentences
    transcripts = (
        sorted(parts.train, key=lambda t: t.age or 0) if assumptions.settings.in_order else parts.train
    )
    training = [s for transcript in transcripts for s in transcript.sentences if examples_of([s], whole)]
    test = [sentence for transcript in parts.test for sentence in transcript.sentences]
    simple = [sentence for sentence in test if sentence.is_simple]
    for side, sentences in (("training", training), ("test", simple)):
        if not sentences:
            raise LsrlError(
                f"the {side} transcripts have no role-labelled sentences "
                "with one verb; BabySRL files have them"
            )
    if not all(sentence.tags for sentence in training):
        raise LsrlError(
            "the training sentences have no part-of-speech tags, which feedback needs to find noun arguments"
        )
    return training, simple, [sentence for sentence in test if len(examples_of([sentence], True)) > 1]
