import pytest
from corpus_samples import CHAT, HEAD, SPEECH, SRL_CHAT, read_one, roles, speech

from lsrl_ppl.corpus.readers.collector import DISFLUENT, FOREIGN, TOO_SHORT, UNFINISHED, UNINTELLIGIBLE
from lsrl_ppl.errors import LsrlError


def hear(folder, tier):
    return read_one(folder, "a.cha", f"{HEAD}*MOT:\tthis is fine .\n*MOT:\t{tier}\n@End\n")


@pytest.mark.parametrize(
    ("tier", "words"),
    [
        ("dat [: that] is dat one .", "that is dat one ."),
        ("<wha da> [: what do] you see ?", "what do you see ?"),
        ("it goed [: went] [* m] up there .", "it went up there ."),
        ("a tree [:: three] is here .", "a tree is here ."),
        ("(be)cause it's bi:g an(d) ba^nana .", "because it 's big and banana ."),
        ("the ice+cream for Big_Bird .", "the icecream for bigbird ."),
        ("b@l says woof@o and hola@s:spa !", "b says woof and hola !"),
        ("he 0is going 0 home &=laughs .", "he going home ."),
        ("well (.) it (1.5) fell # down (...) .", "well it fell down ."),
        ("Nina ‡ come here „ okay ?", "nina , come here , okay ?"),
        ("+< <put it> [>] down [!] [=! shouts] [= the cup] . [+ imit]", "put it down ."),
        ('+" “go” [?] to ⌈the bed⌉ +"/.', "go to the bed ."),
        ("no [x 3] more <you know> [e] milk +!?", "no more milk ?"),
        ('look at it . \x15%snd:"a"_10_20\x15', "look at it ."),
        ("mira el niño, qué?", "mira el niño , qué ?"),
        ("there is no terminator", "there is no terminator ."),
        ("it is &*CHI:yeah a dog .", "it is a dog ."),
    ],
)
def test_markup_is_resolved(tmp_path, tier, words):
    assert speech(hear(tmp_path, tier))[1:] == [words]


@pytest.mark.parametrize(
    ("tier", "reason"),
    [
        *((f"<I want> [{code}] I want it .", DISFLUENT) for code in ["/", "//", "///", "/-", "/?"]),
        *((f"I want {word} the ball .", DISFLUENT) for word in ["&uh", "&-um", "&+ba", "&~gaga", "↫b-b↫big"]),
        *((f"I want {word} now .", UNINTELLIGIBLE) for word in ["xxx", "yyy", "www", "xx", "⌈XXX⌉"]),
        *((f"I want the{end}", UNFINISHED) for end in [" +...", " +..?", " +/.", " +//.", " +//?", "+..."]),
        ("<I [/] I> [: we] want it .", DISFLUENT),
        ("[- spa] mira el perro .", FOREIGN),
        ("don't go , .", TOO_SHORT),
        ("0 .", TOO_SHORT),
    ],
)
def test_filters(tmp_path, tier, reason):
    transcript = hear(tmp_path, tier)
    assert (len(transcript.text), transcript.skipped, transcript.bad_lines) == (1, ((reason, 1),), ())


def test_speakers_are_chosen_by_role_not_by_code(tmp_path):
    swapped = CHAT.replace("MOT Mother", "MOT Grandmother")
    assert speech(read_one(tmp_path, "a.cha", swapped)) == [SPEECH[1]]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("*MOT:\tlook <at the dog .", "unbalanced brackets"),
        ("*MOT:\tlook at [: the dog .", "unbalanced brackets"),
        ("*BOB:\tlook at the dog .", "speaker missing from @Participants"),
        ("MOT:\tlook at the dog .", "line that belongs to no tier"),
    ],
)
def test_one_bad_utterance_is_listed_with_its_line(tmp_path, line, reason):
    transcript = read_one(tmp_path, "a.cha", CHAT.replace("@End", f"{line}\n@End"))
    assert speech(transcript) == SPEECH
    assert [(p.path, p.line, p.reason) for p in transcript.bad_lines] == [(transcript.path, 12, reason)]
    assert dict(transcript.skipped)[reason] == 1


def test_a_truncated_file_is_an_error(tmp_path):
    with pytest.raises(LsrlError, match=r"a\.cha, line 11: .*truncated"):
        read_one(tmp_path, "a.cha", CHAT[:-12])


@pytest.mark.parametrize(("age", "months"), [("3;", 36), ("2;3.", 27), ("0;9.30", 9.986), ("", None)])
def test_ages(tmp_path, age, months):
    assert read_one(tmp_path, "a.cha", CHAT.replace("2;03.15", age)).age == pytest.approx(months, abs=1e-3)


def test_role_columns_with_spans_continuations_and_two_verbs(tmp_path):
    rows = ["try try (V*) *", "to - (A1* *", "pick pick * (V*)", "it - * (A1*)", "up - *) (C-V*)", ". - * *"]
    tiers = "".join(f"%srl:\t{row}\n" for row in rows)
    parse = "%parse:\t(S (VB try) (TO to) (VB pick) (PRP it) (RP up) (. .))\n"
    (sentence,) = read_one(
        tmp_path, "a.srl.cha", f"{HEAD}*MOT:\ttry to pick it up .\n{parse}{tiers}@End"
    ).sentences
    assert roles(sentence) == [{"V": "try", "A1": "to pick it up"}, {"V": "pick up", "A1": "it"}]
    assert [proposition.lemma for proposition in sentence.propositions] == ["try", "pick"]


@pytest.mark.parametrize(
    ("good", "bad", "reason"),
    [("(A1*)", "(A1*", "malformed %srl column"), ("%srl:\tto - *\n", "", "do not match their parse")],
)
def test_a_bad_column_loses_only_its_labels(tmp_path, good, bad, reason):
    transcript = read_one(tmp_path, "a.srl.cha", SRL_CHAT.replace(good, bad))
    assert (speech(transcript), transcript.sentences) == (SPEECH, ())
    assert reason in transcript.bad_lines[0].reason
