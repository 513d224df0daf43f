"""CHAT and TalkBank XML transcripts as treebanks, with BabySRL's labels as their gold roles."""

import logging
from collections.abc import Iterator, Sequence

from lsrl_ppl.corpus.files.sources import Source
from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.read import read_sources
from lsrl_ppl.corpus.transcript import Transcript
from lsrl_ppl.corpus.treebanks.labelled_trees import with_labels
from lsrl_ppl.corpus.treebanks.layouts import Parsed
from lsrl_ppl.corpus.treebanks.treebank import Treebank
from lsrl_ppl.corpus.treebanks.write import as_conllu
from lsrl_ppl.corpus.trees import trees_of

_log = logging.getLogger(__name__)


def treebanks_in(sources: Sequence[Source], hearing: Hearing) -> tuple[list[Treebank], list[Transcript]]:
    """A treebank for each transcript in which a chosen speaker has a tree, and all the transcripts."""
    transcripts = list(read_sources(sources, Hearing(hearing.speakers or ("all",))))
    banks = [bank for transcript in transcripts for bank in _treebank(transcript)]
    labelled = sum(bool(sentence.predicates) for t in transcripts for sentence in t.sentences)
    if banks and (lost := labelled - sum(bool(frames) for bank in banks for frames in bank.frames or ())):
        _log.warning(
            "%d of %d labelled sentences have no tree with their words, and are not scored", lost, labelled
        )
    return banks, transcripts


def _treebank(transcript: Transcript) -> Iterator[Treebank]:
    """Its `text` is CoNLL-U, whose lines the trees point to."""
    found = trees_of(transcript)
    lines: list[str] = []
    parsed: list[Parsed] = []
    for tree, frames in with_labels(found.parsed, transcript.sentences):
        # The name leads back to the utterance's line. XML may have several on one.
        name = f"{'_'.join(transcript.name.split())}-{len(parsed) + 1}-line{tree.lines[0]}"
        lines += as_conllu(tree._replace(name=name), frames)
        rows = range(len(lines) - len(tree.words) + 1, len(lines) + 1)
        parsed.append(Parsed(tree._replace(name=name, lines=rows), frames))
        lines.append("")
    if parsed:
        trees, by_tree = zip(*parsed, strict=True)
        yield Treebank(
            transcript.path,
            "\n".join(lines) + "\n",
            trees,
            by_tree if any(frame.roles for own in by_tree for frame in own) else None,
            len(trees),
            tuple(range(len(trees))),
            found.unaligned,
            ((transcript.path, transcript.checksum),),
            from_tiers=True,
        )
