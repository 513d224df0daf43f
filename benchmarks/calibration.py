"""Do the intervals of `diagnose --effect` cover the truth? python benchmarks/calibration.py [CORPORA]

Each generated corpus has its own weights, drawn from the prior, and scenes of three labels for each event.
"""

import sys
from collections import defaultdict
from functools import partial

import numpy as np
import torch
from simulated import assumptions_of, design_of, hierarchical, normal, training_set

from lsrl_ppl.fitted.run.latents import fit_sites
from lsrl_ppl.fitted.run.posterior.contrasts import Contrasts
from lsrl_ppl.fitted.run.posterior.effects import samples_of
from lsrl_ppl.inference.latent.priors import Priors

SENTENCES = 300
# Far fewer draws than the default, which also tries how the intervals allow for that.
SHAPE = 2, 60
EFFECTS = {
    normal: ["animate", "verb_position", "verb=see"],
    hierarchical: ["animate", "verb_position", "verb=see", "verb_scale"],
}


def posteriors(prior, seed, methods, shape=SHAPE):
    """On one corpus, each effect's true value and each method's sample of it. A scale is on its logarithm."""
    torch.manual_seed(seed)
    assumptions = assumptions_of(prior, seed)
    truth = Priors(partial(assumptions.program.glance, design_of(assumptions, SENTENCES))).draw({})
    fitted = training_set(assumptions, SENTENCES, truth)
    contrasts, guide = Contrasts(fitted).of(EFFECTS[prior]), fitted.guide or fit_sites(fitted, 60)
    found = [samples_of(fitted, guide, contrasts, method, shape, seed) for method in methods]
    return {
        name: (float(own.unlinked(truth)), [each[name] for each in found]) for name, own in contrasts.items()
    }


def coverage(corpora):
    print("| Prior | Method | Effect | 90% intervals that cover | Their mean width | The prior's |")
    print("|---|---|---|---|---|---|")
    for prior, methods in ((normal, ("langevin", "laplace")), (hierarchical, ("langevin",))):
        rows = defaultdict(list)
        for seed in range(corpora):
            for name, (true, samples) in posteriors(prior, seed, methods).items():
                for method, sample in zip(methods, samples, strict=True):
                    rows[method, name].append((true, *sample.interval(0.9)))
        for (method, name), own in sorted(rows.items()):
            true, low, high = np.array(own).T
            cells = ((low <= true) & (true <= high)).sum(), np.mean(high - low), 2 * 1.645 * true.std()
            print(
                f"| {prior.__name__} | {method} | `{name}` |",
                "{} | {:.1f} | {:.1f} |".format(*cells),
                flush=True,
            )


def against_nuts():
    print("\n| Effect | NUTS, mean and sd | Langevin | Laplace |\n|---|---|---|---|")
    for name, (_, samples) in posteriors(normal, 0, ("nuts", "langevin", "laplace"), (2, 150)).items():
        cells = (f"{np.mean(sample.draws):.2f}, {np.std(sample.draws):.2f}" for sample in samples)
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    coverage(int(sys.argv[1]) if sys.argv[1:] else 100)
    against_nuts()
