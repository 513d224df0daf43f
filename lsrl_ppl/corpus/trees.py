"""A transcript's dependency trees, over the words that are heard and in UD's relations."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from lsrl_ppl.corpus.packed import Rows, Tiers
from lsrl_ppl.corpus.readers.chat_words import word_reader, written_words
from lsrl_ppl.corpus.spelling.tokens import TERMINATORS, is_punctuation, utterance
from lsrl_ppl.corpus.transcript import BadLine, Transcript
from lsrl_ppl.corpus.treebanks import layouts, relations, rows, tiers
from lsrl_ppl.corpus.treebanks.layouts import Parsed
from lsrl_ppl.corpus.treebanks.morphology import is_ud_style
from lsrl_ppl.corpus.treebanks.retokenise import over_words
from lsrl_ppl.corpus.treebanks.treebank import Treebank


@dataclass(frozen=True)
class Trees:
    """The utterances with a tree, their `speakers` and `turns`, and those whose annotation gives none."""

    parsed: tuple[Parsed, ...]
    speakers: tuple[str, ...]
    unaligned: tuple[BadLine, ...]
    turns: tuple[int, ...]


def trees_of(transcript: Transcript) -> Trees:
    entries, faults = list(transcript.parses), list[BadLine]()
    if entries and isinstance(entries[0], Rows):
        found = list(_from_rows(entries, transcript.path, faults))
    else:
        found = list(_from_tiers(entries, transcript, faults))
    speakers, turns = tuple(entry.speaker for _, entry in found), tuple(entry.turn for _, entry in found)
    return Trees(tuple(parsed for parsed, _ in found), speakers, tuple(faults), turns)


def unaligned_in(transcript: Transcript) -> Sequence[BadLine]:
    """As `trees_of` gives them. Tiers were checked as they were read, so only CoNLL-U's rows are parsed."""
    return trees_of(transcript).unaligned if transcript.format == "CoNLL-U" else transcript.unaligned


def reasons_of(faults: Iterable[BadLine]) -> dict[str, int]:
    return dict(Counter(f"no tree: {fault.reason}" for fault in faults).most_common())


def _from_tiers(
    entries: Sequence[Tiers], transcript: Transcript, faults: list[BadLine]
) -> Iterator[tuple[Parsed, Tiers | Rows]]:
    ud = is_ud_style(" ".join(entry.mor for entry in entries[:100]))
    read = word_reader(transcript.language)
    for entry in entries:
        written = list(map(read, written_words(entry.main, transcript.language)))
        try:
            aligned = tiers.align(written, entry.mor, entry.gra, ud)
        except tiers.Unaligned as error:
            faults.append(BadLine(transcript.path, entry.line, str(error)))
            continue
        parsed = Parsed(tiers.tree_of(aligned, ud, entry.line), ())
        yield over_words(parsed, aligned.owners, utterance(chain(*written))), entry


def _from_rows(
    entries: Sequence[Rows], path: str, faults: list[BadLine]
) -> Iterator[tuple[Parsed, Tiers | Rows]]:
    read = []
    for entry in entries:
        try:
            read.append((entry, *layouts.parse(rows.block_of(entry.line, list(entry.text)), entry.columns)))
        except rows.BadSentence as error:
            faults.append(BadLine(path, *error.args))
    unknown = relations.unknown(path, [tree for _, tree, _ in read])
    faults += unknown.values()
    if not (read := [one for index, one in enumerate(read) if index not in unknown]):
        return
    kept, trees, frames = zip(*read, strict=True)
    bank = relations.in_ud(Treebank(path, "", trees, frames, len(trees), (), (), ()))
    for entry, tree, own in zip(kept, bank.trees, bank.frames or (), strict=True):
        said = [token for token, word in enumerate(entry.words) if not is_punctuation(word)]
        places = {token: place for place, token in enumerate(said)}
        words = utterance(w for w in entry.words if not is_punctuation(w) or w in TERMINATORS or w == ",")
        yield over_words(Parsed(tree, own), list(map(places.get, entry.owners)), words), entry
