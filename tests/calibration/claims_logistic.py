"""The tests and intervals of logistic regression, through the members that the summary prints."""

import re

import numpy as np
from scipy.special import expit

import formda
from tests.calibration.harness import coverage, mean, power, simulate, size
from tests.calibration.populations import (
    crossed_subjects,
    frame,
    nested_subjects,
    normal_groups,
    survey_weights,
)


def claims(fit, name, slope, powers=(), terms=True, model=True):
    """Column x0 has this slope for each step from the first group, and the others have none.

    `powers` are the least for the model, and for x0's term and coefficient.
    """
    table = fit.coefficient_tests()
    steps = np.arange(1, len(fit.groups)).repeat(1 + len(fit.predictors))
    columns = table.index.get_level_values(-1)
    signal, tested = columns == "x0", table["pvalue"].notna().to_numpy()
    covered = ((table["lower"] <= slope * steps) & (slope * steps <= table["upper"])).to_numpy()
    rejected = table["pvalue"].to_numpy() < 0.05
    if (noise := tested & (columns != "Intercept") & ~(signal & (slope != 0))).any():
        yield size(f"{name}: test of a coefficient", rejected[noise].mean())
    if (signal & tested).any():
        yield coverage(f"{name}: interval of a coefficient", covered[signal & tested].mean())
    fired = {"test of the model": fit.model_test()["pvalue"] < 0.05}
    if model and not slope:
        yield size(f"{name}: test of the model", fired["test of the model"])
    if terms:
        pvalues = fit.term_tests()["pvalue"]
        fired["test of a term"] = pvalues["x0"] < 0.05
        if len(idle := pvalues.drop(["x0"] if slope else []).dropna()):
            yield size(f"{name}: test of a term", (idle < 0.05).mean())
    fired["test of a coefficient"] = rejected[signal][-1]
    for (claim, outcome), least in zip(fired.items(), powers, strict=False):
        yield power(f"{name}: {claim}", outcome, least)


@simulate(
    {
        "30 + 30, 20 predictors": {"sizes": [30, 30], "p": 20},
        "30 + 30, 20 predictors, signal": {
            "sizes": [30, 30],
            "p": 20,
            "delta": 1.2,
            "powers": (0.35, 0.5, 0.3),
        },
        "30 + 30, 8 predictors, strong signal": {"sizes": [30, 30], "p": 8, "delta": 2.5},
        "48 + 12, 20 predictors": {"sizes": [48, 12], "p": 20},
        "100 + 100, 20 predictors, signal": {"sizes": [100, 100], "p": 20, "delta": 1},
        "three groups of 20, 10 predictors": {"sizes": [20, 20, 20], "p": 10},
        "90 + 10, 10 skewed predictors": {"sizes": [90, 10], "p": 10, "shape": np.exp},
    },
    runs=120,
    quick=20,
)
def many_predictors(rng, sizes, p, delta=0, powers=(), shape=None):
    fit = formda.logistic("g ~ .", normal_groups(rng, sizes, p, delta, shape=shape))
    yield from claims(fit, "Logistic", delta, powers, model=False)


@simulate(
    {
        "90 + 10, 10 skewed predictors": {"sizes": [90, 10], "p": 10, "shape": np.exp},
        "290 + 10, 10 skewed predictors": {"sizes": [290, 10], "p": 10, "shape": np.exp},
        "50 + 50, 10 skewed predictors": {"sizes": [50, 50], "p": 10, "shape": np.exp},
        "80 + 10 + 10, 10 skewed predictors": {"sizes": [80, 10, 10], "p": 10, "shape": np.exp},
        "300 + 30, 3 skewed predictors": {"sizes": [300, 30], "p": 3, "shape": np.exp},
        "90 + 10, 10 skewed predictors, signal": {
            "sizes": [90, 10],
            "p": 10,
            "shape": np.exp,
            "delta": 3,
        },
        "30 + 30, 20 predictors": {"sizes": [30, 30], "p": 20},
        "48 + 12, 20 predictors": {"sizes": [48, 12], "p": 20},
        "three groups of 20, 10 predictors": {"sizes": [20, 20, 20], "p": 10},
        "620 + 620, 20 predictors": {"sizes": [620, 620], "p": 20},
    },
    runs=1000,
)
def whole_model(rng, sizes, **population):
    test = formda.logistic("g ~ .", normal_groups(rng, sizes, **population)).model_test()
    name, rejected = "Logistic: test of the model", test["pvalue"] < 0.05
    yield power(name, rejected, 0.7) if "delta" in population else size(name, rejected)


@simulate(
    {
        "15 + 15": {"sizes": [15, 15]},
        "15 + 15, signal": {"sizes": [15, 15], "delta": 1.5, "powers": (0.8, 0.85, 0.8)},
        "15 + 15, strong signal": {"sizes": [15, 15], "delta": 2.5},
        "90 + 10, skewed": {"sizes": [90, 10], "shape": np.exp},
        "160 + 40, equal priors": {"sizes": [160, 40], "priors": "equal"},
        "three groups of 300, signal": {"sizes": [300] * 3, "delta": 0.2, "powers": [0.9] * 3},
    },
    runs=300,
)
def few_predictors(rng, sizes, delta=0, shape=None, powers=(), priors=None):
    fit = formda.logistic("g ~ .", normal_groups(rng, sizes, 3, delta, shape=shape), priors=priors)
    yield from claims(fit, "Logistic", delta, powers)


@simulate(
    {
        "15 + 15, strong signal": {"sizes": [15, 15], "delta": 2.5, "powers": [0.9] * 3},
        "30 + 8 + 8": {"sizes": [30, 8, 8]},
    },
    runs=250,
    quick=15,
)
def firth(rng, sizes, delta=0, powers=()):
    fit = formda.logistic("g ~ .", normal_groups(rng, sizes, 2, delta), penalty="firth")
    yield from claims(fit, "Firth's logistic", delta, powers)


@simulate({"30 + 30": {"n": 30}, "55 + 55": {"n": 55}}, runs=1000)
def just_enough_cases(rng, n):
    """The plain likelihood ratios are at their worst where they take over."""
    yield from claims(formda.logistic("g ~ .", normal_groups(rng, [n, n])), "Logistic", 0)


@simulate({"160 + 40 for a population of 95 to 5": {}}, runs=300)
def case_control(rng):
    fit = formda.logistic("g ~ x0", normal_groups(rng, [160, 40], 1, 1), priors=[0.95, 0.05])
    row = fit.coefficient_tests().loc["Intercept"]
    truth = np.log(0.05 / 0.95) - 0.5
    yield coverage("Logistic: interval of the intercept", row["lower"] <= truth <= row["upper"])


@simulate(
    {
        "4 rows of 200": {"rows": [196, 4], "rate": 0.5},
        "20 rows of 300, events 10%": {"rows": [280, 20], "rate": 0.1},
        "ten levels of 8 rows": {"rows": [300, *[8] * 10], "rate": 0.5},
        "20 rows of 300, sampling weights": {"rows": [280, 20], "rate": 0.1, "weighted": True},
    },
    runs=300,
    quick=40,
)
def rare_levels(rng, rows, rate, weighted=False):
    data = frame(rng.standard_normal((sum(rows), 1)), 1 * (rng.random(sum(rows)) < rate))
    data["level"] = np.repeat([f"l{k}" for k in range(len(rows))], rows)
    weights = survey_weights(rng, len(data)) if weighted else None
    fit = formda.logistic("g ~ x0 + level", data, weights=weights)
    name = "Logistic, sampling weights" if weighted else "Logistic"
    yield from claims(fit, name, 0, terms=False)
    if not np.isnan(pvalue := fit.term_tests().loc["level", "pvalue"]):
        yield size(f"{name}: test of a term", pvalue < 0.05)


@simulate(
    {
        "10 + 10 subjects": {"sizes": [10, 10]},
        "10 + 10, signal": {"sizes": [10, 10], "delta": 2, "powers": (0.85, 0.7, 0.7)},
        "5 + 5": {"sizes": [5, 5]},
        "16 + 4": {"sizes": [16, 4]},
        "10 + 10, 8 predictors": {"sizes": [10, 10], "p": 8},
        "three groups of 7": {"sizes": [7, 7, 7]},
        "three groups of 20, signal": {"sizes": [20] * 3, "delta": 1, "powers": [0.9] * 3},
    },
    runs=300,
)
def nested(rng, sizes, p=3, delta=0, powers=()):
    fit = formda.logistic("g ~ .", nested_subjects(rng, sizes, 8, p, delta), subject="id")
    yield from claims(fit, "Logistic, subjects", delta / 1.25, powers)  # over the variance


@simulate(
    {
        "10 subjects": {"subjects": 10},
        "20 subjects": {"subjects": 20},
        "20 subjects, signal": {"subjects": 20, "delta": 1, "powers": [0.7] * 3},
    },
    runs=300,
)
def crossed(rng, subjects, delta=0, powers=()):
    fit = formda.logistic("g ~ .", crossed_subjects(rng, subjects, 4, 3, delta), subject="id")
    yield from claims(fit, "Logistic, subjects", delta / 2.25, powers)


@simulate(
    {
        "4 of 20 subjects": {"treated": 4},
        "10 of 20, uneven rows, three groups": {"treated": 10, "spread": 1, "g": 3},
    },
    runs=300,
)
def treated_subjects(rng, treated, spread=0, g=2):
    """Each subject leans to some groups, and a treatment of whole subjects does nothing."""
    unit = np.arange(20).repeat(np.ceil(8 * rng.lognormal(0, spread, 20)).astype(int))
    y = (rng.standard_normal((20, g))[unit] + rng.gumbel(size=(len(unit), g))).argmax(axis=1)
    data = frame(np.column_stack([unit < treated, rng.standard_normal(len(unit))]), y)
    yield from claims(formda.logistic("g ~ .", data, subject=unit), "Logistic, subjects", 0)


@simulate(
    {
        "30 + 30": {"sizes": [30, 30]},
        "180 + 20": {"sizes": [180, 20]},
        "three groups of 40": {"sizes": [40] * 3},
        "100 + 100, 20 predictors": {"sizes": [100, 100], "p": 20},
        "100 + 100, signal": {"sizes": [100, 100], "delta": 0.7, "powers": [0.8] * 3},
    },
    runs=300,
)
def weighted(rng, sizes, p=3, delta=0, powers=()):
    data = normal_groups(rng, sizes, p, delta)
    fit = formda.logistic("g ~ .", data, weights=survey_weights(rng, len(data)))
    yield from claims(fit, "Logistic, sampling weights", delta, powers)


@simulate({"noise": {"slope": 0}, "signal": {"slope": 1, "powers": [0.9] * 3}}, runs=300)
def informative_weights(rng, slope, powers=()):
    """Events with a high x0 are sampled five times as often, which the weights must undo."""
    x = rng.standard_normal((600, 3))
    y = rng.random(600) < expit(slope * x[:, 0] - 1)
    chance = np.where(y & (x[:, 0] > 0), 0.9, 0.18)
    drawn = rng.random(600) < chance
    fit = formda.logistic("g ~ .", frame(x, 1 * y)[drawn], weights=1 / chance[drawn])
    yield from claims(fit, "Logistic, sampling weights", slope, powers)


@simulate(
    {
        "12 rows of 20 trials": {"rows": 12, "trials": 20},
        "100 rows of 12 trials": {"rows": 100, "trials": 12},
        "12 rows, overdispersed": {"rows": 12, "trials": 20, "spread": 1},
    },
    runs=300,
    quick=30,
)
def counts(rng, rows, trials, spread=0):
    x = np.linspace(-1, 1, rows)
    hits = rng.binomial(trials, expit(x + spread * rng.standard_normal(rows)))
    fit = formda.logistic("cbind(s, f) ~ x", {"s": hits, "f": trials - hits, "x": x})
    note = fit.without_data().summary().table("Model fit").notes[-1]
    if found := re.search(r"\(p [=<] (\.\d+)", note):
        name, rejected = "Logistic: test of fit of counts", float(found[1]) < 0.05
        yield power(name, rejected, 0.8) if spread else size(name, rejected)


@simulate({"60 cases, 20 predictors": {}}, runs=200, quick=30)
def separated(rng):
    fit = formda.logistic("g ~ .", normal_groups(rng, [30, 30], 20, 2))
    if fit.separated:
        new = normal_groups(rng, [200, 200], 20, 2)
        gap = fit.predict_proba(new).max(axis=1).mean() - fit.assess(new).accuracy
        yield mean("Logistic, separated: posterior less hit rate", gap, -0.1, 0.1)
