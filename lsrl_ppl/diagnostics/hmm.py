"""Checks of a fitted HMM."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

from lsrl_ppl.corpus.text import Text
from lsrl_ppl.diagnostics.finding import Finding
from lsrl_ppl.fitted.hmm.posterior import draw_parameter
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.fitted.hmm.states import NO_SEEDS, State
from lsrl_ppl.metrics.clustering import contingency
from lsrl_ppl.models.hmm.layout import CLOSED_CLASSES
from lsrl_ppl.models.threads import in_threads

REPLICATES = 20
DEAD_TOKENS = 5
MAX_DEAD_SHARE = 0.25
MIN_AGREEMENT = 0.4
MAX_MISFIT = 0.35


@dataclass(frozen=True)
class Statistic:
    """A feature of the held-out text, and its range in text drawn from the posterior."""

    name: str
    observed: float
    replicated: tuple[float, float, float]
    judged: bool

    @property
    def misfit(self) -> float:
        return abs(self.replicated[1] - self.observed) / max(self.observed, 1e-9)


@dataclass(frozen=True, eq=False)
class HmmDiagnosis:
    name: str
    hmm: FittedHmm
    states: list[State]
    seed: int = 0
    has_seeds: bool = True

    @property
    def dead(self) -> list[int]:
        return [state.state for state in self.states if state.tokens < DEAD_TOKENS]

    @cached_property
    def agreements(self) -> list[tuple[int, int, float]]:
        """For each pair of restarts, the share of held-out tokens that agree once states are aligned."""
        pairs = []
        for (first, one), (second, other) in combinations(enumerate(self.hmm.restarts), 2):
            table = contingency(one.tags, other.tags)
            pairs.append(
                (first, second, float(table[linear_sum_assignment(table, maximize=True)].sum() / table.sum()))
            )
        return pairs

    @cached_property
    def statistics(self) -> list[Statistic]:
        rng, observed = np.random.default_rng(self.seed), self.hmm.layout.encode(self.hmm.held_out)
        real = self._measure(observed)
        drawn = list(map(self._measure, in_threads(partial(self._simulate, observed), rng.spawn(REPLICATES))))
        ranges = {
            name: np.quantile([draw[name] for draw in drawn], [0.025, 0.5, 0.975]).tolist() for name in real
        }
        # No first-order model avoids repeats or ends each utterance as people do, so those only inform.
        return [
            Statistic(name, real[name], tuple(ranges[name]), place < 3) for place, name in enumerate(real)
        ]

    @cached_property
    def findings(self) -> list[Finding]:
        return list(self._findings())

    def _findings(self) -> Iterator[Finding]:
        hmm, passes = self.hmm, len(self.hmm.history)
        objective = "ELBO" if hmm.settings.method == "vb" else "likelihood"
        if hmm.restarts[hmm.best].converged:
            yield Finding("convergence", True, f"The HMM's {objective} levelled off, after {passes} passes.")
        else:
            yield Finding(
                "convergence",
                False,
                f"The HMM's {objective} had not levelled off after {passes} passes; fit it for longer.",
            )

        last, least = hmm.history[-1].perplexity, min(step.perplexity for step in hmm.history)
        if last > 1.1 * least:
            yield Finding(
                "held_out", False, f"It overfits: held-out perplexity rose from {least:.1f} to {last:.1f}."
            )
        else:
            unigram = self._unigram_perplexity()
            verdict = "well under" if last < 0.8 * unigram else "hardly better than"
            yield Finding(
                "held_out",
                last < 0.8 * unigram,
                f"Held-out perplexity is {last:.1f}, {verdict} the {unigram:.1f} of word frequencies alone.",
            )

        dead, total = len(self.dead), len(self.states)
        yield Finding(
            "occupancy", dead <= MAX_DEAD_SHARE * total, f"{total - dead} of its {total} states are in use."
        )

        open_class = [state for state in self.states if state.block not in CLOSED_CLASSES]
        nouns = [state for state in open_class if state.is_noun]
        share = sum(state.share for state in nouns) / sum(state.share for state in open_class)
        plausible = 0.1 < share < 0.8
        doubt = "" if plausible else ", which cannot be right; check the seed nouns"
        marked = f"The seed nouns mark {len(nouns)} states as nouns, with {share:.0%} of the content words"
        yield (
            Finding("nouns", plausible, f"{marked}{doubt}.")
            if self.has_seeds
            else Finding("nouns", None, NO_SEEDS)
        )

        if self.agreements:
            agreement = float(np.mean([share for _, _, share in self.agreements]))
            yield Finding(
                "restarts",
                agreement >= MIN_AGREEMENT,
                f"Its restarts agree on {agreement:.0%} of tokens, once their states are aligned.",
            )
        else:
            yield Finding(
                "restarts", None, "It was fitted once; fit with --restarts to see how much the start matters."
            )

        worst = max(
            (statistic for statistic in self.statistics if statistic.judged),
            key=lambda statistic: statistic.misfit,
        )
        like = "resembles" if worst.misfit <= MAX_MISFIT else "does not resemble"
        yield Finding(
            "predictive",
            worst.misfit <= MAX_MISFIT,
            f"Text drawn from it {like} held-out text: "
            f"the largest gap is {worst.misfit:.0%}, in {worst.name}.",
        )

    def _unigram_perplexity(self) -> float:
        counts = np.concatenate([block.sum(0).numpy() for block in self.hmm.estimate.counts]) + 0.1
        return float(
            np.exp(-np.log(counts / counts.sum())[self.hmm.layout.encode(self.hmm.held_out).ids].mean())
        )

    def _measure(self, text: Text) -> dict[str, float]:
        """Statistics of encoded text."""
        ids, content = text.ids.astype(np.int64), self.hmm.layout.is_content(text)
        within = np.ones(len(ids) - 1, bool)
        within[text.offsets[1:-1] - 1] = False
        marks = np.isin(ids, [self.hmm.layout.index.get(mark, -1) for mark in ".?!"])
        return {
            "the share of content words": float(content.mean()),
            "distinct words per token": len(np.unique(ids)) / len(ids),
            "distinct word pairs per token": len(np.unique((ids[:-1] * len(text.types) + ids[1:])[within]))
            / len(ids),
            "words repeated at once": float((ids[:-1] == ids[1:])[within].mean()),
            "utterances that end with a final mark": float(marks[text.offsets[1:] - 1].mean()),
        }

    def _simulate(self, like: Text, rng: np.random.Generator) -> Text:
        """Utterances of the same lengths, from one draw of the parameters."""
        layout = self.hmm.layout
        initial, transition, *emissions = (
            draw_parameter(self.hmm, place, rng) for place in range(2 + len(layout.blocks))
        )
        states, moves = np.empty(len(like.ids), np.int64), transition.cumsum(1)
        states[like.offsets[:-1]] = rng.choice(layout.states, len(like), p=initial)
        for depth in range(1, like.lengths.max()):
            tokens = like.offsets[:-1][like.lengths > depth] + depth
            states[tokens] = (moves[states[tokens - 1], :-1] < rng.random((len(tokens), 1))).sum(1)
        ids = np.empty(len(states), np.int32)
        for block, emission in enumerate(emissions):
            for state, row in enumerate(emission, layout.first_state[block]):
                ids[states == state] = layout.first_word[block] + rng.choice(
                    len(row), (states == state).sum(), p=row
                )
        return Text(like.types, ids, like.offsets)
