"""Latent BabySRL and unsupervised role induction as probabilistic programs.

    import lsrl_ppl as lsrl

    run = lsrl.train("babysrl/Adam", condition="full", runs=20)
    run.summary(), run.label("Adam krads Mommy.")

Each command is a function of the same name, whose keywords are its options. Each loads on first use.
"""

from importlib import import_module
from pkgutil import extend_path

__version__ = "0.1.0"

# In a checkout, models/, inference/ and cli/ sit beside this folder and are mapped into it.
__path__ = extend_path(__path__, __name__)

__all__ = [
    "LsrlError",
    "Model",
    "compare",
    "corpus",
    "demo",
    "develop",
    "diagnose",
    "experiment",
    "hmm",
    "induce",
    "label",
    "learn",
    "load",
    "model",
    "probe",
    "reproduce",
    "score",
    "sweep",
    "train",
]

# Type checkers take this name as true. Importing it would delay the command's handling of Ctrl-C.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from lsrl_ppl import hmm, model
    from lsrl_ppl.corpus.read import read_corpus as corpus
    from lsrl_ppl.errors import LsrlError
    from lsrl_ppl.experiments.compare import compare
    from lsrl_ppl.experiments.demo import demo
    from lsrl_ppl.experiments.learn import learn
    from lsrl_ppl.experiments.score import score
    from lsrl_ppl.experiments.train import train
    from lsrl_ppl.fitted.load import load
    from lsrl_ppl.models.notebook import Model
    from lsrl_ppl.report.diagnose import diagnose
    from lsrl_ppl.report.experiment import experiment
    from lsrl_ppl.report.grid import develop_with_plots as develop
    from lsrl_ppl.report.grid import sweep_with_plots as sweep
    from lsrl_ppl.report.induction import induce_roles as induce
    from lsrl_ppl.report.labels import label_text as label
    from lsrl_ppl.report.probe import probe_with_plot as probe
    from lsrl_ppl.report.reproduce import reproduce
else:
    # `corpus` is the subpackage, which can be called.
    _HOMES = {
        "LsrlError": "errors:LsrlError",
        "Model": "models.notebook:Model",
        "compare": "experiments.compare:compare",
        "demo": "experiments.demo:demo",
        "develop": "report.grid:develop_with_plots",
        "diagnose": "report.diagnose:diagnose",
        "experiment": "report.experiment:experiment",
        "induce": "report.induction:induce_roles",
        "label": "report.labels:label_text",
        "learn": "experiments.learn:learn",
        "load": "fitted.load:load",
        "probe": "report.probe:probe_with_plot",
        "reproduce": "report.reproduce:reproduce",
        "score": "experiments.score:score",
        "sweep": "report.grid:sweep_with_plots",
        "train": "experiments.train:train",
    }

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        home, _, attribute = _HOMES.get(name, name).partition(":")
        module = import_module(f"{__name__}.{home}")
        return getattr(module, attribute) if attribute else module

    def __dir__():
        return [*__all__, *(name for name in globals() if name.startswith("__"))]
