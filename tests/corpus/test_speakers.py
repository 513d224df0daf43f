"""Choosing speakers and languages, in every format."""

import json
from pathlib import Path

import pytest
from corpus_samples import PEOPLE, conllu, read_one, speech, turn, write, xml

from lsrl_ppl.cli import main
from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.errors import LsrlError

CAST = [
    ("CHI", "Target_Child", "me want juice"),
    ("MOT", "Mother", "you spilled it"),
    ("GMA", "Grandmother", "we mop floors"),
    ("SIS", "Sister", "i saw that"),
]


def chat(participants, *turns, languages="eng"):
    lines = ["@Begin", f"@Languages:\t{languages}", f"@Participants:\t{participants}", *turns, "@End"]
    return "\n".join(lines) + "\n"


def tagged(words, **comments):
    return conllu(" ".join(f"{word}/X" for word in words.split()), **comments)


FILES = {
    "a.cha": chat(", ".join(f"{c} {r}" for c, r, _ in CAST), *(f"*{c}:\t{w} ." for c, _, w in CAST)),
    "a.xml": "<CHAT><Participants>"
    + "".join(f'<participant id="{c}" role="{r}"/>' for c, r, _ in CAST)
    + "</Participants>"
    + "".join(turn(c, w.replace(" ", "|")) for c, _, w in CAST)
    + "</CHAT>",
    "a.csv": "speaker_code,speaker_role,gloss\n" + "".join(",".join(row) + "\n" for row in CAST),
    "both.conllu": "".join(tagged(w, speaker_code=c, speaker_role=r) for c, r, w in CAST),
    "who.conllu": "".join(tagged(w, speaker=c) for c, _, w in CAST),
    "role.conllu": "".join(tagged(w, participant_role=c) for c, _, w in CAST),
    "a.txt": "".join(f"{c}: {w}\n" for c, _, w in CAST),
    "starred.txt": "".join(f"*{c}:\t{w} .\n" for c, _, w in CAST),
    "a.srl": "".join(f"{c}: {w}\n" for c, _, w in CAST),
}
CHOICES = [
    (None, "MOT"),
    ("grandmother", "GMA"),
    ("gma, Mother", "MOT GMA"),
    (["SIS", "parents"], "MOT SIS"),
    ("Target child", "CHI"),
    ("chi", "CHI"),
    ("adults", "MOT GMA"),
    ("children", "CHI SIS"),
    ("OTHERS", "MOT GMA SIS"),
    ("all", "CHI MOT GMA SIS"),
]


@pytest.mark.parametrize("name", FILES)
def test_every_format_hears_the_same_speakers(tmp_path, name):
    for speakers, codes in CHOICES:
        transcript = read_one(tmp_path, name, FILES[name], speakers=speakers)
        assert speech(transcript) == [f"{words} ." for code, _, words in CAST if code in codes], speakers
        reason = "not a chosen speaker" if speakers else "not a parent"
        assert dict(transcript.skipped).get(reason, 0) == 4 - len(codes.split())


def test_an_empty_corpus_names_its_speakers_and_the_option(lsrl):
    turns = "*PAR0:\twe mop floors .", "*PAR1:\ti saw that .", "*NUR:\tyou spilled it ."
    Path("a.cha").write_text(chat("PAR0 Participant, PAR1 Participant, NUR Nurse", *turns))
    error = lsrl("corpus", "a.cha", code=1).stderr
    assert "Participant (PAR0, PAR1): 2; Nurse (NUR): 1" in error and "--speakers 'Participant'" in error
    with pytest.raises(LsrlError, match="speakers='Participant'"):
        read_corpus("a.cha")
    for options, count in (("--speakers participant", 2), ("--speakers PAR1 --speakers nurse", 2)):
        summary = json.loads(lsrl("corpus", "a.cha", *options.split(), "--json").stdout)
        assert summary["utterances"] == count
    assert summary["speakers"] == {"Participant (PAR0, PAR1)": 2, "Nurse (NUR)": 1}


@pytest.mark.parametrize(
    ("content", "speakers", "message"),
    [
        (FILES["a.txt"], "mother,granma", r"no speaker matches speakers='granma'.*Grandmother \(GMA\): 1"),
        (FILES["a.txt"], " , ", "needs a role"),
        ("you spilled it\n", "all", "no speaker is named, so speakers= would"),
    ],
)
def test_speakers_that_cannot_be_found_are_refused(tmp_path, content, speakers, message):
    with pytest.raises(LsrlError, match=message):
        read_one(tmp_path, "a.txt", content, speakers=speakers)


@pytest.mark.parametrize(
    ("code", "role"), [("NIN", "Target_Child"), ("CHI", "Child"), ("CHI", "Participant"), ("NIN", "Child")]
)
def test_the_target_child_is_found_however_marked(tmp_path, code, role):
    turns = f"@ID:\teng|Home|{code}|2;00.||||{role}|||", f"*{code}:\tme want juice .", "*MOT:\tyou see it ."
    spoken = turn(code, "me|want|juice"), turn("MOT", "you|see|it")
    files = {
        "a.cha": chat(f"{code} Nina {role}, MOT Mother", *turns),
        "a.xml": xml(*spoken).replace('"CHI"', f'"{code}"').replace("Target_Child", role),
        "a.conllu": tagged("me want juice", speaker=code, speaker_role=role)
        + tagged("you see it", who="MOT"),
    }
    for name, content in files.items():
        transcript = read_one(tmp_path, name, content, speakers="others")
        assert speech(transcript) == ["you see it ."]
        assert name == "a.conllu" or (transcript.child == "nina" and transcript.age >= 24)


def test_a_second_child_is_not_the_target(tmp_path):
    content = chat("CHI Target_Child, JOE Child", "*CHI:\tme want juice .", "*JOE:\ti saw that .")
    assert speech(read_one(tmp_path, "a.cha", content, speakers="others")) == ["i saw that ."]


def test_a_parent_s_parse_on_the_child_s_turn_is_never_the_child_s(tmp_path):
    def parse(words):
        return "(S " + " ".join(f"(NN {word})" for word in words.split()) + ")"

    content = xml(
        turn("CHI", "me|want|juice", parse("we mop floors")),
        turn("PAD", "we|mop|floors"),
        turn("MOT", "you|spilled|it", parse("you spilled it")),
    )
    for speakers, kept in ((None, ["we", "you"]), ("CHI", []), ("Mother", ["you"])):
        assert [s.words[0] for s in read_one(tmp_path, "a.xml", content, speakers=speakers).sentences] == kept


@pytest.mark.parametrize(
    "content",
    [
        "Mom: You spilled it. We mop floors.\nChild: me want juice\n",
        "Kitchen, day two\n\nmot : you spilled it\nNina: me want juice\nand more juice\nDad：we mop floors\n",
        "MOT\tyou spilled it\nCHI\tme want juice\nFAT\twe mop floors\n",
        "[MOT] you spilled it\n[CHI] me want juice\n[FAT] we mop floors\n",
        "[00:01] Mother: you spilled it\n[00:04] Speaker 2: me want juice\n[00:09] Father: we mop floors\n",
        "*MOT:\tyou spilled\n\tit [=! sighs] .\n%com:\tthe cup is\n\ton its side\n*FAT:\twe mop floors .\n",
        "MOT:\nyou spilled it\n(gets the mop out)\nMOT: we [/] we mop it\nFAT: we mop floors [laughs]\n",
        "you spilled it\nCHI: me want juice\nwe mop floors\n&-um we mop it\nwe mop the +...\nwe mop xxx\n",
        "Day two\n  Mother (sighing): you spilled it\n  Nina: me want juice\n  Father: we mop floors\n",
        "You spilled it.\nCHI: me want juice\nMOT: we mop floors\n",
    ],
    ids=range(10),
)
def test_dialogue_as_people_type_it(tmp_path, content):
    assert speech(read_one(tmp_path, "a.txt", content)) == ["you spilled it .", "we mop floors ."]


def test_a_colon_alone_makes_no_speaker(tmp_path):
    content = "Look: a red cup\nWait: I have it\nOK: we mop floors\n"
    assert speech(read_one(tmp_path, "a.txt", content))[0] == "look , a red cup ."


def test_names_that_recur_are_speakers(tmp_path):
    content = "Ana: you spilled it\nNina: me want juice\nAna: we mop floors\n"
    assert speech(read_one(tmp_path, "a.txt", content, speakers="ana")) == [
        "you spilled it .",
        "we mop floors .",
    ]


@pytest.mark.parametrize("name", ["b.train", "b.dev", "b.txt"])
def test_babylm_has_a_transcript_under_each_heading(lsrl, name):
    Path(name).write_text(
        "*MOT:\tthat was the end.\n"
        "= = = childes/CHILDES_NA/Home/Nina/020315.cha = = =\n*MOM:\tyou spilled it.\n[gets the mop out]\n"
        "= = = childes/CHILDES_NA/Brown/Adam/030025.cha = = =\n*CHI:\tme want juice.\n*DAD:\twe mop floors.\n"
        "= = = A story = = =\nThe cup was red.\n"
    )
    rest, nina, adam = read_corpus(name).transcripts
    assert (nina.name, nina.child, nina.age) == ("b-home-nina-020315", "nina", pytest.approx(27.49, abs=0.01))
    assert [speech(t) for t in (rest, nina, adam)] == [
        ["that was the end .", "the cup was red ."],
        ["you spilled it ."],
        ["we mop floors ."],
    ]
    assert json.loads(lsrl("corpus", name, "--json").stdout)["test_transcripts"] == [adam.name]


@pytest.mark.parametrize("word", ["xxx", "YYY", "&-um", "+..."])
def test_conllu_goes_through_the_filters(tmp_path, word):
    content = tagged(f"you spilled the {word}") + tagged("we mop floors")
    assert speech(read_one(tmp_path, "a.conllu", content)) == ["we mop floors ."]


@pytest.mark.parametrize(
    ("tag", "comments", "words"),
    [
        ("HYPH", {}, "my yoyo fell"),
        (":", {"text": "My yo-yo fell"}, "my yoyo fell"),
        (":", {}, "my yo , yo fell"),
    ],
)
def test_a_split_hyphen_is_no_comma_and_a_dash_is(tmp_path, tag, comments, words):
    transcript = read_one(tmp_path, "a.conllu", conllu(f"My/DT yo/X -/{tag} yo/NN fell/VBD", **comments))
    (sentence,) = transcript.sentences
    assert (speech(transcript), " ".join(sentence.words), sentence.tags[-2]) == ([f"{words} ."], words, "NN")


SPOKEN_FRENCH = {
    "a.cha": chat("MOT Mother", "*MOT:\ttu vois le chat .", languages="fra, eng"),
    "a.xml": PEOPLE.replace("Corpus", 'Lang="fra eng" Corpus') + turn("MOT", "tu|vois|le|chat") + "</CHAT>",
    "a.csv": "speaker_role,language,gloss\nMother,fra,tu vois le chat\n",
    "a.conllu": tagged("tu vois le chat", language="French"),
    "fr_home-ud-train.conllu": tagged("tu vois le chat"),
    "a.srl": "# language: fr\ntu vois le chat\n",
}


@pytest.mark.parametrize("name", SPOKEN_FRENCH)
def test_a_file_names_its_language(tmp_path, name):
    assert read_one(tmp_path, name, SPOKEN_FRENCH[name]).language == "fra"


def test_the_language_option(tmp_path, caplog):
    typed = write(tmp_path, "b.txt", "il mange du pain\n")
    assert [read_corpus(typed, language=name).transcripts[0].language for name in (None, "FR")] == [
        "eng",
        "fra",
    ]
    with pytest.raises(LsrlError, match=r"fra: 1.*language='deu' would have no effect"):
        read_one(tmp_path, "a.cha", SPOKEN_FRENCH["a.cha"], language="German")
    assert "several languages" not in caplog.text
    read_corpus(tmp_path)
    assert "several languages (fra: 1, eng: 1)" in caplog.text


@pytest.mark.parametrize("name", ["a.cha", "a.xml"])
def test_either_language_of_a_bilingual_file_can_be_heard(tmp_path, name):
    turns = "*MOT:\tveo el gato .", "*MOT:\t[- eng] we mop floors .", "*MOT:\t[- spa] quiero más pan ."
    spoken = (
        turn("MOT", "veo|el|gato"),
        turn("MOT", "we|mop|floors").replace("who=", 'xml:lang="eng" who='),
        turn("MOT", "quiero|más|pan").replace("who=", 'xml:lang="spa" who='),
    )
    content = {
        "a.cha": chat("MOT Mother", *turns, languages="spa, eng"),
        "a.xml": xml(*spoken).replace("Corpus", 'Lang="spa eng" Corpus'),
    }[name]
    assert speech(read_one(tmp_path, name, content)) == ["veo el gato .", "quiero más pan ."]
    assert speech(read_one(tmp_path, name, content, language="English")) == ["we mop floors ."]


def test_an_unknown_language_loses_no_speech(tmp_path):
    transcript = read_one(
        tmp_path, "a.cha", chat("MOT Mother", "*MOT:\twe mop floors .", languages="ourspeak")
    )
    assert (speech(transcript), [bad.line for bad in transcript.bad_lines]) == (["we mop floors ."], [2])


@pytest.mark.parametrize("option", ["--exclude", "--test"])
def test_on_windows_only_paths_are_expanded(tmp_path, monkeypatch, option):
    monkeypatch.chdir(tmp_path)
    for name in ("a1.txt", "a2.txt", "b1.txt"):
        write(tmp_path, name, "we mop floors\n")
    monkeypatch.setattr(main, "SHELL_EXPANDS", False)
    monkeypatch.setattr("sys.argv", ["lsrl", "corpus", "*1.txt", option, "a*", "c*"])
    monkeypatch.setattr("click.Group.main", lambda self, args, **settings: args)
    assert main.lsrl(prog_name="lsrl") == ["corpus", "a1.txt", "b1.txt", option, "a*", "c*"]
