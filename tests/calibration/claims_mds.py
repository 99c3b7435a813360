"""What mds says of its stress."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

import formda
from tests.calibration.harness import power, simulate, size
from tests.calibration.populations import nested_subjects, spoil

STRESS = "Maps: stress against random matrices"


def says_lower(fit):
    return " is lower than" in " ".join(fit.summary().as_text().split())


def matrices(rng, pairs, missing=0.0):
    pairs = np.where(rng.random(pairs.shape) < missing, np.nan, pairs)
    return [squareform(each, checks=False) for each in pairs]


@simulate(
    {
        "5 objects": {"n": 5},
        "5 objects, ordinal": {"n": 5, "scaling": "ordinal"},
        "12 objects, ratio, missing pairs": {"n": 12, "scaling": "ratio", "missing": 0.1},
        "10 objects, ratings, 3 judges": {"n": 10, "judges": 3, "points": 7},
    },
    runs=100,
    quick=40,
)
def random_matrices(rng, n, judges=1, points=1000, missing=0.0, **options):
    pairs = rng.integers(1, points + 1, (judges, n * (n - 1) // 2))
    fit = formda.mds(dissimilarities=matrices(rng, pairs, missing), **options)
    yield size(STRESS, says_lower(fit))


@simulate(
    {
        "5 × 6": {"n": 5, "p": 6},
        "300 × 10, lognormal": {"n": 300, "p": 10, "shape": np.exp},
        "15 subjects × 6 rows": {"n": 15, "p": 5, "rows": 6},
    },
    runs=200,
    quick=0,
)
def independent_columns(rng, n, p, shape=np.asarray, rows=None):
    if rows:
        fit = formda.mds("~ . - g", nested_subjects(rng, [n], rows, p), subject="id")
    else:
        fit = formda.mds("~ .", pd.DataFrame(shape(rng.normal(size=(n, p)))).add_prefix("x"))
    yield size(STRESS, says_lower(fit))


@simulate(
    {
        "40% missing": {"gaps": 0.4},
        "10% missing": {"gaps": 0.1},
        "a block missing": {"gaps": "a block"},
        "300 rows, 40% missing": {"gaps": 0.4, "n": 300},
        "40% missing, Gower": {"gaps": 0.4, "metric": "gower"},
        "a block missing, Gower": {"gaps": "a block", "metric": "gower"},
    },
    runs=200,
    quick=20,
)
def incomplete_columns(rng, gaps, n=40, **options):
    data = spoil(rng, pd.DataFrame(rng.normal(size=(n, 6))).add_prefix("x"), gaps)
    yield size(STRESS, says_lower(formda.mds("~ .", data, missing="keep", **options)))


@simulate(
    {
        "10 objects": {"n": 10},
        "8 objects, ordinal": {"n": 8, "scaling": "ordinal"},
        "300 objects": {"n": 300},
        "10 objects, INDSCAL": {"n": 10, "judges": 3, "individual": True},
    },
    runs=20,
    quick=10,
)
def noisy_plane(rng, n, judges=1, **options):
    pairs = pdist(rng.normal(size=(n, 2)))
    pairs = pairs * rng.lognormal(0, 0.15, (judges, len(pairs)))
    yield power(
        STRESS, says_lower(formda.mds(dissimilarities=matrices(rng, pairs), **options)), 0.8
    )


@simulate({"60 × 8": {"n": 60, "p": 8}}, runs=25, quick=0)
def two_factors(rng, n, p):
    x = rng.normal(size=(n, 2))[:, np.arange(p) % 2] + rng.normal(size=(n, p))
    yield power(STRESS, says_lower(formda.mds("~ .", pd.DataFrame(x).add_prefix("x"))), 0.9)


@simulate({"imputed": {}, "Gower": {"metric": "gower"}}, runs=25, quick=0)
def two_factors_with_gaps(rng, **options):
    x = 1.5 * rng.normal(size=(80, 2))[:, np.arange(8) % 2] + rng.normal(size=(80, 8))
    data = spoil(rng, pd.DataFrame(x).add_prefix("x"), 0.25)
    yield power(STRESS, says_lower(formda.mds("~ .", data, missing="keep", **options)), 0.9)
