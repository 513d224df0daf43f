"""A run goes on learning, with scenes or without, and its verbs have frames."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas
import pyro.distributions as dist
import pytest
import torch

import lsrl_ppl
from lsrl_ppl.corpus.spelling.stems import stem
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.inference.frames import REACH, _descend, shared_beta
from lsrl_ppl.models.learner.frames import frame_prior, verb_frames

DIALOGUE = "Mommy blicks the baby. Daddy blicked the dog. You blicked the ball."
BACKWARDS = ["[A1 Mommy] [V blicks] [A0 Daddy] .", "[A1 the dog] [V blicks] [A0 the baby] ."] * 8


@pytest.fixture(scope="module", params=["nouns", "events"])
def run(request, small_corpus, hmm):
    return lsrl_ppl.train(
        small_corpus, hmm=hmm, structure=request.param, learner="marginal", condition="full"
    )


def test_a_verbs_forms_share_a_stem():
    verbs = [
        "blick blicks blicked blicking",
        "krad kradded kradding",
        "dax daxes daxing",
        "tive tived tiving",
    ]
    verbs += ["sing singing", "blink blinked", "carry carries carrying", "need needed"]
    stems = [{stem(form) for form in forms.split()} for forms in verbs]
    assert {len(each) for each in stems} == {1} and len(set.union(*stems)) == len(verbs)


def test_the_shared_prior_is_recovered():
    rng, truth = np.random.default_rng(0), np.array([[3.0, 0.5], [1.0, 2.0]])
    heard = rng.integers(1, 30, 1500)
    taken = rng.binomial(heard[:, None], rng.beta(*truth, (1500, 2)))
    data = (torch.from_numpy(counts).double() for counts in (heard, taken))
    assert np.array(shared_beta(partial(verb_frames, frame_prior, "ab", *data))) == pytest.approx(
        truth, rel=0.2
    )


def test_the_search_for_the_shared_prior_takes_no_long_step_and_still_goes_far():
    tried = []

    def nearly_straight(at):
        tried.append(at[0])
        return np.hypot(at[0] - 30, 0.1), (at - 30) / np.hypot(at[0] - 30, 0.1)

    assert _descend(nearly_straight, np.zeros(1)) == pytest.approx(30, abs=0.01)
    assert np.abs(np.diff(tried)).max() <= 2 * REACH


def test_listening_is_saved_and_teaches_a_frame(lsrl, run):
    run.save("run")
    Path("heard.txt").write_text(f"{DIALOGUE}\nMommy blicks.")
    report = json.loads(lsrl("learn", "run", "heard.txt", "--out", "new", "--json").stdout)
    new = lsrl_ppl.load("new")
    assert (
        report["listened_sentences"] == 4
        and new.metrics == run.metrics
        and new.weights().equals(run.weights())
    )
    assert "blick" not in run.frames().index and new.frames().readings["blick"] >= 3
    item = pandas.DataFrame(
        [{"condition": "a", "sentence": "Blicking!", "target": "A0 A1", "distractor": "A0"}]
    )
    before, after = (lsrl_ppl.experiment(each, item).conditions["a"]["mean"] for each in ("run", "new"))
    exposed = lsrl_ppl.experiment(run, item.assign(exposure=f"{DIALOGUE} Mommy blicks.")).conditions["a"][
        "mean"
    ]
    assert after > before + 0.05 and after == pytest.approx(exposed, abs=0.02)


def test_scenes_move_the_weights_from_where_they_were(run, tmp_path):
    def agent(own):
        return own.label("Mommy blicks Daddy.").query("role == 'A0'").argument.tolist()

    lsrl_ppl.learn(run, BACKWARDS, tmp_path / "new")
    new = lsrl_ppl.load(tmp_path / "new")
    assert (agent(run), agent(new)) == (["Mommy"], ["Daddy"]) and len(new.training) == len(run.training) + 16
    untouched = [name for name in run.weights().index if name.startswith("verb=")]
    assert new.weights().loc[untouched].equals(run.weights().loc[untouched])
    assert new.test_inputs == run.test_inputs and not new.listened


def test_what_would_teach_nothing_or_leak_is_refused(run, small_corpus):
    for speech, options, message in [
        ("The. A.", {}, "finds no verb"),
        (DIALOGUE, {"epochs": 2}, "would have no effect"),
        ("[doer Mommy] [V blicks] [doer it] .", {}, "cannot add to its own"),
        (small_corpus, {}, "test transcripts"),
        ([], {}, "no new sentences"),
    ]:
        with pytest.raises(LsrlError, match=message):
            run.learn(speech, **options)


def test_a_run_of_format_1_goes_on_learning(tmp_path):
    old = lsrl_ppl.load(Path(__file__).parents[1] / "format1", trust_model=True)
    old.learn(BACKWARDS).learn(DIALOGUE).save(tmp_path / "new")
    new = lsrl_ppl.load(tmp_path / "new", trust_model=True)
    assert "verb=blicks" in new.weights().index and len(new.listened) == 3 and new.whole is None


def flat(roles):
    return dist.Beta(1.0, 1.0)


def test_the_prior_on_frames_is_a_piece(small_corpus, hmm, tmp_path):
    model = lsrl_ppl.Model(frame_prior=flat)
    own = lsrl_ppl.train(small_corpus, tmp_path / "run", hmm=hmm, condition="full", model=model).frames()
    assert own["AM-RCL"].to_numpy() == pytest.approx(1 / (2 + own.readings.to_numpy()))
    with pytest.raises(LsrlError, match="frame_prior"):
        lsrl_ppl.load(tmp_path / "run").frames()
    with pytest.raises(LsrlError, match="frame_prior.* no effect"):
        lsrl_ppl.sweep({"corpus": small_corpus, "hmm": hmm, "model": model}, tmp_path / "grid")


def test_a_path_typed_as_a_string_is_never_heard_as_speech(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my speech").mkdir()
    for typed in ("my speech", ["my speech"], "DATA/babysrl/Eve"):
        with pytest.raises(LsrlError, match="names a file or folder.*pass Path"):
            run.learn(typed)
