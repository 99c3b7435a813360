"""The confidence regions that plots draw around the groups' means."""

import numpy as np

import formda
from formda.discriminants.results.canonical_results import CanonicalResults
from formda.discriminants.results.plane import Plane
from tests.calibration import populations
from tests.calibration.harness import coverage, power, simulate

MEAN = "Plots: ellipse of a group's mean"


@simulate(
    {
        "3 × 30, 10 predictors, noise": {"sizes": (30,) * 3, "p": 10, "delta": 0},
        "3 × 30, 10 predictors": {"sizes": (30,) * 3, "p": 10},
        "3 × 8, 2 predictors": {"sizes": (8,) * 3, "p": 2},
        "50/50, 18 predictors": {"sizes": (50, 50), "p": 18, "delta": 1},
        "80/30/10, sd ratio 3": {"sizes": (80, 30, 10), "p": 8, "sds": (1, 2, 3)},
        "80/30/10, sd ratio 3, noise": {
            "sizes": (80, 30, 10),
            "p": 20,
            "sds": (1, 2, 3),
            "delta": 0,
        },
        "200/6, sd ratio 4, noise": {"sizes": (200, 6), "p": 30, "sds": (1, 4), "delta": 0},
        "10 × 20, 20 predictors": {"sizes": (20,) * 10, "p": 20, "delta": 0.5},
        "10 × 20, noise": {"sizes": (20,) * 10, "p": 20, "delta": 0},
        "5 × 30, rotated, functions 1 and 3": {"sizes": (30,) * 5, "p": 8, "rotate": "varimax"},
        "3 × 40, sampling weights": {"sizes": (40,) * 3, "p": 6, "weighted": True},
        "3 × 12 subjects": {"sizes": (12,) * 3, "p": 6, "rows": 5},
        "3 × 40, stepwise": {"sizes": (40,) * 3, "p": 20, "method": "stepwise"},
        "3 × 20, 4 predictors, kernel": {"sizes": (20,) * 3, "p": 4, "method": "kernel"},
        "5 × 30, 10 predictors, corners": {"sizes": (30,) * 5, "p": 10, "corners": 4},
        "5 × 20, 25 predictors, corners": {"sizes": (20,) * 5, "p": 25, "corners": 4},
        "5 × 20, corners, rotated": {
            "sizes": (20,) * 5,
            "p": 25,
            "corners": 6,
            "rotate": "varimax",
        },
        "3 × 20, 25 predictors": {"sizes": (20,) * 3, "p": 25},
        "5 × 12, 100 predictors, noise": {
            "sizes": (12,) * 5,
            "p": 100,
            "delta": 0,
            "shrinkage": 0.5,
        },
        "3 × 20, 100 predictors, PLS": {
            "sizes": (20,) * 3,
            "p": 100,
            "method": "plsda",
            "n_components": 2,
        },
    },
    runs=200,
    quick=30,
)
def mean_ellipses(
    rng, sizes, p, delta=2, sds=None, corners=0, rows=0, weighted=False, method="lda", **options
):
    def draw(sizes):
        """With `corners`, each group has a column of its own, so eigenvalues are equal."""
        data = populations.normal_groups(rng, sizes, p, 0 if corners else delta, sds)
        data.iloc[:, :p] += corners * (data["g"].cat.codes.to_numpy()[:, None] == np.arange(p))
        return data

    data, new = draw(sizes), draw([2000] * len(sizes))
    if rows:
        data, options["subject"] = populations.nested_subjects(rng, sizes, rows, p, delta), "id"
    weights = populations.survey_weights(rng, len(data)) if weighted else None
    fit = getattr(formda, method)("g ~ .", data, weights=weights, **options)
    positions = [0, 2] if "rotate" in options else [0, 1][: len(fit.functions)]
    unrotated = fit.model.analysis.rotation.T
    validated = fit.validated_scores.to_numpy() @ unrotated if fit.scores_flatter else None
    plane = Plane(fit.fitted_model, fit.model_frame, positions, validated)
    scores = CanonicalResults.transform(fit, new)
    truth = scores.groupby(new["g"], observed=True).mean().to_numpy()[:, positions]
    inverses = np.linalg.inv(plane.mean_ellipses())

    def holds(points):
        gaps = points - plane.centroids
        return np.einsum("ja,jab,jb->j", gaps, inverses, gaps) <= 1

    yield coverage(MEAN, holds(truth).mean())
    yield coverage(f"{MEAN}, last group", holds(truth)[-1])
    if delta == 2 and p < 50 and not corners:
        yield power(MEAN, not holds(truth[::-1])[0], 0.9)
