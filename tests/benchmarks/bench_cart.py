"""Trees against scikit-learn's and rpart's."""

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import formda
from tests.benchmarks.harness import (
    Timing,
    against_release,
    benchmark,
    best,
    make_data,
    make_messy,
    r_seconds,
)

LIMITS = {"min_samples_split": 20, "min_samples_leaf": 7}


def against_sklearn(job, data, x, y, depth, target=None, **options):
    def ours():
        return formda.cart("group ~ .", data, cp=0, max_depth=depth, **options)

    peer = DecisionTreeClassifier(max_depth=depth, **LIMITS)
    timing = Timing(
        job, f"{len(x):,} × 20, 3", best(ours), "scikit-learn", best(lambda: peer.fit(x, y)), target
    )
    # Only ties, and scikit-learn's single precision, set the trees apart.
    assert abs(ours().assess().accuracy - peer.score(x, y)) < 0.01
    return timing


@benchmark
def large(rng):
    data, x, y = make_data(rng, 100_000, 20, 3)
    timing = against_sklearn("`cart`, depth 8, `cp=0`", data, x, y, 8, target=5)
    yield timing
    call = "rpart(y ~ ., d, cp = 0, maxdepth = 8, xval = 0, maxsurrogate = 0, maxcompete = 0)"
    theirs = r_seconds("library(rpart); d <- data.frame(y, x)", call, x, y)
    yield Timing(timing.job, timing.size, timing.ours, "rpart", theirs, 3)
    fit = formda.cart("group ~ .", data, cp=0, max_depth=8)
    peer = DecisionTreeClassifier(max_depth=8, **LIMITS).fit(x, y)
    ours, theirs = best(lambda: fit.predict_proba(data)), best(lambda: peer.predict_proba(x))
    yield Timing("`cart`, `predict_proba`", timing.size, ours, "scikit-learn", theirs)


@benchmark
def deep(rng):
    data, x, y = make_data(rng, 4500, 20, 3)
    yield against_sklearn("`cart`, full depth, `cp=0`", data, x, y, 30)
    value = x[:, 0] * x[:, 1] + y + rng.standard_normal(len(y))
    data = data.assign(group=value)
    ours = best(lambda: formda.cart("group ~ .", data, task="regression", cp=0))
    theirs = best(lambda: DecisionTreeRegressor(**LIMITS).fit(x, value))
    yield Timing("`cart`, regression, `cp=0`", "4,500 × 20", ours, "scikit-learn", theirs)


@benchmark
def small(rng):
    data, x, y = make_data(rng, 300, 6, 3, effect=0.7)
    size = "300 × 6, 3"

    def tuned():
        tree = DecisionTreeClassifier(**LIMITS)
        alphas = np.unique(tree.cost_complexity_pruning_path(x, y).ccp_alphas.clip(0))
        return GridSearchCV(tree, {"ccp_alpha": alphas}, cv=10).fit(x, y)

    ours = best(lambda: formda.cart("group ~ .", data))
    yield Timing('`cart`, `cp="cv"`', size, ours, "scikit-learn's grid search", best(tuned))
    fit = formda.cart("group ~ .", data)
    yield Timing('`cart`, `cp="cv"` in each of 10 folds', size, best(fit.cross_validate))
    yield Timing(
        "`cart` and its summary", size, best(lambda: str(formda.cart("group ~ .", data).summary()))
    )
    yield Timing("`cart`, the drawn tree", size, best(lambda: fit.plot().draw_without_rendering()))


@benchmark
def messy(rng):
    data = make_messy(rng, 20_000, 10, 4)
    data["town"] = rng.choice([f"town {j}" for j in range(200)], len(data))
    options = {"priors": "equal", "weights": rng.integers(1, 4, len(data))}
    seconds = best(lambda: formda.cart("group ~ .", data, **options))
    yield Timing(
        '`cart`, `cp="cv"`, factors of up to 200 levels, weights', "20,000 × 13, 4", seconds
    )


@benchmark
def to_the_summary(rng):
    """The value is the cross-validated hit rate. Other inner folds move it by an SD of 0.002."""
    yield against_release(
        "`cart` and its summary",
        "10,000 × 12, 3",
        "formda.cart('group ~ .', data).summary()['Hit rate against chance'].iloc[0, -1]",
        2,
        check=lambda ours, theirs: theirs - 0.008 < ours < 1,
        data=make_data(rng, 10_000, 12, 3)[0],
    )
