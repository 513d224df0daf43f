"""`lsrl probe`"""

from pathlib import Path

from lsrl_ppl import defaults
from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.files.sources import AnyPath, EncodedPath, read_text
from lsrl_ppl.corpus.tokens import split_words
from lsrl_ppl.corpus.wordlists import WordList
from lsrl_ppl.diagnostics.novel_verbs import NAMES, SLOT, TEMPLATES, Responses, probe_learners
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.result import Run
from lsrl_ppl.fitted.run.store import load_learners


def probe(
    run: str | Path | Run,
    *,
    templates: str | Path | None = None,
    nouns: WordList | None = None,
    trust_model: bool = False,
    seed: int = defaults.SEED,
    encoding: str = defaults.ENCODING,
) -> Responses:
    """Each template's role patterns. Every order of the nouns is tried, so that no word's bias decides.

    `seed` decides which made-up verb goes with which order, and which orders are kept if they are many.
    """
    chosen = TEMPLATES | (read_templates(EncodedPath.of(templates, encoding)) if templates else {})
    words = NAMES if nouns is None else sorted(wordlists.animate_nouns(wordlists.bound(nouns, encoding)))
    return probe_learners(load_learners(run, trust_model), chosen, words, seed)


def read_templates(path: AnyPath) -> dict[str, str]:
    """Lines of `name: sentence`, with `{noun}` and `{verb}` slots.

    Any other word in braces is reported too.
    """
    templates: dict[str, str] = {}
    for number, line in enumerate(read_text(path).lower().split("\n"), 1):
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
        if name in templates or name in TEMPLATES:
            raise LsrlError(f"{path}, line {number}: there is already a template called '{name}'")
        if len(slots) > 5 or len(split_words(template)) > 20:
            raise LsrlError(f"{path}, line {number}: a template can have at most four nouns and twenty words")
        templates[name] = template
    if not templates:
        raise LsrlError(f"{path}: no templates")
    return templates
