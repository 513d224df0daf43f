"""The learner beside 60 published results of children's novel-verb experiments.

The figures in studies.csv are as Cao and Lewis coded them for their meta-analysis
(github.com/anjiecao/SyntacticBootstrappingMA). The `condition` that stands for each result is ours.
"""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit, stdtrit

from lsrl_ppl.display import DataFrame, frame
from lsrl_ppl.metrics.intervals import Estimate, Sample

# Here the target has two participants, and the scene that matches the sentence is the distractor.
FLIPPED = ("dialogue/intransitive", "dialogue/conjoined")
# The baseline looks to the scene with as many roles as there were nouns, so a conjoined subject misleads it.
MISCOUNTED = ("conjoined/agent-first", "conjoined/agent-last", "dialogue/conjoined")
COUNTING = float(expit(1))
AGES = {"under 24": 24, "24 to 30": 30, "30 and over": np.inf}
# One over the temperature. At 0 every prediction is chance.
SLOPES = np.append(0, np.geomspace(0.005, 5, 150))
SUREST = 1e-3
FIGURES = [
    f"{side}.{name}" for side in ("model", "counting", "difference") for name in ("correlation", "error")
]


class Study(NamedTuple):
    """One published result: the share of children's looks or points that went to the matching scene."""

    study: str
    experiment: str
    age_months: float
    children: int
    share_to_match: float
    condition: str


def published() -> list[Study]:
    _, *rows = csv.reader(Path(__file__).with_suffix(".csv").read_text(encoding="utf-8").splitlines())
    return [Study(a, b, float(age), int(n), float(share), name) for a, b, age, n, share, name in rows]


@dataclass(frozen=True, eq=False)
class Comparison:
    """For each of the `studies`, the `model`'s probability of the matching scene, and that as `fitted`.

    `agreement` has the correlation and the error of the model, of the baseline, and their differences.
    With no `temperature`, chance fits the children best.
    """

    studies: tuple[Study, ...]
    model: np.ndarray
    fitted: np.ndarray
    counting: np.ndarray
    temperature: float | None
    agreement: dict[str, Estimate]

    @classmethod
    def of(cls, samples: Mapping[str, Sample], studies: Sequence[Study] = ()) -> Comparison:
        """The intervals are a jackknife's, over whole papers and over the HMMs or one HMM's runs."""
        studies = studies or published()
        by_run = np.array(
            [abs((each.condition in FLIPPED) - samples[each.condition].by_run) for each in studies]
        )
        first = samples[studies[0].condition]
        keys: Sequence[Any] = first.hmms if len(set(first.hmms)) > 1 else first.seeds
        draws = np.array([by_run[:, np.equal(keys, key)].mean(1) for key in dict.fromkeys(keys)])
        shares, sizes = np.array([(each.share_to_match, each.children) for each in studies]).T
        counting = np.array([abs((each.condition in MISCOUNTED) - COUNTING) for each in studies])
        papers, paper = np.unique([each.study for each in studies], return_inverse=True)

        def figures(model: np.ndarray, weights: np.ndarray) -> np.ndarray:
            ours, theirs = (_fit(each, shares, weights)[2] for each in (model, counting))
            return np.concatenate([ours, theirs, ours - theirs])

        model = by_run.mean(1)
        variance = _jackknife([figures(model, sizes * (paper != left)) for left in range(len(papers))])
        if len(draws) > 1:
            others = (draws.sum(0) - draws) / (len(draws) - 1)
            variance += _jackknife([figures(rest, sizes) for rest in others])
        # The papers are few and uneven, so Student's t goes by Kish's effective number of them.
        t = float(stdtrit(sizes.sum() ** 2 / (np.bincount(paper, sizes) ** 2).sum() - 1, 0.975))
        values, errors = figures(model, sizes).tolist(), np.sqrt(variance).tolist()
        agreement = {
            name: Estimate(value, error, (value - t * error, value + t * error))
            for name, value, error in zip(FIGURES, values, errors, strict=True)
        }
        slope, fitted, _ = _fit(model, shares, sizes)
        return cls(
            tuple(studies),
            model,
            fitted,
            _fit(counting, shares, sizes)[1],
            1 / slope if slope else None,
            agreement,
        )

    @property
    def columns(self) -> tuple[str, ...]:
        return *Study._fields, "model", "fitted", "counting"

    def rows(self) -> list[tuple[Any, ...]]:
        figures = np.column_stack([self.model, self.fitted, self.counting]).tolist()
        return [(*study, *own) for study, own in zip(self.studies, figures, strict=True)]

    def summary(self) -> DataFrame:
        """What `studies.csv` holds: a row for each published result."""
        return frame(self.rows(), self.columns)

    def by_age(self) -> dict[str, dict[str, float | None]]:
        """For each condition, the children's mean share at each age, and the predictions."""
        table: dict[str, dict[str, float | None]] = {}
        for name in sorted({each.condition for each in self.studies}):
            own = [at for at, each in enumerate(self.studies) if each.condition == name]
            ages, sizes, shares = np.array([self.studies[at][2:5] for at in own]).T
            band = np.searchsorted(list(AGES.values()), ages, "right")
            table[name] = {
                age: float(np.average(shares, weights=sizes * (band == at))) if (band == at).any() else None
                for at, age in enumerate(AGES)
            } | {side: float(getattr(self, side)[own[0]]) for side in self.columns[-3:]}
        return table


def _jackknife(figures: Sequence[np.ndarray]) -> np.ndarray:
    return np.var(figures, 0) * (len(figures) - 1)


def _fit(model: np.ndarray, shares: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The slope with the least squared error, its predictions, and their correlation and RMS error.

    The correlation is that of the log odds, so that it owes nothing to the fit.
    """
    odds, weights = logit(model.clip(SUREST, 1 - SUREST)), weights / weights.sum()
    predictions = expit(SLOPES[:, None] * odds)
    errors = (predictions - shares) ** 2 @ weights
    best, (ours, theirs) = errors.argmin(), (each - each @ weights for each in (odds, shares))
    correlation = (ours * theirs) @ weights / max(np.sqrt((ours**2 @ weights) * (theirs**2 @ weights)), 1e-9)
    return float(SLOPES[best]), predictions[best], np.array([correlation, np.sqrt(errors[best])])
