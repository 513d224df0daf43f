"""The true roles of a transcript's sentences: its own labels, or those that a model reads off its trees."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import Any

from lsrl_ppl.corpus.discourse import Discourse
from lsrl_ppl.corpus.readers.labels import proposition
from lsrl_ppl.corpus.recordings.splits import corpora_in, place_of
from lsrl_ppl.corpus.roles import is_role_name
from lsrl_ppl.corpus.sentence import GoldArgument, Proposition, Sentence
from lsrl_ppl.corpus.transcript import Transcript
from lsrl_ppl.corpus.treebanks.treebank import ROOT, DependencyTree, Frame, main_type
from lsrl_ppl.corpus.trees import reasons_of, trees_of
from lsrl_ppl.display import counted
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.models.induction.arguments import AUXILIARIES, Dependent, identify, is_passive, is_verb

_log = logging.getLogger(__name__)

# `itertools.starmap`, or what does the same in several processes.
Starmap = Callable[[Callable[..., Any], list[Any]], Iterable[Any]]

# Feedback about nouns goes by Penn's tags.
_PENN = {"NOUN": "NN", "PROPN": "NNP", "PRON": "PRP", "VERB": "VB", "PUNCT": "."}


@dataclass(frozen=True)
class Annotator:
    """With a `tree_role` the roles come from the trees. `skipped` counts the utterances that gave none."""

    tree_role: Callable[[Dependent], str | None] | None
    all_predicates: bool
    discourse: Discourse = Discourse()
    skipped: Counter[str] = field(default_factory=Counter)

    def sentences(
        self,
        transcripts: Iterable[Transcript],
        most: int | None = None,
        unlabelled: bool = False,
        each: Starmap = starmap,
    ) -> list[Sentence]:
        """The first that are annotated, and with `unlabelled` the speech of transcripts that have none.

        One with only "be" or a preposition is known to have no verb.
        """
        sentences: list[Sentence] = []
        # Another thread may be sending the function to a worker while the counts here grow.
        placed = replace(self, skipped=Counter())._placed
        for own, skipped in each(placed, [(transcript, unlabelled) for transcript in transcripts]):
            sentences += own
            self.skipped.update(skipped)
            if most is not None and len(sentences) >= most:
                break
        return sentences[:most]

    def _placed(self, transcript: Transcript, unlabelled: bool) -> tuple[list[Sentence], Counter[str]]:
        """It changes nothing, so it may run in another process."""
        fresh, is_bare = replace(self, skipped=Counter()), unlabelled and not transcript.is_annotated
        own = transcript.utterances() if is_bare else fresh._in_discourse(transcript)
        return list(map(transcript.placed, own)), fresh.skipped

    def _in_discourse(self, transcript: Transcript) -> Iterable[Sentence]:
        parsed = bool(self.tree_role or transcript.parses.have_roles)
        own = (each if self.all_predicates else each.of_verbs() for each in self._of(transcript, parsed))
        return self.discourse.of(transcript, own, parsed)

    def _of(self, transcript: Transcript, parsed: bool) -> Iterator[Sentence]:
        if not parsed:
            yield from (sentence for sentence in transcript.sentences if sentence.predicates)
            return
        trees = trees_of(transcript)
        self.skipped.update(reasons_of(trees.unaligned))
        for (tree, frames), speaker, turn in zip(trees.parsed, trees.speakers, trees.turns, strict=True):
            found = self.from_tree(tree) if self.tree_role else (_labelled(tree, frame) for frame in frames)
            yield Sentence(tree.words, tree.words, "", _tags(tree), tuple(found), speaker=speaker, turn=turn)

    def from_tree(self, tree: DependencyTree) -> Iterator[Proposition]:
        for token, relation in enumerate(tree.relations):
            head = tree.heads[token]
            if relation == "cop" and self.all_predicates:
                yield self._of_verb(tree, token, "be")
            elif is_verb(tree, token) and main_type(relation) not in AUXILIARIES:
                yield self._of_verb(tree, token, tree.lemmas[token])
            elif relation == "case" and tree.tags[token] == "ADP" and self.all_predicates and head != ROOT:
                above = tree.heads[head]
                governor = () if above == ROOT else (GoldArgument("ARGP-GOV", (above,), above),)
                own = GoldArgument("ARGP-OBJ", _span(tree, head, {token}), head)
                yield Proposition((token,), (*governor, own), f"{tree.lemmas[token]}-p")

    def _of_verb(self, tree: DependencyTree, verb: int, lemma: str) -> Proposition:
        assert self.tree_role
        heads, passive, arguments = identify(tree, verb), is_passive(tree, verb), []
        for head in heads:
            role = self.tree_role(Dependent(tree, verb, head, passive, False))
            if role is not None and not is_role_name(role):
                raise LsrlError(
                    f"`tree_role` gave {role!r}; give one word, or None to leave the argument out"
                )
            if role is not None:
                arguments.append(GoldArgument(role, _span(tree, head, {verb, *heads}), head))
        return Proposition((verb,), tuple(arguments), lemma)


def roles_come_from(transcripts: Sequence[Transcript], asked: str | None) -> str:
    """`labels` where the transcripts have any, and otherwise `trees`."""
    have = {"labels": any(t.has_roles for t in transcripts), "trees": any(t.parses for t in transcripts)}
    if asked and not have[asked]:
        raise LsrlError(f"--roles-from {asked}: the training transcripts have none")
    return asked or ("trees" if have["trees"] and not have["labels"] else "labels")


def gives_roles(transcript: Transcript, source: str) -> bool:
    return bool(transcript.parses) if source == "trees" else transcript.has_roles


def check_source(transcripts: Sequence[Transcript], source: str) -> None:
    """Refuse a corpus whose annotation is all of the other kind. In part of a corpus, that earns a note."""
    other = "role labels" if source == "trees" else "trees"
    remedy = "leave it out" if source == "trees" else "to take all roles from trees, pass --roles-from trees"
    for corpus in corpora_in(transcripts).values():
        if unused := [own for t, own in corpus.items() if t.is_annotated and not gives_roles(t, source)]:
            if not any(gives_roles(t, source) for t in corpus):
                raise LsrlError(
                    f"{place_of(unused[0])} has only {other}, and the roles come from the others' {source}, "
                    f"so nothing would be learned from it; {remedy}"
                )
            _log.warning(
                "%s: the roles come from %s, so none come from the %s with only %s, such as %s",
                *(place_of(unused[0]), source, counted(len(unused), "transcript"), other, unused[0].path),
            )


def _labelled(tree: DependencyTree, frame: Frame) -> Proposition:
    """A treebank marks each argument's head, and the argument is all that hangs from that."""
    roles = [(head, label) for head, label in frame.roles if label.upper() not in ("V", "C-V")]
    stops = {frame.predicate, *(head for head, _ in roles)}
    spans = [(label, _span(tree, head, stops)) for head, label in roles]
    lemma, tag = tree.lemmas[frame.predicate], tree.tags[frame.predicate]
    is_main = is_verb(tree, frame.predicate) and main_type(tree.relations[frame.predicate]) not in AUXILIARIES
    found = proposition(lemma if is_main else f"{lemma}-{'p' if tag == 'ADP' else 'n'}", spans, [])
    arguments = (
        replace(argument, head=next(head for head, _ in roles if head in argument.tokens))
        for argument in found.arguments
    )
    return Proposition((frame.predicate,), tuple(arguments), found.lemma)


def _span(tree: DependencyTree, head: int, stops: set[int]) -> tuple[int, ...]:
    """The word and all that hangs from it, short of the predicate and its other arguments."""
    tokens = [head]
    for token in tokens:
        tokens += [own for own in tree.children[token] if own not in stops and tree.tags[own] != "PUNCT"]
    return tuple(sorted(tokens))


def _tags(tree: DependencyTree) -> tuple[str, ...]:
    """A determiner or a number that stands for a noun counts as a pronoun."""
    return tuple(
        "PRP"
        if tag in ("DET", "NUM") and relation.startswith(("nsubj", "obj", "dobj"))
        else _PENN.get(tag, tag)
        for tag, relation in zip(tree.tags, tree.relations, strict=True)
    )
