"""A treebank written back with its induced roles."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lsrl_ppl.corpus.treebanks.rows import GLOBAL_COLUMNS, blocks
from lsrl_ppl.corpus.treebanks.treebank import DependencyTree, Treebank


def with_roles(bank: Treebank, roles: Iterable[tuple[DependencyTree, int, int, str]]) -> str:
    """The file's text with a last column, from each argument's tree, verb, token and role.

    A cell such as `4:R1|9:R2` says that the word has role R1 of word 4, and R2 of word 9.
    """
    cells = defaultdict(list)
    for tree, verb, token, role in roles:
        cells[tree.lines[token]].append(f"{verb + 1}:{role}")
    lines = bank.text.split("\n")
    for index, line in enumerate(lines):
        if "\t" in line and line.lstrip()[:1].isdigit():
            lines[index] = f"{line.rstrip()}\t{'|'.join(cells[index + 1]) if index + 1 in cells else '_'}"
    if GLOBAL_COLUMNS.match(lines[0]):
        lines[0] += " LSRL:ROLES"
    return "\n".join(lines)


def written_roles(text: str) -> Iterator[tuple[int, int, str, int, str, str]]:
    """From the text of `with_roles`: sentence, verb's token and word, argument's token and word, and role."""
    names = header[1].upper().split() if (header := GLOBAL_COLUMNS.match(text)) else []
    form = names.index("FORM") if "FORM" in names else 1
    for sentence, block in enumerate(blocks(text)):
        for token, cells in enumerate(block.rows):
            for verb, role in re.findall(r"(\d+):(R\d+)", cells[-1] if len(cells) > 1 else ""):
                yield sentence, int(verb) - 1, block.rows[int(verb) - 1][form], token, cells[form], role
