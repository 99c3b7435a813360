"""Tables with the margins and correlations of a given one, but no clusters."""

from collections.abc import Iterator

import numpy as np

from formda.numerics.arrays import Array, midranks
from formda.numerics.factor_model import FactorModel
from formda.numerics.moments import observed_moments
from formda.numerics.valleys import valley_depth

MATCHING_ROUNDS = 6
# The square of the depth at which a lone column's valley is taken for real.
DEEP = 9


def unclustered(x: Array, nominal: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Tables with the values of each of x's columns in a new order, from a Gaussian copula.

    The columns that `nominal` marks hold codes. One with several modes is given a normal margin.
    Any NaN stays where it is.
    """
    ranked, levels, gaps = x.copy(), _ordered_levels(x, nominal), np.isnan(x)
    for j, values in levels.items():
        ranked[~gaps[:, j], j] = np.nonzero(x[:, [j]] == values)[1]
    margins = np.sort(ranked, axis=0)
    for j, values in levels.items():
        seen = ~np.isnan(margins[:, j])
        margins[seen, j] = values[margins[seen, j].astype(int)]
    margins[:, ~nominal] = _one_mode_each(margins[:, ~nominal], rng)
    latents = _latents(_normal_scores(ranked), gaps, rng)
    # NaN ends each margin, so the gaps are put last.
    return (_in_order_of(np.where(gaps, np.inf, latent), margins) for latent in latents)


def _latents(scores: Array, gaps: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Normal tables, whose ranks give the scores' margins the scores' correlations.

    Ties weaken correlations, and a weaker reference would make one long cloud look like clusters.
    So each draw is corrected for that, in a few rounds.
    """
    margins = np.sort(scores, axis=0)
    if gaps.any():
        scores, margins = _completed(np.where(gaps, np.nan, scores))
    _, spreads, axes = np.linalg.svd(scores, full_matrices=False)
    root = (spreads[:, None] * axes)[spreads > 1e-9 * spreads[0]]

    def correlated(z: Array) -> Array:
        """The scores' correlations, exactly, on the orthonormal columns nearest to z's."""
        u, _, v = np.linalg.svd(z, full_matrices=False)
        return np.asarray(u @ v @ root)

    while True:
        noise = rng.standard_normal((len(scores), len(root)))
        latent = correlated(noise - noise.mean(axis=0))
        for _ in range(MATCHING_ROUNDS):
            drawn = _in_order_of(latent, margins)
            latent += correlated(drawn @ root.T) - drawn
        yield latent


def _completed(scores: Array) -> tuple[Array, Array]:
    """Scores with their gaps imputed, and full margins that are as tied as the known values.

    Imputing makes correlations a little too strong, which errs on the side of no clusters.
    """
    n, known = len(scores), (~np.isnan(scores)).sum(axis=0)
    filled = FactorModel.fit(scores.T, np.ones(n)).fill(scores.T).T
    places = ((np.arange(n)[:, None] + 0.5) * known / n).astype(int)
    margins = np.nan_to_num(np.take_along_axis(np.sort(scores, axis=0), places, axis=0))
    return filled, margins * filled.std(axis=0)


def _normal_scores(x: Array) -> Array:
    """Each column's mid-ranks as normal quantiles, standardized; 0 if constant or missing."""
    from scipy.special import ndtri

    ranks = midranks(np.nan_to_num(x.T, nan=np.inf)).T
    scores = np.full(x.shape, np.nan)
    ndtri(ranks / ((seen := ~np.isnan(x)).sum(axis=0) + 1), out=scores, where=seen)
    means, variances = observed_moments(scores.T, np.ones(len(x)))
    scores -= means
    scores /= np.sqrt(np.where(variances > 0, variances, 1))
    return np.where(seen, scores, 0)


def _ordered_levels(x: Array, nominal: Array) -> dict[int, Array]:
    """The values of each nominal column, in the order of their means on the first principal axis.

    A copula needs an order, and this one keeps most of a factor's association with the rest.
    """
    levels = {j: np.unique(x[~np.isnan(x[:, j]), j]) for j in np.flatnonzero(nominal).tolist()}
    members = {j: x[:, [j]] == values for j, values in levels.items()}
    shares = [m.sum(axis=0) / m.sum() for m in members.values()]
    pairs = zip(members.values(), shares, strict=True)
    parts = [(m - share) / np.sqrt(share) * m.any(axis=1, keepdims=True) for m, share in pairs]
    table = np.hstack([_normal_scores(x[:, ~nominal]), *parts])
    axis = np.linalg.svd(table, full_matrices=False)[0][:, 0]
    return {j: levels[j][np.argsort(axis @ m / m.sum(axis=0))] for j, m in members.items()}


def _one_mode_each(margins: Array, rng: np.random.Generator) -> Array:
    """Sorted columns, with a normal one in place of each that has several modes."""
    for margin in margins.T:
        column = margin[: np.count_nonzero(~np.isnan(margin))]
        if valley_depth(column, rng) ** 2 > DEEP + 2 * np.log(margins.shape[1]):
            bell = _normal_scores(np.arange(len(column))[:, None])[:, 0]
            column[:] = column[0] + (bell - bell[0]) * column.std()  # amounts stay positive
    return margins


def _in_order_of(latent: Array, margins: Array) -> Array:
    table = np.empty(margins.shape)
    np.put_along_axis(table, latent.argsort(axis=0), margins, axis=0)
    return table
