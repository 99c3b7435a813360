"""How far a bootstrap interval must be widened for the tails that a sample has not shown."""

from typing import NamedTuple

import numpy as np

from formda.numerics.arrays import Array

# Set by simulation, so that lognormal predictors keep their coverage.
CASES_PER_DF, MIN_DF = 8, 2
# A sample of about this size can look normal whatever its population.
FEW_CASES = 20


class Allowance(NamedTuple):
    """Factors for each function."""

    reach: Array  # of an interval about its estimate
    eigenvalues: Array  # of the lower and the upper limit


def allowance(residuals: Array, n: float, alpha: float) -> Allowance:
    """From the (functions, rows) scores of n independent cases about their groups' centroids.

    Resamples hold no value beyond the sample's, so under skew or heavy tails their spread is itself
    uncertain. Student's t takes the normal's place, on fewer df the less normal the scores are.
    """
    from scipy.special import ndtri, stdtrit

    squares = residuals**2
    variance = squares.mean(axis=1)
    skewness = (squares * residuals).mean(axis=1) / variance**1.5
    kurtosis = (squares**2).mean(axis=1) / variance**2
    excess = np.maximum(kurtosis - 3 + 2 * skewness**2, 1e-9)
    t = stdtrit(np.maximum(n / (CASES_PER_DF * excess), MIN_DF), 1 - alpha / 2)
    z = ndtri(1 - alpha / 2)
    # An eigenvalue is over the scores' variance, whose logarithm has this standard error.
    error = np.sqrt(np.maximum(kurtosis - 1, 0) / n)
    factor = np.exp(np.minimum((t - z) * error, 100))
    return Allowance(t / z, np.array([1 / factor / (1 + (FEW_CASES / n) ** 2), factor]))
