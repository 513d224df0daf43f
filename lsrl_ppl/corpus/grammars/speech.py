"""A probabilistic grammar of child-directed-style speech, with Penn tags and PropBank roles."""

from random import Random
from typing import NamedTuple

from lsrl_ppl.corpus.grammars import vocabulary
from lsrl_ppl.corpus.grammars.vocabulary import Verb, Weighted
from lsrl_ppl.corpus.readers.labels import proposition
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.spelling.tokens import normalise

Tagged = tuple[str, str]
Spans = list[tuple[str, range]]


class Phrase(NamedTuple):
    """A noun phrase. `person` is 1 for `I`, 3 for a third person singular, and otherwise 2."""

    words: list[Tagged]
    person: int = 3


_SUBJECTS = Weighted({"you": 42, "I": 12, "he": 7, "we": 5, "she": 4, "they": 3, "name": 12, "noun": 15})
_OBJECTS = Weighted({"me": 5, "him": 2, "you": 2, "her": 1, "them": 1, "name": 6, "noun": 11})
_TENSES = Weighted({"present": 3, "past": 3, "progressive": 2, "modal": 2.5})
_BE = {1: ("am", "'m"), 2: ("are", "'re"), 3: ("is", "'s")}
_BEFORE_NOT = {"can": "ca", "will": "wo", "might": "could"}
_PLURAL_DETERMINERS = {"a": "some", "that": "those", "this": "these", "another": "the"}


def sentence(random: Random) -> Sentence:
    """Draw one utterance."""
    speaker = _Speaker(random)
    if speaker.chance(0.12):
        speaker.say((vocabulary.INTERJECTIONS.draw(random), "UH"))
    mark = _MOODS.draw(random)(speaker)
    if speaker.chance(0.05):
        speaker.say((",", ","), (vocabulary.NAMES.draw(random), "NNP"))
    speaker.say((mark, "."))
    tokens, tags = zip(*speaker.words, strict=True)
    propositions = tuple(proposition(verb.lemma, spans, []) for verb, spans in speaker.clauses)
    return Sentence(tokens, tuple(map(normalise, tokens)), "", tags, propositions)


class _Speaker:
    """An utterance, built left to right. Each mood says its words and returns the final mark."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.words: list[Tagged] = []
        self.clauses: list[tuple[Verb, Spans]] = []

    def statement(self) -> str:
        self.finite_clause(self.main_verb(), inverted=False)
        return "."

    def yes_no_question(self) -> str:
        self.finite_clause(self.main_verb(), inverted=True)
        return "?"

    def wh_question(self) -> str:
        verb = self.simple_verb()
        if self.chance(0.15):
            self.finite_clause(verb, inverted=False, subject=Phrase([("who", "WP")]))
        elif verb.theme and self.chance(0.75):
            asked = self.say(("who" if verb.theme == "animate" else "what", "WP"))
            self.finite_clause(verb, inverted=True, asked=("A1", asked))
        else:
            word, role = self.random.choice([("where", "AM-LOC"), ("why", "AM-CAU"), ("how", "AM-MNR")])
            self.finite_clause(verb, inverted=True, asked=(role, self.say((word, "WRB"))))
        return "?"

    def imperative(self) -> str:
        verb = self.simple_verb()
        while verb.lemma in vocabulary.STATIVE:
            verb = self.simple_verb()
        spans = self.clause(verb)
        if self.chance(0.2):
            self.say(("do", "AUX"))
            spans.append(("AM-NEG", self.say(("n't", "RB"))))
        self.verb_phrase(verb, "VB", spans)
        return "!" if self.chance(0.1) else "."

    def copular(self) -> str:
        if self.chance(0.3):
            self.say(
                ("where", "WRB"), ("is", "AUX"), *self.noun_phrase(self.noun_class(), plural=False).words
            )
            return "?"
        self.say(self.random.choice([("that", "DT"), ("it", "PRP")]), ("'s", "AUX"))
        if self.chance(0.3):
            self.say(("very", "RB"), (vocabulary.ADJECTIVES.draw(self.random), "JJ"))
        else:
            self.say(*self.noun_phrase(self.noun_class(), plural=False).words)
        return "."

    def fragment(self) -> str:
        self.say(
            *(self.place(vocabulary.PREPOSITIONS) if self.chance(0.4) else self.noun_phrase("thing").words)
        )
        return "?" if self.chance(0.4) else "."

    def finite_clause(
        self,
        verb: Verb,
        inverted: bool,
        subject: Phrase | None = None,
        asked: tuple[str, range] | None = None,
    ) -> None:
        spans = self.clause(verb)
        spans += [asked] if asked else []
        if subject is None:
            subject = self.thing() if verb.subject == "A1" and self.chance(0.4) else self.person(_SUBJECTS)
        tense = _TENSES.draw(self.random)
        if verb.lemma in vocabulary.STATIVE and tense == "progressive":
            tense = "present"
        negated = self.chance(0.12) and not (tense == "progressive" and subject.person == 1)
        if not inverted:
            spans.append((verb.subject, self.say(*subject.words)))
        tag = "VBG" if tense == "progressive" else "VB"
        if tense == "modal":
            modal = vocabulary.MODALS.draw(self.random)
            spans.append(("AM-MOD", self.say((_BEFORE_NOT.get(modal, modal) if negated else modal, "MD"))))
        elif tense == "progressive":
            contracted = not inverted and not negated and subject.words[-1][1] == "PRP"
            self.say((_BE[subject.person][contracted], "AUX"))
        elif inverted or negated:
            self.say(("did" if tense == "past" else "does" if subject.person == 3 else "do", "AUX"))
        else:
            tag = "VBD" if tense == "past" else "VBZ" if subject.person == 3 else "VBP"
        if negated:
            spans.append(("AM-NEG", self.say(("n't", "RB"))))
        if inverted:
            spans.append((verb.subject, self.say(*subject.words)))
        self.verb_phrase(verb, tag, spans)

    def verb_phrase(self, verb: Verb, tag: str, spans: Spans) -> None:
        spans.append(("V", self.say((verb.form(tag), tag))))
        if verb.frame in ("infinitive", "clause"):
            self.complement_clause(verb, spans)
            return
        filled = {role for role, _ in spans}
        theme = self.thing(verb.theme).words if verb.theme and "A1" not in filled else []
        # A pronoun must precede a particle, and does not follow a recipient.
        heavy = len(theme) > 1 and self.chance(0.5)
        if heavy and verb.frame == "giving":
            spans.append(("A2", self.say(*self.person(_OBJECTS).words)))
        if heavy and verb.particle:
            spans.append(("V", self.say((verb.particle, "RP"))))
        if theme:
            spans.append(("A1", self.say(*theme)))
        if not heavy and verb.particle:
            spans.append(("V", self.say((verb.particle, "RP"))))
        if not heavy and verb.frame == "giving":
            spans.append(("A2", self.say(("to", "TO"), *self.person(_OBJECTS).words)))
        if "AM-LOC" not in filled:
            self.location(verb, spans)
        if self.chance(0.08):
            spans.append(("AM-TMP", self.say((vocabulary.TIMES.draw(self.random), "RB"))))
        elif self.chance(0.04) and "AM-MNR" not in filled:
            spans.append(("AM-MNR", self.say((vocabulary.MANNERS.draw(self.random), "RB"))))

    def complement_clause(self, verb: Verb, spans: Spans) -> None:
        start, inner = len(self.words), self.simple_verb()
        if verb.frame == "clause":
            self.finite_clause(inner, inverted=False)
        else:
            inner_spans = self.clause(inner)
            inner_spans += [(inner.subject, span) for role, span in spans if role == "A0"]
            self.say(("to", "TO"))
            self.verb_phrase(inner, "VB", inner_spans)
        spans.append(("A1", range(start, len(self.words))))

    def location(self, verb: Verb, spans: Spans) -> None:
        if verb.frame == "placing":
            spans.append(("A2", self.say(*self.place(vocabulary.PREPOSITIONS))))
        elif verb.frame == "motion" and self.chance(0.7):
            spans.append(
                ("A4" if verb.subject == "A1" else "AM-DIR", self.say(*self.place(vocabulary.DIRECTIONS)))
            )
        elif self.chance(0.3 if verb.frame == "none" else 0.08):
            spans.append(("AM-LOC", self.say(*self.place(vocabulary.PREPOSITIONS))))

    def main_verb(self) -> Verb:
        if self.chance(0.2):
            return (vocabulary.CONTROL_VERBS if self.chance(0.7) else vocabulary.THINKING_VERBS).draw(
                self.random
            )
        return self.simple_verb()

    def simple_verb(self) -> Verb:
        return vocabulary.VERBS.draw(self.random).draw(self.random)

    def person(self, kinds: Weighted[str]) -> Phrase:
        kind = kinds.draw(self.random)
        if kind == "noun":
            return self.noun_phrase("animate")
        if kind == "name":
            return Phrase([(vocabulary.NAMES.draw(self.random), "NNP")])
        return Phrase([(kind, "PRP")], 1 if kind == "I" else 3 if kind in ("he", "she") else 2)

    def thing(self, noun_class: str = "thing") -> Phrase:
        if noun_class == "animate":
            return self.person(_OBJECTS)
        return Phrase([("it", "PRP")]) if self.chance(0.25) else self.noun_phrase(noun_class)

    def place(self, prepositions: Weighted[str]) -> list[Tagged]:
        if self.chance(0.15):
            return [(self.random.choice(["here", "there"]), "RB")]
        preposition = prepositions.draw(self.random)
        return [(preposition, "TO" if preposition == "to" else "IN"), *self.noun_phrase("place", False).words]

    def noun_phrase(self, noun_class: str, plural: bool | None = None) -> Phrase:
        plural = self.chance(0.15) if plural is None else plural
        noun = vocabulary.NOUNS[noun_class].draw(self.random)
        words = [(vocabulary.with_s(noun), "NNS") if plural else (noun, "NN")]
        if self.chance(0.2):
            words.insert(0, (vocabulary.ADJECTIVES.draw(self.random), "JJ"))
        determiner = vocabulary.DETERMINERS.draw(self.random)
        if plural:
            determiner = _PLURAL_DETERMINERS.get(determiner, determiner)
        elif determiner == "a" and words[0][0][0] in "aeiou":
            determiner = "an"
        tag = "PRP$" if determiner in ("your", "my", "his") else "DT"
        return Phrase([(determiner, tag), *words], 2 if plural else 3)

    def noun_class(self) -> str:
        return self.random.choice(["thing", "thing", "animate", "food"])

    def clause(self, verb: Verb) -> Spans:
        self.clauses.append((verb, []))
        return self.clauses[-1][1]

    def say(self, *words: Tagged) -> range:
        self.words += words
        return range(len(self.words) - len(words), len(self.words))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability


_MOODS = Weighted(
    {
        _Speaker.statement: 30,
        _Speaker.yes_no_question: 20,
        _Speaker.wh_question: 18,
        _Speaker.imperative: 17,
        _Speaker.copular: 10,
        _Speaker.fragment: 5,
    }
)
