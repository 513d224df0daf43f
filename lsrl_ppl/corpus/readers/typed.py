"""Files that people type: sentences with their roles in brackets."""

import re
from collections import Counter
from contextlib import suppress

from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.readers.collector import Collector, Malformed
from lsrl_ppl.corpus.readers.labels import proposition
from lsrl_ppl.corpus.readers.plain import spoken_by
from lsrl_ppl.corpus.roles import is_core, is_propbank, label_name
from lsrl_ppl.corpus.sentence import NOUN_TAGS, Sentence
from lsrl_ppl.corpus.spelling.tokens import CLITICS, TERMINATORS, is_punctuation, split_pieces

UNTAGGED = "X"

_PENN = """CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH
    VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB AUX AUXG HYPH . , :""".split()  # noqa: SIM905
_UNIVERSAL = {tag: tag for tag in "ADJ ADP ADV CCONJ DET INTJ NUM PART PUNCT SCONJ VERB X".split()}  # noqa: SIM905
_UNIVERSAL |= {"NOUN": "NN", "PROPN": "NNP", "PRON": "PRP"}

_ITEM = re.compile(r"\[\s*[^\s\[\]]*|\]|[^\s\[\]]+")
_LABEL = re.compile(r"\[\s*([^\s\[\]]+)")
# AllenNLP puts a colon after the label. A label of the user's own may have one inside it.
_COLON = re.compile(
    r"(\[\s*(?:[CR]-)?(?:V|A\d|AM-\w+|ARG[\w-]+)|\[\s*[^\s\[\]]+(?=\s*:\s))\s*:", re.IGNORECASE
)
_TAGGED = re.compile(r"(.+)/([A-Za-z]{1,5}\$?|[.,:])(\W*|['’]\w+\W*)")
_COMMENT = re.compile(r"(?<=[\].?!])[ \t]+#[^\[\]#]*$")
# PropBank's sense, as in `[V sleep.01]`.
_SENSE = re.compile(r"(?<=[^\W\d])\.\d\d$")
_HEADER = re.compile(r"#\s*(child|age|language)\s*[:=]\s*(\S+).*", re.IGNORECASE)


def read_bracketed(text: str, path: str, hearing: Hearing) -> list[Collector]:
    """Lines such as `[A0 the dog] [V chased] [A1 it/PRP] .`, with one proposition or none."""
    collector = Collector(hearing=hearing)
    text = "\n".join(_COLON.sub(r"\1 ", _COMMENT.sub("", line)) for line in text.split("\n"))
    labels = Counter(label_name(label) or "" for label in _LABEL.findall(text) if label.upper() != "V")
    # Among PropBank's labels, a word that opens one bracket only is a label left out: `[the dog]`.
    mostly_propbank = (
        2 * sum(count for label, count in labels.items() if is_propbank(label)) >= labels.total()
    )
    slips = {
        label for label, count in labels.items() if mostly_propbank and count == 1 and not is_propbank(label)
    }
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        try:
            header = _HEADER.fullmatch(line)
            if header and header[1].lower() == "child":
                collector.child = header[2]
            elif header and header[1].lower() == "language":
                collector.note_languages(header[2], number)
            elif header:
                collector.note_age(header[2], number)
            elif not is_punctuation(line) and not line.startswith("#"):
                speaker, line = (None, line) if line[0] == "[" else spoken_by(line)
                if not collector.listens_to(speaker):
                    with suppress(Malformed):
                        if hearing.dialogue:
                            collector.overhear(_read_sentence(line, slips, collector.language).words)
                    continue
                sentence = _read_sentence(line, slips, collector.language)
                collector.hear(sentence.words, number)
                if sentence.propositions or UNTAGGED not in sentence.tags:
                    collector.annotate(sentence, number)
        except Malformed as error:
            collector.skip_line(number, str(error))
    return [collector]


def _read_sentence(line: str, slips: set[str], language: str) -> Sentence:
    pieces: list[tuple[str, str]] = []
    tags: list[str] = []
    spans: list[tuple[str, range]] = []
    label, start = None, 0
    items = _ITEM.findall(line)
    all_tagged = all("/" in item or item[0] == "[" or is_punctuation(item) for item in items)
    for item in items:
        if item[0] == "[" and label is None:
            label, start = item[1:].strip(), len(tags)
        elif item == "]" and label is not None and (words := _words_from(start, pieces)):
            spans.append((label, range(words[0], words[-1] + 1)))
            if _has_noun(label) and all(tags[word] == UNTAGGED for word in words):
                tags[max(words, key=lambda word: (pieces[word][1] not in CLITICS, word))] = "NN"
            label = None
        elif item[0] in "[]":
            raise Malformed("unbalanced, nested or empty brackets")
        else:
            text, given = _without_tag(_SENSE.sub("", item), all_tagged)
            for place, piece in enumerate(split_pieces(text, language)):
                # In `[A1 it.] .`, the sentence ends once.
                if not (pieces and {pieces[-1][1], piece[1]} <= TERMINATORS):
                    pieces.append(piece)
                    tags.append(_tag(piece[1], given, attached=place > 0))
    if label is not None:
        raise Malformed("unbalanced, nested or empty brackets")
    if not pieces or pieces[-1][1] not in TERMINATORS:
        pieces.append((".", "."))
        tags.append(".")
    faults: list[str] = []
    read = proposition("", spans, faults)
    faults += [f"label with the unknown role {a.role.upper()}" for a in read.arguments if a.role in slips]
    if faults or (spans and not read.predicate):
        raise Malformed(faults[0] if faults else "roles without a [V verb]")
    tokens, forms = zip(*pieces, strict=True)
    return Sentence(tokens, forms, "", tuple(tags), (read,) if spans else ())


def _has_noun(label: str) -> bool:
    """Whether the bracket is taken to hold a noun, when none of its words has a tag."""
    name = label_name(label) or "v"
    return is_core(name) and name not in ("v", "rel") and not name.startswith(("c-", "r-"))


def _words_from(start: int, pieces: list[tuple[str, str]]) -> list[int]:
    return [place for place in range(start, len(pieces)) if not is_punctuation(pieces[place][1])]


def _without_tag(item: str, all_tagged: bool) -> tuple[str, str]:
    """The text and its tag. `bread/jam` has none. Where every word has a tag, any in capitals will do."""
    if not (tagged := _TAGGED.fullmatch(item)):
        return item, UNTAGGED
    word, tag, after = tagged.groups()
    if tag in _UNIVERSAL or tag.upper() in _PENN or (all_tagged and tag.isupper()):
        return word + after, _UNIVERSAL.get(tag, tag.upper())
    if tag.isupper() and not word.isupper():
        raise Malformed(f"word with the unknown tag {tag}")
    return item, UNTAGGED


def _tag(word: str, given: str, attached: bool) -> str:
    # The tag in `Tavi's/NNP` is the noun's, not the clitic's.
    if attached and word in CLITICS and given in NOUN_TAGS:
        return "POS"
    return "." if word in TERMINATORS else "," if word == "," else given
