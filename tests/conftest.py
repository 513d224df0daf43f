import os
import subprocess
import sys
from pathlib import Path

import filelock
import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).resolve().parents[1]


def pytest_configure(config):
    # xdist would hand out the files with the most tests first, and so the manual last.
    config.option.loadscopereorder = False


def pytest_collection_modifyitems(items):
    """The manual is the longest file. It compiles the kernels while another worker tests the readers."""
    items.sort(key=lambda item: item.path.name != "test_docs.py")


def _shared(tmp_path_factory, name):
    """A path that all the workers of this session have in common."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """The workers share its transcripts, so that each real corpus is parsed once."""
    own, transcripts = tmp_path_factory.mktemp("cache"), _shared(tmp_path_factory, "transcripts")
    transcripts.mkdir(exist_ok=True)
    (own / "corpus").symlink_to(transcripts)
    os.environ["LSRL_CACHE"] = str(own)


@pytest.fixture(scope="session", autouse=True)
def private_bytecode(tmp_path_factory):
    """Where Python is told to write no bytecode, each process that a test starts may compile all of torch."""
    if sys.dont_write_bytecode:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(_shared(tmp_path_factory, "bytecode"))


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """The real corpora, unpacked: the folder that LSRL_DATA names, or else ../shared/data."""
    if "LSRL_DATA" in os.environ:
        return Path(os.environ["LSRL_DATA"])
    unpack = ROOT.parent / "shared" / "data" / "unpack"
    if not unpack.exists():
        pytest.skip("the real corpora are absent: no ../shared/data, and LSRL_DATA is not set")
    folder = _shared(tmp_path_factory, "data")
    with filelock.FileLock(f"{folder}.lock"):
        subprocess.run([unpack, folder], check=True)
    return folder


@pytest.fixture(scope="session")
def childes(data):
    from lsrl_ppl.corpus.read import read_corpus

    return read_corpus(data / "childes")


@pytest.fixture(scope="session")
def corpus():
    from lsrl_ppl.corpus.generate import generate

    return generate(2500, seed=1)


@pytest.fixture(scope="session")
def small_corpus():
    from lsrl_ppl.corpus.generate import generate

    return generate(500, seed=2)


@pytest.fixture(scope="session")
def corpus_folder(small_corpus, tmp_path_factory):
    from lsrl_ppl.corpus.generate import write_generated

    folder = tmp_path_factory.mktemp("generated") / "corpus"
    write_generated(small_corpus, folder)
    return folder


@pytest.fixture(scope="session")
def hmm_folder(tmp_path_factory):
    from lsrl_ppl.corpus.generate import generate
    from lsrl_ppl.experiments.hmm import fit_hmm

    folder = tmp_path_factory.mktemp("fitted") / "hmm"
    fit_hmm(generate(15_000, seed=3), folder, restarts=2)
    return folder


@pytest.fixture(scope="session")
def hmm(hmm_folder):
    from lsrl_ppl.fitted.hmm.result import load_hmm

    return load_hmm(hmm_folder)


@pytest.fixture(scope="session")
def run_folder(corpus, hmm, tmp_path_factory):
    return _saved_run(corpus, hmm, tmp_path_factory, "latent-classifier")


@pytest.fixture(scope="session")
def marginal_folder(corpus, hmm, tmp_path_factory):
    return _saved_run(corpus, hmm, tmp_path_factory, "marginal")


@pytest.fixture
def lsrl(tmp_path, monkeypatch):
    """Run a command in an empty folder, check its exit code, and give its result."""
    from click.testing import CliRunner

    from lsrl_ppl.cli.main import lsrl as group

    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0, input=None):
        result = CliRunner().invoke(group, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


def _saved_run(corpus, hmm, tmp_path_factory, learner):
    from lsrl_ppl.experiments.settings import Settings
    from lsrl_ppl.experiments.train import train

    folder = tmp_path_factory.mktemp("trained") / learner
    train(corpus, folder, hmm=hmm, settings=Settings("full", learner, runs=2, whole_sentences=True))
    return folder
