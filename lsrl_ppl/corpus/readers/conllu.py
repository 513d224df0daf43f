"""CoNLL-U as speech with gold tags. UD CHILDES comments give the speaker, the child and the age."""

import re

from lsrl_ppl.corpus.readers.chat_words import chat_words, terminator
from lsrl_ppl.corpus.readers.collector import NOT_A_PARENT, Collector, Malformed, NotACorpus, is_parent
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.tokens import TERMINATORS, split_words, words_of
from lsrl_ppl.corpus.treebanks.rows import blocks
from lsrl_ppl.errors import LsrlError

_COLUMNS = 10
_SPACED_ROW = re.compile(r"\n *\d[^\t\n]*(?=\n|\Z)")


def read_conllu(text: str, path: str) -> list[Collector]:
    """One transcript for each child and age, since such files mix their recordings."""
    collectors: dict[tuple[str, str], Collector] = {}
    last = text.rstrip("\t ").rpartition("\n")[2]
    if "\t" in text and last and len(last.split("\t" if "\t" in last else None)) < _COLUMNS:
        line = text.count("\n") + 1
        raise LsrlError(f"{path}, line {line}: the file is truncated: its last row lacks columns")
    readable = False
    # Speech needs no tree, so it is read from rows that a treebank refuses, such as those typed with spaces.
    for block in blocks(_SPACED_ROW.sub(lambda row: "\n" + "\t".join(row[0].split()), "\n" + text)[1:]):
        line, pairs = block.first, (comment[1:].partition("=") for comment in block.comments)
        comments = {key.strip().lower(): value.strip() for key, _, value in pairs}
        child = _child(comments)
        age = comments.get("child_age") or comments.get("speaker_age", "")
        if (child, age) not in collectors:
            collectors[child, age] = Collector(child=child, collection=comments.get("corpus_name", ""))
        collector = collectors[child, age]
        try:
            if any(len(row) < _COLUMNS or not row[0].isdecimal() or not row[1] for row in block.rows):
                raise Malformed("row that is not CoNLL-U")
            readable = True
            collector.note_age(age, line)
            _read_sentence(comments, block.rows, line, collector)
        except Malformed as error:
            collector.skip_line(line, str(error))
    if not readable:
        raise NotACorpus(f"{path}: not CoNLL-U: no sentence has rows of {_COLUMNS} columns")
    found = sorted(collectors.values(), key=lambda collector: (collector.child, collector.age or 0))
    for collector in found if len(found) > 1 else ():
        collector.part = "-".join(filter(None, [collector.child, f"{collector.age or 0:.2f}"]))
    return found


def _child(comments: dict[str, str]) -> str:
    """Early UD CHILDES files give only the child's gender, and Adam is the one boy in Brown."""
    adam = [comments.get(key, "").lower() for key in ("corpus_name", "speaker_gender")] == ["brown", "male"]
    return comments.get("child_name", "adam" if adam else "").lower()


def _read_sentence(comments: dict[str, str], rows: list[list[str]], line: int, collector: Collector) -> None:
    if not is_parent(comments.get("speaker_role", "parent")):
        collector.skipped[NOT_A_PARENT] += 1
        return
    tokens = tuple(row[1] for row in rows)
    words = words_of(tokens)
    spelled = (token if "_" in token else word for token, word in zip(tokens, words, strict=True))
    if "type" in comments:
        collector.hear(chat_words(" ".join([*spelled, terminator(comments["type"])])), line)
    else:
        collector.hear(split_words(" ".join(spelled)), line)
    tags = tuple("." if row[4] in TERMINATORS else row[4].upper() for row in rows)
    if tags and "_" not in tags:
        collector.annotate(Sentence(tokens, words, "", tags), line)
