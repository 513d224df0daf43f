"""Tiny learner problems, and their exact answers by Pyro's own enumeration."""

from dataclasses import dataclass

import numpy as np
import torch
from pyro import poutine
from pyro.infer import TraceEnum_ELBO, infer_discrete

from lsrl_ppl.corpus.roles import CHAPTER_ROLES
from lsrl_ppl.corpus.sentence import GoldArgument, Proposition, Sentence
from lsrl_ppl.corpus.text import Text
from lsrl_ppl.models.learner.design import Design, Parameters
from lsrl_ppl.models.learner.features import CHAPTER, templates_of
from lsrl_ppl.models.learner.heard import Heard
from lsrl_ppl.models.learner.program import Learner
from lsrl_ppl.models.learner.scene import Scenes, SceneSettings

TAGS = {"the": "DT", ".": ".", "likes": "VBZ", "sleeps": "VBZ", "gave": "VBD", "yellow": "JJ"}
LINES = (
    "she/A0 likes/V yellow flowers/A1 .",
    "the dog/A0 sleeps/V .",
    "she/A0 gave/V me/A2 flowers/A1 .",
    "the dog/A0 likes/V me/A1 .",
)


def sentence_of(line):
    words, marks = zip(*(token.partition("/")[::2] for token in line.split()), strict=True)
    arguments = tuple(GoldArgument(mark, (at,)) for at, mark in enumerate(marks) if mark in CHAPTER_ROLES)
    tags = tuple(TAGS.get(word, "PRP") for word in words)
    return Sentence(words, words, "own", tags, (Proposition((marks.index("V"),), arguments),))


def hear(sentences):
    text = Text.of(sentence.words for sentence in sentences)
    tags = [tag for sentence in sentences for tag in sentence.tags]
    state = np.array([sorted({*TAGS.values(), "PRP"}).index(tag) for tag in tags])
    noun, content = np.isin(tags, ["PRP"]), ~np.isin(tags, ["DT", "."])
    fit = (state / 10).astype(np.float32)
    graded = np.where(noun, 0.9, 0.2 * content).astype(np.float32)
    gold = Text.of(sentence.tags for sentence in sentences)
    return Heard(text, np.eye(6, dtype=np.float32)[state], state, content, noun, graded, fit, gold)


@dataclass
class Case:
    program: Learner
    design: Design
    scenes: Scenes
    parameters: Parameters

    def conditioned(self, u=None, w=None):
        u = torch.tensor(self.parameters.u, requires_grad=True) if u is None else u
        w = torch.from_numpy(self.parameters.w) if w is None else w
        return poutine.block(poutine.condition(self.program, data={"u": u, "w": w}), hide=["u", "w"])

    def log_z(self, sentence, scenes, u=None, w=None):
        model = self.conditioned(u, w)
        elbo = TraceEnum_ELBO(max_plate_nesting=1)
        return -elbo.differentiable_loss(
            model, lambda *_: None, self.design, torch.tensor([sentence]), scenes
        )

    def log_likelihood(self, sentence):
        """The value, and its gradients in u and w."""
        u, w = (torch.tensor(values, requires_grad=True) for values in vars(self.parameters).values())
        value = self.log_z(sentence, self.scenes, u, w) - self.log_z(sentence, None, u, w)
        gradients = torch.autograd.grad(value, [u, w], allow_unused=True, materialize_grads=True)
        return value.item(), *(gradient.numpy() for gradient in gradients)

    def map(self, sentence, scenes):
        """The best structure's parts within its sentence, and its roles."""
        model = infer_discrete(self.conditioned(), first_available_dim=-2, temperature=0)
        nodes = poutine.trace(model).get_trace(self.design, torch.tensor([sentence]), scenes).nodes
        parts = self.design.space.local_parts(
            np.array(sentence), np.array(nodes["structure"]["value"].item())
        )
        return parts.tolist(), [
            nodes[f"roles_{slot}"]["value"].item() for slot in range((parts[1:] >= 0).sum())
        ]


def case(seed=0, lines=LINES, normalised=True, groups=CHAPTER, scale=0.4, roles=CHAPTER_ROLES, **pieces):
    sentences = [sentence_of(line) for line in lines]
    program = Learner(templates_of(groups), normalised, **pieces)
    design = Design.of(program.space(hear(sentences)), program.templates, roles)
    scenes = Scenes.of(
        [(s, s.propositions[0]) for s in sentences],
        roles,
        SceneSettings(scene_seed=seed),
        frozenset({"she", "dog", "me"}),
    )
    rng = np.random.default_rng(seed)
    shapes = len(design.names.structure), (len(design.names.role), len(roles))
    return Case(
        program,
        design,
        scenes,
        Parameters(*(rng.normal(0, scale, shape).astype(np.float32) for shape in shapes)),
    )
