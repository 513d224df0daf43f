"""The collapsed score against the Pyro program, and the search against listing every partition."""

import math
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pyro
import pyro.distributions as dist
import pytest
import torch
from pyro import poutine

from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.model_check import induction_sites
from lsrl_ppl.inference.induction import kernel
from lsrl_ppl.inference.induction.search import SearchSpace, agree, improve_similarity, search
from lsrl_ppl.inference.induction.sites import read_priors, read_weight
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.induction.crosslingual import Crosslingual, agreement
from lsrl_ppl.models.induction.keys import Key
from lsrl_ppl.models.induction.observations import Observations, VerbPair
from lsrl_ppl.models.induction.program import Induction
from lsrl_ppl.models.induction.restaurant import ChineseRestaurant

STOCK = Induction()
PROGRAMS = {
    "coupled": STOCK,
    "factored": Induction(coupled=False),
    "as printed": Induction(
        coupled=False,
        partition_prior=lambda similarity: pyro.sample("b", ChineseRestaurant(0.5, similarity)),
        presence_prior=lambda: 0.4,
        repeat_prior=lambda: 0.1,
        key_prior=lambda keys: torch.full((keys,), 1 / keys),
        filler_prior=lambda name, base: pyro.sample("theta", dist.Dirichlet(3 * base)),
    ),
}


def corpus(seed, keys=5, verbs=("give",), occurrences=14):
    rng = np.random.default_rng(seed)
    occurrence = np.repeat(np.arange(occurrences), rng.integers(1, 4, occurrences))
    key = rng.permutation(len(occurrence)) % keys
    names = [Key(f"relation{each % 3}", "on" * (each // 3)) for each in key]
    fillers = {
        name: [str(each % 2 + rng.integers(size)) for each in key] for name, size in (("a", 4), ("b", 2))
    }
    return Observations.of(
        [verbs[each % len(verbs)] for each in range(occurrences)], occurrence, names, fillers
    )


def partitions(keys):
    found = [[0]]
    for _ in range(keys - 1):
        found = [[*each, role] for each in found for role in range(max(each) + 2)]
    return [np.array(each) for each in found]


def log_joint(run, values):
    """The program's log joint at these values, with its Beta and Dirichlet sites summed out.

    By Bayes' rule, p(data) = p(data, θ) / p(θ | data) at any θ. The posterior comes from the trace alone.
    """

    class Fixed(poutine.messenger.Messenger):
        def _pyro_sample(self, msg):
            if msg["value"] is None and not poutine.util.site_is_subsample(msg):
                given = [value for prefix, value in values.items() if msg["name"].startswith(prefix)]
                msg["value"] = torch.as_tensor(given[0]) if given else msg["fn"].mean.double()

    with Fixed():
        trace = poutine.trace(run).get_trace()
    total = trace.log_prob_sum(lambda name, site: "similarity_prior" not in name)
    for name, site in trace.nodes.items():
        if not isinstance(site.get("fn"), dist.Beta | dist.Dirichlet):
            continue
        scope, piece, _ = name.rsplit("/", 2)
        child = {"presence": "present", "repeat": "repeats", "key": "keys", "filler": "fillers"}[piece[:-6]]
        seen, prior = trace.nodes[f"{scope}/{child}"]["value"], site["fn"]
        if isinstance(prior, dist.Beta):
            tails = len(seen) - (seen.sum() if child == "present" else 0)
            posterior = dist.Beta(prior.concentration1 + seen.sum(), prior.concentration0 + tails)
        else:
            posterior = dist.Dirichlet(prior.concentration + seen.bincount(minlength=len(site["value"])))
        total -= posterior.log_prob(site["value"])
    return float(total)


@pytest.fixture(autouse=True)
def double_precision():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_collapsed_score_is_the_programs(name):
    data = corpus(0, keys=4, verbs=("give", "take"))
    space = SearchSpace(data, read_priors(PROGRAMS[name], data))
    similarity = space.priors.similarity
    for verb in (0, 1):
        for partition in partitions(data.size(verb)):
            values = {"similarity_prior": similarity, f"verb{verb}/partition_prior": partition}
            fast = kernel.objective(space.verb(verb, similarity), space.settings, partition)
            assert fast == pytest.approx(log_joint(partial(PROGRAMS[name], data, [verb]), values), abs=1e-6)


@pytest.mark.parametrize("penalty", [0.0, 1.5])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_search_ends_at_a_peak_and_nearly_always_the_highest(name, penalty):
    everything, best = partitions(5), 0
    for seed in range(20):
        data = corpus(seed)
        space = SearchSpace(data, read_priors(PROGRAMS[name], data))
        aligned = np.random.default_rng(seed).poisson(0.7, (5, 3 if penalty else 0)).astype(float)
        verb = space.verb(0, space.priors.similarity, aligned)
        score = partial(kernel.objective, verb, space.settings._replace(penalty=penalty))
        found = data.singletons.copy()
        kernel.climb(verb, space.settings._replace(penalty=penalty), found)
        moves = [np.where(np.arange(5) == key, role, found) for key in range(5) for role in range(5)]
        merges = [np.where(found == one, other, found) for one in range(5) for other in range(5)]
        assert score(found) >= max(map(score, moves + merges)) - 1e-6
        best += score(found) >= max(map(score, everything)) - 1e-6
    assert best >= 16


def test_the_restaurant_sums_to_one_and_samples_what_it_scores():
    torch.manual_seed(0)
    restaurant = ChineseRestaurant(0.7, torch.rand(4, 4) * 2)
    everything = partitions(4)
    chances = restaurant.log_prob(torch.as_tensor(np.stack(everything))).exp()
    drawn = Counter(tuple(row.unique(return_inverse=True)[1].tolist()) for row in restaurant.sample((5000,)))
    assert float(chances.sum()) == pytest.approx(1)
    assert [drawn[tuple(each)] / 5000 for each in everything] == pytest.approx(chances.tolist(), abs=0.02)


def test_equal_similarities_give_the_ordinary_restaurant():
    chance = ChineseRestaurant(2.0, torch.ones(4, 4)).log_prob(torch.tensor([0, 1, 0, 0])).exp()
    assert float(chance) == pytest.approx(2**2 * math.factorial(2) / (2 * 3 * 4 * 5))


def test_similarities_converge_to_where_the_programs_gradient_vanishes():
    data = corpus(1, verbs=("give", "take", "see"), occurrences=24)
    space = SearchSpace(data, read_priors(STOCK, data))
    partition, similarity = data.singletons % 2, space.priors.similarity
    for _ in range(300):
        similarity = improve_similarity(space, partition, similarity)
    assert not np.allclose(similarity, space.priors.similarity, rtol=0.1)
    values = {"similarity_prior/similarity": torch.tensor(similarity, requires_grad=True)}
    for verb in range(3):
        values[f"verb{verb}/partition_prior/partition"] = torch.as_tensor(partition[data.slots(verb)])
    trace = poutine.trace(poutine.condition(STOCK, values)).get_trace(data, range(3))
    trace.log_prob_sum(lambda name, site: name in values).backward()
    assert values["similarity_prior/similarity"].grad.abs().max() < 1e-6


def test_agreement_is_the_slides_penalty_in_both_directions():
    assert agreement(np.array([[0.0, 5], [2, 0]])) == 0
    assert agreement(np.array([[3.0, 1], [0, 2]])) == pytest.approx(4 * math.log(3 / 4) + 3 * math.log(2 / 3))


@pytest.mark.parametrize("seed", range(4))
def test_the_direction_kept_is_the_best_under_the_crosslingual_program(seed):
    model = replace(PROGRAMS["factored"], agreement_weight=3.0)
    languages = corpus(seed, keys=3), corpus(seed + 10, keys=3)
    pair = VerbPair((0, 0), np.random.default_rng(seed).poisson(1.5, (3, 3)).astype(float))
    spaces = [SearchSpace(data, read_priors(model, data)) for data in languages]
    alone = [search(space) for space in spaces]
    solutions, leaders = agree(spaces, alone, [pair], read_weight(Crosslingual(model), languages, pair))

    def joint(first, second):
        values = {"first/verb0/partition_prior": first, "second/verb0/partition_prior": second}
        return log_joint(partial(Crosslingual(model), languages, [pair]), values)

    options = [max(joint(alone[0].partition, each) for each in partitions(3))]
    options.append(max(joint(each, alone[1].partition) for each in partitions(3)))
    assert joint(*(solution.partition for solution in solutions)) == pytest.approx(max(options))
    assert options[leaders[0]] == pytest.approx(max(options))


HEADER = """import pyro, torch, pyro.distributions as dist
from lsrl_ppl.models.induction.restaurant import ChineseRestaurant
"""


def test_a_model_files_priors_are_read_from_the_trace():
    source = HEADER + "presence_prior = lambda: pyro.sample('x', dist.Beta(2.0, 3.0))\nagreement_weight = 4\n"
    source += "filler_prior = lambda name, base: pyro.sample('y', dist.Dirichlet(len(name) * base))\n"
    source += "similarity_prior = lambda pairs: 1 + pairs.same_word\n"
    described = {site.name: site.what for site in induction_sites(ModelFile("mine.py", source))}
    assert described["presence_prior"] == "Beta(2, 3)"
    assert described["filler_prior (lemma)"] == "Dirichlet process(5)"
    assert described["filler_prior (kind)"] == "Dirichlet process(4)"
    assert described["similarity_prior"] == "fixed"
    assert described["agreement_weight"].endswith("4")


@pytest.mark.parametrize(
    ("piece", "message"),
    [
        (
            "presence_prior = lambda: pyro.sample('x', dist.Uniform(0, 1))",
            r"line 3.*'x' \(Uniform\).*Beta in",
        ),
        ("presence_prior = lambda: pyro.sample('x', dist.Beta(1, 1)) / 2", "unchanged"),
        ("presence_prior = lambda: pyro.sample('x', dist.Beta(1, pyro.sample('y', dist.Beta(1, 1))))", "'x'"),
        ("presence_prior = lambda: pyro.factor('f', torch.tensor(1.0)) or 0.5", "'f'"),
        ("presence_prior = lambda: pyro.sample('x', dist.Beta(1, 1).mask(False))", "'x'"),
        ("presence_prior = pyro.poutine.scale(lambda: pyro.sample('x', dist.Beta(1, 1)), 2.0)", "scaled"),
        ("presence_prior = lambda: pyro.param('p', torch.tensor(0.5))", "pyro.param"),
        ("presence_prior = lambda: torch.rand(())", "differs between roles"),
        ("presence_prior = lambda: 1.0", "between 0 and 1"),
        ("repeat_prior = lambda: 7.0", "not probabilities"),
        ("repeat_prior = lambda: None", "must return a tensor"),
        ("repeat_prior = lambda role: 0.5", r"must be: function\(\)"),
        ("repeat_prior = lambda: 1 / 0", "line 3: ZeroDivisionError"),
        ("key_prior = lambda n: pyro.sample('x', dist.Dirichlet(torch.arange(n) + 1.0))", "symmetric"),
        (
            "key_prior = lambda n: pyro.sample('x', dist.Dirichlet(torch.ones(n) / n))",
            "differs between roles",
        ),
        ("filler_prior = lambda name, base: base", "must sample from a Dirichlet"),
        (
            "partition_prior = lambda s: pyro.sample('x', ChineseRestaurant(1, s * 2))",
            "similarities unchanged",
        ),
        ("partition_prior = lambda s: pyro.sample('x', ChineseRestaurant(1, s)) * 0", "unchanged"),
        ("partition_prior = lambda s: pyro.sample('x', ChineseRestaurant(-1, s))", "above 0"),
        ("partition_prior = lambda s: torch.arange(len(s))", "must sample from a ChineseRestaurant"),
        ("similarity_prior = lambda p: pyro.sample('x', dist.Gamma(0.5, p.bare + 1).to_event(1))", "above 1"),
        ("argument_key = lambda argument: 3", "must return a string"),
        ("fillers = {}", "fillers must be"),
        ("agreement_weight = 0", "positive"),
    ],
)
def test_what_the_search_cannot_use_is_refused_by_name(piece, message):
    with pytest.raises(LsrlError, match=message):
        induction_sites(ModelFile("mine.py", HEADER + piece))
