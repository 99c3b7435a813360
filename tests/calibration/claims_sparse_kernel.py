"""Both methods search hard, so their posteriors, scores and regions must not flatter."""

import numpy as np

import formda
from tests.calibration.harness import coverage, mean, power, simulate, size
from tests.calibration.populations import frame, survey_weights

NAMES = {"sparse": "Sparse", "kernel": "Kernel"}


def draw(rng, sizes, p, delta=0.0, rings=False, rows=1):
    """Groups `delta` apart in each of five columns, or on rings as far apart in two."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.standard_normal((len(y), p))
    if rings:
        x[:, :2] *= (2 + delta * y + rng.normal(0, 0.5, len(y)))[:, None] / np.hypot(
            *x.T[:2, :, None]
        )
    else:
        x[:, :5] += delta * y[:, None]
    unit = np.repeat(np.arange(len(y)), rows)
    if rows == 1:
        return frame(x, y)
    return frame(x[unit] + rng.normal(0, 0.5, (len(unit), p)), y[unit]).assign(id=unit)


def fit_and_new(rng, method, sizes, weighted=False, **kind):
    data, new = draw(rng, sizes, **kind), draw(rng, [8 * n for n in sizes], **kind)
    options = {"subject": "id"} if "id" in data else {}
    if weighted:
        options["weights"] = survey_weights(rng, len(data))
    return formda.fit(method, "g ~ .", data, **options), new


def situations(method, **kinds):
    return {f"{method}, {name}": {"method": method, **kind} for name, kind in kinds.items()}


NOISE = {
    "noise, 30/30, 300 predictors": {"sizes": (30, 30), "p": 300},
    "noise, 50/50, 5 predictors": {"sizes": (50, 50), "p": 5},
    "noise, 60/20, 20 predictors": {"sizes": (60, 20), "p": 20},
    "noise, 30/30/30, 2 predictors": {"sizes": (30, 30, 30), "p": 2},
    "noise, 15/15 subjects of 4 rows": {"sizes": (15, 15), "p": 20, "rows": 4},
}
SIGNAL = {
    "40/40, 10 predictors": {"sizes": (40, 40), "p": 10, "delta": 0.7},
    "30/30, 300 predictors": {"sizes": (30, 30), "p": 300, "delta": 1.2},
    "60/15, 20 predictors": {"sizes": (60, 15), "p": 20, "delta": 1},
    "30/30/30, 5 predictors": {"sizes": (30, 30, 30), "p": 5, "delta": 1},
    "15/15 subjects of 4 rows": {"sizes": (15, 15), "p": 10, "delta": 1, "rows": 4},
    "survey weights": {"sizes": (50, 50), "p": 10, "delta": 1, "weighted": True},
}
RINGS = {"rings, 60/60": {"sizes": (60, 60), "p": 2, "delta": 2, "rings": True}}


@simulate(
    situations("kernel", **NOISE, **SIGNAL, **RINGS) | situations("sparse", **NOISE, **SIGNAL),
    runs=50,
    quick=20,
)
def posteriors(rng, method, **kind):
    fit, new = fit_and_new(rng, method, **kind)
    gap = fit.predict_proba(new).max(axis=1).mean() - (fit.predict(new) == new["g"]).mean()
    yield mean(f"{NAMES[method]}: posterior less hit rate", gap, -0.05, 0.05)


@simulate(situations("kernel", **NOISE) | situations("sparse", **NOISE), runs=50, quick=12)
def on_noise(rng, method, **kind):
    fit = fit_and_new(rng, method, **kind)[0]
    yield size(f"{NAMES[method]}: better than chance", fit.validation.chance["pvalue"] < 0.05)
    # A fold's training means lean away from its held-out cases, the more so with few subjects.
    yield mean(f"{NAMES[method]}: validated r", fit.validated_correlations.iloc[0], -0.25, 0.05)


@simulate(
    situations("kernel", **SIGNAL, **RINGS, **NOISE) | situations("sparse", **SIGNAL, **NOISE),
    runs=50,
    quick=8,
)
def regions(rng, method, **kind):
    fit, new = fit_and_new(rng, method, **kind)
    codes, p = new["g"].cat.codes.to_numpy(), kind["p"]
    own = fit.regions(new).to_numpy()[np.arange(len(new)), codes]
    for name, j in {"first": 0, "last": codes.max()}.items():
        yield coverage(f"{NAMES[method]}: regions, {name} group", own[codes == j].mean())
    new.iloc[:, :p] += rng.choice([-15, 15], (len(new), p))
    none = ~fit.regions(new).any(axis=1)
    yield power(f"{NAMES[method]}: a far row is in no region", none.mean(), 0.95)
