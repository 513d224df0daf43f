"""Which options and pieces can affect a result, judged from what the program reads."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from lsrl_ppl.corpus.read import NOT_A_CORPUS
from lsrl_ppl.corpus.recordings.splits import Split
from lsrl_ppl.corpus.text import owners_of
from lsrl_ppl.corpus.transcript import Corpus
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.selection import examples_of
from lsrl_ppl.inference.learner.lattice import compile_program
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.learner.program import Learner
from lsrl_ppl.models.learner.space import SLOTS
from lsrl_ppl.models.pieces import pieces_of
from lsrl_ppl.models.trial import NOUN_FIELDS, sandbox, trial_design

_log = logging.getLogger(__name__)

_TRAINING = (
    "utterances",
    "learner",
    "features",
    "epochs",
    "whole_sentences",
    "in_order",
    "staged",
    "averaged",
    "decoding",
)
# The pieces that say what there is to guess among.
_SPACE = ("candidate", "max_arguments", "roles", "tree_role", "conditions")
# A grid keeps no run, so only its items could show a verb's frame.
WITHOUT_ITEMS = {"frame_prior": "frames decide only an experiment's choices, and there are no `items`"}
_ROLE_FIELDS = frozenset({"labels", "superset", "head_role", "span_role"})


def idle(assumptions: Assumptions, hmms: int = 1, seeds_hmm: bool = False) -> dict[str, str]:
    """Each setting, word list and learner piece that cannot affect the result, with the reason.

    The runs are spread over `hmms` HMMs, and `seeds_hmm` says that those are fitted with the same seed.
    """
    recipe, program, pieces = assumptions.recipe, assumptions.program, assumptions.pieces
    algorithm, epochs = recipe.algorithm, recipe.epochs
    read, under = assumptions.fields_read, f"under the condition '{recipe.condition}'"
    learned = [*_TRAINING, *(name for name in pieces_of("learner") if name not in _SPACE)]
    reads_nouns, has_seeds = not read.isdisjoint(NOUN_FIELDS), recipe.seed_noun_count != 0
    pads = "superset" in read and recipe.superset > 0 and recipe.distractors != "neighbours"
    in_stages = replace(assumptions, recipe=replace(recipe, staged=True)).schedule
    neighbours, drops = recipe.distractors == "neighbours", 0 < recipe.drop_arguments < 1
    is_fixed = recipe.learns_alike and not assumptions.guesses
    is_fixed = is_fixed and not (reads_nouns and recipe.seed_noun_count)
    rules: list[tuple[Sequence[str], object, str]] = [
        (learned, assumptions.guesses, f"{under} nothing is learned, and the reading is a guess"),
        (
            ("conditions",),
            recipe.condition not in program.conditions,
            f"the condition is '{recipe.condition}'; choose one of the file's with --condition",
        ),
        (("superset", "distractors"), "superset" not in read, f"{under} no constraint reads the superset"),
        (("superset",), neighbours, "the distractors are the neighbours' whole events"),
        (("whole_sentences",), recipe.events, "the event structure trains on every sentence"),
        (("decoding", "max_arguments"), recipe.events, "it applies to --structure nouns alone"),
        (("memory", "drop_arguments"), not recipe.events, "it applies to --structure events alone"),
        (("distractors",), not (pads or neighbours), "a superset of 0 has no distractors"),
        (
            ("wrong_scenes", "missing_roles") + ("scene_seed",) * (not drops),
            read.isdisjoint(_ROLE_FIELDS),
            f"{under} no constraint reads the scene's roles",
        ),
        (
            ("scene_seed",),
            not (pads or drops or recipe.wrong_scenes or 0 < recipe.missing_roles < 1),
            f"{under}, with these settings, nothing in the scenes is random",
        ),
        (("animate_nouns",), "animate" not in read, f"{under} no constraint reads animacy"),
        (
            ("seed_nouns", "seed_noun_count", "noun_rule"),
            not reads_nouns,
            f"{under} no constraint or feature reads which words are nouns",
        ),
        (("seed_nouns", "noun_rule"), not has_seeds, "no seed noun is given to the learner"),
        (("decoding",), not algorithm.probabilistic, "it applies to the marginal learner alone"),
        (("staged",), not algorithm.epochs_a_stage, "it applies to the marginal learner alone"),
        (
            ("decoding",),
            algorithm.probabilistic and not recipe.events and program.standing and _has_one_reading(program),
            "the standing constraints fix each predicate's arguments, so both decodings agree",
        ),
        (("staged",), not in_stages.starts.any(), "these epochs and features make only one stage"),
        (
            ("averaged",),
            replace(assumptions.schedule, averaged=True).settled >= epochs - 1,
            f"of {epochs} epochs, only the last would be averaged",
        ),
        (
            ("argument_features", "predicate_features"),
            not algorithm.learns_structure and "structure_prior" not in pieces,
            f"{recipe.learner} does not train the structure classifier",
        ),
        (
            ("seed",) * (not seeds_hmm) + ("runs",) * (recipe.runs > hmms),
            is_fixed,
            "in transcript order the marginal learner draws nothing at random, so runs on one HMM are alike",
        ),
    ]
    return {name: reason for names, holds, reason in reversed(rules) if holds for name in names}


def idle_on(parts: Split) -> dict[str, str]:
    """Each setting that these training sentences give nothing to act on, with the reason."""
    sentences = (sentence.of_verbs() for transcript in parts.train for sentence in transcript.sentences)
    several = (examples_of([sentence], True) for sentence in sentences if not sentence.is_simple)
    if any(transcript.parses for transcript in parts.train) or any(several):
        return {}
    return {"whole_sentences": "no training sentence has several verbs"}


@lru_cache(maxsize=256)
@sandbox()
def _has_one_reading(program: Learner) -> bool:
    """Whether a predicate has but one structure, whose roles do not depend on each other."""
    stock = replace(program, structure_prior=Learner.structure_prior, role_prior=Learner.role_prior)
    try:
        lattice = compile_program(stock, trial_design(stock, set()), None).lattice
    except Exception:
        # If a piece is at fault, training will show the line.
        return False
    sentences = owners_of(np.diff(lattice.structure_start))
    predicates = set(zip(sentences.tolist(), (lattice.parts[:, 0] // SLOTS).tolist(), strict=True))
    return 0 < len(predicates) == len(sentences) and not len(lattice.once)


def idle_pieces(model: ModelFile, reasons: Mapping[str, str]) -> list[str]:
    """Conditions are on offer, so unchosen ones count only in a file that has no other piece."""
    pieces = [*model.pieces("learner"), *model.pieces("hmm")]
    return [name for name in pieces if name in reasons and (name != "conditions" or len(pieces) == 1)]


def check_options(settings: Settings, model: ModelFile, reasons: Mapping[str, str]) -> None:
    """Refuse whatever was given and has a reason to be idle."""
    check_given(settings.given, reasons)
    for piece in idle_pieces(model, reasons):
        raise LsrlError(f"{model.name}: `{piece}` would have no effect: {reasons[piece]}")
    if "conditions" in reasons and "conditions" in model.pieces("learner"):
        _log.warning("%s adds conditions, but %s", model.name, reasons["conditions"])


def check_given(options: Mapping[str, object], reasons: Mapping[str, str]) -> None:
    for name, value in options.items():
        if value is not None and name in reasons:
            option = f"--{name.replace('_', '-')}"
            raise LsrlError(f"{option} (`{name}`) would have no effect: {reasons[name]}. Leave it out")


def check_standoff(corpus: Corpus, roles_from: str | None) -> None:
    """The scenes would come from the trees, where the user has given roles."""
    for path, reason in corpus.ignored:
        if path.lower().endswith(".conllup") and roles_from != "trees" and reason == NOT_A_CORPUS:
            raise LsrlError(
                f"{path}: stand-off roles are read by `lsrl induce` alone; merge them with their trees in "
                "one CoNLL-U Plus file, or to learn from the trees pass --roles-from trees"
            )


def check_hmm_options(hmms: Iterable[FittedHmm], model: ModelFile, function_words: object = None) -> None:
    """Refuse what could only have changed these HMMs before they were fitted."""
    for hmm in hmms:
        if function_words is not None:
            raise LsrlError(
                "the function words are part of the HMM; give --function-words to `lsrl hmm fit` instead"
            )
        if unused := [name for name in model.pieces("hmm") if not model.agrees_with(hmm.model, name)]:
            other = "another version of it" if hmm.model.name == model.name else f"'{hmm.model.name}'"
            raise LsrlError(
                f"{model.name}: `{'`, `'.join(unused)}` would have no effect: the given HMM was fitted with "
                f"{other}. Refit it with `lsrl hmm fit --model`, or take that out of the file"
            )
