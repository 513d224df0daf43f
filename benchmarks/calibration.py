"""Do the intervals of `diagnose --effect` cover the truth? python benchmarks/calibration.py [CORPORA]

Each generated corpus has its own weights, drawn from the prior, and scenes of four labels for each event.
"""

import sys
from collections import Counter
from functools import partial

import numpy as np
import torch
from simulated import assumptions_of, design_of, hierarchical, normal, training_set

from lsrl_ppl.fitted.run.contrasts import Contrasts
from lsrl_ppl.fitted.run.effects import effects_of
from lsrl_ppl.fitted.run.latents import fit_sites
from lsrl_ppl.inference.latent.priors import Priors

SENTENCES = 600
EFFECTS = {
    normal: ["animate", "verb_position", "verb=see"],
    hierarchical: ["animate", "verb_position", "verb=see", "verb_scale"],
}


def estimates(prior, seed, method="laplace", sentences=SENTENCES):
    """Each effect's true value and its posterior, on one corpus."""
    torch.manual_seed(seed)
    assumptions = assumptions_of(prior, seed)
    truth = Priors(partial(assumptions.program.glance, design_of(assumptions, sentences))).draw({})
    fitted = training_set(assumptions, sentences, truth)
    contrasts = Contrasts(fitted).of(EFFECTS[prior])
    effects = effects_of(fitted, fitted.guide or fit_sites(fitted, 60), contrasts, method, (2, 200), seed)
    return {name: (float(contrasts[name](truth)), effect) for name, effect in effects.items()}


if __name__ == "__main__":
    corpora = int(sys.argv[1]) if sys.argv[1:] else 100
    print("| Prior | Effect | 90% intervals that cover | Their width over the prior's |\n|---|---|---|---|")
    for prior in EFFECTS:
        covered, width = Counter(), Counter()
        for seed in range(corpora):
            for name, (true, effect) in estimates(prior, seed).items():
                low, high = np.quantile(effect.draws, [0.05, 0.95])
                covered[name] += low <= true <= high
                width[name] += np.ptp(effect.interval) / np.ptp(effect.prior_interval) / corpora
        for name in covered:
            print(
                f"| {prior.__name__} | `{name}` | {covered[name]} of {corpora} | {width[name]:.2f} |",
                flush=True,
            )
    print("\n| Prior | Effect | Laplace | NUTS | Chains sound |\n|---|---|---|---|---|")
    for prior in EFFECTS:
        pair = [estimates(prior, 0, method, SENTENCES // 2) for method in ("laplace", "nuts")]
        for name in pair[0]:
            cells = (
                "{:.2f} ({:.2f} to {:.2f})".format(own[name][1].mean, *own[name][1].interval) for own in pair
            )
            print(
                f"| {prior.__name__} | `{name}` |",
                " | ".join(cells),
                f"| {pair[1][name][1].sound} |",
                flush=True,
            )
