"""An edit to role induction's programs changes the search or is refused by name."""

import numpy as np
import pyro
import pyro.distributions as dist
import pytest
import torch
from edits import edit
from test_induction_search import PROGRAMS, corpus

from lsrl_ppl.corpus.treebank_generated import generate_parallel
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.induction.induce import Parallel, induce
from lsrl_ppl.inference.induction.parity import checked_space, checked_weight
from lsrl_ppl.inference.induction.sites import read_priors, read_weight
from lsrl_ppl.models.induction import crosslingual, program
from lsrl_ppl.models.induction.crosslingual import Crosslingual
from lsrl_ppl.models.induction.keys import Key
from lsrl_ppl.models.induction.observations import Observations, VerbPair
from lsrl_ppl.models.induction.program import Induction
from lsrl_ppl.models.induction.restaurant import ChineseRestaurant

DATA = corpus(0, verbs=("give", "take", "see"), occurrences=30)
PAIR = VerbPair((0, 0), np.eye(DATA.size(0)))
VERB = 'scope(prefix=f"verb{verb}")'
END = "return partitions"
FACTOR = 'pyro.factor("agreement", '


def weight():
    return checked_weight(Crosslingual(Induction()), [checked_space(Induction(), DATA)] * 2, [PAIR])


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("keys", [1, 2, 5, 9])
def test_the_check_passes_the_stock_programs(name, keys):
    data, before = corpus(keys, keys, ("give", "take")), torch.get_rng_state()
    pair = VerbPair((0, 1), np.ones((data.size(0), data.size(1))))
    assert (
        checked_weight(Crosslingual(PROGRAMS[name]), [checked_space(PROGRAMS[name], data)] * 2, [pair]) == 1
    )
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("__call__", END, f"pyro.factor('few', -9.0 * partitions[verb].max()); {END}", "factor 'few'"),
        ("__call__", END, f"pyro.sample('z', dist.Normal(0.0, 1.0)); {END}", "site 'z'"),
        (
            "__call__",
            END,
            f"pyro.sample('n', dist.Poisson(1.0), obs=partitions[verb].max()); {END}",
            "site 'n'",
        ),
        ("__call__", VERB, f"{VERB}, pyro.poutine.scale(scale=2.0)", "'partition'.*scaled"),
        ("__call__", VERB, f"{VERB}, pyro.poutine.scale(scale=1 + (data.verbs[verb] == 'go'))", "data.verbs"),
        ("__call__", 'pyro.deterministic("similarities", similarity)', "pass", "'similarities' is missing"),
        (
            "_role",
            '_observe("fillers"',
            'pyro.poutine.scale(_observe, 0.5)("fillers"',
            "view0/fillers' .* scaled",
        ),
        ("_role", '_observe("keys"', 'pyro.poutine.mask(_observe, False)("keys"', "role0/keys' .* masked"),
        ("_role", '_observe("repeats"', 'print("repeats"', "role0/repeats' is missing"),
        ("_role", "dist.Geometric", "dist.Poisson", "role0/repeats' must be an observed Geometric"),
        ("_role", "Categorical(preference)", "Categorical(preference**0.5)", "filler_prior .* unchanged"),
        (
            "_role",
            '"presence_prior", ())',
            '"presence_prior", ()).clamp(0.2, 0.8)',
            "presence_prior .* unchanged",
        ),
    ],
)
def test_a_site_that_the_search_does_not_consume_is_refused(monkeypatch, name, old, new, message):
    edit(monkeypatch, Induction, name, old, new)
    with pytest.raises(LsrlError, match=message):
        checked_space(Induction(), DATA)


@pytest.mark.parametrize(
    ("owner", "name", "old", "new"),
    [
        (Induction, "_role", "times - 1", "times"),
        (Induction, "_role", "view.values[arguments]", "view.values[arguments[:2]]"),
        (Induction, "_role", "torch.arange(data.occurrences[verb])", "torch.arange(len(times))"),
        (ChineseRestaurant, "log_prob", ".log().sum(-1)", ".log().sum(-1) / 2"),
    ],
)
def test_an_edit_that_only_the_objective_shows(monkeypatch, owner, name, old, new):
    edit(monkeypatch, owner, name, old, new)
    assert read_priors(Induction(), DATA).concentration == 50
    with pytest.raises(LsrlError, match=r"gives the verb '\w+' a log joint of"):
        checked_space(Induction(), DATA)


def test_a_prior_that_depends_on_another_site_is_refused():
    drawn = {}

    def similarity_prior(pairs):
        drawn["value"] = pyro.sample("s", dist.Gamma(2.0, torch.ones(len(pairs))).to_event(1))
        return drawn["value"]

    def presence_prior():
        return pyro.sample("p", dist.Beta(drawn["value"].mean(), 1.0))

    with pytest.raises(LsrlError, match="presence_prior differs .* another site"):
        checked_space(Induction(similarity_prior=similarity_prior, presence_prior=presence_prior), DATA)


@pytest.mark.parametrize(
    "piece",
    [
        {"partition_prior": lambda s: pyro.sample("b", ChineseRestaurant(1.0 + (len(s) == 9), s))},
        {"key_prior": lambda n: pyro.sample("k", dist.Dirichlet(torch.ones(n) + (n == 11)))},
    ],
)
def test_a_prior_that_differs_for_one_size_is_refused(piece):
    sizes = np.arange(1, 13)
    keys = [Key(f"relation{key}") for size in sizes for key in range(size)]
    data = Observations.of(
        list("abcdefghijkl"), np.repeat(sizes - 1, sizes), keys, {"word": ["it"] * len(keys)}
    )
    with pytest.raises(LsrlError, match=f"{next(iter(piece))} differs between roles or verbs"):
        checked_space(Induction(**piece), data)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (FACTOR, f"pyro.factor('more', torch.tensor(1.0)); {FACTOR}", "factor 'more'"),
        (FACTOR, 'pyro.factor("mine", ', "'agreement' is missing"),
        (FACTOR, 'pyro.poutine.mask(pyro.factor, False)("agreement", ', "'agreement' .* no mask"),
        ("self.model(languages[1]", "pyro.poutine.scale(self.model, 0.5)(languages[1]", "scaled"),
        (
            "self.model(languages[1]",
            "Induction(repeat_prior=lambda: 0.5)(languages[1]",
            "repeat_prior differs",
        ),
    ],
)
def test_an_edit_to_the_crosslingual_program_is_refused(monkeypatch, old, new, message):
    edit(monkeypatch, Crosslingual, "__call__", old, new)
    with pytest.raises(LsrlError, match=message):
        weight()


@pytest.mark.parametrize(
    ("old", "new"),
    [("(counts, counts.T)", "(counts,)"), ("return total", "return 0.0"), ("np.log(", "np.log2(")],
)
def test_a_replaced_penalty_shows_only_in_the_objective(monkeypatch, old, new):
    edit(monkeypatch, crosslingual, "agreement", old, new)
    assert read_weight(Crosslingual(Induction()), (DATA, DATA), PAIR) == 1
    with pytest.raises(LsrlError, match="factor 'agreement' is not the penalty"):
        weight()


def test_a_scale_on_the_penalty_is_its_weight(monkeypatch):
    edit(monkeypatch, Crosslingual, "__call__", FACTOR, 'pyro.poutine.scale(pyro.factor, 3.0)("agreement", ')
    assert weight() == 3


def test_induce_runs_both_checks(monkeypatch, tmp_path):
    files = generate_parallel(20).write(tmp_path)
    edit(monkeypatch, crosslingual, "agreement", "return total", "return 2 * total")
    with pytest.raises(LsrlError, match="factor 'agreement'"):
        induce(parallel=Parallel(*files[:3]))
    edit(monkeypatch, program.Induction, "_role", "times - 1", "times")
    with pytest.raises(LsrlError, match="log joint"):
        induce(files[0])
