"""Ensembles against scikit-learn's voting and stacking, with the same members."""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.neighbors import KNeighborsClassifier

import formda
from tests.benchmarks.harness import Timing, benchmark, best, make_data, make_messy

METHODS = ["lda", "qda", ("knn", {"k": 15})]
PEERS = [
    ("lda", LinearDiscriminantAnalysis()),
    ("qda", QuadraticDiscriminantAnalysis()),
    ("knn", KNeighborsClassifier(15)),
]


def race(rng, n, combine, peer):
    data, x, codes = make_data(rng, n + 1_000, 20, 3)
    x = (x - x[:n].mean(axis=0)) / x[:n].std(axis=0, ddof=1)
    known, new, options = data[:n], data[n:], {"methods": METHODS, "combine": combine}
    ours = best(lambda: formda.ensemble("group ~ .", known, **options).predict_proba(new))
    theirs = best(lambda: peer.fit(x[:n], codes[:n]).predict_proba(x[n:]))
    job = f"`ensemble` of lda, qda and knn, {combine}, fit and predict 1,000 rows"
    return Timing(job, f"{n:,} × 20, 3", ours, "scikit-learn", theirs)


@benchmark
def combining(rng):
    for n in (2_000, 20_000):
        yield race(rng, n, "average", VotingClassifier(PEERS, voting="soft"))
        yield race(rng, n, "stack", StackingClassifier(PEERS))


@benchmark
def small_messy_and_output(rng):
    data, size = make_messy(rng, 300, 10, 3), "300 × 12, 3"
    default = best(lambda: formda.ensemble("group ~ .", data))
    yield Timing("`ensemble`, default members, factors and gaps", size, default)
    summary = best(lambda: formda.ensemble("group ~ .", data).summary().as_text())
    yield Timing("`ensemble` and its summary", size, summary)
    fit = formda.ensemble("group ~ .", data)
    yield Timing("`ensemble` plot", size, best(lambda: fit.plot().draw_without_rendering()))
