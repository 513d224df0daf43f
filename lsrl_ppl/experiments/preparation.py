"""The options that `train` and `develop` share, and their checks before any work."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from lsrl_ppl import defaults
from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.hearing import Hearing, Speakers
from lsrl_ppl.corpus.lists.own_lists import OwnLists
from lsrl_ppl.corpus.read import Corpora, as_corpus, bound_corpus
from lsrl_ppl.corpus.recordings.splits import Split, split
from lsrl_ppl.corpus.spelling.languages import ENGLISH
from lsrl_ppl.corpus.wordlists import WordList
from lsrl_ppl.diagnostics.leaks import check_hmm, check_training
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.experiments.relevance import (
    check_given,
    check_hmm_options,
    check_options,
    check_standoff,
    idle,
    idle_on,
)
from lsrl_ppl.experiments.settings import SETTING_TYPES, Settings
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.fit import check_enough_runs
from lsrl_ppl.fitted.run.recipe import Recipe
from lsrl_ppl.fitted.run.result import WordLists
from lsrl_ppl.models.files import ModelFile

HmmSource = str | Path | FittedHmm
# Keywords that take more than their field keeps.
_ALSO = {"features": str | Sequence[str] | None, "settings": Settings | Recipe}


@dataclass(frozen=True)
class TrainingOptions:
    """The keywords besides the settings. Those may come one by one, or together as `settings`."""

    settings: Settings = Settings()
    model: str | Path | ModelFile | None = None
    test: Sequence[str] = ()
    seed_nouns: WordList | None = None
    function_words: WordList | None = None
    animate_nouns: WordList | None = None
    allow_test_text: bool = False
    speakers: Speakers = None
    language: str | None = None
    encoding: str = defaults.ENCODING

    def bound(self, corpus: Corpora) -> Corpora:
        dialogue = bool(self.settings.memory or self.settings.drop_arguments)
        return bound_corpus(corpus, self.encoding, Hearing.of(self.speakers, self.language, dialogue))

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> TrainingOptions:
        own = [option.name for option in fields(cls)]
        for name in keywords.keys() - {*own, *SETTING_TYPES}:
            raise unknown_name("keyword", name, [*SETTING_TYPES, *own])
        options = cls(**{name: keywords[name] for name in own if keywords.get(name) is not None})
        settings = {name: keywords[name] for name in SETTING_TYPES if keywords.get(name) is not None}
        lists: dict[str, Any] = {
            name: wordlists.bound(getattr(options, name), options.encoding)
            for name in ("seed_nouns", "function_words", "animate_nouns")
        }
        return replace(options, settings=replace(_as_settings(options.settings), **settings), **lists)


def _as_settings(settings: Settings | Recipe) -> Settings:
    """A run's recipe counts as given only where it departs from the defaults."""
    if isinstance(settings, Settings):
        return settings
    stock = defaults.TRAINING | (defaults.EVENTS if settings.events else {})
    usual = vars(Settings(learner=settings.learner, structure=settings.structure).resolved())
    usual = usual | {name: stock[name] for name in ("learner", "structure")}
    return Settings(**{name: value for name, value in vars(settings).items() if value != usual[name]})


def with_training_options[Function: Callable[..., Any]](function: Function) -> Function:
    """Show each option and setting in the signature, in place of `**keywords`."""
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    added = (
        inspect.Parameter(
            option.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=default,
            annotation=_ALSO.get(option.name, option.type),
        )
        for option in (*fields(Settings), *fields(TrainingOptions))
        for default in [None if option.name == "settings" else option.default]
    )
    own = [
        parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD
    ]
    vars(function)["__signature__"] = signature.replace(parameters=[*own, *added])
    return function


def listed_hmms(hmm: HmmSource | Sequence[HmmSource]) -> list[HmmSource]:
    return [hmm] if isinstance(hmm, HmmSource) else list(hmm or ())


def language_of(hmms: Iterable[FittedHmm]) -> str:
    """A file that names no language is taken to be in that of the HMMs that it is given with."""
    return next((hmm.heard.language for hmm in hmms), ENGLISH)


@dataclass(frozen=True)
class Preparation:
    """`idle` gives the reason why each setting, list or piece that cannot affect the result cannot."""

    options: TrainingOptions
    assumptions: Assumptions
    idle: Mapping[str, str]

    @classmethod
    def of(cls, options: TrainingOptions, saved: int, to_fit: int = 1, **fixed: Any) -> Preparation:
        """For runs on so many `saved` HMMs, or with none on so many `to_fit`. `fixed` are settings too."""
        model = ModelFile.find(options.model)
        model.require("learner", "hmm")
        assumptions = Assumptions.of(replace(options.settings, **fixed).resolved(), model)
        hmms = saved or to_fit
        reasons = idle(assumptions, hmms, seeds_hmm=not saved)
        check_enough_runs(assumptions.recipe.runs, hmms)
        if hmms > 1 and "runs" in reasons:
            raise LsrlError(
                f"more runs than HMMs would have no effect: {reasons['runs']}. Pass --runs {hmms}"
            )
        check_options(options.settings, model, reasons)
        check_given({"animate_nouns": options.animate_nouns}, reasons)
        return cls(options, assumptions, reasons)

    @property
    def inputs(self) -> list[object]:
        options = self.options
        lists = options.seed_nouns, options.function_words, options.animate_nouns
        return [options.model, self.assumptions.model.files, *lists]

    def lists(self, own: OwnLists) -> WordLists:
        return WordLists(
            own.seed_nouns(self.options.seed_nouns), own.animate_nouns(self.options.animate_nouns)
        )

    def split(self, corpus: Corpora, hmms: Iterable[FittedHmm], needs_test: bool = True) -> Split:
        """The training and test transcripts, if these HMMs suit them and nothing has leaked."""
        options, hmms = self.options, list(hmms)
        check_hmm_options(hmms, self.assumptions.model, options.function_words)
        read = as_corpus(corpus, usual=language_of(hmms))
        check_standoff(read, options.settings.roles_from)
        parts = split(read, options.test, needs_test)
        check_given(options.settings.given, idle_on(parts))
        check_training(parts, options.allow_test_text)
        for hmm in hmms:
            check_hmm(hmm, parts, options.allow_test_text)
        return parts
