"""Features found by their keys, against those found by their names."""

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from lsrl_ppl.models.learner.design import UNSEEN, _Numbering
from lsrl_ppl.models.learner.heard import Labels

# Blanks and the joining mark let different values spell one name.
VALUES = st.lists(st.text("ab&=é", max_size=3), min_size=1, max_size=5)


@settings(max_examples=150, deadline=None)
@given(st.lists(VALUES, min_size=1, max_size=3), st.sampled_from(["own", "a=b"]), st.sampled_from([4, 200]))
def test_a_table_gives_each_part_the_row_of_its_name(values, template, parts):
    rng = np.random.default_rng(0)

    def columns(size):
        return [Labels(torch.from_numpy(rng.integers(len(names), size=size)), names) for names in values]

    index = {UNSEEN: 0, f"{template}={UNSEEN}": 1, "a=a": 2, "owner=a": 3}
    _Numbering(index, grow=True).rows(template, columns(6))
    numbering = _Numbering(index)
    while template not in numbering.tables:
        numbering.rows(template, columns(parts))
    new = columns(parts)
    spelled = zip(*([own.names[at] for at in own.ids] for own in new), strict=True)
    expected = [index.get(f"{template}={'&'.join(filter(None, name))}", 1) for name in spelled]
    assert numbering.rows(template, new).tolist() == expected
