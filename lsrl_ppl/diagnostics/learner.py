"""Checks of a run."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap

import numpy as np

from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.diagnostics.agent_first import FOR_EVENTS, PROBE, REVERSED, agent_first
from lsrl_ppl.diagnostics.effects import finding_of
from lsrl_ppl.diagnostics.finding import Finding
from lsrl_ppl.diagnostics.loo import MAX_SWAYING
from lsrl_ppl.diagnostics.own_frames import is_english
from lsrl_ppl.diagnostics.predictive import SceneCheck, predictive_findings
from lsrl_ppl.fitted.run.baselines import baseline_tallies
from lsrl_ppl.fitted.run.over_runs import not_learned
from lsrl_ppl.fitted.run.posterior.contrasts import Contrast
from lsrl_ppl.fitted.run.posterior.effects import Effect
from lsrl_ppl.fitted.run.posterior.whole import Posterior, SamplerSettings
from lsrl_ppl.fitted.run.predict import Decoder
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.metrics.roles import (
    GOLD,
    PREDICATE,
    PREDICTED,
    RIGHT,
    ROLE_F1,
    Prediction,
    right_arguments,
    scores,
)
from lsrl_ppl.models.learner.design import unseen_row
from lsrl_ppl.models.threads import in_threads

OUTSIDE = "none"
RARE = "(other)"
CURVES = 10
WORST = 8
# Of role F1. Fewer runs than this may well agree by chance.
MOST_SD, FEW_RUNS = 0.05, 4
FOR_LOTTERY = " Report the interval of 20 runs or more, and no single run. More speech may steady it."
MOST_RISE = 0.02
# In nats a sentence. The falling rate alone lifts a settled ELBO by about half of this.
MOST_GAIN = 0.25
# In fewer steps the rate never gets small, so the ELBO stays level well below its top.
FEWEST_STEPS = 50


@dataclass(frozen=True, eq=False)
class RunDiagnosis:
    """`curves` are the test scores after each epoch, for the first few runs: [runs, epochs, metrics].

    They and the `posterior` come of training again, with the first run's HMM and noun states.
    """

    name: str
    run: Run
    posterior: Posterior | None
    curves: np.ndarray

    @classmethod
    def of(
        cls,
        name: str,
        run: Run,
        sampler: SamplerSettings,
        training_set: TrainingSet | None,
        contrasts: Mapping[str, Contrast],
    ) -> RunDiagnosis:
        """A run without feedback has no `training_set`."""
        if training_set is None:
            return cls(name, run, None, np.empty(0))
        return cls(name, run, Posterior.of(training_set, sampler, contrasts), _curves(run, training_set))

    @property
    def effects(self) -> dict[str, Effect]:
        return self.posterior.effects if self.posterior else {}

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
        common = [role for role in self.run.roles if uses[role] >= 0.01 * uses.total()]
        roles, counts = [*common, RARE, OUTSIDE], np.zeros((len(common) + 2,) * 2)
        for pair, count in pairs.items():
            counts[tuple(roles.index(role if role in roles else RARE) for role in pair)] += count
        return roles, counts / len(self.run.outcomes)

    @cached_property
    def worst(self) -> list[tuple[Sentence, Prediction, list[bool]]]:
        """The test sentences with the most errors over all runs, and the typical run's reading of each."""
        tallies, typical = self.run.tallies.sum(1), self.run.outcomes[self.run.typical]
        roles, predicates = tallies[:, ROLE_F1].T, tallies[:, PREDICATE].T
        errors = roles[PREDICTED] + roles[GOLD] - 2 * roles[RIGHT] + predicates[GOLD] - predicates[RIGHT]
        chosen = [
            (self.run.test[at], typical.predictions[at])
            for at in np.argsort(-errors, kind="stable")[:WORST]
            if errors[at]
        ]
        return [
            (sentence, found, right_arguments(found, sentence.propositions[0])) for sentence, found in chosen
        ]

    def run_odds(self, feature: str) -> np.ndarray:
        """Each run's own weight for the agent less that for the patient."""
        learners = self.run.learners
        template = feature.partition("=")[0]
        weights = np.array(
            [t.parameters.w[t.names.role.get(feature, unseen_row(t.names.role, template))] for t in learners]
        )
        return weights[:, self.run.roles.agent_and_patient] @ [1, -1]

    @cached_property
    def scene_checks(self) -> list[SceneCheck]:
        """The prior's and then the posterior's, under the event structure."""
        if not (fit := self.posterior and self.posterior.cross_fit):
            return []
        drawn = fit.prior_predictive, fit.posterior_predictive
        return [SceneCheck.of(list(fit.roles), fit.observed, counts) for counts in drawn]

    @cached_property
    def findings(self) -> list[Finding]:
        return [*starmap(finding_of, self.effects.items()), *self._of_scores(), *self._of_posterior()]

    def _of_scores(self) -> Iterator[Finding]:
        run, score = self.run, self.run.metrics["role_f1"]
        baselines = {
            name: run.summaries(each)["role_f1"].mean for name, each in baseline_tallies(run).items()
        }
        by_order = (
            f", and {run.roles.agent} before the verb with {run.roles.patient} after it "
            f"{baselines['verb_order']:.2f}"
            if "verb_order" in baselines
            else ""
        )
        beaten = " So that rule does better." * (baselines.get("verb_order", 0) > score.mean)
        yield Finding(
            "learning",
            bool(score.mean > baselines["most_frequent_role"] + 0.05) and not run.learned_no_role,
            f"Role F1 is {score.mean:.2f}. On the same words, the commonest role scores "
            f"{baselines['most_frequent_role']:.2f}{by_order}.{beaten}",
        )
        if missed := not_learned(run.unlearned, len(run.outcomes)):
            yield Finding("roles", False, " ".join(missed))
        yield from self._of_curves()
        if score.sd is None or (score.sd <= MOST_SD and len(run.outcomes) < FEW_RUNS):
            yield Finding("stability", None, "So few runs do not show how much runs vary; pass --runs 20.")
        else:
            verdict = "The runs agree" if score.sd <= MOST_SD else "The result is a lottery"
            yield Finding(
                "stability",
                score.sd <= MOST_SD,
                f"{verdict}: role F1 has a standard deviation of "
                f"{score.sd:.3f} over {len(run.outcomes)} runs." + FOR_LOTTERY * (score.sd > MOST_SD),
            )
        share = sum(run.skipped.values()) / run.examples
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
                f"The probabilities that it gives roles are off by {error:.2f} on average."
                + " So do not report them as chances of being right." * (error > 0.1),
            )

    def _of_curves(self) -> Iterator[Finding]:
        """A perceptron's scores wander, so only the marginal learner's are judged."""
        if self.run.assumptions.recipe.algorithm.probabilistic and self.curves.shape[1:2] > (1,):
            before, after = self.curves[:, -2:, ROLE_F1].mean(0)
            if after - before > MOST_RISE:
                yield Finding(
                    "epochs",
                    False,
                    f"It was still learning: role F1 rose from {before:.2f} to {after:.2f} in the last "
                    "epoch. Try more --epochs, and choose their number with --test on some training files.",
                )

    def _of_posterior(self) -> Iterator[Finding]:
        posterior = self.posterior
        if posterior is None:
            yield Finding("posterior", None, "This condition has no feedback, so there is no posterior.")
            return
        yield svi_finding(posterior.svi.guide.elbo / posterior.training_set.compiled.usable.sum())
        if posterior.main is None:
            yield Finding(
                "posterior",
                None,
                "This run has neither noun-pattern nor verb-position features, "
                "so NUTS had nothing to sample.",
            )
            return
        mixing = posterior.main.mixing
        yield Finding(
            "chains", mixing.sound, mixing.verdict + " Effects have their own draws." * bool(self.effects)
        )
        yield Finding(
            "influence",
            posterior.main.swaying <= MAX_SWAYING,
            f"{posterior.main.swaying:.1%} of the sentences sway the posterior too much for PSIS-LOO "
            "(Pareto k over 0.7).",
        )
        if self.scene_checks:
            yield from predictive_findings(*self.scene_checks)
        if posterior.nuts and (answer := agent_first(posterior.nuts)):
            yield replace(answer, text=answer.text + self._first_hmm)
        has_order = posterior.cross_fit and "verb_position=before" in posterior.cross_fit.features
        if has_order and self.run.roles.agent_and_patient and not self.effects:
            english = is_english(self.run.training, self.run.heard.language)
            yield Finding("agent_first", None, FOR_EVENTS.format(REVERSED if english else PROBE))

    @property
    def _first_hmm(self) -> str:
        return f" This is under the first of its {self.run.hmm_count} HMMs." * (self.run.hmm_count > 1)


def svi_finding(elbo: np.ndarray) -> Finding:
    """From each step's ELBO, in nats a sentence."""
    *_, earlier, later = np.array_split(elbo, 5)
    if len(elbo) < FEWEST_STEPS:
        fault = f"needs {FEWEST_STEPS} steps or more to settle"
    else:
        fault = "" if later.mean() - earlier.mean() < MOST_GAIN else "was still rising"
    verdict = f"{fault}; raise --svi-steps" if fault else "levelled off"
    return Finding("svi", not fault, f"The ELBO of the posterior over all weights {verdict}.")


def _curves(run: Run, training_set: TrainingSet) -> np.ndarray:
    """The runs take an epoch at a time, side by side, while this thread scores those that are done."""
    classes = run.learners[0].classes
    decoder = Decoder.of(run.assumptions, classes, training_set.design.names, run.test)
    learners = [trained for trained in run.learners if trained.classes is classes][:CURVES]
    running = [training_set.epochs(trained.seed) for trained in learners]
    by_epoch = [
        [
            scores(run.tallies_of(decoder.single(replace(trained, parameters=late))).sum(0))
            for trained, late in zip(learners, in_threads(next, running), strict=True)
        ]
        for _ in range(training_set.assumptions.schedule.epochs)
    ]
    return np.array(by_epoch).swapaxes(0, 1)
