"""An edit to the HMM's program changes the fit or is refused by name."""

import pytest
import torch
from edits import edit

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.hmm import fit_hmm
from lsrl_ppl.fitted.hmm.fit import prepare
from lsrl_ppl.fitted.hmm.result import HmmSettings
from lsrl_ppl.inference.hmm import parity
from lsrl_ppl.inference.hmm.fit import fit_em
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.hmm.program import Hmm
from lsrl_ppl.models.hmm.ragged import RaggedHMM

SMALL = "import pyro, torch, pyro.distributions as dist\nstates = 6\n"
PLATE = 'pyro.plate("utterances", corpus_size, subsample=torch.arange(len(batch)))'
EMISSIONS = "emissions = []"


@pytest.fixture
def fitted(small_corpus):
    def fit(method="vb", source=""):
        model = ModelFile("mine.py", SMALL + source)
        return fit_hmm(small_corpus, method=method, model=model, passes=3).estimate.mean.transition

    return fit


@pytest.mark.parametrize("method", ["vb", "em"])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (PLATE, f"{PLATE}, pyro.poutine.mask(mask=torch.arange(len(batch)) > 0)", "'words' cannot be masked"),
        (PLATE, f"{PLATE}, pyro.poutine.scale(scale=torch.arange(len(batch)) + 1.0)", "'words' .* one fixed"),
        (
            "obs=batch",
            "obs=Batch(batch.text.take(torch.zeros(len(batch)).int().numpy()), batch.layout)",
            "unchanged",
        ),
        ("len(batch)), obs", "len(batch)).mask(False), obs", "one RaggedHMM site"),
        (EMISSIONS, f"{EMISSIONS}; pyro.factor('f', (transition > 0.5).sum() * 9.0)", "'f' has no gradient"),
        (EMISSIONS, f"{EMISSIONS}; pyro.sample('k', dist.Bernoulli(0.5))", "'k' is discrete"),
    ],
)
def test_what_no_method_would_see_is_refused(fitted, monkeypatch, method, old, new, message):
    edit(monkeypatch, Hmm, "__call__", old, new)
    with pytest.raises(LsrlError, match=message):
        fitted(method)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            EMISSIONS,
            f"{EMISSIONS}; pyro.factor('sticky', 1e3 * transition.trace())",
            "cannot fit 'transition'",
        ),
        (
            EMISSIONS,
            f"{EMISSIONS}; transition = (transition.log() / 2).softmax(-1)",
            "cannot fit 'transition'",
        ),
        ("self.transition_prior(states)", "torch.ones(states, states) / states", "transition_prior fixes"),
        (PLATE, f"{PLATE}, pyro.poutine.scale(scale=0.01)", "scale on site 'words'"),
    ],
)
def test_an_edit_changes_vb_and_is_refused_by_em(fitted, monkeypatch, old, new, message):
    stock = fitted()
    edit(monkeypatch, Hmm, "__call__", old, new)
    assert not torch.allclose(fitted(), stock, atol=1e-3)
    with pytest.raises(LsrlError, match=message):
        fitted("em")


def test_em_refuses_a_given_program_with_a_hyperprior(small_corpus):
    program = Hmm(**ModelFile.find("learned-concentration").pieces("hmm"))
    data = prepare(small_corpus.text, program, wordlists.function_words(), HmmSettings())
    with pytest.raises(LsrlError, match="cannot fit 'punctuation/concentration'"):
        fit_em(data, 1, 0, program)


@pytest.mark.parametrize("method", ["vb", "em"])
@pytest.mark.parametrize(
    ("owner", "name", "old", "new", "message"),
    [
        (RaggedHMM, "log_prob", "return ", "return 0.5 * ", "'words' does not give the likelihood"),
        (
            Hmm,
            "__call__",
            EMISSIONS,
            f"{EMISSIONS}; corpus_size > len(batch) and pyro.sample('z', dist.Normal(0.0, 1.0))",
            "'z' exists for only some",
        ),
        (
            Hmm,
            "__call__",
            "self.initial_prior(states)",
            "pyro.sample('initial', dist.Dirichlet(1 + torch.rand(states)))",
            "'initial' changes from one run",
        ),
    ],
)
def test_an_edit_that_only_the_sample_shows(fitted, monkeypatch, method, owner, name, old, new, message):
    edit(monkeypatch, owner, name, old, new)
    with pytest.raises(LsrlError, match=message):
        fitted(method)
    monkeypatch.setattr(parity, "_check", lambda *_: None)
    fitted(method)


@pytest.mark.parametrize("method", ["vb", "em"])
def test_neither_the_check_nor_a_recorded_value_changes_the_fit(fitted, monkeypatch, method):
    checked = fitted(method)
    with monkeypatch.context() as patch:
        patch.setattr(parity, "_check", lambda *_: None)
        assert torch.equal(fitted(method), checked)
    edit(
        monkeypatch,
        Hmm,
        "__call__",
        EMISSIONS,
        f"{EMISSIONS}; pyro.deterministic('stay', transition.trace())",
    )
    assert torch.equal(fitted(method), checked)
