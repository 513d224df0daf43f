"""The whole model's posterior on scenes that it did not hear, and the scenes that it predicts.

The model has far more weights than sentences, so its fit to its own training scenes says nothing. Each
sentence takes its scores from a fit to the other folds, and HMC samples a few focus weights on top.
"""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from lsrl_ppl.fitted.run.events.training import EventTraining
from lsrl_ppl.fitted.run.posterior.chains import Mixing
from lsrl_ppl.fitted.run.posterior.sampled import ABSTRACT, Sampled
from lsrl_ppl.inference.events.held_out import Fold, WithLapses, held_out_likelihood
from lsrl_ppl.inference.events.simulate import SceneCounts, draw_scenes
from lsrl_ppl.inference.events.summed import EventLikelihood
from lsrl_ppl.inference.learner.charts import find_mode
from lsrl_ppl.inference.learner.nuts import sample_one_mode
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.learner.design import BLANK, EventParameters
from lsrl_ppl.models.threads import in_threads
from lsrl_ppl.progress import track

FOLDS = 5
# The most features that the model file's own role templates may add to the focus.
OWN_FEATURES = 24
# The Normal prior on the log odds of a lapse. It is narrow, so that lapses do not excuse a poor fit.
LAPSE_MEAN, LAPSE_SD = -9.0, 0.3
PREDICTIVE_DRAWS = 100


@dataclass(frozen=True, eq=False)
class CrossFit(Sampled):
    """The focus `features`, and draws of the chance of a `lapse`. It scores every training sentence."""

    likelihood: EventLikelihood
    training_set: EventTraining
    lapse: np.ndarray

    @classmethod
    def of(cls, training_set: EventTraining, chains: int, draws: int, seed: int) -> CrossFit:
        compiled, scenes, space = training_set.compiled, training_set.scenes, training_set.design.space
        within_limits = np.flatnonzero(~scenes.too_large & (space.sizes > 0))
        model = held_out_likelihood(
            compiled.lattice, within_limits, _folds(training_set), focus_templates(training_set)
        )
        rows, chance = model.features, scenes.by_chance()
        prior = Prior(compiled.sites.w.mean[rows], compiled.sites.w.variance[rows])
        flat = Prior(np.append(prior.mean, LAPSE_MEAN), np.append(prior.variance, LAPSE_SD**2))
        start = np.append(model.w[: len(rows)], LAPSE_MEAN)
        mode = find_mode(WithLapses(model, chance), flat, start)
        pruned = WithLapses(model.pruned(mode[:-1].reshape(prior.mean.shape)), chance)
        found = sample_one_mode(pruned, flat, mode, chains, draws, seed)
        names = list(training_set.design.names.role)
        return cls(
            [names[row] for row in rows],
            training_set.design.roles,
            model,
            prior,
            replace(found, w=found.w[..., :-1].reshape(chains, draws, *prior.mean.shape)),
            seed,
            training_set,
            expit(found.w[..., -1]),
        )

    @cached_property
    def mixing(self) -> Mixing:
        w = self.chains.w
        lapse = np.broadcast_to(self.lapse[..., None, None], (*w.shape[:2], 1, w.shape[3]))
        return Mixing.of([*self.features, "lapse"], replace(self.chains, w=np.concatenate([w, lapse], 2)))

    @cached_property
    def prior_lapse(self) -> np.ndarray:
        return expit(np.random.default_rng([self.seed, 1]).normal(LAPSE_MEAN, LAPSE_SD, self.lapse.shape))

    @cached_property
    def observed(self) -> SceneCounts:
        return SceneCounts.of(self.training_set.scenes)

    @cached_property
    def thinned(self) -> np.ndarray:
        """The draws of each chain for which scenes are drawn."""
        chains, draws = self.lapse.shape
        return np.arange(0, draws, max(chains * draws // PREDICTIVE_DRAWS, 1))

    @cached_property
    def posterior_predictive(self) -> SceneCounts:
        """Under the focus weights' posterior, and each sentence's held-out scores."""
        model = self.likelihood

        def draw(focus: np.ndarray, rng: np.random.Generator) -> SceneCounts:
            return draw_scenes(
                model.lattice, self.training_set.scenes, (model.u, model.filled(focus), model.q), rng
            )

        return self._predicted(draw)

    @cached_property
    def prior_predictive(self) -> SceneCounts:
        """With every weight drawn from the program's own priors, and the distractors' distribution too."""
        own, compiled, turn = self.training_set, self.training_set.compiled, threading.Lock()

        def draw(_: object, rng: np.random.Generator) -> SceneCounts:
            # Pyro's handlers and random numbers belong to the process.
            with turn, own_state(int(rng.integers(2**31))):
                drawn = own.priors.draw(own.guide.parameters if own.guide else {})
            u, w = (weights.detach().float().contiguous().numpy() for weights in drawn[:2])
            w[BLANK] = 0
            return draw_scenes(compiled.lattice, own.scenes, (u, w, compiled.q(np.array(rng.random()))), rng)

        return self._predicted(draw)

    def _predicted(self, draw: Callable[[np.ndarray, np.random.Generator], SceneCounts]) -> SceneCounts:
        """`draw` is given each of the thinned draws of the focus weights."""
        w = self.chains.w
        rng, shape = np.random.default_rng([self.seed, 2]), (len(w), len(self.thinned))
        labels = np.zeros((*shape, *self.observed.labels.shape), np.int16)
        events = np.zeros(labels.shape[:-1], np.int16)
        places = list(np.ndindex(shape))
        given = list(zip(np.concatenate(w[:, self.thinned]), rng.spawn(len(places)), strict=True))
        found = track(in_threads(lambda own: draw(*own), given), "Scenes", len(given))
        for place, drawn in zip(places, found, strict=True):
            events[place], labels[place] = drawn.events, drawn.labels
        return SceneCounts(events, labels)


def focus_templates(training_set: EventTraining) -> np.ndarray:
    """Marks the abstract role templates, and as many of the model file's own as fit, the smallest first."""
    program, rows = training_set.assumptions.program, training_set.compiled.lattice.role_features
    focus = np.array([template.name in ABSTRACT for template in program.templates.role], bool)
    own = np.arange(len(program.stock.role), len(focus))
    sizes = np.array([len(np.unique(rows[:, template])) for template in own], int)
    order = np.argsort(sizes, kind="stable")
    focus[own[order[sizes[order].cumsum() <= OWN_FEATURES]]] = True
    return focus


def _folds(training_set: EventTraining) -> Iterator[Fold]:
    """They depend on no seed, so that two models are held against each other on the same folds."""
    fold_of = np.random.default_rng(0).permutation(len(training_set.compiled.usable)) % FOLDS
    usual = replace(training_set, assumptions=training_set.assumptions.as_marginal())
    sets = [usual.without(fold_of == number) for number in track(range(FOLDS), "Folds")]
    fits = in_threads(lambda number: sets[number].learn(number).parameters, range(FOLDS))
    for number, (others, fit) in enumerate(zip(sets, track(fits, "Folds", FOLDS), strict=True)):
        assert isinstance(fit, EventParameters)
        standing, q = others.compiled.lattice.standing, others.compiled.q(fit.evenness)
        yield Fold(fold_of == number, standing, fit.u, fit.w, q)
