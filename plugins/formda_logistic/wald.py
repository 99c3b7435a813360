"""Wald tests and intervals, from estimates and their covariance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from formda.plugin import Array


@dataclass(frozen=True, eq=False)
class Wald:
    """Coefficients in the user's units, one group after another.

    Attributes
    ----------
    params : array
    root : array
        R with R R′ their covariance. The row of a coefficient that has no test is NaN.
    df : array or None
        The degrees of freedom of each t; None for z.
    inflation : array or float
        The factor by which few subjects, or few cases in effect, exaggerate each.
    """

    params: Array
    root: Array
    df: Array | None = None
    inflation: Array | float = 1

    @property
    def kind(self) -> str:
        """What the intervals are called."""
        return "Wald" if self.df is None else "robust"

    @property
    def bse(self) -> Array:
        """The standard errors; none for the infinite intercept that a prior of 0 gives."""
        return np.where(np.isinf(self.params), np.nan, np.linalg.norm(self.root, axis=1))

    @property
    def statistics(self) -> dict[str, Array]:
        """The columns that lead to the p-values."""
        ratio = self.params / self.bse
        return {"z": ratio} if self.df is None else {"t": ratio, "df": self.df}

    @property
    def pvalues(self) -> Array:
        """The two-sided test of each coefficient."""
        from scipy.special import ndtr, stdtr

        low = -abs(self.params / self.bse)
        return np.asarray(2 * (ndtr(low) if self.df is None else stdtr(self.df, low)))

    def limits(self, alpha: float) -> Array:
        """The lower and upper limits, as rows.

        The one nearer 0 allows for the inflation. It keeps its sign, and so agrees with the test.
        """
        from scipy.special import ndtri, stdtrit

        low = ndtri(alpha / 2) if self.df is None else stdtrit(self.df, alpha / 2)
        lower, upper = self.params + low * self.bse, self.params - low * self.bse
        return np.array(
            [np.minimum(lower, lower / self.inflation), np.maximum(upper, upper / self.inflation)]
        )

    def chi2(self, marked: Array) -> float:
        """The statistic of several coefficients together; NaN if one of them has no test."""
        scale = self.bse[marked]
        if not (scale > 0).all():
            return np.nan
        root, ratios = self.root[marked] / scale[:, None], self.params[marked] / scale
        whitened = np.linalg.lstsq(root, ratios, rcond=None)[0]
        return float(whitened @ whitened)


@dataclass(frozen=True, eq=False, kw_only=True)
class FirthWald(Wald):
    """Firth's estimates, in place of the `plain` ones of the fit."""

    plain: Wald

    def limits(self, alpha: float) -> Array:
        """The penalty overshrinks a large effect, so the plain outer limit counts too."""
        (lower, upper), plain = super().limits(alpha), self.plain.limits(alpha)
        rising = self.params > 0
        return np.where(
            rising, [lower, np.maximum(upper, plain[1])], [np.minimum(lower, plain[0]), upper]
        )


def inverse_root(information: Array, basis: Array | None = None) -> Array:
    """R with R R′ the inverse of the information, within the columns of `basis`."""
    if basis is not None:
        return np.asarray(basis @ inverse_root(basis.T @ information @ basis))
    values, vectors = np.linalg.eigh(information)
    return np.asarray(vectors / np.sqrt(np.maximum(values, 1e-16 * values.max(initial=0))))


def complement(directions: Array) -> Array:
    """An orthonormal basis of all that is at right angles to some independent columns."""
    return np.linalg.qr(directions, mode="complete")[0][:, directions.shape[1] :]
