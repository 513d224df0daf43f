"""The default of each option, for the command and for Python alike. It imports nothing heavy."""

from typing import Any

# `features` and `epochs` are the learner's own.
TRAINING: dict[str, Any] = {
    "condition": "superset-hmm",
    "learner": "latent-classifier",
    "runs": 1,
    "seed": 0,
    "noun_rule": "share",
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
}
