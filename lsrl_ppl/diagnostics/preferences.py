"""An experiment's items from wherever they are given, and the runs' preferences among their scenes."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np

from lsrl_ppl.corpus.files.sources import EncodedPath, read_text
from lsrl_ppl.corpus.items import Item, read_items
from lsrl_ppl.diagnostics.choice import Choices, choices_of
from lsrl_ppl.diagnostics.classic import SHIPPED, shipped_items
from lsrl_ppl.diagnostics.studies import Comparison
from lsrl_ppl.display import DataFrame, Result, counted, frame
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.over_runs import coverage, sample_of
from lsrl_ppl.fitted.run.store import Learners
from lsrl_ppl.metrics.intervals import (
    Estimate,
    Interval,
    Sample,
    share_interval,
    unpaired_difference,
    unvaried_pull,
)


@runtime_checkable
class Table(Protocol):
    """A pandas DataFrame, without the wait for pandas."""

    def to_csv(self, *, index: bool) -> str: ...


# A path, a shipped name or a DataFrame.
ItemSource = str | Path | Table
COLUMNS = (
    "item",
    "condition",
    "sentence",
    "target",
    "distractor",
    "exposure",
    "verb",
    "run",
    "probability",
    "guessed",
)


def shipped_name(source: ItemSource) -> str | None:
    """A file comes before the shipped items of the same name."""
    is_name = isinstance(source, str | Path) and str(source).lower() in SHIPPED
    return str(source).lower() if is_name and not Path(str(source)).is_file() else None


def items_of(source: ItemSource, language: str, is_english: bool, encoding: str) -> tuple[Item, ...]:
    if name := shipped_name(source):
        if not is_english:
            raise LsrlError(
                f"the items of '{name}' are English, and this speech is not; give a file of your own"
            )
        return shipped_items(name)
    if isinstance(source, Table):
        return read_items(source.to_csv(index=False), "the table of items", language)
    if not Path(source).exists():
        raise LsrlError(f"{os.fspath(source)}: no such file; the shipped items are {', '.join(SHIPPED)}")
    return read_items(read_text(EncodedPath.of(source, encoding)), os.fspath(source), language)


def item_inputs(source: ItemSource | None) -> list[ItemSource]:
    """What an output must not replace."""
    return [source] if isinstance(source, str | os.PathLike) and not shipped_name(source) else []


def preference_interval(sample: Sample) -> Interval | None:
    return share_interval(_fixed_if_lone(sample))


def preference_difference(sample: Sample, reference: Sample) -> Estimate:
    sides = _fixed_if_lone(sample), _fixed_if_lone(reference)
    found = unpaired_difference(*sides)
    if found.interval and np.ptp(found.interval) < 1e-9:
        pull = unvaried_pull(*sides)
        reach = pull / (1 + pull)
        found = replace(found, interval=(found.value - reach, found.value + reach))
    return found.within(-1, 1)


def _fixed_if_lone(sample: Sample) -> Sample:
    """A lone item counts as fixed, so that its interval covers the runs alone."""
    return sample if len(sample.values) > 1 else replace(sample, values=sample.values.repeat(2, 0))


@dataclass(frozen=True, eq=False, repr=False)
class Preferences(Result):
    """Each condition's `samples` of the target's probability. The classic items also have `children`.

    The other conditions' `differences` are from the one named `against`. `doubts` are reasons to
    distrust the choices.
    """

    items: tuple[Item, ...]
    choices: Choices
    samples: dict[str, Sample]
    children: Comparison | None = None
    against: str | None = None
    doubts: tuple[str, ...] = ()

    @classmethod
    def of(cls, learners: Learners, items: tuple[Item, ...], young: bool = False) -> Preferences:
        choices, names = choices_of(learners, items, young), [item.condition for item in items]
        samples = {
            name: sample_of(choices.probability[np.equal(names, name)], learners.trained)
            for name in dict.fromkeys(names)
        }
        return cls(items, choices, samples)

    @cached_property
    def conditions(self) -> dict[str, dict[str, Any]]:
        """Each condition's `mean`, its 95% `interval`, and its number of `items`."""
        return {
            name: {
                "mean": float(sample.values.mean()),
                "interval": preference_interval(sample),
                "items": len(sample.values),
            }
            for name, sample in self.samples.items()
        }

    @cached_property
    def differences(self) -> dict[str, dict[str, Any]]:
        """Each other condition's `mean` less that of `against`, with its 95% `interval`."""
        found = {
            name: preference_difference(sample, self.samples[self.against])
            for name, sample in self.samples.items()
            if self.against is not None and name != self.against
        }
        return {name: {"mean": own.value, "interval": own.interval} for name, own in found.items()}

    def summary(self) -> DataFrame:
        """Each condition's probability of the target scene, with its 95% interval. Chance is 0.5."""
        table = frame(*self.by_condition(), ["condition"])
        return table.astype(dict.fromkeys(table.columns[1:], float))

    def by_condition(self) -> tuple[list[tuple[Any, ...]], tuple[str, ...]]:
        """The rows and headings of `conditions.csv`."""

        def cells(own: dict[str, Any]) -> tuple[float | None, ...]:
            return own.get("mean"), *(own.get("interval") or (None, None))

        headings = (
            "condition",
            "items",
            "mean",
            "low",
            "high",
            "difference",
            "difference_low",
            "difference_high",
        )
        width = None if self.differences else 5
        rows = [
            (name, own["items"], *cells(own), *cells(self.differences.get(name, {})))[:width]
            for name, own in self.conditions.items()
        ]
        return rows, headings[:width]

    def by_run(self) -> DataFrame:
        """What `items.csv` holds: a row for each item and run."""
        return frame(self.rows(), COLUMNS)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        for at, item in enumerate(self.items):
            exposure = " ".join(token for sentence in item.exposure for token in sentence.tokens)
            typed = item.condition, item.text, str(item.target), str(item.distractor), exposure
            runs = zip(self.choices.probability[at].tolist(), self.choices.unable[at].tolist(), strict=True)
            for run, figures in enumerate(runs):
                yield at + 1, *typed, " ".join(self.choices.verbs[at]), run, *figures

    @property
    def notes(self) -> list[str]:
        sample, unable = next(iter(self.samples.values())), self.choices.unable
        notes = [coverage(len(sample.seeds), len(set(sample.hmms)), "items")]
        if len(sample.seeds) > 1 and any(len(each.values) == 1 for each in self.samples.values()):
            notes.append("The interval of a condition with one item holds for that item alone.")
        pairs = zip(self.items, self.choices.verbs, strict=True)
        if novel := list(dict.fromkeys(word for item, own in pairs if not item.verb for word in own)):
            notes.append(
                f"Taken for the words at test, since the HMM does not know them: {', '.join(novel[:12])}"
                f"{' and more' * (len(novel) > 12)}. A column `verb` names another."
            )
        if unable.any():
            notes.append(
                f"In {unable.sum():,} of {unable.size:,} trials no reading describes either scene, so the "
                f"learner guesses. The first: {self.items[unable.any(1).argmax()].place}."
            )
        return notes

    def _headline(self) -> str:
        return (
            f"Experiment of {counted(len(self.items), 'item')} in {counted(len(self.samples), 'condition')}"
        )

    def _remarks(self) -> list[str]:
        return [*self.notes, *self.doubts]
