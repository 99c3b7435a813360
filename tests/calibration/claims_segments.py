"""What is said of clusters and maps on further columns, and in their reports."""

import numpy as np
import pandas as pd

import formda
from tests.calibration.harness import power, simulate, size
from tests.calibration.populations import spoil, survey_weights

MEANS, SHARES = "Clusters: outside means differ", "Clusters: outside shares differ"
ARROW = "Maps: an attribute's arrow"


def cloud(rng, n, shape=np.asarray, rows=1, gaps=0.0, weights=None, p=3):
    """Columns x0, x1, …, an unrelated number z and factor f; and the options that go with them."""
    values = shape(rng.normal(size=(n, p + 1)))
    data = pd.DataFrame(values, columns=[*(f"x{j}" for j in range(p)), "z"])
    data["f"], options = rng.choice(list("abc"), n, p=[0.6, 0.3, 0.1]), {}
    if rows > 1:
        data = data.loc[data.index.repeat(rows)].reset_index(names="id")
        data[["x0", "x1", "z"]] += 0.3 * rng.normal(size=(len(data), 3))
        options["subject"] = "id"
    if gaps:
        numbers = data.select_dtypes(float)
        data, options["missing"] = data.assign(**spoil(rng, numbers, gaps)), "keep"
    if weights:
        options["weights"] = survey_weights(rng, len(data))
    return data, options


@simulate(
    {
        "100 cases": {"n": 100},
        "30 cases": {"n": 30},
        "lognormal, so unequal clusters": {"n": 100, "shape": np.exp, "k": 4},
        "30 subjects × 6 rows": {"n": 30, "rows": 6},
        "sampling weights": {"n": 300, "weights": True},
        "sampling weights and subjects": {"n": 400, "rows": 3, "weights": True},
        "25% missing": {"n": 100, "gaps": 0.25},
    },
    runs=500,
)
def unrelated_to_clusters(rng, k=3, **situation):
    data, options = cloud(rng, **situation)
    fit = formda.kmeans("~ x0 + x1 + x2", data, k=k, n_init=1, **options)
    p = fit.profile_on(data, ["z", "f"])["pvalue"]
    yield size(MEANS, p["z"] < 0.05)
    if not np.isnan(p["f"]):  # sparse cells are not tested under sampling weights
        yield size(SHARES, p["f"] < 0.05)


@simulate(
    {
        "100 cases": {"n": 100},
        "100 subjects × 4 rows": {"n": 100, "rows": 4},
        "sampling weights": {"n": 200, "weights": True},
    },
    runs=60,
    quick=20,
)
def related_to_clusters(rng, **situation):
    data, options = cloud(rng, **situation)
    second = data["x2"] > data["x2"].quantile(0.7)
    data = data.assign(x0=data["x0"] + 8 * second, z=data["z"] + second)
    data["f"] = data["f"].mask(second & (data["f"] == "a") & (data["x1"] > -0.8), "b")
    fit = formda.kmeans("~ x0", data, k=2, n_init=1, **options)
    p = fit.profile_on(data, ["z", "f"])["pvalue"]
    yield power(MEANS, p["z"] < 0.05, 0.85)
    yield power(SHARES, p["f"] < 0.05, 0.85)


@simulate(
    {
        "8 objects": {"n": 8},
        "40 objects, lognormal": {"n": 40, "shape": np.exp},
        "15 subjects × 6 rows": {"n": 15, "rows": 6},
        "25% missing": {"n": 40, "gaps": 0.25},
    },
    runs=500,
)
def unrelated_to_the_map(rng, **situation):
    data, options = cloud(rng, **situation)
    fit = formda.mds("~ x0 + x1 + x2", data, **options)
    yield size(ARROW, fit.vectors(data, "z", 199)["pvalue"].item() < 0.05)


@simulate({"20 objects": {"n": 20}, "25 subjects × 4 rows": {"n": 25, "rows": 4}}, 60, 20)
def related_to_the_map(rng, **situation):
    data, options = cloud(rng, **situation)
    data["z"] += 1.2 * data["x0"]
    found = formda.mds("~ x0 + x1", data, **options).vectors(data, "z", 199)
    yield power(ARROW, found["pvalue"].item() < 0.05, 0.85)
