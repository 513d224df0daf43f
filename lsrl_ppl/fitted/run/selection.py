"""Which of a corpus's sentences, predicates and labels a run learns from and is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import Proposition, Sentence
from lsrl_ppl.corpus.splits import Split
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.assumptions import Assumptions

BABYSRL_FORMATS = ("TalkBank XML", "CHAT")

Example = tuple[Sentence, Proposition]


def examples_of(sentences: Sequence[Sentence], whole: bool) -> list[Example]:
    """The chapter's one-verb sentences, or with `whole` each verb of every sentence."""
    return [
        (sentence, proposition)
        for sentence in sentences
        if whole or sentence.is_simple
        for proposition in sentence.propositions
        if proposition.predicate
    ]


@dataclass(frozen=True)
class Selection:
    """Sentences whose labels are `roles`. Those of `test` have one verb, and those of `several` more."""

    roles: Roles
    training: tuple[Sentence, ...]
    test: tuple[Sentence, ...]
    several: tuple[Sentence, ...]

    @classmethod
    def of(cls, parts: Split, assumptions: Assumptions) -> "Selection":
        recipe = assumptions.recipe
        heard = sorted(parts.train, key=lambda t: t.age or 0) if recipe.in_order else parts.train
        training, test = ([s.of_verbs() for t in side for s in t.sentences] for side in (heard, parts.test))
        training = [sentence for sentence in training if examples_of([sentence], recipe.whole_sentences)]
        simple = [sentence for sentence in test if sentence.is_simple]
        several = [sentence for sentence in test if len(examples_of([sentence], True)) > 1]
        for side, sentences in (("training", training), ("test", simple)):
            if not sentences:
                raise LsrlError(
                    f"the {side} transcripts have no role-labelled sentences with one verb; "
                    "BabySRL files have them"
                )
        if not all(sentence.tags for sentence in training):
            raise LsrlError(
                "the training sentences have no part-of-speech tags, "
                "which feedback needs to find noun arguments"
            )
        babysrl = all(t.format in BABYSRL_FORMATS for t in parts.train if t.sentences)
        with assumptions.model.blamed():
            roles = Roles.of(training, test, assumptions.program.roles, babysrl)
        return cls(roles, *(tuple(map(roles.relabel, side)) for side in (training, simple, several)))
