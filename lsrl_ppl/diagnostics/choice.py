"""The link from a learner to a child's choice between two scenes.

The target's probability is its share of the two scenes' probabilities given the sentence. A scene's is a
sum over the readings in which the word at test is a predicate, and which describe the scene.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from scipy.special import expit

from lsrl_ppl.corpus.items import RELATION, THING, Item, Scene
from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.spelling.stems import stem
from lsrl_ppl.diagnostics.novel_verbs import NOUN_TAG
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.frames import Counts, count_roles, decoders, frames_of
from lsrl_ppl.fitted.run.predicates import Predicates
from lsrl_ppl.fitted.run.predict import Decoder
from lsrl_ppl.fitted.run.store import Learners

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Choices:
    """The target's `probability` [items, runs]. It is 0.5 where the run is `unable` to read either scene.

    `verbs` has each item's words at test, or none if every candidate was.
    """

    probability: np.ndarray
    unable: np.ndarray
    verbs: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class _Trial:
    """An item for one run's words and roles. Each scene's `roles` are numbers: of words, and bare."""

    item: Item
    verbs: frozenset[str]
    roles: dict[Scene, tuple[dict[str, int], list[int]]]
    shown: list[int]

    @property
    def uses_frames(self) -> bool:
        """Not if no scene gives roles. One verb's frame cancels if both have the same roles, all named."""
        if all(scene.kind for scene in self.roles):
            return False
        named = {frozenset(tied.values()) for tied, _ in self.roles.values()}
        return len(named) > 1 or len(self.verbs) != 1 or any(bare for _, bare in self.roles.values())


def choices_of(learners: Learners, items: Sequence[Item], young: bool = False) -> Choices:
    """A `young` learner may not have met an item's roles yet, which is otherwise an error."""
    assumptions, runs, language = learners.assumptions, learners.trained, learners.language
    trials = {at: trial for at, item in enumerate(items) if (trial := _trial(item, learners, young))}
    verbs = tuple(_words_at_test(trials[at], language) if at in trials else () for at in range(len(items)))
    odds = np.full((len(items), len(runs)), np.nan)
    if trials and not assumptions.guesses:
        framed = {at: trial for at, trial in trials.items() if trial.uses_frames}
        _note_exposure([trial for trial in trials.values() if trial.item.exposure])
        chances = _frame_chances(learners, framed) if framed else {}
        sentences, spans = _joined([_tagged(trial, language) for trial in trials.values()])
        for run, decoder in decoders(assumptions, runs, sentences):
            predicates = Predicates.of(decoder, runs[run])
            for (at, trial), span in zip(trials.items(), spans, strict=True):
                odds[at, run] = _log_odds(trial, decoder, predicates, span, chances.get((at, run)), language)
    unable = np.isnan(odds)
    return Choices(np.where(unable, 0.5, expit(odds)), unable & (not assumptions.guesses), verbs)


def _note_exposure(exposed: Sequence[_Trial]) -> None:
    if idle := [trial.item.place for trial in exposed if not trial.uses_frames]:
        _log.warning("%s: exposure cannot matter, since the scenes have the same roles", idle[0])
    if vague := [trial.item.place for trial in exposed if not trial.verbs]:
        _log.warning(
            "%s: the HMM knows every word of the sentence, so all its verbs are at test; "
            "name one in a column `verb`",
            vague[0],
        )


def check_roles(items: Iterable[Item], roles: Roles) -> None:
    """Refuse an item whose scenes have any other role."""
    for item in items:
        _role_numbers(item, roles)


def _trial(item: Item, learners: Learners, young: bool) -> _Trial | None:
    roles, language = learners.trained[0].names.roles, learners.language
    if item.exposure and learners.assumptions.tagged:
        raise LsrlError(f"{item.place}: this run's condition is given gold tags, and `exposure` has none")
    try:
        numbers = _role_numbers(item, roles)
    except LsrlError:
        if young:
            return None
        raise
    shown = {number for number, role in enumerate(roles) if role in roles.core}
    shown.update(role for named, bare in numbers.values() for role in (*named.values(), *bare))
    words = {word for sentence in item.sentences for word in sentence.words} - item.participants
    vocabularies = [trained.classes.hmm.layout.index for trained in learners.trained]
    novel = {word for word in words if word.isalpha() and not any(word in known for known in vocabularies)}
    verbs = {stem(word, language) for word in novel}
    return _Trial(item, frozenset([item.verb] if item.verb else verbs), numbers, sorted(shown))


def _role_numbers(item: Item, roles: Roles) -> dict[Scene, tuple[dict[str, int], list[int]]]:
    try:
        return {
            scene: (
                {word: roles.number(role) for word, role in scene.named},
                sorted(set(map(roles.number, scene.bare))),
            )
            for scene in (item.target, item.distractor)
        }
    except LsrlError as error:
        spoken = {word for sentence in item.sentences for word in sentence.words} - set(roles)
        loose = [role for role in (*item.target.bare, *item.distractor.bare) if role.lower() in spoken]
        cause = loose and f"'{loose[0]}' has no role. Name a participant by one word, as in 'bird=A0'"
        raise LsrlError(f"{item.place}: {cause or error}") from None


def _words_at_test(trial: _Trial, language: str) -> tuple[str, ...]:
    words = (word for sentence in trial.item.sentences for word in sentence.words)
    return tuple(dict.fromkeys(word for word in words if stem(word, language) in trial.verbs))


def _tagged(trial: _Trial, language: str) -> list[Sentence]:
    """For the condition that is given tags."""
    tags = dict.fromkeys(_words_at_test(trial, language), "VB") | dict.fromkeys(
        trial.item.participants, NOUN_TAG
    )
    return [
        replace(each, tags=tuple(tags.get(word, "X") for word in each.words)) for each in trial.item.sentences
    ]


def _joined(groups: Sequence[Sequence[Sentence]]) -> tuple[list[Sentence], list[slice]]:
    """End to end, each group as a transcript of its own, and where each lies."""
    sentences = [replace(each, file=str(number)) for number, group in enumerate(groups) for each in group]
    return sentences, [slice(*ends) for ends in pairwise(accumulate(map(len, groups), initial=0))]


def _frame_chances(
    learners: Learners, trials: dict[int, _Trial]
) -> dict[tuple[int, int], dict[str, np.ndarray]]:
    """By item and run, the frame of each stem in the item's sentences, after its own exposure alone.

    A frame matters only for a role that the test sentence leaves unsaid, so that is a reading without it.
    """
    assumptions, runs, language = learners.assumptions, learners.trained, learners.language
    frames = frames_of(assumptions, runs, (*learners.training, *learners.listened), language)
    tested = frozenset[str]().union(*(trial.verbs for trial in trials.values()))
    recalled = [
        each for each in learners.listened if any(stem(word, language) in tested for word in each.words)
    ]
    groups = [
        *((trial.item.exposure, trial.verbs) for trial in trials.values()),
        (recalled, tested),
        (recalled, frozenset[str]()),
    ]
    chances = {}
    for run, (*exposures, taken, found) in _counts(learners, groups):
        # What was listened to counts for the word at test as its exposure would.
        missed = {verb: taken[verb] - found.get(verb, 0) for verb in tested & taken.keys()}
        for (at, trial), more in zip(trials.items(), exposures, strict=True):
            more |= {verb: more.get(verb, 0) + missed[verb] for verb in trial.verbs & missed.keys()}
            stems = {stem(word, language) for sentence in trial.item.sentences for word in sentence.words}
            chances[at, run] = {verb: frames[run].chances(verb, more, without=1) for verb in stems}
    return chances


def _counts(
    learners: Learners, groups: Sequence[tuple[Sequence[Sentence], frozenset[str]]]
) -> Iterator[tuple[int, list[Counts]]]:
    """For each run, the roles in each group of sentences. Its stems are taken for predicates, as at test."""
    runs, language = learners.trained, learners.language
    heard, spans = _joined([sentences for sentences, _ in groups])
    known = np.array(
        [
            stem(word, language) in verbs
            for sentences, verbs in groups
            for each in sentences
            for word in each.words
        ]
    )
    readers = decoders(learners.assumptions, runs, heard) if heard else ()
    readings = {run: decoder.whole(runs[run], known=known) for run, decoder in readers}
    for run, trained in enumerate(runs):
        own, roles = readings.get(run, []), trained.names.roles
        yield run, [count_roles({}, heard[span], own[span], roles, language) for span in spans]


def _log_odds(
    trial: _Trial,
    decoder: Decoder,
    predicates: Predicates,
    span: slice,
    frames: dict[str, np.ndarray] | None,
    language: str,
) -> float:
    """Of the target against the distractor, or NaN if neither is possible."""
    space, item = decoder.space, trial.item
    is_noun, even = space.heard.tokens.is_noun.numpy(), np.full(len(decoder.design.roles), 0.5)
    totals = dict.fromkeys(trial.roles, -np.inf)
    for number, sentence in enumerate(item.sentences, span.start):
        words = dict(enumerate(sentence.words, int(space.heard.text.offsets[number])))
        named = {word: token for token, word in words.items() if word in item.participants}
        participants = [token for token, word in words.items() if word in named or is_noun[token]]
        for candidate in range(*space.candidate_start[number : number + 2]):
            verb = stem(word := words[int(space.candidates[candidate])], language)
            if word in named or (trial.verbs and verb not in trial.verbs):
                continue
            chance = predicates.is_one[candidate]
            readings = predicates.readings(candidate) if chance > -np.inf else None
            every = readings.total() if readings else 0.0
            for scene, (tied, bare) in trial.roles.items():
                term = predicates.is_not[candidate] if scene.kind == THING else chance
                if readings and scene.kind not in (THING, RELATION):
                    tokens = {named[word]: role for word, role in tied.items()}
                    frame = frames[verb] if frames else even
                    term += readings.describing(tokens, bare, participants, trial.shown, frame) - every
                totals[scene] = np.logaddexp(totals[scene], term)
    return float(totals[item.target]) - float(totals[item.distractor])
