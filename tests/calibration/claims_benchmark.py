"""What `benchmark` says of ranks over data sets, and of the means of a simulation."""

from itertools import combinations

import numpy as np
from scipy import stats

import formda
from formda.benchmarking import rank_tests
from formda.numerics.distributions import holm
from tests.calibration import populations
from tests.calibration.claims_comparison import each_column
from tests.calibration.harness import coverage, power, simulate, size
from tests.support import benchmark_of

FRIEDMAN, PAIRS = "Benchmark: Friedman's test", "Benchmark: some pair differs"


def verdicts(result):
    return result.friedman()["pvalue"] < 0.05, result.tests()["pvalue_adjusted"].min() < 0.05


SHAPES = [(8, 2), (2, 2), (3, 2), (5, 2), (16, 2), (26, 2), (2, 3), (3, 3), (4, 3), (8, 3)]
SHAPES += [(3, 4), (6, 4), (2, 10), (5, 10), (12, 6), (15, 10)]


@simulate(
    {
        f"{n} data sets, {k} equal methods{ties}": {"n": n, "k": k, "step": step}
        for ties, step in {"": 1e-6, ", many ties": 0.04}.items()
        for n, k in SHAPES
    }
    | {"10 data sets, 4 equal methods that fail": {"n": 10, "k": 4, "step": 0.01, "fail": 0.1}}
    | {"8 data sets, a control and 5 equals": {"n": 8, "k": 6, "step": 0.01, "control": 0}},
    runs=800,
    quick=40,
)
def ranks_of_equals(rng, n, k, step, fail=0, control=None):
    scores = rng.uniform(0.6, 0.9, (n, 1)) + rng.normal(0, rng.uniform(0.01, 0.03, (n, 1)), (n, k))
    scores = np.where(rng.random((n, k)) < fail, np.nan, step * np.round(scores / step))
    pairs = [pair for pair in combinations(range(k), 2) if control in {None, pair[0]}]
    pvalues = np.array([rank_tests.signed_ranks(*scores.T[[a, b]]).pvalue for a, b in pairs])
    yield size(FRIEDMAN, rank_tests.friedman(scores).pvalue < 0.05)
    yield size(PAIRS, holm(pvalues).min() < 0.05)


@simulate(
    {
        "12 data sets, one of 4 better": {"n": 12, "k": 4, "gap": 2},
        "10 data sets, one of 2 better": {"n": 10, "k": 2, "gap": 2.5},
        "8 data sets, the control better than 5": {"n": 8, "k": 6, "gap": 2.5, "control": "m0"},
        "20 data sets, one of 10 better": {"n": 20, "k": 10, "gap": 1.5},
    },
    runs=200,
    quick=15,
)
def ranks_with_a_leader(rng, n, k, gap, control=None):
    scores = rng.uniform(0.6, 0.9, (n, 1)) + rng.normal(gap * np.eye(k)[0], 1, (n, k)) / 50
    for claim, found in zip(
        (FRIEDMAN, PAIRS), verdicts(benchmark_of(scores.round(3), control)), strict=True
    ):
        yield power(claim, found, 0.8)


def two_equal_columns(rng, sizes=(20, 20), delta=1.0):
    data = populations.normal_groups(rng, sizes, 2)
    data[["x0", "x1"]] += np.outer(data["g"] == "b", [delta, delta])
    return data


@simulate({"8 data sets of 3 draws, 2 equal methods": {}}, runs=100, quick=0)
def whole_study(rng):
    sets = dict.fromkeys(range(8), ("g ~ .", two_equal_columns))
    result = formda.benchmark(sets, each_column(2), cv=2, repeats=3, seed=int(rng.integers(2**32)))
    yield from map(size, (FRIEDMAN, PAIRS), verdicts(result))


@simulate(
    {
        "10 draws, 20/20": {"repeats": 10},
        "5 draws, 40/10, by AUC": {"repeats": 5, "sizes": (40, 10), "rank_by": "auc"},
        "20 draws, 20/20, far apart": {"repeats": 20, "delta": 3.5},
        "20 draws, 20/20, by log loss": {"repeats": 20, "rank_by": "log_loss"},
    },
    runs=8,
    quick=0,
)
def monte_carlo_error(rng, repeats, rank_by=None, **population):
    """Each of 40 like simulations is held to the mean of them all."""
    sets = dict.fromkeys(range(40), ("g ~ x0", lambda rng: two_equal_columns(rng, **population)))
    seed = int(rng.integers(2**32))
    result = formda.benchmark(sets, ["lda"], cv=3, repeats=repeats, rank_by=rank_by, seed=seed)
    means, errors = result.table["lda"], result.monte_carlo_errors["lda"]
    for miss, error in zip(abs(means - means.mean()) * np.sqrt(40 / 39), errors, strict=True):
        reach = stats.t.isf(0.025, repeats - 1) * error
        yield coverage("Benchmark: mean within t Monte Carlo errors", miss <= reach)
