"""The tests in a report's descriptive table, and its verdicts on groups and predictors."""

import re
from unittest import mock

import numpy as np

import formda
from formda.discriminants.results import summary_parts
from tests.calibration import populations
from tests.calibration.harness import power, simulate, size

NUMBER, FACTOR = "Report: test of a number", "Report: test of a factor"
APART, NAMED = "Report: a function separates two groups", "Report: a predictor is named"


@simulate(
    {
        "80/20, sd ratio 2": {"sizes": (80, 20), "sds": (1, 2)},
        "80/20, skewed": {"sizes": (80, 20), "shape": np.exp},
        "10/10/10": {"sizes": (10, 10, 10)},
        "60/30/15, sd ratio 3": {"sizes": (60, 30, 15), "sds": (1, 2, 3)},
        "300/200": {"sizes": (300, 200)},
        "100/60, sampling weights": {"sizes": (100, 60), "weighted": True},
        "150/150, heavy rows in one level": {"sizes": (150, 150), "weighted": "by level"},
        "50/50, signal": {"sizes": (50, 50), "signal": True},
        "60/30/15, signal": {"sizes": (60, 30, 15), "signal": True},
    },
    runs=300,
    quick=30,
)
def descriptives(rng, sizes, weighted=False, signal=False, **population):
    data = populations.normal_groups(rng, sizes, 4, **population)
    y, n = data["g"].cat.codes.to_numpy(), len(data)
    data.iloc[:, :4] += 0.9 * signal * y[:, None]
    for j, shares in enumerate([(0.5, 0.5), (0.85, 0.15), (0.6, 0.3, 0.1), (0.2,) * 5]):
        drawn = rng.choice(len(shares), n, p=shares)
        moved = signal & (y > 0) & (rng.random(n) < 0.6)
        data[f"f{j}"] = np.array(list("abcde"))[np.where(moved, len(shares) - 1, drawn)]
    weights = populations.survey_weights(rng, n) if weighted else None
    if weighted == "by level":
        weights *= 1 + 3 * (data["f1"] == "b").to_numpy()
    fit = formda.linear("g ~ .", data, weights=weights)
    rejected = fit._descriptives.tests["pvalue"].dropna() < 0.05
    for name, found in ((NUMBER, rejected.filter(like="x")), (FACTOR, rejected.filter(like="f"))):
        yield power(name, found.mean(), 0.9) if signal else size(name, found.mean())


def pairs_apart(text):
    """The pairs of groups that some function is said to separate."""
    found = re.findall(r"separated (.*?), with high scores, from (.*?), with low scores", text)
    ends = ([re.findall(r"(\w) \(centroid", end) for end in pair] for pair in found)
    return {"".join(sorted(a + b)) for high, low in ends for a in high for b in low}


FITS = {
    "plain": lambda data: formda.discriminant("g ~ .", data),
    "rotated": lambda data: formda.discriminant("g ~ .", data, rotate="varimax"),
    "shrunk": lambda data: formda.discriminant("g ~ .", data, shrinkage=0.5),
    "stepwise": lambda data: formda.stepwise("g ~ .", data),
    "weighted": lambda data: formda.discriminant(
        "g ~ .", data, weights=populations.survey_weights(np.random.default_rng(0), len(data))
    ),
    "subjects": lambda data: formda.discriminant("g ~ .", data, subject="id", shrinkage=0.1),
    "logistic": lambda data: formda.logistic("g ~ .", data),
}


@simulate(
    {
        "40/40/40": {"sizes": (40, 40, 40)},
        "80/15/40, sd ratio 2.5": {"sizes": (80, 15, 40), "sds": (1, 2.5, 1)},
        "four groups of 30, 10 predictors": {"sizes": (30,) * 4, "p": 10},
        "40/40/40, a weak difference": {"sizes": (40, 40, 40), "gap": 0.35},
        "40/40/40, rotated": {"sizes": (40, 40, 40), "fit": "rotated"},
        "80/60/60, sampling weights": {"sizes": (80, 60, 60), "fit": "weighted"},
        "30/30/30, stepwise from 12": {"sizes": (30, 30, 30), "p": 12, "fit": "stepwise"},
        "30/30/30, 60 predictors, shrunk": {"sizes": (30, 30, 30), "p": 60, "fit": "shrunk"},
        "15 subjects a group": {"sizes": (15, 15, 15), "fit": "subjects"},
    },
    runs=150,
    quick=20,
)
def separation(rng, sizes, p=3, fit="plain", gap=1.8, **population):
    """The last group lies apart, and the others are alike."""
    if fit == "subjects":
        data = populations.nested_subjects(rng, sizes, 4, p)
    else:
        data = populations.normal_groups(rng, sizes, p, **population)
    last = data["g"].cat.categories[-1]
    data.loc[data["g"] == last, ["x0", "x1", "x2"]] += gap
    with mock.patch.object(summary_parts, "SUMMARY_PERMUTATIONS", 99):
        found = pairs_apart(FITS[fit](data).describe())
    yield size(APART, any(last not in pair for pair in found))
    if gap > 1:
        yield power(APART, any(last in pair for pair in found), 0.9)


@simulate(
    {
        "40/40/40": {"sizes": (40, 40, 40)},
        "80/20, 10 predictors": {"sizes": (80, 20), "p": 10},
        "30/30, stepwise from 12": {"sizes": (30, 30), "p": 12, "fit": "stepwise"},
        "20/20/20, 60 predictors, shrunk": {"sizes": (20, 20, 20), "p": 60, "fit": "shrunk"},
        "60/40, logistic": {"sizes": (60, 40), "fit": "logistic"},
        "50/50, signal": {"sizes": (50, 50), "delta": 1.2},
        "60/40, logistic, signal": {"sizes": (60, 40), "delta": 1.2, "fit": "logistic"},
    },
    runs=200,
    quick=20,
)
def naming(rng, sizes, p=5, delta=0.0, fit="plain"):
    results = FITS[fit](populations.normal_groups(rng, sizes, p, delta)).describe().split("\n\n")[1]
    results = results.partition("A case's score")[0]  # an equation has every predictor
    if delta:
        yield power(NAMED, "x0" in results, 0.9)
    else:
        yield size(NAMED, bool(re.search(r"x\d|separated", results)))


@simulate({"100 cases": {}, "100 cases, signal": {"slope": 1.0}}, runs=100, quick=0)
def regression_tree(rng, slope=0.0):
    data = populations.normal_groups(rng, (100,), 5).drop(columns="g")
    data["y"] = slope * data["x0"] + rng.standard_normal(100)
    named = "first split" in formda.cart("y ~ .", data, task="regression").describe()
    yield power(NAMED, named, 0.9) if slope else size(NAMED, named)
