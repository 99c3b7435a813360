"""Least squares of group indicators, from the groups' moments."""

from dataclasses import dataclass

import numpy as np

from formda.plugin import Array, LinearClassifier, Moments, Sample, ScoreFunctions, least_cost


@dataclass(frozen=True, eq=False)
class IndicatorRegression:
    """Fitted values shares + (x − center) @ slopes, with a column for each group."""

    center: Array
    slopes: Array
    shares: Array
    mean_fitted: Array  # actual groups as rows
    costs: Array
    discriminant: LinearClassifier

    def fitted(self, x: Array) -> Array:
        """The fitted indicators, a row for each row of x. Each row sums to 1."""
        return np.asarray(self.shares + (x - self.center) @ self.slopes)

    def decide(self, x: Array) -> Array:
        """The group of least expected cost; with equal costs, of the largest fitted value."""
        return least_cost(self.fitted(x), self.costs)

    def predict_proba(self, x: Array) -> Array:
        """The posteriors of a linear discriminant analysis of the fitted values."""
        return self.discriminant.predict_proba((x - self.center) @ self.slopes)

    def score_functions(self, origin: Array) -> ScoreFunctions:
        """The log posteriors, and the expected gains, as functions of ``x - origin``."""
        inner = self.discriminant.polynomials((origin - self.center) @ self.slopes)
        fitted = np.vstack([self.fitted(origin), self.slopes])
        return ScoreFunctions(
            np.vstack([inner[:1], self.slopes @ inner[1:]]), fitted @ (1 - self.costs)
        )


def regress(sample: Sample) -> IndicatorRegression:
    """Solve T b_j = n_j (m_j − m), with each group reweighted to its prior."""
    plain, weights = sample.moments, sample.class_weights
    moments = Moments(plain.counts * weights, plain.means, plain.scatters * weights[:, None, None])
    center, total = moments.mean, moments.total
    gaps, norms = moments.means - center, np.sqrt(total.diagonal())[:, None]
    slopes = np.linalg.solve(total / norms / norms.T, gaps.T * moments.counts / norms) / norms
    shares = moments.counts / moments.n
    # Left centred, the fitted values of a weak effect keep their digits.
    centered = (sample.x - center) @ slopes
    discriminant = LinearClassifier.fit(centered, sample.y, sample.priors, sample.weights)
    mean_fitted = shares + gaps @ slopes
    return IndicatorRegression(center, slopes, shares, mean_fitted, sample.costs, discriminant)


def separating_columns(moments: Moments) -> Array:
    """The columns of a combination that varies only between the groups, if there is one."""
    norms = np.sqrt(moments.total.diagonal())
    total, within = (m / norms / norms[:, None] for m in (moments.total, moments.within))
    values, vectors = np.linalg.eigh(within)
    exact = values < 1e-10 * np.einsum("ij,ij->j", vectors, total @ vectors)
    return np.flatnonzero((abs(vectors[:, exact]) > 1e-5).any(axis=1))
