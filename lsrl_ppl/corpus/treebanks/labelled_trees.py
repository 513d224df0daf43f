"""A transcript's role labels, set on the trees of its dependency tiers."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.spelling.tokens import is_punctuation
from lsrl_ppl.corpus.treebanks.layouts import Parsed
from lsrl_ppl.corpus.treebanks.treebank import DependencyTree, Frame


def with_labels(parsed: Iterable[Parsed], sentences: Iterable[Sentence]) -> Iterator[Parsed]:
    """Each tree, with the frames of the next labelled sentence that has its words, if there is one.

    The words decide, since BabySRL's first release often attaches a parse to another turn.
    """
    waiting: dict[tuple[str, ...], deque[Sentence]] = defaultdict(deque)
    for sentence in sentences:
        if sentence.predicates:
            waiting[tuple(_said(sentence.words).values())].append(sentence)
    for tree, frames in parsed:
        same = waiting.get(tuple(_said(tree.words).values()))
        yield Parsed(tree, tuple(_frames(tree, same.popleft())) if same else frames)


def _said(words: Sequence[str]) -> dict[int, str]:
    return {place: word for place, word in enumerate(words) if not is_punctuation(word)}


def _frames(tree: DependencyTree, sentence: Sentence) -> Iterator[Frame]:
    """An argument's head is the highest word of its span, and of several the first."""
    token_of = dict(zip(_said(sentence.words), _said(tree.words), strict=True))
    predicates = {token_of.get(p.predicate[0]): p for p in sentence.predicates}
    for predicate in sorted(token for token in predicates if token is not None):
        roles: dict[int, str] = {}
        for argument in predicates[predicate].arguments:
            span = [token_of[place] for place in argument.tokens if place in token_of]
            if span := [token for token in span if token != predicate]:
                roles.setdefault(min(span, key=lambda token: len(tree.path_up(token))), argument.role)
        yield Frame(predicate, tuple(sorted(roles.items())), predicates[predicate].lemma or "_")
