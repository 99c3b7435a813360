"""Sparse and kernel discriminants against R's sda and scikit-learn, which get plain arrays."""

from functools import partial

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV

import formda
from formda_sparse.model import SIZES
from tests.benchmarks.harness import Timing, benchmark, best, make_data, r_seconds

SDA = f"""library(sda)
rules <- function(x, y, sizes) {{
  ranked <- sda.ranking(x, y, fdr = FALSE, verbose = FALSE)[, "idx"]
  lapply(sizes, function(k) {{
    used <- ranked[1:k]
    list(used = used, rule = sda(x[, used, drop = FALSE], y, verbose = FALSE))
  }})
}}
search <- function(sizes = c{SIZES}, folds = rep_len(1:5, nrow(x))) {{
  hits <- sapply(1:5, function(k) sapply(rules(x[folds != k, ], y[folds != k], sizes), \\(r) {{
    new <- x[folds == k, r$used, drop = FALSE]
    sum(predict(r$rule, new, verbose = FALSE)$class == y[folds == k])
  }}))
  rules(x, y, sizes[which.max(rowSums(hits))])
}}"""


@benchmark
def sparse(rng):
    data, x, codes = make_data(rng, 100, 6_000, 2)
    fit, size = partial(formda.sparse, "group ~ .", data), "100 × 6,000, 2"
    theirs = r_seconds(SDA, "search()", x, codes)
    yield Timing("`sparse`, choosing how many", size, best(fit), "R's sda", theirs, 2)
    ours, theirs = best(partial(fit, n_selected=100)), r_seconds(SDA, "rules(x, y, 100)", x, codes)
    yield Timing("`sparse`, 100 columns, calibrated", size, ours, "R's sda, uncalibrated", theirs)


@benchmark
def kernel(rng):
    data, x, codes = make_data(rng, 2_000, 20, 3)
    x = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)
    widths = formda.kernel("group ~ .", data).tuning["width"].unique()
    grid = {"gamma": 0.5 / widths[:4] ** 2, "alpha": [0.01, 0.1, 1, 10]}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=5)
    theirs = best(lambda: search.fit(x, np.eye(3)[codes]), 1)
    for n in (500, 2_000):
        ours = best(partial(formda.kernel, "group ~ .", data, n_landmarks=n))
        peer = "a 4 × 4 grid search of `KernelRidge`"
        yield Timing(f"`kernel`, {n:,} landmarks", "2,000 × 20, 3", ours, peer, theirs, 2)


@benchmark
def summaries(rng):
    data = make_data(rng, 1_000, 20, 3)[0]
    for name in ("sparse", "kernel"):
        seconds = best(lambda name=name: str(formda.fit(name, "group ~ .", data).summary()), 1)
        yield Timing(f"`{name}` and its summary", "1,000 × 20, 3", seconds)
