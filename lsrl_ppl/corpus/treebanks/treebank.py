"""Dependency trees, with or without semantic roles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from lsrl_ppl.corpus.transcript import BadLine

ROOT = -1


class Frame(NamedTuple):
    """A predicate's token, with each argument's head token and gold role."""

    predicate: int
    roles: tuple[tuple[int, str], ...]
    roleset: str = "_"


class DependencyTree(NamedTuple):
    """A parsed sentence. Tokens are numbered from 0, and a root's head is `ROOT`.

    `scheme` is `ud` or `conll2009`. `tags` are universal in the first and the treebank's own in the
    second; `fine_tags` are always the treebank's own. `lines` holds each token's line in its file.
    """

    name: str
    scheme: str
    words: tuple[str, ...]
    lemmas: tuple[str, ...]
    tags: tuple[str, ...]
    fine_tags: tuple[str, ...]
    features: tuple[str, ...]
    heads: tuple[int, ...]
    relations: tuple[str, ...]
    children: tuple[tuple[int, ...], ...]
    lines: range | tuple[int, ...]

    def child(self, token: int, *relations: str) -> int | None:
        """The first dependent of `token` with one of these relations, or a subtype of one."""
        for child in self.children[token]:
            relation = self.relations[child]
            if relation in relations or main_type(relation) in relations:
                return child
        return None

    def downwards(self) -> list[int]:
        """Every token that a root leads to, each after its head."""
        tokens = [token for token, head in enumerate(self.heads) if head == ROOT]
        for token in tokens:
            tokens += self.children[token]
        return tokens

    def path_up(self, token: int) -> list[int]:
        """The token, its head, and so on to the root."""
        path = []
        while token != ROOT:
            path.append(token)
            token = self.heads[token]
        return path

    def relinked(self, heads: Sequence[int], relations: Sequence[str]) -> DependencyTree:
        return self._replace(heads=tuple(heads), relations=tuple(relations), children=children_of(heads))


@dataclass(frozen=True, eq=False)
class Treebank:
    """One file's trees. `frames[i]` are tree i's gold frames, which are kept apart from the trees.

    `frames` is None for a file without roles. `positions[i]` is tree i's place among the file's
    `sentences`, which count the skipped ones too. If the trees are `from_tiers`, `text` is their CoNLL-U.
    """

    path: str
    text: str
    trees: tuple[DependencyTree, ...]
    frames: tuple[tuple[Frame, ...], ...] | None
    sentences: int
    positions: tuple[int, ...]
    bad_lines: tuple[BadLine, ...]
    checksums: tuple[tuple[str, str], ...]
    from_tiers: bool = False

    @property
    def file_name(self) -> str:
        """That of its labelled text."""
        path = PurePath(self.path)
        return f"{path.stem}.conllu" if self.from_tiers else path.name


def children_of(heads: Sequence[int]) -> tuple[tuple[int, ...], ...]:
    """Each token's dependents."""
    children: list[tuple[int, ...]] = [()] * len(heads)
    for token, head in enumerate(heads):
        if head != ROOT:
            children[head] += (token,)
    return tuple(children)


@lru_cache(maxsize=4096)
def main_type(relation: str) -> str:
    """A relation without its subtype."""
    return relation.partition(":")[0]
