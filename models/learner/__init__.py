"""The Latent BabySRL learner."""

PIECES = {
    "structure_prior": "function(weights) that samples u, the weights of the structure classifier",
    "role_prior": "function(weights) that samples w, the weights of the role classifier",
    "standing": "list of constraints that always apply",
    "feedback": "list of constraints added to the condition's feedback, in training only",
    "conditions": "dict from a new condition's name to its list of feedback constraints",
    "candidate": "function(token) that says which words may be predicates or arguments",
    "max_arguments": "the most arguments of a predicate, 1 to 4",
    "role_features": "list of feature templates added to the role classifier",
    "argument_features": "list of feature templates added to the structure classifier, for arguments",
    "predicate_features": "list of feature templates added to the structure classifier, for predicates",
}
