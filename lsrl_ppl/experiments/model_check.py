"""Trying a model file on generated sentences, to say how each of its sites will be fitted."""

from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, replace
from tempfile import TemporaryDirectory

import numpy as np

from lsrl_ppl.corpus import wordlists
from lsrl_ppl.corpus.generate import generate
from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.corpus.transcript import Corpus
from lsrl_ppl.corpus.treebank_generated import generate_parallel
from lsrl_ppl.corpus.treebanks.read import read_treebanks
from lsrl_ppl.corpus.treebanks.treebank import Treebank
from lsrl_ppl.display import DataFrame, Result, counted, frame
from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.fitted.hmm.fit import fit_text, prepare
from lsrl_ppl.fitted.hmm.result import HmmSettings
from lsrl_ppl.fitted.roles import language
from lsrl_ppl.fitted.roles.options import Options
from lsrl_ppl.fitted.run.annotation import Annotator
from lsrl_ppl.fitted.run.assumptions import Assumptions
from lsrl_ppl.fitted.run.frames import Frames
from lsrl_ppl.fitted.run.latents import NeedsMarginal
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.fitted.run.word_classes import WordClasses
from lsrl_ppl.inference.hmm.parity import checked_plan
from lsrl_ppl.inference.induction.parity import checked_space
from lsrl_ppl.inference.latent.priors import STANDARD
from lsrl_ppl.inference.scope import own_state
from lsrl_ppl.inference.weights import Prior
from lsrl_ppl.models.files import ModelFile
from lsrl_ppl.models.hmm.program import Hmm
from lsrl_ppl.models.induction.arguments import Dependent
from lsrl_ppl.models.learner.priors import Weights
from lsrl_ppl.models.pieces import PROGRAMS

SAMPLE_UTTERANCES = 3000
SAMPLE_SENTENCES = 200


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


def try_model(model: ModelFile, condition: str | None, learner: str | None, structure: str) -> Checked:
    named = {program: model.pieces(program) for program in PROGRAMS}
    corpus = generate(SAMPLE_UTTERANCES)
    sites = _hmm_sites(model, corpus)

    hmm = fit_text(corpus.text, HmmSettings(passes=25), ModelFile(), wordlists.function_words())
    classes = WordClasses.of(hmm, corpus.text, wordlists.seed_nouns())
    simple = [t.placed(s) for t in corpus.transcripts for s in t.sentences if s.is_simple]
    sentences, skipped = simple[:SAMPLE_SENTENCES], dict[str, int]()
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
            return try_model(model, condition, "marginal", structure)
        sites += _learner_sites(f"learner, {name}", training_set)
        skipped |= {f"{name}: {reason}": count for reason, count in training_set.skipped.items()}

    if "tree_role" in named["learner"]:
        with model.blamed():
            sites.append(_tree_role_site(named["learner"]["tree_role"]))
    if "frame_prior" in named["learner"]:
        Frames.of(assumptions, roles, {})
        sites.append(Site("frames", "taken", "BetaBinomial", "frame_prior's own sites at their mode"))
    if named["induction"]:
        sites += induction_sites(model)
    pieces = tuple(name for own in named.values() for name in own)
    return Checked(pieces, tuple(sites), len(sentences), skipped)


def _hmm_sites(model: ModelFile, corpus: Corpus) -> list[Site]:
    with model.blamed(), own_state(0):
        program = Hmm(**model.pieces("hmm"))
        data = prepare(corpus.text, program, wordlists.function_words(), HmmSettings())
        plan = checked_plan(program, data.text, data.held_out)
    return [Site("hmm", *site) for site in plan.sites]


def induction_sites(model: ModelFile) -> list[Site]:
    options = Options(model=model)
    options.check(parallel=True)
    data, program = language.prepare([_treebank()], options).data, options.program()
    with model.blamed():
        priors = checked_space(program, data).priors
    weight = f"factor, weight {program.agreement_weight:g}"
    rows = (
        ("argument_key", f"{options.keys_name} keys, such as {data.keys[-1]}", "observed"),
        ("fillers", ", ".join(view.name for view in data.views), "observed"),
        *priors.described(),
        ("agreement_weight", weight, "added to the objective with --parallel"),
    )
    return [Site("induction", *row) for row in rows]


def _treebank() -> Treebank:
    with TemporaryDirectory() as folder:
        return read_treebanks(generate_parallel(20).write(folder)[0])[0]


def _tree_role_site(tree_role: Callable[[Dependent], str | None]) -> Site:
    found = (each for tree in _treebank().trees for each in Annotator(tree_role, False).from_tree(tree))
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
