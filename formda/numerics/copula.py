"""Tables with the margins and correlations of a given one, but no clusters."""

from collections.abc import Iterator

import numpy as np

from formda.numerics.arrays import Array
from formda.numerics.valleys import valley_depth

MATCHING_ROUNDS = 6
# The square of the depth at which a lone column's valley is taken for real.
DEEP = 9


def unclustered(x: Array, nominal: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Tables with the values of each of x's columns in a new order, from a Gaussian copula.

    The columns that `nominal` marks hold codes. One with several modes is given a normal margin.
    """
    ranked, levels = x.copy(), _ordered_levels(x, nominal)
    for j, values in levels.items():
        ranked[:, j] = (x[:, [j]] == values).argmax(axis=1)
    margins = np.sort(ranked, axis=0)
    for j, values in levels.items():
        margins[:, j] = values[margins[:, j].astype(int)]
    margins[:, ~nominal] = _one_mode_each(margins[:, ~nominal], rng)
    return (_in_order_of(latent, margins) for latent in _latents(_normal_scores(ranked), rng))


def _latents(scores: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Normal tables, whose ranks give the scores' margins the scores' correlations.

    Ties weaken correlations, and a weaker reference would make one long cloud look like clusters.
    So each draw is corrected for that, in a few rounds.
    """
    _, spreads, axes = np.linalg.svd(scores, full_matrices=False)
    root = (spreads[:, None] * axes)[spreads > 1e-9 * spreads[0]]
    margins = np.sort(scores, axis=0)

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


def _normal_scores(x: Array) -> Array:
    """Each column's mid-ranks as normal quantiles, standardized; 0 if it is constant."""
    from scipy.special import ndtri
    from scipy.stats import rankdata

    scores = ndtri(rankdata(x, axis=0) / (len(x) + 1))
    scores -= scores.mean(axis=0)
    return np.asarray(scores / np.where(scores.any(axis=0), scores.std(axis=0), 1))


def _ordered_levels(x: Array, nominal: Array) -> dict[int, Array]:
    """The values of each nominal column, in the order of their means on the first principal axis.

    A copula needs an order, and this one keeps most of a factor's association with the rest.
    """
    levels = {j: np.unique(x[:, j]) for j in np.flatnonzero(nominal).tolist()}
    members = {j: x[:, [j]] == values for j, values in levels.items()}
    parts = [(m - m.mean(axis=0)) / np.sqrt(m.mean(axis=0)) for m in members.values()]
    table = np.hstack([_normal_scores(x[:, ~nominal]), *parts])
    axis = np.linalg.svd(table, full_matrices=False)[0][:, 0]
    return {j: levels[j][np.argsort(axis @ m / m.sum(axis=0))] for j, m in members.items()}


def _one_mode_each(margins: Array, rng: np.random.Generator) -> Array:
    """Sorted columns, with a normal one in place of each that has several modes."""
    n, p = margins.shape
    bell = _normal_scores(np.arange(n)[:, None])[:, 0]
    for column in margins.T:
        if valley_depth(column, rng) ** 2 > DEEP + 2 * np.log(p):
            column[:] = column[0] + (bell - bell[0]) * column.std()  # amounts stay positive
    return margins


def _in_order_of(latent: Array, margins: Array) -> Array:
    table = np.empty(margins.shape)
    np.put_along_axis(table, latent.argsort(axis=0), margins, axis=0)
    return table
