"""Logistic and indicator regression."""

from dataclasses import replace

import numpy as np
import pandas as pd

import formda
from formda.plugin import Spec, find_method, train
from tests.benchmarks.harness import Timing, against_release, benchmark, best, make_data, make_messy
from tests.support import spectra


def scikit_learn(x, codes):
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=np.inf, max_iter=1000).fit(x, codes)


@benchmark
def with_standard_errors(rng):
    from statsmodels.discrete.discrete_model import MNLogit

    for n, p, g, target in [(200_000, 20, 4, 2), (200, 4, 2, None)]:
        data, x, codes = make_data(rng, n, p, g)
        design = np.column_stack([np.ones(n), x])
        peers = {
            "statsmodels": lambda d=design, y=codes: MNLogit(y, d).fit(disp=0).bse,
            "scikit-learn, without standard errors": lambda x=x, y=codes: scikit_learn(x, y),
        }
        ours = formda.logistic("group ~ .", data).bse
        np.testing.assert_allclose(ours.to_numpy().ravel(), peers["statsmodels"]().ravel(), 1e-5)
        theirs, peer = min((best(call), name) for name, call in peers.items())
        seconds = best(lambda data=data: formda.logistic("group ~ .", data).bse)
        yield Timing(
            "`logistic` with standard errors", f"{n:,} × {p}, {g}", seconds, peer, theirs, target
        )


@benchmark
def in_a_fold(rng):
    from sklearn.preprocessing import scale

    penguins = formda.datasets.load("penguins").dropna().rename(columns={"species": "group"})
    iris = formda.datasets.load("iris").rename(columns={"species": "group"})
    method = find_method("logistic")
    for size, data in {
        "4,500 × 20, 3": make_data(rng, 4500, 20, 3)[0],
        "penguins, separated": penguins,
        "iris, separated": iris,
    }.items():
        sample = replace(formda.logistic("group ~ .", data).sample, in_fold=True)
        x, codes = scale(sample.x), pd.factorize(data["group"])[0]
        ours = best(lambda sample=sample: train(Spec.of(method), sample))
        theirs = best(lambda x=x, codes=codes: scikit_learn(x, codes))
        yield Timing("`logistic` in one fold", size, ours, "scikit-learn, scaled", theirs, 1)


@benchmark
def awkward_inputs(rng):
    large = make_data(rng, 200_000, 20, 4)[0]
    rare = np.arange(len(large)) % 1000 == 0
    cases = [
        ("with factors and gaps", "50,000 × 24, 3", make_messy(rng, 50_000, 20, 3), {}),
        (
            "with a separating level",
            "200,000 × 21, 4",
            large.assign(rare=rare & (large["group"] == "group 1")),
            {},
        ),
        (
            "with a separated group",
            "200,000 × 20, 4",
            large.assign(x0=large["x0"] + 20 * (large["group"] == "group 1")),
            {},
        ),
        ('with `penalty="cv"`', "5,000 × 20, 3", make_data(rng, 5000, 20, 3)[0], {"penalty": "cv"}),
        (
            'with `penalty="cv"`',
            "100 × 2,000, 3",
            make_data(rng, 100, 2000, 3)[0],
            {"penalty": "cv"},
        ),
    ]
    for job, size, data, options in cases:
        seconds = best(
            lambda d=data, options=options: formda.logistic("group ~ .", d, **options), 1
        )
        yield Timing(f"`logistic` {job}", size, seconds)


@benchmark
def collinear_spectra(rng):
    yield against_release(
        '`logistic` with `penalty="cv"` in each of 5 folds, spectra',
        "162 × 351, 6",
        "formda.logistic('group ~ .', data, penalty='cv').cross_validate(5).accuracy",
        10,
        check=lambda ours, theirs: ours > theirs - 0.02,
        repeats=1,
        data=spectra(rng, 162, 351, 6),
    )


@benchmark
def indicator_regression(rng):
    from sklearn.linear_model import LinearRegression

    data, x, codes = make_data(rng, 200_000, 20, 4)
    ours = best(lambda: formda.linear("group ~ .", data))
    theirs = best(lambda: LinearRegression().fit(x, np.eye(4)[codes]))
    yield Timing("`linear`", "200,000 × 20, 4", ours, "scikit-learn", theirs)


@benchmark
def summary_and_plot(rng):
    data, size = make_messy(rng, 2000, 10, 3), "2,000 × 14, 3"
    for name in ("logistic", "linear"):
        fit = formda.fit(name, "group ~ .", data)
        seconds = best(lambda name=name: formda.fit(name, "group ~ .", data).summary().as_text())
        yield Timing(f"`{name}` and `summary()`", size, seconds)
        seconds = best(lambda fit=fit: fit.plot().draw_without_rendering())
        yield Timing(f"`plot()` of `{name}`", size, seconds)
