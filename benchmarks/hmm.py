"""An EM pass beside its peers, and SVI beside batch VB, on all of childes/ less the test transcripts."""

import time
from collections.abc import Iterator
from pathlib import Path

import hmm_peers
import numpy as np
from threadpoolctl import ThreadpoolController
from timing import LSRL, Row, fastest, process

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.fitted.hmm.fit import prepare
from lsrl_ppl.fitted.hmm.result import HmmSettings
from lsrl_ppl.inference.hmm import fit
from lsrl_ppl.inference.hmm.em import Em
from lsrl_ppl.inference.hmm.sites import plan_for
from lsrl_ppl.inference.hmm.svi import Svi
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.jobs.cells import Speech
from lsrl_ppl.models.hmm.kernel import Parameters, log_likelihood
from lsrl_ppl.models.hmm.program import Hmm

SEEDS = range(3)


def measure(data: Path, scratch: Path) -> Iterator[Row]:
    blas = ThreadpoolController().select(user_api="blas").info()
    kernels = {f"{each['internal_api']} {each.get('architecture', '')}" for each in blas}
    yield "BLAS, with the kernels that it chose", ", ".join(sorted(kernels))
    text = Speech.for_testing(read_corpus(data / "childes").transcripts, []).text
    ours, parameters, prepared = _em_pass(text, Hmm(), split=True)
    yield "EM pass, 80 states, function-word split", f"{ours:.2f} s for {len(prepared.text.ids):,} tokens"
    peers = {
        "dynamax": hmm_peers.dynamax_seconds,
        "hmmlearn": hmm_peers.hmmlearn_seconds,
        "Pyro enumeration": hmm_peers.pyro_seconds,
    }
    for name, peer in peers.items():
        seconds = peer(parameters, prepared.whole)
        yield f"... against {name}", f"{seconds / ours:,.0f}x ({seconds:.1f} s)"

    ours, parameters, prepared = _em_pass(text, Hmm(), split=False)
    seconds, products = (
        hmm_peers.hmmlearn_seconds(parameters, prepared.whole),
        hmm_peers.products_seconds(prepared.whole),
    )
    yield "The same without the split, against hmmlearn", f"{seconds / ours:.0f}x ({ours:.2f} s)"
    yield ("... against three dense products a token", f"{ours / products:.2f}x their {products:.2f} s")
    wide = _em_pass(text, Hmm({"punctuation": 20, "function": 120, "content": 180}), split=True, repeats=2)[0]
    yield "EM pass, 320 states, function-word split", f"{wide:.2f} s"
    cost = process(
        LSRL,
        "hmm",
        "fit",
        data / "childes",
        "--method",
        "em",
        "--passes",
        3,
        "--no-function-words",
        "--out",
        scratch / "em",
    )
    yield "Peak memory of `lsrl hmm fit --method em`", f"{cost.megabytes:,.0f} MB"

    shares = sorted(_svi_share(text, seed) for seed in SEEDS)
    listed = ", ".join(f"{share:.2f}" if share < np.inf else "never" for share in shares)
    yield (
        "SVI's time to the held-out likelihood of 50 batch VB passes, as a share of theirs",
        f"median {np.median(shares):.2f} (three starts: {listed})",
    )


def _em_pass(text: Text, program: Hmm, split: bool, repeats: int = 5) -> tuple[float, Parameters, fit.Data]:
    """A pass's time once the parameters have left their random start."""
    data = prepare(text, program, wordlists.function_words(), HmmSettings(split=split))
    with own_state(0):
        em = Em(fit.random_counts(data))
    for _ in range(repeats):
        em.step(data.whole)
    return fastest(lambda: em.step(data.whole), repeats), em.parameters(), data


def _svi_share(text: Text, seed: int) -> float:
    """Both begin at the same random start, and pay for building their own batches but not for scoring."""

    def course(schedule: str, steps: int) -> Iterator[tuple[float, float]]:
        data, spent = prepare(text, Hmm(), wordlists.function_words(), HmmSettings()), 0.0
        with own_state(seed):
            svi = Svi(Hmm(), plan_for(Hmm(), data.held_out), fit.random_counts(data), len(data.text))
            updates = (update for one_pass in getattr(fit, schedule)(data) for update in one_pass)
            for _ in range(steps):
                start = time.perf_counter()
                svi.step(*next(updates))
                spent += time.perf_counter() - start
                yield spent, log_likelihood(svi.parameters(), data.held_out).sum().item()

    *_, (batch_seconds, goal) = course("whole_passes", 50)
    stochastic = course("stochastic_passes", fit.STOCHASTIC_STEPS + 30)
    seconds = next((spent for spent, reached in stochastic if reached >= goal), np.inf)
    stochastic.close()
    return seconds / batch_seconds
