import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsrl_ppl.corpus.spelling.tokens import split_sentences, split_words, tokenise, words_of

SPELLINGS = [
    ("fra", "L’enfant n'a qu'un chat", "l' enfant n' a qu' un chat"),
    ("fra", "l' enfant n' a qu' un chat", "l' enfant n' a qu' un chat"),
    ("fra", "aujourd'hui quelqu'un va jusqu'au lit", "aujourd'hui quelqu'un va jusqu' au lit"),
    ("fra", "parce_qu'il dort, parce_qu' il dort", "parcequ' il dort , parcequ' il dort"),
    ("fra", "Qu'est-ce qu'a-t-il? Rends-le-lui", "qu' est ce qu' a il ? rends le lui"),
    ("fra", "va-t'en, va-t' en, prends-en, ce jour-là", "va t' en , va t' en , prends en , ce jour là"),
    ("fra", "grand-mère a rendez-vous avec celui-ci", "grandmère a rendezvous avec celuici"),
    ("fra", "« 'l'ami' » de M. Lapin, 'bonjour toi'", "l' ami de m lapin , bonjour toi"),
    (
        "ita",
        "Dov'è l'uovo dell' anatra? Un po' 'caro amico'",
        "dov' è l' uovo dell' anatra ? un po' caro amico",
    ),
    ("cat", "l'ànec d'ahir, porta'l, dona-m'ho", "l' ànec d' ahir , porta 'l , dona m' ho"),
    ("cat", "ves-te'n al col·legi, menja-te-la", "ves te 'n al col·legi , menja te la"),
    ("por", "dá-me o guarda-chuva, dar-te-ei, vê-lo", "dá me o guardachuva , dar te ei , vê lo"),
    (
        "ron",
        "Dă-mi-l, n-am, într-o zi, şi floarea-soarelui",
        "dă mi l , n am , într o zi , și floareasoarelui",
    ),
    ("nld", "'s avonds zijn de foto's 'mooi'", "'s avonds zijn de foto's mooi"),
    ("deu", "Er sagt „wie geht's“ und ‚gut‘", "er sagt wie geht's und gut"),
    ("spa", "¡Sr. Pato, gonna come_pan!", "sr pato , gonna comepan !"),
    ("tur", "IŞIK İÇİN Ali'nin", "ışık için ali'nin"),
    ("ell", "Ο ΣΚΥΛΟΣ, ο σκυλοσ· σ'αγαπώ;", "ο σκυλος , ο σκυλος , σ' αγαπώ ?"),
    ("heb", "ʔeyfo ha ʕecīm ṭovīm", "ʔeyfo ha ʕecīm ṭovīm"),
    ("heb", "\u200fשָׁלוֹם בֵּית־סֵפֶר ג׳ירפה ג'ירפה ד״ר ד\"ר", "שָׁלוֹם בֵּיתסֵפֶר ג'ירפה ג'ירפה ד\"ר ד\"ר"),
    ("hin", "माता-पिता आए|", "मातापिता आए ."),
    ("hye", "Ո՞ւր է կատուն։ Արի՛ տուն:", "ուր է կատուն ? արի տուն ."),
    ("tha", "แมว\u200bกิน น้ำ", "แมว กิน น้ำ"),
    ("fas", "می\u200cروم", "می\u200cروم"),
]


@pytest.mark.parametrize(("language", "text", "words"), SPELLINGS)
def test_words_by_language(language, text, words):
    words = unicodedata.normalize("NFC", words).split()
    assert split_words(text, language) == words
    assert split_words(unicodedata.normalize("NFD", text), language) == words
    assert split_words(" ".join(words), language) == words


@pytest.mark.parametrize("language", ["eng", "fra", "zho"])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("猫 呢？来，看！好。", "猫 呢 ? 来 , 看 ! 好 ."),
        ("「ねこ」、（いぬ）；『とり』……", "ねこ , いぬ , とり ."),
        ("बिल्ली सोई। उठो॥", "बिल्ली सोई . उठो ."),
        ("قطة، كلب؛ أين؟ ہاں۔", "قطة , كلب , أين ? ہاں ."),
        ("πού\u037e", "πού ?"),
        ("ድመት፡መጣች፣ ውሻ፧ አዎ።", "ድመት መጣች , ውሻ ? አዎ ."),
        ("oh‼ no⁈ ‹ok› ― yes", "oh ! no ? ok , yes"),
    ],
)
def test_every_scripts_punctuation_acts_in_any_language(language, text, words):
    assert split_words(text, language) == words.split()


def test_sentences_end_at_any_scripts_marks_which_tokens_keep():
    first, second = split_sentences("小狗 跑 了。你 看？", "zho")
    assert (first.tokens[-1], first.words[-1], second.words) == ("。", ".", ("你", "看", "?"))


def test_a_treebanks_tokens_give_the_words_of_typed_text():
    tokens = ["Qu'", "a", "-t-il", "dit", "-moi", "？"]
    assert list(words_of(tokens, "fra")) == split_words("Qu'a-t-il dit-moi ?", "fra")


@given(
    st.text() | st.text("altmeo'-_.;|· \u200b\u0301„՞"),
    st.sampled_from(sorted({language for language, _, _ in SPELLINGS})),
)
def test_any_line_gives_one_solid_word_for_each_token(line, language):
    sentence = tokenise(line, language)
    assert len(sentence.tokens) == len(sentence.words)
    assert all(word.split() == [word] for word in sentence.words)
