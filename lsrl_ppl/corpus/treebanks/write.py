"""A treebank written back as CoNLL-U, with its induced roles."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from lsrl_ppl.corpus.treebanks.layouts import CONLLU, FROM_2009, layout
from lsrl_ppl.corpus.treebanks.rows import GLOBAL_COLUMNS, ROLE_COLUMN, Block, blocks, column_names
from lsrl_ppl.corpus.treebanks.treebank import DependencyTree, Frame, Treebank

_ATTRIBUTE = "InducedRoles="
_ROLE_COLUMNS = ("UP:PRED", "UP:ARGHEADS", "LSRL:ROLES")


def with_roles(bank: Treebank, roles: Iterable[tuple[DependencyTree, int, int, str]]) -> str:
    """The file as CoNLL-U, given each argument's tree, verb, token and role.

    `InducedRoles=4:R1,9:R2` in MISC says that the word has role R1 of word 4, and R2 of word 9.
    A sentence that was skipped stays as it was, so the others keep their places.
    """
    induced = defaultdict(list)
    for tree, verb, token, role in roles:
        induced[tree.lines[token]].append(f"{verb + 1}:{role}")
    names, read = column_names(bank.text), set(bank.positions)
    sentences = (
        _sentence(block, names, induced) if position in read else filter(None, block.text)
        for position, block in enumerate(blocks(bank.text))
    )
    text = "".join("\n".join(lines) + "\n\n" for lines in sentences)
    return text.partition("\n")[2] if names != CONLLU and GLOBAL_COLUMNS.match(text) else text


def as_conllu(tree: DependencyTree, frames: Sequence[Frame]) -> list[str]:
    """A sentence's comments and rows, with any gold roles in MISC."""
    misc: list[list[str]] = [[] for _ in tree.words]
    for token, attribute in _gold_roles(frames, ()):
        misc[token].append(attribute)
    numbers, heads = range(1, len(misc) + 1), (head + 1 for head in tree.heads)
    columns = (
        numbers,
        tree.words,
        tree.lemmas,
        tree.tags,
        tree.fine_tags,
        tree.features,
        heads,
        tree.relations,
    )
    rows = zip(*columns, "_" * len(misc), map("|".join, misc), strict=True)
    comments = [f"# sent_id = {tree.name}", f"# text = {' '.join(tree.words)}"]
    return comments + ["\t".join(str(cell) or "_" for cell in row) for row in rows]


def written_roles(text: str) -> Iterator[tuple[int, int, str, int, str, str]]:
    """From the text of `with_roles`: sentence, verb's token and word, argument's token and word, and role."""
    names = column_names(text)
    form = names.index("FORM") if "FORM" in names else 1
    for sentence, block in enumerate(blocks(text)):
        words = {cells[0]: cells[form] for cells in block.rows if cells[form:]}
        for token, (*_, last) in enumerate(block.rows):
            cell = last if ROLE_COLUMN.fullmatch(last) else last.partition(_ATTRIBUTE)[2].partition("|")[0]
            for verb, role in re.findall(r"(\d+):(R\d+)", cell):
                if verb in words:
                    yield sentence, int(verb) - 1, words[verb], token, block.rows[token][form], role


def _sentence(block: Block, names: Sequence[str], induced: Mapping[int, list[str]]) -> list[str]:
    scheme, columns, frames = layout(block, names)
    blank = ("_",) * len(block.lines)
    misc = [
        [] if cell in ("_", "") else [each for each in cell.split("|") if not each.startswith(_ATTRIBUTE)]
        for cell in columns.get("MISC", blank)
    ]
    added = [*_other_columns(columns), *_gold_roles(frames, columns.get("MISC", blank))]
    added += [
        (t, _ATTRIBUTE + ",".join(induced[line])) for t, line in enumerate(block.lines) if line in induced
    ]
    for token, attribute in added:
        misc[token].append(attribute)
    rows = zip(*(columns.get(name, blank) for name in CONLLU[:-1]), map("|".join, misc), strict=True)
    words = dict(zip(block.lines, rows, strict=True))
    comments = [line for line in block.text if line.startswith("#")]
    if scheme == "conll2009" and FROM_2009 not in comments:
        comments.append(FROM_2009)
    return comments + [
        "\t".join([cell or "_" for cell in words.get(number) or _not_a_word(line, names)])
        for number, line in enumerate(block.text, block.first)
        if line and not line.startswith("#")
    ]


def _not_a_word(line: str, names: Sequence[str]) -> list[str]:
    """The cells of a multiword token or an empty node."""
    cells = dict(zip(names or CONLLU, line.split("\t"), strict=False))
    return [cells.get(name, "_") for name in CONLLU]


def _other_columns(columns: Mapping[str, Sequence[str]]) -> Iterator[tuple[int, str]]:
    for name, column in columns.items():
        for token, cell in enumerate(() if name in (*CONLLU, *_ROLE_COLUMNS) else column):
            if cell not in ("_", ""):
                yield token, f"{name}={cell.replace('|', ',')}"


def _gold_roles(frames: Sequence[Frame], misc: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Roles from columns that CoNLL-U lacks, as Universal Propositions writes them in MISC."""
    if any("Roleset=" in cell for cell in misc):
        return
    roles: dict[int, list[str]] = defaultdict(lambda: ["_"] * len(frames))
    for index, frame in enumerate(frames):
        yield frame.predicate, f"Roleset={'Y' if frame.roleset in ('_', '-', '') else frame.roleset}"
        for token, role in ((frame.predicate, "_"), *frame.roles):
            roles[token][index] = role
    yield from ((token, "Args=" + "/".join(own)) for token, own in roles.items())
