"""Discriminant analysis of incomplete and dirty data, and the shares of a mixed sample."""

import numpy as np

import formda
from formda.discriminants.results import verdicts
from tests.calibration import populations
from tests.calibration.harness import coverage, mean, power, simulate, size
from tests.calibration.populations import spoil


def correlated(x):
    return x + 0.8 * x.mean(axis=1, keepdims=True) * np.sqrt(x.shape[1])


@simulate(
    {
        "30/30, 20% missing": {"sizes": (30, 30), "gaps": 0.2},
        "80/20, 15% missing, 10 predictors": {"sizes": (80, 20), "gaps": 0.15, "p": 10},
        "100/100, 40% missing, 10 predictors": {"sizes": (100, 100), "gaps": 0.4, "p": 10},
        "30/30/30, a block missing": {"sizes": (30, 30, 30), "gaps": "a block", "p": 6},
        "60/60, gaps by group": {"sizes": (60, 60), "gaps": "by group"},
        "60/40, gaps that follow x0": {"sizes": (60, 40), "gaps": "by x0"},
        "40/40, 30% missing, 12 predictors": {"sizes": (40, 40), "gaps": 0.3, "p": 12},
        "50/50, a nearly empty column": {"sizes": (50, 50), "gaps": "one column", "p": 6},
        "100/100, gaps that follow x0, signal": {"sizes": (100, 100), "gaps": "by x0", "delta": 2},
        "80/20, sd ratio 2": {"sizes": (80, 20), "gaps": 0.2, "sds": (1, 2)},
        "50/50, gaps by group, sd ratio 2": {"sizes": (50, 50), "gaps": "by group", "sds": (1, 2)},
        "50/50, 20% missing, signal": {"sizes": (50, 50), "gaps": 0.2, "delta": 1.2},
        "40/40/40, 20% missing, signal": {"sizes": (40, 40, 40), "gaps": 0.2, "delta": 1},
        "80/20, 20% missing, signal": {"sizes": (80, 20), "gaps": 0.2, "delta": 1.8},
    },
    runs=150,
    quick=30,
)
def incomplete_rows(rng, sizes, gaps, p=4, delta=0.0, sds=None):
    def draw():
        return spoil(rng, populations.normal_groups(rng, sizes, p, delta, sds, correlated), gaps)

    fit = formda.discriminant("g ~ .", draw(), missing="keep")
    differ = verdicts.n_significant(fit) > 0
    name = "Incomplete rows: the groups differ"
    yield power(name, differ, 0.9) if delta else size(name, differ)
    if sds is not None:
        return
    pvalues = fit.wilks_test()["pvalue"].to_numpy()
    if len(pvalues) > bool(delta):
        yield size("Incomplete rows: likelihood ratio", pvalues[int(bool(delta))] < 0.05)
    null = fit.univariate_tests()["pvalue"][1:].dropna()
    yield size("Incomplete rows: each predictor's F", (null < 0.05).mean())
    new = draw()
    own = fit.typicality(new).to_numpy()[np.arange(len(new)), new["g"].cat.codes]
    yield coverage("Incomplete rows: membership regions", (own[~np.isnan(own)] >= 0.05).mean())


@simulate(
    {
        "EM, 60/40": {"name": "lda", "sizes": (60, 40), "p": 4},
        "EM, 50/50, 8 predictors": {"name": "lda", "sizes": (50, 50), "p": 8},
        "surrogate splits, 60/40": {"name": "cart", "sizes": (60, 40), "p": 6},
        "imputed, 60/40": {"name": "linear", "sizes": (60, 40), "p": 6},
        "imputed, 20/20, 100 predictors": {"name": "lda", "sizes": (20, 20), "p": 100},
    },
    runs=100,
    quick=4,
)
def noise_with_two_fifths_missing(rng, name, sizes, p):
    data = spoil(rng, populations.normal_groups(rng, sizes, p, shape=correlated), 0.4)
    options = {"shrinkage": "auto"} if p > sum(sizes) else {}
    validated = formda.fit(name, "g ~ .", data, missing="keep", **options).cross_validate(5)
    yield size("Incomplete rows: test against chance", validated.chance["pvalue"] < 0.05)
    balanced = validated.metrics["balanced_accuracy"]
    yield mean("Incomplete rows: balanced accuracy on noise", balanced, 0.47, 0.53)


@simulate(
    {
        "50/50": {"sizes": (50, 50)},
        "15/15": {"sizes": (15, 15)},
        "80/20, sd ratio 2": {"sizes": (80, 20), "sds": (1, 2)},
        "100/60/40, 20 predictors": {"sizes": (100, 60, 40), "p": 20},
        "2000/500": {"sizes": (2000, 500)},
    },
    runs=150,
    quick=40,
)
def outliers(rng, sizes, p=4, sds=None):
    data = populations.normal_groups(rng, sizes, p, 1, sds, correlated)
    yield size("A gross outlier is named", len(formda.lda("g ~ .", data).outliers) > 0)
    slips = rng.choice(len(data), 2, replace=False)
    dirty = data.assign(x1=data["x1"].mask(data.index.isin(slips), 999))
    yield power(
        "A gross outlier is named", set(slips) <= {*formda.lda("g ~ .", dirty).outliers}, 0.99
    )
    if sds is None:
        new = populations.normal_groups(rng, sizes, p, 1, sds, correlated)
        inside = formda.lda("g ~ .", dirty, robust=True).regions(new).to_numpy()
        yield coverage(
            "Robust fit: membership regions", inside[new.index, new["g"].cat.codes].mean()
        )


@simulate(
    {
        "shrunk, 30/30": {"name": "lda", "sizes": (30, 30), "shrinkage": "cv"},
        "shrunk, 45/15, 200 predictors": {
            "name": "lda",
            "sizes": (45, 15),
            "p": 200,
            "shrinkage": "auto",
        },
        "rda, 40/25/20, sd ratio 2": {"name": "rda", "sizes": (40, 25, 20), "sds": (1, 1.5, 2)},
        "stepwise, 30/30, 50 predictors": {
            "name": "stepwise",
            "sizes": (30, 30),
            "p": 50,
            "max_steps": 4,
        },
    },
    runs=100,
    quick=5,
)
def validated_regions(rng, name, sizes, p=10, sds=None, **options):
    data, new = (populations.normal_groups(rng, sizes, p, 3, sds, correlated) for _ in range(2))
    inside = formda.fit(name, "g ~ .", data, **options).regions(new).to_numpy()
    yield coverage(
        "Validated regions of shrunk and stepwise fits",
        inside[new.index, new["g"].cat.codes].mean(),
    )


@simulate(
    {
        "50/50, 300 new": {"sizes": (50, 50), "shares": (0.2, 0.8), "n": 300},
        "80/20, 3,000 new": {"sizes": (80, 20), "shares": (0.3, 0.7), "n": 3000},
        "500/500, 30 new": {"sizes": (500, 500), "shares": (0.1, 0.9), "n": 30},
        "40/40, 15 predictors": {"sizes": (40, 40), "shares": (0.85, 0.15), "n": 1000, "p": 15},
        "50/50, weak": {"sizes": (50, 50), "shares": (0.2, 0.8), "n": 500, "delta": 0.7},
        "50/50, no difference": {"sizes": (50, 50), "shares": (0.2, 0.8), "n": 500, "delta": 0},
        "20/20, far apart": {"sizes": (20, 20), "shares": (0.05, 0.95), "n": 60, "delta": 5},
        "60/60, skewed": {"sizes": (60, 60), "shares": (0.2, 0.8), "n": 1000, "shape": np.exp},
        "60/40/30": {"sizes": (60, 40, 30), "shares": (0.1, 0.6, 0.3), "n": 500},
    },
    runs=300,
    quick=30,
)
def shares_of_a_mixture(rng, sizes, shares, n, p=3, delta=2.0, shape=None):
    fit = formda.lda("g ~ .", populations.normal_groups(rng, sizes, p, delta, shape=shape))
    mixed = populations.normal_groups(rng, rng.multinomial(n, shares), p, delta, shape=shape)
    found = fit.group_shares(mixed.drop(columns="g"))
    covered = (found["lower"] <= shares) & (found["upper"] >= shares)
    yield coverage("Group shares", covered.mean())
    if delta == 2:
        width = (found["upper"] - found["lower"]).mean()
        yield mean("Group shares: width of the interval", width, 0, 0.5)
