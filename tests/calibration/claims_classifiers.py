"""Trees, neighbours, networks and ensembles print no test; their figures must not flatter."""

import formda
from tests.calibration.harness import mean, simulate
from tests.calibration.populations import normal_groups

SIGNAL = {"80 + 80, signal": {"sizes": [80, 80], "delta": 1.5}}
UNEQUAL = {"120 + 40, signal": {"sizes": [120, 40], "delta": 1.5}}
NOISE = {"40 + 40, noise": {"sizes": [40, 40], "delta": 0}}
PURE_NOISE = {
    f"{' + '.join(map(str, sizes))}, {p} predictors of noise": {"sizes": sizes, "p": p}
    for sizes, p in [
        ([30, 30], 20),
        ([30, 30], 2),
        ([36, 24], 10),
        ([45, 15], 5),
        ([20, 20, 20], 5),
        ([200, 200], 20),
        ([300, 100], 2),
    ]
}


def fit_and_new(rng, method, sizes, delta, **options):
    fit = formda.fit(method, "g ~ .", normal_groups(rng, sizes, 5, delta), **options)
    return fit, normal_groups(rng, [10 * n for n in sizes], 5, delta)


def overconfidence(fit, new):
    return fit.predict_proba(new).max(axis=1).mean() - fit.assess(new).accuracy


@simulate(SIGNAL | UNEQUAL, runs=60, quick=10)
def posteriors(rng, sizes, delta):
    for method, name in {
        "cart": "Tree",
        "linear": "Indicator regression",
        "knn": "Neighbours",
    }.items():
        gap = overconfidence(*fit_and_new(rng, method, sizes, delta))
        yield mean(f"{name}: posterior less hit rate", gap, -0.07, 0.07)


@simulate(PURE_NOISE, runs=60, quick=8)
def posteriors_on_noise(rng, sizes, p):
    data, new = normal_groups(rng, sizes, p), normal_groups(rng, [10 * n for n in sizes], p)
    names = {"cart": "Tree", "knn": "Neighbours", "mlp": "Network", "ensemble": "Ensemble"}
    fits = {name: formda.fit(method, "g ~ .", data) for method, name in names.items()}
    for name, fit in fits.items():
        gap = overconfidence(fit, new)
        yield mean(f"{name}, noise: posterior less hit rate", gap, -0.07, 0.07)
    yield mean("Tree, noise: keeps a split", fits["Tree"].n_leaves > 1, 0, 0.25)


@simulate(NOISE | UNEQUAL, runs=60, quick=10)
def own_hit_rates(rng, sizes, delta):
    fit, new = fit_and_new(rng, "knn", sizes, delta)
    gap = fit.k_table.loc[fit.k, "accuracy"] - fit.assess(new).accuracy
    yield mean("Neighbours: the chosen k's hit rate less the truth", gap, -0.04, 0.04)
    fit, new = fit_and_new(rng, "ensemble", sizes, delta, methods=["lda", "qda"], combine="stack")
    gap = fit.member_scores["accuracy"].iloc[-1] - fit.assess(new).accuracy
    yield mean("Ensemble: the mixture's hit rate less the truth", gap, -0.04, 0.04)


@simulate(UNEQUAL | NOISE, runs=20, quick=3)
def network(rng, sizes, delta):
    importance = fit_and_new(rng, "mlp", sizes, delta)[0].importance
    yield mean("Network: importance of noise", importance.drop("x0").mean(), -0.02, 0.02)
    if delta:
        yield mean("Network: importance of a signal", importance["x0"], 0.1, 1)
