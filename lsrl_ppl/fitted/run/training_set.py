"""Training sentences made ready for learning. Everything here is shared by the runs of one HMM."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.assumptions import Assumptions, with_values
from lsrl_ppl.fitted.run.latents import neutral, settled
from lsrl_ppl.fitted.run.predict import Latents, Trained
from lsrl_ppl.fitted.run.word_classes import WordClasses
from lsrl_ppl.inference.latent.likelihood import CorpusLikelihood, Kernel, Tilts
from lsrl_ppl.inference.latent.priors import Priors
from lsrl_ppl.inference.latent.svi import Guide
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.learner.design import Design, Parameters


@dataclass(frozen=True, eq=False)
class TrainingSet(ABC):
    """The `scenes` and the `compiled` program are the structure's own. The latter has `sites` and `usable`.

    `skipped` counts the examples that teach nothing, by reason. The `program` that was compiled has plain
    Normal weights. If the user's `priors` have more, `guide` is their fit, and `latents` its medians.
    """

    assumptions: Assumptions
    classes: WordClasses
    design: Design
    scenes: Any
    compiled: Any
    skipped: dict[str, int]
    priors: Priors
    program: Any
    latents: Latents | None = field(default=None, kw_only=True)
    guide: Guide | None = field(default=None, kw_only=True)

    @staticmethod
    def of(
        assumptions: Assumptions,
        classes: WordClasses,
        sentences: Sequence[Sentence],
        roles: Roles,
        animate: frozenset[str],
    ) -> TrainingSet:
        from lsrl_ppl.fitted.run.events.training import event_training
        from lsrl_ppl.fitted.run.nouns.training import noun_training

        assumptions.require("training")
        prepare = event_training if assumptions.recipe.events else noun_training
        prepared = prepare(assumptions, classes, sentences, roles, animate)
        with assumptions.model.blamed():
            return settled(prepared)

    @abstractmethod
    def compile(self, program: Any) -> Any: ...

    @abstractmethod
    def kernel(self) -> Kernel:
        """The log-likelihood of the usable sentences, with its gradient in all the weights."""

    @abstractmethod
    def epochs(self, seed: int) -> Iterator[Parameters]:
        """The weights after each epoch."""

    @abstractmethod
    def trained(self, parameters: Parameters, seed: int) -> Trained: ...

    @abstractmethod
    def observed(self) -> Sequence[np.ndarray]:
        """Arrays that are the same for two sets with the same scenes and feedback."""

    @cached_property
    def reference_fit(self) -> Parameters:
        """The marginal learner's weights under Normal(0, 1), or around the medians of other priors.

        A perceptron's u is not on the scale of log probabilities, and any run's own holds the luck of its
        seed. This one is the same for all runs that differ only in their seed, learner or Normal role prior.
        """
        return self.fit_from(0.0, 0.0)

    def fit_from(self, u_shift: np.ndarray | float, w_shift: np.ndarray | float) -> Parameters:
        """As the `reference_fit`, with the weights starting so far from where its own do."""
        sites = self.compiled.sites
        u, w = (
            neutral(self.priors)
            if self.priors.unusual
            else (sites.u, Prior(0 * sites.w.mean, np.ones_like(sites.w.mean)))
        )
        u, w = Prior(u.mean + u_shift, u.variance), Prior(w.mean + w_shift, w.variance)
        compiled = replace(self.compiled, sites=replace(sites, u=u, w=w))
        fitting = replace(self, assumptions=self.assumptions.as_marginal(), compiled=compiled)
        return deque(fitting.epochs(0), maxlen=1)[0]

    def pointwise(self, fit: Parameters, lattice: Any = None) -> np.ndarray:
        """Each usable sentence's log-likelihood, under the set's own lattice or another."""
        lattice = self.compiled.lattice if lattice is None else lattice
        return self.kernel()(lattice, fit.u, fit.w, (np.zeros_like(fit.u), np.zeros_like(fit.w)))

    @cached_property
    def corpus_likelihood(self) -> CorpusLikelihood:
        priors, kernel, fit = self.priors, self.kernel(), self.reference_fit
        if not priors.strengths:
            return CorpusLikelihood(Tilts(self.compiled.lattice), kernel)
        named = priors.at(priors.start, priors.parameters).named
        tilts = Tilts.of(
            lambda values: self.compile(with_values(self.assumptions.program, values)).lattice,
            {name: named[name] for name in priors.strengths},
            lambda lattice: self.pointwise(fit, lattice),
        )
        return CorpusLikelihood(tilts, kernel)

    def site_likelihood(self) -> CorpusLikelihood:
        """What the program's own sites are fitted to."""
        return self.corpus_likelihood

    def learn(self, seed: int) -> Trained:
        return self.trained(deque(self.epochs(seed), maxlen=1)[0], seed)


def check_compiled(assumptions: Assumptions, classes: WordClasses, compiled: Any) -> None:
    if not assumptions.guesses and not compiled.usable.any():
        names = dict.fromkeys(factor.name.split("/")[1] for factor in compiled.sites.factors)
        nouns = "" if classes.nouns.any() else "; the seed nouns mark no HMM state as a noun state"
        raise LsrlError(
            f"the constraints ({', '.join(names) or 'the scene'}) leave no training sentence a reading{nouns}"
        )
    for factor in compiled.sites.factors:
        # Reading new sentences goes by this field, and runs the program only if it is set.
        if factor.standing and not assumptions.program.standing:
            raise LsrlError(
                f"factor '{factor.name}' would not apply at test; list its constraint under `standing`"
            )


def count_skipped(reasons: Mapping[str, np.ndarray]) -> dict[str, int]:
    """Each example counts under the first reason that marks it."""
    marks = np.array(list(reasons.values()))
    counts = np.bincount(marks.argmax(0)[marks.any(0)], minlength=len(marks))
    return {reason: count for reason, count in zip(reasons, counts.tolist(), strict=True) if count}
