"""Nearest neighbours against scikit-learn, which gets arrays that are standardized already."""

from functools import partial

import numpy as np
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

import formda
from tests.benchmarks.harness import Timing, benchmark, best, make_data, make_messy


def race(rng, n, p, new, k, target):
    data, x, codes = make_data(rng, n + new, p, 3)
    x = (x - x[:n].mean(axis=0)) / x[:n].std(axis=0, ddof=1)
    known, unknown = data[:n], data[n:]

    def ours():
        return formda.knn("group ~ .", known, k=k).predict_proba(unknown)

    def theirs():
        return KNeighborsClassifier(k).fit(x[:n], codes[:n]).predict_proba(x[n:])

    # They differ only where a further neighbour is tied with the last.
    assert np.isclose(ours(), theirs()).all(axis=1).mean() > 0.9
    job = f"`knn`, k = {k}, fit and predict {new:,} rows"
    return Timing(job, f"{n:,} × {p}, 3", best(ours), "scikit-learn", best(theirs), target)


@benchmark
def fixed_k(rng):
    yield race(rng, 135, 4, 15, 5, None)
    yield race(rng, 4_500, 20, 500, 5, 1)
    yield race(rng, 4_500, 20, 500, 15, 1)
    yield race(rng, 10_000, 20, 10_000, 5, 0.9)
    yield race(rng, 200_000, 20, 2_000, 5, 0.9)
    yield race(rng, 200_000, 3, 20_000, 5, None)


@benchmark
def in_folds(rng):
    data, x, codes = make_data(rng, 5_000, 20, 3)
    x = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)
    for k in (5, 15):
        fit, peer = formda.knn("group ~ .", data, k=k), KNeighborsClassifier(k)
        loop = partial(cross_val_predict, peer, x, codes, cv=10, method="predict_proba")
        ours, theirs = best(fit.cross_validate, 10), best(loop, 10)
        yield Timing(f"`knn`, k = {k}, 10 folds", "5,000 × 20, 3", ours, "scikit-learn", theirs, 1)


@benchmark
def chosen_k(rng):
    data, x, codes = make_data(rng, 5_000, 20, 3)
    tried = formda.knn("group ~ .", data).k_table.index.tolist()
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": tried}, cv=5)
    ours, theirs = (
        best(lambda: formda.knn("group ~ .", data)),
        best(lambda: search.fit(x, codes), 1),
    )
    yield Timing("`knn`, choosing k", "5,000 × 20, 3", ours, "scikit-learn's grid search", theirs)
    large = make_data(rng, 200_000, 20, 3)[0]
    yield Timing(
        "`knn`, choosing k", "200,000 × 20, 3", best(lambda: formda.knn("group ~ .", large))
    )


@benchmark
def messy_and_output(rng):
    data, size = make_messy(rng, 2_000, 10, 3), "2,000 × 12, 3"
    yield Timing("`knn`, factors and gaps", size, best(lambda: formda.knn("group ~ .", data)))
    summary = best(lambda: formda.knn("group ~ .", data).summary().as_text())
    yield Timing("`knn` and its summary", size, summary)
    fit = formda.knn("group ~ .", data)
    yield Timing("`knn` plot", size, best(lambda: fit.plot().draw_without_rendering()))
