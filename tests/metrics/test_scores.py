"""The contract's scores, worked by hand."""

import numpy as np
import pytest

from lsrl_ppl.corpus.roles import CHAPTER_ROLES
from lsrl_ppl.corpus.sentence import GoldArgument, Proposition
from lsrl_ppl.metrics.roles import LabelledArgument, Prediction, calibration_error, scores, tally, tally_whole

# you can pick the red ball up
GOLD = Proposition(
    (2, 6), (GoldArgument("A0", (0,)), GoldArgument("AM-MOD", (1,)), GoldArgument("A1", (3, 4, 5)))
)


def predicted(predicate, **roles):
    return Prediction(predicate, tuple(LabelledArgument(int(name[1:]), role) for name, role in roles.items()))


@pytest.mark.parametrize(
    ("prediction", "expected"),
    [
        (predicted(2, _0="A0", _5="A1"), [1, 1, 1, 1, 0.8]),
        (predicted(6, _4="A1", _5="A1"), [0, 2 / 3, 0, 2 / 3, 0.4]),
        (predicted(2, _0="A1", _1="AM-MOD", _6="A1"), [1, 4 / 7, 0, 0, 1 / 3]),
        (Prediction(), [0, 0, 0, 0, 0]),
    ],
)
def test_one_sentence(prediction, expected):
    assert scores(np.array(tally(prediction, GOLD, CHAPTER_ROLES))) == pytest.approx(expected)


def test_with_several_verbs_arguments_count_only_under_their_own():
    other = Proposition((8,), (GoldArgument("A0", (0,)),))
    found = [predicted(2, _0="A0", _5="A1"), predicted(7, _0="A0"), predicted(9, _0="A0")]
    assert scores(tally_whole(found, [GOLD, other], CHAPTER_ROLES))[[0, 4]] == pytest.approx([0.4, 0.5])


def test_calibration_error():
    assert calibration_error(
        np.array([0.9, 0.9, 0.25, 0.25, 0.25, 0.25]), np.array([1, 0, 1, 0, 0, 0])
    ) == pytest.approx(0.8 / 6)
