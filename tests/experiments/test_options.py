"""An option or a piece either changes the result or is refused by name."""

from dataclasses import replace

import pytest

from lsrl_ppl.corpus.generate import generate
from lsrl_ppl.corpus.transcript import Corpus, text_digest
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments import preparation
from lsrl_ppl.experiments import train as training
from lsrl_ppl.experiments.develop import develop
from lsrl_ppl.experiments.hmm import fit_hmm
from lsrl_ppl.experiments.settings import SETTING_TYPES, Settings
from lsrl_ppl.experiments.sweep.run import sweep
from lsrl_ppl.experiments.train import train
from lsrl_ppl.fitted.hmm.result import FittedHmm
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.learner.conditions import CONDITIONS
from lsrl_ppl.models.learner.nouns import NOUN_RULES

CHANGES = {
    "learner": "purely-latent",
    "features": "words",
    "runs": 2,
    "epochs": 2,
    "seed": 1,
    "noun_rule": "printed",
    "seed_noun_count": 15,
    "whole_sentences": True,
    "in_order": True,
    "staged": False,
    "averaged": False,
    "decoding": "best",
    "superset": 6,
    "distractors": "frequency",
    "wrong_scenes": 0.5,
    "missing_roles": 0.5,
    "scene_seed": 1,
    "utterances": 60,
}
OF_EVENTS = {"distractors": "neighbours", "predicates": "all", "memory": 2, "drop_arguments": 0.5}
LISTS = ("seed_nouns", "animate_nouns")


@pytest.fixture(scope="module")
def tiny():
    """With some wrong roles, so that no learner settles, and test sentences that say their verb twice."""
    *training, test = generate(300, seed=4, files=5).transcripts

    def mislabelled(sentence):
        propositions = (
            replace(p, arguments=tuple(replace(argument, role="A2") for argument in p.arguments))
            for p in sentence.propositions
        )
        return replace(sentence, propositions=tuple(propositions))

    def echoed(sentence):
        verb = sentence.propositions[0].predicate[0]
        parts = {name: getattr(sentence, name) for name in ("tokens", "words", "tags")}
        return replace(sentence, **{name: (*part, *part[verb:]) for name, part in parts.items()})

    noisy = [replace(t, sentences=(*t.sentences, *map(mislabelled, t.sentences[:20]))) for t in training[:3]]
    return Corpus((*noisy, replace(test, sentences=tuple(echoed(s) for s in test.sentences if s.is_simple))))


@pytest.fixture
def tagging_once(monkeypatch):
    """Each option trains on the same few texts, which one HMM would otherwise tag over and over."""
    marginals, known = FittedHmm.marginals, {}

    def remembered(hmm, text):
        if (key := (hmm, text_digest(text))) not in known:
            known[key] = marginals(hmm, text)
        return known[key].copy()

    monkeypatch.setattr(FittedHmm, "marginals", remembered)


def outcome(run):
    """The predictions and, unless it only guesses, the weights."""
    weights = [] if run.assumptions.guesses else [vars(o.trained.parameters) for o in run.outcomes]
    return [o.predictions for o in run.outcomes], [array.tobytes() for w in weights for array in w.values()]


def test_every_setting_is_tried():
    """`roles_from` needs trees, so it is tried with the parsed speech."""
    assert {*CHANGES, "condition", "structure", "roles_from", *OF_EVENTS} == set(SETTING_TYPES)


@pytest.mark.parametrize(
    ("structure", "condition", "learner"),
    [
        *(("nouns", condition, None) for condition in CONDITIONS),
        *(("nouns", condition, "marginal") for condition in ("full", "superset-hmm-soft", "animacy")),
        *(("events", condition, None) for condition in ("full", "set", "superset-hmm-soft", "random")),
    ],
)
def test_each_option_changes_the_outcome_or_is_refused(
    tiny, hmm, structure, condition, learner, tmp_path, monkeypatch, tagging_once
):
    # In so little text every state with four seeds passes the share rule, unless that is made stricter.
    monkeypatch.setitem(NOUN_RULES, "share", 0.6)
    (tmp_path / "words.txt").write_text("you\nit\nball\n")
    changes = CHANGES | (OF_EVENTS if structure == "events" else {})
    base = {"structure": structure, "condition": condition} | (
        {"learner": learner} if condition != "random" else {}
    )

    def trained(name=None):
        settings = Settings.of(base | ({name: changes[name]} if name in changes else {}))
        lists = {name: tmp_path / "words.txt"} if name in LISTS else {}
        return outcome(train(tiny, hmm=hmm, settings=settings, jobs=1, **lists))

    usual = trained()
    for name in (*changes, *LISTS):
        try:
            assert trained(name) != usual, f"{name} is ignored"
        except LsrlError as error:
            assert f"`{name}` would have no effect" in str(error)
            with monkeypatch.context() as unchecked:
                unchecked.setattr(training, "check_given", lambda *_: None)
                for check in ("check_options", "check_given"):
                    unchecked.setattr(preparation, check, lambda *_: None)
                assert trained(name) == usual, f"{name} is refused, but matters"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--condition", "full", "--superset", 4], "--superset"),
        (["--condition", "animacy", "--wrong-scenes", 0], "--wrong-scenes"),
        (["--features", ""], "--features is empty"),
        (["--condition", "random", "--model", "agent-first"], "`standing`"),
        (["--model", "ablations"], "`conditions`"),
        (["--model", "flat"], "`emission_prior`"),
        (["--learner", "marginal", "--in-order", "--runs", 2], "--runs"),
    ],
)
def test_the_command_knows_what_was_typed(lsrl, corpus_folder, hmm_folder, options, message):
    assert (
        message in lsrl("train", corpus_folder, "--hmm", hmm_folder, "--out", "run", *options, code=1).stderr
    )


def test_a_users_condition_is_judged_by_what_it_reads(tiny, hmm):
    source = "from lsrl_ppl.models.learner.feedback import *\n"
    source += "conditions = {'a': [label_superset], 'b': [label_set]}"

    def trained(condition):
        settings = Settings.of({"condition": condition, "superset": 3})
        return train(tiny, hmm=hmm, model=ModelFile("mine.py", source), settings=settings)

    run = trained("a")
    with pytest.raises(LsrlError, match="no constraint reads the superset"):
        trained("b")
    again = train(tiny, hmm=hmm, model=run.assumptions.model, settings=run.assumptions.recipe)
    assert outcome(again) == outcome(run)


@pytest.mark.parametrize(
    "given", [{}, {"condition": "superset-hmm", "learner": "latent-classifier", "superset": 4}]
)
def test_a_recipe_of_events_is_taken_as_it_is(given):
    recipe = Settings(structure="events", **given).resolved()
    assert preparation.TrainingOptions.of({"settings": recipe}).settings.resolved() == recipe


def test_seed_nouns_that_suit_the_corpus_better_than_ours_reach_the_saved_noun_states(tiny, hmm, tmp_path):
    (tmp_path / "nouns.txt").write_text("\n".join(word for word in tiny.text.types if word.isalpha()))
    ours, own = (
        train(tiny, hmm=hmm, settings=Settings("full"), seed_nouns=path).outcomes[0].trained.classes.nouns
        for path in (None, tmp_path / "nouns.txt")
    )
    assert ours.sum() < own.sum()


def test_one_file_serves_the_hmm_and_the_learner_while_its_hmm_pieces_stand(tiny):
    def model(size, most):
        return ModelFile("mine.py", f"size = {size}\nstates = size  # for {most}\nmax_arguments = {most}")

    fitted, settings = fit_hmm(tiny, model=model(9, 2), passes=2), Settings("full", epochs=1)
    assert (
        train(tiny, hmm=fitted, model=model(9, 3), settings=settings).assumptions.program.max_arguments == 3
    )
    with pytest.raises(LsrlError, match="`states` would have no effect"):
        train(tiny, hmm=fitted, model=model(8, 2), settings=settings)


def test_whole_sentences_need_a_sentence_with_several_verbs(small_corpus, hmm, hmm_folder, tmp_path):
    def thinned(count):
        """Its first transcripts have only sentences with one verb."""
        early, late = small_corpus.transcripts[:count], small_corpus.transcripts[count:]
        early = [replace(t, sentences=tuple(s for s in t.sentences if s.is_simple)) for t in early]
        return Corpus((*early, *late))

    none, late = thinned(-2), thinned(-3)
    options = {"hmm": hmm_folder, "condition": "full", "epochs": 1, "whole_sentences": True}
    for command in (train, develop):
        with pytest.raises(LsrlError, match="`whole_sentences`.* no training sentence has several verbs"):
            command(none, tmp_path / "refused", **options)
    with pytest.raises(LsrlError, match="`whole_sentences` would have no effect in any cell"):
        sweep({"corpus": none, **options}, tmp_path / "refused")
    for grid in (
        develop(late, tmp_path / "ages", jobs=1, **options),
        sweep({"grid": {"corpus": [none, late]}, **options}, tmp_path / "grid", jobs=1),
    ):
        assert len(grid.results) > 1 and all(result.values["role_f1"] for result in grid.results)
