"""The trees of chosen speakers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from lsrl_ppl.corpus.hearing import Hearing, choice_among
from lsrl_ppl.corpus.speakers import Speaker, comments_of, speaker_in, speakers_in
from lsrl_ppl.corpus.treebanks.rows import blocks
from lsrl_ppl.corpus.treebanks.treebank import Treebank
from lsrl_ppl.errors import LsrlError


def of_speakers(banks: Sequence[Treebank], hearing: Hearing, place: str) -> Sequence[Treebank]:
    """Every tree, unless speakers were chosen. A file with none of their trees is left out."""
    if not hearing.speakers:
        return banks
    turns: Counter[Speaker] = Counter()
    kept = []
    for bank in banks:
        speakers = _speakers(bank)
        turns.update(filter(None, speakers))
        if any(heard := list(map(hearing.hears, speakers))):
            trees, positions = tuple(compress(bank.trees, heard)), tuple(compress(bank.positions, heard))
            frames = bank.frames and tuple(compress(bank.frames, heard))
            kept.append(replace(bank, trees=trees, frames=frames, positions=positions))
    hearing.check_speakers(turns.items(), place)
    if not kept:
        raise LsrlError(f"{place}: no sentence is a chosen speaker's. {choice_among(turns.items())}")
    return kept


def _speakers(bank: Treebank) -> list[Speaker | None]:
    marked = speakers_in(bank.text)
    named = [speaker_in(comments_of(block.comments)) for block in blocks(bank.text)]
    return [marked.get(named[position], named[position]) for position in bank.positions]
