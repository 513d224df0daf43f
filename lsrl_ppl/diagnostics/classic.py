"""Our own English stimuli for five classic designs. They follow the designs, and no study's wording."""

from collections.abc import Callable, Iterator
from itertools import cycle, permutations, product

from lsrl_ppl.corpus.items import Item
from lsrl_ppl.corpus.spelling.languages import ENGLISH

NOUNS = ("boy", "girl", "bunny", "duck", "dog", "baby")
VERBS = ("tulk", "wemp", "snarp", "dask", "frelt", "plonch", "grend")
PEOPLE = (("Mommy", "Daddy"), ("Grandma", "Grandpa"), ("Daddy", "Grandma"))
DIALOGUE = (
    "Guess what? {0} {verb}ed{1}! Really? {0} {verb}ed{1}? Yes, and {2} {was} {verb}ing{3}. "
    "Oh, {they} {was} {verb}ing{3}. {0} will {verb}{1} again. I think {2} {verb}ed{3} too."
)

# A condition, the word at test, a sentence, the target, the distractor, and any exposure.
Rows = Iterator[tuple[str, ...]]


def _pairs() -> Iterator[tuple[str, str, str]]:
    """Each pair of nouns in both orders, so that no word's own bias decides."""
    return ((a, b, verb) for (a, b), verb in zip(permutations(NOUNS, 2), cycle(VERBS)))


def _reversed() -> Rows:
    for a, b, verb in _pairs():
        yield "transitive", verb, f"Look! The {a} is {verb}ing the {b}!", f"{a}=A0 {b}=A1", f"{a}=A1 {b}=A0"


def _conjoined() -> Rows:
    """One scene has `a` act on `b`, and the other has both act side by side. The target fits the sentence."""
    for a, b, verb in _pairs():
        causal, together = f"{a}=A0 {b}=A1", f"{a}=A0 {b}=A0"
        yield "transitive", verb, f"The {a} is {verb}ing the {b}!", causal, together
        yield "agent-first", verb, f"The {a} and the {b} are {verb}ing!", together, causal
        yield "agent-last", verb, f"The {b} and the {a} are {verb}ing!", together, causal


def _participants() -> Rows:
    for (a, b), verb in product((("he", "him"), ("she", "her")), VERBS):
        yield "transitive", verb, f"{a.title()}'s {verb}ing {b}!", f"{a}=A0 {b}=A1", f"{a}=A0"
        yield "intransitive", verb, f"{a.title()}'s {verb}ing!", f"{a}=A0", f"{a}=A0 A1"


def _dialogue() -> Rows:
    """The target always has two participants. The control hears another verb's transitive dialogue."""
    for (a, b), (verb, other) in product(PEOPLE, zip(VERBS, VERBS[1:], strict=False)):
        one = {"was": "was", "they": "she" if b == "Grandma" else "he"}
        objects = a, " the baby", b, " the dog"
        dialogues = {
            "transitive": DIALOGUE.format(*objects, verb=verb, **one),
            "intransitive": DIALOGUE.format(a, "", b, "", verb=verb, **one),
            "conjoined": DIALOGUE.format(
                f"{a} and the baby", "", f"{b} and the dog", "", verb=verb, was="were", they="they"
            ),
            "control": DIALOGUE.format(*objects, verb=other, **one),
        }
        yield from ((name, verb, f"Find {verb}ing!", "A0 A1", "A0", text) for name, text in dialogues.items())


def _preposition() -> Rows:
    for word, place in product(VERBS, ("box", "table")):
        yield "preposition", f"a{word}", f"This is a{word} my {place}.", "any", "none"
    for word, opening in product(VERBS, ("This", "That")):
        yield "noun", word, f"{opening} is a {word}.", "none", "any"


DESIGNS: dict[str, Callable[[], Rows]] = {
    "reversed": _reversed,
    "conjoined": _conjoined,
    "participants": _participants,
    "dialogue": _dialogue,
    "preposition": _preposition,
}
ALL = "classic"
SHIPPED = (*DESIGNS, ALL)


def shipped_items(name: str) -> tuple[Item, ...]:
    """One design, or ALL of them with each condition named `design/condition`."""
    columns = ("verb", "sentence", "target", "distractor", "exposure")
    return tuple(
        Item.of(
            {
                "condition": f"{design}/" * (name == ALL) + condition,
                **dict(zip(columns, cells, strict=False)),
            },
            f"the design '{design}'",
            ENGLISH,
        )
        for design in (DESIGNS if name == ALL else [name])
        for condition, *cells in DESIGNS[design]()
    )
