"""The nouns that a listener remembers from the utterances before each sentence."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lsrl_ppl.corpus.text import Text
from lsrl_ppl.models.learner.heard import Heard, Memory

# Each is one more word for every predicate, so long utterances must not crowd a sentence.
MOST_NOUNS = 20
# The HMM is unsure of the nouns in a child's fragments, so this chance of being one is enough.
MAY_BE_NOUN = 0.02


def with_memory(heard: Heard, earlier: Heard, before: Sequence[Sequence[int]]) -> Heard:
    """`before` numbers each sentence's utterances among the `earlier` ones, the latest last.

    Each noun is remembered once, as it was last heard, and the latest come first.
    """
    text, ids = earlier.text, earlier.text.ids.tolist()
    nouns: list[list[int]] = [[] for _ in range(len(text))]
    for token in np.flatnonzero(earlier.is_content & (earlier.noun_probability > MAY_BE_NOUN))[::-1].tolist():
        nouns[earlier.sentence_of[token]].append(token)
    rows = []
    for sentence, utterances in enumerate(before):
        mentions: dict[int, list[tuple[int, int]]] = {}
        for recency, utterance in enumerate(reversed(utterances), 1):
            for token in nouns[utterance]:
                mentions.setdefault(ids[token], []).append((token, recency))
        for order, own in enumerate(list(mentions.values())[:MOST_NOUNS], 1):
            rows.append((sentence, *own[0], order, len(own)))
    owner, source, recencies, orders, counts = np.array(rows, np.int64).reshape(-1, 5).T
    both = Text.join([heard.text, text])
    fields = ("state_probabilities", "state", "is_content", "is_noun", "noun_probability", "count_fit")
    longer: dict[str, Any] = {
        name: np.concatenate([getattr(heard, name), getattr(earlier, name)[source]]) for name in fields
    }
    return replace(
        heard,
        text=replace(heard.text, types=both.types),
        memory=Memory(
            owner, both.ids[len(heard.text.ids) :][source], recencies, orders, counts, earlier, source
        ),
        **longer,
    )


def latest_nouns(heard: Heard) -> list[str | None]:
    """For each sentence, the latest word in its memory that the HMM takes for a noun."""
    return [
        next((word for word, token in nouns.items() if heard.is_noun[token]), None)
        for nouns in heard.remembered
    ]
