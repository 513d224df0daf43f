"""`lsrl probe`"""

import logging
from collections.abc import Container
from dataclasses import replace
from pathlib import Path

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.files.sources import AnyPath, read_text
from lsrl_ppl.corpus.spelling.tokens import split_words
from lsrl_ppl.corpus.wordlists import GivenWords, WordList
from lsrl_ppl.diagnostics.novel_verbs import (
    ENGLISH_STIMULI,
    SLOT,
    TEMPLATES,
    Responses,
    nouns_in,
    probe_learners,
)
from lsrl_ppl.diagnostics.own_frames import is_english, own_stimuli
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.store import load_learners

_log = logging.getLogger(__name__)


@checked
def probe(
    run: str | Path | Run,
    *,
    templates: WordList | None = None,
    nouns: WordList | None = None,
    trust_model: bool = False,
    seed: int = defaults.SEED,
    encoding: str = defaults.ENCODING,
) -> Responses:
    """Each template's role patterns. Every order of the nouns is tried, so that no word's bias decides.

    A run that is not English gets frames from its own training sentences, which `templates` replace.
    `seed` decides which made-up verb goes with which order, and which orders are kept if they are many.
    """
    learners, nouns = load_learners(run, trust_model, training=True), wordlists.bound(nouns, encoding)
    english, given = is_english(learners.training, learners.language), wordlists.bound(templates, encoding)
    stimuli = ENGLISH_STIMULI if english else own_stimuli(learners.training, learners.trained[0].names.roles)
    if nouns is not None:
        stimuli = replace(stimuli, nouns=tuple(sorted(wordlists.animate_nouns(nouns, learners.language))))
    usual, count = dict(stimuli.templates if english or not given else ()), len(stimuli.nouns)
    chosen = {name: text for name, text in usual.items() if nouns_in(text) <= count}
    for name in (name for name in usual if name not in chosen):
        _log.warning("template '%s' is left out: it needs more nouns than the %d given", name, count)
    if given:
        chosen |= read_templates(given, usual)
    stimuli = replace(stimuli, templates=tuple(chosen.items()))
    return probe_learners(learners, stimuli if english else stimuli.announced(), seed)


def read_templates(given: AnyPath | GivenWords, taken: Container[str] = TEMPLATES) -> dict[str, str]:
    """Lines of `name: sentence`, with a `{verb}`, and slots for a `{noun}`, an `{agent}` or a `{patient}`.

    Any other word in braces is reported too.
    """
    path, lines = (
        ("`templates`", [*given]) if isinstance(given, GivenWords) else (given, read_text(given).split("\n"))
    )
    templates: dict[str, str] = {}
    for number, line in enumerate(map(str.lower, lines), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        name, _, template = (part.strip() for part in line.partition(":"))
        slots = [slot for slot, _ in SLOT.findall(template)]
        if not name or slots.count("verb") != 1 or len(slots) < 2 or set(SLOT.sub("", template)) & set("{}"):
            example = "passive: {noun} is {verb}ed by {noun}."
            raise LsrlError(
                f"{path}, line {number}: a template needs a name, "
                f"one {{verb}} and a {{noun}}, as in '{example}'"
            )
        if name in templates or name in taken:
            raise LsrlError(f"{path}, line {number}: there is already a template called '{name}'")
        if len(slots) > 5 or len(split_words(template)) > 20:
            raise LsrlError(f"{path}, line {number}: a template can have at most four nouns and twenty words")
        templates[name] = template
    if not templates:
        raise LsrlError(f"{path}: no templates")
    return templates
