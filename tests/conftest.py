import os
import subprocess
from pathlib import Path

import filelock
import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["LSRL_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """The real corpora, unpacked: the folder that LSRL_DATA names, or else ../shared/data."""
    if "LSRL_DATA" in os.environ:
        return Path(os.environ["LSRL_DATA"])
    unpack = ROOT.parent / "shared" / "data" / "unpack"
    if not unpack.exists():
        pytest.skip("the real corpora are absent: no ../shared/data, and LSRL_DATA is not set")
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "data"
    with filelock.FileLock(f"{folder}.lock"):
        subprocess.run([unpack, folder], check=True)
    return folder
