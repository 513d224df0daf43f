"""Why a learner reads a sentence as it does: its reading beside the rivals, and the weights between them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from lsrl_ppl.display import DataFrame, Result, counted, frame, html_of
from lsrl_ppl.metrics.roles import Prediction

# For each rival, in a notebook.
SHOWN_FEATURES = 3
RIVALS_OF_A_KIND = 3
STANDING = "(standing constraints)"


@dataclass(frozen=True)
class Reading:
    """`terms` sum to its score. Each is a weight of `u` or `w`, on a token, for a feature.

    A rival `differs` from the best in its predicate, arguments or roles, and the learner made that choice
    by the terms of `sites` alone. `labelled` says that `label` gives this reading, and `figures` are what
    else it went by.
    """

    found: Prediction
    differs: str
    labelled: bool
    terms: Mapping[tuple[str, int, str], float]
    sites: tuple[str, ...]
    figures: Mapping[str, float]

    @property
    def merit(self) -> float:
        return sum(weight for (site, _, _), weight in self.terms.items() if site in self.sites)


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    """The first of `readings` is the best, and the others are its rivals."""

    tokens: tuple[str, ...]
    readings: tuple[Reading, ...]

    def summary(self) -> DataFrame:
        """A row for each reading. `margin` is the best one's lead, and the sum of that rival's `features`."""
        rows = (
            (
                number,
                *self._words(reading.found),
                reading.labelled,
                reading.differs,
                sum(own - other for *_, own, other in self._differences(reading)),
                *reading.figures.values(),
            )
            for number, reading in enumerate(self.readings)
        )
        columns = ("reading", "predicate", "arguments", "labelled", "differs", "margin")
        return frame(rows, (*columns, *self.readings[0].figures), ["reading"])

    def features(self) -> DataFrame:
        """For each rival, the features that weigh differently in it and in the best, the greatest first."""
        rows = (
            (number, site, self.tokens[token], feature, own, other, own - other)
            for number, reading in enumerate(self.readings)
            for site, token, feature, own, other in sorted(
                self._differences(reading), key=lambda row: -abs(row[-2] - row[-1])
            )
        )
        return frame(rows, ("reading", "weights", "word", "feature", "best", "rival", "difference"))

    def _differences(self, rival: Reading) -> Iterator[tuple[str, int, str, float, float]]:
        best = self.readings[0].terms
        for key in {**best, **rival.terms}:
            own, other = best.get(key, 0.0), rival.terms.get(key, 0.0)
            if key[0] in rival.sites and own != other:
                yield *key, own, other

    def _words(self, found: Prediction) -> tuple[str, str]:
        assert found.predicate is not None
        arguments = (f"{self.tokens[guess.token]}={guess.role}" for guess in found.arguments)
        return self.tokens[found.predicate], " ".join(arguments)

    def _headline(self) -> str:
        predicate, arguments = self._words(self.readings[0].found)
        unsure = "" if self.readings[0].labelled else ", not taken for a predicate"
        return f"Explanation of {predicate}: {arguments}{unsure}; {counted(len(self.readings) - 1, 'rival')}"

    def _repr_html_(self) -> str:
        chief = self.features().groupby("reading").head(SHOWN_FEATURES).set_index(["reading", "feature"])
        return super()._repr_html_() + html_of("The features that did most to decide", chief)
