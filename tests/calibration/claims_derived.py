"""Regions from validated distances, for methods that derive features and for shrunk fits."""

import numpy as np

import formda
from formda.api import fit_method
from formda.plugin import CanonicalResults, DerivedDiscriminant, Method
from tests.calibration import populations
from tests.calibration.harness import coverage, power, simulate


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
