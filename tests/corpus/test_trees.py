"""Trees from dependency tiers and treebanks, and the scenes that they give."""

from dataclasses import replace

import pytest
from corpus_samples import PEOPLE, read_one, roles, write
from hypothesis import given
from hypothesis import strategies as st
from parsed_samples import NAMES, THINGS, chat, treebank

from lsrl_ppl.corpus.lists.own_lists import OwnLists
from lsrl_ppl.corpus.packed import Parses, Tiers
from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.corpus.summary import summarise
from lsrl_ppl.corpus.treebanks import grasp
from lsrl_ppl.corpus.treebanks.relations import is_known
from lsrl_ppl.corpus.treebanks.treebank import ROOT
from lsrl_ppl.corpus.trees import trees_of, unaligned_in
from lsrl_ppl.corpus.wordlists import function_words
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.fitted.run.annotation import Annotator
from lsrl_ppl.models.learner.trees import grammatical_role


def scenes(transcript, all_predicates=False, tree_role=grammatical_role):
    return [roles(sentence) for sentence in Annotator(tree_role, all_predicates).sentences([transcript])]


def shape(tree):
    return tree._replace(lines=(), name="")


# The speech, its tiers in the older style and in UD's, and its scene.
BOTH_STYLES = {
    "clitic": (
        "you don't want soup .",
        ("pro:per|you mod|do~neg|not v|want n|soup .", "4|SUBJ 4|AUX 2|NEG 0|ROOT 4|OBJ 4|PUNCT"),
        ("pron|you aux|do~part|not verb|want-Inf noun|soup .", "4|NSUBJ 4|AUX 4|ADVMOD 4|ROOT 4|OBJ 4|PUNCT"),
        [{"V": "want", "subject": "you", "negation": "n't", "object": "soup"}],
    ),
    "passive": (
        "it was eaten by Rex .",
        (
            "pro:per|it aux|be&PAST&13S part|eat&PASTP prep|by n:prop|Rex .",
            "3|SUBJ 3|AUX 0|ROOT 3|JCT 4|POBJ 3|PUNCT",
        ),
        (
            "pron|it aux|be-Fin-Past verb|eat-Part-Past adp|by propn|Rex .",
            "3|NSUBJ-PASS 3|AUX-PASS 5|ROOT 5|CASE 3|OBL-AGENT 3|PUNCT",
        ),
        [{"V": "eaten", "object": "it", "subject": "by rex"}],
    ),
    "preposition": (
        "put it on the shelf .",
        ("v|put&ZERO pro:per|it prep|on det:art|the n|shelf .", "0|ROOT 1|OBJ 1|JCT 5|DET 3|POBJ 1|PUNCT"),
        ("verb|put pron|it adp|on det|the noun|shelf .", "0|ROOT 1|OBJ 5|CASE 5|DET 1|OBL 1|PUNCT"),
        [{"V": "put", "object": "it", "oblique": "on the shelf"}],
    ),
    "coordination": (
        "we sing and dance .",
        ("pro:sub|we v|sing coord|and v|dance .", "2|SUBJ 0|ROOT 2|CONJ 3|COORD 2|PUNCT"),
        ("pron|we verb|sing cconj|and verb|dance .", "2|NSUBJ 0|ROOT 4|CC 2|CONJ 2|PUNCT"),
        [{"V": "sing", "subject": "we"}, {"V": "dance", "subject": "we"}],
    ),
    "double object": (
        "give Rex a bone .",
        ("v|give n:prop|Rex det:art|a n|bone .", "0|ROOT 1|OBJ 4|DET 1|OBJ2 1|PUNCT"),
        ("verb|give propn|Rex det|a noun|bone .", "0|ROOT 1|IOBJ 4|DET 1|OBJ 1|PUNCT"),
        [{"V": "give", "indirect": "rex", "object": "a bone"}],
    ),
    "control": (
        "I want to swim .",
        ("pro:sub|I v|want inf|to v|swim .", "2|SUBJ 0|ROOT 4|INF 2|COMP 2|PUNCT"),
        ("pron|I verb|want part|to verb|swim .", "2|NSUBJ 0|ROOT 4|MARK 2|XCOMP 2|PUNCT"),
        [{"V": "want", "subject": "i", "clause": "to swim"}, {"V": "swim", "subject": "i"}],
    ),
    "small clause": (
        "let him swim .",
        ("v|let pro:obj|him v|swim .", "0|ROOT 3|SUBJ 1|COMP 1|PUNCT"),
        ("verb|let pron|he verb|swim .", "0|ROOT 1|OBJ 1|XCOMP 1|PUNCT"),
        [{"V": "let", "object": "him", "clause": "swim"}, {"V": "swim", "subject": "him"}],
    ),
    "finite clause": (
        "I think dogs swim .",
        ("pro:sub|I v|think n|dog-PL v|swim .", "2|SUBJ 0|ROOT 4|SUBJ 2|COMP 2|PUNCT"),
        ("pron|I verb|think noun|dog verb|swim .", "2|NSUBJ 0|ROOT 4|NSUBJ 2|CCOMP 2|PUNCT"),
        [{"V": "think", "subject": "i", "clause": "dogs swim"}, {"V": "swim", "subject": "dogs"}],
    ),
    "question parsed as a statement": (
        "what did you hide ?",
        ("pro:int|what v|do&PAST pro:per|you v|hide ?", "2|LINK 0|ROOT 2|OBJ 2|XCOMP 2|PUNCT"),
        ("pron|what aux|do pron|you verb|hide ?", "4|OBJ 4|AUX 4|NSUBJ 0|ROOT 4|PUNCT"),
        [{"V": "hide", "object": "what", "subject": "you"}],
    ),
    "comma with a piece": (
        "Nina , eat it .",
        ("n:prop|Nina cm|cm v|eat pro:per|it .", "3|VOC 1|LP 0|ROOT 3|OBJ 3|PUNCT"),
        ("propn|Nina cm|cm verb|eat pron|it .", "3|VOCATIVE 1|LP 0|ROOT 3|OBJ 3|PUNCT"),
        [{"V": "eat", "object": "it"}],
    ),
    "comma without one": (
        "Nina , eat it .",
        ("n:prop|Nina v|eat pro:per|it .", "2|VOC 0|ROOT 2|OBJ 2|PUNCT"),
        ("propn|Nina verb|eat pron|it .", "2|VOCATIVE 0|ROOT 2|OBJ"),
        [{"V": "eat", "object": "it"}],
    ),
    "omitted word": (
        "0you want more soup ?",
        ("0pro|you v|want qn|more n|soup ?", "2|SUBJ 0|ROOT 4|QUANT 2|OBJ 2|PUNCT"),
        ("verb|want adj|more noun|soup ?", "0|ROOT 3|AMOD 1|OBJ 1|PUNCT"),
        [{"V": "want", "object": "more soup"}],
    ),
    "copula": (
        "the soup is hot .",
        ("det:art|the n|soup cop|be&3S adj|hot .", "2|DET 3|SUBJ 0|ROOT 3|PRED 3|PUNCT"),
        ("det|the noun|soup aux|be-Fin adj|hot .", "2|DET 4|NSUBJ 4|COP 4|ROOT 4|PUNCT"),
        [],
    ),
}


@pytest.mark.parametrize("style", [1, 2], ids=["older", "ud"])
@pytest.mark.parametrize("case", BOTH_STYLES)
def test_both_styles_give_the_scene(case, style, tmp_path):
    example = BOTH_STYLES[case]
    assert scenes(read_one(tmp_path, "a.cha", chat((example[0], *example[style])))) == [example[3]]


@pytest.mark.parametrize("style", [1, 2], ids=["older", "ud"])
def test_all_predicates_adds_be_and_prepositions(style, tmp_path):
    text = chat(*((BOTH_STYLES[case][0], *BOTH_STYLES[case][style]) for case in ("copula", "preposition")))
    be, (_, on) = scenes(read_one(tmp_path, "a.cha", text), all_predicates=True)
    assert be == [{"V": "is", "subject": "the soup", "object": "hot"}]
    assert on == {"V": "on", "ARGP-GOV": "put", "ARGP-OBJ": "the shelf"}


@pytest.mark.parametrize(
    ("main", "mor", "gra", "scene"),
    [
        ("Ana quiere abrirla .", "n:prop|Ana v|quere-3S&PRES inf|abri-INF~pro:clit|3S .",
         "2|SUBJ 0|ROOT 2|COMP 3|OBJ 2|PUNCT",
         [{"V": "quiere", "subject": "ana", "clause": "abrirla"}, {"V": "abrirla", "subject": "ana"}]),
        ("Ana loabre ya .", "n:prop|Ana pro:obj|lo$v|abri-3S&PRES=open adv|ya .",
         "3|SUBJ 3|OBJ 0|ROOT 3|JCT 3|PUNCT",
         [{"V": "loabre", "subject": "ana", "adverb": "ya"}]),
        ("ah te llama .", "co|ah pro:obj|te v|llama-3S&PRES .", "3|SUBJ 3|SUBJ 0|ROOT 3|PUNCT",
         [{"V": "llama", "object": "te"}]),
        ("qué comes hoy ?", "pro:int|qué v|come-2S&PRES adv|hoy ?", "2|SUBJ 0|ROOT 2|JCT 2|PUNCT",
         [{"V": "comes", "object": "qué", "adverb": "hoy"}]),
        ("peina a la niña .", "v|peina-3S&PRES prepart|a det:art|el&f n|niña .",
         "0|ROOT 1|OBJ 4|DET 2|OBJ 1|PUNCT",
         [{"V": "peina", "object": "a la niña"}]),
    ],
)  # fmt: skip
def test_spanish_clitics_markers_and_parser_slips(main, mor, gra, scene, tmp_path):
    assert scenes(read_one(tmp_path, "a.cha", chat((main, mor, gra), language="spa"))) == [scene]


def test_tiers_may_run_over_lines_and_xml_gives_the_same_tree(tmp_path):
    main, (mor, gra), *_ = BOTH_STYLES["clitic"]
    text = chat((main, mor, gra))

    def piece(category, stem, link):
        pos = "".join(f"<{tag}>{name}</{tag}>" for tag, name in zip("cs", category.split(":"), strict=False))
        gra = '<gra index="{}" head="{}" relation="{}"/>'.format(*link.split("|"))
        return f"<mw><pos>{pos}</pos><stem>{stem}</stem></mw>{gra}"

    post = f"<mor-post>{piece('neg', 'not', '3|2|NEG')}</mor-post>"
    words = {
        "you": piece("pro:per", "you", "1|4|SUBJ"),
        "don't": piece("mod", "do", "2|4|AUX") + post,
        "want": piece("v", "want", "4|0|ROOT"),
        "soup": piece("n", "soup", "5|4|OBJ"),
    }
    said = "".join(f'<w>{word}<mor type="mor">{inner}</mor></w>' for word, inner in words.items())
    end = '<t type="p"><mor type="mor"><mt type="p"/><gra index="6" head="4" relation="PUNCT"/></mor></t>'
    files = {
        "a.cha": text,
        "b.cha": text.replace(" v|want", "\n\tv|want").replace(" 3|2", "\n\t3|2"),
        "c.xml": f'{PEOPLE}<u who="MOT">{said}{end}</u></CHAT>',
    }
    (tree,) = {shape(trees_of(read_one(tmp_path, *file)).parsed[0].tree) for file in files.items()}
    assert (tree.words, tree.heads) == (("you", "do", "n't", "want", "soup", "."), (3, 3, 3, ROOT, 3, 3))


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (" n|soup", "", "%mor does not have an item for each word"),
        ("5|4|OBJ 6|4|PUNCT", "", "%gra does not number the morphemes of %mor"),
        ("5|4|OBJ", "5|OBJ", "%gra has an item that is not NUMBER|HEAD|RELATION"),
    ],
)
def test_faulty_tiers_are_counted_with_file_and_line(old, new, reason, tmp_path):
    cases = [(BOTH_STYLES[case][0], *BOTH_STYLES[case][1]) for case in ("control", "clitic")]
    transcript = read_one(tmp_path, "a.cha", chat(*cases).replace(old, new))
    found, annotator = trees_of(transcript), Annotator(grammatical_role, False)
    assert [(bad.path, bad.line, bad.reason) for bad in found.unaligned] == [
        (str(tmp_path / "a.cha"), 9, reason)
    ]
    assert len(found.parsed) == 1 and tuple(unaligned_in(transcript)) == found.unaligned
    assert summarise(tmp_path / "a.cha").problems == found.unaligned  # from the cache
    assert len(annotator.sentences([transcript])) == 1 and annotator.skipped == {f"no tree: {reason}": 1}


def test_tiers_reach_their_turn_past_headers_and_run_on_lines(tmp_path):
    plain = chat((BOTH_STYLES["clitic"][0], *BOTH_STYLES["clitic"][1]))
    untidy = plain.replace("%mor:", "%com:\tsays: no\n\tmore\n  %MOR :").replace(
        "%gra:", "@G:\tlunch\n%gra:\n"
    )
    first, second = (read_one(tmp_path, "a.cha", text) for text in (plain, untidy))
    assert len(first.parses) == 1 and list(second.parses) == list(first.parses) and not second.bad_lines


ITEMS = [
    "n|cat",
    "v|do",
    "v|go-3S",
    "cop|be",
    "mod|can",
    "prep|to",
    "coord|and",
    "pro:int|what",
    "part|go-PRESP",
]
ITEMS += ["pro:obj|me", "co|oh", "neg|not", "verb|go"]
LINKS = st.tuples(st.integers(0, 8), st.sampled_from([name.upper() for name in grasp._RELATIONS]))


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    return read_one(tmp_path_factory.mktemp("blank"), "a.txt", "you want more soup")


@given(
    st.lists(st.lists(st.tuples(st.sampled_from(ITEMS[:-1]), LINKS), min_size=1, max_size=7), min_size=20),
    st.booleans(),
)
def test_any_heads_and_relations_give_one_ud_tree(blank, utterances, ud):
    entries = [
        Tiers(
            line,
            "word " * len(own) + ".",
            " ".join([ITEMS[-1]] * ud + [item for item, _ in own[ud:]]),
            " ".join(f"{at}|{head}|{relation}" for at, (_, (head, relation)) in enumerate(own, 1)),
        )
        for line, own in enumerate(utterances)
    ]
    transcript = replace(blank, parses=Parses.of(entries))
    for tree, _ in trees_of(transcript).parsed:
        reached = [token for token, head in enumerate(tree.heads) if head == ROOT]
        assert [tree.relations[token] for token in reached] == ["root"]
        for token in reached:
            reached += tree.children[token]
        assert len(reached) == len(tree.words) and all(map(is_known, tree.relations))
    assert len(scenes(transcript, all_predicates=True)) == len(entries)


ROWS = [
    "1 Rex Rex PROPN NNP _ 2 nsubj _ _",
    "2 wants want VERB VBZ _ 0 root _ _",
    "3 a a DET DT _ 4 det _ _",
    "4 bone bone NOUN NN _ 2 obj _ _",
    "5 . . PUNCT . _ 2 punct _ _",
]
COLUMNS = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
STANDOFF = ["_ _", "want.01 A0:1|A1:4", "_ _", "_ _", "_ _"]


def table(rows, columns=""):
    header = [f"# global.columns = {columns}"] * bool(columns)
    return "\n".join([*header, "# sent_id = 1", *("\t".join(row.split()) for row in rows), "", ""])


def joined(*columns):
    return map(" ".join, zip(*columns, strict=True))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.conllu", table(joined(ROWS, ["_ ARG0", "want.01 V", "_ _", "_ ARG1", "_ _"]))),
        ("a.conllup", table(joined(ROWS, STANDOFF), f"{COLUMNS} UP:PRED UP:ARGHEADS")),
        (
            "a.conllu",
            table(
                joined([" ".join(row.split()[at] for at in (0, 3, 1, 2, 7, 6)) for row in ROWS], STANDOFF),
                "ID UPOS FORM LEMMA DEPREL HEAD UP:PRED UP:ARGHEADS",
            ),
        ),
    ],
)
def test_a_treebank_gives_its_propbank_roles(name, text, tmp_path):
    transcript = read_one(tmp_path, name, text)
    assert scenes(transcript, tree_role=None) == [[{"V": "wants", "A0": "rex", "A1": "a bone"}]]
    assert scenes(transcript) == [[{"V": "wants", "subject": "rex", "object": "a bone"}]]


def test_standoff_roles_are_refused_by_name(lsrl, tmp_path):
    treebank(tmp_path / "bank", files=2, size=20)
    roles_file = table(joined("12345", STANDOFF), "ID UP:PRED UP:ARGHEADS")
    with pytest.raises(LsrlError, match="up.conllup: stand-off roles"):
        read_corpus(write(tmp_path / "bank", "up.conllup", roles_file))
    assert "up.conllup: stand-off roles are read by" in lsrl("train", "bank", "--out", "run", code=1).output


def test_other_languages_get_word_lists_from_their_tags(tmp_path, caplog):
    own = OwnLists(read_corpus(treebank(tmp_path / "bank", files=2)).transcripts)
    assert own.function_words() == {"ko", "nu", "ve"} and own.seed_nouns() == {*NAMES, *THINGS}
    assert "replaces them):\n  ko nu ve" in caplog.text
    assert own.seed_nouns(write(tmp_path, "mine.txt", "Dana\n")) == {"dana"}
    english = read_one(tmp_path, "a.cha", chat(*((case[0], *case[1]) for case in BOTH_STYLES.values())))
    assert OwnLists([english]).function_words() == function_words()


@pytest.mark.parametrize(
    "folder", ["parsed/hebrew-hagar", "parsed/spanish", "parsed/english-ud", "childes/Post"]
)
def test_real_tiers_align(folder, data):
    transcripts = read_corpus(data / folder).transcripts
    total = sum(len(transcript.parses) for transcript in transcripts)
    assert total >= sum(len(transcript.text) for transcript in transcripts) * 0.99
    assert sum(len(unaligned_in(transcript)) for transcript in transcripts) <= total / 100


def test_real_chat_and_xml_give_the_same_trees(data):
    def trees(folder):
        transcripts = read_corpus(sorted((data / folder).glob("*0[147].*"))).transcripts
        return sorted(shape(tree) for transcript in transcripts for tree, _ in trees_of(transcript).parsed)

    assert trees("childes/Post") == trees("other/Post-xml") != []


def test_real_propbank_roles_survive_retokenising(data):
    transcripts = read_corpus(data / "induction/en_ewt_pb/dev.conllu").transcripts
    sentences = Annotator(None, False).sentences(transcripts)
    arguments = [(a, p) for sentence in sentences for p in sentence.propositions for a in p.arguments]
    assert sum(a.role in ("A0", "A1") for a, _ in arguments) > 3000
    assert all(a.head in a.tokens for a, _ in arguments)
