"""Compiled kernels are cached, and an edit to anything that they are made from reaches them."""

import subprocess
import sys

FILES = {
    "numbers_used": "STEP = 1\n",
    "shapes": "from collections import namedtuple\nPair = namedtuple('Pair', 'first second')\n",
    "inner": "from numbers_used import STEP\n@compiler()\ndef inner(x):\n    return x + STEP\n",
    "middle": "from inner import inner\n@inlined\ndef middle(x):\n    return inner(x)\n",
    "outer": "from middle import middle\nfrom shapes import Pair\n"
    "@compiler(fastmath={'nsz', 'arcp', 'afn'})\ndef outer(x):\n    return middle(Pair(x, 2 * x).first)\n",
}


def test_an_edit_in_another_file_recompiles_and_nothing_else_does(tmp_path):
    for name, source in FILES.items():
        (tmp_path / f"{name}.py").write_text("from lsrl_ppl.compiling import compiler, inlined\n" + source)

    def run(name="outer", old="", new=""):
        path = tmp_path / f"{name}.py"
        if old:
            path.write_text(path.read_text().replace(old, new))
        code = "from outer import outer; print(outer(10), len(outer.stats.cache_hits))"
        printed = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path)
        value, hits = map(int, printed.split())
        return value, "cached" if hits else "compiled"

    assert run() == (11, "compiled")
    assert run() == (11, "cached")
    assert run("inner", "x + STEP", "x - STEP") == (9, "compiled")
    assert run("numbers_used", "STEP = 1", "STEP = 3") == (7, "compiled")
    assert run("shapes", "first second", "second first") == (17, "compiled")
