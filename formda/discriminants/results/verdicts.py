"""The verdicts of the summary and the paragraphs, by tests that hold for data like the user's."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from formda.discriminants.inference import significance, unequal
from formda.discriminants.results.hypothesis_tests import Fit, box_test, unequal_test, wilks_test
from formda.errors import Unavailable
from formda.numerics.arrays import Array
from formda.numerics.moments import Moments
from formda.report.wording import ALPHA
from formda.validation.resampling import resample

# Box's test is usually judged at this level, because it reacts to non-normality too.
BOX_LEVEL = 0.001
BOX_SHUFFLES, MAX_BOX_CELLS = 199, 40_000
# Between groups this alike in size, unequal covariances do Wilks' test little harm.
BALANCED = 1.2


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

    found = resample(statistic, (rng.permutation(y) for _ in range(BOX_SHUFFLES)))
    permuted = (1 + sum(np.fromiter(found, float) >= statistic(y))) / (BOX_SHUFFLES + 1)
    return BoxVerdict(permuted < ALPHA, permuted)


def heteroscedastic_test(fit: Fit) -> pd.DataFrame | None:
    """The test for unequal covariances, unless Wilks' can be trusted alone or there is no other."""
    counts, box = fit.model.moments.counts, box_test(fit)
    alike = not isinstance(box, Unavailable) and box["pvalue"] >= ALPHA
    if alike and counts.max() <= BALANCED * counts.min():
        return None
    found = unequal_test(fit)
    return None if isinstance(found, Unavailable) else found


def n_significant(fit: Fit) -> int:
    """How many functions separate the groups, by Wilks' test and by any heteroscedastic one."""
    pvalues, second = wilks_test(fit)["pvalue"].to_numpy(), heteroscedastic_test(fit)
    pvalues = pvalues if second is None else np.fmax(pvalues, second["pvalue"].to_numpy())
    return int(np.cumprod(pvalues < ALPHA).sum())


def tests_candidates(fit: Fit) -> bool:
    """Whether a selection, and nothing else, has spoilt the tests of the terms."""
    return bool(fit.objection("difference")) and not fit.objection("pvalue")


def candidates_pvalue(candidates: Moments, knows_spreads: bool) -> float:
    """The Bonferroni p-value for a difference between the groups in any candidate column."""
    pvalues = significance.one_way(candidates)["pvalue"]
    if knows_spreads:
        pvalues = np.fmax(pvalues, unequal.welch(candidates)["pvalue"])
    return float(min(pvalues.min() * len(pvalues), 1))
