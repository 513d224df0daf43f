"""What training gives: each run's learner and predictions, and their scores."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.discourse import GIVEN_WITHIN
from lsrl_ppl.corpus.hearing import Heard, Hearing, Speakers
from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.display import DataFrame, Result, counted, ends, frame
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.predict import Decoder, Trained
from lsrl_ppl.fitted.run.selection import Selection, examples_of
from lsrl_ppl.fitted.run.wanted import Wanted
from lsrl_ppl.metrics.intervals import Interval, Sample, share_interval
from lsrl_ppl.metrics.missing import missing_values
from lsrl_ppl.metrics.roles import (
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
from lsrl_ppl.storage.outputs import new_folder
from lsrl_ppl.storage.saved import fingerprint
from lsrl_ppl.wording import worded

if TYPE_CHECKING:
    from lsrl_ppl.fitted.run.explanation import Explanation
    from lsrl_ppl.fitted.run.labels import Source
    from lsrl_ppl.fitted.run.training_set import TrainingSet

MOST_LATENTS = 64
NO_SCORES = "no transcript had role labels or trees, so this run has no scores; `lsrl score` tests it on some"


@dataclass(frozen=True)
class WordLists:
    seeds: frozenset[str]
    animate: frozenset[str]


@dataclass(frozen=True)
class Summary:
    """A score's mean and standard deviation over runs. One run has no standard deviation."""

    mean: float
    sd: float | None

    @classmethod
    def of(cls, by_run: Sequence[float] | np.ndarray) -> Summary:
        return cls(float(np.mean(by_run)), float(np.std(by_run, ddof=1)) if len(by_run) > 1 else None)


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
    def of(cls, trained: Trained, decoder: Decoder, chosen: Selection) -> Outcome:
        """The `decoder` holds the chosen annotated sentences."""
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


@dataclass(frozen=True, eq=False, repr=False)
class Run(Result):
    """`test` has one verb a sentence and gives the contract's scores; `several` is scored apart.

    `skipped` counts training examples that taught nothing, by reason (the most under any HMM).
    `inputs` pairs each transcript's name with its checksum. `priors` holds the first run's, as numbers.
    `heard` gives the speakers and the language of the training speech. A run on unlabelled speech alone
    has no test sentences, and so no scores. It has since `listened` to some sentences with no scene.
    """

    assumptions: Assumptions
    lists: WordLists
    outcomes: tuple[Outcome, ...]
    training: tuple[Sentence, ...]
    test: tuple[Sentence, ...]
    several: tuple[Sentence, ...]
    others: tuple[Sentence, ...]
    skipped: dict[str, int]
    inputs: tuple[tuple[str, str], ...]
    test_files: tuple[str, ...]
    priors: dict[str, np.ndarray]
    heard: Heard
    listened: tuple[Sentence, ...] = ()

    def summary(self) -> DataFrame:
        """Each score's mean and standard deviation over the runs, and its 95% interval."""
        rows = (
            (name, *astuple(Summary.of(sample.by_run.clip(0, 1))), *ends(share_interval(sample)))
            for name, sample in self.measures.items()
        )
        return frame(rows, ("measure", "mean", "sd", "low", "high"), ["measure"]).astype(float)

    def by_role(self) -> DataFrame:
        """Each role's F1 on all annotated test sentences, over all runs, and its number of gold arguments."""
        rows = ((role, *figures) for role, figures in (self.whole.by_role if self.whole else {}).items())
        return frame(rows, ("role", "f1", "gold"), ["role"])

    def by_child(self) -> DataFrame:
        """The rows of `summary` for each child who heard test sentences."""
        rows = ((child, *row) for child, own in self.children.items() for row in own.summary().itertuples())
        return frame(rows, ("child", "measure", "mean", "sd", "low", "high"), ["child", "measure"])

    def latents(self) -> DataFrame:
        """SVI's median of each number in the model's own sites, with its mean and sd over the runs' HMMs."""
        rows = ((name, *astuple(summary)) for name, summary in self.latent_values.items())
        return frame(rows, ("site", "mean", "sd"), ["site"]).astype(float)

    @property
    def latent_values(self) -> dict[str, Summary]:
        """Of the sites with few numbers. Runs with the same word classes share a fit, which counts once."""
        found: dict[str, list[float]] = {}
        for latents in {trained.classes: trained.latents or {} for trained in self.learners}.values():
            for site, values in latents.items():
                for at, value in np.ndenumerate(values) if values.size <= MOST_LATENTS else ():
                    found.setdefault(site + f"[{','.join(map(str, at))}]" * (values.size > 1), []).append(
                        value
                    )
        return {name: Summary.of(values) for name, values in found.items()}

    @checked
    def weights(self, site: str = "w", *, member: int | None = None) -> DataFrame:
        """The weights of `w` by feature and role, or of `u`, which finds predicates and arguments.

        Here and below, `member` picks one of the runs; the default agrees most with the others.
        """
        if site not in ("w", "u"):
            raise unknown_name("site", site, ("w", "u"))
        trained = self.learners[member_number(member, len(self.outcomes), self.typical)]
        names, columns = (
            (trained.names.role, trained.names.columns(trained.parameters.w))
            if site == "w"
            else (trained.names.structure, ["weight"])
        )
        table = frame(getattr(trained.parameters, site).reshape(len(names), -1).tolist(), list(columns))
        return table.set_axis(list(names)).rename_axis("feature")

    @checked
    def frames(self, *, member: int | None = None) -> DataFrame:
        """For each verb's stem, its number of `readings` and its chance of taking each role."""
        from lsrl_ppl.fitted.run.frames import frames_of

        trained = self.learners[member_number(member, len(self.outcomes), self.typical)]
        speech = (*self.training, *self.listened)
        (own,) = frames_of(self.assumptions, [trained], speech, self.heard.language)
        rows = ((verb, int(own.counts[verb][-1]), *own.chances(verb)) for verb in sorted(own.counts))
        return frame(rows, ("stem", "readings", *self.roles), ["stem"])

    @checked
    def learn(
        self,
        speech: Source | Iterable[Path],
        *,
        epochs: int | None = None,
        speakers: Speakers = None,
        language: str | None = None,
        encoding: str = defaults.ENCODING,
    ) -> Run:
        """A new run that has also heard `speech`. A string is text, and a Path names a file."""
        from lsrl_ppl.fitted.run.learning import go_on
        from lsrl_ppl.fitted.run.new_speech import new_speech

        return go_on(self, *new_speech(self, speech, Hearing.of(speakers, language), encoding), epochs)

    @checked
    def label(
        self,
        text: Source,
        *,
        member: int | None = None,
        speakers: Speakers = None,
        language: str | None = None,
        encoding: str = defaults.ENCODING,
    ) -> DataFrame:
        """A row for each argument of each verb in a string, a list of them, a corpus or a Path's file."""
        from lsrl_ppl.fitted.run.labels import columns_of, label_frame, label_lines, place_of, readers_of

        hearing, learners = Hearing.of(speakers, language), readers_of(self, member)
        labelled = label_lines(learners, text, place_of(text), hearing, encoding)
        return label_frame(labelled, columns_of(learners))

    @checked
    def explain(self, sentence: str, *, member: int | None = None) -> Explanation:
        """The reading that `label` gives, its nearest rivals, and the features that decided."""
        from lsrl_ppl.fitted.run.labels import explain, readers_of

        return explain(readers_of(self, member), sentence)

    @checked
    def effects(
        self,
        effect: Wanted = (),
        *,
        method: str = defaults.EFFECT_METHOD,
        chains: int = defaults.CHAINS,
        draws: int = defaults.DRAWS,
        svi_steps: int = defaults.SVI_STEPS,
        seed: int = defaults.SEED,
    ) -> DataFrame:
        """The posterior of each named feature, template or site; by default, of what the model changed.

        A dict names contrasts: `{"gap": {("animate=yes", "A0"): 1, ("animate=no", "A0"): -1}}`.
        """
        from lsrl_ppl.fitted.run.effects import effect_table
        from lsrl_ppl.fitted.run.posterior import SamplerSettings, run_effects

        return effect_table(
            run_effects(self, SamplerSettings(chains, draws, svi_steps, seed, method), effect)
        )

    @checked
    def to_arviz(
        self,
        *,
        effect: Wanted = (),
        method: str = defaults.EFFECT_METHOD,
        chains: int = defaults.CHAINS,
        draws: int = defaults.DRAWS,
        svi_steps: int = defaults.SVI_STEPS,
        seed: int = defaults.SEED,
    ) -> Any:
        """Sample the posterior of the weights, sites and effects, as `diagnose` does, for ArviZ to plot."""
        from lsrl_ppl.fitted.export import as_arviz
        from lsrl_ppl.fitted.run.posterior import SamplerSettings, sample_posterior

        return as_arviz(
            sample_posterior(self, SamplerSettings(chains, draws, svi_steps, seed, method), effect)
        )

    @checked
    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the folder that `lsrl train --out` writes."""
        from lsrl_ppl.fitted.run.store import write_run

        with new_folder(path, "run", overwrite) as draft:
            write_run(self, draft.folder)

    def _headline(self) -> str:
        recipe, model = self.assumptions.recipe, self.assumptions.model
        score = f"role F1 {self.metrics['role_f1'].mean:.3f} over" if self.test else "no scores,"
        return (
            f"Run of {recipe.learner}{' on events' * recipe.events} under {recipe.condition}, "
            f"model '{model.name}': "
            f"{score} {counted(recipe.runs, 'run')}"
        )

    def _remarks(self) -> list[str]:
        return [self.coverage if self.test else NO_SCORES, f"Roles: {', '.join(self.roles)}"]

    @property
    def coverage(self) -> str:
        return coverage(len(self.outcomes), self.hmm_count, alike=self.assumptions.recipe.learns_alike)

    @property
    def examples(self) -> int:
        """How many training examples there were."""
        recipe = self.assumptions.recipe
        return len(self.training if recipe.events else examples_of(self.training, recipe.whole_sentences))

    @property
    def annotated(self) -> tuple[Sentence, ...]:
        return *self.test, *self.others, *self.several

    @property
    def training_inputs(self) -> tuple[tuple[str, str], ...]:
        return self.inputs[: len(self.inputs) - len(self.test_files)]

    @property
    def test_inputs(self) -> tuple[tuple[str, str], ...]:
        return self.inputs[len(self.training_inputs) :]

    @cached_property
    def children(self) -> dict[str, Run]:
        """For each child, the run with only that child's test sentences. Format 1 names no child."""
        places: dict[str, tuple[list[int], ...]] = defaultdict(lambda: ([], [], []))
        for side, sentences in enumerate((self.test, self.several, self.others)):
            for place, sentence in enumerate(sentences):
                places[sentence.child][side].append(place)
        return {child: self._at(*places[child]) for child in sorted(places) if child}

    def _at(self, test: list[int], several: list[int], others: list[int]) -> Run:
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

    def training_set(self) -> TrainingSet:
        """The training sentences compiled afresh, with the first run's HMM and noun states."""
        # Imported here so that labelling does not wait for numba.
        from lsrl_ppl.fitted.run.training_set import TrainingSet

        classes = self.learners[0].classes
        return TrainingSet.of(self.assumptions, classes, self.training, self.roles, self.lists.animate)

    @property
    def roles(self) -> Roles:
        return self.outcomes[0].trained.names.roles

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

    @property
    def learners(self) -> list[Trained]:
        return [outcome.trained for outcome in self.outcomes]

    @property
    def hmms(self) -> list[FittedHmm]:
        return list(dict.fromkeys(trained.classes.hmm for trained in self.learners))

    @property
    def hmm_count(self) -> int:
        return len(set(sample_of(np.empty(0), self.learners).hmms))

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


def member_number(member: int | None, runs: int, typical: int) -> int:
    if member not in (None, *range(runs)):
        raise LsrlError(f"there is no run {member}; they are numbered from 0 to {runs - 1}")
    return typical if member is None else int(member)


def sample_of(values: np.ndarray, learners: Sequence[Trained]) -> Sample:
    """Values [items, runs], with the HMM and the seed that each run drew."""
    hmms = tuple(fingerprint(trained.classes.hmm.history) for trained in learners)
    return Sample(values, hmms, tuple(trained.seed for trained in learners))


def intervals_of(samples: Mapping[str, Sample]) -> dict[str, Interval | None]:
    return {name: share_interval(sample) for name, sample in samples.items()}


def coverage(runs: int, hmms: int, items: str = "test sentences", alike: bool = False) -> str:
    """A sentence on what the intervals of so many runs cover. Runs on one HMM may be `alike`."""
    if runs == 1 and alike:
        return "One run gives no interval. Runs on one HMM are alike, so give more HMMs and as many runs."
    if runs == 1:
        return worded("One run does not show how much runs vary, so there is no interval; pass --runs 20.")
    if hmms == 1:
        return (
            f"Intervals cover the {items} and the runs. They hold for this one HMM; give several to vary it."
        )
    few = " So few HMMs make them wide; give four or more." * (hmms < 4)
    return f"Intervals cover the {items}, the runs and the {hmms} HMMs.{few}"
