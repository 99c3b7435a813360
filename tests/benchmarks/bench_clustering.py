"""k-means, k-medoids and hierarchical clustering. Peers get standardized arrays."""

from io import BytesIO
from statistics import fmean

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import formda
from tests.benchmarks.harness import Timing, against_release, benchmark, best, make_data, make_messy

FORMULA = "~ . - group"


def standardized(x):
    return (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)


def timed(call, repeats=3):
    """The best time, and the result of every call."""
    results = []
    return best(lambda: results.append(call()), repeats), results


@benchmark
def kmeans(rng):
    for n in (10_000, 200_000):
        data, x, _ = make_data(rng, n, 20, 5, effect=1)
        z, peer = standardized(x), KMeans(5, n_init=10, random_state=0)
        ours, fits = timed(lambda data=data: formda.kmeans(FORMULA, data, k=5))
        theirs = best(lambda z=z, peer=peer: peer.fit(z))
        assert fits[0].inertia <= peer.inertia_ * (1 + 1e-9)
        yield Timing("`kmeans`, 10 starts", f"{n:,} × 20, 5", ours, "scikit-learn", theirs, 0.9)


@benchmark
def kmedoids(rng):
    """The work of one start depends on its luck, so each side is timed over the same five seeds."""
    x = make_data(rng, 5000, 20, 10, effect=1)[1]
    d, seeds = cdist(x, x), range(5)

    def over_seeds(call):
        runs = [timed(lambda seed=seed: call(seed)) for seed in seeds]
        return fmean(seconds for seconds, _ in runs), min(found[0] for _, found in runs)

    ours, total = over_seeds(
        lambda s: formda.kmedoids(dissimilarities=d, k=10, n_init=1, seed=s).total_dissimilarity
    )
    try:
        from kmedoids import fasterpam
    except ImportError:
        theirs = float("nan")
    else:
        theirs, loss = over_seeds(lambda s: fasterpam(d, 10, random_state=s).loss)
        assert total <= loss * 1.001
    job = "`kmedoids`, one start, from a matrix"
    yield Timing(job, "5,000, k = 10", ours, "the Rust `kmedoids`", theirs, 2)


@benchmark
def medoids_by_default(rng):
    """Where k is chosen the groups lie apart, so that both sides total the same three clusters."""
    for job, formula, effect in ("choosing k", FORMULA, 1.5), ("validated", "group ~ .", 0.3):
        yield against_release(
            f"`kmedoids`, {job}, and its summary",
            "10,000 × 12, 3",
            "(fit := formda.kmedoids(formula, data), str(fit.summary()))[0].total_dissimilarity",
            5,
            check=lambda ours, theirs: ours <= 1.001 * theirs,
            repeats=1,
            formula=formula,
            data=make_data(rng, 10_000, 12, 3, effect)[0],
        )


@benchmark
def hierarchical(rng):
    data, x, _ = make_data(rng, 10_000, 12, 5, effect=1)
    z, job, size = standardized(x), "`hierarchical`, Ward", "10,000 × 12, 5"
    ours, fits = timed(lambda: formda.hierarchical(FORMULA, data, k=5))
    theirs, trees = timed(lambda: hierarchy.linkage(z, "ward"))
    assert np.allclose(fits[0].linkage_matrix, trees[0])
    yield Timing(job, size, ours, "SciPy", theirs, 0.9)
    try:
        from fastcluster import linkage_vector
    except ImportError:
        theirs = float("nan")
    else:
        theirs = best(lambda: linkage_vector(z, "ward"))
    yield Timing(job, size, ours, "fastcluster", theirs, 2)


@benchmark
def thesis_sized(rng):
    """Nothing here should take over 2 seconds."""
    data = make_data(rng, 1000, 20, 3)[0]
    clusterers = ["kmeans", "kmedoids", "hierarchical"]
    jobs = [(name, "group ~ .", "") for name in [*clusterers, "cart", "mlp", "kernel"]]
    for name, formula, how in [*jobs, *((name, FORMULA, ", choosing k") for name in clusterers)]:

        def call(name=name, formula=formula):
            fit = formda.fit(name, formula, data)
            return str(fit.summary()), str(fit.report())

        job = f"`{name}`{how}, its summary and its report"
        yield Timing(job, "1,000 × 20, 3", best(call, 2), "the limit", 2.0, 1)


@benchmark
def everyday(rng):
    small, messy = make_data(rng, 300, 4, 3, effect=1)[0], make_messy(rng, 2000, 10, 3)
    for name in ("kmeans", "kmedoids", "hierarchical"):

        def fit(formula, data, name=name, **options):
            return formda.fit(name, formula, data, **options)

        jobs = {
            ("10-fold", "300 × 4, 3"): lambda: fit("group ~ .", small).cross_validate(),
            ("choosing k from 2 to 10", "300 × 4"): lambda: fit(FORMULA, small),
            ("factors and gaps", "2,000 × 12, 3"): lambda: fit(FORMULA, messy, k=3),
            ("to its summary", "2,000 × 12, 3"): lambda: str(fit(FORMULA, messy, k=3).summary()),
            ("to its plot", "2,000 × 12, 3"): lambda: (
                fit(FORMULA, messy, k=3).plot().savefig(BytesIO())
            ),
        }
        for (job, size), call in jobs.items():
            yield Timing(f"`{name}`, {job}", size, best(call))
