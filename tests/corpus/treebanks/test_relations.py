import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsrl_ppl.corpus.treebanks import clearnlp
from lsrl_ppl.corpus.treebanks.read import read_treebanks
from lsrl_ppl.corpus.treebanks.treebank import ROOT
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.experiments.induction.induce import induce

UPOS = {"R": "ADV", "N": "NOUN", "P": "PRON", "V": "VERB", "I": "ADP", "T": "PART", "J": "ADJ", "E": "PRON"}
# Words with their tags, then their heads and relations as spaCy gives them and as UD does.
TREES = [
    ("Kim/NN sent/VBD Jo/NN tea/NN", "2:nsubj 0:ROOT 2:dative 2:dobj", "2:nsubj 0:root 2:iobj 2:obj"),
    ("send/VB it/PRP to/IN Jo/NN", "0:ROOT 1:dobj 1:dative 3:pobj", "0:root 1:obj 4:case 1:obl"),
    (
        "tea/NN was/VBD sent/VBN by/IN Kim/NN",
        "3:nsubjpass 3:auxpass 0:ROOT 3:agent 4:pobj",
        "3:nsubj:pass 3:aux:pass 0:root 5:case 3:obl:agent",
    ),
    (
        "climb/VB out/IN of/IN tubs/NNS of/IN foam/NN",
        "0:ROOT 1:prep 2:prep 3:pobj 4:prep 5:pobj",
        "0:root 4:case 4:case 1:obl 6:case 4:nmod",
    ),
    ("stop/VB because/IN of/IN snow/NN", "0:ROOT 1:prep 2:pcomp 2:pobj", "0:root 4:case 4:case 1:obl"),
    ("come/VB from/IN behind/IN it/PRP", "0:ROOT 1:prep 2:prep 3:pobj", "0:root 4:case 4:case 1:obl"),
    ("hide/VB in/IN there/RB", "0:ROOT 1:prep 2:pcomp", "0:root 3:case 1:obl"),
    ("win/VB by/IN running/VBG", "0:ROOT 1:prep 2:pcomp", "0:root 3:mark 1:advcl"),
    (
        "Kim/NN is/VBZ glad/JJ to/TO help/VB",
        "2:nsubj 0:ROOT 2:acomp 5:aux 3:xcomp",
        "3:nsubj 3:cop 0:root 5:mark 3:xcomp",
    ),
    (
        "say/VB Jo/NN is/VBZ at/IN home/NN",
        "0:ROOT 3:nsubj 1:ccomp 3:prep 4:pobj",
        "0:root 5:nsubj 5:cop 5:case 1:ccomp",
    ),
    ("there/EX is/VBZ tea/NN", "2:expl 0:ROOT 2:attr", "2:expl 0:root 2:nsubj"),
    (
        "Jo/NN became/VBD king/NN today/NN",
        "2:nsubj 0:ROOT 2:attr 2:npadvmod",
        "2:nsubj 0:root 2:xcomp 2:obl:npmod",
    ),
    ("let/VB Jo/NN sing/VB", "0:ROOT 3:nsubj 1:ccomp", "0:root 1:obj 1:xcomp"),
    ("beds/NNS Jo/NN sleeps/VBZ in/IN", "0:ROOT 3:nsubj 1:relcl 3:prep", "0:root 3:nsubj 1:acl:relcl 3:obl"),
]


def sentence(words, arcs):
    rows = []
    for number, (item, arc) in enumerate(zip(words.split(), arcs.split(), strict=True), 1):
        word, tag = item.split("/")
        lemma, upos = ("be", "AUX") if word in ("is", "was") else (word, UPOS[tag[0]])
        rows.append("\t".join([str(number), word, lemma, upos, tag, "_", *arc.split(":", 1), "_", "_"]))
    return "\n".join(rows) + "\n\n"


def saved(folder, text):
    (folder / "text.conllu").write_text(text)
    return folder / "text.conllu"


def test_spacys_trees_give_the_trees_and_roles_of_ud(tmp_path):
    spacy, ud = (
        induce(saved(tmp_path, "".join(sentence(each[0], each[side]) for each in TREES))) for side in (1, 2)
    )
    assert spacy.languages[0].language.banks[0].trees == ud.languages[0].language.banks[0].trees
    assert spacy.labels().equals(ud.labels())
    assert "\t3\tpobj\t_\tInducedRoles=1:R" in spacy.languages[0].labelled()[0]


def test_a_gold_role_on_a_preposition_moves_to_its_noun(tmp_path):
    rows = sentence(*TREES[1][:2]).split("\n")
    gold = ("send.01\tV", "_\tA1", "_\tA2", "_\t_")
    (bank,) = read_treebanks(
        saved(tmp_path, "".join(map("{}\t{}\n".format, rows[: len(gold)], gold, strict=True)))
    )
    assert bank.frames[0][0].roles == ((0, "V"), (1, "A1"), (3, "A2"))


@pytest.mark.parametrize(
    ("arcs", "named"),
    [
        ("2:sb 0:ROOT 2:da 2:oa", "'sb', 'da', 'oa'"),
        ("2:subj 0:root 2:comp:obl 2:comp:obj", "'subj', 'comp:obl', 'comp:obj'"),
        ("2:nsubj 0:ROOT 2:adpmod 2:dobj", "'adpmod'"),
    ],
)
def test_another_scheme_is_refused_by_name(tmp_path, arcs, named):
    text = sentence(*TREES[0][::2]) + sentence(TREES[0][0], arcs)
    with pytest.raises(
        LsrlError, match=f"text.conllu, line [68]: unknown relations in 1 of 2 sentences: {named};"
    ):
        induce(saved(tmp_path, text))


def test_a_rare_unknown_relation_costs_only_its_sentence(tmp_path):
    good = sentence(*TREES[0][::2])
    (bank,) = read_treebanks(saved(tmp_path, good.replace("iobj", "iobk") + good * 99))
    assert (bank.sentences, bank.positions) == (100, tuple(range(1, 100)))
    assert [(bad.line, bad.reason) for bad in bank.bad_lines] == [(3, "unknown relation 'iobk'")]


WORDS = st.sampled_from(["is/VBZ", "be/VB", "to/TO", "in/IN", "tea/NN", "go/VB"])
RELATIONS = st.sampled_from(["prep", "pobj", "pcomp", "attr", "acomp", "ccomp", "nsubj", "dative", "expl"])


@given(st.lists(st.tuples(WORDS, st.integers(0, 9), RELATIONS), min_size=1, max_size=9))
def test_any_tree_stays_a_tree_and_keeps_no_relation_that_ud_lacks(tmp_path_factory, tokens):
    arcs = (f"{min(head, index)}:{relation}" for index, (_, head, relation) in enumerate(tokens))
    text = sentence(" ".join(word for word, _, _ in tokens), " ".join(arcs))
    (tree,) = read_treebanks(saved(tmp_path_factory.mktemp("tree"), text))[0].trees
    reached = [token for token, head in enumerate(tree.heads) if head == ROOT]
    for token in reached:
        reached += tree.children[token]
    assert sorted(reached) == list(range(len(tokens)))
    assert clearnlp.RELATIONS.keys().isdisjoint(tree.relations)
