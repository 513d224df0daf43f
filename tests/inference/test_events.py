"""The event structure's fast code, against Pyro's enumeration and against brute force."""

from dataclasses import dataclass, replace
from itertools import combinations_with_replacement, permutations, product
from math import factorial, prod

import numba
import numpy as np
import pyro
import pytest
import torch
from learner_cases import hear
from pyro import poutine
from pyro.infer import TraceEnum_ELBO, infer_discrete

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import GoldArgument, MissingArgument, Proposition, Sentence
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.events import likelihood, matching
from lsrl_ppl.inference.events.compiled import compile_events
from lsrl_ppl.inference.events.decode import _fill, decode
from lsrl_ppl.inference.events.held_out import Fold, WithLapses, held_out_likelihood
from lsrl_ppl.inference.events.parity import check_events
from lsrl_ppl.inference.events.scene import with_scene
from lsrl_ppl.inference.events.simulate import SceneCounts, draw_scenes
from lsrl_ppl.inference.events.summed import EventLikelihood
from lsrl_ppl.inference.events.updates import add_gradient, pointwise
from lsrl_ppl.inference.events.work import work_for
from lsrl_ppl.inference.lanes import BLOCK
from lsrl_ppl.inference.learner.algorithms import algorithm_of
from lsrl_ppl.models.events import distributions
from lsrl_ppl.models.events.constraints import early, nouns_as_evidence
from lsrl_ppl.models.events.features import templates_of
from lsrl_ppl.models.events.program import EventLearner
from lsrl_ppl.models.events.remembered import with_remembered
from lsrl_ppl.models.events.scene import EventScenes
from lsrl_ppl.models.learner.constraints import agent_first, hmm_nouns_as_evidence, no_role_twice, require
from lsrl_ppl.models.learner.design import BLANK, Design, Parameters
from lsrl_ppl.models.learner.feedback import explained_roles
from lsrl_ppl.models.learner.memory import with_memory
from lsrl_ppl.models.learner.scene import NO_ROLE, SceneSettings

LABELS = ("A0", "A1", "AM-LOC")
ROLES = Roles(LABELS, tuple(zip(LABELS, LABELS, strict=True)))
THREE = SceneSettings(3, "frequency")
EVENNESS = torch.tensor(0.3)


def sentence(text, *events):
    """Each event is the predicate's position, then each role with its positions."""
    words = tuple(text.split())
    tags = tuple({"likes": "VBZ", "sleeps": "VBZ", "the": "DT", ".": "."}.get(word, "PRP") for word in words)
    gold = (
        Proposition((at,), tuple(GoldArgument(role, span) for role, *span in roles for span in [tuple(span)]))
        for at, *roles in events
    )
    return Sentence(words, words, "own", tags, tuple(gold))


SENTENCES = (
    sentence("she likes me .", (1, ("A0", 0), ("A1", 2))),
    sentence("she likes sleeps", (1, ("A0", 0), ("A1", 2)), (2, ("A0", 0))),
    sentence("sleeps .", (0,)),
    sentence("likes the sleeps", (0, ("A1", 1, 2))),
    sentence("me likes me", (1, ("A1", 0), ("A1", 2))),
)
EARLIER = sentence("she likes she"), sentence("the flowers sleeps .")


def lacking(whole, role, word):
    (gold,) = whole.propositions
    return replace(whole, propositions=(replace(gold, missing=(MissingArgument(role, word),)),))


# Each sentence, and the utterances that it remembers. The third has forgotten its missing word.
IN_DISCOURSE = {
    "sentences": (
        lacking(sentence("likes me .", (0, ("A1", 1))), "A0", "she"),
        lacking(sentence("sleeps .", (0,)), "A1", "flowers"),
        lacking(sentence("sleeps .", (0,)), "A0", "she"),
        SENTENCES[0],
    ),
    "before": ([0, 1], [1, 0], [1], []),
}


def near_agents(reading):
    for slot, argument in enumerate(reading.arguments):
        pyro.factor(f"far_{slot}", 0.3 - 0.7 * argument.has_role("A0") * argument.position)


def not_first(reading):
    require("place", (reading.predicate.position > 0) | ~reading.predicate.is_noun)


def pairs(reading):
    pyro.factor("two", 0.8 * (reading.count == 2))


def extra(part):
    return part.argument.word


@dataclass
class Case:
    program: EventLearner
    design: Design
    scenes: EventScenes
    u: np.ndarray
    w: np.ndarray

    def __post_init__(self):
        self.compiled = compile_events(self.program, self.design, self.scenes)
        self.q = self.compiled.q(EVENNESS.numpy())
        self.lattice = self.compiled.lattice._replace(feedback=self.compiled.early)

    def model(self, row, scenes, u=None, w=None):
        given = {"u": torch.tensor(self.u) if u is None else u, "w": torch.tensor(self.w) if w is None else w}
        hidden = poutine.block(
            poutine.condition(self.program, given | {"evenness": EVENNESS}), hide=["u", "w", "evenness"]
        )
        return lambda: hidden(
            self.design, torch.tensor([row]), self.design.space.turns(np.array([row])), scenes
        )

    def by_pyro(self, row):
        u, w = (torch.tensor(values, requires_grad=True) for values in (self.u, self.w))
        elbo = TraceEnum_ELBO(max_plate_nesting=1)
        told, unaided = (
            -elbo.differentiable_loss(self.model(row, s, u, w), lambda: None) for s in (self.scenes, None)
        )
        gradients = torch.autograd.grad(told - unaided, [u, w], allow_unused=True, materialize_grads=True)
        return (told - unaided).item(), *(gradient.numpy() for gradient in gradients)

    def by_kernel(self, row):
        work, gradient = work_for(self.lattice, len(self.q)), (0 * self.u, 0 * self.w)
        (value,) = add_gradient(self.lattice, np.array([row]), (self.u, self.w), self.q, gradient, work)
        return value, *gradient


def case(
    view="superset", normalised=True, settings=THREE, sentences=SENTENCES, before=(), roles=ROLES, **pieces
):
    stock = templates_of(["words", "noun-pattern", "verb-position"])
    stock = with_remembered(stock, detailed=True) if before else stock
    heard = with_memory(hear(sentences), hear(EARLIER), before) if before else hear(sentences)
    program = EventLearner(stock, normalised, view=view, argument_features=[extra], **pieces)
    design, rng = (
        Design.of(program.space(heard), program.templates, roles),
        np.random.default_rng(0),
    )
    u = rng.normal(0, 0.4, len(design.names.structure)).astype(np.float32)
    w = rng.normal(0, 0.8, (len(design.names.role), len(roles) + 1)).astype(np.float32)
    w[:, :-1] += 0.6
    for name, row in design.names.role.items():
        if name.startswith("remembered_"):
            # Remembered nouns start far behind, where an error would not show.
            w[row] = w[row] / 4 + np.float32([4, 4, 0, 0]) * name.startswith("remembered_word=")
    w[BLANK] *= not before
    scenes = EventScenes.of(sentences, roles, settings, view, remembered=heard.remembered)
    return Case(program, design, scenes, u, w)


VARIANTS = {
    "supersets": {},
    "overfull": {"settings": SceneSettings(1)},
    "set": {"view": "set"},
    "tied": {"view": "tied"},
    "neighbours": {"settings": SceneSettings(distractors="neighbours"), "sentences": SENTENCES[1:4]},
    "standing": {"standing": [near_agents, not_first, agent_first(0.7), hmm_nouns_as_evidence(0.5)]},
    "once": {"standing": [no_role_twice(["A0", "A1"]), near_agents]},
    "memory": IN_DISCOURSE | {"feedback": [early(nouns_as_evidence())]},
    "tied memory": IN_DISCOURSE | {"view": "tied", "standing": [no_role_twice(["A0", "A1"])]},
    "feedback": {
        "feedback": [pairs, explained_roles(0.4), early(nouns_as_evidence()), no_role_twice(["A0"])]
    },
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_likelihood_and_its_gradient_are_those_of_enumeration(variant):
    found = case(**VARIANTS[variant])
    usable = np.flatnonzero(found.compiled.usable)
    assert len(usable) >= len(found.compiled.usable) - 1
    for row in usable.tolist():
        for ours, theirs in zip(found.by_kernel(row), found.by_pyro(row), strict=True):
            assert ours == pytest.approx(theirs, abs=2e-3)
    check_events(found.program, found.design, found.compiled, True)


def test_steep_odds_on_many_words_do_not_overflow():
    found = case(sentences=[sentence("she likes" + " me" * 40, (1, ("A0", 0)))])
    steep = np.zeros_like(found.w) + np.float32([50, 0, 0, 0])
    # With no factor on roles they sum to one, and so leave a predicate's odds alone.
    usual, extreme = (
        decode(found.lattice, algorithm_of("marginal"), Parameters(found.u, w)).log_odds
        for w in (found.w, steep)
    )
    assert np.isfinite(usual).all() and extreme == pytest.approx(usual, abs=1e-3)


@pytest.mark.parametrize("count", [BLOCK - 1, BLOCK, BLOCK + 2])
def test_roles_may_fill_more_than_one_block_of_lanes(count):
    labels = (*(f"AM-{number}" for number in range(count - 2)), "A0", "A1")
    found = case(
        roles=Roles(labels, tuple(zip(labels, labels, strict=True))),
        sentences=[sentence("she sleeps", (1, ("A0", 0))), sentence("likes me", (0, ("A1", 1)))],
        standing=[near_agents],
    )
    for row in range(2):
        for ours, theirs in zip(found.by_kernel(row), found.by_pyro(row), strict=True):
            assert ours == pytest.approx(theirs, abs=2e-3)


@pytest.mark.parametrize("variant", ["set", "tied", "standing", "once"])
def test_the_best_reading_is_that_of_infer_discrete(variant):
    """With no two labels alike, so that the best reading and its best matching are one."""
    found = case(normalised=False, sentences=SENTENCES[:2], **{"view": "set"} | VARIANTS[variant])
    work, space = work_for(found.lattice, len(ROLES)), found.design.space
    decoded = decode(found.lattice, algorithm_of("purely-latent"), Parameters(found.u, found.w))
    for row, scenes in product(range(2), (found.scenes, None)):
        model = infer_discrete(found.model(row, scenes), first_available_dim=-2, temperature=0)
        nodes = poutine.trace(model).get_trace().nodes
        chosen = [nodes[f"candidate_{turn}/predicate"]["value"].item() for turn in range(3)]
        roles = [
            nodes[f"candidate_{turn}/role_{slot}"]["value"].item() for turn in range(3) for slot in (0, 1)
        ]
        if scenes:
            likelihood.score(found.lattice, row, found.u, found.w, work)
            likelihood.exponentiate(found.lattice, row, work, False)
            with_scene(found.lattice, row, found.q, work, True)
            ours, mass = work.predicate_mass[:3], work.role_mass[:6, :3]
            assert np.where(mass.any(1), mass.argmax(1), 3).tolist() == roles
        else:
            ours = decoded.log_odds[3 * row : 3 * row + 3] > 0
            own = decoded.roles[space.part_start[3 * row] :][:6] % 4
            assert np.where(np.repeat(ours, 2), own, 3).tolist() == roles
        assert ours.tolist() == chosen


@pytest.mark.parametrize("variant", ["supersets", "standing", "once"])
def test_stated_probabilities_are_the_programs_marginals(variant):
    found = case(**VARIANTS[variant])
    decoded = decode(found.lattice, algorithm_of("marginal"), Parameters(found.u, found.w))

    def chance(**given):
        values = {f"candidate_{turn}/{name}": torch.tensor([value]) for name, value in given.items()}
        model, elbo = found.model(0, None), TraceEnum_ELBO(max_plate_nesting=1)
        return np.exp(
            elbo.loss(model, lambda: None) - elbo.loss(poutine.condition(model, values), lambda: None)
        )

    assert (decoded.roles[:6] >= 0).any()
    for turn in np.flatnonzero(decoded.log_odds[:3] > -np.inf):
        assert 1 / (1 + np.exp(-decoded.log_odds[turn])) == pytest.approx(chance(predicate=1), abs=1e-4)
        for slot in np.flatnonzero(decoded.roles[2 * turn :][:2] >= 0):
            joint = chance(predicate=1, **{f"role_{slot}": int(decoded.roles[2 * turn + slot])})
            assert decoded.chances[2 * turn + slot] == pytest.approx(joint / chance(predicate=1), abs=1e-3)


def test_a_remembered_noun_is_given_an_unsaid_role_at_the_programs_probability():
    found = case(**IN_DISCOURSE)
    decoded = decode(found.lattice, algorithm_of("marginal"), Parameters(found.u, found.w))
    first, elbo = found.lattice.part_start[2], TraceEnum_ELBO(max_plate_nesting=1)
    slots = np.flatnonzero(decoded.roles[first : first + 2] >= 0)
    assert len(slots) and (found.lattice.part_token[first + slots] >= found.lattice.spoken).all()
    for slot in slots:
        model = poutine.condition(found.model(1, None), {"candidate_0/predicate": torch.tensor([1])})
        role = {f"candidate_0/role_{slot}": torch.tensor([int(decoded.roles[first + slot])])}
        chance = np.exp(
            elbo.loss(model, lambda: None) - elbo.loss(poutine.condition(model, role), lambda: None)
        )
        assert decoded.chances[first + slot] == pytest.approx(chance, abs=1e-3)


@pytest.mark.parametrize(
    ("spoken", "expected"), [(0.6, [0, NO_ROLE, 1]), (0.45, [NO_ROLE, 0, 1])], ids=["kept", "outweighed"]
)
def test_a_role_goes_to_memory_if_it_is_likelier_there(spoken, expected):
    odds = np.float32([[spoken, 0.1, 0], [0.3, 0.2, 0], [0.25, 0.5, 0]])
    roles = np.int8([0, NO_ROLE, NO_ROLE])
    _fill(odds, 1, True, roles, np.zeros(3), np.zeros(2))
    assert roles.tolist() == expected


@pytest.mark.parametrize("maximise", [False, True])
def test_the_recursion_is_the_sum_or_maximum_over_listed_matchings(maximise):
    rng, total, shares = (
        np.random.default_rng(0),
        *(numba.njit(own) for own in (matching.total, matching.shares)),
    )
    for rows, columns in product(range(5), range(6)):
        # What lies past the columns in use is left from other problems, and must not count.
        weights, table = np.full((rows, 5), np.nan), np.full((rows + 1, 32), np.nan)
        weights[:, :columns] = rng.random((rows, columns)) * (rng.random((rows, columns)) < 0.8)
        table[rows, : 2**columns] = final = rng.random(2**columns)
        listed = {
            taken: prod(weights[row, at] for row, at in enumerate(taken) if at is not None)
            * final[sum(1 << at for at in taken if at is not None)]
            for taken in set(permutations([*range(columns), *[None] * rows], rows))
        }
        listed = dict([max(listed.items(), key=lambda item: item[1])]) if maximise else listed
        expected = sum(listed.values())
        assert total(weights, rows, columns, table, maximise) == pytest.approx(expected)
        shares(weights, rows, columns, table, np.full((2, 32), np.nan), maximise)
        for row, column in product(range(rows), range(columns)):
            share = sum(weight for taken, weight in listed.items() if taken[row] == column) / expected
            assert weights[row, column] == pytest.approx(share)


def test_the_scenes_probabilities_sum_to_one():
    """Over every scene that "she likes me" could have, if only its verb can be a predicate."""
    found = case(
        sentences=SENTENCES[:1], settings=SceneSettings(3), candidate=lambda token: token.word == "likes"
    )

    def chance(*events):
        scene = {
            "event_start": np.array([0, len(events)]),
            "labels": np.array(events, np.int8).ravel(),
        }
        return np.exp(pointwise(found.lattice._replace(**scene), np.array([0]), found.u, found.w, found.q)[0])

    assert chance() + sum(map(chance, product(range(3), repeat=3))) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("discourse", [{}, IN_DISCOURSE])
def test_the_posteriors_likelihood_is_the_learners(discourse):
    found = case(standing=[near_agents], **discourse)
    rows, fit = np.arange(len(found.scenes.sentences)), (found.u, found.w, found.q)
    whole = EventLikelihood(found.lattice, np.arange(len(found.w)), rows, *fit, np.zeros(len(rows)))
    values, gradient = whole.evaluate(found.w.copy())
    exact = [found.by_pyro(row) for row in rows]
    assert values == pytest.approx([value for value, *_ in exact], abs=1e-3)
    assert gradient == pytest.approx(sum(w for *_, w in exact)[whole.features], abs=2e-2)


def test_held_out_scores_give_each_folds_likelihood_without_feedback():
    found, bare = case(standing=[near_agents], feedback=[pairs]), case(standing=[near_agents])
    rows, focus = np.arange(len(SENTENCES)), np.array([0, 0, 1, 1], bool)
    folds = [
        Fold(rows % 2 == at, found.lattice.standing, scale * found.u, scale * found.w, found.q)
        for at, scale in enumerate([0.5, -1.0])
    ]
    model = held_out_likelihood(found.lattice, rows, folds, focus)
    free = found.w[model.features]
    for fold in folds:
        bare.u, bare.w = fold.u, fold.w.copy()
        bare.w[model.features] = free
        exact = [bare.by_pyro(row)[0] for row in rows[fold.held_out]]
        assert model.evaluate(free)[0][fold.held_out] == pytest.approx(exact, abs=1e-3)
    chance = found.scenes.by_chance()
    mixed, start = WithLapses(model.pruned(free), chance), np.append(free, -3.0)
    expected = np.logaddexp(model.evaluate(free)[0], chance - 3) - np.logaddexp(0, -3)
    assert mixed.evaluate(start)[0] == pytest.approx(expected, abs=1e-4)
    for step in (np.random.default_rng(0).normal(0, 1e-2, start.shape), 1e-2 * (start == -3)):
        slope = (mixed.evaluate(start + step)[0] - mixed.evaluate(start - step)[0]).sum() / 2
        assert slope == pytest.approx(mixed.evaluate(start)[1] @ step, rel=2e-2)


@pytest.mark.parametrize("variant", ["supersets", "standing", "once"])
@pytest.mark.parametrize("view", ["set", "superset"])
def test_scenes_are_drawn_with_the_programs_probabilities(variant, view):
    """Each possible scene of one event, and the empty one, against Pyro's enumeration."""
    draws, words = 40_000, "she likes me"
    shown = [
        roles
        for size in ((0, 1, 2) if view == "set" else (2,))
        for roles in combinations_with_replacement(LABELS, size)
    ]
    possible = [sentence(words), *(sentence(words, (1, *((role, 0) for role in roles))) for roles in shown)]
    found = case(view, settings=SceneSettings(2), sentences=possible, **VARIANTS[variant])
    found.w[:, :3] += 0.3
    copies = case(view, settings=SceneSettings(2), sentences=possible[1:2] * 500, **VARIANTS[variant])
    rng, fit = np.random.default_rng(0), (found.u, found.w, found.q)
    drawn = [draw_scenes(copies.lattice, copies.scenes, fit, rng) for _ in range(draws // 500)]
    events, labels = (
        np.concatenate([getattr(each, name) for each in drawn]) for name in ("events", "labels")
    )
    counts = SceneCounts.of(found.scenes)
    for row, own in enumerate(counts.labels):
        # The program gives the probability of one order of the labels.
        chance = np.exp(found.by_pyro(row)[0]) * factorial(own.sum()) / prod(map(factorial, own))
        share = ((events == counts.events[row]) & (labels == own).all(1)).mean()
        assert share == pytest.approx(chance, abs=4 * np.sqrt(chance / draws))


def coupled(reading):
    agents = sum(argument.has_role("A0", "A1") for argument in reading.arguments)
    pyro.factor("square", 0.5 * torch.as_tensor(agents) ** 2)


def forced(reading):
    for slot, argument in enumerate(reading.arguments):
        require(f"some_{slot}", argument.present)


@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        ({"feedback": [coupled]}, "constraint 'coupled' .* cannot couple"),
        ({"standing": [pairs]}, "depends on the number of arguments"),
        ({"feedback": [forced]}, "rules out a word's having no role"),
        ({"standing": [early(near_agents)]}, "is early"),
        ({"standing": [lambda reading: reading.arguments[0]]}, "no first or second argument"),
        (
            {"standing": [lambda reading: pyro.factor("x", torch.rand(reading.sentence.shape))]},
            "random numbers",
        ),
    ],
)
def test_what_the_fast_code_cannot_fit_is_refused(pieces, message):
    with pytest.raises(LsrlError, match=message):
        found = case(**pieces)
        check_events(found.program, found.design, found.compiled, True)


@pytest.mark.parametrize(
    ("place", "edit", "message"),
    [
        (distributions.Scene, "log_prob", "site 'scene'"),
        (distributions.RoleOrNone, "log_prob", "sum of its features"),
        (distributions.IsPredicate, "log_prob", "sum of its features"),
    ],
)
def test_an_edited_distribution_is_refused(place, edit, message, monkeypatch):
    found, usual = case(), getattr(place, edit)
    monkeypatch.setattr(place, edit, lambda self, value: 1.1 * usual(self, value))
    with pytest.raises(LsrlError, match=message):
        check_events(found.program, found.design, found.compiled, True)
