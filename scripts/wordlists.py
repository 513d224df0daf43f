"""Make the default word lists again from the data folder: python scripts/wordlists.py DATA"""

import csv
import re
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from lsrl_ppl.corpus.files.sources import read_text, walk
from lsrl_ppl.corpus.spelling.tokens import is_punctuation, normalise, split_words
from lsrl_ppl.corpus.wordlists import LISTS

FUNCTION_TAGS = ("TO", "IN", "EX", "POS", "WDT", "PDT", "WRB", "MD", "CC", "DT", "RP", "UH")
LEAST_IN_TREEBANK = 3
LEAST_IN_CHILDES = 50
THINGS = ("animals", "vehicles", "toys", "food_drink", "clothing", "body_parts", "household")
THINGS_AND_PEOPLE = (*THINGS, "furniture_rooms", "outside", "people")
LEAST_SHARE = 0.4
# The chapter's seeds were nouns in over 99% of their uses. One such as "drink" marks verb states as nouns.
MOST_VERB_SHARE = 0.1
NAMES = ("adam", "eve", "sarah")
PRONOUNS = ("i", "me", "you", "he", "him", "she", "her", "we", "us", "they", "them", "who")
REFLEXIVES = ("myself", "yourself", "himself", "herself", "ourselves", "yourselves", "themselves")
IRREGULAR = {"child": "children", "goose": "geese", "mouse": "mice", "wolf": "wolves"}
UNCHANGED = ("deer", "fish", "moose", "people", "police", "sheep")
WORDBANK = "Source: Wordbank, American English Words & Sentences norms (Frank et al. 2017; CC BY 4.0)."


def word_lists(data: Path) -> dict[str, str]:
    """The text of each list, by file name."""
    spoken = list(_mor_tags(data))
    interjections = _marked(((word, tag == "co") for word, tag in spoken), LEAST_IN_CHILDES)
    function = _marked(_treebank_tags(data), LEAST_IN_TREEBANK) | interjections
    verbs = _marked(((word, tag == "v") for word, tag in spoken), LEAST_IN_CHILDES, MOST_VERB_SHARE)
    seeds = _wordbank(data, THINGS_AND_PEOPLE, LEAST_SHARE) - verbs
    animate = _wordbank(data, ("people", "animals"), 0)
    return {
        "function_words.txt": _listing(
            (function | {"not", "n't"}) - {"like", "have"},
            "English function words, by the rule of Connor, Fisher and Roth: words seen at least "
            f"{LEAST_IN_TREEBANK} times in the training files of UD English EWT, more than half of them "
            f"tagged {', '.join(FUNCTION_TAGS)}; plus not and n't; "
            "less like and have. We add the forms of be,"
            " which BabySRL never labels. Also interjections: "
            f"words seen at least {LEAST_IN_CHILDES} times on the %mor tiers of the chapter's CHILDES "
            "collections other than Brown, more than half of them tagged co. Sources: UD English EWT 2.16 "
            "(Silveira et al. 2014; CC BY-SA 4.0) and CHILDES (MacWhinney 2000).",
        ),
        "seed_nouns.txt": _listing(
            {*seeds, "me", "mine", "you", "i", *NAMES},
            f"English seed nouns: one-word names of things and people that {LEAST_SHARE:.0%} or more of "
            "children produce at 20 months; less those tagged v in "
            f"over {MOST_VERB_SHARE:.0%} of their uses on "
            "the %mor tiers of the chapter's CHILDES collections "
            "other than Brown (MacWhinney 2000); plus me, "
            f"mine, you, i, adam, eve and sarah, as in Connor, Fisher and Roth. {WORDBANK}",
        ),
        "animate_nouns.txt": _listing(
            {*animate, *map(_plural, animate), *PRONOUNS, *REFLEXIVES, *NAMES},
            "English animate nouns: the one-word items for people and animals, with their plurals; the "
            f"personal pronouns other than it, their reflexives and who; adam, eve and sarah. {WORDBANK}",
        ),
    }


def _treebank_tags(data: Path) -> Iterator[tuple[str, bool]]:
    for source in walk(sorted((data / "induction" / "en_ewt_pb").glob("train*.conllu"))):
        for form, lemma, tag in re.findall(
            r"^\d+\t([^\t]+)\t([^\t]+)\t[^\t]+\t([^\t]+)", source.decode(source.read()), re.MULTILINE
        ):
            yield normalise(form), tag in FUNCTION_TAGS or lemma == "be"


def _mor_tags(data: Path) -> Iterator[tuple[str, str]]:
    for source in walk(path for path in sorted((data / "childes").iterdir()) if path.name != "Brown"):
        for tier in re.findall(r"^%mor:.*(?:\n\t.*)*", source.decode(source.read()), re.MULTILINE):
            for tag, stem in re.findall(r"(?<=\s)([a-z:]+)\|([\w']+)", tier):
                yield normalise(stem), tag


def _marked(uses: Iterable[tuple[str, bool]], least: int, share: float = 0.5) -> set[str]:
    """The words with at least `least` uses, more than `share` of which are marked."""
    counts = Counter(uses)
    return {
        word
        for word, _ in counts
        if (total := counts[word, True] + counts[word, False]) >= least and counts[word, True] > share * total
    }


def _wordbank(data: Path, categories: Iterable[str], least: float) -> set[str]:
    table = read_text(data / "other" / "wordbank_ws_american_english_proportions.csv")
    rows = (row for row in csv.DictReader(table.splitlines()) if row["category"] in categories)
    items = (re.sub(r"\(.*\)|\*", "", row["definition"]) for row in rows if float(row["20"]) >= least)
    return {normalise(form) for item in items for form in item.split("/") if len(form.split()) == 1}


def _plural(noun: str) -> str:
    if noun in UNCHANGED:
        return noun
    return IRREGULAR.get(noun) or re.sub("mans$", "men", re.sub("(?<![aeiou])ys$", "ies", noun + "s"))


def _listing(words: set[str], rule: str) -> str:
    comment = textwrap.wrap(
        f"{rule} Made by scripts/wordlists.py.", 100, initial_indent="# ", subsequent_indent="# "
    )
    plain = (
        w for w in words if split_words(w) == [w] and not is_punctuation(w) and w.replace("'", "").isalpha()
    )
    return "\n".join([*comment, *sorted(plain), ""])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for name, text in word_lists(Path(sys.argv[1])).items():
        (LISTS / name).write_text(text, encoding="utf-8")
