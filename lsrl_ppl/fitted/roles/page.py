"""The page that shows each frequent verb's induced roles."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lsrl_ppl.fitted.roles.result import Induced, LanguageRoles
from lsrl_ppl.fitted.roles.scoring import Evaluation
from lsrl_ppl.metrics.induction import FREQUENT, Score
from lsrl_ppl.models.induction.arguments import Dependent
from lsrl_ppl.models.induction.fillers import lemma
from lsrl_ppl.page import render

_FEWEST_VERBS = 20
_ROLES = 10
_LISTED = 6
_EXAMPLES = 2
_CONTEXT = 3


class RoleRow(NamedTuple):
    """An example is a list of stretches of text, each marked as `verb`, `argument` or neither."""

    name: str
    size: int
    keys: list[tuple[str, int]]
    other_keys: int
    fillers: list[tuple[str, int]]
    examples: list[list[tuple[str, str]]]
    translation: str


class VerbSection(NamedTuple):
    name: str
    size: int
    roles: list[RoleRow]
    other_roles: int


def page(induced: Induced) -> str:
    translations = {
        link[:2]: f"{link.second_verb} {link.second_role} ({link.aligned} of {link.total})"
        for link in induced.mapping
    }
    languages = [
        {
            "summary": roles.record(),
            "scores": score_rows(roles.evaluation, induced.options.method) if roles.evaluation else [],
            "verbs": list(_verbs(roles, {} if side else translations)),
        }
        for side, roles in enumerate(induced.languages)
    ]
    return render("induction.html", induced=induced, languages=languages, frequent=FREQUENT)


def score_rows(evaluation: Evaluation, method: str) -> list[tuple[str, ...]]:
    """A table of scores in per cent, with 95% intervals. The first row is its header."""
    if evaluation.overall.baselines[0].name == "monolingual":
        method = "crosslingual"
    rows: list[tuple[str, ...]] = [
        ("Verbs", "Roles from", "Purity", "Collocation", "F1", f"Gain of {method}")
    ]
    names = {"keys": "keys, no learning", "syntax": "syntax, no learning"}
    for title, scores in (("all", evaluation.overall), (f"{FREQUENT}+ arguments", evaluation.frequent)):
        if scores:
            rows.append((f"{title} ({scores.verbs:,})", method, *_cells(scores.induced), ""))
            for each in scores.baselines:
                gain = "{:+.2f} ({:+.2f} to {:+.2f})".format(
                    *100 * np.array([each.gain, *each.gain_interval])
                )
                if each.name != method and (each.name, method) != ("keys", "syntax"):
                    rows.append(("", names.get(each.name, each.name), *_cells(each.score), gain))
    return rows


def _cells(score: Score) -> Iterator[str]:
    for value, (low, high) in zip((score.purity, score.collocation, score.f1), score.intervals, strict=True):
        yield f"{100 * value:.1f} ({100 * low:.1f}-{100 * high:.1f})"


def _verbs(roles: LanguageRoles, translations: dict[tuple[str, str], str]) -> Iterator[VerbSection]:
    data, arguments = roles.language.data, roles.language.arguments
    verb_of, key_of = data.slot_verb[data.slot], data.slot_key[data.slot].tolist()
    members: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, (verb, role) in enumerate(zip(verb_of.tolist(), roles.labels, strict=True)):
        members[verb][role].append(index)
    sizes = np.bincount(verb_of)
    for verb in np.argsort(-sizes, kind="stable")[: max(_FEWEST_VERBS, (sizes >= FREQUENT).sum())].tolist():
        rows = []
        for role, indices in sorted(members[verb].items(), key=lambda item: int(item[0][1:]))[:_ROLES]:
            keys = Counter(key_of[index] for index in indices).most_common()
            # The examples show different keys where the role has several.
            shown = [next(index for index in indices if key_of[index] == key) for key, _ in keys[:_EXAMPLES]]
            examples = list(dict.fromkeys([*shown, indices[-1]]))[:_EXAMPLES]
            rows.append(
                RoleRow(
                    role,
                    len(indices),
                    [(str(data.keys[key]), count) for key, count in keys[:_LISTED]],
                    len(keys[_LISTED:]),
                    Counter(lemma(arguments[index]) for index in indices).most_common(_LISTED),
                    [_example(arguments[index]) for index in examples],
                    translations.get((data.verbs[verb], role), ""),
                )
            )
        yield VerbSection(data.verbs[verb], int(sizes[verb]), rows, len(members[verb]) - len(rows))


def _example(argument: Dependent) -> list[tuple[str, str]]:
    words = argument.tree.words
    (left, one), (right, other) = sorted([(argument.predicate, "verb"), (argument.token, "argument")])
    between = words[left + 1 : right]
    if len(between) > 3 * _CONTEXT:
        between = (*between[:_CONTEXT], "…", *between[-_CONTEXT:])
    return [
        (" ".join(words[max(left - _CONTEXT, 0) : left]), ""),
        (words[left], one),
        (" ".join(between), ""),
        (words[right], other),
        (" ".join(words[right + 1 : right + 1 + _CONTEXT]), ""),
    ]
