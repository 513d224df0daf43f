"""Two scenes and one sentence: the link, its items, its intervals, and the comparison with children."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas
import pyro
import pytest
import torch
from scipy.special import expit, logit

import lsrl_ppl
from lsrl_ppl.corpus.items import read_items
from lsrl_ppl.diagnostics.choice import choices_of
from lsrl_ppl.diagnostics.preferences import preference_difference, preference_interval
from lsrl_ppl.diagnostics.studies import FLIPPED, Comparison, published
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.frames import frames_of
from lsrl_ppl.fitted.run.predict import Decoder
from lsrl_ppl.fitted.run.store import load_learners
from lsrl_ppl.metrics.intervals import Sample
from lsrl_ppl.models.learner.constraints import agent_first, no_role_twice

HEADER = "condition,sentence,target,distractor,exposure\n"
GORPING = "Look! The dog is gorping the baby!"


def items(*rows):
    return pandas.DataFrame([(*row, "")[:5] for row in rows], columns=HEADER.strip().split(","))


def parsed(*rows):
    return read_items(items(*rows).to_csv(index=False), "items.csv", "eng")


@pytest.fixture(scope="module")
def runs(small_corpus, hmm):
    return {
        (structure, learner): lsrl_ppl.train(
            small_corpus, hmm=hmm, structure=structure, learner=learner, condition="full", runs=2
        )
        for structure in ("nouns", "events")
        for learner in ("marginal", "latent-classifier")
    }


def enumerated(learners, sentence):
    """By Pyro's enumeration: each reading's probability, and each word's role if `gorps` is a predicate."""
    trained, program = learners.trained[0], learners.assumptions.program
    design = Decoder.of(learners.assumptions, trained.classes, trained.names, [sentence]).design
    readings, rows = [], torch.zeros(1, dtype=torch.long)

    def seen(reading):
        readings.append(reading)
        pyro.factor("nothing", torch.zeros(()))

    verb, program = sentence.words.index("gorps"), replace(program, standing=(*program.standing, seen))
    values = {site: torch.from_numpy(getattr(trained.parameters, site)) for site in "uw"}
    arguments = [design, rows]
    if learners.assumptions.recipe.events:
        arguments.append([design.space.turns(rows.numpy())[design.space.candidates.tolist().index(verb)]])
    trace = pyro.poutine.trace(pyro.poutine.enum(pyro.condition(program, values), -2)).get_trace(*arguments)
    trace.compute_log_prob()
    local = [site for name, site in trace.nodes.items() if name not in ("u", "w", "evenness", "sentences")]
    weight = sum(site["log_prob"].double() for site in local if "log_prob" in site).exp()
    (reading,) = readings
    weight = (
        weight / weight.sum() * (reading.predicate.position == verb) * getattr(reading, "is_predicate", 1)
    )

    def has(word, role):
        at = sentence.words.index(word)
        return sum((a.position == at) & a.has_role(role) for a in reading.arguments) > 0

    return weight, has


@pytest.mark.parametrize("standing", [(), (agent_first(1.5), no_role_twice(["A0", "A1"]))])
@pytest.mark.parametrize("structure", ["nouns", "events"])
def test_the_link_is_a_sum_over_the_programs_readings(runs, structure, standing):
    learners = load_learners(runs[structure, "marginal"], which=0)
    (trained,), assumptions = learners.trained, learners.assumptions
    # Weak weights leave many readings likely.
    weak = replace(trained.parameters, u=trained.parameters.u / 4, w=trained.parameters.w / 4)
    learners = replace(
        learners,
        trained=(replace(trained, parameters=weak),),
        assumptions=replace(assumptions, program=replace(assumptions.program, standing=standing)),
    )
    text, roles = "Mommy gorps Daddy.", trained.names.roles
    trials = parsed(
        ("a", text, "mommy=A0 daddy=A1", "mommy=A1 daddy=A0"),
        ("b", text, "mommy=A0 A1", "mommy=A0"),
        ("c", text, "any", "none"),
    )
    weight, has = enumerated(learners, trials[0].sentences[0])
    (frames,) = frames_of(learners.assumptions, learners.trained, learners.training, "eng")
    unsaid = frames.chances("gorp", without=1)[roles.number("A1")]
    silent = has("mommy", "A0") & (sum(has("daddy", role) for role in roles.core.intersection(roles)) == 0)
    scenes = [
        (has("mommy", "A0") & has("daddy", "A1"), has("mommy", "A1") & has("daddy", "A0")),
        ((has("mommy", "A0") & has("daddy", "A1")) + silent * unsaid, silent * (1 - unsaid)),
    ]
    expected = [float((weight * a).sum() / ((weight * a).sum() + (weight * b).sum())) for a, b in scenes]
    found = choices_of(learners, trials).probability[:, 0]
    assert logit(found) == pytest.approx(logit([*expected, float(weight.sum())]), abs=1e-3)


def test_symmetries_and_a_perceptrons_choice(runs):
    pairs = [(GORPING, "dog=A0 baby=A1", "dog=A1 baby=A0"), ("Mommy gorps.", "mommy=A0", "mommy=A0 A1")]
    rows = [("x", text, *scenes) for text, a, b in pairs for scenes in ((a, b), (b, a), (a, a))]
    for (_, learner), run in runs.items():
        found = lsrl_ppl.experiment(run, items(*rows)).choices
        chance = found.probability
        assert chance[0::3] + chance[1::3] == pytest.approx(1) and (chance[2::3] == 0.5).all()
        assert (chance[0] > 0.8).all() and not found.unable.any()
        assert found.verbs[0] == ("gorping",)
        assert learner == "marginal" or (chance[0] == 1).all()


def test_noun_patterns_alone_make_the_conjoined_error(small_corpus, hmm):
    run = lsrl_ppl.train(small_corpus, hmm=hmm, structure="events", condition="full", features="noun-pattern")
    mean = lsrl_ppl.experiment(run, "conjoined").summary()["mean"]
    assert mean["transitive"] > 0.7 and mean["agent-first"] < 0.3


@pytest.mark.parametrize("structure", ["nouns", "events"])
def test_exposure_teaches_its_own_verb_and_item_alone(runs, structure):
    heard = {
        "transitive": "Mommy blicks the baby. Daddy blicked the dog. You blicked the ball.",
        "intransitive": "Mommy blicks. Daddy blicked. You blicked.",
        "other": "Mommy gorps the baby. Daddy gorped the dog.",
        "never": "",
    }
    rows = [(name, "Blicking!", "A0 A1", "A0", text) for name, text in heard.items()]
    mean = lsrl_ppl.experiment(runs[structure, "marginal"], items(*rows)).summary()["mean"]
    assert mean.transitive > mean.never + 0.05 and mean.never > mean.intransitive + 0.05
    assert mean.other == mean.never


def test_exposure_counts_where_the_learner_would_miss_the_verb(runs):
    learners = load_learners(runs["events", "marginal"], which=0)
    heard = "Mommy sees the blick."
    assert "blick" not in runs["events", "marginal"].label(heard, member=0).predicate.tolist()
    trials = parsed(*(("a", "Blicking!", "A0 A1", "A0", text) for text in (heard, "")))
    exposed, never = choices_of(learners, trials).probability[:, 0]
    assert exposed < never - 0.02
    listened = load_learners(runs["events", "marginal"].learn(heard), which=0, training=True)
    assert choices_of(listened, trials[1:]).probability[0, 0] == pytest.approx(exposed, abs=0.005)


def test_the_command_writes_each_item_and_run(lsrl, runs):
    runs["nouns", "marginal"].save("run")
    Path("items.csv").write_text(f"{HEADER}=one,{GORPING},dog=A0 baby=A1,dog=patient baby=agent\n")
    found = json.loads(lsrl("experiment", "run", "items.csv", "--out", "out", "--json").stdout)
    rows = list(csv.DictReader(Path("out/items.csv").read_text().splitlines()))
    mean, (low, high) = (found["conditions"]["=one"][key] for key in ("mean", "interval"))
    assert [(row["condition"], row["run"]) for row in rows] == [("'=one", "0"), ("'=one", "1")]
    assert low < mean == pytest.approx(np.mean([float(row["probability"]) for row in rows])) and mean <= high
    assert Path("out/experiment.png").exists()
    assert "one condition" in lsrl("experiment", "run", "items.csv", "--against", "=one", code=1).stderr
    assert "'control'" in lsrl("experiment", "run", "dialogue", "--against", "contrl", code=1).stderr
    printed = lsrl("experiment", "run", "classic", "--out", "all", "--against", "dialogue/control").stdout
    assert "60 published results" in printed and "less dialogue/control" in printed
    table = pandas.read_csv("all/conditions.csv", index_col=0)
    gaps = (table["mean"] - table["mean"]["dialogue/control"]).drop("dialogue/control")
    assert table.difference.dropna().to_dict() == pytest.approx(gaps.to_dict(), abs=1e-5)
    assert len(Path("all/studies.csv").read_text().splitlines()) == 61
    assert "shipped items are reversed" in lsrl("experiment", "run", "reverse", code=1).stderr
    Path("items.csv").write_text(f"{HEADER}a,{GORPING},dog=A0,dog=AO\n")
    assert "items.csv, line 2: " in lsrl("experiment", "run", "items.csv", code=1).stderr


def test_slips_in_items_are_noted(runs, caplog):
    run, scenes = runs["events", "marginal"], ("dog=A0 baby=A1", "dog=A1 baby=A0")
    plain = items(("a", GORPING, *scenes))
    assert not any("at test" in note for note in lsrl_ppl.experiment(run, plain.assign(verb="gorp")).notes)
    assert "gorping" in lsrl_ppl.experiment(run, plain).notes[-1] and not caplog.text
    for table, note in (
        (plain.rename(columns={"exposure": "Dialogue"}), "the column 'dialogue' is ignored"),
        (plain.assign(distractor="baby=A1 dog=A0"), "line 2: the target and the distractor are one scene"),
        (items(("a", "El niño está tamando.", "niño=A0", "niño=A1")), "language that the run does not know"),
    ):
        lsrl_ppl.experiment(run, table)
        assert note in caplog.text
    with pytest.raises(LsrlError, match="'The' has no role. Name a participant by one word"):
        lsrl_ppl.experiment(run, plain.assign(target="The dog=A0 baby=A1"))
    with pytest.raises(LsrlError, match="no sentence holds a form of 'dax'"):
        lsrl_ppl.experiment(run, plain.assign(verb="dax"))
    with pytest.raises(LsrlError, match="Did you mean 'TestI'"):
        lsrl_ppl.experiment(
            run, items(*((name, GORPING, *scenes) for name in ("test", "TestI"))), against="testi"
        )


def test_items_as_people_save_them():
    clean = parsed(("a", "Oh, look, he's daxing her!", "he=A0 her=A1", "he=A0 A1", "Jo daxed. Al daxed!"))
    text = (
        "My study;;\n\nNotes;Target; Condition ;DISTRACTOR;Sentence;Exposure\n;;;;;\n"
        'x;He = A0, her = A1;a;he=A0  A1;Oh, look, he\'s daxing her!;"A: Jo daxed.\nB: Al daxed!"\n'
    )
    assert read_items(text, "items.csv", "eng") == clean and len(clean[0].exposure) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}a,Oh, he daxes.,he=A0,A0,Jo daxed.", "line 2: more cells than headings"),
        (f"{HEADER}a,He daxes.,boy=A0,A0", "line 2: no sentence holds 'boy'"),
        (f"{HEADER}a,A dog daxes a dog.,dog=A0,A0", "'dog' is in the sentence twice"),
        (f"{HEADER}a,He daxes.,he=,A0", "is no scene"),
        (f"{HEADER}a,He daxes.,he=A0", "`distractor` is empty"),
        (f"{HEADER}a,{'he ' * 30},A0,A1", "24 words"),
        (HEADER.replace("exposure", "exposures"), "did you mean 'exposure'"),
        (HEADER, "has no items"),
    ],
)
def test_bad_items_are_named(text, message):
    with pytest.raises(LsrlError, match=message):
        read_items(text, "items.csv", "eng")


@pytest.mark.parametrize(("count", "hmms"), [(1, 1), (12, 1), (12, 4)])
def test_intervals_hold_chance_when_there_is_no_effect(count, hmms):
    rng, own = np.random.default_rng(0), np.arange(12) % hmms
    missed = 0
    for _ in range(400):
        odds = rng.normal(size=(count, 1)) * (count > 1) + rng.normal(size=12) + rng.normal(size=(count, 12))
        odds += rng.normal(size=hmms)[own] * (hmms > 1)
        low, high = preference_interval(Sample(expit(odds), tuple(map(str, own)), tuple(range(12))))
        missed += not low < 0.5 < high
    assert 0.005 < missed / 400 < 0.09


@pytest.mark.parametrize(("counts", "hmms"), [((1, 1), 1), ((12, 5), 1), ((12, 5), 4)])
def test_a_difference_of_conditions_holds_zero_whatever_the_runs_share(counts, hmms):
    rng, own = np.random.default_rng(0), np.arange(12) % hmms
    missed = 0
    for _ in range(400):
        both = 2 * rng.normal(size=12)
        sides = [
            both
            + rng.normal(size=(count, 1)) * (count > 1)
            + rng.normal(size=(count, 12))
            + rng.normal(size=hmms)[own] * (hmms > 1)
            for count in counts
        ]
        samples = (Sample(0.5 + side / 30, tuple(map(str, own)), tuple(range(12))) for side in sides)
        low, high = preference_difference(*samples).interval
        missed += not low < 0 < high
    assert 0.005 < missed / 400 < 0.09


def test_the_comparison_recovers_a_known_temperature_and_no_agreement(monkeypatch):
    rng, studies = np.random.default_rng(0), published()
    odds = {name: rng.normal(0, 2) for name in sorted({each.condition for each in studies})}
    samples = {
        name: Sample(np.full((2, 2), expit(-value if name in FLIPPED else value)), ("a", "a"), (0, 1))
        for name, value in odds.items()
    }
    alike = Comparison.of(
        samples, [each._replace(share_to_match=expit(odds[each.condition] / 5)) for each in studies]
    )
    assert alike.temperature == pytest.approx(5, rel=0.05)
    assert (
        alike.agreement["model.correlation"].value > 0.99
        and alike.agreement["difference.error"].interval[1] < 0
    )
    missed = 0
    monkeypatch.setattr("lsrl_ppl.diagnostics.studies.SLOPES", np.zeros(1))
    for _ in range(200):
        papers = {name: rng.normal(0.55, 0.05) for name in sorted({each.study for each in studies})}
        noise = [each._replace(share_to_match=rng.normal(papers[each.study], 0.06)) for each in studies]
        low, high = Comparison.of(samples, noise).agreement["model.correlation"].interval
        missed += not low < 0 < high
    assert 0.005 < missed / 200 < 0.09


def test_items_in_develop_and_sweeps(small_corpus, hmm, tmp_path):
    few = type(small_corpus)((*small_corpus.transcripts[:2], small_corpus.transcripts[-1]))
    options = {"hmm": hmm, "condition": "full", "learner": "marginal"}
    curve = lsrl_ppl.develop(few, tmp_path / "ages", items="reversed", points=1, start=20, jobs=1, **options)
    first, *_, last = (result.summary("experiment.transitive").mean for result in curve.results)
    assert curve.axes == ("age_months", "utterances") and curve.points[0][1] == 20 and first < last
    for count in (1, 3):
        with pytest.raises(LsrlError, match="runs=2"):
            lsrl_ppl.develop(few, tmp_path / "slip", hmms=2, runs=count, structure="events")
    with pytest.raises(LsrlError, match="line 2: unknown role 'AO'"):
        lsrl_ppl.sweep(
            {"corpus": few, "items": items(("a", GORPING, "A0", "AO")), **options}, tmp_path / "slip"
        )
    file, table = tmp_path / "items.csv", {"corpus": few, "items": tmp_path / "items.csv", **options}
    means = []
    for scenes in ("dog=A0,dog=A1", "dog=A1,dog=A0"):
        file.write_text(f"{HEADER}{{a}},{GORPING},{scenes}\n")
        grid = lsrl_ppl.sweep(table, tmp_path / "grid", jobs=1, overwrite=True)
        means.append(grid.results[0].summary("experiment.{a}").mean)
    assert means[0] > 0.5 and sum(means) == pytest.approx(1)
    assert all((tmp_path / name / "experiment.png").exists() for name in ("ages", "grid"))


def test_conditions_in_which_nothing_varied_may_still_differ():
    same = Sample(np.tile([0.0, 1.0] * 10, (30, 1)), ("h",) * 20, tuple(range(20)))
    assert preference_difference(same, same).interval == pytest.approx((-0.16, 0.16), abs=0.01)
