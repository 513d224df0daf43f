"""The sentence type that every reader gives."""

from dataclasses import dataclass, field, replace

NOUN_TAGS = frozenset({"NN", "NNS", "NNP", "NNPS", "PRP", "WP"})

Words = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class GoldArgument:
    """A gold argument. `tokens` are ascending positions from 0, and may have gaps. A tree gives a `head`."""

    role: str
    tokens: tuple[int, ...]
    head: int | None = None


@dataclass(frozen=True, slots=True)
class MissingArgument:
    """A gold argument that was deleted from its sentence, and the word that headed it."""

    role: str
    word: str


@dataclass(frozen=True, slots=True)
class Proposition:
    """One predicate's gold annotation. `predicate` is empty where the corpus marks none."""

    predicate: tuple[int, ...]
    arguments: tuple[GoldArgument, ...]
    lemma: str = ""
    missing: tuple[MissingArgument, ...] = ()

    @property
    def roles(self) -> list[str]:
        """Of its arguments, spoken or missing."""
        return [argument.role for argument in self.arguments] + [unsaid.role for unsaid in self.missing]

    @property
    def is_verb(self) -> bool:
        """Whether the chapter annotates it: not "be", a preposition (`-p`) or any other non-verb (`-n`)."""
        return self.lemma != "be" and not self.lemma.endswith(("-p", "-n"))


@dataclass(frozen=True, slots=True)
class Sentence:
    """An utterance.

    `tokens` are spelled as in the source (for a labelled sentence, as in its parse). `words` are
    the forms that models see, one per token. `tags` are gold Penn tags, or empty. A run's sentences know
    the `child` who heard them, and the `age` in months. `speaker` is a role, such as `mother`, or empty.

    Where memory is asked for, it holds the utterances before this one, the latest last. `turn` numbers the
    chosen speakers' utterance that the annotation came with, or after.
    """

    tokens: tuple[str, ...]
    words: tuple[str, ...]
    file: str = ""
    tags: tuple[str, ...] = ()
    propositions: tuple[Proposition, ...] = ()
    child: str = ""
    age: float | None = None
    speaker: str = ""
    memory: tuple[Words, ...] = field(default=(), compare=False)
    turn: int = field(default=-1, compare=False, repr=False)

    @property
    def is_simple(self) -> bool:
        """Whether the chapter uses it: exactly one proposition, which has a predicate."""
        return len(self.propositions) == 1 and bool(self.propositions[0].predicate)

    @property
    def is_unlabelled(self) -> bool:
        """Whether it is bare speech, and not a sentence that is known to have no verb."""
        return not (self.tags or self.propositions)

    @property
    def predicates(self) -> list[Proposition]:
        """The propositions whose predicate is marked."""
        return [proposition for proposition in self.propositions if proposition.predicate]

    def of_verbs(self) -> Sentence:
        """With only the propositions of verbs."""
        verbs = tuple(proposition for proposition in self.propositions if proposition.is_verb)
        return self if len(verbs) == len(self.propositions) else replace(self, propositions=verbs)

    def noun_head(self, argument: GoldArgument) -> int | None:
        """The argument's first noun, moved to the end of a compound; None if it has no noun."""
        if argument.head is not None:
            return argument.head if self.tags[argument.head] in NOUN_TAGS else None
        head = next((token for token in argument.tokens if self.tags[token] in NOUN_TAGS), None)
        if head is not None and self.tags[head].startswith("NN"):
            while head + 1 in argument.tokens and self.tags[head + 1].startswith("NN"):
                head += 1
        return head

    def phrase_head(self, argument: GoldArgument) -> int | None:
        """The noun that heads it, past any possessor. A clause has none, nor has a phrase with no noun.

        An argument from a tree has a head of any kind.
        """
        if argument.head is not None:
            return argument.head
        tags = [self.tags[token] for token in argument.tokens]
        if any(tag.startswith(("VB", "AUX", "MD")) for tag in tags):
            return None
        owned = argument.tokens[tags.index("POS") + 1 :] if "POS" in tags else ()
        return self.noun_head(replace(argument, tokens=owned)) or self.noun_head(argument)

    def noun_arguments(self, proposition: Proposition) -> list[tuple[int, str]]:
        """The head and role of each argument that has a noun, in sentence order."""
        heads = ((self.noun_head(argument), argument.role) for argument in proposition.arguments)
        return sorted((head, role) for head, role in heads if head is not None)
