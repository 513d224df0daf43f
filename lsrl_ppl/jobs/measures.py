"""What a cell of a sweep, a development curve or the reproduction keeps of its runs."""

from collections.abc import Collection
from dataclasses import dataclass

from lsrl_ppl.corpus.items import Item
from lsrl_ppl.diagnostics.novel_verbs import ENGLISH_STIMULI, probe_learners
from lsrl_ppl.diagnostics.own_frames import Stimuli
from lsrl_ppl.diagnostics.preferences import Preferences, preference_interval
from lsrl_ppl.fitted.run.baselines import baseline_tallies
from lsrl_ppl.fitted.run.over_runs import Summary, intervals_of, sample_of
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.store import load_learners
from lsrl_ppl.metrics.intervals import Interval

# What the measure of an experiment's condition starts with.
EXPERIMENT = "experiment."


@dataclass(frozen=True)
class Measured:
    """Each measure's value in each run, and its 95% interval. The runs were spread over so many `hmms`.

    `agent_first` is the probe's name for the pattern of agent, then patient, if the roles have them.
    """

    values: dict[str, list[float]]
    intervals: dict[str, Interval | None]
    hmms: int
    agent_first: str

    @classmethod
    def of(
        cls, run: Run, extras: Collection[str], stimuli: Stimuli | None = None, items: tuple[Item, ...] = ()
    ) -> Measured:
        """The scores, and the `probe` and the `baselines` if they are among `extras`.

        The probe is in English, unless there are other `stimuli`. Any `items` add each condition's
        probability of the target, and the share of trials in which the learner could only guess.
        """
        groups = {"": run.measures}
        if "probe" in extras:
            responses = probe_learners(load_learners(run), stimuli or ENGLISH_STIMULI)
            groups |= {f"probe.{name}.": response.samples for name, response in responses.items()}
        if "baselines" in extras:
            groups |= {f"baseline.{name}.": run.samples(each) for name, each in baseline_tallies(run).items()}
        samples = {
            prefix + name: sample for prefix, group in groups.items() for name, sample in group.items()
        }
        intervals = intervals_of(samples)
        if items:
            found = Preferences.of(load_learners(run), items, young=True)
            own = {EXPERIMENT + name: sample for name, sample in found.samples.items()}
            own["guessed"] = sample_of(found.choices.unable.astype(float), run.learners)
            samples |= own
            intervals |= {name: preference_interval(sample) for name, sample in own.items()}
        values = {name: sample.by_run.round(12).clip(0, 1).tolist() for name, sample in samples.items()}
        return cls(
            values,
            intervals,
            run.hmm_count,
            "-".join(run.roles[role] for role in run.roles.agent_and_patient),
        )

    @property
    def runs(self) -> int:
        return len(self.values["role_f1"])

    def summary(self, measure: str) -> Summary:
        """A role pattern that no run gave has a share of 0."""
        return Summary.of(self.values.get(measure, [0.0] * self.runs))
