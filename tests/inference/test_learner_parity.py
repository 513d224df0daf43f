"""The fast paths against Pyro's enumeration of the same program."""

from dataclasses import replace
from itertools import product

import numba
import numpy as np
import pyro
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from learner_cases import LINES, case

from lsrl_ppl.corpus.roles import CHAPTER_ROLES
from lsrl_ppl.inference.learner.algorithms import LEARNERS
from lsrl_ppl.inference.learner.chain import ChainSearch
from lsrl_ppl.inference.learner.decode import decode, part_scores
from lsrl_ppl.inference.learner.enumerate import Enumeration
from lsrl_ppl.inference.learner.labelings import best_labeling, room_to_search
from lsrl_ppl.inference.learner.lattice import compile_program
from lsrl_ppl.inference.learner.marginal import marginal_steps
from lsrl_ppl.inference.learner.merged import RoleLikelihood
from lsrl_ppl.inference.learner.perceptron import MARGIN, best_reading, perceptron_steps
from lsrl_ppl.inference.learner.scoring import score_structures, work_for
from lsrl_ppl.inference.learner.summed import pointwise
from lsrl_ppl.models.learner import constraints, feedback
from lsrl_ppl.models.learner.conditions import CONDITIONS
from lsrl_ppl.models.learner.design import Parameters

best_reading_of = numba.njit(best_reading)

TRAINED = [name for name, condition in CONDITIONS.items() if condition.feedback]
FOUR_ARGUMENTS = ("she/A0 gave/V me/A2 flowers/A1 dog/AM-LOC .",)


def compiled(found, scenes=True):
    return compile_program(found.program, found.design, found.scenes if scenes else None).lattice


def fast_map(found, lattice, sentence):
    work = work_for(lattice)
    score_structures(lattice, sentence, found.parameters.u, work)
    structure, labeling = best_reading_of(
        lattice, sentence, found.parameters.w, work, np.random.default_rng(0)
    )
    parts = lattice.parts[structure]
    return parts.tolist(), lattice.labelings[labeling, : (parts[1:] >= 0).sum()].tolist()


def assert_same_likelihood(found):
    lattice = compiled(found)
    values = pointwise(lattice, found.parameters)
    assert np.isfinite(values).any()
    for sentence in np.flatnonzero(np.isfinite(values)):
        value, u_gradient, w_gradient = found.log_likelihood(sentence)
        u, w = found.parameters.u.copy(), found.parameters.w.copy()
        marginal_steps(
            lattice, np.array([sentence]), u, w, (u, w), np.ones_like(u), np.ones_like(w), work_for(lattice)
        )
        assert values[sentence] == pytest.approx(value, abs=1e-3)
        np.testing.assert_allclose(u - found.parameters.u, u_gradient, atol=1e-3)
        np.testing.assert_allclose(w - found.parameters.w, w_gradient, atol=1e-3)
    return values


def assert_same_map(found):
    lattice = compiled(found)
    usable = np.flatnonzero(np.diff(lattice.labeling_start[lattice.structure_start]))
    assert len(usable)
    for sentence in usable:
        assert fast_map(found, lattice, sentence) == found.map(sentence, found.scenes)


def random_constraints(seed):
    """A soft and a hard factor of each fast kind, with tables of random numbers."""
    generator = torch.Generator().manual_seed(seed)
    on_structure, on_role = torch.randn(8, 5, generator=generator), torch.randn(4, 8, 20, generator=generator)
    on_pair = torch.randn(20, 20, 5, generator=generator)

    def structure(reading):
        values = on_structure[reading.predicate.position, reading.count]
        pyro.factor("soft", values)
        constraints.require("hard", values > -1.3)

    def role(reading):
        for slot, argument in enumerate(reading.arguments):
            values = on_role[slot][argument.position, argument.role] * (1 + reading.predicate.is_noun)
            pyro.factor(f"soft_{slot}", values)
            constraints.require(f"hard_{slot}", (values > -1.8) | ~argument.present)

    def pair(reading):
        values = on_pair[reading.arguments[0].role, reading.arguments[1].role, reading.count]
        pyro.factor("soft", values)
        constraints.require("hard", values > -1.3)

    once = constraints.no_role_twice(
        [CHAPTER_ROLES[at] for at in torch.randperm(19, generator=generator)[: 1 + seed % 19]]
    )
    return structure, role, pair, once


def test_she_likes_yellow_flowers_has_28_structures():
    assert case().design.space.structure_counts[0] == 28


def test_full_feedback_leaves_the_two_readings_of_table_3():
    lattice = compiled(case(feedback=CONDITIONS["full"].feedback))
    assert lattice.labeling_start[lattice.structure_start[1]] == 2


@pytest.mark.parametrize("name", TRAINED)
def test_each_condition_has_pyros_map(name):
    condition = CONDITIONS[name]
    assert_same_map(case(normalised=False, feedback=condition.feedback, standing=condition.standing))


@pytest.mark.parametrize("name", TRAINED)
def test_each_condition_has_pyros_likelihood_and_gradient(name):
    condition = CONDITIONS[name]
    assert_same_likelihood(
        case(feedback=condition.feedback, standing=condition.standing, groups=["words", "extended"])
    )


def test_four_arguments_under_a_standing_limit():
    pieces = {"feedback": (feedback.label_superset,), "standing": (constraints.no_repeated_core_role,)}
    assert_same_likelihood(case(lines=FOUR_ARGUMENTS, **pieces))
    assert_same_map(case(lines=FOUR_ARGUMENTS, normalised=False, **pieces))


@settings(max_examples=12)
@given(st.integers(0, 10_000), st.sets(st.sampled_from([0, 1, 3])), st.sets(st.integers(0, 3)))
def test_random_factors_match_pyro(seed, standing, training):
    pieces = random_constraints(seed)
    chosen = {
        "standing": tuple(pieces[at] for at in sorted(standing)),
        "feedback": (feedback.label_superset, *(pieces[at] for at in sorted(training))),
    }
    found = case(seed, **chosen)
    for sentence in np.flatnonzero(~np.isfinite(assert_same_likelihood(found))):
        assert not found.log_z(sentence, found.scenes) > -1e30
    assert_same_map(case(seed, normalised=False, **chosen))


@pytest.mark.parametrize("standing", [(), (0, 1, 3)])
def test_joint_decoding_is_pyros_map(standing):
    found = case(3, normalised=False, standing=tuple(random_constraints(3)[at] for at in standing))
    space = found.design.space
    search = Enumeration(compiled(found, scenes=False), space) if standing else ChainSearch(space)
    decoded = decode(search, found.design, LEARNERS["purely-latent"], found.parameters, 0)
    for sentence in range(len(LINES)):
        first, last = space.candidate_start[sentence : sentence + 2]
        best = first + decoded.scores[first:last].argmax()
        (predicate, *parts), roles = found.map(sentence, None)
        assert best - first == predicate // 4
        assert [part - space.part_start[sentence] for part in decoded.parts[best, : len(roles)]] == parts[
            : len(roles)
        ]
        assert decoded.roles[best, : len(roles)].tolist() == roles


@pytest.mark.parametrize("standing", [(), (0, 1, 3)])
def test_stated_probabilities_are_pyros_marginals(standing):
    found = case(5, standing=tuple(random_constraints(5)[at] for at in standing))
    space = found.design.space
    search = Enumeration(compiled(found, scenes=False), space) if standing else ChainSearch(space)
    decoded = decode(search, found.design, LEARNERS["marginal"], found.parameters, 0)

    def probability(event):
        program = replace(
            found.program, feedback=(lambda reading: constraints.require("event", event(reading)),)
        )
        return (replace(found, program=program).log_z(0, found.scenes) - found.log_z(0, None)).exp().item()

    verb = int(decoded.scores[:4].argmax())
    word, role = space.part_table[1][decoded.parts[verb, 0]], CHAPTER_ROLES[decoded.roles[verb, 0]]
    is_verb = probability(lambda reading: reading.predicate.position == verb)
    both = probability(
        lambda reading: (
            (reading.predicate.position == verb)
            & (sum((a.position == word) & a.has_role(role) for a in reading.arguments) > 0)
        )
    )
    assert decoded.probability[verb] == pytest.approx(is_verb, abs=1e-4)
    assert decoded.chances[verb, 0] == pytest.approx(both / is_verb, abs=1e-4)


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_dynamic_program_equals_enumeration_on_a_long_sentence(learner):
    found = case(lines=[*LINES, "likes/V " + " ".join(f"word{at}" for at in range(11)) + " ."])
    space = found.design.space
    searches = ChainSearch(space), Enumeration(compiled(found, scenes=False), space)
    one, other = (decode(search, found.design, LEARNERS[learner], found.parameters, 0) for search in searches)
    np.testing.assert_allclose(one.scores, other.scores, atol=1e-4)
    scores = part_scores(found.design, found.parameters)
    for fast, slow in zip(*(search.marginals(scores, found.parameters) for search in searches), strict=True):
        np.testing.assert_allclose(fast, slow, atol=1e-4)
    assert (one.parts == other.parts).all()
    assert (one.roles == other.roles)[one.parts >= 0].all()


@given(st.integers(0, 10_000), st.integers(1, 3), st.booleans())
def test_best_labeling_is_brute_force(seed, count, avoiding):
    rng = np.random.default_rng(seed)
    scores, once = rng.normal(size=(4, 19)) + 2 * rng.normal(size=19), np.flatnonzero(rng.random(19) < 0.5)
    avoid = scores.argmax(1).astype(np.int8) if avoiding else np.full(4, -1, np.int8)
    allowed = [
        roles
        for roles in product(range(19), repeat=count)
        if roles != tuple(avoid[:count]) and all(roles.count(role) == 1 or role not in once for role in roles)
    ]
    expected = max(allowed, key=lambda roles: sum(scores[slot, role] for slot, role in enumerate(roles)))
    best = np.zeros(4, np.int8)
    best_labeling(scores, count, once, avoid, best, room_to_search())
    assert tuple(best[:count]) == expected


@pytest.mark.parametrize("seed", range(4))
def test_a_perceptron_step_is_algorithm_2(seed):
    found = case(seed, normalised=False, scale=0.3, feedback=CONDITIONS["superset"].feedback)
    design, (u, w) = found.design, vars(found.parameters).values()
    lattice = compiled(found)
    parts, roles = found.map(0, found.scenes)
    table = lattice.parts[:28].tolist()

    def structure_features(row):
        return np.concatenate(
            [design.predicate[row[0]], *(design.argument[part] for part in row[1:] if part >= 0)]
        )

    def role_features(labeling):
        return design.role[parts[1 : 1 + len(roles)]].numpy(), np.array(labeling)[:, None]

    rival = max(table, key=lambda row: u[structure_features(row)].sum() + MARGIN * (row != parts))
    rival_roles = max(
        product(range(19), repeat=len(roles)),
        key=lambda y: w[role_features(y)].sum() + MARGIN * (list(y) != roles),
    )
    expected = Parameters(u.copy(), w.copy())
    for sign, row, labeling in ((0.5, parts, roles), (-0.5, rival, rival_roles)):
        np.add.at(expected.u, structure_features(row), sign)
        np.add.at(expected.w, role_features(labeling), sign)
    steps = np.full_like(u, 0.5), np.full_like(w, 0.5)
    perceptron_steps(lattice, np.array([0]), u, w, *steps, work_for(lattice), np.random.default_rng(0))
    np.testing.assert_allclose(u, expected.u, atol=1e-5)
    np.testing.assert_allclose(w, expected.w, atol=1e-5)


def test_ties_are_broken_uniformly():
    found = case(normalised=False, scale=0, feedback=CONDITIONS["full"].feedback)
    lattice, rng = compiled(found), np.random.default_rng(0)
    work = work_for(lattice)
    score_structures(lattice, 0, found.parameters.u, work)
    _, counts = np.unique(
        [best_reading_of(lattice, 0, found.parameters.w, work, rng)[0] for _ in range(400)],
        return_counts=True,
    )
    assert len(counts) == 2 and counts.min() > 160


@pytest.mark.parametrize("standing", [(), (0, 1, 3)])
@pytest.mark.parametrize(
    "kept", [("noun_pattern", "verb_position"), ("word", "verb", "noun_pattern", "next")]
)
def test_the_merged_likelihood_is_pyros(standing, kept):
    found = case(
        7,
        feedback=CONDITIONS["superset-hmm-soft"].feedback,
        standing=tuple(random_constraints(7)[at] for at in standing),
    )
    templates = np.array([template.name in kept for template in found.program.templates.role])
    likelihood = RoleLikelihood.of(compiled(found), found.parameters.u, templates, dropped=1e-12)
    found.parameters.w[np.setdiff1d(np.arange(len(found.parameters.w)), likelihood.features)] = 0
    values, gradient = likelihood.evaluate(found.parameters.w[likelihood.features])
    exact = [found.log_likelihood(sentence) for sentence in likelihood.sentences]
    np.testing.assert_allclose(values, [value for value, _, _ in exact], atol=1e-3)
    np.testing.assert_allclose(gradient, sum(w for _, _, w in exact)[likelihood.features], atol=1e-3)
    # Sets of weights that go side by side do not touch each other.
    ws = np.random.default_rng(0).normal(size=(3, *gradient.shape))
    values, gradients = map(np.array, zip(*map(likelihood.evaluate, ws), strict=True))
    totals, together = likelihood.totals(ws)
    for own, alone in ((likelihood.values(ws), values), (totals, values.sum(1)), (together, gradients)):
        np.testing.assert_allclose(own, alone, atol=1e-9)
