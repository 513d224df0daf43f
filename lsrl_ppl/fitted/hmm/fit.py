"""Fitting an HMM to text."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from lsrl_ppl import __version__
from lsrl_ppl.corpus.hearing import Heard
from lsrl_ppl.corpus.lists.own_lists import MIN_FUNCTION_SHARE
from lsrl_ppl.corpus.recordings.recurrence import codes_of, signatures
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import Transcript, heard_in, inputs_of, text_digest
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.fitted.hmm.result import FittedHmm, HmmSettings, Restart
from lsrl_ppl.inference.hmm.fit import Data, fit_em, fit_svi
from lsrl_ppl.inference.scope import nth_seed
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.hmm.layout import Layout
from lsrl_ppl.models.hmm.prefixes import Batch
from lsrl_ppl.models.hmm.program import Hmm
from lsrl_ppl.storage.saved import fingerprint
from lsrl_ppl.storage.steps import Steps

logger = logging.getLogger(__name__)
HELD_OUT_EVERY = 100
MAX_HELD_OUT = 5_000


def fit_transcripts(
    transcripts: Sequence[Transcript],
    settings: HmmSettings,
    model: ModelFile,
    function_words: frozenset[str],
    checkpoints: Path | None = None,
) -> FittedHmm:
    text = Text.join(transcript.text for transcript in transcripts)
    return fit_text(
        text, settings, model, function_words, inputs_of(transcripts), heard_in(transcripts), checkpoints
    )


def fit_text(
    text: Text,
    settings: HmmSettings,
    model: ModelFile,
    function_words: frozenset[str],
    inputs: tuple[tuple[str, str], ...] = (),
    heard: Heard = Heard(),  # noqa: B008
    checkpoints: Path | None = None,
) -> FittedHmm:
    """Fit each restart, and keep the one with the highest objective."""
    check_settings(settings, model)
    if len(text) < 10:
        raise LsrlError(
            f"only {len(text)} utterances are left for the HMM, "
            "once test transcripts are set aside; it needs 10"
        )
    with model.blamed():
        program = Hmm(**model.pieces("hmm"))
        data = prepare(text, program, function_words, settings)
    hashes, utterances = np.unique(signatures(text)), codes_of(text)

    def restart(number: int) -> FittedHmm:
        seed = nth_seed(settings.seed, number)
        with model.blamed():
            fit = (
                fit_em(data, settings.passes, seed, program)
                if settings.method == "em"
                else fit_svi(program, Hmm(), data, settings.passes, seed)
            )
        fitted = FittedHmm(
            data.layout,
            fit.estimate.on_cpu(),
            settings,
            model,
            (),
            0,
            len(text.ids),
            data.held_out.text,
            hashes,
            inputs,
            utterances=utterances,
            heard=heard,
        )
        tags = fitted.tag(fitted.held_out).astype(np.int16)
        return replace(fitted, restarts=(Restart(fit.history, fit.converged, tags),))

    def resumed(number: int) -> FittedHmm:
        if not checkpoints or settings.restarts == 1:
            return restart(number)
        steps = Steps(checkpoints, "checkpoint", FittedHmm.write, FittedHmm.read)
        name = f"{hmm_key(text, settings, model, function_words, inputs, heard)}-{number}"
        return steps.find(name) or steps.keep(name, restart(number))

    best, courses = None, []
    for number, fitted in enumerate(map(resumed, range(settings.restarts))):
        courses.append(fitted.restarts[0])
        if best is None or fitted.history[-1].objective > best[1].history[-1].objective:
            best = number, fitted
    assert best is not None
    return replace(best[1], restarts=tuple(courses), best=best[0])


def hmm_key(
    text: Text,
    settings: HmmSettings,
    model: ModelFile,
    function_words: frozenset[str],
    inputs: tuple[tuple[str, str], ...],
    heard: Heard,
) -> str:
    """A digest of all that `fit_text` is given."""
    return fingerprint(
        __version__,
        text_digest(text),
        asdict(settings),
        model.digest,
        sorted(function_words),
        inputs,
        asdict(heard),
    )


def prepare(text: Text, program: Hmm, function_words: frozenset[str], settings: HmmSettings) -> Data:
    """Lay out the states and words, and hold out every hundredth utterance, whatever the seed."""
    states = program.states if isinstance(program.states, Mapping) else {"all": program.states}
    if not states or not all(isinstance(count, int) and count > 0 for count in states.values()):
        raise LsrlError(
            f"`states` must be a positive whole number, or a dict of them; got {program.states!r}"
        )
    if program.word_class is not Hmm.word_class and (not settings.split or len(states) == 1):
        cause = "`states` has one class of words" if settings.split else "--no-function-words ignores classes"
        raise LsrlError(f"`word_class` would have no effect: {cause}")
    held = np.zeros(len(text), bool)
    held[:: max(HELD_OUT_EVERY, len(text) // MAX_HELD_OUT)] = True
    training = text.take(np.flatnonzero(~held))
    if settings.split:
        layout = Layout.of(training, states, function_words, program.word_class)
    else:
        layout = Layout.of(training, {"all": sum(states.values())}, function_words, lambda word, usual: "all")
    for block in layout.blocks:
        if block.name == "function" and len(block.words) == 1:
            raise LsrlError(
                "no word of the function-word list occurs twice in the text; "
                "give a list for its language with --function-words, or pass --no-function-words"
            )
    share = np.isin(text.ids, [at for at, word in enumerate(text.types) if word in function_words]).mean()
    if settings.split and "function" in states and share < MIN_FUNCTION_SHARE:
        advice = "if it is for another language, give --function-words"
        logger.warning("only %.0f%% of the text is on the function-word list; %s", 100 * share, advice)
    held_out = Batch(layout.encode(text.take(np.flatnonzero(held))), layout, settings.device)
    return Data(layout.encode(training), held_out, layout, settings.device)


def check_settings(settings: HmmSettings, model: ModelFile) -> None:
    if settings.method not in ("vb", "em"):
        raise unknown_name("method", settings.method, ("vb", "em"))
    if settings.method == "em" and (
        priors := [name for name in model.pieces("hmm") if name.endswith("_prior")]
    ):
        raise LsrlError(
            f"{model.name}: `{'`, `'.join(priors)}` would have no effect: "
            "--method em maximises the likelihood alone. Use --method vb"
        )
    if settings.restarts < 1 or (settings.passes is not None and settings.passes < 1):
        raise LsrlError("passes and restarts must be 1 or more")
    if not re.fullmatch("cpu|cuda(:(0|[1-9][0-9]*))?", settings.device):
        raise unknown_name("device", settings.device, ("cpu", "cuda", "cuda:N"))
    if settings.device != "cpu" and int(settings.device.partition(":")[2] or 0) >= torch.cuda.device_count():
        raise LsrlError(
            f"--device {settings.device}: PyTorch {torch.__version__} "
            "finds no such CUDA device; use --device cpu"
        )
