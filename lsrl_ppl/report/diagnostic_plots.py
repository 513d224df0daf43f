"""The plots of the diagnostic report."""

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from lsrl_ppl.diagnostics.hmm import HmmDiagnosis
from lsrl_ppl.diagnostics.learner import RunDiagnosis
from lsrl_ppl.metrics.bootstrap import interval
from lsrl_ppl.metrics.roles import METRICS
from lsrl_ppl.report.figures import NAMES, literal, panels


def hmm_course(diagnosis: HmmDiagnosis) -> Figure:
    hmm = diagnosis.hmm
    figure, axes = panels(2, height=3)
    for number, restart in enumerate(hmm.restarts):
        style = {"color": "C0", "marker": ".", "zorder": 3} if number == hmm.best else {"color": "0.7"}
        steps = np.arange(1, len(restart.history) + 1)
        axes[0].plot(steps, [step.objective for step in restart.history], **style)
        axes[1].plot(steps, [step.perplexity for step in restart.history], **style)
    objective = "ELBO" if hmm.settings.method == "vb" else "Log-likelihood"
    for panel, title in zip(axes, (f"{objective}, nats a token", "Held-out perplexity"), strict=True):
        panel.set(title=title, xlabel="Pass")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def hmm_states(diagnosis: HmmDiagnosis) -> Figure:
    states, layout = diagnosis.states, diagnosis.hmm.layout
    figure, (bars, grid) = panels(2, height=4.2)
    bars.bar(
        range(len(states)),
        [state.share for state in states],
        color=["C1" if state.is_noun else "C0" for state in states],
    )
    bars.plot(diagnosis.dead, [0] * len(diagnosis.dead), "x", color="C3", clip_on=False)
    bars.legend(
        handles=[
            Patch(color=color, label=name)
            for color, name in (("C1", "noun state"), ("C0", "other"), ("C3", "dead (x)"))
        ],
        frameon=False,
    )
    bars.set(title="Share of tokens", xlabel="State")
    image = grid.imshow(
        diagnosis.hmm.estimate.mean.transition.numpy(), cmap="Blues", norm=PowerNorm(0.5, 0, 1)
    )
    for edge in layout.first_state[1:-1]:
        for line in (bars.axvline, grid.axvline, grid.axhline):
            line(edge - 0.5, color="0.5", linewidth=0.6)
    grid.set(title="Transition probability", xlabel="To state", ylabel="From state")
    figure.colorbar(image, shrink=0.8)
    return figure


def effects(diagnosis: RunDiagnosis) -> Figure:
    """Each effect's posterior beside its prior, on an axis of its own."""
    found = diagnosis.effects
    figure = Figure(figsize=(9, 0.7 + 1.25 * len(found)), layout="constrained")
    for panel, (name, effect) in zip(
        figure.subplots(len(found), squeeze=False)[:, 0], found.items(), strict=True
    ):
        ends = np.array([*effect.interval, *effect.prior_interval, 0])
        grid = ends.min() + np.ptp(ends) * np.linspace(-0.1, 1.1, 600)
        for draws, color, label in ((effect.prior_draws, "0.6", "Prior"), (effect.draws, "C0", "Posterior")):
            # Silverman's width by the quartiles, since a prior's tails may be heavy.
            width = max(
                0.67 * np.ptp(np.quantile(draws, [0.25, 0.75])) * draws.size**-0.2, np.ptp(grid) / 400
            )
            density = np.exp(-(((grid[:, None] - draws.ravel()) / width) ** 2) / 2).mean(1)
            panel.fill_between(
                grid, density / density.max(), color=color, alpha=0.5, linewidth=0, label=label
            )
            panel.plot(grid, density / density.max(), color=color, linewidth=1, zorder=3)
        panel.plot(effect.interval, [-0.12] * 2, color="C0", label="95% interval")
        panel.plot(effect.mean, -0.12, "o", color="C0", markersize=4)
        panel.axvline(0, color="0.3", linewidth=0.8)
        panel.set_title(literal(f"{name} ({effect.method}{', not sound' * bool(effect.doubt)})"), loc="left")
        panel.set(yticks=[], ylim=(-0.25, 1.05), xlim=grid[[0, -1]])
        panel.spines[["left", "top", "right"]].set_visible(False)
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def forest(diagnosis: RunDiagnosis) -> Figure:
    posterior = diagnosis.posterior
    assert posterior is not None and posterior.nuts is not None
    roles = diagnosis.run.roles
    pair = roles.agent_and_patient
    features = sorted(posterior.nuts.features, key=lambda name: (name.partition("=")[0], name[::-1]))
    figure, (left, right) = panels(2, height=1.7 + 0.33 * len(features), sharey=True, width_ratios=[3, 2])
    for row, feature in enumerate(features):
        draws, at = posterior.nuts.agent_odds(feature), posterior.training_set.design.names.role[feature]
        left.plot(
            interval(draws),
            [row - 0.14] * 2,
            color="C0",
            label="NUTS: these features alone" if not row else None,
        )
        prior, place = posterior.nuts.prior, posterior.nuts.features.index(feature)
        reach = 1.96 * np.sqrt(prior.variance[place, pair].sum())
        start = prior.mean[place, pair] @ [1, -1] - reach
        left.barh(row, 2 * reach, 0.7, start, color="0.9", label="Prior" if not row else None)
        left.plot(draws.mean(), row - 0.14, "o", color="C0", markersize=4)
        mean, sd = posterior.svi.w.mean[at, pair] @ [1, -1], np.hypot(*posterior.svi.w.sd[at, pair])
        left.errorbar(
            mean,
            row + 0.14,
            xerr=1.96 * sd,
            fmt="s",
            color="C1",
            markersize=3,
            label="SVI: beside all other features" if not row else None,
        )
        own = diagnosis.run_odds(feature)
        right.plot(own, np.full(len(own), row), "|", color="0.25", markersize=9)
    names = [
        feature.partition("=")[2] + (" the verb" if feature.startswith("verb") else "")
        for feature in features
    ]
    left.set_yticks(range(len(features)), list(map(literal, names)))
    left.set(title="Posterior, with 95% intervals", ylim=(len(features) - 0.5, -0.5))
    right.set(title="Spread of the runs (not a posterior)")
    for panel in (left, right):
        panel.axvline(0, color="0.6", linewidth=0.8)
        panel.set_xlabel(literal(f"{roles.agent} weight − {roles.patient} weight"))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def learning_curves(diagnosis: RunDiagnosis) -> Figure:
    figure, axes = panels(3, height=2.8, sharey=True)
    for panel, metric in zip(axes, ("predicate", "argument_f1", "role_f1"), strict=True):
        curves = diagnosis.curves[:, :, METRICS.index(metric)]
        panel.plot(np.arange(1, curves.shape[1] + 1), curves.T, marker=".", alpha=0.7)
        panel.set(title=NAMES[metric], xlabel="Epoch", ylim=(0, 1))
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def reliability(diagnosis: RunDiagnosis) -> Figure:
    stated = diagnosis.run.stated()
    figure, axes = panels(len(stated), width=7, height=3.2, sharey=True)
    for panel, (name, pairs) in zip(axes, stated.items(), strict=True):
        bins = np.minimum(pairs[:, 0] * 10, 9).astype(int)
        means = np.array(
            [[*pairs[bins == which].mean(0), (bins == which).mean()] for which in np.unique(bins)]
        )
        panel.plot([0, 1], [0, 1], color="0.7")
        panel.scatter(means[:, 0], means[:, 1], s=10 + 400 * means[:, 2], alpha=0.8)
        panel.set(title=f"{name.capitalize()}s", xlabel="Stated probability")
    axes[0].set_ylabel("Share right")
    return figure
