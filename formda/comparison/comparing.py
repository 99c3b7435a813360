"""The call that compares classifiers."""

from __future__ import annotations

from functools import partial
from typing import Any, Unpack

from formda.comparison.candidates import read_specs
from formda.comparison.folds import fit_all, in_folds
from formda.comparison.ranking import Ranking
from formda.comparison.results import Comparison
from formda.comparison.task import Task, read_criterion
from formda.errors import FormdaError, warn
from formda.options import SHARED, SharedOptions, with_shared_options
from formda.progress import progress
from formda.report.formats import show
from formda.validation.assessing import assess_cases
from formda.validation.case_scores import Measure
from formda.validation.workers import check_jobs


@with_shared_options
def compare(
    formula: str,
    data: Any,
    methods: Any = None,
    *,
    cv: Any = None,
    repeats: int = 1,
    rank_by: Measure | None = None,
    n_jobs: int | None = None,
    **shared: Unpack[SharedOptions],
) -> Comparison:
    """Validate several classifiers on the same folds, and test their differences.

    Parameters
    ----------
    formula, data
        As for `discriminant`.
    methods : list or mapping, optional
        Names, or a mapping from a label to a name, a ``(name, options)`` pair or a scikit-learn
        classifier. By default lda, qda, logistic, cart, mlp, knn, kmeans, kmedoids, hierarchical
        and mds; or, with about half as many predictors as cases or more, shrunk lda, plsda,
        pca_lda, sparse, kernel, ridge logistic, cart and knn.
    cv : int, "loo" or a scikit-learn splitter, optional
        The number of stratified folds. By default 10, but a small table of counts is left out case
        by case. With `test`, the held-out rows judge in place of folds.
    repeats : int
        How often to cut new folds.
    rank_by : str, optional
        "accuracy", "balanced_accuracy", "kappa", "auc", "log_loss", "brier" or "expected_cost". By
        default the hit rate, or the expected cost if there are costs or priors of your own.
    n_jobs : int, optional
        Processes for the folds; -1 is one for each core. By default, bundled methods share the
        cores if they turn out to be slow. The result does not depend on it.

    Returns
    -------
    Comparison

    References
    ----------
    Dietterich, T. G. (1998). Approximate statistical tests for comparing supervised classification
    learning algorithms. *Neural Computation*, 10, 1895–1923.

    Tsamardinos, I., Greasidou, E., & Borboudakis, G. (2018). Bootstrapping the out-of-sample
    predictions for efficient and accurate cross-validation. *Machine Learning*, 107, 1895–1922.

    Examples
    --------
    >>> import formda
    >>> homes = formda.datasets.load("homes")
    >>> formda.compare("group ~ .", homes, ["lda", "qda"]).table.index.tolist()
    ['qda', 'lda', 'baseline']
    """
    options = dict[str, Any](SHARED, **shared)
    test, n_jobs = options["test"], check_jobs(n_jobs)
    task = Task.of(formula, data, cv, repeats, options)
    sample = task.sample
    specs, criterion = read_specs(methods, sample), read_criterion(rank_by, [task])
    tried = fit_all(specs, sample, n_jobs)
    if tried["baseline"].fitted is None:
        raise FormdaError(tried["baseline"].status.removeprefix("failed: "))

    if test is None:
        tried, phrase = in_folds(tried, task, n_jobs), f"by {task.scheme.phrase} on the same folds"
    else:
        fits = [candidate.fitted for candidate in tried.values() if candidate.fitted]
        cases, procedure = task.split.held_out(sample, fits)
        n = len(cases) if cases.case_counts.sampling else cases.counts.sum()
        phrase = f"on {show(n, 'count')} held-out cases"
        assess = partial(assess_cases, cases=cases, procedure=procedure)
        tried = {k: c.assessed(assess, True) for k, c in progress(tried.items(), "Comparing")}
    if tried["baseline"].assessment is None:
        raise FormdaError(f"The formula {tried['baseline'].status}")
    ranking = Ranking(sample, tried, phrase, criterion)
    if "baseline" not in ranking.ranked:
        raise FormdaError(f"There are too few cases in a group to rank by {criterion}.")
    comparison = Comparison(ranking)
    warn(comparison.notes)
    return comparison
