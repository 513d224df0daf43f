"""Starting a model file, listing what one can use, and checking one."""

import ast
import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import numpy as np

from lsrl_ppl import defaults
from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.generate import generate
from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.treebank_generated import generate_parallel
from lsrl_ppl.corpus.treebanks.read import read_treebanks
from lsrl_ppl.defaults import TRAINING
from lsrl_ppl.display import DataFrame, Result, counted, frame
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.fitted.hmm.fit import fit_text, prepare
from lsrl_ppl.fitted.hmm.result import HmmSettings
from lsrl_ppl.fitted.run.annotation import Annotator
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.frames import Frames
from lsrl_ppl.fitted.run.latents import NeedsMarginal
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.fitted.run.word_classes import WordClasses
from lsrl_ppl.inference.hmm.parity import checked_plan
from lsrl_ppl.inference.latent.priors import STANDARD
from lsrl_ppl.inference.learner.algorithms import LEARNERS
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.events import constraints as event_constraints
from lsrl_ppl.models.events.conditions import CONDITIONS as EVENT_CONDITIONS
from lsrl_ppl.models.events.conditions import EventCondition
from lsrl_ppl.models.events.features import GROUPS as EVENT_GROUPS
from lsrl_ppl.models.files import ModelFile, shipped_models
from lsrl_ppl.models.hmm.program import Hmm
from lsrl_ppl.models.induction.arguments import Dependent
from lsrl_ppl.models.learner import constraints, feedback
from lsrl_ppl.models.learner.conditions import CONDITIONS, Condition
from lsrl_ppl.models.learner.features import GROUPS, STRUCTURE, Templates
from lsrl_ppl.models.learner.priors import Weights
from lsrl_ppl.models.pieces import PROGRAMS, pieces_of
from lsrl_ppl.storage.outputs import new_file

SAMPLE_UTTERANCES = 3000
SAMPLE_SENTENCES = 200

STARTER = '''\
"""What the child knows at the start. Whatever this file does not name stays as in the stock model.

List the pieces with `lsrl model list`, and try the file with `lsrl model check`.
"""

import pyro
import pyro.distributions as dist


def role_prior(weights):
    """An inborn hunch, which experience can undo: the first of two nouns is the agent."""
    mean = weights.full(0.0, {("noun_pattern=1 of 2", "A0"): 1.0})
    return pyro.sample("w", dist.Normal(mean, 1.0).to_event(2))


# A standing constraint always applies. Tensors hold many readings at once, so use & | ~ for and, or, not.
# def few_arguments(reading):
#     pyro.factor("cost", -0.5 * (reading.count > 2))
#
# standing = [few_arguments]

# A feedback constraint applies only in training, on top of the condition's own.
# from lsrl_ppl.models.learner.constraints import no_repeated_core_role
#
# feedback = [no_repeated_core_role]

# A role feature of your own. A run that has one needs --trust-model to label sentences.
# def ending(part):
#     return part.argument.word.map(lambda word: word[-2:])
#
# role_features = [ending]

# Where scenes come from trees, this gives each argument its role. Here adverbs get none.
# from lsrl_ppl.models.learner.trees import grammatical_role
#
# def tree_role(argument):
#     return None if argument.relation == "advmod" else grammatical_role(argument)

# The HMM's priors are pieces too, for `lsrl hmm fit --model`.
# import torch
#
# def emission_prior(block):
#     return pyro.sample("emission", dist.Dirichlet(torch.full(block.shape, 0.01)).to_event(1))
'''


@dataclass(frozen=True)
class Site:
    program: str
    name: str
    what: str
    fitted_by: str


@dataclass(frozen=True, repr=False)
class Checked(Result):
    """`skipped` counts, by condition and reason, the generated sentences that were left no reading."""

    pieces: tuple[str, ...]
    sites: tuple[Site, ...]
    sentences: int
    skipped: dict[str, int]

    def summary(self) -> DataFrame:
        return frame(map(astuple, self.sites), ("program", "site", "what", "fitted_by"))

    def _headline(self) -> str:
        return (
            f"Model check: it sets {', '.join(self.pieces) or 'nothing'}; {counted(len(self.sites), 'site')}"
        )

    def _remarks(self) -> list[str]:
        return [
            f"Of {self.sentences} generated sentences, {n} skipped under {why}"
            for why, n in self.skipped.items()
        ]


class Listing(Result, dict[str, dict[str, str]]):
    """For each kind of thing, its names and a line on each."""

    def summary(self) -> DataFrame:
        rows = ((kind, *line) for kind, lines in self.items() for line in lines.items())
        return frame(rows, ("kind", "name", "description"), ("kind", "name"))

    def _headline(self) -> str:
        return f"Names of {', '.join(self)}"


@checked
def new_model(path: str | Path = defaults.MODEL_FILE, overwrite: bool = False) -> None:
    """Write a short, working model file to start from."""
    with new_file(path, overwrite) as file:
        file.write(STARTER)


def list_pieces() -> Listing:
    """Each kind of thing that options and model files can name, with a line on each."""
    shipped = {
        name: _summary(ast.get_docstring(ast.parse(path.read_bytes())))
        for name, path in shipped_models().items()
    }
    found = {
        "shipped models": shipped,
        **{
            f"{program} pieces": {name: piece.description for name, piece in pieces_of(program).items()}
            for program in PROGRAMS
        },
        "constraints": _constraints(constraints, feedback),
        "conditions": _conditions(CONDITIONS),
        "event constraints": _constraints(event_constraints),
        "event conditions": _conditions(EVENT_CONDITIONS),
        "learners": {name: algorithm.description for name, algorithm in LEARNERS.items()},
        "feature groups": {
            name: _template_names(group) for name, group in (GROUPS | {"(always)": STRUCTURE}).items()
        },
        "event feature groups": {name: _template_names(group) for name, group in EVENT_GROUPS.items()},
    }
    return Listing(found)


@checked
def check_model(
    model: str | Path | ModelFile,
    condition: str | None = None,
    learner: str | None = None,
    structure: str = TRAINING["structure"],
) -> Checked:
    """Run a model file on a few generated sentences, and say how each of its sites will be fitted."""
    model = ModelFile.find(model)
    named = {program: model.pieces(program) for program in PROGRAMS}
    corpus, words = generate(SAMPLE_UTTERANCES), wordlists.function_words()
    with model.blamed(), own_state(0):
        program = Hmm(**named["hmm"])
        data = prepare(corpus.text, program, words, HmmSettings())
        plan = checked_plan(program, data.text, data.held_out)
    sites = [Site("hmm", *site) for site in plan.sites]
    hmm = fit_text(corpus.text, HmmSettings(passes=25), ModelFile(), words)
    classes = WordClasses.of(hmm, corpus.text, wordlists.seed_nouns())
    sentences = [t.placed(s) for t in corpus.transcripts for s in t.sentences if s.is_simple][
        :SAMPLE_SENTENCES
    ]
    skipped: dict[str, int] = {}
    own = named["learner"].get("conditions")
    for chosen in list(own) if own and isinstance(own, dict) and not condition else [condition]:
        recipe = Settings(chosen, learner, "all", structure=structure).resolved()
        assumptions, name = _lenient(Assumptions.of(recipe, model)), recipe.condition
        with model.blamed():
            roles = Roles.of(sentences, mapping=assumptions.program.roles, sample=True)
        examples = list(map(roles.relabel, sentences))
        try:
            training_set = TrainingSet.of(assumptions, classes, examples, roles, wordlists.animate_nouns())
        except NeedsMarginal:
            if learner:
                raise
            return check_model(model, condition, "marginal", structure)
        sites += _learner_sites(f"learner, {name}", training_set)
        skipped |= {f"{name}: {reason}": count for reason, count in training_set.skipped.items()}
    if "tree_role" in named["learner"]:
        with model.blamed():
            sites.append(_tree_role_site(named["learner"]["tree_role"]))
    if "frame_prior" in named["learner"]:
        Frames.of(assumptions, roles, {})
        sites.append(Site("frames", "taken", "BetaBinomial", "frame_prior's own sites at their mode"))
    if named["induction"]:
        from lsrl_ppl.fitted.roles.check import describe

        sites += [Site("induction", *site) for site in describe(model)]
    return Checked(
        tuple(name for pieces in named.values() for name in pieces), tuple(sites), len(sentences), skipped
    )


def _tree_role_site(tree_role: Callable[[Dependent], str | None]) -> Site:
    with TemporaryDirectory() as folder:
        (bank,) = read_treebanks(generate_parallel(20).write(folder)[0])
    found = (each for tree in bank.trees for each in Annotator(tree_role, False).from_tree(tree))
    roles = sorted({argument.role for proposition in found for argument in proposition.arguments})
    return Site("scenes", "tree_role", f"gave {', '.join(roles) or 'no role'}", "called on each argument")


def _lenient(assumptions: Assumptions) -> Assumptions:
    """Let priors name words that the real corpus has and the generated sentences lack."""

    def lenient(prior: Callable[[Weights], object]) -> Callable:
        return lambda weights: prior(replace(weights, sample=True))

    program = assumptions.program
    priors = {"structure_prior": lenient(program.structure_prior), "role_prior": lenient(program.role_prior)}
    return replace(assumptions, program=replace(program, **priors))


def _learner_sites(program: str, training_set: TrainingSet) -> Iterator[Site]:
    sites, algorithm = training_set.compiled.sites, training_set.assumptions.recipe.algorithm
    online = "starts at the mean; steps grow with the scale"
    online += "; drawn back to the mean" if algorithm.probabilistic else ""
    search = "summed out" if algorithm.probabilistic else "maximised"
    if (priors := training_set.priors).unusual:
        for name, latent in priors.latents.items():
            own = name.removesuffix(STANDARD)
            use = "then a Normal stands in for it" if own in priors.weights else "then fixed at its median"
            yield Site(
                program,
                own,
                f"{latent.family} {list(latent.start.shape)}",
                f"SVI, by `marginal` alone; {use}",
            )
        yield from (Site(program, name, "parameter", "SVI") for name in priors.parameters)
        yield from (Site(program, name, "factor on the prior", "SVI") for name in priors.factors)
    yield Site(program, "u", _normal(sites.u), online if algorithm.learns_structure else "stays at the mean")
    yield Site(program, "w", _normal(sites.w), online)
    choices = {
        "structure": f"one predicate and 1 to {training_set.assumptions.program.max_arguments} arguments",
        "roles": "one role for each argument",
    }
    if training_set.assumptions.recipe.events:
        yield Site(program, "evenness", "Uniform(0, 1)", "EM, after each epoch")
        choices = {"predicate": "whether each candidate is one", "role": "one or none for each other word"}
    yield from (Site(program, name, what, f"enumerated and {search}") for name, what in choices.items())
    for factor in sites.factors:
        when = "always applies" if factor.standing else "training only"
        yield Site(program, factor.name, factor.description, f"evaluated once into arrays; {when}")


def _normal(prior: Prior) -> str:
    def span(values: np.ndarray) -> str:
        return " to ".join(dict.fromkeys(f"{bound:.3g}" for bound in (values.min(), values.max())))

    return f"Normal({span(prior.mean)}, {span(np.sqrt(prior.variance))}) {list(prior.mean.shape)}"


def _constraints(*modules: ModuleType) -> dict[str, str]:
    return {
        _call(function): _summary(function.__doc__)
        for module in modules
        for name, function in vars(module).items()
        if getattr(function, "__module__", "") == module.__name__ and not name.startswith("_")
    }


def _conditions(conditions: Mapping[str, Condition]) -> dict[str, str]:
    def parts(condition: Condition) -> list[str]:
        view = [f"the {condition.view} view"] if isinstance(condition, EventCondition) else []
        return [*view, *(piece.__name__ for piece in (*condition.standing, *condition.feedback))]

    return {name: " + ".join(parts(each)) for name, each in conditions.items()} | {
        "random": "no training: it guesses"
    }


def _summary(docstring: str | None) -> str:
    return (docstring or "").partition("\n")[0]


def _call(function: Callable) -> str:
    parameters = list(inspect.signature(function, annotation_format=Format.STRING).parameters)
    return function.__name__ + ("" if parameters == ["reading"] else f"({', '.join(parameters)})")


def _template_names(group: Templates) -> str:
    kinds = {"w": group.role, "u": group.argument + group.predicate}
    return "; ".join(
        f"{site}: {', '.join(t.name for t in templates)}" for site, templates in kinds.items() if templates
    )
