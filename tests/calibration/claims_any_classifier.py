"""The permutation test, the importance of terms and the learning curve of any classifier."""

import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import formda
from formda.plugin import brier
from tests.calibration.harness import coverage, power, simulate, size
from tests.calibration.populations import (
    crossed_subjects,
    nested_subjects,
    normal_groups,
    survey_weights,
)

GUESTS = {"bayes": GaussianNB(), "svm": LinearSVC()}


def draw(rng, sizes, delta, rows=0, proxy=0.0):
    """x0 differs between groups. x1 is noise or a proxy of x0, and x2 and x3 are twins of noise."""
    if rows < 0:
        data = crossed_subjects(rng, sizes[0], -rows, 4, delta)
    else:
        data = nested_subjects(rng, sizes, rows, 4, delta) if rows else None
        data = normal_groups(rng, sizes, 4, delta) if data is None else data
    x1 = proxy * data["x0"] + np.sqrt(1 - proxy**2) * data["x1"]
    return data.assign(x1=x1, x3=0.95 * data["x2"] + 0.31 * data["x3"])


def fitted(method, data, **options):
    subject = "id" if "id" in data else None
    return formda.fit(GUESTS.get(method, method), "g ~ .", data, subject=subject, **options)


@simulate(
    {
        "neighbours, 24 + 8": {"method": "knn", "sizes": (24, 8), "k": 3},
        "neighbours, 8 + 8 subjects": {"method": "knn", "sizes": (8, 8), "rows": 4, "k": 3},
        "neighbours, 30 + 30, signal": {"method": "knn", "sizes": (30, 30), "delta": 2, "k": 3},
        "a guest, 30 + 10, signal": {"method": "bayes", "sizes": (30, 10), "delta": 2},
        "a guest, 8 crossed subjects": {"method": "bayes", "sizes": (8,), "rows": -3},
    },
    runs=150,
    quick=3,
)
def permutation(rng, method, sizes, delta=0, rows=0, **options):
    fit = fitted(method, draw(rng, sizes, delta, rows), **options)
    rejected = fit.permutation_test(19).loc["accuracy", "pvalue"] <= 0.05
    name = "Any classifier: permutation test"
    yield power(name, rejected, 0.8) if delta else size(name, rejected)


@simulate(
    {
        "50 + 50": {"sizes": (50, 50)},
        "50 + 50, noise": {"sizes": (50, 50), "delta": 0},
        "15 + 15": {"sizes": (15, 15), "delta": 2},
        "130 + 20": {"sizes": (130, 20)},
        "130 + 20, equal priors": {"sizes": (130, 20), "priors": "equal"},
        "130 + 40, costs": {"sizes": (130, 40), "costs": {("b", "a"): 4}},
        "1,000 + 1,000, a proxy": {"sizes": (1000, 1000), "proxy": 0.9},
        "100 + 100, a proxy": {"sizes": (100, 100), "proxy": 0.8},
        "80 + 80, sampling weights": {"sizes": (80, 80), "weighted": True},
        "12 + 12 subjects": {"sizes": (12, 12), "rows": 5, "delta": 2},
        "30 + 10 subjects": {"sizes": (30, 10), "rows": 4, "delta": 2},
        "20 crossed subjects": {"sizes": (20,), "rows": -4, "delta": 2},
        "logistic, 3 groups of 30": {"method": "logistic", "sizes": (30, 30, 30)},
        "neighbours, 80 + 40": {"method": "knn", "sizes": (80, 40)},
        "tree, 100 + 100": {"method": "cart", "sizes": (100, 100)},
        "a guest without posteriors, 60 + 60": {"method": "svm", "sizes": (60, 60)},
    },
    runs=150,
    quick=12,
)
def importance(rng, sizes, method="lda", delta=1.5, rows=0, proxy=0, weighted=False, **options):
    data = draw(rng, sizes, delta, rows, proxy)
    fit = fitted(
        method, data, weights=survey_weights(rng, len(data)) if weighted else None, **options
    )
    table = fit.permutation_importance()
    excludes = (table["lower"] > 0) | (table["upper"] < 0)
    yield size("Importance: a term of noise, or a proxy", excludes["x1"])
    for term in ("x2", "x3"):
        yield size("Importance: correlated terms of noise", excludes[term])
    if delta:
        yield power("Importance: a real term", excludes["x0"], 0.75)
    if delta and table.columns.name == "brier" and not options:
        new = draw(rng, [n * 3000 // sum(sizes) for n in sizes], delta, rows, proxy)
        both = new, new.assign(x0=rng.permutation(new["x0"].to_numpy()))
        y = new["g"].cat.codes.to_numpy()
        intact, shuffled = (brier(y, fit.predict_proba(d).to_numpy()).mean() for d in both)
        _, lower, upper = table.loc["x0"]
        yield coverage("Importance: a real term", lower <= shuffled - intact <= upper)


@simulate(
    {
        "two numbers": {"term": "x:z"},
        "two numbers, unequal groups": {"term": "x:z", "intercept": -2},
        "two numbers, unequal groups, LDA": {"term": "x:z", "intercept": -2, "method": "lda"},
        "two factors, LDA": {"term": "f:h", "method": "lda"},
        "a square, unequal groups": {"term": "I(x^2)", "intercept": -2},
        "two numbers, signal": {"term": "x:z", "effect": 1.5},
        "two factors, LDA, signal": {"term": "f:h", "effect": 1.2, "method": "lda"},
        "a square, unequal groups, signal": {"term": "I(x^2)", "intercept": -3, "effect": 1.2},
    },
    runs=100,
    quick=2,
)
def interaction(rng, term, intercept=0, effect=0, method="logistic", n=300):
    """Both predictors are real and far from 0. Their product adds `effect` to the log odds."""
    x, z = rng.standard_normal((2, n))
    data = {"x": x + 5, "z": z + 5, "f": x > 0, "h": z > 0}
    a, b = {"x:z": (x, z), "f:h": np.sign([x, z]), "I(x^2)": (x, x)}[term]
    data["g"] = rng.logistic(size=n) < intercept + 0.8 * (a + b) + effect * a * b
    terms = f"x + {term}" if term == "I(x^2)" else term.replace(":", "*")
    _, lower, upper = formda.fit(method, f"g ~ {terms}", data).permutation_importance().loc[term]
    name = "Importance: an interaction or a square"
    yield power(name, lower > 0, 0.75) if effect else size(name, lower > 0 or upper < 0)


@simulate(
    {
        "50 + 50": {"sizes": (50, 50), "delta": 1.5},
        "80 + 20": {"sizes": (80, 20), "delta": 1.5},
        "50 + 50, noise": {"sizes": (50, 50), "delta": 0},
        "500 + 500": {"sizes": (500, 500), "delta": 1, "share": 0.02},
        "20 + 20 subjects": {"sizes": (20, 20), "delta": 1.5, "rows": 4},
    },
    runs=100,
    quick=3,
)
def learning(rng, sizes, delta, rows=0, share=0.2):
    """The truth is the mean hit rate of rules that are trained on so many cases."""
    curve = fitted("lda", draw(rng, sizes, delta, rows)).learning_curve([share])
    new = draw(rng, [n * 2000 // sum(sizes) for n in sizes], delta, rows)
    few = [round(0.9 * share * n) for n in sizes]
    rules = (fitted("lda", draw(rng, few, delta, rows)) for _ in range(20))
    truth = np.mean([(rule.predict(new) == new["g"]).mean() for rule in rules])
    yield coverage("Learning curve", curve["lower"].item() <= truth <= curve["upper"].item())
