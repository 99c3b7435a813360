"""Discriminant analysis of components: of partial least squares, or principal ones."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Literal

from formda.plugin import Method, Sample
from formda_components.decompositions import partial_least_squares, principal
from formda_components.model import Components, fit_components, read_sizes
from formda_components.results import PCAResults, PLSResults

__all__ = ["PCA_LDA", "PLSDA", "PCAResults", "PLSResults", "fit_pca_lda", "fit_plsda"]

SIZES = (*range(1, 21), 22, 25, 28, 32, 36, 40, 45, 50, 60, 70, 85, 100, 125, 150, 200)
MAX_PLS = 40


def fit_plsda(
    sample: Sample, *, n_components: int | Sequence[int] | Literal["cv"] = "cv"
) -> Components:
    """Partial least squares discriminant analysis, for many correlated predictors.

    The components are those of PLS2 on the centred group indicators, and the Bayes rule on their
    scores classifies. Its posteriors are calibrated by cross-validation.

    Parameters
    ----------
    n_components : int, list of int or "cv"
        Of several, cross-validation chooses the fewest that do about as well as the best. "cv"
        tries up to 40, or twice the number of groups if that is more.

    References
    ----------
    Barker, M., & Rayens, W. (2003). Partial least squares for discrimination. *Journal of
    Chemometrics, 17*, 166–173.

    Wold, S., Sjöström, M., & Eriksson, L. (2001). PLS-regression: A basic tool of chemometrics.
    *Chemometrics and Intelligent Laboratory Systems, 58*, 109–130.

    Examples
    --------
    >>> import formda
    >>> fit = formda.plsda("species ~ .", formda.datasets.load("iris"), n_components=2)
    >>> fit.vip.idxmax(), round(fit.r2y, 2)
    ('petal_width', 0.56)
    """
    most = max(MAX_PLS, 2 * len(sample.groups))
    sizes = read_sizes(n_components, sample, [size for size in SIZES if size <= most])
    return fit_components(sample, partial_least_squares, sizes, calibrate=True)


def fit_pca_lda(
    sample: Sample, *, n_components: int | Sequence[int] | Literal["cv"] = "cv"
) -> Components:
    """Linear discriminant analysis of the first principal components, also called DAPC.

    Parameters
    ----------
    n_components : int, list of int or "cv"
        Of several, cross-validation chooses the fewest that do about as well as the best, and
        calibrates the posteriors. "cv" tries up to 200. One number gives the plain analysis.

    References
    ----------
    Jombart, T., Devillard, S., & Balloux, F. (2010). Discriminant analysis of principal
    components: A new method for the analysis of genetically structured populations. *BMC
    Genetics, 11*, 94.

    Examples
    --------
    >>> import formda
    >>> fit = formda.pca_lda("species ~ .", formda.datasets.load("iris"), n_components=2)
    >>> fit.loadings.shape, fit.params.shape
    ((4, 2), (5, 2))
    """
    return fit_components(sample, principal, read_sizes(n_components, sample, SIZES), False)


_method = partial(Method, encoding="indicators", scaled=True, weights=True, priors=True)

PLSDA = _method(
    "plsda", fit_plsda, title="Partial least squares discriminant analysis", results=PLSResults
)
PCA_LDA = _method(
    "pca_lda", fit_pca_lda, title="Principal component discriminant analysis", results=PCAResults
)
