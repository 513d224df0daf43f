import json
from dataclasses import dataclass

from lsrl_ppl.corpus.files import records
from lsrl_ppl.corpus.files.records import as_records, as_rows, from_records, from_rows
from lsrl_ppl.corpus.generate import generate
from lsrl_ppl.corpus.sentence import GoldArgument, Proposition, Sentence


def through_json(value):
    return json.loads(json.dumps(value))


def test_sentences_come_back_from_rows_and_from_records():
    bare = Sentence(("Hi",), ("hi",))
    for sentences in [(), (bare,), (bare, *generate(50).sentences)]:
        assert from_rows(through_json(as_rows(sentences))) == sentences
        assert from_records(through_json(as_records(sentences))) == sentences


def test_a_line_of_format_1_is_read():
    line = """{"side": "test", "file": "a", "tokens": ["We", "go"], "words": ["we", "go"],
        "tags": ["PRP", "VB"], "propositions": [[[1], [["A0", [0]]], "go"]]}"""
    proposition = Proposition((1,), (GoldArgument("A0", (0,)),), "go")
    expected = Sentence(("We", "go"), ("we", "go"), "a", ("PRP", "VB"), (proposition,))
    assert from_records([json.loads(line)]) == (expected,)


def test_a_new_field_is_kept_and_has_its_default_in_older_files(monkeypatch):
    @dataclass(frozen=True)
    class Voiced(Proposition):
        voice: str = "active"

    @dataclass(frozen=True)
    class Spoken(Sentence):
        propositions: tuple[Voiced, ...] = ()
        stresses: tuple[int, ...] = ()

    older = through_json(as_records([Sentence(("go",), ("go",), propositions=(Proposition((0,), ()),))]))
    monkeypatch.setattr(records, "Sentence", Spoken)
    assert from_records(older) == (Spoken(("go",), ("go",), propositions=(Voiced((0,), ()),)),)
    newer = Spoken(("go",), ("go",), propositions=(Voiced((0,), (), voice="passive"),), stresses=(0,))
    assert from_records(through_json(as_records([newer]))) == (newer,)
