"""Find the cases that lie so far from their group that one of them can spoil the fit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from formda.discriminants.solver.covariances import mixture
from formda.discriminants.solver.discriminant import Discriminant
from formda.errors import quote_all
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.distributions import chi2_critical, f_critical
from formda.numerics.gaussian import Gaussians
from formda.numerics.mcd import GROSS_SCORE, MAD_TO_SD, medians_by_group, robust_scale
from formda.numerics.moments import Moments
from formda.numerics.threads import in_threads
from formda.numerics.whitening import Whitener
from formda.report.wording import series

# A row is gross if normal data would have one as far out in fewer than this share of samples.
GROSS_LEVEL = 0.001
# Medians are taken from at most the first number of cases, and need the second.
MAX_BASE, MIN_BASE = 2000, 20
MAX_NAMED = 10
# If more than this share of the cases are gross, the note speaks of long tails instead.
MANY = 0.2


def gross_outliers(sample: Sample, model: Discriminant | None) -> Array:
    """Their positions, by a test of each value and, given a model, one of the whole row.

    Several slips in one column hide each other from the second, but not from the first. A group
    that is more spread out than the others is judged by its own spread.
    """
    numeric = np.flatnonzero([not column.from_factor for column in sample.columns])
    sample = replace(sample, blueprint=replace(sample.blueprint, steps=())).select(numeric)
    base = np.random.default_rng(0).choice(len(sample), min(len(sample), MAX_BASE), replace=False)
    x, y, w, g = sample.read(base).T, sample.y[base], sample.frequencies[base], len(sample.groups)
    if not len(numeric) or w.sum() < MIN_BASE:
        return np.zeros(0, dtype=int)
    medians, sds, tied = robust_scale(x, y, w, g)
    reach = GROSS_SCORE * np.fmax(sds, MAD_TO_SD * medians_by_group(abs(x - medians[y]), y, w, g))
    inner, whole = np.isin(numeric, model.used if model else []) & ~tied, None
    if model and inner.any() and not model.pooled.shrinkage:
        moments = model.moments.select(np.searchsorted(model.used, numeric[inner]))
        whole = Gaussians(moments.means, (Whitener(*moments.spectrum(mixture(moments, None))),))
        typical = medians_by_group(whole.distances_to(y, x.T[inner])[:, None], y, w, g)[:, 0]
        limits = _limits(moments) * np.fmax(typical / chi2_critical(0.5, inner.sum()), 1)

    least, most = np.fmax.reduce(medians - reach), np.fmin.reduce(medians + reach)

    def find(block: slice) -> Array:
        points, groups = sample.read(block), sample.y[block]
        # Only a column that leaves the range that is safe for every group is looked into.
        safe = (points.min(axis=1) >= least) & (points.max(axis=1) <= most)
        deviations = abs(points[~safe] - medians.T[~safe].take(groups, 1))
        gross = (deviations > reach.T[~safe].take(groups, 1)).any(axis=0)
        if whole is not None:
            used = points if inner.all() else points[inner]
            gross |= whole.distances_to(groups, used) > limits[groups]
        return np.asarray(block.start + np.flatnonzero(gross))

    return np.concatenate(in_threads(find, sample.blocks()))


def _limits(moments: Moments) -> Array:
    """Wilks' limit on a case's squared distance to its own group, whose estimates it is part of."""
    p, df, counts = moments.means.shape[1], moments.df, moments.counts
    f = f_critical(GROSS_LEVEL / moments.n, p, df - p)
    return np.where(counts > 1, p * f / (p * f + df - p) * df * (counts - 1) / counts, np.inf)


def outlier_note(sample: Sample, rows: Array, options: Mapping[str, Any]) -> str:
    """The sentence that names them, with what can be done in a fit with these options."""
    listed = quote_all(sample.case_names[rows].tolist(), MAX_NAMED)
    if options.get("robust"):
        counts = zip(sample.groups, np.bincount(sample.y[rows]), strict=False)
        by_group = series([f"{n:,} of {group}" for group, n in counts if n])
        return f"The robust estimate set aside {by_group}, as outlying: {listed}."
    if len(rows) > MANY * len(sample):
        return f"The tails are long: {len(rows):,} cases have extreme values. Try logarithms."
    robust = "robust" in options and not sample.frame.case_counts.n_incomplete
    return (
        f"Gross outliers, very far from the rest of their group: {listed}. Check their values; if "
        f"they are right, take logarithms{' or use robust=True' if robust else ''}."
    )
