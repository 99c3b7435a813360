"""The well-conditioned coordinates in which the fit is made, and the way back to the user's."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from formda.plugin import Array, Sample
from formda_logistic.curvature import Ridge
from formda_logistic.likelihood import Likelihood


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Uncorrelated columns of variance 1, z = (x − center) @ axes, that span the predictors.

    Standardized slopes b have Σb² = Σ c²/variances in terms of the slopes c of z.
    """

    center: Array
    sd: Array
    axes: Array
    variances: Array

    @staticmethod
    def of(sample: Sample) -> Coordinates:
        """The principal components of the standardized columns: never more than there are rows."""
        moments = sample.moments
        if len(sample.columns) < len(sample):
            total = moments.total
            norms = np.sqrt(total.diagonal())
            values, vectors = np.linalg.eigh(total / norms / norms[:, None])
        else:
            root = sample.x - moments.mean
            root *= 1 if sample.weights is None else np.sqrt(sample.weights)[:, None]
            norms = np.linalg.norm(root, axis=0)
            vectors, singular, _ = np.linalg.svd((root / norms).T, full_matrices=False)
            values = singular**2
        kept = values > 1e-15 * values.max() * np.sqrt(len(values))
        sd = norms / np.sqrt(moments.n - 1)
        axes = vectors[:, kept] / np.sqrt(values[kept]) / sd[:, None]
        return Coordinates(moments.mean, sd, axes, values[kept])

    def likelihood(self, sample: Sample) -> Likelihood:
        """The sample's likelihood in these coordinates."""
        z = np.empty((1 + len(self.variances), len(sample)))
        z[0] = 1
        for block in sample.blocks():
            x = sample.read(block)
            x -= self.center[:, None]
            np.matmul(self.axes.T, x, out=z[1:, block])
        return Likelihood(z, sample.y, len(sample.groups), sample.weights)

    def ridge(self, n_groups: int) -> Ridge:
        """The sum of the squared standardized slopes."""
        return Ridge(np.append(0, 1 / self.variances), n_groups)

    def to_units(self) -> Array:
        """The matrix from one group's coefficients to its intercept and slopes on x."""
        matrix = np.zeros((1 + len(self.center), 1 + len(self.variances)))
        matrix[0] = np.append(1, -self.center @ self.axes)
        matrix[1:, 1:] = self.axes
        return matrix
