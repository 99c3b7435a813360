"""What the clusterers say of their clusters."""

import numpy as np
import pandas as pd

import formda
from tests.calibration.harness import mean, power, simulate, size
from tests.calibration.populations import normal_groups, spoil, survey_weights

TEST = "Clusters: test of structure"
DEFAULT_K = "Clusters: default k above 1"
ANSWERS = np.array(["never", "seldom", "sometimes", "often", "always"])


def normal(rng, n, p, common=0.0):
    return rng.normal(size=(n, p)) + common * rng.normal(size=(n, 1))


def five_points(x):
    return np.digitize(x / x.std(), [-1.3, -0.5, 0.5, 1.3])


def mixture(rng, sizes, p, delta):
    """Normal clusters, each pair `delta` apart, in directions that mix all the columns."""
    axes = np.linalg.qr(rng.normal(size=(p, len(sizes))))[0].T
    return normal(rng, sum(sizes), p) + np.repeat(axes, sizes, axis=0) * delta / np.sqrt(2)


def two_modes(rng, sizes, p, delta):
    return normal_groups(rng, sizes, p, delta).drop(columns="g").to_numpy()


def latent_classes(rng, n):
    """Four classes, each of which says yes to its own three of twelve questions."""
    return rng.random((n, 12)) < np.where(np.arange(12) // 3 == np.arange(n)[:, None] % 4, 0.9, 0.1)


def table(x):
    return pd.DataFrame(x).add_prefix("x")


def claims(fit, at_least=None):
    """The printed verdict, and the k that the default chose."""
    found = {TEST: "The data have clusters" in fit.summary().as_text()}
    if fit.options["k"] is None:
        found[DEFAULT_K] = fit.k > 1
    for name, fired in found.items():
        yield size(name, fired) if at_least is None else power(name, fired, at_least)


CLOUDS = {
    "5 correlated five-point items": lambda rng: five_points(normal(rng, 80, 5, 1)),
    "one normal column": lambda rng: normal(rng, 100, 1),
    "one lognormal column, rounded": lambda rng: np.exp(2 + normal(rng, 200, 1)).round(),
    "correlated lognormals": lambda rng: np.exp(normal(rng, 100, 4, 1)),
    "coin flips": lambda rng: rng.random((100, 4)) < 0.5,
    "correlated answers in words": lambda rng: ANSWERS[five_points(normal(rng, 100, 4, 1))],
    "heavy tails": lambda rng: normal(rng, 100, 4) / np.sqrt(rng.chisquare(4, (100, 1))),
    "a skewed common factor": lambda rng: normal(rng, 100, 5) + rng.exponential(2, (100, 1)),
    "a tilted square": lambda rng: rng.random((100, 2)) @ [[1, 0.5], [1, -0.5]],
    "15 × 3": lambda rng: normal(rng, 15, 3),
}


# A flat density is the nearest thing to several modes, so its rate needs more runs to measure.
@simulate({"one uniform column": {"draw": lambda rng: rng.random((100, 1))}}, runs=300, quick=0)
@simulate({name: {"draw": draw} for name, draw in CLOUDS.items()}, runs=60, quick=20)
def one_cloud(rng, draw):
    yield from claims(formda.hierarchical("~ .", table(draw(rng))))


@simulate(
    {
        "kmeans, k = 3, items": {"name": "kmeans", "cloud": "5 correlated five-point items"},
        "kmeans, k = 3, lognormals": {"name": "kmeans", "cloud": "correlated lognormals"},
        "kmedoids, k = 3, coin flips": {"name": "kmedoids", "cloud": "coin flips"},
        "single linkage, k = 3": {
            "name": "hierarchical",
            "cloud": "heavy tails",
            "linkage": "single",
        },
    },
    runs=60,
    quick=0,
)
def one_cloud_cut(rng, name, cloud, **options):
    yield from claims(formda.fit(name, "~ .", table(CLOUDS[cloud](rng)), k=3, **options))


@simulate({"kmeans": {"name": "kmeans"}, "kmedoids": {"name": "kmedoids"}}, runs=30, quick=0)
def coin_flips(rng, name):
    yield from claims(formda.fit(name, "~ .", table(CLOUDS["coin flips"](rng))))


@simulate(
    {
        "5,000 × 10, a sample of 500": {"n": 5000, "p": 10, "sample_size": 500},
        "25 × 40": {"n": 25, "p": 40},
    },
    runs=30,
    quick=0,
)
def many_items(rng, n, p, **options):
    data = table(five_points(normal(rng, n, p, 1)))
    yield from claims(formda.hierarchical("~ .", data, **options))


def designed(rng, x, design):
    """A fit to the cases x, which are weighted, counted or measured several times."""
    n, options = len(x), {"k": 2, "n_init": 5}
    if design == "subjects":
        data = table(np.repeat(x, 6, axis=0) + 0.2 * normal(rng, 6 * n, x.shape[1]))
        return formda.hierarchical("~ .", data, subject=np.repeat(np.arange(n), 6))
    if design == "table of counts":
        cells, counts = np.unique(five_points(x), axis=0, return_counts=True)
        return formda.kmedoids("~ .", table(cells), weights=counts, **options)
    weights = survey_weights(rng, n) if design == "sampling weights" else rng.integers(1, 30, n)
    return formda.kmedoids("~ .", table(x), weights=weights, **options)


DESIGNS = {
    design: {"design": design}
    for design in ["subjects", "sampling weights", "frequencies", "table of counts"]
}


@simulate(DESIGNS, runs=60, quick=0)
def one_cloud_by_design(rng, design):
    x = normal(rng, 200 if design == "table of counts" else 50, 3, 1)
    yield from claims(designed(rng, x, design))


@simulate(DESIGNS, runs=20, quick=0)
def clusters_by_design(rng, design):
    x = normal(rng, 200 if design == "table of counts" else 80, 3) + 2
    x[::2] -= 4
    yield from claims(designed(rng, x, design), 0.85)


MIXTURES = {
    "3 × 40, Δ = 6": ("hierarchical", mixture, [40] * 3, 5, 6, 0.9),
    "3 × 40, Δ = 6, kmeans": ("kmeans", mixture, [40] * 3, 5, 6, 0.9),
    "3 × 40, Δ = 6, kmedoids": ("kmedoids", mixture, [40] * 3, 5, 6, 0.9),
    "2 × 100, Δ = 4": ("hierarchical", mixture, [100] * 2, 5, 4, 0.5),
    "3 × 10, Δ = 8": ("hierarchical", mixture, [10] * 3, 3, 8, 0.8),
    "180 and 20, Δ = 7": ("hierarchical", mixture, [180, 20], 5, 7, 0.7),
    "2 × 25 in 40 columns, Δ = 8": ("hierarchical", mixture, [25] * 2, 40, 8, 0.8),
    "one column, Δ = 6": ("hierarchical", two_modes, [50, 50], 1, 6, 0.9),
    "one column, 170 and 30, Δ = 6": ("hierarchical", two_modes, [170, 30], 1, 6, 0.8),
    "one column of 4, Δ = 6, kmeans": ("kmeans", two_modes, [75, 75], 4, 6, 0.7),
}


@simulate({name: {"mix": mix} for name, mix in MIXTURES.items()}, runs=10, quick=6)
def clusters(rng, mix):
    name, draw, *shape, at_least = mix
    yield from claims(formda.fit(name, "~ .", table(draw(rng, *shape))), at_least)


@simulate({"4 classes, 12 binary items": {}}, runs=20, quick=0)
def classes(rng):
    yield from claims(formda.hierarchical("~ .", table(latent_classes(rng, 120))), 0.8)


def with_gaps(rng, x, gaps, name="hierarchical", **options):
    return formda.fit(name, "~ .", spoil(rng, table(x), gaps), missing="keep", **options)


INCOMPLETE = CLOUDS | {
    "2 normal columns": lambda rng: normal(rng, 200, 2),
    "6 normal columns": lambda rng: normal(rng, 120, 6),
    "6 correlated columns": lambda rng: normal(rng, 200, 6, 1.5),
    "25 × 40 items": lambda rng: five_points(normal(rng, 25, 40, 1)),
    "40 × 30, correlated": lambda rng: normal(rng, 40, 30, 1),
}
AVERAGE, MEDOIDS = {"linkage": "average"}, {"name": "kmedoids", "metric": "gower"}


@simulate(
    {
        ", ".join([cloud, f"gaps: {gaps}", *options.values()]): {"cloud": cloud, "gaps": gaps}
        | options
        for cloud, gaps, options in [
            ("2 normal columns", 0.4, {}),
            ("2 normal columns", "a block", {}),
            ("2 normal columns", "by x0", {}),
            ("6 normal columns", 0.1, {}),
            ("6 normal columns", 0.4, {"name": "kmeans"}),
            ("6 normal columns", 0.4, MEDOIDS),
            ("6 correlated columns", 0.4, {}),
            ("6 correlated columns", "a block", {}),
            ("6 correlated columns", "by x0", {}),
            ("6 correlated columns", "a block", MEDOIDS),
            ("5 correlated five-point items", 0.4, {}),
            ("25 × 40 items", 0.4, {}),
            ("40 × 30, correlated", 0.4, {}),
            ("40 × 30, correlated", "a block", {}),
            ("heavy tails", 0.4, {}),
            ("coin flips", 0.1, AVERAGE),
            ("coin flips", 0.4, {}),
            ("correlated answers in words", 0.4, {}),
            ("correlated answers in words", 0.4, MEDOIDS),
            ("correlated answers in words", "a block", AVERAGE),
        ]
    },
    runs=60,
    quick=10,
)
def one_incomplete_cloud(rng, cloud, gaps, **options):
    yield from claims(with_gaps(rng, INCOMPLETE[cloud](rng), gaps, **options))


@simulate(
    {
        "10% missing": {"gaps": 0.1},
        "40% missing": {"gaps": 0.4},
        "a block missing": {"gaps": "a block"},
        "10% missing, Gower": {"gaps": 0.1, **MEDOIDS},
        # Two rows share only a third of the columns, which blurs the valleys.
        "40% missing, Gower": {"gaps": 0.4, "at_least": 0.4, **MEDOIDS},
        "a block missing, Gower": {"gaps": "a block", "metric": "gower", **AVERAGE},
    },
    runs=20,
    quick=5,
)
def incomplete_clusters(rng, gaps, at_least=0.8, **options):
    yield from claims(with_gaps(rng, mixture(rng, [40] * 3, 10, 8), gaps, **options), at_least)


@simulate({"unweighted": {}, "sampling weights": {"weighted": True}}, runs=200, quick=40)
def unrelated_groups(rng, weighted=False):
    data, weights = normal_groups(rng, [45, 15]), survey_weights(rng, 60) if weighted else None
    fit = formda.kmedoids("g ~ .", data, weights=weights, n_init=1)
    yield mean("Clusters: adjusted Rand index of unrelated groups", fit.adjusted_rand, -0.02, 0.02)
