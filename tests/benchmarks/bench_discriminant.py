"""Discriminant analysis against scikit-learn, MASS and klaR."""

import tracemalloc

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as Lda
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as Qda

import formda
from formda import discriminant
from tests.benchmarks.harness import Timing, benchmark, best, make_data, make_messy, r_seconds

ALL = "group ~ ."


def size(n, p, g):
    return f"{n:,} × {p:,}, {g}"


def fastest_lda(x, y):
    return min(best(lambda s=s: Lda(solver=s).fit(x, y)) for s in ("lsqr", "eigen"))


@benchmark
def million_rows(rng):
    data, x, y = make_data(rng, 1_000_000, 20, 5)
    shape, fit, peer = size(1_000_000, 20, 5), discriminant(ALL, data), Lda(solver="lsqr").fit(x, y)
    assert abs(fit.predict_proba(data[:1000]) - peer.predict_proba(x[:1000])).max(axis=None) < 1e-4
    ours = best(lambda: discriminant(ALL, data).eigenvalues)
    yield Timing(
        "`discriminant`, to its eigenvalues", shape, ours, "scikit-learn", fastest_lda(x, y), 7
    )
    ours = best(lambda: discriminant(ALL, data, covariance="separate").eigenvalues)
    yield Timing(
        '`covariance="separate"`', shape, ours, "scikit-learn", best(lambda: Qda().fit(x, y)), 6
    )
    ours, theirs = best(lambda: fit.predict_proba(data)), best(lambda: peer.predict_proba(x))
    yield Timing("`predict_proba`", shape, ours, "scikit-learn", theirs, 2)
    ours, theirs = best(lambda: fit.predict(data)), best(lambda: peer.predict(x))
    yield Timing("`predict`, as text labels", shape, ours, "scikit-learn", theirs)
    ours = best(lambda: discriminant(ALL, data).loo().accuracy)
    yield Timing(
        "fit and `loo()`",
        shape,
        ours,
        "MASS",
        r_seconds("library(MASS)", "lda(x, y, CV = TRUE)", x, y, 1),
        25,
    )
    for job, call in {
        "fit": lambda: discriminant(ALL, data),
        "`predict_proba`": fit.predict_proba,
        "`loo()`": fit.loo,
    }.items():
        tracemalloc.start()
        call()
        added = tracemalloc.get_traced_memory()[1] / x.nbytes
        tracemalloc.stop()
        yield Timing(f"{job}: adds {added:.0%} of the data's size in memory", shape, best(call))


@benchmark
def other_shapes(rng):
    data, x, y = make_data(rng, 100_000, 200, 10)
    ours = best(lambda: discriminant(ALL, data).eigenvalues)
    yield Timing(
        "`discriminant`, to its eigenvalues",
        size(100_000, 200, 10),
        ours,
        "scikit-learn",
        fastest_lda(x, y),
        2,
    )

    iris = formda.datasets.load("iris")
    formula, frame = "species ~ " + " + ".join(iris.columns[:4]), iris.iloc[:, :4]
    ours, theirs = (
        best(lambda: discriminant(formula, iris).eigenvalues),
        fastest_lda(frame, iris["species"]),
    )
    yield Timing(
        "`discriminant`, to its eigenvalues",
        size(150, 4, 3),
        ours,
        "scikit-learn on the frame",
        theirs,
        1,
    )

    data, x, y = make_data(rng, 60, 5000, 3)
    ours = best(lambda: discriminant(ALL, data, shrinkage="auto").eigenvalues)
    theirs = best(lambda: Lda(solver="lsqr", shrinkage="auto").fit(x, y), 1)
    yield Timing('`shrinkage="auto"`', size(60, 5000, 3), ours, "scikit-learn", theirs, 10)


@benchmark
def stepwise(rng):
    data, x, y = make_data(rng, 5000, 50, 3, effect=0.1)
    ours = best(lambda: formda.stepwise(ALL, data, direction="forward", p_enter=0.2).selected)
    theirs = r_seconds("library(klaR)", "greedy.wilks(x, y, niveau = 0.2)", x, y, 1)
    yield Timing("`stepwise`", size(5000, 50, 3), ours, "klaR", theirs, 200)


@benchmark
def bootstrap(rng):
    for n, p in ((150, 4), (5000, 20)):
        data, x, y = make_data(rng, n, p, 3)

        def refits(x=x, y=y):
            for rows in rng.integers(len(y), size=(2000, len(y))):
                Lda(solver="eigen").fit(x[rows], y[rows])

        def both(data=data):
            resamples = discriminant(ALL, data).bootstrap(2000)
            return resamples.conf_int("structure"), resamples.error_632plus

        theirs, ours = (
            best(refits, 1),
            best(lambda d=data: discriminant(ALL, d).bootstrap(2000).conf_int("structure")),
        )
        yield Timing(
            "`bootstrap`, 2,000 resamples", size(n, p, 3), ours, "scikit-learn refits", theirs, 10
        )
        yield Timing(
            "the same with the .632+ error",
            size(n, p, 3),
            best(both),
            "scikit-learn refits",
            theirs,
        )


@benchmark
def everything_else(rng):
    for n in (300, 200_000):
        data = make_messy(rng, n, 10, 4)
        jobs = {
            "fit with `log` and `poly`": lambda d: discriminant(
                "group ~ . - x2 + log(x1 + 9) + poly(x2, 2)", d
            ),
            "`summary(full=True)`": lambda d: str(discriminant(ALL, d).summary(full=True)),
            "`cross_validate`": lambda d: discriminant(ALL, d).cross_validate().metrics,
            "`casewise` and `regions`": lambda d: (
                (f := discriminant(ALL, d)).casewise(),
                f.regions(),
            ),
            "`assumptions`": lambda d: str(discriminant(ALL, d).assumptions()),
            "`permutation_test(n=99)`": lambda d: discriminant(ALL, d).permutation_test(99),
            "`stepwise` with its summary": lambda d: str(formda.stepwise(ALL, d).summary()),
            "`rda`": lambda d: formda.rda(ALL, d),
            "`plot`, to PNG": lambda d: discriminant(ALL, d).plot()._repr_png_(),
        }
        for job, call in jobs.items():
            yield Timing(job, f"{size(n, 12, 4)}, messy", best(lambda c=call, d=data: c(d), 1))


@benchmark
def known_populations(rng):
    from scipy import stats

    fit = discriminant(ALL, make_data(rng, 1000, 20, 5)[0])
    ours = best(
        lambda: str(formda.discriminant_from_stats(fit.means, fit.group_covs, fit.counts).summary())
    )
    yield Timing("`discriminant_from_stats` with its summary", "20 columns, 5", ours)
    densities = {j: stats.norm(j, 1 + j) for j in range(3)}
    yield Timing(
        "`BayesRule.error_rates`",
        "1 column, 3",
        best(lambda: formda.BayesRule(densities).error_rates()),
    )
    x = np.linspace(-5, 5, 1_000_000)
    yield Timing(
        "`BayesRule.predict`",
        size(1_000_000, 1, 3),
        best(lambda: formda.BayesRule(densities).predict(x)),
    )
