"""A treebank written back with its induced roles."""

from collections import defaultdict
from collections.abc import Iterable

from lsrl_ppl.corpus.treebanks.rows import GLOBAL_COLUMNS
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
