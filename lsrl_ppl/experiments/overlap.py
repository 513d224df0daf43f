"""Checking an HMM against a corpus: that it fits the language, and has not heard the test text."""

import logging
import zlib
from collections.abc import Sequence

import numpy as np

from lsrl_ppl.corpus.splits import Split
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.tokens import is_punctuation
from lsrl_ppl.corpus.transcript import Transcript
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.saved_hmm import FittedHmm
from lsrl_ppl.models.files import ModelFile

logger = logging.getLogger(__name__)

# Shorter utterances recur by chance. Of longer ones, about a tenth do.
SIGNATURE_WORDS = 6
HEARD_SHARE = 0.6
MAX_UNKNOWN_SHARE = 0.35
# A word this common in the corpus is unknown only to an HMM of another tokenisation, or of next to no text.
COMMON_SHARE = 0.01


def signatures(text: Text) -> np.ndarray:
    """Sorted hashes of the distinct long utterances, which ignore punctuation."""
    hashes = np.array(
        [0 if is_punctuation(word) else zlib.crc32(word.encode()) | 1 for word in text.types], np.uint32
    )
    values = hashes[text.ids]
    words = np.add.reduceat(values > 0, text.offsets[:-1], dtype=np.int32)
    long = values[np.repeat(words >= SIGNATURE_WORDS, text.lengths) & (values > 0)]
    lengths = words[words >= SIGNATURE_WORDS]
    starts = np.cumsum(lengths, dtype=np.int32) - lengths
    position = (np.arange(len(long), dtype=np.int32) - np.repeat(starts, lengths)).view(np.uint32)
    mixed = (long + position * np.uint32(0x9E3779B9)) * np.uint32(0x85EBCA6B)
    return np.unique(np.add.reduceat(mixed ^ mixed >> 15, starts, dtype=np.uint32))


def heard_by(hmm: FittedHmm, transcripts: Sequence[Transcript]) -> list[str]:
    """The transcripts that were in the HMM's text, under any name and in any format."""
    names = []
    for transcript in transcripts:
        own = signatures(
            Text.join([transcript.text, Text.of(sentence.words for sentence in transcript.sentences)])
        )
        share = np.isin(own, hmm.signatures).mean() if len(own) >= 5 else 0
        if share > HEARD_SHARE or (transcript.name, transcript.checksum) in hmm.inputs:
            names.append(transcript.name)
    return names


def check_language(hmm: FittedHmm, text: Text) -> None:
    """Stop if the HMM does not know the words of `text`."""
    shares = np.bincount(text.ids, minlength=len(text.types)) / len(text.ids)
    words = [
        (share, word) for share, word in zip(shares, text.types, strict=True) if not is_punctuation(word)
    ]
    unknown = sorted(((share, word) for share, word in words if word not in hmm.layout.index), reverse=True)
    total = sum(share for share, _ in unknown) / sum(share for share, _ in words)
    if total > MAX_UNKNOWN_SHARE:
        examples = ", ".join(word for _, word in unknown[:5])
        raise LsrlError(
            f"the HMM does not know {total:.0%} of this corpus's "
            f"words ({examples}): it was fitted to another "
            "language or tokenisation, or to too little text. Fit one to text like this corpus's"
        )
    # Names can be both common and new, but clitics cannot.
    clitics = [word for share, word in unknown if share > COMMON_SHARE and "'" in word]
    if clitics:
        raise LsrlError(
            f"the HMM does not know {', '.join(clitics)}, which are among this corpus's commonest words: "
            "it was fitted to another tokenisation. Fit one to text like this corpus's"
        )


def check_hmm(hmm: FittedHmm, parts: Split, allow_test_text: bool = False) -> None:
    """Stop if the HMM does not suit the corpus, or has heard its test transcripts."""
    sentences = [sentence for transcript in parts.train for sentence in transcript.sentences]
    if sentences:
        check_language(hmm, Text.of(sentence.words for sentence in sentences))
    if heard := heard_by(hmm, parts.test):
        message = f"the HMM was fitted to text that includes the test transcripts {', '.join(heard)}"
        if not allow_test_text:
            raise LsrlError(
                f"{message}. Refit it with --exclude for each, or accept the leak with --allow-test-text"
            )
        logger.warning("%s, so the scores may be optimistic", message)


def check_given(
    hmms: Sequence[FittedHmm], parts: Split, model: ModelFile, function_words: object, allow_test_text: bool
) -> None:
    if hmms and function_words is not None:
        raise LsrlError(
            "the function words are part of the HMM; give --function-words to `lsrl hmm fit` instead"
        )
    for hmm in hmms:
        check_hmm(hmm, parts, allow_test_text)
        if (pieces := model.pieces("hmm")) and hmm.model.source != model.source:
            logger.warning(
                "%s sets %s, but the given HMM was fitted with %s and is used as it is; "
                "refit it with --model to apply them",
                model.name,
                ", ".join(pieces),
                "another version of that file"
                if hmm.model.name == model.name
                else f"the model '{hmm.model.name}'",
            )
