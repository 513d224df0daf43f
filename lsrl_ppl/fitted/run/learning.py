"""A finished run goes on learning. Sentences with scenes move its weights, and all of them its frames."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lsrl_ppl.corpus.recordings.recurrence import LEAK_ODDS, Repertoire, codes_of
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import Transcript, inputs_of
from lsrl_ppl.display import counted
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.assumptions import with_values
from lsrl_ppl.fitted.run.frames import BATCH, decoders
from lsrl_ppl.fitted.run.predict import Decoder, Trained
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.selection import Selection
from lsrl_ppl.fitted.run.tested import Outcome
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.inference.events import online as on_events
from lsrl_ppl.inference.learner import online as on_nouns
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.learner.design import FeatureNames, unseen_row
from lsrl_ppl.progress import track

_log = logging.getLogger(__name__)


def go_on(run: Run, transcripts: Sequence[Transcript], bare: Sequence[Sentence], epochs: int | None) -> Run:
    """The run after the `transcripts`, whose annotated sentences come with scenes, and the `bare` ones."""
    assumptions = run.assumptions
    if assumptions.guesses:
        raise LsrlError("this run's condition guesses, so it learns nothing")
    if epochs is not None and epochs < 1:
        raise LsrlError("--epochs must be 1 or more")
    chosen = Selection.for_learning([t for t in transcripts if t.is_annotated], assumptions, run.roles)
    taught, shown = chosen.training, {sentence.words for sentence in chosen.training}
    spoken = (t.placed(each) for t in transcripts for each in t.utterances())
    heard = (*(sentence for sentence in spoken if sentence.words not in shown), *bare)
    if not assumptions.needs_annotation:
        taught, heard = (*taught, *heard), ()
    if assumptions.tagged and not taught:
        raise LsrlError("this run's condition is given gold tags, so it cannot learn from plain text")
    if not taught:
        if epochs is not None:
            raise LsrlError("--epochs would have no effect: no sentence has a scene. Leave it out")
        _note_listening(run, heard)
    else:
        _check_untested(run, transcripts, taught)
        run = _taught(
            run, replace(chosen, test=run.test, several=run.several, others=run.others), taught, epochs
        )
    return replace(
        run,
        listened=(*run.listened, *(() if assumptions.tagged else heard)),
        inputs=(*run.training_inputs, *inputs_of(transcripts), *run.test_inputs),
    )


def _note_listening(run: Run, heard: Sequence[Sentence]) -> None:
    """Say what sentences with no scene will change, or refuse them if that is nothing."""
    has_candidate = False
    for start in range(0, len(heard), BATCH):
        for number, decoder in decoders(run.assumptions, run.learners, heard[start : start + BATCH]):
            if any(decoder.whole(run.learners[number])):
                _log.warning(
                    "no sentence has a scene, so the verbs' frames change, and the weights and labels do not"
                )
                return
            has_candidate |= len(decoder.space.candidates) > 0
    fault = f"the run finds no verb in the {counted(len(heard), 'sentence')}"
    if not has_candidate:
        raise LsrlError(f"nothing would be learned: {fault}")
    _log.warning("%s, so only an experiment that tests one of the words will differ", fault)


def _check_untested(run: Run, transcripts: Sequence[Transcript], taught: Sequence[Sentence]) -> None:
    new, tested = (Text.of(each.words for each in some) for some in (taught, run.annotated))
    if set(inputs_of(transcripts)) & set(run.test_inputs) or (
        len(tested) and Repertoire.of(codes_of(new)).matches(tested).odds > math.log(LEAK_ODDS)
    ):
        raise LsrlError(
            f"the new sentences include the run's test transcripts ({', '.join(run.test_files)}), or many of "
            "their sentences, so its scores would mean nothing; take those out"
        )


def _taught(run: Run, chosen: Selection, taught: Sequence[Sentence], epochs: int | None) -> Run:
    """The earlier sentences are compiled too, for their features and distractors, but not heard again."""
    assumptions, recipe, training = run.assumptions, run.assumptions.recipe, (*run.training, *taught)
    schedule = replace(assumptions.schedule, epochs=epochs or recipe.epochs, first=run.examples)
    schedule = replace(schedule, stages=(0,) * len(schedule.stages))
    train: Any = on_events.train if recipe.events else on_nouns.train
    outcomes, shared, changed, priors = {}, None, False, run.priors
    order = sorted(range(len(run.outcomes)), key=lambda number: id(run.learners[number].classes))
    for number in track(order, "Learning"):
        old = run.learners[number]
        if shared is None or shared.classes is not old.classes:
            plain = replace(assumptions, program=with_values(assumptions.program, old.latents or {}))
            shared = TrainingSet.of(plain, old.classes, training, chosen.roles, run.lists.animate)
            names = shared.design.names
            decoder = Decoder.of(assumptions, old.classes, names, run.annotated) if run.annotated else None
            if not shared.compiled.usable[schedule.first :].any():
                raise LsrlError("nothing would be learned: no reading of any new sentence fits its scene")
            own = {
                key: value[_rows(run.learners[0].names, names, key[0])] for key, value in run.priors.items()
            }
        # What has been learned so far is the prior's mean for what comes next.
        start = {site: getattr(old.parameters, site)[_rows(old.names, names, site)] for site in "uw"}
        sites = {
            site: Prior(mean, own.get(f"{site}.variance", np.ones_like(mean))) for site, mean in start.items()
        }
        compiled = replace(shared.compiled, sites=replace(shared.compiled.sites, **sites))
        if recipe.events:
            compiled = on_events.resumed(compiled, recipe.algorithm, schedule.first)
        *_, last = train(compiled, recipe.algorithm, schedule, old.seed)
        changed |= not (np.array_equal(last.u, start["u"]) and np.array_equal(last.w, start["w"]))
        trained: Trained = shared.trained(replace(old.parameters, u=last.u, w=last.w), old.seed)
        trained = replace(trained, latents=old.latents)
        outcome = Outcome.of(trained, decoder, chosen)
        # A run of format 1 lacks some test sentences, and so has no scores on whole ones.
        outcomes[number] = outcome if run.outcomes[number].rest else replace(outcome, rest=())
        priors = own if number == 0 else priors
    if not changed:
        _log.warning("the learner already read each sentence as its scene shows, so only its frames change")
    assert shared is not None
    return replace(
        run,
        outcomes=tuple(outcomes[number] for number in sorted(outcomes)),
        training=training,
        priors=priors,
        skipped=run.skipped | shared.skipped,
    )


def _rows(old: FeatureNames, new: FeatureNames, site: str) -> list[int]:
    """The old row of each new feature of `u` or `w`: its own, or its template's for unseen features."""
    before, after = (names.structure if site == "u" else names.role for names in (old, new))
    return [before.get(name, unseen_row(before, name.partition("=")[0])) for name in after]
