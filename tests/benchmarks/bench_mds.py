"""MDS against scikit-learn, which is given the same classical start and its default tolerance."""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import MDS, ClassicalMDS

import formda
from tests.benchmarks.harness import Timing, benchmark, best, make_data, make_messy


def stress(points, matrix, scaling):
    """Stress-1, by one rule for both sides."""
    d, delta = pdist(points), squareform(matrix)
    if scaling == "ordinal":
        d = d[np.argsort(delta)]
        e = isotonic_regression(d).x
    else:
        e = delta * (delta @ d) / (delta @ delta)
    return np.linalg.norm(d - e) / np.linalg.norm(d)


def race(rng, scaling, n, peer, target):
    matrix, maps = squareform(pdist(make_data(rng, n, 10, 3, effect=1)[1])), {}
    ours = best(
        lambda: maps.update(ours=formda.mds(dissimilarities=matrix, scaling=scaling).points)
    )
    theirs = best(lambda: maps.update(theirs=peer.fit_transform(matrix)))
    found = {side: stress(points, matrix, scaling) for side, points in maps.items()}
    job = f"`mds`, {scaling}, stress {found['ours']:.5f} against {found['theirs']:.5f}"
    return Timing(job, f"{n:,} objects", ours, "scikit-learn", theirs, target)


@benchmark
def classical(rng):
    yield race(rng, "classical", 3000, ClassicalMDS(metric="precomputed"), 8)


@benchmark
def ratio(rng):
    yield race(rng, "ratio", 2000, MDS(metric="precomputed", init="classical_mds"), 3)


@benchmark
def ordinal(rng):
    peer = MDS(metric="precomputed", init="classical_mds", metric_mds=False)
    yield race(rng, "ordinal", 1000, peer, 8)


@benchmark
def everyday(rng):
    cities = formda.datasets.load("cities")

    def fit():
        return formda.mds(dissimilarities=cities, scaling="ordinal")

    yield Timing("`mds`, ordinal", "21 objects", best(fit))
    yield Timing("`mds`, ordinal, and summary", "21 objects", best(lambda: str(fit().summary())))
    plot = best(lambda: fit().plot().draw_without_rendering())
    yield Timing("`mds`, ordinal, and map", "21 objects", plot)

    points = rng.standard_normal((100, 3))
    ratings = [
        squareform(np.round(2 * pdist(points * rng.uniform(0.5, 1.5, 3)) + rng.random(4950)))
        for _ in range(20)
    ]
    options = {"dissimilarities": ratings, "n_dims": 3, "scaling": "ordinal", "individual": True}
    indscal = best(lambda: formda.mds(**options))
    yield Timing("`mds`, ordinal INDSCAL of ratings", "100 objects, 20 subjects", indscal)

    pairs = pdist(rng.standard_normal((1000, 3)))
    gappy = squareform(np.where(rng.random(len(pairs)) < 0.1, np.nan, pairs))
    missing = best(lambda: formda.mds(dissimilarities=gappy))
    yield Timing("`mds`, a tenth of the pairs missing", "1,000 objects", missing)


@benchmark
def folds(rng):
    samples = {"numbers": make_data(rng, 2000, 20, 3)[0], "messy": make_messy(rng, 2000, 20, 3)}
    for name, data in samples.items():
        seconds = best(lambda data=data: formda.mds("group ~ .", data).cross_validate())
        yield Timing(f"`mds` and ten folds, {name}", "2,000 × 20, 3", seconds)
