"""The one tokenisation, shared by transcripts, parses, word lists and typed text.

It follows the BabySRL parses: compounds as one word, four punctuation marks and, in English, Penn
clitics (`do n't`) and reductions spelled out (`going to`). A `language` is a code from `language_code`.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, repeat

import regex

from lsrl_ppl.corpus.memo import memo
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.spelling.languages import ENGLISH
from lsrl_ppl.corpus.spelling.orthography import orthography
from lsrl_ppl.corpus.spelling.punctuation import ENCLOSING, LETTER, mark, plain, split_at_marks, tones_moved

TERMINATORS = frozenset(".?!")
CLITICS = frozenset({"n't", "'s", "'re", "'ll", "'m", "'d", "'ve", "'clock"})

# A reduced form's pieces as they are typed, and the words that they stand for.
_REDUCTIONS = {
    ("gon", "na"): ("going", "to"),
    ("wan", "na"): ("want", "to"),
    ("haf", "ta"): ("have", "to"),
    ("had", "ta"): ("had", "to"),
    ("got", "ta"): ("got", "to"),
    ("use", "ta"): ("used", "to"),
    ("need", "ta"): ("need", "to"),
    ("ought", "a"): ("ought", "to"),
    ("spos", "ta"): ("supposed", "to"),
    ("out", "ta"): ("out", "of"),
    ("lem", "me"): ("let", "me"),
    ("gim", "me"): ("give", "me"),
    ("can", "not"): ("can", "not"),
}
_REDUCED = {"".join(pieces): pieces for pieces in _REDUCTIONS}
# Transcribers link phrases such as `have_to` and `thank_you`, which the parses keep apart.
_PHRASE_WORDS = frozenset({"to", "of", "you", "about", "up", "lot", "as", "so", "at", "come", "for", "gone"})

_JOINER = regex.compile(rf"(?<={LETTER})[-+_](?={LETTER})")
_CLITIC = re.compile(f"(?:{'|'.join(sorted(CLITICS))})$", re.IGNORECASE)
_OPENING = regex.compile(f"^[{ENCLOSING}']+", regex.V1)
_SIGMA = re.compile(r"(?<=\w)σ$")


@lru_cache(maxsize=2**16)
def normalise(token: str, language: str = ENGLISH) -> str:
    """The form that models see: lower case, plain apostrophes, and compounds closed up."""
    rules = orthography(language)
    token = plain(token.translate(rules.marks)).strip()
    if punctuation := mark(token):
        return punctuation
    word = rules.lower(token)
    if word.endswith(".") and word[0].isalpha():
        word = word.replace(".", "")
    if not word.isalpha():
        word = _JOINER.sub("", word)
    # Greek writes one letter in two ways, by its place in the word.
    return word if word.isascii() else _SIGMA.sub("ς", word.replace("ς", "σ"))


@memo
def is_punctuation(word: str) -> bool:
    return not any(map(str.isalnum, word))


def tokenise(line: str, language: str = ENGLISH) -> Sentence:
    """A typed line as one sentence. One that lacks a final mark gets a full stop; a blank one is empty."""
    return _sentence(split_pieces(line, language))


def split_sentences(line: str, language: str = ENGLISH) -> list[Sentence]:
    """The sentences of a typed line, each as `tokenise` gives it."""
    pieces = split_pieces(line, language)
    ends = [end for end, (_, word) in enumerate(pieces, 1) if word in TERMINATORS]
    spans = zip([0, *ends], [*ends, len(pieces)], strict=True)
    return [sentence for start, end in spans if (sentence := _sentence(pieces[start:end])).words]


def split_words(text: str, language: str = ENGLISH) -> list[str]:
    """The words of a stretch of text, with no full stop added."""
    return [word for _, word in split_pieces(text, language)]


def words_of(tokens: Sequence[str], language: str = ENGLISH) -> tuple[str, ...]:
    """One word for each token of a sentence that someone else has already split."""
    words = [normalise(token, language) for token in tokens]
    if language != ENGLISH:
        return tuple(words)
    for place, word in enumerate(words):
        if pair := _REDUCTIONS.get((word, words[place + 1] if place + 1 < len(words) else "")):
            words[place : place + 2] = pair
        elif word in _REDUCED:
            words[place] = _REDUCTIONS[_REDUCED[word]][0]
    return tuple(words)


def utterance(words: Iterable[str]) -> list[str]:
    """Words with a single terminator, at the end, and with commas only between words."""
    tidy: list[str] = []
    last = "."
    for word in words:
        last = word
        if word != "," and word not in TERMINATORS:
            tidy.append(word)
        elif tidy and tidy[-1] != ",":
            tidy.append(",")
    if tidy and tidy[-1] == ",":
        tidy.pop()
    return [*tidy, last if last in TERMINATORS else "."]


def _sentence(pieces: list[tuple[str, str]]) -> Sentence:
    if all(is_punctuation(word) for _, word in pieces):
        return Sentence((), ())
    while pieces[-1][1] == ",":
        pieces.pop()
    if pieces[-1][1] not in TERMINATORS:
        pieces.append((".", "."))
    tokens, words = zip(*pieces, strict=True)
    return Sentence(tokens, words)


def split_pieces(text: str, language: str = ENGLISH) -> list[tuple[str, str]]:
    """Each token of a stretch of text, with its word."""
    return list(chain.from_iterable(map(_split_chunk, tones_moved(text).split(), repeat(language))))


@lru_cache(maxsize=2**16)
def _split_chunk(chunk: str, language: str) -> tuple[tuple[str, str], ...]:
    """The token and word of each piece of what stands between two spaces."""
    rules = orthography(language)
    # Most words need none of what follows.
    if chunk.isascii() and chunk.isalpha() and chunk.lower() not in _REDUCED:
        return ((chunk, rules.lower(chunk)),)
    chunk = plain(chunk.translate(rules.marks))
    if chunk.endswith(".") and rules.is_title(title := _OPENING.sub("", chunk)):
        return ((title, normalise(title, language)),)
    pieces: list[tuple[str, str]] = []
    for piece in split_at_marks(chunk):
        for tokens in _split_english(piece) if language == ENGLISH else [rules.split(piece)]:
            pieces += zip(tokens, words_of(tokens, language), strict=True)
    return tuple(pieces)


def _split_english(piece: str) -> list[list[str]]:
    """The tokens of each word of a linked phrase, or of the one word."""
    links = piece.split("_")
    return list(map(_split_word, links if _PHRASE_WORDS.intersection(map(str.lower, links)) else [piece]))


def _split_word(word: str) -> list[str]:
    if word.lower() in CLITICS:
        return [word]
    word = word.strip("'")
    clitics: list[str] = []
    while len(clitics) < 3 and (clitic := _CLITIC.search(word, 1)):
        clitics.insert(0, clitic[0])
        word = word[: clitic.start()]
    if word.lower() in _REDUCED:
        cut = len(_REDUCED[word.lower()][0])
        return [word[:cut], word[cut:], *clitics]
    return [word, *clitics] if word else clitics
