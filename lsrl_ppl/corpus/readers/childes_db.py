"""Utterance tables exported from childes-db."""

import re
from collections.abc import Iterator

from lsrl_ppl.corpus.files.tables import DELIMITERS, MISSING, Row, headed, rows
from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.readers.chat_words import chat_words, terminator
from lsrl_ppl.corpus.readers.collector import Collector, Malformed, NotACorpus
from lsrl_ppl.corpus.readers.db_ages import AGE_COLUMNS, months_per_unit
from lsrl_ppl.corpus.speakers import speaker_of
from lsrl_ppl.errors import LsrlError

_NEEDED = ("gloss", "speaker_role")
_HEADING = re.compile(r"(?<!\w)(gloss|speaker[_ .]role)(?!\w)", re.IGNORECASE)
_USED = (*_NEEDED, *AGE_COLUMNS, "transcript_id", "target_child_name", "corpus_name", "type")


def read_childes_db(text: str, path: str, hearing: Hearing) -> list[Collector]:
    """One transcript for each `transcript_id`, or without one for each child and age."""
    columns, table = _table(text, path)
    age_column = next((name for name in AGE_COLUMNS if name in columns), "")
    last_line = text.count("\n") + 1
    collectors: dict[str, Collector] = {}
    numeric_ages: dict[str, tuple[int, str]] = {}
    bad_lines = []
    for line, cells in table:
        row = {column: cell for column, cell in zip(columns, cells, strict=False) if cell != MISSING}
        if len(cells) < len(columns) and line == last_line:
            raise LsrlError(f"{path}, line {line}: the file is truncated: its last row lacks columns")
        if len(cells) < len(columns) or any(cells[len(columns) :]):
            bad_lines.append((line, "row with the wrong number of columns"))
        elif not row.get("speaker_role"):
            bad_lines.append((line, "row with no speaker_role"))
        else:
            age = row.get(age_column, "")
            part = row.get("transcript_id") or _recording(row, age)
            if part not in collectors:
                collectors[part] = Collector(part, hearing=hearing)
            collector = collectors[part]
            if collector.age is None:
                collector.note_age(age, line)
                if collector.age is not None and ";" not in age:
                    numeric_ages[part] = line, age
            _read_row(row, line, collector)
    if not collectors and not bad_lines:
        raise NotACorpus(f"{path}: the table has a header but no rows")
    scale = months_per_unit(age_column, list(numeric_ages.values()), path)
    for collector in map(collectors.__getitem__, numeric_ages):
        collector.age = collector.age and collector.age * scale
    found = list(collectors.values()) or [Collector(hearing=hearing)]
    for bad in bad_lines:
        found[0].skip_line(*bad)
    if len(found) == 1 and "transcript_id" not in columns:
        found[0].part = ""
    return found


def _table(text: str, path: str) -> tuple[list[str], Iterator[Row]]:
    """The columns' names as childes-db spells them, and the rows. Titles may stand above the header."""
    lines = text[:10_000].split("\n")
    above = max(range(len(lines)), key=lambda index: len({*_HEADING.findall(lines[index].lower())}))
    delimiter = max(DELIMITERS, key=lines[above].count) if {*DELIMITERS} & {*lines[above]} else " "
    start = sum(map(len, lines[:above])) + above
    is_table = _HEADING.search(lines[above])
    headings, table = headed(rows("\n" * above + text[start:] if is_table else "", path, delimiter))
    # R writes a space in a name as a dot, and a join adds `.x` to a name that both tables have.
    columns = [re.sub("[ .]", "_", heading.lower().removesuffix(".x")) for heading in headings]
    while columns and not columns[-1]:
        columns.pop()
    if missing := [f"'{name}'" for name in _NEEDED if name not in columns]:
        raise NotACorpus(f"{path}: not a childes-db table: it has no column {' or '.join(missing)}")
    if "token_order" in columns:
        raise NotACorpus(f"{path}: a childes-db table of tokens; export its utterances instead")
    for name in _USED:
        if columns.count(name) > 1:
            raise LsrlError(f"{path}, line {above + 1}: several columns are headed '{name}'; keep one")
    return columns, table


def _recording(row: dict[str, str], age: str) -> str:
    """What tells a recording from the others, in a table without ids."""
    child = row.get("target_child_name") or row.get("target_child_id")
    return "-".join(filter(None, (row.get("corpus_name"), child, age.replace(",", ".")))).lower()


def _read_row(row: dict[str, str], line: int, collector: Collector) -> None:
    collector.child = collector.child or row.get("target_child_name", "")
    collector.collection = collector.collection or row.get("corpus_name", "")
    collector.note_languages(row.get("language", ""), line)
    try:
        if collector.listens_to(speaker_of(row.get("speaker_code", ""), row.get("speaker_role", ""))):
            collector.hear(chat_words(_tier(row), collector.language), line)
        elif collector.hearing.dialogue:
            collector.overhear(_tier(row))
    except Malformed as error:
        collector.skip_line(line, str(error))


def _tier(row: dict[str, str]) -> str:
    gloss, kind = row.get("gloss", ""), row.get("type", "")
    return f"{gloss} {terminator(kind)}" if kind else gloss
