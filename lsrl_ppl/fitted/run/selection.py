"""Which of a corpus's sentences, predicates and labels a run learns from and is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import Proposition, Sentence
from lsrl_ppl.corpus.splits import WHERE_ANNOTATED, Split
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.annotation import Annotator, check_source, roles_come_from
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
    """Sentences whose labels are `roles`. Those of `test` have one predicate, and those of `several` more.

    The `others` are the rest of the annotated test sentences. The `source` is `labels` or `trees`, and
    `skipped` counts the training utterances whose annotation gave no tree.
    """

    roles: Roles
    source: str
    skipped: dict[str, int]
    training: tuple[Sentence, ...]
    test: tuple[Sentence, ...]
    several: tuple[Sentence, ...]
    others: tuple[Sentence, ...]

    @classmethod
    def of(cls, parts: Split, assumptions: Assumptions) -> "Selection":
        recipe = assumptions.recipe
        heard = sorted(parts.train, key=lambda t: t.age or 0) if recipe.in_order else parts.train
        from_trees = roles_come_from(parts.train, recipe.roles_from) == "trees"
        check_source((*parts.train, *parts.test), "trees" if from_trees else "labels")
        if "tree_role" in assumptions.pieces and not from_trees:
            raise LsrlError(
                f"{assumptions.model.name}: `tree_role` would have no effect: "
                "the roles come from the corpus's labels; for its trees, pass --roles-from trees"
            )
        annotator = Annotator(
            assumptions.program.tree_role if from_trees else None, recipe.predicates == "all"
        )
        with assumptions.model.blamed():
            training = annotator.sentences(heard, recipe.utterances)
            skipped, test = dict(annotator.skipped), annotator.sentences(parts.test)
        if len(training) < (recipe.utterances or 0):
            raise LsrlError(
                f"--utterances {recipe.utterances}: the training transcripts have only "
                f"{len(training):,} annotated utterances"
            )
        training = [s for s in training if recipe.events or examples_of([s], recipe.whole_sentences)]
        simple = [sentence for sentence in test if sentence.is_simple]
        several = [sentence for sentence in test if len(sentence.predicates) > 1]
        others = [sentence for sentence in test if len(sentence.predicates) < 2 and not sentence.is_simple]
        for side, sentences in (("training", training), ("test", simple)):
            if not sentences and recipe.utterances and side == "training":
                raise LsrlError(f"--utterances {recipe.utterances}: none of so few has one verb; give more")
            if not sentences:
                raise LsrlError(
                    f"the {side} transcripts have no sentence with one verb, and role labels or a tree; "
                    f"{WHERE_ANNOTATED}"
                )
        if not all(sentence.tags for sentence in training):
            raise LsrlError(
                "the training sentences have no part-of-speech tags, "
                "which feedback needs to find noun arguments"
            )
        babysrl = not from_trees and all(t.format in BABYSRL_FORMATS for t in parts.train if t.has_roles)
        with assumptions.model.blamed():
            roles = Roles.of(training, test, assumptions.program.roles, babysrl)
        sides = (tuple(map(roles.relabel, side)) for side in (training, simple, several, others))
        return cls(roles, "trees" if from_trees else "labels", skipped, *sides)
