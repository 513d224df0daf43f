"""Whether new speech is in a language that a run knows, by what it states and by its words."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.hearing import Heard
from lsrl_ppl.corpus.spelling.languages import ENGLISH
from lsrl_ppl.corpus.spelling.tokens import is_punctuation
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.hmm.result import FittedHmm

_log = logging.getLogger(__name__)

# A word is common if it is this share of the HMM's text. Rarer ones include another language's.
COMMON = 3e-4
# One word in three must be common, which leaves room for a novel verb and a name.
WORDS_TO_ONE_COMMON = 3


@dataclass(frozen=True)
class KnownLanguage:
    """`codes` is empty for speech that counts as English only because its files named no language."""

    codes: tuple[str, ...]
    common: frozenset[str]

    @classmethod
    def of(cls, heard: Heard, hmm: FittedHmm) -> KnownLanguage:
        codes = heard.language, *heard.other_languages
        # Test sentences are often made of names and toys, which count however seldom they were heard.
        seeds = wordlists.seed_nouns()
        return cls(
            () if codes == (ENGLISH,) and not hmm.knows_english else codes,
            frozenset(word for word, share in hmm.word_shares.items() if share >= COMMON or word in seeds),
        )

    def check(self, place: str, language: str) -> None:
        if self.codes and language not in self.codes:
            raise LsrlError(
                f"{place} is in the language '{language}', and the run knows only "
                f"'{', '.join(self.codes)}'; train a run on speech in that language"
            )

    def doubt(self, words: Counter[str]) -> str | None:
        """Why these words seem to be of another language, if they do."""
        spoken = Counter({word: count for word, count in words.items() if not is_punctuation(word)})
        strange = Counter({word: count for word, count in spoken.items() if word not in self.common})
        total, common = spoken.total(), spoken.total() - strange.total()
        if common >= total / WORDS_TO_ONE_COMMON or total < WORDS_TO_ONE_COMMON:
            return None
        examples = ", ".join(word for word, _ in strange.most_common(5))
        return (
            f"seems to be in a language that the run does not know: {common:,} of {total:,} words "
            f"are common in the run's speech (not {examples})"
        )


@dataclass
class LanguageWatch:
    """Notes, once, that the words so far of a stream seem foreign."""

    known: KnownLanguage
    place: str
    words: Counter[str] = field(default_factory=Counter)
    noted: bool = False

    def hear(self, words: Iterable[str]) -> None:
        # Only the first words are kept, so that memory stays constant.
        if not self.noted and self.words.total() < 10_000:
            self.words.update(words)
            if doubt := self.known.doubt(self.words):
                self.noted = True
                _log.warning("%s %s, so its labels mean little", self.place, doubt)
