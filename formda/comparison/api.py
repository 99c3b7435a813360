"""The call that compares classifiers."""

from __future__ import annotations

from typing import Any

from formda.comparison import trials
from formda.comparison.entries import read_entries
from formda.comparison.results import Comparison
from formda.design.frames import as_pandas
from formda.errors import FormdaError, warn
from formda.fitting.resampling import Scheme
from formda.fitting.study import prepare
from formda.options import check_count, checked


@checked
def compare(
    formula: str,
    data: Any,
    methods: Any = None,
    *,
    cv: Any = 10,
    repeats: int = 1,
    test: Any = None,
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: str = "drop",
    subject: Any = None,
    seed: int = 0,
    n_jobs: int = 1,
) -> Comparison:
    """Validate several classifiers on the same folds, and test their differences.

    Parameters
    ----------
    formula, data
        As for `discriminant`.
    methods : list or mapping, optional
        Names, or a mapping from a label to a name, a ``(name, options)`` pair or a scikit-learn
        classifier. By default lda, qda, logistic, cart, mlp, knn, kmeans, kmedoids, hierarchical
        and mds.
    cv : int, "loo" or a scikit-learn splitter
        The number of stratified folds. A small table of counts is left out case by case instead.
    repeats : int
        How often to cut new folds.
    test : DataFrame, optional
        Held-out rows to judge by, in place of folds.
    priors, costs, weights, missing, subject, seed
        As for `discriminant`; every method gets the same.
    n_jobs : int
        Processes for the folds; -1 is one for each core. The result does not depend on it.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import formda
    >>> homes = formda.datasets.load("homes")
    >>> formda.compare("group ~ .", homes, ["lda", "qda"]).table.index.tolist()
    ['qda', 'lda', 'baseline']
    """
    entries = read_entries(methods)
    n_jobs = check_count("n_jobs", n_jobs or 1, -64)
    if test is not None and (cv != 10 or repeats != 1):
        raise FormdaError("Give test, or cv and repeats, not both.")
    study = prepare(
        formula,
        data,
        priors=priors,
        costs=costs,
        weights=weights,
        missing=missing,
        subject=subject,
        seed=seed,
    )
    assert study.sample is not None
    scheme = (
        Scheme.default(study.sample)
        if (cv, repeats) == (10, 1)
        else Scheme.of(study.sample, cv, repeats)
    )
    scheme.splits()  # refuses too many refits before any work
    fitted = trials.fit_all(entries, study)
    if fitted["baseline"].fit is None:
        raise FormdaError(fitted["baseline"].reason)
    if test is None:
        layout = trials.cross_validate(fitted, study, scheme, n_jobs)
    else:
        layout = trials.hold_out(fitted, study, as_pandas(test), missing)
    if fitted["baseline"].assessment is None:
        raise FormdaError(f"The formula {fitted['baseline'].status}")
    comparison = Comparison(study, fitted, layout)
    warn(comparison.notes)
    return comparison
