"""Checks of a run, and the posterior over role weights under its feedback."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsrl_ppl.corpus.sentence import ROLES, Sentence
from lsrl_ppl.experiments.baselines import baseline_scores
from lsrl_ppl.experiments.diagnostics.finding import Finding
from lsrl_ppl.experiments.lesson import Lesson, examples_of
from lsrl_ppl.experiments.predict import Unread
from lsrl_ppl.experiments.run import Run, tallies_of
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.inference.learner.mean_field import MeanField, fit_mean_field
from lsrl_ppl.inference.learner.nuts import Chains, sample_chains
from lsrl_ppl.inference.learner.summed import RoleLikelihood
from lsrl_ppl.metrics.bootstrap import interval
from lsrl_ppl.metrics.loo import psis_loo
from lsrl_ppl.metrics.roles import Prediction, right_arguments, scores

ABSTRACT = ("noun_pattern", "verb_position")
FIRST_OF_TWO = ("noun_pattern=1 of 2", "verb_position=before")
OUTSIDE = "none"
CURVES = 3
WORST = 8


@dataclass(frozen=True)
class Effort:
    chains: int = 4
    draws: int = 200
    svi_steps: int = 200
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Posterior:
    """`svi` covers `features`.

    `chains` samples a learner that has only the `abstract` ones, on `sentences`.
    """

    features: list[str]
    svi: MeanField
    abstract: list[str]
    chains: Chains | None
    sentences: np.ndarray

    @cached_property
    def loo(self) -> tuple[np.ndarray, np.ndarray]:
        """Each sentence's leave-one-out log-likelihood and Pareto k."""
        assert self.chains is not None
        return psis_loo(self.chains.pointwise.reshape(-1, len(self.sentences)))

    def agent_odds(self, *features: str) -> np.ndarray:
        """Draws of the log odds of A0 against A1 that these features add up to."""
        assert self.chains is not None
        w = self.chains.w[:, :, [self.abstract.index(feature) for feature in features]].sum(2)
        return (w[..., 0] - w[..., 1]).ravel()


@dataclass(frozen=True, eq=False)
class RunDiagnosis:
    """Everything that needs training again uses the first run's HMM and noun states."""

    name: str
    run: Run
    effort: Effort = Effort()

    @cached_property
    def lesson(self) -> Lesson:
        run = self.run
        examples = examples_of(run.training, run.assumptions.settings.whole_sentences)
        return Lesson.of(run.assumptions, run.outcomes[0].trained.lexicon, examples, run.lists.animate)

    @cached_property
    def posterior(self) -> Posterior | None:
        if self.run.assumptions.guesses:
            return None
        lesson, trained, effort = self.lesson, self.run.outcomes[0].trained, self.effort
        assumptions, parameters = lesson.assumptions, trained.parameters
        if not assumptions.settings.algorithm.probabilistic:
            # A perceptron's u is not on the scale of log probabilities, so fit one that is.
            settings = replace(
                assumptions.settings,
                learner="marginal",
                epochs=Settings(learner="marginal").resolved().epochs,
            )
            parameters = (
                replace(lesson, assumptions=replace(assumptions, settings=settings))
                .learn(trained.seed)
                .parameters
            )
        names, prior, problem = (
            list(lesson.design.names.role),
            lesson.compiled.sites.w,
            lesson.compiled.problem,
        )
        abstract = np.array([template.name in ABSTRACT for template in assumptions.program.templates.role])
        full = RoleLikelihood.of(problem, parameters.u, np.ones_like(abstract))
        svi = fit_mean_field(full, prior, parameters.w, effort.svi_steps, effort.seed)
        features = [names[row] for row in full.features]
        if not abstract.any():
            return Posterior(features, svi, [], None, full.sentences)
        few = RoleLikelihood.of(problem, parameters.u, abstract)
        chains = sample_chains(few, prior, parameters.w, effort.chains, effort.draws, effort.seed)
        return Posterior(features, svi, [names[row] for row in few.features], chains, few.sentences)

    @cached_property
    def curves(self) -> np.ndarray:
        """Test scores after each epoch, for the first few runs: [runs, epochs, metrics]."""
        lesson, run = self.lesson, self.run
        unread = Unread(run.assumptions, lesson.lexicon, lesson.design.names, run.test)
        peers = [outcome.trained for outcome in run.outcomes if outcome.trained.lexicon is lesson.lexicon]
        return np.array(
            [
                [
                    scores(tallies_of(unread.single(replace(trained, parameters=late)), run.test).sum(0))
                    for late in lesson.epochs(trained.seed)
                ]
                for trained in peers[:CURVES]
            ]
        )

    @cached_property
    def confusion(self) -> tuple[list[str], np.ndarray]:
        """Role names, and the mean count per run of each gold role (rows) with each predicted one."""
        pairs: Counter[tuple[str, str]] = Counter()
        for outcome in self.run.outcomes:
            for prediction, sentence in zip(outcome.predictions, self.run.test, strict=True):
                gold = sentence.propositions[0].arguments
                for guess in prediction.arguments:
                    pairs[
                        next((true.role for true in gold if guess.token in true.tokens), OUTSIDE), guess.role
                    ] += 1
                pairs.update(
                    (true.role, OUTSIDE)
                    for true in gold
                    if not any(g.token in true.tokens for g in prediction.arguments)
                )
        uses = Counter(role for pair in pairs.elements() for role in pair)
        common = [role for role in ROLES if uses[role] >= 0.01 * uses.total()]
        roles, counts = [*common, "other", OUTSIDE], np.zeros((len(common) + 2,) * 2)
        for pair, count in pairs.items():
            counts[tuple(roles.index(role if role in roles else "other") for role in pair)] += count
        return roles, counts / len(self.run.outcomes)

    @cached_property
    def worst(self) -> list[tuple[Sentence, Prediction, list[bool]]]:
        """The test sentences with the most errors over all runs, and the typical run's reading of each."""
        tallies, typical = self.run.tallies.sum(1), self.run.outcomes[self.run.typical]
        errors = (
            tallies[:, -1, 1]
            + tallies[:, -1, 3]
            - 2 * tallies[:, -1, 0]
            + tallies[:, 0, 1]
            - tallies[:, 0, 0]
        )
        chosen = [
            (self.run.test[at], typical.predictions[at])
            for at in np.argsort(-errors, kind="stable")[:WORST]
            if errors[at]
        ]
        return [
            (sentence, found, right_arguments(found, sentence.propositions[0])) for sentence, found in chosen
        ]

    def run_odds(self, feature: str) -> np.ndarray:
        """Each run's own weight for A0 less that for A1."""
        learners = [outcome.trained for outcome in self.run.outcomes]
        weights = np.array([trained.parameters.w[trained.names.role.get(feature, 0)] for trained in learners])
        return weights[:, 0] - weights[:, 1]

    @cached_property
    def findings(self) -> list[Finding]:
        return [*self._of_scores(), *self._of_posterior()]

    def _of_scores(self) -> Iterator[Finding]:
        run, score = self.run, self.run.metrics["role_f1"]
        baseline = float(baseline_scores(run)["most_frequent_role"][:, -1].mean())
        learned = score.mean > baseline + 0.05
        verdict = "above" if learned else "no better than"
        yield Finding(
            "learning",
            learned,
            f"Role F1 is {score.mean:.2f}, {verdict} the {baseline:.2f} "
            "of giving the same words the commonest role.",
        )
        if len(run.outcomes) > 1:
            verdict = "The runs agree" if score.sd <= 0.05 else "The result is a lottery"
            yield Finding(
                "stability",
                score.sd <= 0.05,
                f"{verdict}: role F1 has a standard deviation of "
                f"{score.sd:.2f} over {len(run.outcomes)} runs.",
            )
        share = sum(run.skipped.values()) / len(self.lesson.same_as)
        yield Finding(
            "coverage",
            share <= 0.25,
            f"{share:.0%} of the training sentences were skipped, because they were left no reading.",
        )
        if "role" in run.calibration:
            error = run.calibration["role"]
            yield Finding(
                "calibration",
                error <= 0.1,
                f"The probabilities that it gives roles are off by {error:.2f} on average.",
            )

    def _of_posterior(self) -> Iterator[Finding]:
        posterior = self.posterior
        if posterior is None:
            yield Finding("posterior", None, "This condition has no feedback, so there is no posterior.")
            return
        *_, earlier, later = np.array_split(posterior.svi.elbo, 5)
        gain = (later.mean() - earlier.mean()) / len(posterior.sentences)
        verdict = "levelled off" if gain < 0.1 else "was still rising; raise --svi-steps"
        yield Finding("svi", bool(gain < 0.1), f"The ELBO of the posterior over all role weights {verdict}.")
        if posterior.chains is None:
            yield Finding(
                "posterior",
                None,
                "This run has neither noun-pattern nor verb-position features, "
                "so NUTS had nothing to sample.",
            )
            return
        doubtful = float((posterior.loo[1] > 0.7).mean())
        yield Finding(
            "influence",
            doubtful <= 0.02,
            f"{doubtful:.1%} of the sentences sway the posterior too much for PSIS-LOO (Pareto k over 0.7).",
        )
        if FIRST_OF_TWO[0] in posterior.abstract:
            present = [feature for feature in FIRST_OF_TWO if feature in posterior.abstract]
            low, high = interval(posterior.agent_odds(*present))
            answer = "Yes" if low > 0 else "No, the reverse" if high < 0 else "Not clearly"
            where = ", before the verb," * (len(present) > 1)
            yield Finding(
                "agent_first",
                None,
                "Does the feedback teach that the first of two nouns is the "
                f"agent? {answer}: the odds that it is{where} "
                f"A0 and not A1 are between {np.exp(low):.2g} and "
                f"{np.exp(high):.3g} to 1 (95% of the posterior).",
            )
