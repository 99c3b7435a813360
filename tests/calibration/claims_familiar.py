"""Logistic regression's test of fit, its marginal effects and its Wald tests."""

import numpy as np
from scipy.special import expit, softmax

import formda
from tests.calibration.harness import coverage, power, simulate, size
from tests.calibration.populations import frame, nested_subjects, normal_groups

FIT = "Logistic: Hosmer–Lemeshow"


@simulate(
    {
        "100 cases": {"n": 100},
        "60 cases, 10 predictors": {"n": 60, "p": 10},
        "300 cases, a rare group": {"n": 300, "slope": 0.5, "level": -2.5},
        "500 cases, strong": {"n": 500, "slope": 3.5},
        "300 cases, a five-point item": {"n": 300, "p": 1, "coarse": True},
        "300 cases, three groups": {"n": 300, "g": 3, "slope": 0.7},
        "400 cases, a square is left out": {"n": 400, "p": 1, "bend": 0.7, "level": -1},
    },
    runs=400,
    quick=30,
)
def hosmer_lemeshow(rng, n, p=3, g=2, slope=1, level=0, bend=0, coarse=False):
    x = rng.standard_normal((n, p))
    x = x.round().clip(-2, 2) if coarse else x
    proba = softmax(np.outer(level + slope * x[:, 0] + bend * x[:, 0] ** 2, range(g)), axis=1)
    fit = formda.logistic(
        "g ~ .", frame(x, (proba.cumsum(axis=1) < rng.random((n, 1))).sum(axis=1))
    )
    if not fit.separated and not np.isnan(pvalue := fit.hosmer_lemeshow()["pvalue"]):
        yield power(FIT, pvalue < 0.05, 0.8) if bend else size(FIT, pvalue < 0.05)


@simulate(
    {
        "100/100": {"sizes": (100, 100)},
        "160/40": {"sizes": (160, 40)},
        "30/30 subjects": {"sizes": (30, 30), "rows": 4},
        "16/8 subjects": {"sizes": (16, 8), "rows": 6},
    },
    runs=200,
    quick=15,
)
def effects_and_constraints(rng, sizes, rows=0):
    data = (
        nested_subjects(rng, sizes, rows, delta=1) if rows else normal_groups(rng, sizes, delta=1)
    )
    fit = formda.logistic("g ~ .", data, subject="id" if rows else None)
    if fit.separated or fit.bse.isna().any():
        return
    slope = 1 / 1.25 if rows else 1  # the effect over the variance within groups
    proba = expit(np.log(sizes[1] / sizes[0]) + slope * (data["x0"] - 0.5))
    effects, name = fit.get_margeff(), "Logistic, subjects" if rows else "Logistic"
    lower, upper = effects.conf_int()[0]
    truth = slope * np.mean(proba * (1 - proba))
    yield coverage(f"{name}: interval of a marginal effect", lower <= truth <= upper)
    yield size(f"{name}: test of a marginal effect", np.mean(effects.pvalues[1:] < 0.05))
    yield size(f"{name}: Wald test", fit.wald_test("x1 = 0, x2 = 0").pvalue < 0.05)
    if sum(sizes) > 50:
        yield power(f"{name}: Wald test", fit.wald_test("x0 = x1").pvalue < 0.05, 0.5)
