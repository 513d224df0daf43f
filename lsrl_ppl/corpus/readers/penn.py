"""Penn trees, and the PropBank pointers (`leaf:height-ROLE`) that label their nodes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from lsrl_ppl.corpus.files import limits
from lsrl_ppl.corpus.readers.collector import TOO_LONG, Malformed
from lsrl_ppl.corpus.readers.labels import Labelled, proposition
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.spelling.tokens import words_of

_NODE = re.compile(r"\(\s*([^\s()]+)\s+([^\s()]+)\s*\)|\([^\s()]*|\)|[^\s()]+")
_POINTER = re.compile(r"(\d{1,4}):(\d{1,4})")
_LABEL = re.compile(r"([\d:,*;]+)-(.+)")
# The corpus fuses some verb-particle labels: `2:0-rel3:1-rel`.
_FUSED = re.compile(r"-rel(?=\d)", re.IGNORECASE)


@dataclass(frozen=True)
class PennTree:
    """`spans[leaf][height]` holds the tokens under that ancestor. Traces are leaves but not tokens."""

    tokens: tuple[str, ...]
    tags: tuple[str, ...]
    spans: tuple[tuple[range, ...], ...]

    def words(self, language: str) -> tuple[str, ...]:
        """One for each token, less the marks of special forms that some parses keep from CHAT (`woof@o`)."""
        return words_of([token.partition("@")[0] or token for token in self.tokens], language)


def read_tree(text: str) -> PennTree:
    tokens: list[str] = []
    tags: list[str] = []
    spans: list[list[range]] = []
    opened: list[tuple[int, int]] = []
    for node in _NODE.finditer(text):
        if node[1]:
            start = len(tokens)
            if node[1].upper() != "-NONE-":
                tags.append(node[1].upper())
                tokens.append(node[2])
            spans.append([range(start, len(tokens))])
        elif node[0][0] == "(":
            opened.append((len(spans), len(tokens)))
        elif node[0] == ")" and opened:
            leaf, start = opened.pop()
            span = range(start, len(tokens))
            for ancestors in spans[leaf:]:
                ancestors.append(span)
        else:
            raise Malformed("malformed parse")
        if max(len(spans), len(opened)) > limits.MAX_SENTENCE_TOKENS:
            raise Malformed(TOO_LONG)
    if opened or not tokens:
        raise Malformed("malformed parse")
    return PennTree(tuple(tokens), tuple(tags), tuple(map(tuple, spans)))


def read_pointers(parse: str, propositions: Iterable[tuple[str, list[str]]], language: str) -> Labelled:
    """The sentence of a parse, given each proposition's lemma and labels."""
    tree = read_tree(parse)
    faults: list[str] = []
    read = []
    for lemma, labels in propositions:
        spans = []
        for label in labels:
            try:
                spans.append(_resolve(label, tree))
            except Malformed as error:
                faults.append(str(error))
        read.append(proposition(lemma, spans, faults))
    return Sentence(tree.tokens, tree.words(language), "", tree.tags, tuple(read)), faults


def _resolve(label: str, tree: PennTree) -> tuple[str, list[int]]:
    parts = _LABEL.fullmatch(_FUSED.sub(",", "".join(label.split())))
    pointers = _POINTER.findall(parts[1]) if parts else []
    if not parts or not pointers:
        raise Malformed("malformed label")
    try:
        return parts[2], [token for leaf, height in pointers for token in tree.spans[int(leaf)][int(height)]]
    except IndexError:
        raise Malformed("label that points outside its parse") from None
