"""Generated parallel text, in which one language has the alternation of "blame" and the other does not.

The first language says both "Kim blamed Lee for cheating" and "Kim blamed cheating on Lee". The
second says both in one way. Fillers mislead: all roles share one vocabulary, and a phrase without a
preposition is often a pronoun, whatever its role. Only the translation shows which keys go together.
"""

import random
from pathlib import Path
from typing import NamedTuple

# A phrase is its role, its relation and its preposition.
Phrase = tuple[str, str, str]

_COGNIZER = ("A0", "nsubj", "")
_BLAME = (
    (_COGNIZER, ("A1", "obj", ""), ("A2", "obl", "for")),
    (_COGNIZER, ("A2", "xcomp", ""), ("A1", "obl", "on")),
)
_BESCHULDIGEN = (_COGNIZER, ("A1", "obj", ""), ("A2", "obl", "wegen"))
_TRANSITIVE = (_COGNIZER, ("A1", "obj", ""))
_WORDS = 400


class ParallelText(NamedTuple):
    """Two treebanks with gold roles, in the English layout of Universal Propositions 1.0, and their links."""

    first: str
    second: str
    alignments: str

    def write(self, folder: str | Path) -> tuple[Path, ...]:
        paths = tuple(Path(folder) / name for name in ("first.conllu", "second.conllu", "alignments.txt"))
        Path(folder).mkdir(parents=True, exist_ok=True)
        for path, text in zip(paths, self, strict=True):
            path.write_text(text, encoding="utf-8")
        return paths


def generate_parallel(sentences: int = 300, seed: int = 0) -> ParallelText:
    rng = random.Random(seed)
    first, second, alignments = [], [], []
    for number in range(sentences):
        fillers = {role: rng.randrange(_WORDS) for role in ("A0", "A1", "A2")}
        blaming = rng.random() < 0.5
        verbs = ("blame", "beschuldigen") if blaming else ("see", "sehen")
        frames = (rng.choice(_BLAME), _BESCHULDIGEN) if blaming else (_TRANSITIVE, _TRANSITIVE)
        one, here = _sentence(number, verbs[0], frames[0], "word", fillers)
        other, there = _sentence(number, verbs[1], frames[1], "wort", fillers)
        first.append(one)
        second.append(other)
        alignments.append(" ".join(f"{token}-{there[role]}" for role, token in here.items()) + "\n")
    return ParallelText("".join(first), "".join(second), "".join(alignments))


def _sentence(
    number: int, verb: str, frame: tuple[Phrase, ...], stem: str, fillers: dict[str, int]
) -> tuple[str, dict[str, int]]:
    """A sentence's rows, with the verb second, and each role's token."""
    rows: list[tuple[str, str, int, str, str]] = []
    for role, relation, preposition in frame:
        if preposition:
            rows.append((preposition, "ADP", len(rows) + 2, "case", "_"))
        pronoun = not preposition and fillers[role] % 3 == 0
        word, tag = (f"{stem}-pronoun", "PRON") if pronoun else (f"{stem}{fillers[role]}", "NOUN")
        rows.append((word, tag, 2, relation, role))
        if len(rows) == 1:
            rows.append((verb, "VERB", 0, "root", "V"))
    lines = [f"# sent_id = generated-{number + 1}\n"]
    for token, (word, tag, head, relation, role) in enumerate(rows, 1):
        roleset = f"{verb}.01" if role == "V" else "_"
        lines.append(f"{token}\t{word}\t{word}\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\t{roleset}\t{role}\n")
    return "".join(lines) + "\n", {row[4]: token for token, row in enumerate(rows) if row[4] != "_"}
