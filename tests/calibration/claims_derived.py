"""Methods that derive features; and regions from validated distances, for shrunk fits too."""

import numpy as np

import formda
from formda.api import fit_method
from formda.plugin import CanonicalResults, DerivedDiscriminant, Method
from tests.calibration import populations
from tests.calibration.harness import coverage, mean, power, simulate, size


def contrasts_and_axes(sample):
    """Features that follow the labels: the gaps between the means, and three principal axes."""
    axes = np.linalg.svd(sample.x * np.sqrt(sample.frequencies)[:, None], full_matrices=False)[2]
    gaps = np.diff(sample.moments.means, axis=0)
    return DerivedDiscriminant.fit(sample, np.vstack([gaps, axes[:3]]).T)


DERIVED = Method(
    "derived", contrasts_and_axes, scaled=True, weights=True, priors=True, results=CanonicalResults
)


def fit_any(method, data, options):
    if method == "derived":
        return fit_method(DERIVED, "g ~ .", data, options)
    return formda.fit(method, "g ~ .", data, **options)


def spectra(rng, p, n_groups, delta=3.0, rows=1, sds=None, shape=None):
    """Draws of groups that differ in the first of three factors, with noise in every column."""
    factors = rng.standard_normal((3, p))

    def draw(sizes):
        y = np.repeat(np.arange(n_groups), sizes)
        unit, spread = np.repeat(np.arange(len(y)), rows), np.asarray(sds or [1] * n_groups)[y]
        values = rng.standard_normal((len(y), 3 + p))[unit]
        values += (rows > 1) * 0.5 * rng.standard_normal(values.shape)
        values = (values if shape is None else shape(values)) * spread[unit, None]
        values[:, 0] += delta * y[unit]
        data = populations.frame(values[:, :3] @ factors + 0.5 * values[:, 3:], y[unit])
        return data.assign(id=unit) if rows > 1 else data

    return draw, factors


AUTO = {"method": "lda", "options": {"shrinkage": "auto"}}


@simulate(
    {
        "30/30, 200 predictors": {"sizes": (30, 30), "p": 200},
        "50/50/50, 10 predictors": {"sizes": (50, 50, 50), "p": 10},
        "noise, 200 predictors": {"sizes": (30, 30), "p": 200, "delta": 0},
        "40/5, 200 predictors": {"sizes": (40, 5), "p": 200},
        "6/6/6, 10 predictors": {"sizes": (6, 6, 6), "p": 10},
        "4/4/4, 200 predictors": {"sizes": (4, 4, 4), "p": 200},
        "60/20, sd ratio 2": {"sizes": (60, 20), "p": 50, "sds": (1, 2)},
        "lognormal": {"sizes": (40, 40), "p": 50, "shape": lambda x: np.exp(x / 2)},
        "10/10 subjects of 4 rows": {"sizes": (10, 10), "p": 100, "rows": 4},
        "survey weights": {"sizes": (40, 40), "p": 50, "weighted": True},
        "plsda, 200 predictors": {"sizes": (30, 30), "p": 200, "method": "plsda"},
        "plsda, noise": {"sizes": (20, 20, 20), "p": 200, "delta": 0, "method": "plsda"},
        "plsda, subjects": {"sizes": (10, 10), "p": 100, "rows": 4, "method": "plsda"},
        "pca_lda, 200 predictors": {"sizes": (30, 30), "p": 200, "method": "pca_lda"},
        "pca_lda, 8/8/8, 10 predictors": {"sizes": (8, 8, 8), "p": 10, "method": "pca_lda"},
        "shrunk, 200 predictors": {"sizes": (30, 30), "p": 200, **AUTO},
        "shrunk, 8/8/8": {"sizes": (8, 8, 8), "p": 50, **AUTO},
        "shrunk, subjects": {"sizes": (10, 10), "p": 100, "rows": 4, **AUTO},
        "rda, sd ratio 2": {"sizes": (40, 20), "p": 20, "sds": (1, 2), "method": "rda"},
        "stepwise of 100": {"sizes": (30, 30), "p": 100, "method": "stepwise"},
    },
    runs=100,
    quick=10,
)
def validated_regions(rng, sizes, p, method="derived", options=(), weighted=False, **kind):
    draw, factors = spectra(rng, p, len(sizes), **kind)
    data, new, options = draw(sizes), draw([50] * len(sizes)), dict(options)
    if "id" in data:
        options["subject"] = "id"
    if weighted:
        options["weights"] = populations.survey_weights(rng, len(data))
    fit, codes = fit_any(method, data, options), new["g"].cat.codes.to_numpy()
    own = (CanonicalResults.typicality(fit, new).to_numpy() >= 0.05)[np.arange(len(new)), codes]
    for name, j in {"first": 0, "last": len(sizes) - 1}.items():
        yield coverage(f"Validated regions, {name} group", own[codes == j].mean())
    if method != "stepwise" and min(sizes) >= 20 and "sds" not in kind and "shape" not in kind:
        # A foreign sample: like the members in every factor, but four times as far off them.
        off = rng.standard_normal(p)
        off -= np.linalg.lstsq(factors.T, off)[0] @ factors
        new.iloc[:, :p] += 2 * np.sqrt(p) * off / np.linalg.norm(off)
        none = (CanonicalResults.typicality(fit, new) < 0.05).all(axis=1)
        yield power("Validated regions: a foreign sample is in none", none.mean(), 0.8)


KINDS = {
    "30/30, 500 predictors, signal": {"sizes": (30, 30), "p": 500, "delta": 4},
    "30/30, 500 predictors, noise": {"sizes": (30, 30), "p": 500, "delta": 0},
    "45/15, 100 predictors, noise": {"sizes": (45, 15), "p": 100, "delta": 0},
    "40/40/40, 10 predictors, noise": {"sizes": (40, 40, 40), "p": 10, "delta": 0},
    "60/30/30, 30 predictors, signal": {"sizes": (60, 30, 30), "p": 30, "delta": 2},
}
METHODS = {
    "plsda": ("plsda", {}),
    "plsda of five": ("plsda", {"n_components": 5}),
    "pca_lda": ("pca_lda", {}),
}


@simulate(
    {
        f"{name}, {kind}": {"method": method, "options": options, **settings}
        for name, (method, options) in METHODS.items()
        for kind, settings in KINDS.items()
    },
    runs=100,
    quick=10,
)
def components(rng, method, options, sizes, p, delta):
    data, new = (populations.normal_groups(rng, np.multiply(sizes, k), p, delta) for k in (1, 8))
    fit = formda.fit(method, "g ~ .", data, **options)
    proba = fit.predict_proba(new)
    gap = proba.max(axis=1).mean() - (proba.idxmax(axis=1) == new["g"].astype(str)).mean()
    yield mean("Components: posterior less hit rate", gap, -0.06, 0.06)
    if not delta:
        yield size("Components: a Q² over .2 on noise", fit.tuning["q2"][fit.n_components] > 0.2)
