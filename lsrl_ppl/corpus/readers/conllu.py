"""CoNLL-U as speech with gold tags. UD CHILDES comments give the speaker, the child and the age."""

import re
from collections.abc import Iterator

from lsrl_ppl.corpus.readers.chat_words import chat_words, terminator
from lsrl_ppl.corpus.readers.collector import NOT_A_PARENT, Collector, Malformed, NotACorpus, is_parent
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.tokens import TERMINATORS, split_words, words_of
from lsrl_ppl.errors import LsrlError

_COLUMNS = 10
_ID = re.compile(r"\d+([-.]\d+)?")
_Block = tuple[int, dict[str, str], list[list[str]]]


def read_conllu(text: str, path: str) -> list[Collector]:
    """One transcript for each child and age, since such files mix their recordings."""
    collectors: dict[tuple[str, str], Collector] = {}
    last = text.rstrip("\t ").rpartition("\n")[2]
    if "\t" in text and last and len(_cells(last)) < _COLUMNS:
        line = text.count("\n") + 1
        raise LsrlError(f"{path}, line {line}: the file is truncated: its last row lacks columns")
    readable = False
    for line, comments, rows in _blocks(text):
        child = _child(comments)
        age = comments.get("child_age") or comments.get("speaker_age", "")
        if (child, age) not in collectors:
            collectors[child, age] = Collector(child=child, collection=comments.get("corpus_name", ""))
        collector = collectors[child, age]
        try:
            if any(len(row) < _COLUMNS or not _ID.fullmatch(row[0]) or not row[1] for row in rows):
                raise Malformed("row that is not CoNLL-U")
            readable = True
            collector.note_age(age, line)
            _read_sentence(comments, [row for row in rows if row[0].isdigit()], line, collector)
        except Malformed as error:
            collector.problem(line, str(error))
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


def _blocks(text: str) -> Iterator[_Block]:
    """The first line, comments and rows of each sentence. One starts where the row numbers do."""
    start, blank = 0, False
    comments: dict[str, str] = {}
    rows: list[list[str]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line:
            blank = True
            continue
        cells = _cells(line)
        first = cells[0].partition("-")[0] == "1" and bool(rows) and not rows[-1][0].startswith(("1-", "0."))
        if rows and (line[0] == "#" or first or (blank and not _ID.fullmatch(cells[0]))):
            yield start, comments, rows
            start, comments, rows = 0, {}, []
        start, blank = start or number, False
        if line[0] == "#":
            key, _, value = line[1:].partition("=")
            comments[key.strip().lower()] = value.strip()
        else:
            rows.append(cells)
    if rows:
        yield start, comments, rows


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("\t" if "\t" in line else None)]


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
