"""Each feature at its usual size and at ten times that, under a cap on memory."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import formda
from tests.benchmarks.harness import Timing, benchmark, make_messy

ALL, NUMBERS = "group ~ .", "~ . - group - region - owner"
CAP = 8 * 2**30


def fitted(name, formula=ALL, **options):
    return lambda data: formda.fit(name, formula, data, **options)


def predicted(name, **options):
    return lambda data: formda.fit(name, ALL, data, **options).predict_proba()


def read_back(data):
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder, "data.csv"), index=False, sep=";", decimal=",")
        formda.read(path)


# The usual number of rows, and the job.
JOBS = {
    "discriminant, full summary": (200_000, lambda d: str(formda.lda(ALL, d).summary(full=True))),
    "casewise and assumptions": (
        100_000,
        lambda d: ((f := formda.qda(ALL, d)).casewise(), f.assumptions()),
    ),
    "bootstrap": (10_000, lambda d: formda.lda(ALL, d).bootstrap(200).summary()),
    "permutation test by subject": (
        5000,
        lambda d: formda.lda(ALL, d, subject=d.index // 5).permutation_test(20),
    ),
    "stepwise summary": (100_000, lambda d: str(formda.stepwise(ALL, d).summary())),
    "rda": (30_000, fitted("rda")),
    "every discriminant plot": (
        50_000,
        lambda d: [f.plot(k) for f in [formda.lda(ALL, d)] for k in f.plot_kinds],
    ),
    "logistic": (100_000, predicted("logistic")),
    "linear": (100_000, predicted("linear")),
    "sparse": (20_000, predicted("sparse")),
    "kernel": (5000, predicted("kernel")),
    "cart": (10_000, predicted("cart")),
    "mlp": (12_000, predicted("mlp")),
    "knn (n²)": (5000, predicted("knn")),
    "ensemble": (3000, fitted("ensemble")),
    "kmeans": (20_000, fitted("kmeans", NUMBERS, k=4)),
    "kmedoids (n²)": (1000, fitted("kmedoids")),
    "hierarchical (n²)": (1000, fitted("hierarchical")),
    "classical mds (n²)": (1000, fitted("mds")),
    "ordinal mds (n²)": (200, fitted("mds", NUMBERS, scaling="ordinal")),
    "compare of lda, qda and logistic": (
        20_000,
        lambda d: str(formda.compare(ALL, d, ["lda", "qda", "logistic"]).summary()),
    ),
    "writing and reading a CSV": (30_000, read_back),
}


def measure(job, data):
    start = time.perf_counter()
    job(data)
    seconds = time.perf_counter() - start
    tracemalloc.start()
    job(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


@benchmark
def growth(rng):
    import resource

    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, before[1]))
    try:
        for name, (n, job) in JOBS.items():
            job(make_messy(rng, 300, 10, 4))  # imports
            (t1, m1), (t2, m2) = (
                measure(job, make_messy(rng, rows, 10, 4)) for rows in (n, 10 * n)
            )
            grown = (
                f"ten times the rows of {name}: time × {t2 / t1:.1f}, memory × {m2 / m1:.1f} "
                f"({m2 / 1e6:,.0f} MB)"
            )
            yield Timing(grown, f"{10 * n:,} × 12, 4, messy", t2)
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
