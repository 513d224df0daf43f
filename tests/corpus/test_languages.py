import pytest

from lsrl_ppl.corpus.spelling.languages import language_code
from lsrl_ppl.errors import LsrlError


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("fra", ["fra", "fr", "FRE", " French ", "français", "fr-CA"]),
        ("eng", ["eng", "en", "en_US", "English"]),
        ("zho", ["zho", "zh", "cmn", "Mandarin"]),
        ("yue", ["yue", "Cantonese"]),
    ],
)
def test_codes_and_names(code, names):
    assert {language_code(name) for name in names} == {code}


@pytest.mark.parametrize("name", ["", "zzz", "und", "12", "eng, spa", "French and German", "no such tongue"])
def test_an_unknown_language_is_refused(name):
    with pytest.raises(LsrlError, match=f"unknown language '{name}'"):
        language_code(name)
