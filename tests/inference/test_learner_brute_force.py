"""The learners against every reading of the raw words.

Pyro's enumeration runs over the same `Space` as the fast code, so it would share a fault there. This
reference lists readings and names their features by itself.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, product
from zlib import crc32

import numba
import numpy as np
import pytest
import torch
from learner_cases import TAGS, case, sentence_of

from lsrl_ppl.corpus.roles import CHAPTER_LABELS, Roles
from lsrl_ppl.inference.learner.algorithms import LEARNERS
from lsrl_ppl.inference.learner.chain import ChainSearch
from lsrl_ppl.inference.learner.decode import decode
from lsrl_ppl.inference.learner.enumerate import Enumeration
from lsrl_ppl.inference.learner.lattice import compile_program
from lsrl_ppl.inference.learner.marginal import marginal_steps
from lsrl_ppl.inference.learner.parity import check_learner
from lsrl_ppl.inference.learner.perceptron import best_reading
from lsrl_ppl.inference.learner.scoring import score_structures, work_for
from lsrl_ppl.inference.learner.summed import pointwise
from lsrl_ppl.models.learner import constraints, feedback
from lsrl_ppl.models.learner.design import Parameters

best_reading_of = numba.njit(best_reading)

LINES = (
    "the dog/A0 sleeps/V .",
    "she/A0 gave/V the dog/A2 the yellow flowers/A1 .",
    "the cat/A0 likes/V me/A1",
    "she/A0 likes/V the dog food/A1 .",
)
STATES = sorted({*TAGS.values(), "PRP"})


# These two features read the attributes of a part that the chapter's do not.
def marker(part):
    return part.marker


def place(part):
    return part.rank, part.count


class Words:
    def __init__(self, line):
        self.words = sentence_of(line).words
        self.content = [at for at, word in enumerate(self.words) if word not in ("the", ".")]
        self.nouns = [at for at, word in enumerate(self.words) if word not in TAGS]

    def __getitem__(self, at):
        return self.words[at] if 0 <= at < len(self.words) else "<edge>"

    def window(self, name, at):
        for suffix, word in (("", self[at]), ("_previous", self[at - 1]), ("_next", self[at + 1])):
            yield f"{name}{suffix}={word}"
            yield f"{name}{suffix}_state={-1 if word == '<edge>' else STATES.index(TAGS.get(word, 'PRP'))}"

    def structure_features(self, verb, arguments):
        yield from self.window("verb", verb)
        yield f"verb_count={self[verb]}&{len(arguments)}"
        yield from (f"verb_suffix{length}={self[verb][-length:]}" for length in (1, 2, 3))
        for rank, at in enumerate(arguments, 1):
            yield from self.window("noun", at)
            yield from (f"noun_verb={self[verb]}", f"noun_pattern={rank} of {len(arguments)}")

    def role_features(self, verb, arguments, at):
        rank, side = arguments.index(at) + 1, "before" if at < verb else "after"
        pattern = f"{rank} of {len(arguments)}"
        yield from (f"word={self[at]}", f"previous={self[at - 1]}", f"next={self[at + 1]}")
        yield from (f"verb={self[verb]}", f"noun_pattern={pattern}", f"verb_position={side}")
        yield from (f"verb_and_pattern={self[verb]}&{pattern}", f"verb_and_position={self[verb]}&{side}")
        yield from (f"marker={self.marker(verb, at)}", f"place={rank}&{len(arguments)}")

    def marker(self, verb, argument):
        for at in reversed(range(argument)):
            if at == verb or (at in self.nouns and at + 1 not in self.nouns):
                break
            if at not in self.content:
                return self[at]
        return "<edge>"

    def disagreement(self, arguments):
        chances = {at: 0.9 if at in self.nouns else 0.2 for at in self.content}
        return sum(1 - chance if at in arguments else chance for at, chance in chances.items())


@cache
def weight(name, *shape):
    return np.random.default_rng(crc32(f"{name}{shape}".encode())).normal(0, 0.3, shape).astype(np.float32)


@cache
def labelings(roles, count):
    """Each labeling [labelings, count], and how often it uses each role [labelings, roles]."""
    table = np.array(list(product(range(roles), repeat=count)))
    return table, (table[..., None] == np.arange(roles)).sum(1, dtype=np.int8)


@dataclass(frozen=True)
class Setting:
    roles: int
    most: int
    standing: bool
    normalised: bool = True

    def build(self):
        names = (*CHAPTER_LABELS, *(f"role{number}" for number in range(45)))[: self.roles]
        roles = Roles(names, tuple(zip(names, names, strict=True)))
        found = case(
            lines=LINES,
            roles=roles,
            normalised=self.normalised,
            max_arguments=self.most,
            role_features=(marker, place),
            feedback=(feedback.label_superset, constraints.hmm_nouns_as_evidence()),
            standing=(constraints.no_role_twice(names[:2]), constraints.agent_first()) * self.standing,
        )
        u = np.array([weight(name) for name in found.design.names.structure])
        w = np.array([weight(name, self.roles) for name in found.design.names.role])
        return replace(found, parameters=Parameters(u, w))

    def readings(self, line, superset=None, u=None, w=None):
        """{(verb, arguments): each labeling's score}. `u` and `w` gather the weights used, by name."""
        words, u, w = Words(line), {} if u is None else u, {} if w is None else w

        def total(weights, names, *shape):
            names = list(names)
            for name in set(names) - set(weights):
                weights[name] = torch.tensor(weight(name, *shape), dtype=torch.float64, requires_grad=True)
            return torch.stack([weights[name] for name in names]).sum(0)

        structures = [
            (verb, arguments)
            for verb, count in product(words.content, range(1, self.most + 1))
            for arguments in combinations([at for at in words.content if at != verb], count)
        ]
        scores = {}
        for verb, arguments in structures:
            table, uses = labelings(self.roles, len(arguments))
            score, factors = total(u, words.structure_features(verb, arguments)), np.zeros(len(table))
            for slot, at in enumerate(arguments):
                by_role = total(w, words.role_features(verb, arguments, at), self.roles)
                score = score + (by_role.log_softmax(0) if self.normalised else by_role)[table[:, slot]]
            if self.standing:
                factors += (table[:, 0] == 0) & (len(arguments) > 1)
                factors[(uses[:, :2] > 1).any(1)] = -np.inf
            if superset is not None:
                factors -= words.disagreement(arguments)
                factors[(uses > superset.numpy()).any(1)] = -np.inf
            scores[verb, arguments] = score + torch.from_numpy(factors)
        return scores

    def best(self, readings):
        verb, arguments = max(readings, key=lambda structure: readings[structure].max())
        roles = labelings(self.roles, len(arguments))[0][readings[verb, arguments].argmax()]
        return verb, list(arguments), roles.tolist()


def log_z(readings):
    return torch.cat(list(readings.values())).logsumexp(0)


def positions(space):
    """The position in its sentence of each candidate, and of each argument part's verb and argument."""
    position = space.candidates - space.heard.text.offsets[space.heard.sentence_of[space.candidates]]
    return position, position[space.part_table[0]], position[space.part_table[1]]


def search_of(found):
    space = found.design.space
    if not found.program.standing:
        return ChainSearch(space)
    return Enumeration(compile_program(found.program, found.design, None).lattice, space)


SETTINGS = pytest.mark.parametrize(
    "setting",
    [
        Setting(*sizes, standing)
        for sizes in ((1, 4), (3, 4), (3, 3), (19, 4), (64, 2))
        for standing in (False, True)
    ],
    ids=lambda setting: f"{setting.roles} roles, {setting.most} arguments{', standing' * setting.standing}",
)


@SETTINGS
def test_likelihood_and_gradient(setting):
    found = setting.build()
    compiled, names = compile_program(found.program, found.design, found.scenes), found.design.names
    check_learner(found.program, found.design, found.scenes, compiled, probabilistic=True)
    lattice, start = compiled.lattice, (found.parameters.u, found.parameters.w)
    values = pointwise(lattice, found.parameters)
    for sentence, line in enumerate(LINES):
        used = {}, {}
        value = log_z(setting.readings(line, found.scenes.superset[sentence], *used))
        value = value - log_z(setting.readings(line, None, *used))
        value.backward()
        assert values[sentence] == pytest.approx(value.item(), abs=1e-3)
        moved = [weights.copy() for weights in start]
        marginal_steps(
            lattice, np.array([sentence]), *start, tuple(moved), *map(np.ones_like, start), work_for(lattice)
        )
        for before, after, rows, own in zip(start, moved, (names.structure, names.role), used, strict=True):
            gradient = np.zeros_like(before)
            gradient[[rows[name] for name in own]] = [each.grad.numpy() for each in own.values()]
            np.testing.assert_allclose(after - before, gradient, atol=1e-3)


@SETTINGS
@torch.no_grad()
def test_best_reading_with_feedback_and_without(setting):
    setting = replace(setting, normalised=False)
    found = setting.build()
    space, (u, w) = found.design.space, vars(found.parameters).values()
    lattice = compile_program(found.program, found.design, found.scenes).lattice
    decoded = decode(search_of(found), found.design, LEARNERS["purely-latent"], found.parameters, 0)
    (position, _, argument), work = positions(space), work_for(lattice)
    for sentence, line in enumerate(LINES):
        first, last = space.candidate_start[sentence : sentence + 2]
        score_structures(lattice, sentence, u, work)
        structure, labeling = best_reading_of(lattice, sentence, w, work, np.random.default_rng(0))
        predicate, parts = lattice.parts[structure, 0], lattice.parts[structure, 1:]
        assert setting.best(setting.readings(line, found.scenes.superset[sentence])) == (
            position[first + predicate // 4],
            argument[space.part_start[sentence] + parts[parts >= 0]].tolist(),
            lattice.labelings[labeling, parts >= 0].tolist(),
        )
        best = first + decoded.scores[first:last].argmax()
        parts = decoded.parts[best]
        assert setting.best(setting.readings(line)) == (
            position[best],
            argument[parts[parts >= 0]].tolist(),
            decoded.roles[best, parts >= 0].tolist(),
        )


@SETTINGS
@torch.no_grad()
def test_decoding_marginals(setting):
    found = setting.build()
    space = found.design.space
    decoded = decode(search_of(found), found.design, LEARNERS["marginal"], found.parameters, 0)
    position, verb_of, argument = positions(space)
    for sentence, line in enumerate(LINES):
        readings, verbs, roles = setting.readings(line), defaultdict(float), defaultdict(float)
        total = log_z(readings)
        for (verb, arguments), scores in readings.items():
            chances = (scores - total).exp().numpy()
            verbs[verb] += chances.sum()
            for at, labels in zip(arguments, labelings(setting.roles, len(arguments))[0].T, strict=True):
                roles[verb, at] += np.bincount(labels, chances)
        own = range(*space.candidate_start[sentence : sentence + 2])
        assert dict(zip(position[own], decoded.probability[own], strict=True)) == pytest.approx(
            verbs, abs=1e-4
        )
        for candidate in own:
            verb, filled = position[candidate], decoded.parts[candidate] >= 0
            parts, labels = decoded.parts[candidate, filled], decoded.roles[candidate, filled]
            assert set(verb_of[parts]) == {verb}
            exact = [
                roles[verb, at][label] / verbs[verb]
                for at, label in zip(argument[parts], labels, strict=True)
            ]
            np.testing.assert_allclose(decoded.chances[candidate, filled], exact, atol=1e-4)
