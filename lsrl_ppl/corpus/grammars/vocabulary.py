"""The vocabulary of generated speech. Each class lists its words from the commonest down."""

import re
from bisect import bisect
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from random import Random


class Weighted[Item]:
    """Items to draw from, by weight."""

    def __init__(self, weights: dict[Item, float]) -> None:
        self.items = list(weights)
        self.totals = list(accumulate(weights.values()))

    def draw(self, random: Random) -> Item:
        return self.items[bisect(self.totals, random.random() * self.totals[-1])]


def zipfian[Item](items: list[Item]) -> Weighted[Item]:
    return Weighted({item: 1 / rank for rank, item in enumerate(items, 2)})


def _words(text: str) -> Weighted[str]:
    return zipfian(text.split())


NAMES = _words("Adam Mommy Daddy Lucy Grandma Ben Nora Grandpa Oscar Ruby Theo Molly")
NOUNS = {
    "animate": _words(
        """dog baby boy cat girl bear man duck lady bird lion horse doctor bunny elephant pig cowboy monkey
        tiger cow teacher kitty clown frog rabbit puppy farmer turtle bee mouse giraffe nurse owl bug squirrel
        penguin goat pirate zebra lamb fox donkey driver whale"""
    ),
    "thing": _words(
        """ball box truck pencil book wagon car paper shoe puzzle cup crayon hat picture block bag train wheel
        spoon drum balloon stick doll kite bottle ribbon sock hammer boat tractor blanket pillow toy button
        airplane basket fork rope flower whistle shirt mitten telephone ladder bicycle marble towel shovel
        bucket rocket scarf trumpet envelope umbrella"""
    ),
    "food": _words(
        """cookie sandwich apple carrot banana cake cracker pancake egg peach pizza muffin pear noodle pickle
        tomato pretzel plum bagel cherry"""
    ),
    "place": _words(
        """table floor chair kitchen bed house garden tree shelf park door rug window street porch sofa store
        garage hill bridge barn pond tent cellar"""
    ),
}
ADJECTIVES = _words(
    """big little red nice new blue funny yellow dirty green old pretty wet heavy soft tiny happy silly round
    sleepy shiny noisy purple sticky fuzzy"""
)
INTERJECTIONS = _words("oh no well okay yes please hey yeah")
MODALS = _words("can will should could might must would")
PREPOSITIONS = _words("in on under near behind at by")
DIRECTIONS = _words("to into across over through toward")
TIMES = _words("now again today later soon first tonight")
MANNERS = _words("carefully slowly quickly gently nicely quietly")
DETERMINERS = Weighted(
    {"the": 10, "a": 4, "your": 4, "that": 2, "my": 1.5, "this": 1.5, "his": 1, "another": 0.5}
)


@dataclass(frozen=True)
class Verb:
    """`frame` names what follows the verb, `theme` the class of its object, and `subject` its role."""

    lemma: str
    past: str
    frame: str
    theme: str
    particle: str
    subject: str

    def form(self, tag: str) -> str:
        if tag == "VBZ":
            return "has" if self.lemma == "have" else with_s(self.lemma)
        if tag == "VBG":
            return _stem(self.lemma) + "ing"
        return self.past if tag == "VBD" else self.lemma


@cache
def with_s(word: str) -> str:
    """A regular plural or third person."""
    if word in _PLURALS:
        return _PLURALS[word]
    ending = "es" if word.endswith(("s", "sh", "ch", "x", "go", "to")) else "s"
    return re.sub("(?<![aeiou])y$", "ie", word) + ending


@cache
def _stem(lemma: str) -> str:
    """The spelling before -ing and -ed."""
    if re.fullmatch("[^aeiou]+[aeiou][bdgmnpt]", lemma):
        return lemma + lemma[-1]
    return re.sub("(?<!e)e$", "", lemma)


def _verbs(text: str, frame: str, theme: str = "", subject: str = "A0") -> Weighted[Verb]:
    """Entries are `lemma`, with `/past` if that is irregular and `+particle` if it takes one."""
    verbs = []
    for entry in text.split():
        forms, _, particle = entry.partition("+")
        lemma, _, past = forms.partition("/")
        past = past or re.sub("(?<![aeiou])y$", "i", _stem(lemma)) + "ed"
        verbs.append(Verb(lemma, past, frame, theme, particle, subject))
    return zipfian(verbs)


# These take neither the progressive nor the imperative.
STATIVE = frozenset({"have", "see", "want", "like", "need", "hear", "think", "know", "say", "hope", "guess"})
_PLURALS = {"man": "men", "mouse": "mice", "scarf": "scarves", "shelf": "shelves"}

VERBS = Weighted(
    {
        _verbs(
            """have/had see/saw want get/got make/made like find/found need take/took hold/held break/broke
            push open fix drop pull use lose/lost wash throw/threw build/built catch/caught carry draw/drew
            paint hide/hid touch kick buy/bought shake/shook squeeze bang wipe""",
            "object",
            "thing",
        ): 36,
        _verbs(
            "help hear/heard hug tickle chase feed/fed kiss bite/bit scare watch follow pat",
            "object",
            "animate",
        ): 11,
        _verbs("eat/ate cut/cut taste cook chew spill peel bake share", "object", "food"): 7,
        _verbs(
            "pick+up take/took+off turn+over knock+down clean+up pull+out tear/tore+up", "object", "thing"
        ): 7,
        _verbs("put/put leave/left keep/kept set/set stick/stuck", "placing", "thing"): 7,
        _verbs("give/gave show bring/brought hand send/sent pass", "giving", "thing"): 6,
        _verbs("play sleep/slept cry sing/sang laugh dance jump work swim/swam smile wait yawn", "none"): 9,
        _verbs("walk run/ran climb crawl fly/flew hop march", "motion"): 3,
        _verbs("go/went come/came roll slide/slid", "motion", subject="A1"): 6,
        _verbs(
            "sit/sat+down fall/fell+down stand/stood+up stay wake/woke+up tip+over", "none", subject="A1"
        ): 5,
    }
)
CONTROL_VERBS = _verbs("want try like need learn", "infinitive")
THINKING_VERBS = _verbs("think/thought know/knew say/said hope guess", "clause")
