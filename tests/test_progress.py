"""Progress and models in a real IPython kernel."""

import pytest

from lsrl_ppl.progress import track


def test_pipes_stay_silent(capfd):
    assert list(track(range(3), "Counting")) == [0, 1, 2] and capfd.readouterr() == ("", "")


def test_a_notebook_shows_one_bar_and_writes_its_cells_functions():
    manager = pytest.importorskip("jupyter_client.manager")
    cells = [
        "import math\nfrom lsrl_ppl.models.notebook import Model\nfrom lsrl_ppl.progress import track",
        "for _ in track(range(3), 'Outer'):\n    list(track(range(2), 'Inner'))",
        "%time k = 4\nimport os\ndef root(n):\n    return math.sqrt(k) / n + len(os.fspath(''))",
        "model = Model(candidate=root, standing=[lambda n: root(n)])\nk = 9",
        "assert 'k = 4' in model.source and model.pieces('learner')['standing'][0](1) == 2",
        "with model.blamed():\n    model.pieces('learner')['candidate'](0)",
    ]
    kernel, client = manager.start_new_kernel()
    messages = []
    try:
        replies = [client.execute_interactive(c, output_hook=messages.append, timeout=120) for c in cells]
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
    assert [reply["content"]["status"] for reply in replies] == ["ok"] * 5 + ["error"]
    assert replies[-1]["content"]["evalue"].startswith("`root` in its cell, line 4: ZeroDivisionError")
    bars = [m["content"]["data"]["text/html"] for m in messages if m["msg_type"].endswith("display_data")]
    assert bars[0].startswith('Outer <progress value="0" max="3">') and bars[-1] == ""
    assert not any("Inner" in bar for bar in bars)
