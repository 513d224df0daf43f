"""Training the learner under a condition, several times over, and scoring it on the test transcripts."""

from collections.abc import Sequence
from pathlib import Path

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.files.sources import Paths
from lsrl_ppl.corpus.read import as_corpus, reusable
from lsrl_ppl.corpus.splits import Split, split
from lsrl_ppl.corpus.transcript import Corpus
from lsrl_ppl.diagnostics.leaks import check_hmm, check_training
from lsrl_ppl.experiments.relevance import check_given, check_hmm_options, check_options, idle
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.fitted.hmm.fit import fit_transcripts
from lsrl_ppl.fitted.hmm.result import FittedHmm, HmmSettings, load_hmm
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.fit import _examples, train_split
from lsrl_ppl.fitted.run.result import Run, WordLists
from lsrl_ppl.fitted.run.store import write_run
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.storage.outputs import maybe_folder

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
    lists = WordLists(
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


def _tokens_in(words: frozenset[str], parts: Split) -> int:
    return sum(word in words for t in parts.train for sentence in t.sentences for word in sentence.words)
