"""The trees of chosen speakers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress

from lsrl_ppl.corpus.hearing import Hearing, choice_among
from lsrl_ppl.corpus.speakers import Speaker, comments_of, speaker_in, speakers_in
from lsrl_ppl.corpus.treebanks.rows import blocks
from lsrl_ppl.corpus.treebanks.treebank import Treebank
from lsrl_ppl.errors import LsrlError


def of_speakers(
    banks: Sequence[Treebank], hearing: Hearing, place: str, in_transcripts: Iterable[tuple[Speaker, int]]
) -> Sequence[Treebank]:
    """Every tree, unless speakers were chosen. A file with none of their trees is left out.

    The trees of transcripts are already theirs, and the turns `in_transcripts` say who else spoke.
    """
    if not hearing.speakers:
        return banks
    turns: Counter[Speaker] = Counter()
    for speaker, count in in_transcripts:
        turns[speaker] += count
    kept = [bank for bank in banks if bank.from_tiers]
    for bank in (bank for bank in banks if not bank.from_tiers):
        speakers = _speakers(bank)
        turns.update(filter(None, speakers))
        if any(heard := list(map(hearing.hears, speakers))):
            trees, positions = tuple(compress(bank.trees, heard)), tuple(compress(bank.positions, heard))
            frames = bank.frames and tuple(compress(bank.frames, heard))
            kept.append(replace(bank, trees=trees, frames=frames, positions=positions))
    hearing.check_speakers(turns.items(), place)
    if not kept:
        raise LsrlError(f"{place}: no parsed sentence is a chosen speaker's. {choice_among(turns.items())}")
    return kept


def _speakers(bank: Treebank) -> list[Speaker | None]:
    marked = speakers_in(bank.text)
    named = [speaker_in(comments_of(block.comments)) for block in blocks(bank.text)]
    return [marked.get(named[position], named[position]) for position in bank.positions]
