"""CoNLL-U as speech with gold tags and trees. Comments give the speaker, language, child and age."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.packed import Rows
from lsrl_ppl.corpus.readers.chat_words import chat_words, terminator
from lsrl_ppl.corpus.readers.collector import Collector, Malformed, NotACorpus
from lsrl_ppl.corpus.readers.plain import CHAT_MARKUP
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.speakers import comments_of, speaker_in, speakers_in
from lsrl_ppl.corpus.spelling.tokens import TERMINATORS, is_punctuation, split_words, words_of
from lsrl_ppl.corpus.treebanks.layouts import CONLLU, layout
from lsrl_ppl.corpus.treebanks.rows import BadSentence, Block, block_of, blocks, column_names
from lsrl_ppl.errors import LsrlError

_COLUMNS = 10
_SPACED_ROW = re.compile(r"\n *\d[^\t\n]*(?=\n|\Z)")
_LANGUAGE = re.compile(r"^ *#\s*(?:meta::)?lang(?:uages?)?\s*[=:](.*)", re.IGNORECASE | re.MULTILINE)
# Universal Dependencies starts each file's name with its language.
_UD_NAME = re.compile(r"([a-z]{2,3})_[a-z0-9]+-ud-")
_HYPHENS = ("-", "\u2010", "\u2011")


def read_conllu(text: str, path: str, hearing: Hearing) -> list[Collector]:
    """One transcript for each child and age, since such files mix their recordings."""
    collectors: dict[tuple[str, str], Collector] = {}
    last, names = text.rstrip("\t ").rpartition("\n")[2], column_names(text)
    if names and (names[0] != "ID" or "FORM" not in names):
        kind = "stand-off roles, which only `lsrl induce` reads" if "UP:ARGHEADS" in names else "no speech"
        raise NotACorpus(f"{path}: {kind}: global.columns needs ID, then FORM")
    if "\t" in text and last and len(last.split("\t" if "\t" in last else None)) < (len(names) or _COLUMNS):
        line = text.count("\n") + 1
        raise LsrlError(f"{path}, line {line}: the file is truncated: its last row lacks columns")
    readable, speakers = False, speakers_in(text)
    stated = _LANGUAGE.search(text) or (not hearing.language and _UD_NAME.match(PurePath(path).name.lower()))
    # Speech needs no tree, so it is read from rows that a treebank refuses, such as those typed with spaces.
    for block in blocks(_SPACED_ROW.sub(lambda row: "\n" + "\t".join(row[0].split()), "\n" + text)[1:]):
        line, comments = block.first, comments_of(block.comments)
        child = _child(comments)
        age = comments.get("child_age") or comments.get("speaker_age", "")
        if (child, age) not in collectors:
            collectors[child, age] = Collector(
                child=child, collection=comments.get("corpus_name", ""), hearing=hearing
            )
            collectors[child, age].note_languages(stated[1] if stated else "", line)
        collector = collectors[child, age]
        try:
            if names and all(len(row) >= len(names) for row in block.rows):
                block = replace(block, rows=_in_usual_order(block.rows, names))
            if any(len(row) < _COLUMNS or not row[0].isdecimal() or _lacks_word(row) for row in block.rows):
                raise Malformed("row that is not CoNLL-U")
            readable = True
            collector.note_age(age, line)
            speaker = speaker_in(comments)
            if collector.listens_to(speakers.get(speaker, speaker)):
                _read_sentence(comments, block, names, collector)
            elif hearing.dialogue:
                collector.overhear(split_words(" ".join(row[1] for row in block.rows), collector.language))
        except Malformed as error:
            collector.skip_line(line, str(error))
    if not readable:
        raise NotACorpus(f"{path}: not CoNLL-U: no sentence has rows of {_COLUMNS} columns")
    found = sorted(collectors.values(), key=lambda collector: (collector.child, collector.age or 0))
    for collector in found if len(found) > 1 else ():
        collector.part = "-".join(filter(None, [collector.child, f"{collector.age or 0:.2f}"]))
    return found


def _lacks_word(row: list[str]) -> bool:
    """spaCy gives a second space a row of its own, which is no fault."""
    return not row[1] and row[3] != "SPACE" and row[4] != "_SP"


def _child(comments: dict[str, str]) -> str:
    """Early UD CHILDES files give only the child's gender, and Adam is the one boy in Brown."""
    adam = [comments.get(key, "").lower() for key in ("corpus_name", "speaker_gender")] == ["brown", "male"]
    return comments.get("child_name", "adam" if adam else "").lower()


def _in_usual_order(rows: list[list[str]], names: Sequence[str]) -> list[list[str]]:
    return [[row[names.index(name)] if name in names else "_" for name in CONLLU] for row in rows]


def _read_sentence(
    comments: dict[str, str], block: Block, names: Sequence[str], collector: Collector
) -> None:
    language, line = collector.language, block.first
    tagged, owners = _rejoined(block.rows, comments.get("text", ""), language)
    tokens = tuple(token for token, _ in tagged)
    words = words_of(tokens, language)
    spelled = " ".join(token if "_" in token else word for token, word in zip(tokens, words, strict=True))
    if "type" in comments:
        heard = chat_words(f"{spelled} {terminator(comments['type'])}", language)
    elif CHAT_MARKUP.search(written := " ".join(tokens)):
        heard = chat_words(written, language)
    else:
        heard = split_words(spelled, language)
    has_tree = any(row[6] != "_" and row[3] != "_" for row in block.rows)
    ended = (*words, *TERMINATORS.intersection(heard[-1:]))
    if collector.hear(heard, line) and has_tree:
        collector.parses.append(
            Rows(line, block.text, ended, owners, names, collector.speaker, collector.turn)
        )
    if has_tree and not collector.has_frames:
        with suppress(BadSentence):
            frames = layout(block_of(line, block.text) if names else block, names).frames
            collector.has_frames = any(frame.roles for frame in frames)
    tags = tuple("." if tag in TERMINATORS else tag.upper() for _, tag in tagged)
    if tags and "_" not in tags:
        collector.annotate(Sentence(tokens, words, "", tags), line)


def _rejoined(
    rows: list[list[str]], text: str, language: str
) -> tuple[list[tuple[str, str]], list[int | None]]:
    """Each token and its tag, and each row's token. A word split at a hyphen is as the tokeniser has it."""
    tagged: list[tuple[str, str]] = []
    owners: list[int | None] = [None] * len(rows)
    is_open = False
    for place, row in enumerate(rows):
        if not (token := row[1]):
            continue
        if token in _HYPHENS and 0 < place < len(rows) - 1 and _is_hyphen(rows[place - 1 : place + 2], text):
            is_open = bool(tagged)
            continue
        if is_open and len(split_words(whole := f"{tagged[-1][0]}-{token}", language)) == 1:
            token = whole
            tagged.pop()
        owners[place] = len(tagged)
        tagged.append((token, row[4]))
        is_open = False
    return tagged, owners


def _is_hyphen(rows: list[list[str]], text: str) -> bool:
    """Whether the mark joins two words, and is no dash: by the spacing, the tag or the tree."""
    before, mark, after = rows
    if is_punctuation(before[1]) or is_punctuation(after[1]):
        return False
    return (
        f"{before[1]}{mark[1]}{after[1]}".lower() in text.lower()
        or all("spaceafter=no" in row[9].lower() for row in (before, mark))
        or mark[4].upper() == "HYPH"
        or (before[7].lower().startswith("compound") and before[6] == after[0])
    )
