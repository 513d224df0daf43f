"""What `--effect` names: a feature, a template, a latent site, or any contrast of them, as one number."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np
import torch
from torch.distributions.transforms import Transform, identity_transform

from lsrl_ppl.corpus.roles import Roles
from lsrl_ppl.errors import LsrlError, unknown_name
from lsrl_ppl.fitted.run.posterior.wanted import Terms, Wanted, by_name
from lsrl_ppl.fitted.run.training_set import TrainingSet
from lsrl_ppl.inference.latent.priors import Values
from lsrl_ppl.models.learner.design import UNSEEN

# A site or a template with more values than this is not listed value by value.
MOST_LISTED = 8


@dataclass(frozen=True, eq=False)
class Contrast:
    """A sum of `terms`: u, w or a site, flat positions in it, and their coefficients.

    The `link` leads to its range from the real line, on which it is approximated as Normal.
    """

    meaning: str
    terms: Sequence[tuple[int | str, torch.Tensor, torch.Tensor]]
    link: Transform = field(default_factory=lambda: identity_transform)

    def __call__(self, values: Values) -> torch.Tensor:
        total = torch.zeros(())
        for site, places, coefficients in self.terms:
            value = values.named[site] if isinstance(site, str) else (values.u, values.w)[site]
            total = total + value.reshape(-1)[places] @ coefficients
        return total

    def unlinked(self, values: Values) -> torch.Tensor:
        return self.link.inv(self(values))


@dataclass(frozen=True, eq=False)
class Contrasts:
    """The contrasts that one training set's names allow."""

    training_set: TrainingSet

    def of(self, wanted: Wanted) -> dict[str, Contrast]:
        found: dict[str, Contrast] = {}
        for name, terms in by_name(wanted).items():
            found |= (
                self._named(name, terms.strip())
                if isinstance(terms, str)
                else {name: self._of_terms(name, terms)}
            )
        return found

    def of_model(self) -> dict[str, Contrast]:
        """For what the model file changed: its latent sites, its features, and those whose prior it set."""
        training_set = self.training_set
        program, stock = training_set.assumptions.program, training_set.assumptions.program.stock
        every, usual = (
            {t.name for t in (*own.role, *own.argument, *own.predicate)} for own in (program.templates, stock)
        )
        names = [name for name, value in self._sites.items() if value.numel() <= MOST_LISTED]
        names += [name for name in self._templates if name in every - usual]
        sites = training_set.compiled.sites
        for index, prior in (
            zip(self._features, (sites.u, sites.w), strict=True) if not training_set.priors.unusual else ()
        ):
            table = np.column_stack([prior.mean, prior.variance])
            changed = np.flatnonzero((table != table[0]).any(1))
            features = [name for name in np.array(list(index))[changed].tolist() if not name.endswith(UNSEEN)]
            templates = dict.fromkeys(name.partition("=")[0] for name in features)
            names += features if len(features) <= MOST_LISTED else list(templates)[:MOST_LISTED]
        usable = [name for name in names if name in self._sites or self._can_contrast(name)]
        return self.of(list(dict.fromkeys(usable)))

    def _named(self, key: str, name: str) -> dict[str, Contrast]:
        if name.partition("[")[0] in self._sites:
            return self._of_site(key, name)
        if name in self.training_set.priors.parameters:
            raise LsrlError(
                f"'{name}' is a pyro.param, which has no posterior; give it a prior with pyro.sample"
            )
        feature, _, role = (
            name.rpartition("@") if "@" in name and not self._is_feature(name) else (name, "", "")
        )
        if feature in self._templates:
            site, rows = self._templates[feature]
            names = list(self._features[site])
            commonest = [names[row] for row in rows[np.argsort(-self._counts[site][rows], kind="stable")]]
            feature = f"{feature}=yes" if f"{feature}=yes" in commonest else commonest[0]
        if not self._is_feature(feature):
            template = feature.partition("=")[0]
            siblings = [own for index in self._features for own in index if own.startswith(f"{template}=")]
            raise unknown_name("effect", name, siblings or [*self._sites, *self._templates])
        return {key: self._of_feature(feature, role)}

    def _is_feature(self, name: str) -> bool:
        return any(name in index for index in self._features) and not name.endswith(UNSEEN)

    def _can_contrast(self, name: str) -> bool:
        site, rows = self._templates[name.partition("=")[0]]
        return len(rows) > 1 and (site == 0 or bool(self.training_set.design.roles.agent_and_patient))

    def _of_feature(self, feature: str, role: str) -> Contrast:
        """Against the template's other values, as often as each occurs. A weight alone is not identified."""
        template = feature.partition("=")[0]
        site = int(feature in self._features[1])
        rows = self._rows(site, template)
        shares = np.where(rows == self._features[site][feature], 0.0, self._counts[site][rows])
        if not shares.any():
            raise LsrlError(
                f"every part of the training sentences has '{feature}', so it has no effect to estimate"
            )
        by_row = torch.from_numpy(
            np.where(rows == self._features[site][feature], 1, -shares / shares.sum())
        ).float()
        names = list(self._features[site])
        others = names[rows[shares.argmax()]] if len(rows) == 2 else f"the other values of {template}"
        if site == 0:
            if role:
                raise LsrlError(f"'{feature}' is a feature of u, which has no roles; leave out @{role}")
            meaning = (
                f"how much {feature} raises the log odds of a predicate or an argument, against {others}"
            )
            return Contrast(meaning, [(0, torch.from_numpy(rows), by_row)])
        odds, by_role = self._odds(role)
        places = torch.from_numpy(rows)[:, None] * len(by_role) + torch.arange(len(by_role))
        meaning = f"how much {feature} raises the log odds of {odds}, against {others}"
        return Contrast(meaning, [(1, places.ravel(), torch.outer(by_row, by_role).ravel())])

    def _odds(self, roles: str) -> tuple[str, torch.Tensor]:
        """`A0:A1` is one role over another. A lone role is set against the patient, or else the agent."""
        known, (first, _, second) = self._columns, roles.partition(":")
        first = first or "agent"
        second = second or (
            "agent" if known.patient and known.number(first) == known.number("patient") else "patient"
        )
        pair = [known.number(first), known.number(second)]
        if pair[0] == pair[1]:
            raise LsrlError(f"@{roles} sets a role against itself")
        by_role = torch.zeros(len(known))
        by_role[pair] = torch.tensor([1.0, -1.0])
        return f"{known[pair[0]]} over {known[pair[1]]}", by_role

    def _of_site(self, key: str, name: str) -> dict[str, Contrast]:
        site = name.partition("[")[0]
        value, latent = self._sites[site], self.training_set.priors.latents.get(site)
        link: Transform = identity_transform
        if (
            latent is not None
            and (base := getattr(latent.transform, "base_transform", latent.transform)).domain.event_dim == 0
        ):
            link = base
        indices = ["[" + ",".join(map(str, at)) + "]" for at in product(*map(range, value.shape))]
        each = {
            site + index * (value.numel() > 1): Contrast(
                f"the latent site {site}", [(site, torch.tensor([place]), torch.ones(1))], link
            )
            for place, index in enumerate(indices[:10_000])
        }
        if (name := name.replace(" ", "")) in each:
            return {key: each[name]}
        if name != site or value.numel() > MOST_LISTED:
            raise LsrlError(
                f"'{site}' has shape {tuple(value.shape)}; name one number, such as {next(iter(each))}"
            )
        mean = torch.full((value.numel(),), 1 / value.numel())
        return {
            key: Contrast(
                f"the mean of the latent site {site}", [(site, torch.arange(value.numel()), mean)], link
            )
        } | each

    def _of_terms(self, name: str, terms: Terms) -> Contrast:
        found: list[tuple[int | str, torch.Tensor, torch.Tensor]] = []
        for term, coefficient in terms.items():
            site: int | str
            if isinstance(term, tuple):
                if term[0] not in self._features[1]:
                    raise unknown_name("feature of w", term[0], self._features[1])
                site, place = (
                    1,
                    self._features[1][term[0]] * len(self._columns) + self._columns.number(term[1]),
                )
            elif term in self._features[0]:
                site, place = 0, self._features[0][term]
            elif term.partition("[")[0] in self._sites:
                site, places, _ = self._of_site(term, term)[term].terms[0]
                found.append((site, places, torch.full(places.shape, coefficient / len(places))))
                continue
            elif term in self._features[1]:
                raise LsrlError(f"'{term}' is a feature of w, so pair it with a role: ('{term}', 'A0')")
            else:
                raise unknown_name("feature of u or latent site", term, [*self._sites, *self._features[0]])
            found.append((site, torch.tensor([place]), torch.tensor([float(coefficient)])))
        if not any(coefficients.any() for *_, coefficients in found):
            raise LsrlError(f"the contrast '{name}' has no term")
        return Contrast("the contrast that was given", found)

    def _rows(self, site: int, template: str) -> np.ndarray:
        index = self._features[site]
        return np.array(
            [
                row
                for name, row in index.items()
                if name.startswith(f"{template}=") and not name.endswith(UNSEEN)
            ]
        )

    @cached_property
    def _columns(self) -> Roles:
        roles = self.training_set.design.roles
        return roles.or_none() if self.training_set.assumptions.recipe.events else roles

    @cached_property
    def _features(self) -> tuple[Mapping[str, int], Mapping[str, int]]:
        names = self.training_set.design.names
        return names.structure, names.role

    @cached_property
    def _counts(self) -> tuple[np.ndarray, np.ndarray]:
        design = self.training_set.design
        of_u = torch.cat([design.predicate.ravel(), design.argument.ravel()])
        return np.bincount(of_u, minlength=len(self._features[0])), np.bincount(
            design.role.ravel(), minlength=len(self._features[1])
        )

    @cached_property
    def _templates(self) -> dict[str, tuple[int, np.ndarray]]:
        """A name that u and w share is taken for w's."""
        rows: dict[tuple[str, int], list[int]] = {}
        for site, index in enumerate(self._features):
            for name, row in index.items():
                if not name.endswith(UNSEEN):
                    rows.setdefault((name.partition("=")[0], site), []).append(row)
        return {template: (site, np.array(own)) for (template, site), own in rows.items()}

    @cached_property
    def _sites(self) -> dict[str, torch.Tensor]:
        """The program's own latent and deterministic sites."""
        priors = self.training_set.priors
        named = priors.at(priors.start, priors.parameters).named
        return {
            name: value for name, value in named.items() if name not in (*priors.weights, *priors.parameters)
        }
