import pytest
from corpus_samples import SPEECH, XML, read_one, roles, speech, turn, xml

from lsrl_ppl.errors import LsrlError

PICK = "(S1(S(NP(PRP you))(VP(VB pick)(NP(DT the)(NN toy)(NN box))(PRT(RP up)))(. .)))"
LABELS = "pick 0:1-ARG0 1:0,5:0-rel 2:1-ARG1"
PICKED = [{"V": "pick up", "A0": "you", "A1": "the toy box"}]


def labelled(folder, parse, *propositions):
    return read_one(folder, "a.xml", xml(turn("MOT", "you|pick|the|toy|box|up", parse, *propositions)))


def test_words_are_read_without_their_morphology(tmp_path):
    words = [
        '<w>dat<replacement><w>that<mor type="mor"><mw><stem>stem</stem></mw></mor></w></replacement></w>',
        '<w><shortening>be</shortening>cau<p type="drawl"/>se<mor><mw><stem>x</stem></mw></mor></w>',
        '<pause symbolic-length="simple"/><tagMarker type="vocative"/><w type="omission">is</w>',
        '<g><w>bath<wk type="cmp"/>room</w><k type="best guess"/></g><e><action/></e><a>a comment</a>',
    ]
    assert speech(read_one(tmp_path, "a.xml", xml(turn("MOT", "|".join(words))))) == [
        "that because , bathroom ."
    ]


def test_disfluent_turns_are_skipped(tmp_path):
    marks = ['<g><w>I</w><k type="retracing with correction"/></g>', '<w type="fragment">b</w>']
    turns = [
        turn("MOT", f"{mark}|we|see|it") for mark in [*marks, '<w untranscribed="untranscribed">www</w>', ""]
    ]
    transcript = read_one(tmp_path, "a.xml", xml(*turns, turn("MOT", "we|see|the", end="trail off")))
    assert speech(transcript) == ["we see it ."]
    assert sorted(count for _, count in transcript.skipped) == [1, 1, 2]


def test_pointers_cover_their_nodes(tmp_path):
    (sentence,) = labelled(tmp_path, PICK, LABELS).sentences
    assert roles(sentence) == PICKED
    assert sentence.noun_arguments(sentence.propositions[0]) == [(0, "A0"), (4, "A1")]
    assert (sentence.file, sentence.tags[:2]) == ("a", ("PRP", "VB"))


def test_traces_count_as_leaves_but_are_not_tokens(tmp_path):
    parse = "(S (NP (-NONE- *)) (VP (VB pick) (NP (PRP it))) (. .))"
    (sentence,) = labelled(tmp_path, parse, "pick 0:1-ARG0 1:0-rel 2:1-ARG1").sentences
    assert (sentence.words, roles(sentence)) == (("pick", "it", "."), [{"V": "pick", "A1": "it"}])


@pytest.mark.parametrize(
    ("written", "role"),
    [("ARGRG1", "A1"), ("ARG-A1", "A1"), ("ARG-LOC", "AM-LOC"), ("ARGM-PPR", "AM-PRP"), ("ARG2-to", "A2")],
)
def test_fused_and_mistyped_labels_are_mended(tmp_path, written, role):
    transcript = labelled(tmp_path, PICK, f"pick 1:0-rel5:1-rel 2:1-{written}")
    assert (roles(transcript.sentences[0]), transcript.bad_lines) == (
        [{"V": "pick up", role: "the toy box"}],
        (),
    )


@pytest.mark.parametrize(
    ("label", "reason"),
    [
        ("9:0-ARG2", "outside"),
        ("0:9-ARG2", "outside"),
        ("ARG2", "malformed"),
        ("0:0-ARGX", "unknown role ARGX"),
    ],
)
def test_a_bad_label_is_listed_and_the_rest_kept(tmp_path, label, reason):
    transcript = labelled(tmp_path, PICK, f"{LABELS} {label}")
    (bad,) = transcript.bad_lines
    assert (roles(transcript.sentences[0]), bad.line) == (PICKED, 5)
    assert reason in bad.reason


def test_a_bad_parse_is_listed_and_its_speech_kept(tmp_path):
    transcript = labelled(tmp_path, PICK[:-1], LABELS)
    assert (transcript.sentences, len(transcript.text)) == ((), 1)
    assert transcript.bad_lines[0].reason == "malformed parse"


def test_a_proposition_without_a_predicate_is_not_simple(tmp_path):
    (sentence,) = labelled(tmp_path, PICK, "pick 0:1-ARG0").sentences
    assert len(sentence.propositions) == 1 and not sentence.is_simple


def test_first_release_keeps_a_parse_attached_to_the_childs_turn(tmp_path):
    turns = turn("CHI", "my|big|box", PICK, LABELS), turn("MOT", "you|pick|the|toy|box|up")
    transcript = read_one(tmp_path, "a.xml", xml(*turns))
    assert [roles(sentence) for sentence in transcript.sentences] == [PICKED]
    assert speech(transcript) == ["you pick the toy box up ."]


def test_2018_release_drops_the_child_and_keeps_be_and_prepositions(tmp_path):
    mine = "(S1 (S (NP (PRP I)) (VP (VB want) (NP (PRP it))) (. .)))"
    sits = "(S1 (S (NP (PRP it)) (VP (AUX is) (VBG sitting) (PP (IN on) (NP (PRP me)))) (. .)))"
    propositions = "be 1:0-rel", "sit 0:1-ARG1 2:0-rel 3:1-ARG2", "on-p 3:0-rel 4:1-ARGP-OBJ"
    turns = (
        turn("CHI", "I|want|it", mine, "want 1:0-rel"),
        turn("MOT", "it|is|sitting|on|me", sits, *propositions),
    )
    transcript = read_one(tmp_path, "a.xml", xml(*turns))
    verb = {"V": "sitting", "A1": "it", "A2": "on me"}
    assert [roles(s) for s in transcript.sentences] == [[{"V": "is"}, verb, {"V": "on", "ARGP-OBJ": "me"}]]
    assert [roles(s.of_verbs()) for s in transcript.sentences] == [[verb]]
    assert dict(transcript.skipped)["labelled, but not a parent"] == 1


def test_a_parse_with_no_transcript_is_heard_once(tmp_path):
    assert speech(read_one(tmp_path, "a.xml", xml(turn("MOT", "", PICK, LABELS)))) == [
        "you pick the toy box up ."
    ]


def test_blank_lines_before_the_declaration_are_harmless(tmp_path):
    assert speech(read_one(tmp_path, "a.xml", "\n\n" + XML)) == SPEECH


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (XML[:-40], r"line 8: the file is truncated"),
        (XML.replace("</w>", "</x>", 1), "line 5: malformed XML: mismatched tag"),
        ("<html></html>", "not TalkBank XML"),
    ],
    ids=["truncated", "malformed", "other"],
)
def test_broken_files_name_their_cause(tmp_path, content, message):
    with pytest.raises(LsrlError, match=message):
        read_one(tmp_path, "a.xml", content)


def test_a_special_forms_mark_in_a_parse_is_no_part_of_its_word(tmp_path):
    (sentence,) = labelled(tmp_path, PICK.replace("box", "box@c"), LABELS).sentences
    assert sentence.words[4] == "box"
