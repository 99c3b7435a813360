"""Tests and intervals from the profile of Firth's likelihood, which is skewed in small samples."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from formda.plugin import Array, chi2_tail
from formda_logistic.firth import Firth
from formda_logistic.wald import Wald

MAX_TRIES = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Profiles(Wald):
    """Estimates whose tests and limits come from the likelihood, for one alpha."""

    ratios: Array
    ends: Array
    kind = "profile-likelihood"

    @staticmethod
    def of(wald: Wald, top: Firth, contrasts: Array, alpha: float) -> Profiles:
        """Move each coefficient in turn, and fit the others again."""
        from scipy.special import ndtri

        def ratio(row: Array, move: float) -> float:
            if not np.isfinite(move):  # an intercept under a prior of 0
                return np.nan
            return max(2 * (top.held(row[None], row @ top.point.coef + move) - top.loss), 0)

        critical, ratios, moves = -ndtri(alpha / 2), [], []
        for row, value, se in zip(contrasts, wald.params, wald.bse, strict=True):
            ratios.append(ratio(row, -value))
            moves.append([_reach(partial(ratio, row), critical, unit) for unit in (-se, se)])
        ends = wald.params + np.transpose(moves)
        return Profiles(wald.params, wald.root, ratios=np.array(ratios), ends=ends)

    @property
    def statistics(self) -> dict[str, Array]:
        """The penalized likelihood ratios."""
        return {"chi2": self.ratios}

    @property
    def pvalues(self) -> Array:
        """The test of each coefficient."""
        return chi2_tail(self.ratios, 1)

    def limits(self, alpha: float) -> Array:
        """The lower and upper limits, as rows, for the alpha that they were found for."""
        return self.ends


def _reach(ratio: Callable[[float], float], critical: float, unit: float) -> float:
    """The move at which the ratio's root is `critical`. That is nearly linear, so by secants."""
    before, root_before, steps = 0.0, 0.0, critical
    for _ in range(MAX_TRIES):
        root = np.sqrt(min(ratio(steps * unit), 100 * critical**2))
        slope = max((root - root_before) / (steps - before), 1e-3)
        before, root_before = steps, root
        steps = np.clip(steps + (critical - root) / slope, steps / 2, 3 * steps)
        if abs(root - critical) < 0.01:
            break
    return float(steps * unit)
