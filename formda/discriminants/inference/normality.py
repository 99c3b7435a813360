"""Mardia's tests of multivariate normality."""

import numpy as np

from formda.numerics.arrays import Array, blocks
from formda.numerics.distributions import chi2_tail, normal_tail
from formda.numerics.gaussian import squared_lengths


def mardia(z: Array, w: Array) -> dict[str, float]:
    """Skewness and kurtosis of weighted points (p, n) with mean 0 and mean square I."""
    (p, m), n = z.shape, w.sum()
    # Σ_ik w_i w_k (z_i′z_k)³ is also the sum of the squared third moments; take the cheaper.
    if m <= p * p:
        cubes = sum(w[b] @ ((inner := z[:, b].T @ z) * inner**2) @ w for b in blocks(m, m))
    else:
        cubes = sum((((z * (w * row)) @ z.T) ** 2).sum() for row in z)
    skewness, kurtosis = cubes / n**2, w @ squared_lengths(z) ** 2 / n
    chi2, df = n * skewness / 6, p * (p + 1) * (p + 2) / 6
    # Mardia's (1974) exact moments; the limits p(p + 2) and 8p(p + 2)/n need thousands of cases.
    variance = 8 * p * (p + 2) * (n - 3) * (n - p - 1) * (n - p + 1) / ((n + 3) * (n + 5))
    excess = (n + 1) * kurtosis - p * (p + 2) * (n - 1)
    score = excess / np.sqrt(variance) if variance > 0 else np.nan
    return {
        "skewness": skewness,
        "chi2": chi2,
        "df": df,
        "skewness_pvalue": float(chi2_tail(chi2, df)),
        "kurtosis": kurtosis,
        "z": score,
        "kurtosis_pvalue": 2 * float(normal_tail(abs(score))),
    }
