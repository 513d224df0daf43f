"""Each option's default and range, for the command and for Python alike. It imports nothing heavy."""

from typing import Any

ENCODING = "utf-8"
SPEAKERS = "parents"
SEED = 0
NOUN_RULE = "share"

HMM_METHOD = "vb"
RESTARTS = 1
DEVICE = "cpu"

CHAINS = 4
DRAWS = 200
SVI_STEPS = 200
EFFECT_METHOD = "auto"
EFFECT_METHODS = ("auto", "nuts", "langevin", "laplace")

INDUCTION = "coupled"
INDUCTION_METHODS = ("syntax", "keys", "factored", "coupled")
ARGUMENT_SOURCES = ("gold", "rules")
LANGUAGE = "first"

LABEL_FORMAT = "text"
DEMO_FOLDER = "demo"
MODEL_FILE = "my_model.py"

# `features` and `epochs` are the learner's own.
TRAINING: dict[str, Any] = {
    "condition": "superset-hmm",
    "learner": "latent-classifier",
    "runs": 1,
    "seed": SEED,
    "noun_rule": NOUN_RULE,
    "seed_noun_count": None,
    "whole_sentences": False,
    "in_order": False,
    "staged": True,
    "averaged": True,
    "decoding": "expected",
    "superset": 4,
    "distractors": "uniform",
    "wrong_scenes": 0.0,
    "missing_roles": 0.0,
    "scene_seed": 0,
    "structure": "nouns",
    "predicates": "verbs",
    "roles_from": None,
    "utterances": None,
    "memory": 0,
    "drop_arguments": 0.0,
}
CHOICES = {
    "decoding": ("expected", "best"),
    "distractors": ("uniform", "frequency", "neighbours"),
    "structure": ("nouns", "events"),
    "predicates": ("verbs", "all"),
    "roles_from": ("labels", "trees"),
}
MAX_SUPERSET = 12
MAX_MEMORY = 20
# What differs under the event structure.
EVENTS: dict[str, Any] = {
    "condition": "superset-hmm-soft",
    "learner": "marginal",
    "superset": 5,
    "distractors": "frequency",
}
