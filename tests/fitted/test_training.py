"""Training end to end, on generated speech."""

import json
from dataclasses import replace

import numpy as np
import pytest

from lsrl_ppl.corpus.generate import generate
from lsrl_ppl.corpus.recordings.splits import is_test_transcript
from lsrl_ppl.corpus.roles import CHAPTER_ROLES
from lsrl_ppl.corpus.sentence import GoldArgument, Proposition
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.corpus.transcript import Corpus
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.hmm import fit_hmm
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.experiments.train import train
from lsrl_ppl.fitted.run.report import report_of
from lsrl_ppl.fitted.run.selection import examples_of
from lsrl_ppl.fitted.run.store import load_run
from lsrl_ppl.inference.learner.algorithms import LEARNERS
from lsrl_ppl.models.learner.conditions import CONDITIONS
from lsrl_ppl.models.learner.nouns import noun_states
from lsrl_ppl.models.learner.scene import Scenes, SceneSettings


def rewritten(corpus, change, test):
    """The corpus with `change` applied to each labelled sentence on one side of the split."""
    return Corpus(
        tuple(
            replace(t, sentences=tuple(map(change, t.sentences))) if is_test_transcript(t) == test else t
            for t in corpus.transcripts
        )
    )


def scrambled(sentence, rng):
    """New spans, predicates and tags, with the same set of noun roles."""
    if not sentence.is_simple:
        return sentence
    roles = rng.permutation([role for _, role in sentence.noun_arguments(sentence.propositions[0])]).tolist()
    verb, *places = rng.permutation(len(sentence.words)).tolist()
    tags = ["PRP" if at in places[: len(roles)] else "RB" for at in range(len(sentence.words))]
    arguments = tuple(GoldArgument(role, (at,)) for role, at in zip(roles, places, strict=False))
    return replace(sentence, tags=tuple(tags), propositions=(Proposition((verb,), arguments),))


def same_weights(one, other):
    pairs = zip(one.outcomes, other.outcomes, strict=True)
    return all(
        np.array_equal(getattr(a.trained.parameters, site), getattr(b.trained.parameters, site))
        for a, b in pairs
        for site in "uw"
    )


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("condition", ["set", "superset", "superset-hmm", "superset-hmm-soft", "animacy"])
def test_ambiguous_feedback_leaks_no_spans_predicates_or_tags(small_corpus, hmm, condition, learner):
    rng, settings = np.random.default_rng(0), Settings(condition, learner, epochs=3)
    changed = rewritten(small_corpus, lambda sentence: scrambled(sentence, rng), test=False)
    one, other = (train(corpus, hmm=hmm, settings=settings) for corpus in (small_corpus, changed))
    assert one.outcomes[0].trained.parameters.w.any()
    assert same_weights(one, other)
    assert one.outcomes[0].several == other.outcomes[0].several


def test_the_scrambling_does_show_under_full_feedback(small_corpus, hmm):
    rng = np.random.default_rng(0)
    changed = rewritten(small_corpus, lambda sentence: scrambled(sentence, rng), test=False)
    assert not same_weights(
        *(train(corpus, hmm=hmm, settings=Settings("full")) for corpus in (small_corpus, changed))
    )


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("condition", ["gold", "superset-hmm", "minimal"])
def test_test_labels_change_no_prediction(small_corpus, hmm, condition, learner):
    rng, settings = np.random.default_rng(0), Settings(condition, learner, epochs=2, runs=2)
    changed = rewritten(small_corpus, lambda sentence: scrambled(sentence, rng), test=True)
    one, other = (train(corpus, hmm=hmm, settings=settings) for corpus in (small_corpus, changed))
    assert [o.predictions for o in one.outcomes] == [o.predictions for o in other.outcomes]
    assert one.typical == other.typical
    assert one.metrics["role_f1"].mean > other.metrics["role_f1"].mean


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_seed_alone_decides(small_corpus, hmm, learner):
    settings = Settings(learner=learner, runs=3, epochs=3)
    first = train(small_corpus, hmm=hmm, settings=settings, jobs=1)
    assert same_weights(first, train(small_corpus, hmm=hmm, settings=settings, jobs=3))
    assert not same_weights(first, train(small_corpus, hmm=hmm, settings=replace(settings, seed=1)))


@pytest.mark.parametrize("condition", CONDITIONS)
def test_every_condition_trains_and_is_saved_whole(small_corpus, hmm, condition, tmp_path):
    run = train(small_corpus, tmp_path / "run", hmm=hmm, settings=Settings(condition, runs=2))
    again = load_run(tmp_path / "run")
    assert same_weights(run, again)
    assert json.dumps(report_of(run)) == json.dumps(report_of(again))


def test_seed_nouns_rescue_superset_feedback(corpus, hmm):
    def mean(condition, learner="latent-classifier", runs=12):
        return {
            name: s.mean
            for name, s in train(
                corpus, hmm=hmm, settings=Settings(condition, learner, runs=runs)
            ).metrics.items()
        }

    alone, helped, summed = mean("superset"), mean("superset-hmm"), mean("superset-hmm-soft", "marginal", 2)
    assert alone["role_f1"] + 0.1 < helped["role_f1"] < 0.7 < summed["role_f1"]
    assert alone["predicate"] + 0.25 < helped["predicate"]
    assert mean("full", "purely-latent", 2)["role_f1"] < mean("full", runs=2)["role_f1"]


def test_predictions_have_a_line_for_each_run_and_sentence(run_folder):
    lines = [json.loads(line) for line in (run_folder / "predictions.jsonl").read_text().splitlines()]
    run = load_run(run_folder)
    assert len(lines) == 2 * len(run.test)
    assert list(lines[0]) == ["run", "file", "tokens", "predicate", "arguments"]
    assert (lines[-1]["run"], lines[-1]["file"], lines[-1]["tokens"]) == (
        1,
        "generated10",
        list(run.test[-1].tokens),
    )


def test_no_test_transcript_reaches_an_hmm_by_default(small_corpus):
    assert fit_hmm(small_corpus, passes=1).left_out == ("generated09", "generated10")
    own = (
        train(small_corpus, settings=Settings("full", epochs=1), test=["generated01"])
        .outcomes[0]
        .trained.classes.hmm
    )
    assert [name for name, _ in own.inputs] == [f"generated{number:02}" for number in range(2, 11)]


def test_train_notices_test_text_under_another_name(small_corpus, caplog):
    renamed = [
        replace(t, name=f"tape{at}", checksum=str(at), child="", age=None)
        for at, t in enumerate(small_corpus.transcripts)
    ]
    leaky = fit_hmm(Corpus(tuple(renamed)), passes=3, keep_test=True)
    with pytest.raises(LsrlError, match="includes the test transcripts generated09, generated10"):
        train(small_corpus, hmm=leaky)
    train(small_corpus, hmm=leaky, settings=Settings("full"), allow_test_text=True)
    assert "optimistic" in caplog.text


def test_an_hmm_of_another_language_is_refused(small_corpus):
    def backwards(transcript):
        return replace(
            transcript,
            text=Text(
                tuple(word[::-1] for word in transcript.text.types),
                transcript.text.ids,
                transcript.text.offsets,
            ),
        )

    foreign = fit_hmm(
        Corpus(tuple(map(backwards, small_corpus.transcripts))), passes=1, no_function_words=True
    )
    with pytest.raises(LsrlError, match="another language or tokenisation"):
        train(small_corpus, hmm=foreign)


def test_seed_nouns_that_match_nothing_are_an_error(small_corpus, hmm, tmp_path):
    (tmp_path / "nouns.txt").write_text("perro\ngato\n")
    with pytest.raises(LsrlError, match="no seed noun occurs"):
        train(small_corpus, hmm=hmm, seed_nouns=tmp_path / "nouns.txt")


def test_runs_take_the_hmms_in_turn(small_corpus, hmm, tmp_path):
    other = fit_hmm(generate(3000, seed=5), passes=10)
    train(small_corpus, tmp_path / "run", hmm=[hmm, other], settings=Settings("full", runs=3, epochs=1))
    assert [o.trained.classes.hmm.tokens for o in load_run(tmp_path / "run").outcomes] == [
        hmm.tokens,
        other.tokens,
        hmm.tokens,
    ]


def test_the_share_rule_drops_a_state_with_a_few_stray_seeds():
    seeds, tokens = np.array([3, 4, 5, 50]), np.array([10, 100, 1000, 1000])
    assert noun_states(seeds, tokens, "printed").tolist() == [False, True, True, True]
    assert noun_states(seeds, tokens, "share").tolist() == [False, True, False, True]


def test_fewer_seed_nouns_mark_fewer_states(corpus, hmm):
    few, every = (
        train(corpus, hmm=hmm, settings=Settings("superset-hmm-soft", epochs=1, seed_noun_count=count))
        for count in (3, None)
    )
    assert few.outcomes[0].trained.classes.nouns.sum() < every.outcomes[0].trained.classes.nouns.sum()


def test_the_dials_do_what_they_say(corpus):
    examples = examples_of(corpus.sentences, False)

    def scenes(**scene):
        return Scenes.of(examples, CHAPTER_ROLES, SceneSettings(**scene), frozenset())

    true = scenes()
    assert (true.superset >= true.labels).all() and (true.superset.sum(1) == 4).all()
    assert (scenes(superset=7).superset.sum(1) == 7).all()
    assert (scenes(superset=0).superset == true.labels).all()
    assert (scenes(scene_seed=1).superset != true.superset).any()
    assert scenes(missing_roles=0.3).labels.sum() / true.labels.sum() == pytest.approx(0.7, abs=0.04)
    half, every = (
        (scenes(wrong_scenes=share).labels != true.labels).any(1).float().mean() for share in (0.5, 1)
    )
    assert half / every == pytest.approx(0.5, abs=0.06)
    uniform, frequent = (
        (some.superset - true.labels).sum(0) for some in (true, scenes(distractors="frequency"))
    )
    assert uniform[:2].sum() / uniform.sum() == pytest.approx(2 / 19, abs=0.03)
    assert frequent[:2].sum() / frequent.sum() > 0.6


def test_unreliable_scenes_reach_full_feedback_too(corpus, hmm):
    clean, noisy = (
        train(corpus, hmm=hmm, settings=Settings("full", missing_roles=share)) for share in (0, 0.6)
    )
    assert noisy.metrics["role_f1"].mean < clean.metrics["role_f1"].mean - 0.05


def test_whole_sentences_are_trained_on_and_scored_apart(corpus, hmm):
    simple, whole = (
        train(corpus, hmm=hmm, settings=Settings("full", "marginal", whole_sentences=flag))
        for flag in (False, True)
    )
    assert len(whole.training) > len(simple.training) and whole.test == simple.test
    after, before = (run.samples(run.several_tallies)["role_f1"].by_run for run in (whole, simple))
    assert after > before
    assert whole.summaries(whole.several_tallies)["predicate"].mean > 0.8


def test_a_users_seed_nouns_show_what_they_make_nouns_of(small_corpus, hmm, caplog):
    train(small_corpus, hmm=hmm, epochs=1, seed_nouns=["dog"])
    nouns = caplog.text.partition("taken for nouns: ")[2].split()
    assert "dog" in nouns and len(nouns) > 1 and "the" not in nouns
