"""Which of a corpus's sentences, predicates and labels a run learns from and is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap

from lsrl_ppl.corpus.recordings.splits import WHERE_ANNOTATED, Split, corpora_in, place_of
from lsrl_ppl.corpus.roles import Roles, label_counts
from lsrl_ppl.corpus.sentence import GoldArgument, Proposition, Sentence
from lsrl_ppl.corpus.transcript import Transcript
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.annotation import Annotator, Starmap, check_source, roles_come_from
from lsrl_ppl.fitted.run.assumptions import Assumptions

BABYSRL_FORMATS = ("TalkBank XML", "CHAT")

Example = tuple[Sentence, Proposition]


def examples_of(sentences: Sequence[Sentence], whole: bool) -> list[Example]:
    """The chapter's one-verb sentences, or with `whole` each verb of every sentence, and bare speech."""
    return [
        (sentence, proposition)
        for sentence in sentences
        if whole or sentence.is_simple or sentence.is_unlabelled
        for proposition in ([Proposition((), ())] if sentence.is_unlabelled else sentence.predicates)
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

    @property
    def annotated(self) -> tuple[Sentence, ...]:
        return *self.test, *self.others, *self.several

    @classmethod
    def of(
        cls, parts: Split, assumptions: Assumptions, needs_test: bool = True, each: Starmap = starmap
    ) -> Selection:
        """Unless the caller `needs_test`, a corpus with no annotation may give no test sentences."""
        recipe, everything = assumptions.recipe, (*parts.train, *parts.test)
        heard = sorted(parts.train, key=lambda t: t.age or 0) if recipe.in_order else parts.train
        is_taught = any(transcript.is_annotated for transcript in parts.train)
        source = roles_come_from(parts.train if is_taught else everything, recipe.roles_from)
        check_source(everything, source)
        if "tree_role" in assumptions.pieces and source != "trees":
            raise LsrlError(
                f"{assumptions.model.name}: `tree_role` would have no effect: "
                "the roles come from the corpus's labels; for its trees, pass --roles-from trees"
            )
        annotator = _annotator(assumptions, source)
        with assumptions.model.blamed():
            training = annotator.sentences(
                heard, recipe.utterances, unlabelled=not assumptions.needs_annotation, each=each
            )
            skipped, test = dict(annotator.skipped), annotator.sentences(parts.test)
        if len(training) < (recipe.utterances or 0):
            raise LsrlError(
                f"--utterances {recipe.utterances}: the training transcripts have only "
                f"{len(training):,} annotated utterances"
            )
        training = [s for s in training if recipe.events or examples_of([s], recipe.whole_sentences)]
        if recipe.utterances and not training:
            raise LsrlError(f"--utterances {recipe.utterances}: none of so few has one verb; give more")
        _check_any("training", training)
        if recipe.drop_arguments and not any(p.missing for s in (*training, *test) for p in s.propositions):
            raise LsrlError(
                "--drop-arguments (`drop_arguments`) would have no effect: it dropped nothing. "
                "It takes a short A0, A1, subject or object whose noun was in the last three utterances"
            )
        if needs_test or any(transcript.is_annotated for transcript in everything):
            _check_any("test", [sentence for sentence in test if sentence.is_simple])
        _check_tags(training)
        babysrl = _is_babysrl(parts.train if is_taught else everything, source)
        with assumptions.model.blamed():
            taught = training if is_taught else [_agent_and_patient(source)]
            roles = Roles.of(taught, test, assumptions.program.roles, babysrl)
        return cls._sorted(roles, source, skipped, training, test)

    @classmethod
    def for_scoring(
        cls, transcripts: Sequence[Transcript], assumptions: Assumptions, known: Roles
    ) -> Selection:
        """New test sentences for a run that has the `known` roles. It has no training sentences."""
        source = assumptions.recipe.roles_from or "labels"
        check_source(transcripts, source)
        with assumptions.model.blamed():
            test = _annotator(assumptions, source).sentences(transcripts)
            roles = known.meeting(test, assumptions.program.roles, _is_babysrl(transcripts, source))
        _check_any("test", [sentence for sentence in test if sentence.is_simple])
        for corpus in corpora_in(transcripts).values():
            titles = {transcript.title for transcript in corpus}
            labels = label_counts(sentence for sentence in test if sentence.file in titles)
            if labels and not any(role in roles.names for label, role in roles.labels if label in labels):
                raise LsrlError(
                    f"{place_of(next(iter(corpus.values())))}: its labels ({', '.join(labels)}) "
                    f"share nothing with the run's roles ({', '.join(roles)})"
                )
        return cls._sorted(roles, source, {}, [], test)

    @classmethod
    def for_learning(
        cls, transcripts: Sequence[Transcript], assumptions: Assumptions, known: Roles
    ) -> Selection:
        """New training sentences for a run that has the `known` roles. It has no test sentences."""
        recipe = assumptions.recipe
        source = recipe.roles_from or "labels"
        check_source(transcripts, source)
        annotator = _annotator(assumptions, source)
        with assumptions.model.blamed():
            found = annotator.sentences(transcripts)
            found = [s for s in found if recipe.events or examples_of([s], recipe.whole_sentences)]
            roles = known.meeting(found, assumptions.program.roles, _is_babysrl(transcripts, source))
        chosen = cls._sorted(roles, source, dict(annotator.skipped), found, [])
        if new := [role for role in label_counts(chosen.training) if role not in known.names]:
            raise LsrlError(
                f"the new sentences have the role '{new[0]}', and a run cannot add to its own "
                f"({', '.join(known)}); relabel them, or train afresh on both corpora"
            )
        _check_tags(chosen.training)
        return chosen

    @classmethod
    def _sorted(
        cls,
        roles: Roles,
        source: str,
        skipped: dict[str, int],
        training: list[Sentence],
        test: list[Sentence],
    ) -> Selection:
        simple = [sentence for sentence in test if sentence.is_simple]
        several = [sentence for sentence in test if len(sentence.predicates) > 1]
        others = [sentence for sentence in test if len(sentence.predicates) < 2 and not sentence.is_simple]
        sides = (tuple(map(roles.relabel, side)) for side in (training, simple, several, others))
        return cls(roles, source, skipped, *sides)


def _annotator(assumptions: Assumptions, source: str) -> Annotator:
    tree_role = assumptions.program.tree_role if source == "trees" else None
    return Annotator(tree_role, assumptions.recipe.predicates == "all", assumptions.recipe.discourse)


def _is_babysrl(transcripts: Sequence[Transcript], source: str) -> bool:
    return source == "labels" and all(t.format in BABYSRL_FORMATS for t in transcripts if t.has_roles)


def _agent_and_patient(source: str) -> Sentence:
    """It stands in for annotation that training lacks, to give the learner these two roles."""
    labels = ("subject", "object") if source == "trees" else ("A0", "A1")
    return Sentence(
        (), (), propositions=(Proposition((), tuple(GoldArgument(label, ()) for label in labels)),)
    )


def _check_tags(training: Sequence[Sentence]) -> None:
    if not all(sentence.tags or sentence.is_unlabelled for sentence in training):
        raise LsrlError(
            "the training sentences have no part-of-speech tags, which feedback needs to find noun arguments"
        )


def _check_any(side: str, sentences: Sequence[Sentence]) -> None:
    if not sentences:
        raise LsrlError(
            f"the {side} transcripts have no sentence with one verb, and role labels or a tree; "
            f"{WHERE_ANNOTATED}"
        )
