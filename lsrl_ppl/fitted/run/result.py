"""What training gives a user: a run, with its tables and all that can be asked of it."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.hearing import Heard, Hearing, Speakers
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.display import DataFrame, Result, counted, ends, frame
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.over_runs import Summary, coverage, not_learned
from lsrl_ppl.fitted.run.posterior.wanted import Wanted
from lsrl_ppl.fitted.run.predict import Trained
from lsrl_ppl.fitted.run.selection import examples_of
from lsrl_ppl.fitted.run.tested import NO_SCORES, Tested
from lsrl_ppl.metrics.intervals import share_interval
from lsrl_ppl.storage.outputs import new_folder

if TYPE_CHECKING:
    from lsrl_ppl.fitted.run.explanation import Explanation
    from lsrl_ppl.fitted.run.labels import Source
    from lsrl_ppl.fitted.run.training_set import TrainingSet

MOST_LATENTS = 64


@dataclass(frozen=True)
class WordLists:
    seeds: frozenset[str]
    animate: frozenset[str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run(Tested, Result):
    """Trained learners and their scores, with all that they were trained from.

    `skipped` counts training examples that taught nothing, by reason (the most under any HMM).
    `inputs` pairs each transcript's name with its checksum. `priors` holds the first run's, as numbers.
    `heard` gives the speakers and the language of the training speech. The run has since `listened` to
    some sentences with no scene.
    """

    assumptions: Assumptions
    lists: WordLists
    skipped: dict[str, int]
    inputs: tuple[tuple[str, str], ...]
    priors: dict[str, np.ndarray]
    heard: Heard
    listened: tuple[Sentence, ...] = ()

    def summary(self) -> DataFrame:
        """Each score's mean and standard deviation over the runs, and its 95% interval."""
        rows = (
            (name, *astuple(Summary.of_share(sample)), *ends(share_interval(sample)))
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
                    name = f"{site}[{','.join(map(str, at))}]" if values.size > 1 else site
                    found.setdefault(name, []).append(value)
        return {name: Summary.of(values) for name, values in found.items()}

    @checked
    def weights(self, site: str = "w", *, member: int | None = None) -> DataFrame:
        """The weights of `w` by feature and role, or of `u`, which finds predicates and arguments.

        Here and below, `member` picks one of the runs; the default agrees most with the others.
        """
        if site not in ("w", "u"):
            raise unknown_name("site", site, ("w", "u"))
        trained = self._member(member)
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

        trained = self._member(member)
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
        from lsrl_ppl.fitted.run.posterior.effects import effect_table
        from lsrl_ppl.fitted.run.posterior.whole import SamplerSettings, run_effects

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
        from lsrl_ppl.fitted.run.posterior.whole import SamplerSettings, sample_posterior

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
            + "".join(f"; {count} did not learn {role}" for role, count in self.unlearned.items())
        )

    def _remarks(self) -> list[str]:
        missed = not_learned(self.unlearned, len(self.outcomes))
        return [*missed, self.coverage if self.test else NO_SCORES, f"Roles: {', '.join(self.roles)}"]

    @property
    def coverage(self) -> str:
        return coverage(len(self.outcomes), self.hmm_count, alike=self.assumptions.recipe.learns_alike)

    @property
    def examples(self) -> int:
        """How many training examples there were."""
        recipe = self.assumptions.recipe
        return len(self.training if recipe.events else examples_of(self.training, recipe.whole_sentences))

    @property
    def training_inputs(self) -> tuple[tuple[str, str], ...]:
        return self.inputs[: len(self.inputs) - len(self.test_files)]

    @property
    def test_inputs(self) -> tuple[tuple[str, str], ...]:
        return self.inputs[len(self.training_inputs) :]

    def training_set(self) -> TrainingSet:
        """The training sentences compiled afresh, with the first run's HMM and noun states."""
        # Imported here so that labelling does not wait for numba.
        from lsrl_ppl.fitted.run.training_set import TrainingSet

        classes = self.learners[0].classes
        return TrainingSet.of(self.assumptions, classes, self.training, self.roles, self.lists.animate)

    def _member(self, member: int | None) -> Trained:
        return self.learners[member_number(member, len(self.outcomes), self.typical)]


def member_number(member: int | None, runs: int, typical: int) -> int:
    if member not in (None, *range(runs)):
        raise LsrlError(f"there is no run {member}; they are numbered from 0 to {runs - 1}")
    return typical if member is None else int(member)
