"""Inducing roles from parsed text, and labelling new text with saved ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.files.sources import AnyPath, EncodedPath, Paths, encoded
from lsrl_ppl.corpus.hearing import Hearing, Speakers
from lsrl_ppl.corpus.treebanks.alignments import align, pharaoh, read_alignments
from lsrl_ppl.corpus.treebanks.read import read_treebanks
from lsrl_ppl.corpus.treebanks.treebank import Treebank
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.roles.language import Language, prepare
from lsrl_ppl.fitted.roles.options import Options
from lsrl_ppl.fitted.roles.parallel import role_mapping, verb_pairs
from lsrl_ppl.fitted.roles.result import Induced, LanguageRoles
from lsrl_ppl.fitted.roles.scoring import evaluate
from lsrl_ppl.fitted.roles.store import InducedRoles, load_roles
from lsrl_ppl.fitted.roles.verb_roles import VerbRoles, by_size
from lsrl_ppl.models.files import ModelFile

if TYPE_CHECKING:
    from lsrl_ppl.inference.induction.search import SearchSpace, Solution


@dataclass(frozen=True)
class Parallel:
    """Two parsed files that translate each other, their word alignments, and more second-language text.

    Without `alignments`, the `align` extra makes them.
    """

    first: AnyPath
    second: AnyPath
    alignments: AnyPath | None = None
    more_second: Paths = ()

    def bound(self, encoding: str, hearing: Hearing) -> Parallel:
        first, second = encoded([self.first, self.second], encoding, hearing)
        alignments = EncodedPath.of(self.alignments, encoding) if self.alignments else None
        return Parallel(first, second, alignments, encoded(self.more_second, encoding, hearing))


def induce(
    paths: Paths = (),
    *,
    method: str = defaults.INDUCTION,
    keys: str | None = None,
    arguments: str | None = None,
    model: str | Path | ModelFile | None = None,
    parallel: Parallel | None = None,
    speakers: Speakers = None,
    seed: int = defaults.SEED,
    encoding: str = defaults.ENCODING,
) -> Induced:
    """Cluster each verb's arguments into roles. The search is deterministic; `seed` is the bootstrap's."""
    hearing = Hearing.of(speakers)
    options = Options(method, keys, arguments, ModelFile.find(model), seed, hearing.speakers)
    options.check(parallel is not None)
    paths = encoded(paths, encoding, hearing)
    if parallel:
        return _crosslingual(paths, parallel.bound(encoding, hearing), options)
    language = prepare(_checked(read_treebanks(paths), options), options)
    partition = _learn(language, options)[1].partition if options.learns else language.data.singletons
    return Induced(options, (_roles(language, partition, seed),), options.model)


@checked
def label(
    paths: Paths,
    saved: str | Path | InducedRoles,
    *,
    language: str = defaults.LANGUAGE,
    arguments: str | None = None,
    trust_model: bool = False,
    speakers: Speakers = None,
    seed: int = defaults.SEED,
    encoding: str = defaults.ENCODING,
) -> Induced:
    """Label new parses with saved roles."""
    stored = load_roles(saved)
    by_verb, options = stored.by_verb(language), stored.labelling_options(arguments, seed, trust_model)
    hearing = Hearing.of(speakers)
    options = replace(options, speakers=hearing.speakers)
    banks = read_treebanks(encoded(paths, encoding, hearing))
    text = prepare(_checked(banks, options), options, by_verb.adverbials)
    if by_verb.roles.keys().isdisjoint(text.data.verbs):
        raise LsrlError(
            f"{stored.name} knows none of the verbs in {text.banks[0].path}; is it for another language?"
        )
    partition = by_verb.partition(text.data)
    roles = LanguageRoles(text, partition, by_verb, evaluate(text, partition, seed))
    return Induced(options, (roles,), stored.model, using=stored.name)


def _learn(language: Language, options: Options) -> tuple[SearchSpace, Solution]:
    from lsrl_ppl.inference.induction.parity import checked_space
    from lsrl_ppl.inference.induction.search import search

    with options.model.blamed():
        space = checked_space(options.program(), language.data)
    return space, search(space)


def _crosslingual(paths: Paths, parallel: Parallel, options: Options) -> Induced:
    first, first_place = _with_parallel(paths, parallel.first)
    second, second_place = _with_parallel(parallel.more_second, parallel.second)
    texts, places = (first, second), (first_place, second_place)
    one, other = (banks[place] for banks, place in zip(texts, places, strict=True))
    alignments = (
        read_alignments(parallel.alignments, one, other) if parallel.alignments else align(one, other)
    )
    _checked([bank for banks in texts for bank in banks if bank not in (one, other)] or [one], options)
    languages = [prepare(banks, options) for banks in texts]
    pairs = verb_pairs(languages, places, alignments)
    if not pairs:
        raise LsrlError(f"{one.path} and {other.path}: the alignments link no arguments of aligned verbs")

    from lsrl_ppl.inference.induction.parity import checked_weight
    from lsrl_ppl.inference.induction.search import agree
    from lsrl_ppl.models.induction.crosslingual import Crosslingual

    spaces, alone = zip(*(_learn(language, options) for language in languages), strict=True)
    with options.model.blamed():
        weight = checked_weight(Crosslingual(options.program()), spaces, pairs)
    solutions, leaders = agree(spaces, alone, pairs, weight)
    roles = tuple(
        _roles(language, solution.partition, options.seed, before.partition)
        for language, solution, before in zip(languages, solutions, alone, strict=True)
    )
    mapping = tuple(role_mapping(languages, [each.partition for each in roles], pairs, leaders))
    return Induced(options, roles, options.model, mapping, pharaoh(alignments, one.sentences))


def _with_parallel(paths: Paths, parallel: AnyPath) -> tuple[list[Treebank], int]:
    """A language's files, and which is the parallel one. It may be among `paths` already."""
    side, *more = read_treebanks(parallel)
    if more:
        raise LsrlError(f"{parallel}: holds {len(more) + 1} treebanks; each side of --parallel is one file")
    if side.from_tiers:
        raise LsrlError(f"{parallel}: a side of --parallel cannot be a transcript; give a treebank")
    banks = list(read_treebanks(paths)) if paths else []
    for place, bank in enumerate(banks):
        if bank.text == side.text:
            return banks, place
    return [*banks, side], len(banks)


def _checked(banks: Sequence[Treebank], options: Options) -> Sequence[Treebank]:
    for bank in banks:
        if options.arguments == "gold" and bank.frames is None:
            raise LsrlError(f"{bank.path} has no roles to mark gold arguments with; use --arguments rules")
    return banks


def _roles(
    language: Language, partition: np.ndarray, seed: int, alone: np.ndarray | None = None
) -> LanguageRoles:
    partition = by_size(language.data, partition)
    by_verb = VerbRoles.of(language.data, partition, language.adverbials)
    return LanguageRoles(language, partition, by_verb, evaluate(language, partition, seed, alone))
