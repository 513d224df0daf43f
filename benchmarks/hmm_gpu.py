"""`--device cuda` beside the same machine's CPU at its best number of threads, on all of childes/."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from timing import Row, fastest

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.fitted.hmm.fit import fit_text, prepare
from lsrl_ppl.fitted.hmm.result import FittedHmm, HmmSettings
from lsrl_ppl.inference.hmm.em import Em
from lsrl_ppl.inference.hmm.fit import random_counts
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.jobs.cells import Speech
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.hmm.program import Hmm

THREADS = [count for count in (1, 2, 4, 8) if count <= (os.cpu_count() or 1)]


def measure(data: Path, scratch: Path) -> Iterator[Row]:
    if not torch.cuda.is_available():
        yield "The HMM on a GPU", "skipped: no CUDA device"
        return
    yield "GPU", f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
    text = Speech.for_testing(read_corpus(data / "childes").transcripts, []).text
    for states in (80, 320):
        program = Hmm({name: count * states // 80 for name, count in Hmm().states.items()})
        (here, exact), (there, found) = (_em_pass(text, program, device) for device in ("cpu", "cuda"))
        np.testing.assert_allclose(found, exact, rtol=1e-5)
        gap = f"log-likelihoods of five passes within {np.abs(found / exact - 1).max():.0e}"
        yield f"EM pass, {states} states", f"{_beside(here, there, 3)}; {gap}"
    for name, method, passes in (("The default fit", "vb", None), ("A fit of 50 EM passes", "em", 50)):
        fits: dict[str, FittedHmm] = {}
        here, there = (
            partial(_fit, fits, text, HmmSettings(method, passes=passes, device=device))
            for device in ("cpu", "cuda")
        )
        times = _beside(here, there, 1)
        exact, found = (fits[device].history[-1].perplexity for device in ("cpu", "cuda"))
        np.testing.assert_allclose(found, exact, rtol=1e-2)
        same = np.mean(fits["cpu"].restarts[0].tags == fits["cuda"].restarts[0].tags)
        yield (
            name,
            f"{times}; perplexity {found:.2f} against {exact:.2f}; {same:.2%} of held-out tags equal",
        )


def _em_pass(text: Text, program: Hmm, device: str) -> tuple[Callable[[], float], np.ndarray]:
    """A function that makes one more pass and waits for it, and the log-likelihoods of the first five."""
    data = prepare(text, program, wordlists.function_words(), HmmSettings(device=device))
    with own_state(0):
        step = partial(Em(random_counts(data)).step, data.whole)
    return step, np.array([step() for _ in range(5)])


def _fit(fits: dict[str, FittedHmm], text: Text, settings: HmmSettings) -> None:
    fits[settings.device] = fit_text(text, settings, ModelFile.find(None), wordlists.function_words())


def _beside(here: Callable[[], object], there: Callable[[], object], repeats: int) -> str:
    usual, seconds = torch.get_num_threads(), {}
    for threads in THREADS:
        torch.set_num_threads(threads)
        seconds[threads] = fastest(here, repeats)
    torch.set_num_threads(usual)
    gpu, listed = fastest(there, repeats + 1), ", ".join(f"{n}: {each:.3g} s" for n, each in seconds.items())
    return f"{min(seconds.values()) / gpu:.1f}x as fast ({gpu:.3g} s; the CPU by threads, {listed})"
