"""What the columns mean in CoNLL-U, CoNLL-U Plus, Universal Propositions and CoNLL-2009."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest
from sys import intern
from typing import Any, NamedTuple

from lsrl_ppl.corpus.treebanks.rows import IDS, MAX_TOKENS, BadSentence, Block, Column
from lsrl_ppl.corpus.treebanks.treebank import ROOT, DependencyTree, Frame, children_of

CONLLU = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
# The comment that marks a CoNLL-2009 tree in CoNLL-U's columns.
FROM_2009 = "# relations = CoNLL-2009"

_TOKENS = {"0": ROOT} | {name: token for token, name in enumerate(IDS)}
_BLANK = ("_", "", "-")


class Layout(NamedTuple):
    """A sentence's columns under their names in CoNLL-U, and its gold roles."""

    scheme: str
    columns: Mapping[str, Column]
    frames: tuple[Frame, ...]


class Parsed(NamedTuple):
    tree: DependencyTree
    frames: tuple[Frame, ...]


def parse(block: Block, names: Sequence[str] = ()) -> Parsed:
    """`names` are the file's `global.columns`, if it has them."""
    scheme, columns, frames = layout(block, names)
    blank = ("_",) * len(block.lines)
    return Parsed(_tree(block, scheme, *(columns.get(name, blank) for name in CONLLU[1:8])), frames)


def layout(block: Block, names: Sequence[str] = ()) -> Layout:
    columns = block.columns
    scheme = "conll2009" if FROM_2009 in block.comments else "ud"
    if names:
        named = _named(block, names)
        if "UP:ARGHEADS" in names:
            return Layout(scheme, named, standoff_frames(block, names))
        return Layout(scheme, named, _misc_frames(block, named.get("MISC", ())))
    if len(columns) >= 12 and not columns[6][0].isdigit():
        return _layout_2009(block)
    if len(columns) < 10:
        raise BadSentence(block.lines[0], f"{len(columns)} columns, where there should be 10 or more")
    # Universal Propositions 1.0 has its rolesets in place of MISC, or for English after it.
    if "Y" in columns[8]:
        named = dict(zip(CONLLU, columns[:8], strict=False))
        return Layout(scheme, named, _frames(block, columns[8], columns[9], columns[10:]))
    rolesets = columns[10] if columns[10:] else ()
    frames = _misc_frames(block, columns[9]) or _frames(block, rolesets, rolesets, columns[11:])
    return Layout(scheme, dict(zip(CONLLU, columns, strict=False)), frames)


def standoff_frames(block: Block, names: Sequence[str]) -> tuple[Frame, ...]:
    """The frames of Universal Propositions 2.0, whose cells read `A0:1|A1:5`."""
    column, frames = _named(block, names), []
    rolesets = column.get("UP:PRED", ("_",) * len(block.lines))
    for token, cell in enumerate(column["UP:ARGHEADS"]):
        if cell not in _BLANK or rolesets[token] not in _BLANK:
            pairs = [] if cell in _BLANK else [pair.rpartition(":") for pair in cell.split("|")]
            roles = tuple((_TOKENS.get(head, ROOT), intern(role)) for role, _, head in pairs)
            if not all(role and 0 <= head < len(block.lines) for head, role in roles):
                raise BadSentence(
                    block.lines[token], "an argument is not ROLE:WORD, for a word of the sentence"
                )
            frames.append(Frame(token, roles, rolesets[token]))
    return tuple(frames)


def _named(block: Block, names: Sequence[str]) -> dict[str, Column]:
    if len(block.columns) < len(names) - names.count("LSRL:ROLES"):
        raise BadSentence(block.lines[0], "fewer columns than global.columns names")
    return dict(zip(names, block.columns, strict=False))


def _layout_2009(block: Block) -> Layout:
    columns = block.columns
    # Each annotation has a gold and a predicted column, and parsers fill only the second.
    named = {"ID": columns[0], "FORM": columns[1]} | {
        name: columns[gold + all(cell in _BLANK for cell in columns[gold])]
        for name, gold in (("LEMMA", 2), ("XPOS", 4), ("FEATS", 6), ("HEAD", 8), ("DEPREL", 10))
    }
    frames = _frames(block, columns[12], columns[13], columns[14:]) if columns[14:] else ()
    return Layout("conll2009", named, frames)


def _misc_frames(block: Block, misc: Column) -> tuple[Frame, ...]:
    """`Roleset=` marks a predicate, and `Args=A0/_` gives a word's role for each predicate."""
    if "Args=" not in (text := "".join(misc)) or "Roleset=" not in text:
        return ()
    fields = [dict(field.partition("=")[::2] for field in cell.split("|")) for cell in misc]
    roles = zip_longest(*(each.get("Args", "").split("/") for each in fields), fillvalue="_")
    rolesets = tuple(each.get("Roleset", "_") for each in fields)
    return _frames(block, rolesets, rolesets, list(roles))


def _frames(block: Block, marks: Column, rolesets: Column, columns: list[Column]) -> tuple[Frame, ...]:
    predicates = [token for token, mark in enumerate(marks) if mark not in _BLANK]
    labels = [
        tuple([(token, intern(role)) for token, role in enumerate(column) if role not in _BLANK])
        for column in columns
    ]
    if len(labels) < len(predicates) or any(labels[len(predicates) :]):
        raise BadSentence(block.lines[0], "the role columns do not match the predicates")
    return tuple(map(Frame, predicates, labels, map(rolesets.__getitem__, predicates), strict=False))


def _tree(block: Block, scheme: str, *columns: Column) -> DependencyTree:
    words, lemmas, tags, fine_tags, features, head_cells, relations = columns
    heads = tuple([_TOKENS.get(cell, MAX_TOKENS) for cell in head_cells])
    if max(heads) >= len(heads):
        raise BadSentence(block.lines[heads.index(max(heads))], "a head is not a word of the sentence")
    if "_" in lemmas:
        lemmas = tuple(word if lemma == "_" else lemma for word, lemma in zip(words, lemmas, strict=True))
    tree = DependencyTree(
        block.name,
        scheme,
        _each(intern, words),
        _each(_lemma, lemmas),
        _each(_upper, tags) if scheme == "ud" else _each(intern, fine_tags),
        _each(intern, fine_tags),
        _each(intern, features),
        heads,
        _each(_lower if scheme == "ud" else _upper, relations),
        children_of(heads),
        block.lines,
    )
    if len(tree.downwards()) < len(heads):
        raise BadSentence(block.lines[0], "the heads form a cycle")
    return tree


def _each(function: Callable[[Any], str], column: Column) -> Column:
    return tuple(map(function, column))


@lru_cache(maxsize=2**16)
def _lemma(text: str) -> str:
    return text.lower().replace("\u2019", "'")


_lower = lru_cache(maxsize=4096)(str.lower)
_upper = lru_cache(maxsize=4096)(str.upper)
