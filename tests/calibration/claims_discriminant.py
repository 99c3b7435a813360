"""The tests, intervals and verdicts of discriminant analysis."""

from unittest import mock

import numpy as np
import pandas as pd
from scipy.special import expit

import formda
from formda.discriminants.results import summary_parts
from tests.calibration import populations
from tests.calibration.harness import coverage, mean, power, simulate, size

DIFFER, COVARIANCES = "Paragraph: the groups differ", "Paragraph: the covariances differ"


def binary(x):
    return (x > 0.5) * 1.0


def says_groups_differ(fit):
    return "he groups differed significantly" in fit.describe()


@simulate(
    {
        "80/20": {"sizes": (80, 20)},
        "10/10": {"sizes": (10, 10)},
        "600/400": {"sizes": (600, 400)},
        "50/50, 20 predictors": {"sizes": (50, 50), "p": 20},
        "20/20, 30 predictors": {"sizes": (20, 20), "p": 30},
        "30/20/10, 6 predictors": {"sizes": (30, 20, 10), "p": 6},
        "15/15/15/15, 22 predictors": {"sizes": (15,) * 4, "p": 22},
        "100/60, sampling weights": {"sizes": (100, 60), "weighted": True},
    },
    runs=800,
    quick=30,
)
def normal_noise(rng, sizes, p=3, weighted=False):
    data = populations.normal_groups(rng, sizes, p)
    weights = populations.survey_weights(rng, len(data)) if weighted else None
    fit = formda.discriminant("g ~ .", data, weights=weights)
    yield size("Wilks' test", fit.wilks_test()["pvalue"].iloc[0] < 0.05)
    yield size("MANOVA's tests", (fit.manova()["pvalue"].drop("Roy") < 0.05).mean())
    yield size("Pairwise tests", (fit.pairwise()["pvalue_adjusted"] < 0.05).any())
    univariate = (fit.univariate_tests()[["pvalue", "pvalue_welch"]] < 0.05).mean()
    yield size("Each predictor's F", univariate["pvalue"])
    yield size("Each predictor's F, by Welch", univariate["pvalue_welch"])
    if min(sizes) <= p:
        return
    yield size("Box's M, normal data", fit.box_m()["pvalue"] < 0.05)
    checks = fit.assumptions()
    yield size("Mardia's verdict", "reject normality" in " ".join(checks.notes))
    if not weighted:
        rejected = (checks["Mardia's tests"][["skewness_pvalue", "kurtosis_pvalue"]] < 0.05).mean()
        yield size("Mardia's skewness", rejected.iloc[0])
        yield size("Mardia's kurtosis", rejected.iloc[1])


@simulate(
    {
        "80/20, sd ratio 2": {"sizes": (80, 20), "sds": (1, 2)},
        "80/20, sd ratio 1.3": {"sizes": (80, 20), "sds": (1, 1.3)},
        "50/50, sd ratio 2, 10 predictors": {"sizes": (50, 50), "sds": (1, 2), "p": 10},
        "60/30/15, sd ratio 3": {"sizes": (60, 30, 15), "sds": (1, 2, 3)},
        "60/5, sd ratio 2, 6 predictors": {"sizes": (60, 5), "sds": (1, 2), "p": 6},
        "100/15, sd ratio 1.5, 20 predictors": {"sizes": (100, 15), "sds": (1, 1.5), "p": 20},
        "80/20, skewed": {"sizes": (80, 20), "shape": np.exp},
        "50/50, skewed": {"sizes": (50, 50), "shape": np.exp},
        "90/10, 10 skewed predictors": {"sizes": (90, 10), "p": 10, "shape": np.exp},
        "90/10, 10 skewed predictors, signal": {
            "sizes": (90, 10),
            "p": 10,
            "shape": np.exp,
            "delta": 5,
        },
        "80/20, binary": {"sizes": (80, 20), "shape": binary},
        "50/50, binary": {"sizes": (50, 50), "shape": binary},
        "30/30, normal": {"sizes": (30, 30)},
        "80/20, signal": {"sizes": (80, 20), "delta": 1.2},
        "30/30/30, signal": {"sizes": (30, 30, 30), "delta": 0.8},
        "60/30/15, signal, sd ratio 3": {"sizes": (60, 30, 15), "delta": 2, "sds": (1, 2, 3)},
    },
    quick=60,
)
def paragraph(rng, sizes, **population):
    fit = formda.discriminant("g ~ .", populations.normal_groups(rng, sizes, **population))
    text, ratio = fit.describe(), max(population.get("sds", [1]))
    if "delta" in population:
        yield power(DIFFER, "he groups differed significantly" in text, 0.9)
        if len(sizes) > 2:
            yield size("Paragraph: a second function", "still differed" in text)
    else:
        yield size(DIFFER, "he groups differed significantly" in text)
    if min(sizes) <= population.get("p", 3):
        return
    if ratio == 1:
        yield size(COVARIANCES, "indicated unequal" in text)
        return
    if ratio >= 2:
        yield power(COVARIANCES, "indicated unequal" in text, 0.9)
    if "delta" not in population:
        pvalue = fit.unequal_covariances_test()["pvalue"].iloc[0]
        yield size("Test for unequal covariances", pvalue < 0.05)
        welch = fit.univariate_tests()["pvalue_welch"]
        yield size("Each predictor's F, by Welch", (welch < 0.05).mean())


@simulate({"100/100, the heavy rows vary more": {}}, quick=0)
def informative_weights(rng):
    data, heavy = populations.normal_groups(rng, (100, 100)), rng.random(200) < 0.2
    data.iloc[heavy, :3] *= 3
    fit = formda.discriminant("g ~ .", data, weights=np.where(heavy, 10.5, 1.1))
    yield size(DIFFER, says_groups_differ(fit))


@simulate(
    {"16/4 subjects, sd ratio 2": {}, "16/6 subjects, signal": {"delta": 3}}, runs=150, quick=0
)
def unequal_subjects(rng, delta=0):
    data = populations.nested_subjects(rng, (16, 6 if delta else 4), 4, delta=delta)
    data.iloc[64:, :3] *= 1 if delta else 2
    with mock.patch.object(summary_parts, "SUMMARY_PERMUTATIONS", 39):
        differ = says_groups_differ(formda.discriminant("g ~ .", data, subject="id"))
    yield power(DIFFER, differ, 0.9) if delta else size(DIFFER, differ)


@simulate(
    {
        "noise, 80/20, sd ratio 2": {},
        "noise, 10/10 subjects": {"subjects": (10, 10)},
        "noise, 4/4 subjects": {"subjects": (4, 4)},
        "signal, 10/10 subjects": {"subjects": (10, 10), "delta": 1.5},
    },
    runs=300,
    quick=0,
)
def awkward_bootstrap(rng, subjects=None, delta=0):
    data = populations.normal_groups(rng, (80, 20), 5, sds=(1, 2))
    data = populations.nested_subjects(rng, subjects, 10, 5, delta) if subjects else data
    fit = formda.discriminant("g ~ .", data, subject="id" if subjects else None)
    lower, upper = fit.bootstrap(300).conf_int("eigenvalues").iloc[0]
    yield coverage("Bootstrap: first eigenvalue, or its r", lower <= delta**2 / 4 / 1.25 <= upper)


@simulate({"50/50, skewed": {}}, runs=200, quick=10)
def non_normal(rng):
    fit = formda.discriminant("g ~ .", populations.normal_groups(rng, (50, 50), shape=np.exp))
    yield power("Mardia's verdict", "reject normality" in " ".join(fit.assumptions().notes), 0.95)


@simulate(
    {
        "crossed, 12 subjects": {},
        "crossed, 12 subjects, one condition rare": {"rare": True},
        "nested, 12 subjects": {"nested": True},
        "no subjects, 40/10": {"subject": None},
        "crossed, 12 subjects, signal": {"delta": 2},
    },
    runs=300,
    quick=8,
)
def permutation(rng, delta=0, rare=False, nested=False, subject="id"):
    data = populations.crossed_subjects(rng, 12, 6, delta=delta)
    if rare:
        data = data[(data["g"] == "a") | (data.index % 3 == 0)]
    if nested:
        data = populations.nested_subjects(rng, (6, 6), 6)
    if subject is None:
        data = populations.normal_groups(rng, (40, 10))
    rejected = (
        formda.discriminant("g ~ .", data, subject=subject).permutation_test(19)["pvalue"] <= 0.05
    )
    for name, outcome in zip(("Wilks' lambda", "the hit rate"), rejected, strict=True):
        name = f"Permutation test of {name}"
        yield power(name, outcome, 0.8) if delta else size(name, outcome)


@simulate(
    {
        "50/50, 10 predictors": {"sizes": (50, 50), "p": 10, "centroids": [[0], [1.2]]},
        "50/50, 10 predictors, noise": {"sizes": (50, 50), "p": 10, "centroids": [[0], [0]]},
        "80/20, 3 predictors": {"sizes": (80, 20), "p": 3, "centroids": [[0], [1.5]]},
        "15/15, 3 predictors": {"sizes": (15, 15), "p": 3, "centroids": [[0], [2]]},
        "300/300, 5 predictors": {"sizes": (300, 300), "p": 5, "centroids": [[0], [1]]},
        "two distinct eigenvalues": {
            "sizes": (40,) * 3,
            "p": 6,
            "centroids": [[-2, 0], [0, 1.2], [2, 0]],
        },
        "two close eigenvalues": {
            "sizes": (35,) * 3,
            "p": 10,
            "centroids": [[-0.8, 0], [0, 1.3], [0.8, 0]],
        },
        "one eigenvalue of three": {"sizes": (30,) * 4, "p": 6, "centroids": [[0], [1], [2], [3]]},
        "three groups, noise": {"sizes": (35,) * 3, "p": 10, "centroids": [[0]] * 3},
    },
    runs=400,
    quick=20,
)
def bootstrap(rng, sizes, p, centroids):
    """Each function is one column, so its true coefficients and correlations are 1 and 0."""
    y, centroids = np.repeat(np.arange(len(sizes)), sizes), np.array(centroids, dtype=float)
    centroids -= centroids[y].mean(axis=0)
    x, s = rng.standard_normal((len(y), p)), centroids.shape[1]
    x[:, :s] += centroids[y]
    fit = formda.discriminant("g ~ .", populations.frame(x, y))
    resamples = fit.bootstrap(300)
    values = np.append(centroids[y].var(axis=0), np.zeros(len(fit.functions) - s))
    limits = resamples.conf_int("eigenvalues")
    for h, value in enumerate(values):
        inside = limits["lower"].iloc[h] <= value <= limits["upper"].iloc[h]
        yield coverage(
            f"Bootstrap: {'first' if h == 0 else 'a later'} eigenvalue, or its r", inside
        )
    signs = np.sign(np.diagonal(fit.params[1:])[:s])
    truths = {
        "structure": np.eye(p, s),
        "standardized_params": np.eye(p, s),
        "centroids": centroids,
    }
    for name, truth in truths.items():
        lower, upper = (
            resamples.conf_int(name)[end].to_numpy()[:, :s] for end in ("lower", "upper")
        )
        given = ~np.isnan(lower) & (values[:s] > 0)
        inside = (lower <= truth * signs) & (truth * signs <= upper)
        if s > 1 and values[0] < 1.5 * values[1]:
            yield size("Bootstrap: given and wrong, for functions alike", (given & ~inside).mean())
        elif given.any():
            label = name.replace("standardized_params", "coefficients")
            yield coverage(f"Bootstrap: {label}", inside[given].mean())


def lognormal(rng, means):
    return means + (rng.lognormal(size=means.shape) - np.exp(0.5)) / np.sqrt(np.e * (np.e - 1))


# For each: how to draw, and a column's mean and variance, all given where the group lies on it.
SHAPES = {
    "lognormal": (lognormal, lambda at: (at, 1 + 0 * at)),
    "lognormal, groups in a ratio": (
        lambda rng, at: rng.lognormal(at),
        lambda at: (np.exp(at + 0.5), np.exp(2 * at + 1) * (np.e - 1)),
    ),
    "exponential": (
        lambda rng, at: at + rng.exponential(size=at.shape),
        lambda at: (at + 1, 1 + 0 * at),
    ),
    "t5": (lambda rng, at: at + rng.standard_t(5, at.shape), lambda at: (at, 5 / 3 + 0 * at)),
    "binary": (
        lambda rng, at: 1.0 * (rng.logistic(at) > 0.8),
        lambda at: (expit(at - 0.8), expit(at - 0.8) * expit(0.8 - at)),
    ),
}
LAYOUTS = {
    "40/40": ((40, 40), [[0, 0, 0, 0], [2, 0, 0, 0]]),
    "80/20": ((80, 20), [[0, 0, 0], [1.5, 0.7, 0]]),
    "15/15": ((15, 15), [[0, 0, 0], [2.5, 0, 0]]),
    "300/300": ((300, 300), [[0, 0, 0], [1.5, 0.5, 0]]),
    "40/40/40": ((40, 40, 40), [[-2, 0, 0, 0], [0, 1.2, 0, 0], [2, 0, 0, 0]]),
    "60/30/15": ((60, 30, 15), [[0, 0, 0], [1.5, 1.2, 0], [3, 0, 0]]),
}


@simulate(
    {f"{s}, {layout}": {"shape": s, "layout": layout} for s in SHAPES for layout in LAYOUTS},
    runs=400,
    quick=40,
)
def non_normal_bootstrap(rng, shape, layout):
    """The truth is the canonical analysis of the population, whose columns are independent."""
    (draw, moments), (sizes, places) = SHAPES[shape], LAYOUTS[layout]
    y, s = np.repeat(np.arange(len(sizes)), sizes), len(sizes) - 1
    places = np.array(places, dtype=float)
    means, variances = moments(places)
    sd, center = np.sqrt(variances[y].mean(axis=0)), means[y].mean(axis=0)
    _, roots, axes = np.linalg.svd((means[y] - center) / sd, full_matrices=False)
    values, axes = roots[:s] ** 2 / len(y), axes[:s].T
    try:
        fit = formda.discriminant("g ~ .", populations.frame(draw(rng, places[y]), y))
        resamples = fit.bootstrap(300)
        limits = resamples.conf_int("eigenvalues")
    except formda.FormdaError:  # a binary column that is constant within the groups
        return
    for h, inside in enumerate((limits["lower"] <= values) & (values <= limits["upper"])):
        yield coverage(f"Bootstrap: {'a later' if h else 'first'} eigenvalue, or its r", inside)
    axes = axes * np.sign((axes * sd[:, None] * fit.params[1:].to_numpy()).sum(axis=0))
    slopes = axes / sd[:, None]
    for name, label, truth in [
        ("structure", "structure", axes),
        ("standardized_params", "coefficients", axes),
        ("params", "raw coefficients", np.vstack([-center @ slopes, slopes])),
        ("centroids", "centroids", (means - center) @ slopes),
    ]:
        lower, upper = np.hsplit(resamples.conf_int(name).to_numpy(), 2)
        if (given := ~np.isnan(lower)).any():
            inside = (lower <= truth) & (truth <= upper)
            yield coverage(f"Bootstrap: {label}", inside[given].mean())


@simulate(
    {
        "50/50, 20 predictors": {"sizes": (50, 50), "p": 20},
        "80/20, 20 predictors, sd ratio 2": {"sizes": (80, 20), "p": 20, "sds": (1, 2)},
        "50/50, 20 predictors, signal": {"sizes": (50, 50), "p": 20, "delta": 1},
    },
    runs=300,
    quick=6,
)
def stepwise(rng, sizes, **population):
    fit = formda.stepwise("g ~ .", populations.normal_groups(rng, sizes, **population))
    steady, name = fit.selection_frequency().iloc[0] > 0.8, "Stepwise: the groups differ"
    if "delta" in population:
        yield power(name, says_groups_differ(fit), 0.9)
        yield power("Stepwise: a term is selected over 80% of the time", steady, 0.8)
        return
    yield size(name, says_groups_differ(fit))
    if "sds" not in population:
        yield size("Stepwise: a term is selected over 80% of the time", steady)


@simulate(
    {
        "30/10, 5 predictors": {"sizes": (30, 10), "p": 5},
        "30/30, separate covariances": {"sizes": (30, 30), "p": 5, "method": "qda"},
        "100/60, sampling weights": {"sizes": (100, 60), "p": 5, "weighted": True},
        "50/50, stepwise among 19": {"sizes": (50, 50), "p": 19, "method": "stepwise"},
        "15/15, stepwise among 5": {"sizes": (15, 15), "p": 5, "method": "stepwise"},
    },
    runs=300,
    quick=20,
)
def regions(rng, sizes, p, method="lda", weighted=False):
    data, new = (populations.normal_groups(rng, sizes, p, 2) for _ in range(2))
    weights = populations.survey_weights(rng, len(data)) if weighted else None
    inside = formda.fit(method, "g ~ .", data, weights=weights).regions(new).to_numpy()
    yield coverage("Membership regions", inside[np.arange(len(new)), new["g"].cat.codes].mean())


@simulate(
    {"30/30/30, 10 predictors": {"p": 10}, "30/30/30, 3 predictors": {"p": 3}}, runs=100, quick=0
)
def drawn_regions(rng, p):
    from matplotlib.path import Path

    data, new = (populations.normal_groups(rng, (30,) * 3, p, 1.5) for _ in range(2))
    fit = formda.discriminant("g ~ .", data)
    outlines = [
        line.get_xydata()
        for line in fit.plot("regions").axes[0].lines
        if len(line.get_xdata()) > 99
    ]
    scores = fit.transform(new).groupby(new["g"])
    inside = [
        Path(outline).contains_points(own).mean()
        for outline, (_, own) in zip(outlines, scores, strict=True)
    ]
    yield coverage("Membership regions, as drawn", np.mean(inside))


@simulate(
    {"30/30, 500 predictors": {"sizes": (30, 30)}, "five groups of 12": {"sizes": (12,) * 5}},
    runs=100,
    quick=4,
)
def wide_noise(rng, sizes):
    fit = formda.lda("g ~ .", populations.normal_groups(rng, sizes, 500), shrinkage="auto")
    r = fit.summary()["Eigenvalues"]["validated_correlation"].iloc[0]
    yield size("Wide data: a validated r over .4 on noise", r > 0.4)
    yield mean("Wide data: validated r on noise", r, -0.1, 0.05)


@simulate({"50/50, 1,000 correlated predictors, 10 markers": {}}, runs=100, quick=4)
def wide_signal(rng):
    loadings = rng.standard_normal((30, 1000)) * 0.25

    def draw(n):
        y = np.arange(n) % 2
        x = rng.standard_normal((n, 30)) @ loadings + rng.standard_normal((n, 1000))
        x[:, :10] += 1.0 * y[:, None]
        return populations.frame(x, y)

    fit, new = formda.discriminant("g ~ .", draw(100), shrinkage="auto"), draw(400)
    proba = fit.predict_proba(new)
    right = proba.idxmax(axis=1) == new["g"].astype(str)
    gap = proba.max(axis=1).mean() - right.mean()
    yield mean("Wide data: mean top posterior less the hit rate", gap, -0.1, 0.03)
    top = pd.Index(fit.structure["LD1"].abs().nlargest(10).index)
    yield mean(
        "Wide data: markers among the ten top loadings", top.isin(new.columns[:10]).mean(), 0.4, 1
    )
