"""The error rates that the rule would have if the fitted normal populations were the truth."""

import numpy as np

from formda.discriminants.solver.discriminant import Discriminant
from formda.numerics.arrays import Array, blocks
from formda.numerics.decisions import first_best
from formda.numerics.distributions import normal_tail

DRAWS = 200_000


def error_rates(model: Discriminant, seed: int) -> Array:
    """Each group's error rate: exact where cuts on one function decide, and else simulated."""
    settings, s = model.settings, len(model.canonical.eigenvalues)
    if not settings.separate and settings.rule != "small-sample":
        # Beyond the functions the groups do not differ.
        model = model.reduced(settings.n_functions or s)
        if settings.cutoff or len(model.moments.counts) == 2:
            return _interval_errors(model)
    rng, gaussians = np.random.default_rng(seed), model.gaussians
    g, p = gaussians.means.shape
    draws, errors = min(DRAWS, max(2000, 20_000_000 // (g * p))), np.zeros(g)
    for j, mean in enumerate(gaussians.means):
        whitener = gaussians.whiteners[0 if gaussians.pooled else j]
        for block in blocks(draws, p):
            points = mean[:, None] + whitener.color(
                rng.standard_normal((p, block.stop - block.start))
            )
            errors[j] += (first_best(model.utilities(points)) != j).sum()
    return errors / draws


def _interval_errors(model: Discriminant) -> Array:
    kind, centroids = model.settings.cutoff or model.settings.rule, model.score_moments.means[:, 0]
    cuts = model.cutoffs[kind if kind in model.cutoffs else "midpoint"]
    if np.ptp(centroids) < 1e-12:  # no information: one group gets every case
        return np.asarray(
            np.arange(len(centroids)) != first_best(model.utilities(model.space.means.T))[0], float
        )
    edges, rank = np.r_[-np.inf, cuts, np.inf], np.argsort(np.argsort(centroids, kind="stable"))
    return np.asarray(
        normal_tail(centroids - edges[rank]) + normal_tail(edges[rank + 1] - centroids)
    )
