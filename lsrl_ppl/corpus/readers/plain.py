"""Plain text."""

from lsrl_ppl.corpus.readers.chat_words import UNINTELLIGIBLE_FORMS
from lsrl_ppl.corpus.readers.collector import UNINTELLIGIBLE, Collector
from lsrl_ppl.corpus.tokens import split_sentences


def read_plain_text(text: str, path: str) -> list[Collector]:
    collector = Collector()
    for number, line in enumerate(text.split("\n"), 1):
        for sentence in split_sentences(line):
            clear = UNINTELLIGIBLE_FORMS.isdisjoint(sentence.words)
            collector.hear(sentence.words if clear else [UNINTELLIGIBLE], number)
    return [collector]
