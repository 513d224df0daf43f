"""The event learner, changed one thing at a time: python benchmarks/ablation.py CORPUS HMM..."""

import sys
from typing import Any

import lsrl_ppl as lsrl
from lsrl_ppl.models.events.constraints import early, nouns_as_evidence, nouns_as_heads
from lsrl_ppl.models.learner.feedback import label_superset

RUNS = 8
NO_HEADS = lsrl.Model(conditions={"own": [label_superset, early(nouns_as_evidence())]})
ALWAYS = lsrl.Model(conditions={"own": [label_superset, nouns_as_evidence()]}, standing=[nouns_as_heads()])
CHANGES: dict[str, dict[str, Any]] = {
    "Nothing": {},
    "No stages": {"staged": False},
    "No averaging": {"averaged": False},
    "The chapter's features only": {"features": "chapter"},
    "No `locality` features": {"features": "chapter,extended"},
    "No cost for a role on a word that leads to a noun": {"model": NO_HEADS, "condition": "own"},
    "Seed nouns as evidence in every epoch": {"model": ALWAYS, "condition": "own"},
    "No seed nouns": {"seed_noun_count": 0},
    "No distractors (`set`)": {"condition": "set"},
    "Uniform distractors": {"distractors": "uniform"},
    "The neighbours' events": {"distractors": "neighbours"},
    "A quarter of the scenes wrong": {"wrong_scenes": 0.25},
    "A quarter of the roles missing": {"missing_roles": 0.25},
    "`latent-classifier`": {"learner": "latent-classifier"},
    "`latent-classifier` under `full`": {"learner": "latent-classifier", "condition": "full"},
}

if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    corpus, hmms = lsrl.corpus(sys.argv[1]), [lsrl.load(path) for path in sys.argv[2:]]
    print("| Change | Predicate F1 | Role F1 | At the head |\n|---|---|---|---|")
    for name, change in CHANGES.items():
        run = lsrl.train(corpus, hmm=hmms, structure="events", runs=RUNS, **change)
        predicate, role = (run.summary().loc[f"whole.{score}_f1"] for score in ("predicate", "role"))
        interval = f"{role['mean']:.2f} ({role['low']:.2f} to {role['high']:.2f})"
        print(f"| {name} | {predicate['mean']:.2f} | {interval} | {run.whole.at_head:.2f} |", flush=True)
