"""Discriminant analysis of incomplete and dirty data, against scikit-learn and rrcov."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as Lda
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from formda import discriminant
from tests.benchmarks.harness import Timing, benchmark, best, make_data, r_seconds


def with_gaps(rng, n, p, g, share):
    data, x, y = make_data(rng, n, p, g)
    gaps = rng.random(x.shape) < share
    return data.assign(**data.iloc[:, :p].mask(gaps)), np.where(gaps, np.nan, x), y


@benchmark
def incomplete_rows(rng):
    data, x, y = with_gaps(rng, 20_000, 20, 3, 0.1)
    ours = best(lambda: discriminant("group ~ .", data, missing="keep").eigenvalues)
    theirs = best(lambda: Lda(solver="lsqr").fit(IterativeImputer().fit_transform(x), y), 1)
    job, shape = '`missing="keep"`, a tenth missing', "20,000 × 20, 3"
    yield Timing(job, shape, ours, "`IterativeImputer`, then LDA", theirs, 2)
    data = with_gaps(rng, 1000, 20, 3, 0.1)[0]
    ours = best(lambda: str(discriminant("group ~ .", data, missing="keep").summary()))
    yield Timing('`missing="keep"`, to its summary', "1,000 × 20, 3", ours)


@benchmark
def robust(rng):
    data, x, y = make_data(rng, 5000, 20, 3)
    x[rng.random(5000) < 0.05, 0] *= 10
    data["x0"] = x[:, 0]
    ours = best(lambda: discriminant("group ~ .", data, robust=True).eigenvalues)
    theirs = r_seconds("library(rrcov)", "Linda(x, y, alpha = 0.75)", x, y)
    yield Timing("`robust=True`", "5,000 × 20, 3", ours, "rrcov's `Linda`", theirs, 2)
    ours = best(lambda: str(discriminant("group ~ .", data[:1000], robust=True).summary()))
    yield Timing("`robust=True`, to its summary", "1,000 × 20, 3", ours)
