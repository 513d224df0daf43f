import numpy as np
import pytest

from lsrl_ppl.corpus.treebanks.read import read_treebanks
from lsrl_ppl.fitted.roles.language import prepare
from lsrl_ppl.fitted.roles.options import Options
from lsrl_ppl.metrics.induction import MISSING, compare, measures, tallies
from lsrl_ppl.models.induction.conll2009 import identify


def ud(number, word, tag, head, relation, features="_"):
    fine = "MD" if word == "will" else "_"
    return [number, word, word, tag, fine, features, head, relation, "_", "_"]


def conll2009(number, word, tag, head, relation):
    return [number, word, word, word, tag, tag, "_", "_", head, head, relation, relation, "_", "_"]


def keys(folder, layout, sentence, kind="normalised"):
    """The keys that the rules give to the last verb's arguments, from `word/tag/head/relation` tokens."""
    rows = [layout(str(number), *token.split("/")) for number, token in enumerate(sentence.split(), 1)]
    (folder / "a.conll").write_text("".join("\t".join(row) + "\n" for row in rows))
    language = prepare(read_treebanks(folder), Options(keys=kind))
    data, last = language.data, language.occurrences[-1]
    return {
        argument.tree.words[argument.token]: str(data.keys[data.slot_key[slot]])
        for argument, slot in zip(language.arguments[last.start :], data.slot[last.start :], strict=True)
    }


PASSIVE = "it/PRON/3/nsubj:pass was/AUX/3/aux:pass eaten/VERB/0/root by/ADP/5/case mice/NOUN/3/obl:agent"
PASSIVE_UD1 = "it/PRON/3/nsubjpass was/AUX/3/auxpass eaten/VERB/0/root by/ADP/5/case mice/NOUN/3/nmod"
PASSIVE_2009 = "it/PRP/2/SBJ be/VBD/0/ROOT eaten/VBN/2/VC by/IN/3/LGS mice/NNS/4/PMOD"


@pytest.mark.parametrize(
    ("layout", "sentence", "expected"),
    [
        (ud, PASSIVE, {"it": "object", "mice": "subject"}),
        (ud, PASSIVE_UD1, {"it": "object", "mice": "subject"}),
        (conll2009, PASSIVE_2009, {"it": "object", "by": "subject"}),
        (
            ud,
            "we/PRON/5/nsubj will/AUX/5/aux not/PART/5/advmod/Polarity=Neg often/ADV/5/advmod "
            "sit/VERB/0/root on/ADP/7/case mats/NOUN/5/obl at/ADP/9/case six/NUM/5/obl !/PUNCT/5/punct",
            {"we": "subject", "will": "aux", "not": "negation", "often": "adverb:often"}
            | {"mats": "oblique:on", "six": "adverbial"},
        ),
        (
            ud,
            "cake/NOUN/0/root that/PRON/4/obj/PronType=Rel we/PRON/4/nsubj ate/VERB/1/acl:relcl",
            {"cake": "object", "we": "subject"},
        ),
        (
            ud,
            "mat/NOUN/0/root we/PRON/3/nsubj sat/VERB/1/acl:relcl on/ADP/3/obl",
            {"mat": "oblique:on", "we": "subject", "on": "oblique"},
        ),
        (ud, "cake/NOUN/0/root eaten/VERB/1/acl/Tense=Past|VerbForm=Part", {"cake": "object"}),
        (ud, "we/PRON/2/nsubj ask/VERB/0/root them/PRON/2/obj leave/VERB/2/xcomp", {"them": "subject"}),
        (
            ud,
            "we/PRON/2/nsubj:pass given/VERB/0/root cake/NOUN/2/obj talossa/NOUN/2/obl/Case=Ine|Number=Sing",
            {"we": "iobj", "cake": "object", "talossa": "oblique:Ine"},
        ),
        (ud, "it/PRON/3/nsubj is/VERB/3/cop good/ADJ/0/root", {"it": "subject", "good": "object"}),
        (
            conll2009,
            "we/PRP/2/SBJ will/MD/0/ROOT not/RB/2/ADV sit/VB/2/VC on/IN/4/LOC mats/NNS/5/PMOD ././2/P",
            {"we": "subject", "will": "aux", "not": "negation", "on": "LOC:on"},
        ),
        (conll2009, "cake/NN/0/ROOT eaten/VBN/1/APPO", {"cake": "object"}),
    ],
)
def test_rules_find_the_arguments_and_normalise_their_keys(tmp_path, layout, sentence, expected):
    assert keys(tmp_path, layout, sentence) == expected


def test_a_german_auxiliary_takes_no_arguments_even_when_its_verb_comes_first(tmp_path):
    keys(tmp_path, conll2009, "gelacht/VVPP/2/OC hat/VAFIN/0/ROOT sie/PPER/2/SB")
    (tree,) = read_treebanks(tmp_path)[0].trees
    assert (identify(tree, 0), identify(tree, 1)) == ([2], [])


@pytest.mark.parametrize(
    ("layout", "sentence", "expected"),
    [
        (ud, PASSIVE, {"it": "passive:left:nsubj:pass", "mice": "passive:right:obl:agent:by"}),
        (ud, PASSIVE_UD1, {"it": "passive:left:nsubjpass", "mice": "passive:right:nmod:by"}),
        (conll2009, PASSIVE_2009, {"it": "passive:left:SBJ", "by": "passive:right:LGS:by"}),
    ],
)
def test_plain_keys_are_voice_side_relation_and_preposition(tmp_path, layout, sentence, expected):
    assert keys(tmp_path, layout, sentence, "plain") == expected


def test_a_noun_used_as_a_bare_adverbial_is_one_after_a_preposition_too(tmp_path):
    sentence = "day/NOUN/3/obl:tmod day/NOUN/3/obl:tmod go/VERB/0/root sit/VERB/3/parataxis "
    sentence += "on/ADP/6/case day/NOUN/4/obl on/ADP/8/case mat/NOUN/4/obl"
    assert keys(tmp_path, ud, sentence) == {"day": "adverbial", "mat": "oblique:on"}


def test_purity_and_collocation_are_taken_within_each_verb():
    verb = np.array([0, 0, 0, 0, 1, 1, 1, 1])
    cluster = np.array([0, 0, 0, 1, 0, 1, 2, MISSING])
    gold = np.array([0, 0, 1, 1, 1, 1, MISSING, 0])
    counts = tallies(verb, cluster, gold)
    assert counts.tolist() == [[3, 3, 4, 4], [2, 1, 3, 3]]
    assert measures(counts.sum(0)) == pytest.approx([5 / 7, 4 / 7, 40 / 63])


def test_the_interval_of_a_gain_is_paired():
    hits = np.random.default_rng(0).integers(2, 30, 50)
    induced = np.column_stack([hits, hits, np.full(50, 30), np.full(50, 30)])
    scores = compare(induced, {"worse": induced - [1, 1, 0, 0]}, fewest=20, seed=0)
    low, high = scores.induced.intervals[2]
    assert low + 0.03 < scores.induced.f1 < high - 0.03
    assert scores.baselines[0].gain_interval == pytest.approx((1 / 30, 1 / 30))
    assert compare(induced, {}, fewest=31, seed=0) is None
