"""Utterance tables exported from childes-db."""

import re

from lsrl_ppl.corpus.files.tables import DELIMITERS, rows
from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.readers.chat_words import chat_words, terminator
from lsrl_ppl.corpus.readers.collector import DAYS_IN_MONTH, Collector, Malformed, NotACorpus
from lsrl_ppl.corpus.speakers import speaker_of
from lsrl_ppl.errors import LsrlError

_HEADER = re.compile(r"^.*\bspeaker[_ ]role\b.*$", re.IGNORECASE | re.MULTILINE)
# The database counts days and its R package months. No child is 20 years old, and few are under 8 months.
_MOST_MONTHS = 240


def read_childes_db(text: str, path: str, hearing: Hearing) -> list[Collector]:
    """One transcript for each `transcript_id`."""
    header = _HEADER.search(text, 0, 10_000)
    if not header or "gloss" not in header[0].lower():
        raise NotACorpus(f"{path}: not a childes-db table: it has no columns 'gloss' and 'speaker_role'")
    above = text.count("\n", 0, header.start())
    table = rows("\n" * above + text[header.start() :], path, max(DELIMITERS, key=header[0].count))
    columns = [cell.lower().replace(" ", "_") for cell in next(table)[1]]
    while not columns[-1]:
        columns.pop()
    if "token_order" in columns:
        raise NotACorpus(f"{path}: a childes-db table of tokens; export its utterances instead")
    last_line = text.count("\n") + 1
    collectors: dict[str, Collector] = {}
    bad_lines = []
    for line, cells in table:
        row = {column: cell for column, cell in zip(columns, cells, strict=False) if cell != "NA"}
        part = row.get("transcript_id", "")
        if len(cells) < len(columns) and line == last_line:
            raise LsrlError(f"{path}, line {line}: the file is truncated: its last row lacks columns")
        if len(cells) < len(columns) or any(cells[len(columns) :]):
            bad_lines.append((line, "row with the wrong number of columns"))
        elif not row.get("speaker_role"):
            bad_lines.append((line, "row with no speaker_role"))
        else:
            if part not in collectors:
                collectors[part] = Collector(part, hearing=hearing)
            _read_row(row, line, collectors[part])
    if not collectors and not bad_lines:
        raise NotACorpus(f"{path}: the table has a header but no rows")
    found = list(collectors.values()) or [Collector(hearing=hearing)]
    for bad in bad_lines:
        found[0].skip_line(*bad)
    if any((collector.age or 0) > _MOST_MONTHS for collector in found):
        for collector in found:
            collector.age = collector.age and collector.age / DAYS_IN_MONTH
    return found


def _read_row(row: dict[str, str], line: int, collector: Collector) -> None:
    collector.child = collector.child or row.get("target_child_name", "")
    collector.collection = collector.collection or row.get("corpus_name", "")
    collector.note_age(row.get("target_child_age", ""), line)
    collector.note_languages(row.get("language", ""), line)
    try:
        if collector.listens_to(speaker_of(row.get("speaker_code", ""), row.get("speaker_role", ""))):
            collector.hear(
                chat_words(_tier(row.get("gloss", ""), row.get("type", "")), collector.language), line
            )
    except Malformed as error:
        collector.skip_line(line, str(error))


def _tier(gloss: str, kind: str) -> str:
    return f"{gloss} {terminator(kind)}" if kind else gloss
