"""Reading files, folders and zips of parsed text."""

import codecs
import hashlib
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath

from lsrl_ppl.corpus.files.sources import Paths, Source, encoded, walk
from lsrl_ppl.corpus.transcript import BadLine
from lsrl_ppl.corpus.treebanks import layouts, relations, rows
from lsrl_ppl.corpus.treebanks.spoken import of_speakers
from lsrl_ppl.corpus.treebanks.transcripts import treebanks_in
from lsrl_ppl.corpus.treebanks.treebank import Frame, Treebank
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.storage.ownership import LABELS, was_written

_log = logging.getLogger(__name__)

_TABLE = re.compile(r"^ *1 *\t.*\t", re.MULTILINE)
_FORMATS = "CoNLL-U, Universal Propositions or CoNLL-2009, with tabs between columns"
_MOST_LISTED = 10
_TRANSCRIPTS = (".cha", ".xml")


@dataclass(frozen=True)
class _File:
    path: str
    text: str
    checksum: str
    names: tuple[str, ...]


@dataclass(frozen=True)
class _Read[Item]:
    items: tuple[Item, ...]
    positions: tuple[int, ...]
    bad_lines: tuple[BadLine, ...]


def read_treebanks(paths: Paths) -> tuple[Treebank, ...]:
    """The trees at `paths`. Roles in stand-off `.conllup` files are joined to their trees.

    Trees with spaCy's English relations, and those of transcripts' tiers, are given in UD's.
    """
    banks, standoff = [], []
    sources, place = list(walk(paths := encoded(paths))), ", ".join(map(str, paths))
    chat = [source for source in sources if source.name.lower().endswith(_TRANSCRIPTS)]
    spoken, transcripts = treebanks_in(chat, paths[0].hearing) if chat else ([], [])
    parsed = {bank.path for bank in spoken} | {copy.path for t in transcripts for copy in t.copies}
    for source in () if paths[0].hearing.speakers else chat:
        if source.named and source.path not in parsed:
            raise LsrlError(f"{source.path}: no utterance has %mor and %gra tiers that fit its words")
    for file in _files(source for source in sources if not source.name.lower().endswith(_TRANSCRIPTS)):
        if file.names and "HEAD" not in file.names:
            standoff.append(file)
        else:
            banks.append(_treebank(file))
    for file in standoff:
        banks = _join(file, banks)
    if not (banks or spoken or (transcripts and paths[0].hearing.speakers)):
        raise LsrlError(f"{place}: no parsed text; expected {_FORMATS}, or CHAT or XML with %mor and %gra")
    bad_lines = [bad for bank in (*banks, *spoken) for bad in bank.bad_lines]
    for bad in bad_lines[:_MOST_LISTED]:
        _log.warning("%s, line %d: sentence skipped: %s", bad.path, bad.line, bad.reason)
    if len(bad_lines) > _MOST_LISTED:
        _log.warning("%d more sentences were skipped; --json lists them", len(bad_lines) - _MOST_LISTED)
    turns = [turn for transcript in transcripts for turn in transcript.turns]
    return tuple(map(relations.in_ud, of_speakers([*banks, *spoken], paths[0].hearing, place, turns)))


def _files(sources: Iterable[Source]) -> Iterator[_File]:
    seen: dict[int, str] = {}
    for file in filter(None, map(_file, sources)):
        content = hash(file.text.strip())
        if content in seen:
            _log.warning("%s repeats %s, and is counted once", file.path, seen[content])
        else:
            seen[content] = file.path
            yield file


def _file(source: Source) -> _File | None:
    """The file's text, or None for a stray file in a folder."""
    content = source.read()
    expected = source.named or PurePath(source.name).suffix.lower().startswith(".conll")
    if not expected and not _starts_as_table(content):
        return None
    checksum = hashlib.sha256(content).hexdigest()
    if not source.named and was_written(checksum, LABELS):
        return None
    text = source.decode(content)
    if not _TABLE.search(text):
        raise LsrlError(
            f"{source.path}: {'unknown format' if text.strip() else 'empty'}; expected {_FORMATS}"
        )
    names = rows.column_names(text)
    if names and (names[0] != "ID" or not ({"HEAD", "DEPREL", "UPOS"} <= {*names} or "UP:ARGHEADS" in names)):
        raise LsrlError(f"{source.path}: global.columns needs ID, then UPOS, HEAD and DEPREL, or UP:ARGHEADS")
    return _File(source.path, text, checksum, names)


def _starts_as_table(content: bytes) -> bool:
    lines = map(bytes.lstrip, content[:65536].removeprefix(codecs.BOM_UTF8).split(b"\n"))
    first = next((line for line in lines if line and not line.startswith(b"#")), b"")
    return first.startswith(b"1\t") and first.count(b"\t") >= 9


def _sentences[Item](file: _File, parse: Callable[[rows.Block], Item]) -> _Read[Item]:
    items, positions, bad_lines = [], [], []
    whole = True
    for position, block in enumerate(rows.blocks(file.text)):
        try:
            items.append(parse(block))
            positions.append(position)
            whole = True
        except rows.BadSentence as error:
            bad_lines.append(BadLine(file.path, *error.args))
            whole = False
    if not items:
        raise LsrlError(
            f"{file.path}, line {bad_lines[0].line}: no sentence can be read: {bad_lines[0].reason}"
        )
    if not whole and file.text[len(file.text.rstrip()) :].count("\n") < 2:
        raise LsrlError(
            f"{file.path}, line {bad_lines[-1].line}: the file is cut short: {bad_lines[-1].reason}"
        )
    return _Read(tuple(items), tuple(positions), tuple(bad_lines))


def _treebank(file: _File) -> Treebank:
    read = _sentences(file, partial(layouts.parse, names=file.names))
    unknown = relations.unknown(file.path, [each.tree for each in read.items])
    kept = [index for index in range(len(read.items)) if index not in unknown]
    trees, frames = zip(*(read.items[index] for index in kept), strict=True)
    labelled = any(frame.roles for each in frames for frame in each)
    checksums = ((file.path, file.checksum),)
    return Treebank(
        file.path,
        file.text,
        trees,
        frames if labelled else None,
        len(read.items) + len(read.bad_lines),
        tuple(read.positions[index] for index in kept),
        (*read.bad_lines, *unknown.values()),
        checksums,
    )


def _join(file: _File, banks: list[Treebank]) -> list[Treebank]:
    """Give a stand-off file's roles to the treebanks that have its sentences."""
    read = _sentences(file, lambda block: (block, layouts.standoff_frames(block, file.names)))
    blocks = [block for block, _ in read.items]
    found = _trees_of(blocks, [bank for bank in banks if bank.frames is None])
    used = {item for trees in found.values() for item in trees.values()}
    lost = [block for item, block in enumerate(blocks) if item not in used]
    if len(lost) > len(used):
        raise LsrlError(
            f"{file.path} has roles but no trees; "
            f"also give {PurePath(lost[0].source_file).name or 'the CoNLL-U file that it annotates'}, "
            "in the same release, so that sentence ids and lengths match"
        )
    unmatched = (BadLine(file.path, block.lines[0], "no tree has this id and length") for block in lost)
    bad_lines, joined = (*read.bad_lines, *unmatched), {}
    for bank, items in found.items():
        frames: list[tuple[Frame, ...]] = [()] * len(bank.trees)
        for tree, item in items.items():
            frames[tree] = read.items[item][1]
        joined[bank] = replace(
            bank,
            frames=tuple(frames),
            bad_lines=(*bank.bad_lines, *bad_lines),
            checksums=(*bank.checksums, (file.path, file.checksum)),
        )
        bad_lines = ()
    return [joined.get(bank, bank) for bank in banks]


def _trees_of(blocks: list[rows.Block], banks: list[Treebank]) -> dict[Treebank, dict[int, int]]:
    """For each treebank, the block that annotates each tree, by `source_sent_id` and length.

    Ids may repeat between files, so a treebank with the source's file name comes first.
    """
    by_source: dict[str, list[int]] = defaultdict(list)
    for item, block in enumerate(blocks):
        by_source[block.source_file].append(item)
    names = {PurePath(source).name for source in by_source}
    trees: dict[tuple[str, int], list[tuple[Treebank, int]]] = defaultdict(list)
    for bank in banks:
        for index, tree in enumerate(bank.trees):
            if tree.name:
                trees[tree.name, len(tree.words)].append((bank, index))
    found: dict[Treebank, dict[int, int]] = defaultdict(dict)
    for source, items in by_source.items():
        options: dict[Treebank, dict[int, int]] = defaultdict(dict)
        for item in items:
            for bank, index in trees.get((blocks[item].source_id, len(blocks[item].lines)), ()):
                options[bank][index] = item
        likely = [bank for bank in banks if 2 * len(options.get(bank, ())) >= len(items)]
        named = [bank for bank in likely if PurePath(bank.path).name == PurePath(source).name]
        renamed = [bank for bank in likely if PurePath(bank.path).name not in names]
        if named or renamed:
            best = max(named or renamed, key=lambda bank: len(options[bank]))
            found[best] = options[best] | found[best]
    return found
