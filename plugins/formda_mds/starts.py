"""Where the iterations start."""

from collections.abc import Iterator

import numpy as np

from formda.plugin import Array, classical_scaling
from formda_mds.disparities import Regression
from formda_mds.placement import triangulate
from formda_mds.settings import Settings

# A dimension with less than this share of the first one's spread is what rounding left of none.
EMPTY = 1e-6
# Paths that stand in for missing dissimilarities run between this many nearest neighbours.
NEIGHBOURS = 20
ENOUGH_PAIRS = 50_000


def first_guesses(square: Array, n_dims: int) -> list[Array]:
    """The classical map; with missing pairs, two ways to come near it."""
    if not np.isnan(square).any():
        return [classical_scaling(square, n_dims)[0]]
    bridged, built = classical_scaling(_bridge_gaps(square), n_dims)[0], _build_up(square, n_dims)
    return [bridged] if built is None else [bridged, built]


def shaken(guess: Array, settings: Settings) -> Iterator[Array]:
    """The guess, then copies with noise that ranges from a nudge to a new map."""
    yield guess
    rng = np.random.default_rng(settings.seed)
    for _ in range(settings.n_init - 1):
        yield guess + rng.normal(0, guess.std() * 10 ** rng.uniform(-1, 0.7), guess.shape)


def with_stretches(points: Array, regressions: list[Regression]) -> Array:
    """Turn a start to the axes along which the subjects differ most, and add their stretches.

    Each subject's squared dissimilarities are regressed on the products of the whitened
    coordinates' differences. Under the model these quadratic forms share their eigenvectors.
    """
    n, n_dims = points.shape
    white, spreads, _ = np.linalg.svd(points, full_matrices=False)
    white = white[:, spreads > EMPTY * spreads[0]]
    rank, (i, j) = white.shape[1], np.triu_indices(n, 1)
    forms = []
    for each in regressions:
        some = slice(None, None, 1 + len(each.delta) // ENOUGH_PAIRS)
        steps = white[i[each.known][some]] - white[j[each.known][some]]
        products = (steps[:, :, None] * steps[:, None]).reshape(len(steps), -1)
        form = np.linalg.lstsq(products.T @ products, products.T @ each.delta[some] ** 2)[0]
        forms.append(form / (np.linalg.norm(form) or 1))
    mean = np.mean(forms, axis=0)
    values, vectors = np.linalg.eigh(mean.reshape(rank, rank))
    root = vectors * np.sqrt(np.maximum(values, 1e-4 * abs(values).max()))
    contrast = np.linalg.svd(forms - mean, full_matrices=False)[2][0].reshape(rank, rank)
    inverse = np.linalg.inv(root)
    turned = np.zeros((n, n_dims))
    turned[:, :rank] = white @ root @ np.linalg.eigh(inverse @ contrast @ inverse.T)[1]
    # With points and stretches of equal length, L-BFGS may treat them as one vector.
    turned *= np.sqrt(len(regressions) * rank) / np.linalg.norm(turned)
    return np.vstack([turned, np.ones((len(regressions), n_dims))])


def _bridge_gaps(square: Array) -> Array:
    """Fill in each missing dissimilarity with the shortest path through known ones."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    gaps = np.isnan(square)
    n, sources = len(square), np.flatnonzero(gaps.any(axis=1))
    near = np.argsort(square, axis=1)[:, :NEIGHBOURS]
    rows, places = np.nonzero(~np.take_along_axis(gaps, near, axis=1))
    columns = near[rows, places]
    graph = csr_array((square[rows, columns], (rows, columns)), (n, n))
    paths = dijkstra(graph, directed=False, indices=sources)
    paths[np.isinf(paths)] = np.nanmax(square)
    filled = square.copy()
    filled[gaps] = paths[gaps[sources]]
    return filled


def _build_up(square: Array, n_dims: int) -> Array | None:
    """Scale a set of objects that lacks no pair, and triangulate the rest from it, if possible.

    Exact distances give the exact map, where paths may leave a point on the wrong side of others.
    """
    known = ~np.isnan(square)
    placed, eligible = np.zeros(len(square), dtype=bool), np.ones(len(square), dtype=bool)
    for i in np.argsort(-known.sum(axis=1), kind="stable"):
        if eligible[i]:
            placed[i] = True
            eligible &= known[i]
    if placed.sum() <= n_dims:
        return None
    points = np.zeros((len(square), n_dims))
    points[placed] = classical_scaling(square[np.ix_(placed, placed)], n_dims)[0]
    while not placed.all():
        new, anchors = ~placed & (known[:, placed].sum(axis=1) > n_dims), points[placed]
        if not new.any():
            return None
        points[new] = triangulate(anchors, (anchors**2).sum(axis=1), square[np.ix_(new, placed)])
        if not 0 < abs(points).max() < 10 * np.nanmax(square):
            return None  # errors grow from one round to the next
        placed |= new
    return points
