"""The event structure through the whole pipeline."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from test_training import rewritten, same_weights

import lsrl_ppl
from lsrl_ppl.corpus.sentence import GoldArgument, Proposition, Sentence
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.events import online
from lsrl_ppl.inference.learner.algorithms import LEARNERS
from lsrl_ppl.metrics.intervals import Sample
from lsrl_ppl.metrics.roles import LabelledArgument, Prediction
from lsrl_ppl.metrics.whole import WholeScores
from lsrl_ppl.models.files import ModelFile


@pytest.fixture(scope="module")
def trained(small_corpus, hmm):
    return lambda corpus=small_corpus, **options: lsrl_ppl.train(
        corpus, hmm=hmm, structure="events", **options
    )


@pytest.fixture(scope="module")
def run(trained, corpus):
    return trained(corpus, runs=2)


def scrambled(sentence, rng):
    """The same events' labels, on other words and in another order, with other tags."""
    size = len(sentence.words)
    propositions = [
        Proposition(
            (int(rng.integers(size)),),
            tuple(GoldArgument(a.role, (int(rng.integers(size)),)) for a in p.arguments[::-1]),
        )
        for p in sentence.propositions[::-1]
    ]
    return replace(
        sentence, tags=tuple(rng.choice(["NN", "RB"], size).tolist()), propositions=tuple(propositions)
    )


@pytest.mark.parametrize(
    "options",
    [
        *({"learner": learner} for learner in LEARNERS),
        *({"condition": condition} for condition in ("set", "superset", "superset-hmm")),
        {"distractors": "neighbours"},
        {"wrong_scenes": 0.3, "missing_roles": 0.2},
    ],
)
def test_scenes_leak_no_spans_predicates_tags_or_order(trained, small_corpus, options):
    rng = np.random.default_rng(0)
    changed = rewritten(small_corpus, lambda sentence: scrambled(sentence, rng), test=False)
    one, other = (trained(corpus, epochs=3, **options) for corpus in (small_corpus, changed))
    assert one.learners[0].parameters.w.any() and same_weights(one, other)


def test_the_scrambling_shows_under_full_feedback_and_changes_no_prediction_at_test(trained, small_corpus):
    rng, usual = np.random.default_rng(0), trained(condition="full", epochs=2)
    training, test = (
        rewritten(small_corpus, lambda s: scrambled(s, rng), test=side) for side in (False, True)
    )
    assert not same_weights(usual, trained(training, condition="full", epochs=2))
    other = trained(test, condition="full", epochs=2)
    assert vars(other.outcomes[0]) | {"trained": 0} == vars(usual.outcomes[0]) | {"trained": 0}


def test_it_beats_the_noun_structure_and_word_order_on_the_same_kind_of_scene(run, corpus, hmm):
    recipe = run.assumptions.recipe
    assert (recipe.learner, recipe.condition, recipe.superset, recipe.distractors) == (
        "marginal",
        "superset-hmm-soft",
        5,
        "frequency",
    )
    nouns = lsrl_ppl.train(
        corpus, hmm=hmm, learner="marginal", condition="superset-hmm-soft", distractors="frequency"
    )
    scores = run.summary()["mean"]
    assert scores["role_f1"] > nouns.metrics["role_f1"].mean + 0.1
    assert scores["whole.role_f1"] > scores["baselines.word_order"] + 0.1
    assert run.by_role().loc["AM-NEG", "f1"] > 0.8 and len(run.training) > len(nouns.training)


@pytest.mark.parametrize("learner", ["latent-classifier", "purely-latent"])
def test_the_perceptrons_learn_from_full_labels(trained, corpus, learner):
    assert trained(corpus, learner=learner, condition="full").metrics["role_f1"].mean > 0.8


def test_the_distractors_distribution_is_learned(run, trained, corpus):
    assert run.learners[0].parameters.evenness < 0.15
    assert trained(corpus, distractors="uniform").learners[0].parameters.evenness > 0.75


def test_labels_cover_several_verbs_none_and_one_with_no_argument(run):
    def read(text):
        return [
            tuple(row) for row in run.label(text)[["predicate", "argument", "role"]].fillna("").to_numpy()
        ]

    assert {row[0] for row in read("You want to eat the cookie.")} == {"want", "eat"}
    assert ("see", "n't", "AM-NEG") in read("You can't see the dog.")
    assert read("The big ball!") == [("", "", "")]
    assert read("Go!") == [("Go", "", "")]
    assert len(read("You see the dog and " * 60)) > 60


def test_a_long_sentence_is_trained_on_and_a_crowded_scene_is_counted(trained, small_corpus):
    def lengthened(sentence):
        words = {
            name: getattr(sentence, name) + (word,) * 30
            for name, word in (("tokens", "ball"), ("words", "ball"), ("tags", "NN"))
        }
        many = sentence.propositions * (13 if sentence is crowded else 1)
        return replace(sentence, propositions=many, **words) if sentence in (long, crowded) else sentence

    long, crowded = small_corpus.transcripts[0].sentences[:2]
    found = trained(rewritten(small_corpus, lengthened, test=False), epochs=1)
    assert found.skipped == {"more than 12 events, or 12 labels in one": 1}


def test_a_saved_run_is_whole_and_works_with_every_command(run, lsrl, corpus_folder, hmm_folder):
    run.save("run")
    again = lsrl_ppl.load("run")
    assert again.summary().equals(run.summary()) and again.weights().equals(run.weights())
    assert list(run.weights())[-1] == "none"
    assert "A0 (agent) = Mommy" in lsrl("label", "run", input="Mommy krads the dog.").stdout
    assert json.loads(lsrl("probe", "run", "--json").stdout)["templates"]["transitive"]["A0-A1"] > 0.8
    options = corpus_folder, "--hmm", hmm_folder, "--structure", "events", "--runs", 2
    report = json.loads(lsrl("train", *options, "--utterances", 80, "--out", "stock", "--json").stdout)
    assert all(
        list(figure) == ["mean", "sd"]
        for figure in (report["whole"]["role_f1"], report["baselines"]["word_order"])
    )
    lsrl("train", *options, "--utterances", 80, "--model", "inborn-agent", "--out", "mine")
    brief = "--chains", 2, "--draws", 20, "--svi-steps", 10
    result = json.loads(lsrl("diagnose", "stock", "mine", *brief, "--out", "d", "--json").stdout)
    assert {"whole_role_f1", "gold_log_likelihood"} <= {row["measure"] for row in result["differences"]}
    assert "predicate" in lsrl("model", "check", "agent-first", "--structure", "events").stdout
    lsrl("develop", *options[:-2], "--epochs", 2, "--jobs", 1, "--out", "ages")
    Path("grid.toml").write_text(
        f'corpus = "{corpus_folder}"\nhmm = "{hmm_folder}"\nepochs = 2\nstructure = ["nouns", "events"]'
    )
    lsrl("sweep", "grid.toml", "--jobs", 1, "--out", "grid")
    assert "events,0,whole.role_f1" in Path("grid/results.csv").read_text()


def test_an_explanation_is_of_the_labelled_reading_and_its_margins_are_log_odds(run):
    text = "You see the dog."
    table, labels = run.explain(text).summary(), run.label(text)
    assert table.loc[0, "arguments"] == " ".join(labels.argument + "=" + labels.role)
    dropped = table[table.arguments == "dog=A1"].iloc[0]
    # Leaving a word without its role costs at least that role's log odds against all else.
    chance = labels.probability[0]
    assert dropped.margin >= np.log(chance / (1 - chance)) - 0.01 and set(table.differs) == {
        "",
        "roles",
        "arguments",
        "predicate",
    }


def test_a_model_files_condition_and_constraints_serve_both_structures(trained):
    source = (
        "from lsrl_ppl.models.learner.constraints import hmm_nouns\n"
        "from lsrl_ppl.models.learner.feedback import label_superset\n"
        "conditions = {'mine': [label_superset, hmm_nouns], 'blind': [hmm_nouns]}"
    )
    model = ModelFile("mine.py", source)
    assert same_weights(
        trained(model=model, condition="mine", epochs=2), trained(condition="superset-hmm", epochs=2)
    )
    assert not same_weights(trained(model="no-repeated-core-role", epochs=2), trained(epochs=2))
    for options, message in (
        ({"model": model, "condition": "blind"}, "just one of label_superset"),
        ({"condition": "animacy"}, "needs structure='nouns'"),
        ({"model": ModelFile("m.py", "max_arguments = 2")}, "`max_arguments` would have no effect"),
        ({"model": "argument-count"}, "list its constraint under `feedback`"),
        ({"distractors": "neighbours", "superset": 4}, "`superset` would have no effect"),
    ):
        with pytest.raises(LsrlError, match=message):
            trained(**options)


def test_whole_scores_count_an_argument_only_under_the_right_predicate():
    gold = Proposition((1,), (GoldArgument("A0", (0,)), GoldArgument("A2", (2, 3))))
    words = ("you", "go", "to", "bed")
    sentence = Sentence(words, words, "", ("PRP", "VB", "TO", "NN"), (gold,))
    other = replace(
        sentence,
        propositions=(replace(gold, arguments=(GoldArgument("A0", (0,)), GoldArgument("A1", (3,)))),),
    )
    right = Prediction(1, (LabelledArgument(0, "A0"), LabelledArgument(2, "A2")))
    stray = Prediction(3, (LabelledArgument(0, "A0"),))
    scores = WholeScores.of(
        [sentence] * 2, [[(right, stray)] * 2], [other], lambda values: Sample(values, ("",), (0,))
    )
    found = {name: sample.by_run[0] for name, sample in scores.samples.items()}
    assert found == pytest.approx({"predicate_f1": 2 / 3, "role_f1": 0.8, "word_order": 0.4})
    assert scores.by_role == {"A0": (2 / 3, 2), "A2": (1, 2)} and scores.at_head == 0


def test_the_mean_leaves_out_the_epochs_in_which_the_last_features_settle(trained):
    raw = list(trained(averaged=False).training_set().epochs(0))
    training_set = trained().training_set()
    size, usual = int(training_set.compiled.usable.sum()), training_set.assumptions.schedule
    for settling, first in ((usual.settling, 6), (size, 5), (size - 1, 4)):
        algorithm, schedule = training_set.assumptions.recipe.algorithm, replace(usual, settling=settling)
        *_, mean = online.train(training_set.compiled, algorithm, schedule, 0)
        assert np.allclose(mean.w, np.mean([each.w for each in raw[first:]], 0), atol=1e-6)
