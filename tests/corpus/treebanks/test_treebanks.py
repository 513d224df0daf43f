import re
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsrl_ppl.corpus.files.sources import EncodedPath
from lsrl_ppl.corpus.treebank_generated import generate_parallel
from lsrl_ppl.corpus.treebanks.alignments import align, pharaoh, read_alignments
from lsrl_ppl.corpus.treebanks.read import read_treebanks
from lsrl_ppl.corpus.treebanks.rows import MAX_TOKENS
from lsrl_ppl.corpus.treebanks.treebank import Frame
from lsrl_ppl.corpus.treebanks.write import written_roles
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.induction.induce import induce


def tabbed(text):
    rows = (line.strip() for line in text.strip().split("\n"))
    return "\n".join(row if row.startswith("#") else "\t".join(row.split()) for row in rows) + "\n\n"


CONLLU = tabbed("""
    # sent_id = a
    1 Zoë Zoë PROPN _ _ 2 nsubj _ _
    2-3 can't _ _ _ _ _ _ _ _
    2 sees see VERB _ _ 0 root _ _
    2.1 sees see VERB _ _ _ _ _ _
    3 o'clock o'clock NOUN _ _ 2 obj _ _
""")
ENGLISH = tabbed("""
    1 Zoë Zoë PROPN _ _ 2 nsubj _ _ _ A0
    2 sees see VERB _ _ 0 root _ _ see.01 _
    3 o'clock o'clock NOUN _ _ 2 obj _ _ _ A1
""")
OTHER = tabbed("""
    # sent_id a/de
    1 Zoë Zoë PROPN _ _ 2 nsubj _ _ A0
    2 sees see VERB _ _ 0 root Y see.01 _
    3 o'clock o'clock NOUN _ _ 2 dobj _ _ A1
""")
IN_MISC = tabbed("""
    1 Zoë Zoë PROPN _ _ 2 nsubj _ Roleset=-|Args=A0
    2 sees see VERB _ _ 0 root _ SpaceAfter=No|Roleset=see.01|Args=_
    3 o'clock o'clock NOUN _ _ 2 obj _ Roleset=_|Args=A1|Match=111
""")
STANDOFF = tabbed("""
    # global.columns = ID UP:PRED UP:ARGHEADS UP:ARGSPANS
    # source_sent_id = conllu handle UD_Mine/mine-ud.conllu a
    # sent_id = a
    1 _ _ _
    2-3 _ _ _
    2 see.01 A0:1|A1:3 A0:1-1|A1:3-3
    3 _ _ _
""")
MERGED = tabbed("""
    # global.columns = ID FORM LEMMA UPOS HEAD DEPREL UP:PRED UP:ARGHEADS
    1 Zoë Zoë PROPN 2 nsubj _ _
    2 sees see VERB 0 root see.01 A0:1|A1:3
    3 o'clock o'clock NOUN 2 obj _ _
""")
CONLL2009 = tabbed("""
    1 Zoë Zoë Zoë NNP NNP _ _ 2 2 SBJ SBJ _ _ A0
    2 sees see see VBZ VBZ _ _ 0 0 ROOT ROOT Y see.01 _
    3 o'clock o'clock o'clock NN NN _ _ 2 2 OBJ OBJ _ _ A1
""")
PREDICTED = tabbed("""
    1 Zoë _ Zoë _ NNP _ _ _ 2 _ SBJ _ _ A0
    2 sees _ see _ VBZ _ _ _ 0 _ ROOT Y see.01 _
    3 o'clock _ o'clock _ NN _ _ _ 2 _ OBJ _ _ A1
""")
LABELLED = [ENGLISH, OTHER, IN_MISC, MERGED, CONLL2009, PREDICTED]
FRAMES = ((Frame(1, ((0, "A0"), (2, "A1")), "see.01"),),)


def saved(folder, text, name="text.conllu", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


@pytest.mark.parametrize("text", LABELLED)
@pytest.mark.parametrize(
    "change",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n\n" + text + "\n \n",
        lambda text: text.rstrip(),
        lambda text: text.replace("\t", " \t ").replace("\n", "\t\n"),
        lambda text: unicodedata.normalize("NFD", text).replace("'", "\u2019").replace("see\t", "SEE\t"),
    ],
)
def test_each_layout_gives_the_same_tree_and_roles(tmp_path, text, change):
    (bank,) = read_treebanks(saved(tmp_path, change(text)))
    (tree,) = bank.trees
    assert (tree.lemmas, tree.heads) == (("zoë", "see", "o'clock"), (1, -1, 1))
    assert bank.frames == FRAMES


def test_plain_conllu_has_no_roles_and_no_multiword_tokens(tmp_path):
    (bank,) = read_treebanks(saved(tmp_path, CONLLU))
    assert bank.frames is None
    assert (bank.trees[0].words, bank.trees[0].lines) == (("Zoë", "sees", "o'clock"), (2, 4, 6))


def test_standoff_roles_join_their_trees_in_a_zip_with_stray_files(tmp_path):
    with zipfile.ZipFile(tmp_path / "up.zip", "w") as archive:
        archive.writestr("up/a.conllup", STANDOFF)
        archive.writestr("up/b.conllu", CONLLU)
        archive.writestr("up/copy.txt", CONLLU)
        archive.writestr("up/LICENSE", b"1\tterms \xff")
        archive.writestr("__MACOSX/up/._b.conllu", b"\0")
    (bank,) = read_treebanks(tmp_path / "up.zip")
    assert bank.frames == FRAMES
    assert len(bank.checksums) == 2


def test_standoff_roles_join_on_the_source_id_and_file(tmp_path):
    def trees(*names):
        return "".join(CONLLU.replace("sent_id = a", f"sent_id = {name}") for name in names)

    saved(tmp_path, STANDOFF.replace("# sent_id = a", "# sent_id = b"), "roles.conllup")
    saved(tmp_path, trees("a", "b", "c"), "another.conllu")
    saved(tmp_path, trees("b", "a"), "mine-ud.conllu")
    assert [bank.frames for bank in read_treebanks(tmp_path)] == [None, ((), *FRAMES)]
    second = STANDOFF.split("\n", 1)[1].replace("mine-ud.conllu a", "another.conllu a")
    saved(tmp_path, STANDOFF + second, "roles.conllup")
    assert [bank.frames for bank in read_treebanks(tmp_path)] == [(*FRAMES, (), ()), ((), *FRAMES)]


@pytest.mark.parametrize("text", [CONLLU, *LABELLED])
def test_output_is_conllu_and_reads_back_with_its_gold_roles(tmp_path, text):
    labelled = labelled_text(tmp_path, text)
    rows = [line.split("\t") for line in labelled.split("\n") if "\t" in line]
    assert {len(row) for row in rows} == {10}
    assert "global.columns" not in labelled
    assert sorted(re.findall(r"[\t|]InducedRoles=(.*)", labelled)) == ["2:R1", "2:R2"]
    (before,), (after,) = (read_treebanks(saved(tmp_path, each)) for each in (text, labelled))
    assert (after.trees[0]._replace(lines=()), after.frames) == (
        before.trees[0]._replace(lines=()),
        before.frames,
    )
    assert labelled_text(tmp_path, labelled) == labelled


def labelled_text(folder, text):
    return induce(saved(folder, text), method="keys").languages[0].labelled()[0]


def test_output_changes_only_misc_and_tidies_the_layout(tmp_path):
    text = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC\n" + tabbed("""
        # text = Kim eats, sleeps
        1 Kim Kim PROPN _ _ 2 nsubj 2:nsubj Seen=3:R9
        2-3 eats, _ _ _ _ _ _ _ _
        2 eats eat VERB _ _ 0 root 0:root InducedRoles=1:R7
        3 , , PUNCT _ _ 4 punct 4:punct _
        4 sleeps sleep VERB _ _ 2 conj 2:conj SpaceAfter=No
    """)
    right = text.replace("InducedRoles=1:R7", "_").replace("3:R9", "3:R9|InducedRoles=2:R1,4:R1")
    assert labelled_text(tmp_path, text) == right
    assert labelled_text(tmp_path, text.replace("\n", " \r\n\r\n").rstrip()) == right
    assert list(written_roles(right)) == [(0, 1, "eats", 0, "Kim", "R1"), (0, 3, "sleeps", 0, "Kim", "R1")]


def test_output_keeps_other_named_columns_and_skipped_sentences(tmp_path):
    text = tabbed("""
        # global.columns = ID FORM UPOS HEAD DEPREL MY:NOTE
        1 Kim PROPN 2 nsubj a|b
        2 eats VERB 0 root _

        1 Lost X 9 dep _
    """)
    assert labelled_text(tmp_path, text) == tabbed("""
        1 Kim _ PROPN _ _ 2 nsubj _ MY:NOTE=a,b|InducedRoles=2:R1
        2 eats _ VERB _ _ 0 root _ _

        1 Lost X 9 dep _
    """)


@pytest.mark.parametrize("text", [ENGLISH, OTHER, CONLL2009])
def test_the_role_column_of_the_first_release_is_still_read(tmp_path, text):
    cells = iter(["2:R1", "_", "2:R2"])
    old = re.sub(r"(?m)^\d.*", lambda row: f"{row[0]}\t{next(cells)}", text)
    assert read_treebanks(saved(tmp_path, old))[0].frames == FRAMES
    assert labelled_text(tmp_path, old) == labelled_text(tmp_path, text)
    assert list(written_roles(old)) == [(0, 1, "sees", 0, "Zoë", "R1"), (0, 1, "sees", 2, "o'clock", "R2")]


@pytest.mark.parametrize(
    ("old", "new", "line", "reason"),
    [
        ("2\tobj", "7\tobj", 7, "a head is not a word"),
        ("0\troot", "3\troot", 5, "cycle"),
        ("3\to'", "4\to'", 7, "not numbered"),
        ("\t_\tA1", "", 7, "columns are missing"),
        ("see.01", "_", 5, "do not match the predicates"),
    ],
)
def test_a_bad_sentence_is_skipped_and_listed(tmp_path, caplog, old, new, line, reason):
    (bank,) = read_treebanks(saved(tmp_path, ENGLISH + ENGLISH.replace(old, new) + ENGLISH))
    (bad,) = bank.bad_lines
    assert (bank.positions, bank.sentences, bad.line) == ((0, 2), 3, line)
    assert reason in bad.reason
    assert f"text.conllu, line {line}" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("Just some words.\n", "unknown format"),
        (ENGLISH.replace("\t", " "), "tabs between columns"),
        (ENGLISH + ENGLISH[:-20], "line 7: the file is cut short"),
        (STANDOFF, "also give mine-ud.conllu"),
        ("# global.columns = ID FORM\n1\ta\t_\n", "global.columns needs"),
        (ENGLISH.replace("VERB", "X"), "no verb has an argument"),
        (
            "".join(f"{n + 1}\ta\ta\tX\t_\t_\t{n}\tdep\t_\t_\n" for n in range(MAX_TOKENS + 1)),
            "limit of 2,000",
        ),
        ("1" + "\t_" * 100_000, "limit of 1,000 columns"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(LsrlError, match=f"text.conllu.*{message}"):
        induce(saved(tmp_path, text), method="keys")


def test_another_encoding_needs_the_option(tmp_path):
    path = saved(tmp_path, ENGLISH, encoding="cp1252")
    with pytest.raises(LsrlError, match="encoding="):
        read_treebanks(path)
    assert read_treebanks(EncodedPath.of(path, "cp1252"))[0].trees[0].words[0] == "Zoë"


CELLS = [
    "",
    "_",
    "0",
    "1",
    "2",
    "3",
    "-1",
    "²",
    "Y",
    "V",
    "VERB",
    "VBN",
    "#",
    "\n",
    "\n\n",
    "\t",
    "A0:9",
    "1:R1",
]
CELLS += ["conj", "xcomp", "cop", "acl", "nsubj", "VC", "COORD", "Roleset=a|Args=/", "# global.columns = ID"]


@st.composite
def damaged(draw, texts):
    rows = [line.split("\t") for line in draw(st.sampled_from(texts)).split("\n")]
    for _ in range(draw(st.integers(0, 4))):
        row = draw(st.sampled_from(rows))
        row[draw(st.integers(0, len(row) - 1))] = draw(st.sampled_from(CELLS))
    content = "\n".join(map("\t".join, rows)).encode()
    return content[: draw(st.none() | st.integers(0, len(content)))]


@given(st.binary(max_size=60) | damaged([CONLLU, STANDOFF, *LABELLED]), st.sampled_from([None, "rules"]))
def test_any_bytes_give_roles_or_our_own_error(tmp_path_factory, content, arguments):
    folder = tmp_path_factory.mktemp("bytes")
    (folder / "a.conllu").write_bytes(content)
    saved(folder, CONLLU + CONLLU.replace("= a", "= b"))
    try:
        roles = induce(folder, method="keys", arguments=arguments).languages[0]
    except LsrlError as error:
        assert "a.conllu" in str(error)
    else:
        assert len(roles.labelled()) == len(roles.language.banks)


@pytest.fixture(scope="module")
def banks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parallel")
    bad = ENGLISH.replace("0\troot", "3\troot")
    return [read_treebanks(saved(folder, text))[0] for text in (ENGLISH * 3, OTHER + bad + OTHER)]


def test_alignments_keep_their_place_past_a_skipped_sentence(tmp_path, banks):
    alignments = read_alignments(saved(tmp_path, "\ufeff\r\n0-0\r\n 2-1  0-2\r\n\r\n", "links"), *banks)
    assert alignments == [(0, (0, 0), ()), (2, (2, 1), ((0, 2), (2, 1)))]
    assert pharaoh(alignments, 3) == "\n\n0-2 2-1\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0-0\n", "1 lines of alignments for 3"),
        ("\n\n1-3\n", "line 3: 1-3 is outside"),
        ("0:0\n\n\n", "not a link"),
    ],
)
def test_bad_alignments_are_refused(tmp_path, banks, text, message):
    with pytest.raises(LsrlError, match=message):
        read_alignments(saved(tmp_path, text, "links"), *banks)


@given(st.binary(max_size=20) | st.text("012-- \n\n²", max_size=20).map(str.encode))
def test_any_bytes_give_alignments_or_our_own_error(tmp_path_factory, banks, content):
    path = tmp_path_factory.mktemp("bytes") / "links"
    path.write_bytes(content)
    try:
        alignments = read_alignments(path, *banks)
    except LsrlError as error:
        assert "links" in str(error)
    else:
        assert all(max(link) < 3 for each in alignments for link in each.links)


def test_the_aligner_finds_mostly_true_links(tmp_path):
    pytest.importorskip("thot")
    first, second, links = generate_parallel(1500).write(tmp_path)
    banks = read_treebanks([first, second])
    made, true = (
        {(each.position, link) for each in alignments for link in each.links}
        for alignments in (align(*banks), read_alignments(links, *banks))
    )
    assert len(made & true) > 0.8 * max(len(made), len(true))


@pytest.mark.parametrize("text", [CONLLU, ENGLISH, CONLL2009])
@pytest.mark.parametrize(
    ("old", "new"),
    [("\n", "\n\n"), ("\n\n", "\n"), ("\n3\t", "\n# a note\n3\t")],
    ids=["double spaced", "no blank lines", "comment among rows"],
)
def test_a_sentence_ends_where_its_count_does(tmp_path, text, old, new):
    changed = (text * 3).replace(old, new)
    (clean,), (bank,) = (read_treebanks(saved(tmp_path, each)) for each in (text * 3, changed))
    assert [tree._replace(lines=()) for tree in bank.trees] == [t._replace(lines=()) for t in clean.trees]
    lines = changed.split("\n")
    for tree in bank.trees:
        assert tuple(lines[line - 1].split("\t")[1] for line in tree.lines) == tree.words


def test_a_sentence_without_its_first_row_spoils_no_other(tmp_path):
    (bank,) = read_treebanks(saved(tmp_path, ENGLISH + ENGLISH.split("\n", 1)[1] + ENGLISH))
    assert (bank.positions, bank.sentences) == ((0, 2), 3)


def _row(text, number):
    return next(line for line in text.splitlines(keepends=True) if line.startswith(f"{number}\t"))


@pytest.mark.parametrize("text", [CONLLU, ENGLISH, CONLL2009])
@pytest.mark.parametrize(
    "slip",
    [
        lambda text: "junk\n" + text,
        lambda text: "# a note\njunk\n" + text,
        lambda text: text.replace(_row(text, 1), _row(text, 1) * 2),
        lambda text: text.replace(_row(text, 3), _row(text, 1) + _row(text, 3)),
        lambda text: text[:-1] + _row(text, 1) + "\n",
        lambda text: text.replace("\n2\t", "\n1\t"),
        lambda text: text.replace("\n3\t", "\n# a note\n7\t"),
    ],
    ids=["junk", "junk among comments", "row 1 twice", "row 1 later", "row 1 last", "2 as 1", "3 as 7"],
)
def test_a_slip_within_a_sentence_shifts_no_position(tmp_path, text, slip):
    (bank,) = read_treebanks(saved(tmp_path, text + slip(text) + text))
    assert (bank.positions, bank.sentences) == ((0, 2), 3)


def test_sentences_are_told_apart_where_a_blank_line_is_lost(tmp_path):
    other, alone = ENGLISH.replace("Zoë", "Kim"), tabbed("1 Yes yes INTJ _ _ 0 root _ _")
    twice = _row(ENGLISH, 1) + ENGLISH
    for text, positions in [
        (ENGLISH + ENGLISH[:-1] + other + CONLLU[:-1] + CONLLU, (0, 1, 2, 3, 4)),
        ((ENGLISH + alone + alone + twice + other).replace("\n\n", "\n"), (0, 1, 2, 4)),
    ]:
        (bank,) = read_treebanks(saved(tmp_path, text))
        assert (bank.positions, bank.sentences) == (positions, 5)
