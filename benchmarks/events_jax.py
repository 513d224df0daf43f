"""The event likelihood of a whole corpus in JAX, written to be as fast as JAX allows.

All pairs are scored at once with no padding. The two recursions over subsets run in buckets of like size,
with the batch last so that they vectorise. It covers padded supersets of labels, with factors on roles.
"""

from collections.abc import Callable
from math import lgamma
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import gammaln

from lsrl_ppl.corpus.text import offsets_of, owners_of, ranges
from lsrl_ppl.inference.events.lattice import EventLattice

WIDTHS = np.array([2, 3, 4, 5, 6, 8, 10, 13, 18, 30, 500])
TINY = 1e-30
UNCHECKED = {"mode": "promise_in_bounds", "wrap_negative_indices": False}


class Words(NamedTuple):
    """Some (candidate, event) pairs, as the last axis. Past a sentence's words comes one that has no role."""

    pair: Any  # [words, batch]
    cell: Any  # [words, labels, batch]: places in the flattened table of pairs by roles
    final: Any  # [subsets, batch]
    candidate: Any
    constant: Any


class Corpus(NamedTuple):
    predicate_features: Any  # [templates, candidates], and the others likewise
    argument_features: Any
    role_features: Any
    owner: Any  # each pair's candidate
    sentence: Any  # each candidate's
    standing: Any
    told: Any  # [pairs, roles]: the feedback, over q
    words: list[Words]
    events: list[tuple[Any, Any]]  # sentences, and [candidates, events, batch] places among the matches


def gradient_of(lattice: EventLattice, usable: np.ndarray, q: np.ndarray) -> Callable[..., Any]:
    """A function of u and w that gives each usable sentence's log-likelihood, and their sum's gradients."""
    corpus = jax.device_put(_bucketed(lattice, usable, q))

    def summed(u: Any, w: Any, corpus: Corpus) -> tuple[Any, Any]:
        values = _log_likelihoods(u, w, corpus, lattice.no_role_bias, len(usable))[np.flatnonzero(usable)]
        return values.sum(), values

    jitted = jax.jit(jax.grad(summed, (0, 1), has_aux=True))
    return lambda u, w: jax.block_until_ready(jitted(u, w, corpus))[::-1]


def _log_likelihoods(u: Any, w: Any, corpus: Corpus, bias: float, sentences: int) -> Any:
    predicate, by_role = _linear(u, corpus.predicate_features), _linear(w, corpus.role_features)
    shift = _linear(u, corpus.argument_features) - bias
    chances = jax.nn.softmax(by_role.at[:, -1].add(-shift))
    role, none = chances[:, :-1], chances[:, -1]

    allowed = jnp.log(none + (role * corpus.standing).sum(1))
    unaided = predicate + jax.ops.segment_sum(allowed, corpus.owner, len(predicate), indices_are_sorted=True)
    values = -jax.ops.segment_sum(jax.nn.softplus(unaided), corpus.sentence, sentences)

    role, none = jnp.append((role * corpus.told).ravel(), 0.0), jnp.append(none, 1.0)
    matches = [
        predicate[own.candidate]
        + own.constant
        + jnp.log(TINY + (own.final * _subsets(_at(role, own.cell), _at(none, own.pair))).sum(0))
        for own in corpus.words
    ]
    matched = jnp.concatenate([*matches, jnp.array([-jnp.inf])])
    for own, places in corpus.events:
        scores = _at(matched, places)
        top = jax.lax.stop_gradient(scores.max(0))
        every = _subsets(jnp.exp(scores - top), jnp.ones((len(scores), 1)))[-1]
        values = values.at[own].add(jnp.log(every) + top.sum(0) - lgamma(len(top) + 1))
    return values


def _at(values: Any, places: Any) -> Any:
    return values.at[places].get(**UNCHECKED)


@jax.custom_vjp
def _linear(weights: Any, features: Any) -> Any:
    """A template at a time, both ways. That is five times as fast as one gather, or a sparse product."""
    start = jnp.zeros((features.shape[1], *weights.shape[1:]))
    return jax.lax.scan(lambda summed, own: (summed + _at(weights, own), None), start, features)[0]


def _scattered(saved: tuple[Any, Any], gradient: Any) -> tuple[Any, None]:
    def add(summed: Any, own: Any) -> tuple[Any, None]:
        return summed.at[own].add(gradient, **UNCHECKED), None

    weights, features = saved
    return jax.lax.scan(add, jnp.zeros_like(weights), features)[0], None


_linear.defvjp(lambda *given: (_linear(*given), given), _scattered)


def _subsets(taking: Any, passing: Any) -> Any:
    """The weight of the matchings that take each subset of columns: [subsets, batch]."""
    columns, batch = taking.shape[1:]

    def add_row(table: Any, row: tuple[Any, Any]) -> tuple[Any, None]:
        onward = table * row[1]
        for column in range(columns):
            without = table.reshape(-1, 2, 1 << column, batch)[:, :1] * row[0][column]
            onward += jnp.pad(without, ((0, 0), (1, 0), (0, 0), (0, 0))).reshape(table.shape)
        return onward, None

    return jax.lax.scan(add_row, jnp.zeros((1 << columns, batch)).at[0].set(1), (taking, passing))[0]


def _bucketed(lattice: EventLattice, usable: np.ndarray, q: np.ndarray) -> Corpus:
    feedback = lattice.feedback
    if feedback.by_count.any() or len(feedback.once) or len(lattice.tied) or len(lattice.salience):
        raise ValueError("the JAX peer covers only supersets of labels, with factors on roles")
    candidates, events = np.diff(lattice.candidate_start), np.diff(lattice.event_start) * usable
    first_match, sentence = offsets_of(candidates * events), owners_of(candidates)
    candidate = owners_of(events[sentence])
    event = ranges(lattice.event_start[sentence], events[sentence])

    sizes, widths = np.diff(lattice.label_start)[event], np.diff(lattice.part_start)
    # The few events with more labels than the superset need no finer buckets.
    kinds = sizes * len(WIDTHS) + WIDTHS.searchsorted(widths[candidate]) * lattice.padded[event]
    buckets = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
    place = np.append(np.concatenate(buckets).argsort(), len(event))

    by_events = []
    for count in np.unique(events[events > 0]):
        own = np.flatnonzero(events == count)
        row = np.arange(candidates[own].max())[:, None, None]
        match = first_match[own] + row * count + np.arange(count)[:, None]
        by_events.append((own, place[np.where(row < candidates[own], match, -1)]))
    return Corpus(
        lattice.predicate_features.T,
        lattice.argument_features.T,
        lattice.role_features.T,
        owners_of(widths),
        sentence,
        lattice.standing.roles,
        feedback.roles / q,
        [_words(lattice, candidate[own], event[own], q) for own in buckets],
        by_events,
    )


def _words(lattice: EventLattice, candidate: np.ndarray, event: np.ndarray, q: np.ndarray) -> Words:
    size, widths = np.diff(lattice.label_start)[event[0]], np.diff(lattice.part_start)[candidate]
    labels = lattice.labels[lattice.label_start[event] + np.arange(size)[:, None]]
    word, pairs = np.arange(max(widths.max(), 1))[:, None], len(lattice.part_token)
    pair = np.where(word < widths, lattice.part_start[candidate] + word, pairs)
    left = size - np.bitwise_count(np.arange(1 << size))[:, None]
    return Words(
        pair,
        np.minimum(pair[:, None] * len(q) + labels, pairs * len(q)),
        np.exp(gammaln(left + 1)) * (lattice.padded[event] | (left == 0)),
        candidate,
        np.log(q[labels]).sum(0) - lgamma(size + 1),
    )
