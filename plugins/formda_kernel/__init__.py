"""Kernel Fisher discriminant analysis, for groups with curved boundaries."""

from __future__ import annotations

from typing import Literal, get_args

import numpy as np

from formda.plugin import (
    FormdaError,
    Method,
    Sample,
    check_choice,
    check_count,
    check_number,
    check_size,
    is_word,
    quote_all,
    varies_within,
)
from formda_kernel.kernels import Kernel, Name, distinct_rows
from formda_kernel.model import (
    Expansion,
    KernelDiscriminant,
    borne_out,
    indicators,
    temperature,
    with_spread,
)
from formda_kernel.results import KernelResults
from formda_kernel.search import WIDTHS, Search

__all__ = ["METHOD", "KernelResults", "fit"]


def fit(
    sample: Sample,
    *,
    kernel: Literal["rbf", "laplacian", "poly", "linear"] = "rbf",
    width: float | Literal["cv"] = "cv",
    penalty: float | Literal["cv"] = "cv",
    degree: int = 2,
    n_landmarks: int = 500,
) -> KernelDiscriminant:
    """Kernel Fisher discriminant analysis, for groups with curved boundaries.

    The groups' indicators are fitted by kernel ridge regression. A linear discriminant analysis
    of its leave-one-out fitted values gives the functions and the posteriors.

    Parameters
    ----------
    kernel : {"rbf", "laplacian", "poly", "linear"}
        For centred rows a and b, a Euclidean distance d apart: exp(−d² / 2 width²),
        exp(−d / width), (1 + a·b / width²) to the power `degree`, or a·b / width².
    width : float or "cv"
        In standard deviations, unless ``standardize=False``. "cv" takes the least squared error
        in leave-one-out; for "linear", where the penalty does the same work, it is 1.
    penalty : float or "cv"
        Of the ridge regression, as scikit-learn's ``alpha``.
    degree : int
        Of the "poly" kernel.
    n_landmarks : int
        With more distinct rows than this, the kernel is centred at a seeded sample of them, so
        that time and memory grow linearly.

    References
    ----------
    Mika, S., Rätsch, G., Weston, J., Schölkopf, B., & Müller, K.-R. (1999). Fisher discriminant
    analysis with kernels. *Neural Networks for Signal Processing IX*, 41–48.

    Williams, C. K. I., & Seeger, M. (2001). Using the Nyström method to speed up kernel machines.
    *Advances in Neural Information Processing Systems*, 13, 682–688.

    Examples
    --------
    >>> import formda
    >>> iris = formda.datasets.load("iris")
    >>> formda.kernel("species ~ .", iris).predict(iris[::50]).tolist()
    ['setosa', 'versicolor', 'virginica']
    """
    check_choice("kernel", kernel, get_args(Name))
    check_count("degree", degree, 1, 10)
    check_count("n_landmarks", n_landmarks, 2)
    given_width, given_penalty = _given("width", width), _given("penalty", penalty)
    _check_cases(sample)

    w = sample.frequencies
    center = w @ sample.x / w.sum()
    x = sample.x - center
    distinct = distinct_rows(x, sample.seed)
    landmarks = x[distinct[:n_landmarks]]
    what = f"The kernel of {len(x):,} rows and {len(landmarks):,} landmarks"
    check_size(len(x) * len(landmarks), what, "Lower n_landmarks, or fit to a sample of the rows.")

    search, widths = Search(sample, x, indicators(sample), given_penalty), None
    if given_width is None and kernel != "linear":
        tried = WIDTHS * np.sqrt((w @ x**2).sum() / (w.sum() - 1))
        widths = search.best_width([Kernel(kernel, v, degree) for v in tried.tolist()], landmarks)
    used = Kernel(kernel, widths.best[0] if widths else given_width or 1.0, degree)
    ridge, penalties, values, _ = search.final(used, landmarks)
    directions, values = borne_out(sample, search.targets, values)
    values = with_spread(sample, values)
    coefficients = ridge.coefficients(penalties.best) @ directions
    return KernelDiscriminant.fit(
        sample,
        Expansion(used, center, landmarks, ridge.offsets, coefficients),
        values=values,
        shrinkage=1e-8,  # a combination of the values may be exact
        temperature=temperature(sample, values),
        chosen={"width": used.width, "penalty": penalties.best},
        widths=widths,
        penalties=penalties,
        n_distinct=len(distinct),
    )


def _given(name: str, value: object) -> float | None:
    if is_word(value, "cv"):
        return None
    return check_number(f"{name}, unless 'cv',", value, 1e-9)


def _check_cases(sample: Sample) -> None:
    firsts = np.unique(sample.y, return_index=True)[1][sample.y]
    if sample.units is not None and (sample.units == sample.units[firsts]).all():
        raise FormdaError("kernel leaves out one subject at a time, so a group needs at least two.")
    if not varies_within(sample.x, sample.y).any():
        raise FormdaError(
            f"{quote_all(sample.names)} is constant within each group, so it may be a copy of the "
            "label, and leaves no spread to estimate."
        )


METHOD = Method(
    "kernel",
    fit,
    title="Kernel discriminant analysis",
    encoding="indicators",
    scaled=True,
    weights=True,
    priors=True,
    results=KernelResults,
)
