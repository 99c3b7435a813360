"""The verdicts of the summary and the paragraphs, by tests that hold for data like the user's."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from formda.discriminants.inference import unequal
from formda.discriminants.results.hypothesis_tests import (
    Fit,
    box_test,
    spread_moments,
    unequal_test,
    wilks_test,
)
from formda.errors import Unavailable
from formda.model.splits import count_units, units_by_group
from formda.numerics.arrays import Array
from formda.numerics.moments import Moments
from formda.report.wording import ALPHA
from formda.validation.resampling import resample

# Box's test is usually judged at this level, because it reacts to non-normality too.
BOX_LEVEL = 0.001
BOX_SHUFFLES, MAX_BOX_CELLS = 199, 40_000
# Each shuffle costs the cube of the predictors.
MANY_PREDICTORS, FEW_SHUFFLES = 50, 39


class BoxVerdict(NamedTuple):
    """Whether the covariances differ, and the permutation p-value if one was needed."""

    differ: bool
    permuted: float | None = None


def box_verdict(fit: Fit, pvalue: float) -> BoxVerdict:
    """What Box's test finds must survive shuffling the centered rows, which keeps their shape."""
    if not fit.has_rows or not pvalue < ALPHA:
        return BoxVerdict(pvalue < BOX_LEVEL)
    sample, model, rng = fit.sample, fit.model, np.random.default_rng(fit.sample.seed)
    copies, p = sample.frame.copies, len(model.used)
    size = int(
        min(copies.sum(), max(MAX_BOX_CELLS / p, 4 * p * copies.sum() / model.moments.counts.min()))
    )
    rows = np.searchsorted(copies.cumsum(), rng.choice(int(copies.sum()), size, False), "right")
    y, w = sample.y[rows], sample.case_weights[rows]
    z = model.pooled.whiten(fit.encoder.read(sample.design.take(rows)) - model.moments.means[y].T)

    def statistic(groups: Array) -> float:
        moments = Moments.of(z.T, groups, w)
        dfs = np.maximum(moments.counts - 1, 1e-9)
        logs = np.linalg.slogdet(moments.scatters / dfs[:, None, None])[1]
        return float(dfs.sum() * np.linalg.slogdet(moments.within / dfs.sum())[1] - dfs @ logs)

    n = BOX_SHUFFLES if p <= MANY_PREDICTORS else FEW_SHUFFLES
    found = resample(statistic, (rng.permutation(y) for _ in range(n)))
    permuted = (1 + sum(np.fromiter(found, float) >= statistic(y))) / (n + 1)
    return BoxVerdict(permuted < ALPHA, permuted)


def heteroscedastic_test(fit: Fit) -> pd.DataFrame | None:
    """The test that Wilks' must agree with, unless it can be trusted alone or there is no other.

    If a group is too small for the multivariate test, the best single predictor speaks for the
    first function, and none for the others.
    """
    model, box = fit.model, box_test(fit)
    alike = not isinstance(box, Unavailable) and box["pvalue"] >= ALPHA
    plain = alike and unequal.is_balanced(model.moments.counts)
    if not model.knows_spreads or (plain and not fit.fitted_model.case_counts.sampling):
        return None
    if isinstance(found := unequal_test(fit), Unavailable):
        best = fit.observed.best_column if fit.observed else unequal.bonferroni(spread_moments(fit))
        return pd.DataFrame({"pvalue": [best]}, fit.functions[:1])
    return found


def n_significant(fit: Fit) -> int:
    """How many functions separate the groups, by Wilks' test and by any heteroscedastic one."""
    pvalues, second = wilks_test(fit)["pvalue"].to_numpy(), heteroscedastic_test(fit)
    if second is not None:
        pvalues = np.fmax(pvalues[: len(second)], second["pvalue"].to_numpy())
    return int(np.cumprod(pvalues < ALPHA).sum())


def subjects_pvalue(fit: Fit) -> float | None:
    """The test of subjects' means that a permutation test must agree with, if it needs one.

    Swapping subjects between groups of unequal size takes a difference in spread for one in means.
    """
    sample = fit.sample.select(fit.model.used)
    sizes = units_by_group(sample.frame)
    if unequal.is_balanced(sizes) or sizes.sum() > count_units(sample.frame) or sizes.min() < 2:
        return None
    rows = pd.DataFrame(sample.x).assign(group=sample.y).groupby(np.asarray(sample.units)).mean()
    groups = rows.pop("group").to_numpy(dtype=int)
    return unequal.bonferroni(Moments.of(rows.to_numpy(), groups))


def has_wilks_test(fit: Fit) -> bool:
    """Whether Wilks' test holds for the fit."""
    return not fit.objection("manova") and bool(wilks_test(fit)["pvalue"].notna().any())


def tests_candidates(fit: Fit) -> bool:
    """Whether a selection, and nothing else, has spoilt the tests of the terms."""
    return bool(fit.objection("difference")) and not fit.objection("moments")
