"""Fitting an HMM to transcripts, and scoring its states against gold tags."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.hearing import Hearing, Speakers
from lsrl_ppl.corpus.lists.own_lists import OwnLists
from lsrl_ppl.corpus.read import Corpora, as_corpus, bound_corpus
from lsrl_ppl.corpus.recordings.splits import Split, default_split
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.wordlists import WordList
from lsrl_ppl.diagnostics.leaks import check_language
from lsrl_ppl.display import DataFrame, Result, frame
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.hmm.fit import check_settings, fit_transcripts
from lsrl_ppl.fitted.hmm.result import FittedHmm, HmmSettings, load_hmm
from lsrl_ppl.metrics.clustering import contingency, many_to_one, variation_of_information
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.storage.outputs import maybe_folder


@dataclass(frozen=True, repr=False)
class HmmScore(Result):
    many_to_one: float
    variation_of_information: float
    tokens: int

    def summary(self) -> DataFrame:
        return frame([astuple(self)], list(vars(self)))

    def _headline(self) -> str:
        return (
            f"HMM score on {self.tokens:,} tokens: many-to-one {self.many_to_one:.3f}, "
            f"variation of information {self.variation_of_information:.3f} bits"
        )


@checked
def fit_hmm(
    text: Corpora,
    out: str | Path | None = None,
    *,
    method: str = defaults.HMM_METHOD,
    no_function_words: bool = False,
    passes: int | None = None,
    restarts: int = defaults.RESTARTS,
    seed: int = defaults.SEED,
    device: str = defaults.DEVICE,
    model: str | Path | ModelFile | None = None,
    function_words: WordList | None = None,
    exclude: Sequence[str] = (),
    keep_test: bool = False,
    speakers: Speakers = None,
    language: str | None = None,
    encoding: str = defaults.ENCODING,
    overwrite: bool = False,
) -> FittedHmm:
    """Fit an HMM to transcripts, less the default test ones unless `keep_test`, and save it at `out`.

    Whoever gives `exclude` has a split of their own, so no last tenth is left out.
    """
    text = bound_corpus(text, encoding, Hearing.of(speakers, language))
    function_words = wordlists.bound(function_words, encoding)
    inputs = [text, model, function_words]
    settings = HmmSettings(method, not no_function_words, passes, restarts, seed, device)
    model = ModelFile.find(model)
    model.require("hmm")
    check_settings(settings, model)
    with maybe_folder(out, "hmm", overwrite, inputs=[*inputs, model.files if out else ()]) as draft:
        corpus = as_corpus(text, exclude=exclude)
        parts = Split(corpus.transcripts, ()) if keep_test else default_split(corpus.transcripts, not exclude)
        kept, left_out = parts.announced().train, parts.test
        words = OwnLists(kept).function_words(function_words)
        fitted = fit_transcripts(kept, settings, model, words, draft.checkpoints if draft else None)
        fitted = replace(fitted, left_out=tuple(transcript.title for transcript in left_out))
        if draft:
            fitted.write(draft.folder)
    return fitted


@checked
def score_hmm(
    hmm: str | Path | FittedHmm,
    corpus: Corpora,
    *,
    speakers: Speakers = None,
    language: str | None = None,
    encoding: str = defaults.ENCODING,
) -> HmmScore:
    """Match the HMM's states with the corpus's gold part-of-speech tags."""
    fitted = load_hmm(hmm)
    corpus = as_corpus(
        bound_corpus(corpus, encoding, Hearing.of(speakers, language)), usual=fitted.heard.language
    )
    sentences = [sentence for sentence in corpus.sentences if sentence.tags]
    if not sentences:
        raise LsrlError("the corpus has no part-of-speech tags to score against; BabySRL files have them")
    text = Text.of(sentence.words for sentence in sentences)
    check_language(fitted, text)
    return match_tags(fitted, text, Text.of(sentence.tags for sentence in sentences))


def match_tags(hmm: FittedHmm, text: Text, tags: Text) -> HmmScore:
    table = contingency(hmm.tag(text), tags.ids)
    return HmmScore(many_to_one(table), variation_of_information(table), len(text.ids))
