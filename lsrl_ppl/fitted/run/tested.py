"""Each run's readings of the test sentences, and the scores that follow from them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from lsrl_ppl.corpus.discourse import GIVEN_WITHIN
from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.fitted.run.over_runs import UNLEARNED_F1, Summary, intervals_of, sample_of
from lsrl_ppl.fitted.run.predict import Decoder, Trained
from lsrl_ppl.fitted.run.selection import Selection
from lsrl_ppl.metrics.intervals import Interval, Sample
from lsrl_ppl.metrics.missing import missing_values
from lsrl_ppl.metrics.roles import (
    GOLD,
    METRICS,
    Prediction,
    calibration_error,
    metrics_of,
    pseudo_values,
    right_arguments,
    scores,
    tally,
    tally_whole,
)
from lsrl_ppl.metrics.whole import WholeScores
from lsrl_ppl.models.learner.memory import latest_nouns

# With fewer test arguments, a role can be missed by chance.
ENOUGH_ARGUMENTS = 20
NO_SCORES = "no transcript had role labels or trees, so this run has no scores; `lsrl score` tests it on some"


@dataclass(frozen=True, eq=False)
class Outcome:
    """One run, with its reading of each test sentence that is known to have one predicate.

    Without that knowledge it read those with `several`, and the `rest` of the annotated ones. Runs of
    format 1 lack the rest.
    """

    trained: Trained
    predictions: tuple[Prediction, ...]
    several: tuple[tuple[Prediction, ...], ...]
    rest: tuple[tuple[Prediction, ...], ...]

    @classmethod
    def of(cls, trained: Trained, decoder: Decoder | None, chosen: Selection) -> Outcome:
        """The `decoder` holds the chosen annotated sentences, if there are any."""
        if decoder is None:
            return cls(trained, (), (), ())
        decoded, rest = decoder.decode(trained), len(chosen.test) + len(chosen.others)
        single, whole = decoder.single(trained, decoded), decoder.whole(trained, decoded)
        return cls(trained, tuple(single[: len(chosen.test)]), tuple(whole[rest:]), tuple(whole[:rest]))

    def at(self, test: Sequence[int], several: Sequence[int], rest: Sequence[int]) -> Outcome:
        """With only the readings at these places."""
        return Outcome(
            self.trained,
            tuple(self.predictions[place] for place in test),
            tuple(self.several[place] for place in several),
            tuple(self.rest[place] for place in rest) if self.rest else (),
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tested:
    """`test` has one verb a sentence and gives the main scores; `several` is scored apart.

    The `others` are the rest of the annotated test sentences. A run on unlabelled speech alone has none of
    these, and so no scores.
    """

    outcomes: tuple[Outcome, ...]
    training: tuple[Sentence, ...]
    test: tuple[Sentence, ...]
    several: tuple[Sentence, ...]
    others: tuple[Sentence, ...]
    test_files: tuple[str, ...]

    @property
    def annotated(self) -> tuple[Sentence, ...]:
        return *self.test, *self.others, *self.several

    @property
    def learners(self) -> list[Trained]:
        return [outcome.trained for outcome in self.outcomes]

    @property
    def hmms(self) -> list[FittedHmm]:
        return list(dict.fromkeys(trained.classes.hmm for trained in self.learners))

    @property
    def hmm_count(self) -> int:
        return len(set(sample_of(np.empty(0), self.learners).hmms))

    @property
    def roles(self) -> Roles:
        return self.outcomes[0].trained.names.roles

    @cached_property
    def children(self) -> dict[str, Self]:
        """For each child, the run with only that child's test sentences. Format 1 names no child."""
        places: dict[str, tuple[list[int], ...]] = defaultdict(lambda: ([], [], []))
        for side, sentences in enumerate((self.test, self.several, self.others)):
            for place, sentence in enumerate(sentences):
                places[sentence.child][side].append(place)
        return {child: self._at(*places[child]) for child in sorted(places) if child}

    def _at(self, test: list[int], several: list[int], others: list[int]) -> Self:
        rest = [*test, *(len(self.test) + place for place in others)]
        own = replace(
            self,
            outcomes=tuple(outcome.at(test, several, rest) for outcome in self.outcomes),
            test=tuple(self.test[place] for place in test),
            several=tuple(self.several[place] for place in several),
            others=tuple(self.others[place] for place in others),
        )
        files = {sentence.file for sentence in own.annotated}
        return replace(own, test_files=tuple(name for name in self.test_files if name in files))

    @cached_property
    def whole(self) -> WholeScores | None:
        """The scores on all annotated test sentences, if the run has read them all."""
        if not self.annotated or (self.test and not self.outcomes[0].rest):
            return None
        readings = [(*outcome.rest, *outcome.several) for outcome in self.outcomes]
        return WholeScores.of(
            self.annotated, readings, self.training, partial(sample_of, learners=self.learners)
        )

    @cached_property
    def missing(self) -> dict[str, Sample]:
        """The scores on the test sentences' dropped arguments, if they have any."""
        if not any(gold.missing for sentence in self.annotated for gold in sentence.predicates):
            return {}
        latest = {
            classes: latest_nouns(classes.hear(self.annotated, memory=GIVEN_WITHIN))
            for classes in {trained.classes for trained in self.learners}
        }
        readings = [(*outcome.rest, *outcome.several) for outcome in self.outcomes]
        values = missing_values(self.annotated, readings, [latest[each.classes] for each in self.learners])
        return {name: sample_of(own, self.learners) for name, own in values.items()}

    @cached_property
    def tallies(self) -> np.ndarray:
        """The counts behind the scores: [test sentences, runs, metrics, 4]."""
        if not self.test:
            raise LsrlError(NO_SCORES)
        return np.stack([self.tallies_of(outcome.predictions) for outcome in self.outcomes], 1)

    @property
    def scores(self) -> np.ndarray:
        """[runs, metrics]"""
        return scores(self.tallies.sum(0))

    @property
    def metrics(self) -> dict[str, Summary]:
        return self.summaries(self.tallies) if self.test else {}

    @cached_property
    def several_tallies(self) -> np.ndarray:
        """The same for the sentences with several verbs, where `predicate` is an F1 too."""
        golds = [sentence.predicates for sentence in self.several]
        tally_of = partial(tally_whole, roles=self.roles)
        return np.stack(
            [list(map(tally_of, outcome.several, golds, strict=True)) for outcome in self.outcomes], 1
        )

    def tallies_of(self, predictions: Sequence[Prediction]) -> np.ndarray:
        """For a reading of each test sentence: [test sentences, metrics, 4]."""
        pairs = zip(predictions, self.test, strict=True)
        return np.array([tally(found, sentence.propositions[0], self.roles) for found, sentence in pairs])

    def summaries(self, tallies: np.ndarray) -> dict[str, Summary]:
        by_run = scores(tallies.sum(0))
        return {name: Summary.of(by_run[:, place]) for name, place in metrics_of(self.roles).items()}

    def samples(self, tallies: np.ndarray) -> dict[str, Sample]:
        """Each score of these runs' tallies, in the form that gives it an interval."""
        values = pseudo_values(tallies)
        return {
            name: sample_of(values[..., at], self.learners) for name, at in metrics_of(self.roles).items()
        }

    @property
    def measures(self) -> dict[str, Sample]:
        """Every score by its full name, in the form that gives it an interval."""
        groups = {"": self.samples(self.tallies) if self.test else {}}
        groups["several_verbs."] = self.samples(self.several_tallies) if self.several else {}
        groups["whole."] = dict(self.whole.samples if self.whole else {})
        groups["baselines."] = {"word_order": groups["whole."].pop("word_order")} if self.whole else {}
        groups["missing."] = self.missing
        return {prefix + name: sample for prefix, group in groups.items() for name, sample in group.items()}

    @property
    def intervals(self) -> dict[str, Interval | None]:
        return intervals_of(self.samples(self.tallies)) if self.test else {}

    @property
    def unlearned(self) -> dict[str, int]:
        """How many runs hardly ever get the agent right, or the patient, which role F1 can hide."""
        if not self.test:
            return {}
        missed = ((self.scores < UNLEARNED_F1) & (self.tallies[..., GOLD].sum(0) >= ENOUGH_ARGUMENTS)).sum(0)
        counts = dict(zip(METRICS, missed.tolist(), strict=True))
        named = {self.roles.agent: counts["a0_f1"], self.roles.patient: counts["a1_f1"]}
        return {role: count for role, count in named.items() if role and count}

    @property
    def learned_no_role(self) -> bool:
        """Whether every run missed both the agent and the patient."""
        return list(self.unlearned.values()) == [len(self.outcomes)] * 2

    @property
    def unread(self) -> int:
        """The test sentences for which the learner finds no structure (the most in any run)."""
        return max(sum(p.predicate is None for p in outcome.predictions) for outcome in self.outcomes)

    @cached_property
    def typical(self) -> int:
        """The run whose predictions agree most with the others'. No gold label enters the choice."""
        said = [
            [
                (at, p.predicate, guess.token, guess.role)
                for at, p in enumerate(outcome.predictions)
                for guess in p.arguments
            ]
            for outcome in self.outcomes
        ]
        votes = Counter(item for items in said for item in items)
        return int(np.argmax([sum(votes[item] - len(said) / 2 for item in items) for items in said]))

    def stated(self) -> dict[str, np.ndarray]:
        """Each prediction's probability, if it has one, and whether it was right: [predictions, 2].

        An argument's probability is given its predicate, so arguments count only under the right one.
        """
        predicates: list[tuple[float | None, bool]] = []
        roles: list[tuple[float | None, bool]] = []
        for outcome in self.outcomes:
            for prediction, sentence in zip(outcome.predictions, self.test, strict=True):
                gold = sentence.propositions[0]
                if prediction.probability is not None:
                    predicates.append((prediction.probability, prediction.predicate == gold.predicate[0]))
                    if predicates[-1][1]:
                        chances = [guess.probability for guess in prediction.arguments]
                        roles += zip(chances, right_arguments(prediction, gold), strict=True)
        return {
            name: np.array(pairs, float)
            for name, pairs in (("predicate", predicates), ("role", roles))
            if pairs
        }

    @property
    def calibration(self) -> dict[str, float]:
        """The expected calibration error of predicates and of roles."""
        return {name: calibration_error(*pairs.T) for name, pairs in self.stated().items()}
