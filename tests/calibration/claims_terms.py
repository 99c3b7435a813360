"""The test of each term given the others."""

import numpy as np

import formda
from tests.calibration import populations
from tests.calibration.harness import power, simulate, size

BOTH = "Tests of terms: both p-values"


@simulate(
    {
        "80/20, sd ratio 2": {"sizes": (80, 20), "sds": (1, 2)},
        "80/20, sd ratio 1/3": {"sizes": (80, 20), "sds": (1, 1 / 3)},
        "50/50, sd ratio 3, far apart": {"sizes": (50, 50), "sds": (1, 3), "delta": 8},
        "60/30/15, sd ratio 3": {"sizes": (60, 30, 15), "sds": (1, 2, 3), "delta": 3},
        "60/8, sd ratio 2, 10 predictors": {"sizes": (60, 8), "sds": (1, 2), "p": 10},
        "60/30/15, sd ratio 2, a factor": {"sizes": (60, 30, 15), "sds": (1, 1, 2), "factor": 4},
        "12/12": {"sizes": (12, 12), "delta": 3},
        "8 groups of 10": {"sizes": (10,) * 8},
        "50/50, 30 predictors": {"sizes": (50, 50), "p": 30},
        "80/20, a factor": {"sizes": (80, 20), "factor": 3},
        "80/20, skewed": {"sizes": (80, 20), "shape": np.exp, "delta": 4},
        "100/60, sampling weights": {"sizes": (100, 60), "weighted": True},
    },
    runs=400,
    quick=40,
)
def terms(rng, sizes, p=4, delta=2, factor=0, weighted=False, **population):
    data = populations.normal_groups(rng, sizes, p, delta, **population)
    idle = list(data.columns[1:p])
    data[idle] += 0.7 * data[["x0"]].to_numpy()  # they differ between groups, but add nothing
    if factor:
        data["f"], idle = rng.choice(list("uvwz")[:factor], len(data)), ["f"]
    weights = populations.survey_weights(rng, len(data)) if weighted else None
    tests = formda.discriminant("g ~ .", data, weights=weights).term_tests()
    rejected, both = tests < 0.05, tests[["pvalue", "pvalue_welch"]].max(axis=1) < 0.05
    yield size(BOTH, both[idle].mean())
    if "sds" not in population:
        yield size("Tests of terms, equal covariances", rejected["pvalue"][idle].mean())
    yield size("Tests of terms, by Welch", rejected["pvalue_welch"][idle].mean())
    if p < 10:
        yield power(BOTH, both["x0"], 0.6)
