"""Prior and posterior predictive checks: do scenes drawn from the model look like those that it was shown?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lsrl_ppl.diagnostics.finding import Finding
from lsrl_ppl.inference.events.simulate import SceneCounts

# Gaps are between logs of counts plus this, so that a stray label or two is no gap.
FEW = 10
# They are in the draws' standard deviations, widened by this, so that a large corpus is not held to 1%.
LEEWAY = 0.05
MAX_GAP = 3.0


@dataclass(frozen=True, eq=False)
class SceneCheck:
    """Totals over the corpus, `observed` [statistics] and `drawn` [draws, statistics].

    The last two count scenes by their events. They are not judged, since the model takes predicates to be
    independent, and a corpus keeps the sentences that have one.
    """

    names: list[str]
    observed: np.ndarray
    drawn: np.ndarray

    @classmethod
    def of(cls, roles: Sequence[str], observed: SceneCounts, drawn: SceneCounts) -> SceneCheck:
        def totals(counts: SceneCounts) -> np.ndarray:
            labels = counts.labels.sum(-2).reshape(-1, len(roles))
            events = counts.events.reshape(len(labels), -1)
            return np.column_stack([events.sum(1), labels, (events == 0).sum(1), (events > 1).sum(1)])

        labels = [f"{role} labels" for role in roles]
        names = ["events", *labels, "scenes with no event", "scenes with several events"]
        return cls(names, totals(observed)[0], totals(drawn))

    @property
    def judged(self) -> int:
        return len(self.names) - 2

    @property
    def ranges(self) -> np.ndarray:
        """The draws' central 95%: [statistics, 2]."""
        return np.quantile(self.drawn, [0.025, 0.975], axis=0).T

    @property
    def gaps(self) -> np.ndarray:
        """From the mean, for the observed scenes and then each draw. All are treated alike."""
        logs = np.log(np.vstack([self.observed, self.drawn])[:, : self.judged] + FEW)
        return np.abs(logs - logs.mean(0)) / np.hypot(logs.std(0), LEEWAY)

    @property
    def passes(self) -> bool:
        """Unless the observed scenes' worst gap is large, and larger than that of any draw."""
        return bool(self.gaps[0].max() <= max(MAX_GAP, self.gaps[1:].max()))

    def verdict(self, source: str) -> str:
        worst = self.gaps[0].argmax()
        low, high = self.ranges[worst]
        return (
            f"Scenes drawn from the {source} are {'like' if self.passes else 'unlike'} the real ones. "
            f"The furthest off is the number of {self.names[worst]}: {low:,.0f} to {high:,.0f} (95%), "
            f"against {self.observed[worst]:,}."
            + f" As the worst of {self.judged} totals, that gap is too small to count."
            * (self.passes and not low <= self.observed[worst] <= high)
        )


def predictive_findings(prior: SceneCheck, posterior: SceneCheck) -> list[Finding]:
    """A prior that misses the real scenes is at fault only if the posterior does too."""
    overcome = posterior.passes and not prior.passes
    return [
        Finding(
            "prior_predictive",
            None if overcome else prior.passes,
            prior.verdict("prior") + " The data overcame that." * overcome,
        ),
        Finding("posterior_predictive", posterior.passes, posterior.verdict("posterior")),
    ]
