"""An explanation agrees with `label`, and its figures with the weights and with Pyro."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from pyro import poutine

import lsrl_ppl as lsrl
from lsrl_ppl.corpus.spelling.tokens import tokenise
from lsrl_ppl.fitted.run.predict import Decoder
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.learner.space import structures

SENTENCES = ("Adam krads Mommy.", "Did you put the big cookie in the box?", "I think you want the dog.")
STANDING = """
import pyro
from lsrl_ppl.models.learner.constraints import no_repeated_core_role

def costs(reading):
    pyro.factor("many", -0.7 * (reading.count > 2))
    pyro.factor("first", -0.9 * reading.arguments[0].has_role("A1"))

standing = [costs, no_repeated_core_role]
"""


@pytest.fixture(
    scope="module",
    params=[
        (name, own) for name in ("latent-classifier", "purely-latent", "marginal") for own in ("", STANDING)
    ],
    ids=lambda param: param[0] + "-standing" * bool(param[1]),
)
def run(request, small_corpus, hmm):
    learner, source = request.param
    options = {"condition": "full", "whole_sentences": True, "model": ModelFile("own", source)}
    return lsrl.train(small_corpus, hmm=hmm, learner=learner, **options)


def test_the_labelled_readings_are_those_of_label_and_no_rival_leads(run, small_corpus):
    probabilistic, kinds = run.assumptions.recipe.algorithm.probabilistic, set()
    heard = [" ".join(sentence.tokens) for sentence in small_corpus.sentences[:15] if sentence.is_simple]
    for sentence in (*SENTENCES, *heard):
        explanation, labels = run.explain(sentence), run.label(sentence).dropna(subset="role")
        table, best = explanation.summary(), explanation.summary().iloc[0]
        assert {
            (reading.found.predicate, guess.token, guess.role)
            for reading in explanation.readings
            for guess in reading.found.arguments * reading.labelled
        } == set(zip(labels.predicate_token, labels.argument_token, labels.role, strict=True))
        sums = explanation.features().groupby("reading").difference.sum().reindex(table.index, fill_value=0)
        assert np.allclose(sums, table.margin)
        # A predicate that leads can only have been passed over for seldom being a verb.
        rivals = table[(table.differs != "predicate") | (table.verb_rate >= 0.5)]
        if probabilistic:
            assert (rivals.query("differs != 'predicate'").expected_gain <= best.expected_gain + 1e-6).all()
            assert (rivals.predicate_probability <= best.predicate_probability).all()
        else:
            assert (rivals.margin > -1e-3).all()
        kinds.update(table.differs)
    assert kinds == {"", "roles", "arguments", "predicate"}


def log_joint(run, sentence, found):
    """The score of a reading, from the trace of the Pyro program."""
    trained = run.learners[0]
    design = Decoder.of(run.assumptions, trained.classes, trained.names, [tokenise(sentence)]).design
    words, space = design.space.candidates, design.space
    wanted = [found.predicate, *(guess.token for guess in found.arguments)]
    (structure,) = (
        number
        for number, (verb, *parts) in enumerate(structures(len(words), space.most))
        if [words[verb // 4], *(words[space.part_table[1][part]] for part in parts if part >= 0)] == wanted
    )
    roles = [run.roles.number(guess.role) for guess in found.arguments] + [0] * 4
    values = {f"roles_{slot}": torch.tensor([role]) for slot, role in enumerate(roles)}
    values |= {site: torch.from_numpy(value) for site, value in vars(trained.parameters).items()}
    program = poutine.condition(run.assumptions.program, values | {"structure": torch.tensor([structure])})
    return float(
        poutine.trace(program).get_trace(design, torch.arange(1)).log_prob_sum(lambda n, _: n not in "uw")
    )


def test_margins_are_the_programs_own(run):
    for sentence in SENTENCES:
        explanation = run.explain(sentence)
        scores = [log_joint(run, sentence, reading.found) for reading in explanation.readings]
        totals = [sum(reading.terms.values()) for reading in explanation.readings]
        assert np.subtract(totals, totals[0]) == pytest.approx(np.subtract(scores, scores[0]), abs=2e-3)


def test_a_planted_weight_is_named_as_what_decided(small_corpus, hmm):
    run = lsrl.train(small_corpus, hmm=hmm, condition="full")
    trained = run.learners[0]
    w = trained.parameters.w.copy()
    w[trained.names.role["noun_pattern=2 of 2"], run.roles.number("AM-LOC")] += 100
    trained = replace(trained, parameters=replace(trained.parameters, w=w))
    explanation = replace(run, outcomes=(replace(run.outcomes[0], trained=trained),)).explain(SENTENCES[0])
    table = explanation.summary()
    assert table.arguments[0] == "Adam=A0 Mommy=AM-LOC"
    assert set(explanation.features().query("difference > 50").feature) <= {"noun_pattern=2 of 2"}
    # Algorithm 2 picks the structure first, so no role weight is said to have decided that.
    features = explanation.features().join(table.differs, on="reading")
    assert list(features.weights == "w") == list(features.differs == "roles")


@pytest.mark.parametrize(
    ("text", "cause"), [("Go. Now.", "one sentence"), ("Oh.", "no reading"), ("", "no sent")]
)
def test_what_cannot_be_explained_is_refused(run_folder, text, cause):
    with pytest.raises(lsrl.LsrlError, match=cause):
        lsrl.load(run_folder).explain(text)
