"""A figure over several runs: its mean and spread, its interval, and what that interval covers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lsrl_ppl.fitted.run.predict import Trained
from lsrl_ppl.metrics.intervals import Interval, Sample, share_interval
from lsrl_ppl.storage.saved import fingerprint
from lsrl_ppl.wording import worded

UNLEARNED_F1 = 0.1


@dataclass(frozen=True)
class Summary:
    """A score's mean and standard deviation over runs. One run has no standard deviation."""

    mean: float
    sd: float | None

    @classmethod
    def of(cls, by_run: Sequence[float] | np.ndarray) -> Summary:
        return cls(float(np.mean(by_run)), float(np.std(by_run, ddof=1)) if len(by_run) > 1 else None)

    @classmethod
    def of_share(cls, sample: Sample) -> Summary:
        """Of a figure between 0 and 1, which rounding may have taken just outside."""
        return cls.of(sample.by_run.clip(0, 1))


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


def not_learned(unlearned: Mapping[str, int], runs: int) -> list[str]:
    """A sentence on each role that some runs hardly ever get right."""
    return [
        f"{role} was not learned: its F1 is under {UNLEARNED_F1}"
        + (f" in {count} of the {runs} runs." if runs > 1 else ". Other runs, or more speech, may find it.")
        for role, count in unlearned.items()
    ]
