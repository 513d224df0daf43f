"""One language's trees, turned into the arguments that the model observes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from lsrl_ppl.corpus.treebanks.treebank import DependencyTree, Frame, Treebank
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.roles.options import Options
from lsrl_ppl.models.induction.arguments import Dependent, identify, is_passive, is_verb
from lsrl_ppl.models.induction.keys import adverbial_nouns
from lsrl_ppl.models.induction.observations import Observations


class Occurrence(NamedTuple):
    """The verb at `predicate` in `banks[bank].trees[tree]`, whose arguments are `arguments[start:end]`."""

    bank: int
    tree: int
    predicate: int
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Language:
    """`marked[i]` says that file i's arguments are its gold ones. `data` is aligned with `arguments`."""

    banks: tuple[Treebank, ...]
    marked: tuple[bool, ...]
    adverbials: frozenset[str]
    occurrences: list[Occurrence]
    arguments: list[Dependent]
    data: Observations

    @cached_property
    def occurrence_at(self) -> dict[tuple[int, ...], Occurrence]:
        """Occurrences by file, tree and token."""
        return {occurrence[:3]: occurrence for occurrence in self.occurrences}

    @property
    def source_of_arguments(self) -> str:
        return "gold" if all(self.marked) else "gold and rules" if any(self.marked) else "rules"


def prepare(
    banks: Sequence[Treebank], options: Options, adverbials: frozenset[str] | None = None
) -> Language:
    """Find the arguments. A saved model brings its `adverbials`; otherwise they are found in the trees."""
    marked = tuple(bank.frames is not None and options.arguments != "rules" for bank in banks)
    if adverbials is None:
        adverbials = adverbial_nouns(tree for bank in banks for tree in bank.trees)
    lemmas, owners = [], []
    occurrences: list[Occurrence] = []
    arguments: list[Dependent] = []
    for file, bank in enumerate(banks):
        for index, tree in enumerate(bank.trees):
            for verb, tokens in (
                _marked(tree, bank.frames[index]) if bank.frames and marked[file] else _found(tree)
            ):
                passive, start = is_passive(tree, verb), len(arguments)
                arguments += [
                    Dependent(tree, verb, token, passive, tree.lemmas[token] in adverbials)
                    for token in tokens
                ]
                owners += [len(occurrences)] * len(tokens)
                occurrences.append(Occurrence(file, index, verb, start, len(arguments)))
                lemmas.append(tree.lemmas[verb])
    if not arguments:
        raise LsrlError(
            f"{', '.join(bank.path for bank in banks)}: no verb has an argument; "
            "the trees need relations, and verbs the tag VERB (in CoNLL-2009, a tag that starts with V)"
        )
    data = Observations.of(lemmas, owners, options.keys_of(arguments), options.fillers_of(arguments))
    return Language(tuple(banks), marked, adverbials, occurrences, arguments, data)


def gold_roles(tree: DependencyTree, frame: Frame) -> dict[int, str]:
    """A verb's arguments and their roles, without references (R-) and continuations (C-)."""
    if not is_verb(tree, frame.predicate):
        return {}
    return {token: role for token, role in frame.roles if role != "V" and not role.startswith(("R-", "C-"))}


def _marked(tree: DependencyTree, frames: tuple[Frame, ...]) -> Iterator[tuple[int, list[int]]]:
    return ((frame.predicate, sorted(roles)) for frame in frames if (roles := gold_roles(tree, frame)))


def _found(tree: DependencyTree) -> Iterator[tuple[int, list[int]]]:
    verbs = (token for token in range(len(tree.words)) if is_verb(tree, token))
    return ((verb, tokens) for verb in verbs if (tokens := identify(tree, verb)))
