"""Multidimensional scaling: classical, by SMACOF, and for individual differences."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from formda.plugin import (
    Array,
    FormdaError,
    Method,
    Objects,
    Sample,
    check_choice,
    check_count,
    check_flag,
    check_number,
)
from formda_mds.cautions import cautions
from formda_mds.maps import Map, fit_map
from formda_mds.pairs import Dissimilarities
from formda_mds.results import MDSResults
from formda_mds.settings import Settings

__all__ = ["METHOD", "MDSResults", "fit"]


def fit(
    sample: Sample,
    *,
    n_dims: int = 2,
    scaling: Literal["classical", "ratio", "interval", "ordinal"] = "classical",
    individual: bool = False,
    metric: str | Callable[[Array, Array], float] = "auto",
    ties: Literal["primary", "secondary"] = "primary",
    n_init: int = 1,
    max_iter: int = 1000,
    tol: float = 1e-6,
) -> Map:
    """Multidimensional scaling: a map whose distances follow the dissimilarities.

    Give a formula and data, or ``dissimilarities=``: a matrix, or a list or mapping of matrices
    of the same objects, with NaN for a missing pair. With a left side the map is made without
    the groups, and rows are classified in it by LDA.

    Parameters
    ----------
    n_dims : int
        The number of dimensions of the map.
    scaling : {"classical", "ratio", "interval", "ordinal"}
        Torgerson's eigenvectors; or least stress, with distances that are proportional to the
        dissimilarities, linear in them, or only in the same order.
    individual : bool
        Let each matrix weight the dimensions in its own way (INDSCAL); otherwise several matrices
        are replications. Classical scaling has no weights, so ratio scaling takes its place.
    metric : str or callable
        The dissimilarity between rows. "auto" is Euclidean, or Gower's if there is a factor.
    ties : {"primary", "secondary"}
        In ordinal scaling, whether equal dissimilarities may get unequal disparities, or may not.
    n_init : int
        The number of starts: the classical map, then seeded disturbances of it. The best is kept.
    max_iter : int
        The most iterations from each start.
    tol : float
        Stop when an iteration lowers the stress by less than this share of it.

    References
    ----------
    Borg, I., & Groenen, P. J. F. (2005). *Modern multidimensional scaling* (2nd ed.). Springer.

    Examples
    --------
    >>> import formda
    >>> fit = formda.mds(dissimilarities=formda.datasets.load("cities"), scaling="ratio")
    >>> round(fit.stress, 3), fit.points.shape
    (0.072, (21, 2))
    >>> formda.mds("species ~ .", formda.datasets.load("iris")).predict()[:2].tolist()
    ['setosa', 'setosa']
    """
    check_choice("scaling", scaling, ["classical", "ratio", "interval", "ordinal"])
    if check_choice("ties", ties, ["primary", "secondary"]) != "primary" and scaling != "ordinal":
        raise FormdaError("ties applies to scaling='ordinal' only.")
    if check_flag("individual", individual) and (sample.given is None or len(sample.given) < 2):
        raise FormdaError("individual=True needs several matrices, as dissimilarities=[a, b, …].")
    settings = Settings(
        check_count("n_dims", n_dims, 1, len(sample) - 1),
        "ratio" if individual and scaling == "classical" else scaling,
        bool(individual),
        ties,
        check_count("n_init", n_init, 1, 10_000),
        check_count("max_iter", max_iter, 1, 1_000_000),
        check_number("tol", tol, high=1),
        sample.seed,
    )
    data = Dissimilarities(Objects.of(sample, metric, allow_missing=True), sample.given)
    data.check(sample.case_names, iterative=settings.scaling != "classical")
    fitted = fit_map(data, settings)
    if not sample.in_fold:
        for caution in cautions(fitted, data, sample.case_names):
            sample.note(caution)
    return fitted


METHOD = Method(
    "mds",
    fit,
    title="Multidimensional scaling",
    kind="embedding",
    encoding="codes",
    scaled=True,
    gaps=Objects.takes_gaps,
    dissimilarities=True,
    results=MDSResults,
)
