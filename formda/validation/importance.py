"""Permutation importance: what held-out cases lose when a term takes other cases' values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from formda.checks import check_choice
from formda.design.matrix import Design
from formda.design.model_frame import ModelFrame
from formda.errors import FormdaError
from formda.model import splits
from formda.model.fitted_model import FittedModel
from formda.model.method import Spec
from formda.model.sample import Sample
from formda.model.training import train
from formda.numerics.arrays import Array, blocks
from formda.numerics.distributions import t_critical
from formda.validation import metrics
from formda.validation.case_scores import MeanScore
from formda.validation.resampling import fitting_folds, resample
from formda.validation.schemes import Scheme
from formda.validation.shuffling import Hierarchy, Shuffled
from formda.validation.uncertainty import FOLD_INFLATION
from formda.validation.workers import jobs_for

CHANGES = {
    "brier": "Rise in Brier score",
    "log_loss": "Rise in log loss",
    "accuracy": "Fall in hit rate",
    "expected_cost": "Rise in expected cost",
}

# For one term in one fold: the most cases that are scored, and the pairs that shuffles make up.
MAX_CASES, PAIRS = 2000, 400
MAX_SHUFFLES = 20
MAX_BASIS = 5000  # the most rows on which an interaction is regressed on its margins
# The work grows with the square of the terms, so beyond this many the pairs are fewer.
MANY_TERMS = 100
# Set by simulation: the jackknife overstates the variance of trees and of tuned methods.
JACKKNIFE_SHARE = 0.6


class _Pairs(NamedTuple):
    """Single cases, their weights under the priors, and their donors (shuffles, cases)."""

    cases: ModelFrame
    weights: Array
    donors: Array


def importance_table(
    spec: Spec, sample: Sample, measure: MeanScore, n_folds: int = 10, n_jobs: int | None = None
) -> pd.DataFrame:
    """Each term's `importance`, largest first, with its 95% `lower` and `upper`.

    Parameters
    ----------
    spec : Spec
    sample : Sample
    measure : {"brier", "log_loss", "accuracy", "expected_cost"}
        The importance is the rise in a loss, or the fall in the hit rate.
    n_folds : int
        There are fewer if a fold would not hold two cases or subjects for each group.
    n_jobs : int, optional

    Examples
    --------
    >>> import formda
    >>> fit = formda.qda("species ~ .", formda.datasets.load("iris"))
    >>> importance_table(fit.fitted_model.spec, fit.sample, "accuracy").index[0]
    'petal_length'
    """
    check_choice("measure", measure, CHANGES)
    names = sample.blueprint.formula.term_names
    scheme, rng = Scheme.in_pairs(sample, n_folds), np.random.default_rng(sample.seed)
    size = max(PAIRS * MANY_TERMS // max(len(names), MANY_TERMS), PAIRS // 10)
    probes = _pairs(sample, sample.frame, size, size, rng)
    hierarchy, basis = Hierarchy.of(sample.blueprint), _basis(sample)

    def in_fold(job: tuple[splits.Split, _Pairs]) -> tuple[_Pairs, Array, Array]:
        (fold, held_out), own = sample.split(*job[0]), job[1]
        with fitting_folds():
            fitted = train(spec, fold)
        tested, probed = (
            _rises(fitted, held_out, p, hierarchy, basis, measure) for p in (own, probes)
        )
        return own, tested, np.average(probed, 1, probes.weights)

    folds = (
        (split, _pairs(sample, splits.take(sample.frame, split[1]), MAX_CASES, size, rng))
        for split in scheme.splits()
    )
    found = resample(in_fold, folds, "Importance", scheme.size, jobs_for([spec], sample, n_jobs))
    pairs, tested, probed = zip(*found, strict=True)
    figures = _with_limits(pairs, np.hstack(tested), np.array(probed))
    columns = pd.Index(["importance", "lower", "upper"], name=measure)
    table = pd.DataFrame(figures, pd.Index(names, name="term"), columns)
    return table.sort_values("importance", ascending=False, kind="stable")


def _pairs(
    sample: Sample, among: ModelFrame, most: int, size: int, rng: np.random.Generator
) -> _Pairs:
    """At most so many of some cases, each with enough donors to make about `size` pairs."""
    rows = _evenly(among.copies, int(min(among.copies.sum(), most)), rng)
    weights = among.case_weights[rows] * sample.class_weights[among.strata[rows]]
    n_shuffles = int(np.clip(size // len(rows), 1, MAX_SHUFFLES))
    donors = [_evenly(weights + 1e-300, len(rows), rng) for _ in range(n_shuffles)]
    return _Pairs(among.take(rows), weights, np.array(donors))


def _basis(sample: Sample) -> tuple[Array, Array]:
    """Rows of the frame with their weights under the priors: all, or a fair draw from many."""
    rows, weights = sample.design.positions, sample.frequencies * sample.class_weights[sample.y]
    if len(rows) <= MAX_BASIS:
        return rows, weights
    return rows[_evenly(weights, MAX_BASIS, np.random.default_rng(sample.seed))], np.ones(MAX_BASIS)


def _evenly(weights: Array, size: int, rng: np.random.Generator) -> Array:
    """Positions in a random order, each as nearly its due number of times as can be."""
    order = rng.permutation(len(weights))
    due = np.cumsum(weights[order])
    marks = (np.arange(size) + rng.uniform(0.01, 0.99)) * due[-1] / size
    return np.asarray(rng.permutation(order[due.searchsorted(marks)]))


def _rises(
    fitted: FittedModel,
    learned: Design,
    pairs: _Pairs,
    hierarchy: Hierarchy,
    basis: tuple[Array, Array],
    measure: MeanScore,
) -> Array:
    """Each case's mean rise in loss, (terms, cases). `learned` has the fold's own variables."""
    rows, y = pairs.cases.design.positions, pairs.cases.strata
    intact = _losses(fitted, replace(learned, rows=rows), y, measure)
    if np.isnan(intact).all():
        raise FormdaError(f"This method gives no probabilities, so it has no {measure}.")
    names = fitted.blueprint.formula.term_names
    read = {term for column in fitted.encoder.columns for term in hierarchy.moving(column)}
    used, donors = np.flatnonzero([name in read for name in names]), rows[pairs.donors].ravel()
    rises, n = np.zeros((len(names), len(rows))), len(pairs.donors)
    for batch in blocks(len(used), len(donors)):
        terms = used[batch]
        parts = (
            np.tile(rows, n * len(terms)),
            np.tile(donors, len(terms)),
            terms.repeat(len(donors)),
        )
        design = Shuffled(learned.frame, learned.values, *parts, fitted.blueprint, hierarchy, basis)
        losses = _losses(fitted, design.among_seen_cells(), np.tile(y, n * len(terms)), measure)
        # A case that the shuffle leaves with no values has no answer, and counts for nothing.
        rises[terms] = np.nan_to_num(losses.reshape(len(terms), n, -1) - intact).mean(axis=1)
    return np.where(abs(rises) < 1e-12, 0, rises)


def _losses(fitted: FittedModel, design: Design, y: Array, measure: MeanScore) -> Array:
    if measure in ("brier", "log_loss"):
        return np.asarray(getattr(metrics, measure)(y, fitted.posteriors(design)))
    rule, assigned = fitted.decision_rule, fitted.assign(design)
    costs = rule.cost_matrix if measure == "expected_cost" else 1 - np.eye(len(rule.priors))
    return np.where(assigned < 0, np.nan, costs[y, assigned])


def _with_limits(pairs: Sequence[_Pairs], rises: Array, probed: Array) -> Array:
    """The mean rises and their limits, which allow for other test cases and other training cases.

    The second part is a jackknife: each fold's fit scored the same cases, the probes. Without it
    two correlated terms of noise look important, since a fit plays one off against the other.
    """
    weights = np.concatenate([p.weights for p in pairs])
    units = np.arange(len(weights))
    if pairs[0].cases.subjects is not None:
        subjects = np.concatenate([p.cases.subjects for p in pairs])
        units = np.unique(subjects, return_inverse=True)[1]
    shares = weights / weights.sum()
    means = rises @ shares
    totals = np.array([np.bincount(units, row) for row in (rises - means[:, None]) * shares])
    df = max(1 / (np.bincount(units, shares) ** 2).sum() - 1, 1)
    jackknife = (len(probed) - 1) * probed.var(axis=0)
    variance = FOLD_INFLATION * (totals**2).sum(axis=1) + JACKKNIFE_SHARE * jackknife
    reach = t_critical(0.025, df) * np.sqrt(variance)
    # On noise, leaving cases out turns a fit against them, though no term is worse than useless.
    return np.column_stack([means, means - reach, np.maximum(means, 0) + reach])
