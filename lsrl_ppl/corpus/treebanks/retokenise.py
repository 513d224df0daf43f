"""Moving a tree from its own tokens to the words that are heard."""

from collections.abc import Sequence

from lsrl_ppl.corpus.spelling.tokens import is_punctuation
from lsrl_ppl.corpus.treebanks.layouts import Parsed
from lsrl_ppl.corpus.treebanks.treebank import ROOT, DependencyTree, children_of


def over_words(parsed: Parsed, owners: Sequence[int | None], words: Sequence[str]) -> Parsed:
    """`owners` gives each token's place among those `words` that are not punctuation, or None.

    A word of several tokens stands for the highest, so a clitic inside its verb is no argument. A word of no
    token hangs from its neighbour, and punctuation from the root.
    """
    tree, frames = parsed
    places = [place for place, word in enumerate(words) if not is_punctuation(word)]
    word_of = [None if owner is None else places[owner] for owner in owners]
    # For each token, the word of the nearest token at or above it that has one.
    above, tokens, root = {ROOT: ROOT}, {}, ROOT
    rows: list[tuple[str, str, str, str, int, str]] = [("", "", "", "", ROOT, "")] * len(words)
    for token in tree.downwards():
        word, head = word_of[token], above[tree.heads[token]]
        above[token] = head if word is None else word
        if word is not None and word not in tokens:
            tokens[word], relation = token, tree.relations[token]
            if head == ROOT:
                head, relation, root = (ROOT, "root", word) if root == ROOT else (root, "parataxis", root)
            own = tree.lemmas[token], tree.tags[token], tree.fine_tags[token], tree.features[token]
            rows[word] = *own, head, relation
    for word in range(len(words)):
        if word not in tokens:
            near = min(tokens, key=lambda other: abs(other - word)) if word in places else None
            tag, head, relation = ("PUNCT", root, "punct") if near is None else ("X", near, "fixed")
            rows[word] = words[word], tag, "_", "_", head, relation
    lemmas, tags, fine_tags, features, heads, relations = zip(*rows, strict=True)
    moved = DependencyTree(
        *(tree.name, tree.scheme, tuple(words), lemmas, tags, fine_tags, features, heads, relations),
        children_of(heads),
        (tree.lines[0],) * len(words),
    )
    kept = {token: word for word, token in tokens.items()}
    return Parsed(
        moved,
        tuple(
            frame._replace(
                predicate=kept[frame.predicate],
                roles=tuple((kept[token], role) for token, role in frame.roles if token in kept),
            )
            for frame in frames
            if frame.predicate in kept
        ),
    )
