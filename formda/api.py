"""The calls that fit a method: from the user's arguments to a sample, to `train`, to results."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cache, partial
from typing import Any

import pandas as pd

from formda.checks import check_names, check_seed, checked
from formda.design.blueprint import Blueprint
from formda.design.chunks import is_chunked, is_dask
from formda.design.frames import as_pandas
from formda.design.group_statistics import GroupStatistics
from formda.design.merging import read_chunks
from formda.design.model_frame import ModelFrame, Roles
from formda.design.obstacles import naming_every_obstacle
from formda.design.preparation import parse_for, read_frame
from formda.design.proximities import read_dissimilarities
from formda.design.subsets import subset_chunks, subset_frame
from formda.discriminants.methods import LDA, STEPWISE
from formda.discriminants.results.analysis import DiscriminantResults
from formda.discriminants.solver.settings import Covariance, Rotation, Rule, Shrinkage
from formda.discriminants.summary_statistics import read_statistics
from formda.errors import FormdaError, Unavailable, quote_all, warn
from formda.export.model_file import read_model
from formda.export.own_functions import Functions
from formda.model.decision_rule import DecisionRule
from formda.model.fitted_model import FittedModel
from formda.model.method import Method, Spec
from formda.model.sample import Sample
from formda.model.training import train
from formda.options import (
    MATRICES,
    SHARED,
    Costs,
    Priors,
    check_settled,
    keywords,
    shared_options,
    with_shared_help,
)
from formda.registry import as_method
from formda.results.base import Results, no_rows
from formda.results.classifier import ClassifierResults
from formda.results.clustering import ClusterResults
from formda.results.embedding import EmbeddingResults
from formda.results.regression import RegressionResults
from formda.validation.assessing import assess_cases
from formda.validation.assessment import Assessment
from formda.validation.hold_out import Division
from formda.validation.structure import with_k_tested

_RESULTS: dict[str, type[Results[Any]]] = {
    "classifier": ClassifierResults,
    "regressor": RegressionResults,
    "clusterer": ClusterResults,
    "embedding": EmbeddingResults,
}
_PARAMETERS = """
Parameters
----------
formula : str
    Such as ``"group ~ price + bedrooms + lot"`` or ``"group ~ . - id"``.
data : DataFrame
    A pandas or Polars frame, an Arrow table or a dict of columns. A discriminant analysis also
    takes an iterator of frames or a Dask DataFrame.
"""
_STANDARDIZE = """standardize : bool
    Scale each column to mean 0 and sd 1 on the training rows.
"""


def fit(name: Any, formula: str | None = None, data: Any = None, **options: Any) -> Any:
    """Fit any method by name; ``formda.<name>(formula, data, **options)`` is the same call.

    Parameters
    ----------
    name : str, Method or scikit-learn classifier
        One of `methods`, or a guest, which gets all that any classifier has.
    formula : str
    data : DataFrame
    **options
        The method's own, and those that `discriminant` shares with all.

    Examples
    --------
    >>> import formda
    >>> formda.fit("qda", "species ~ .", formda.datasets.load("iris")).loo().confusion.shape
    (3, 3)
    """
    return fit_method(as_method(name, options.keys() - SHARED), formula, data, options)


@checked
def load(path: str | os.PathLike[str], *, functions: Functions = None) -> Any:
    """Open a rule that ``save`` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or Path
    functions : mapping or list, optional
        Your own functions that the formula or an option calls, by the names that they have there.

    Returns
    -------
    Results
        The method's own, without the training rows. They predict, transform and assess new rows.

    Examples
    --------
    >>> import pathlib, tempfile, formda
    >>> iris = formda.datasets.load("iris")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     formda.qda("species ~ .", iris).save(file := pathlib.Path(folder, "rule.json"))
    ...     load(file).predict(iris[::50]).tolist()
    ['setosa', 'versicolor', 'virginica']
    """
    return results_of(read_model(path, functions), no_rows("this rule was loaded from a file"))


def fit_method(method: Method, formula: Any, data: Any, options: Mapping[str, Any]) -> Any:
    """Fit with the method's own options and the shared ones, and raise the notes as warnings."""
    check_names(options, [*method.defaults, *SHARED, *shared_options(method)], method.name)
    spec = Spec.of(method, **{k: v for k, v in options.items() if k in method.defaults})
    shared = SHARED | {k: v for k, v in options.items() if k not in method.defaults}
    if name := next((name for name in MATRICES if shared.get(name) is not None), None):
        given = shared.pop(name)
        stated = {"formula": formula, "data": data, **shared}
        clash = [k for k, v in stated.items() if v is not None and k not in {"seed", "missing"}]
        if clash:
            raise FormdaError(f"{name} cannot go with {quote_all(clash)}.")
        objects = read_dissimilarities(given, similar=name == "similarities")
        return _results(*_train(spec, _sample(*objects, shared)))
    if data is None and method.dissimilarities:
        raise FormdaError(
            'Give a formula and data, as in ("~ .", data); a square table goes in dissimilarities=.'
        )
    if spec.method.chunks and is_chunked(data):
        return _fit_chunks(spec, formula, data, shared)
    split = read_split(formula, data, spec.method.kind, shared)
    read = partial(read_sample, formula, split, spec.method.kind, shared)
    fitted, sample = read(partial(_train, spec)) if spec.method.screens else _train(spec, read())
    holdout = (
        None if split.test is None else assess_cases(fitted, *split.held_out(sample, [fitted]))
    )
    return _results(fitted, sample, holdout=holdout)


def _fit_chunks(spec: Spec, formula: str, data: Any, shared: Mapping[str, Any]) -> Any:
    if shared["test"] is not None:
        raise FormdaError("test needs the data in memory. Fit the chunks, then call assess(test).")
    if spec.grid:
        raise FormdaError("tune needs the data in memory. Give the option a value.")
    assert spec.method.chunks is not None
    spec.method.chunks(spec.options)
    data = subset_chunks(data, shared["subset"])
    sample = _sample(*read_chunks(formula, data, _roles(shared)), shared)
    why = "this fit read them in chunks and kept only their moments"
    return _results(*_train(spec, sample), why, data if is_dask(data) else None)


def read_split(formula: str, data: Any, kind: str, shared: Mapping[str, Any]) -> Division:
    """The training and test rows of data in memory."""
    check_settled(shared)
    if data is None:
        raise FormdaError('Give a formula and data, as in ("group ~ .", data).')
    data, roles = subset_frame(as_pandas(data), shared["subset"], _roles(shared))
    test = shared["test"]
    if test is not None and (kind == "regressor" or not parse_for(formula, data, roles).response):
        raise FormdaError("test needs groups on the left side of the formula.")
    return Division.of(formula, data, roles, test, check_seed(shared["seed"]))


def read_sample(
    formula: str,
    split: Division,
    kind: str,
    shared: Mapping[str, Any],
    use: Callable[[Sample], Any] = lambda sample: sample,
) -> Any:
    """The training cases or their `use`; or else all that keeps the formula from working."""

    def attempt(text: str) -> Any:
        return use(_sample(*read_frame(text, split.training, split.roles, kind), shared))

    return naming_every_obstacle(attempt, formula, split.training, split.roles)


def _roles(shared: Mapping[str, Any]) -> Roles:
    return Roles(**{role.name: shared[role.name] for role in fields(Roles) if role.name in SHARED})


def _train(spec: Spec, sample: Sample) -> tuple[FittedModel, Sample]:
    fitted = train(spec, sample)
    return with_k_tested(fitted, sample) if spec.method.kind == "clusterer" else fitted, sample


def _results(
    fitted: FittedModel,
    sample: Sample,
    why_no_rows: str = "",
    dask: Any = None,
    holdout: Assessment | None = None,
) -> Any:
    warn(fitted.notes)
    rows = sample.frame if sample.has_rows else no_rows(why_no_rows)
    return results_of(fitted, rows, dask, holdout)


def _sample(
    blueprint: Blueprint,
    data: ModelFrame | GroupStatistics,
    notes: list[str],
    shared: Mapping[str, Any],
) -> Sample:
    priors, costs, rule = shared["priors"], shared["costs"], None
    if blueprint.response is not None:
        rule = DecisionRule.of(priors, costs, blueprint.response.groups, data.counts)
    elif priors is not None or costs is not None:
        raise FormdaError("priors and costs need groups on the left side of the formula.")
    seed = check_seed(shared["seed"])
    return Sample(blueprint.with_contrasts_planned(), data, rule, seed, notes=notes)


def results_of(
    fitted: FittedModel,
    rows: ModelFrame | Unavailable,
    collection: Any = None,
    holdout: Assessment | None = None,
) -> Any:
    """The method's own results, or those of its kind."""
    method = fitted.spec.method
    return (method.results or _RESULTS[method.kind])(fitted, rows, collection, holdout)


@cache
def as_function(method: Method, name: str = "") -> Callable[..., Any]:
    """The function ``formda.<name>``, with a signature and help made from the method."""

    def function(formula: str | None = None, data: Any = None, **options: Any) -> Any:
        return fit_method(method, formula, data, options)

    first = list(inspect.signature(function).parameters.values())[:2]
    if not method.dissimilarities:
        first = [first[0].replace(annotation="str"), first[1]]
        first = [parameter.replace(default=parameter.empty) for parameter in first]
    types = {p.name: p.annotation for p in inspect.signature(method.fit).parameters.values()}
    types = {
        "standardize": "bool",
        "sample_size": "int | None",
        **dict.fromkeys(MATRICES, "Any"),
        **types,
    }
    options = keywords({**method.defaults, **shared_options(method)}, types)
    function.__signature__ = inspect.Signature(first + options)  # type: ignore[attr-defined]
    function.__name__ = function.__qualname__ = name or method.name
    function.__module__ = "formda"
    doc = with_shared_help(inspect.getdoc(method.fit) or method.title)
    heading, other = "\nParameters\n----------\n", "\nOther Parameters\n"
    doc = doc if heading in doc else doc.replace(other, heading + other)
    function.__doc__ = doc.replace(heading, _PARAMETERS + (_STANDARDIZE if method.scaled else ""))
    return function


# Editors read the signatures of these two, and of every bundled method, in bundled.pyi.
discriminant = as_function(LDA, "discriminant")
stepwise = as_function(STEPWISE)


@checked
def discriminant_from_stats(
    means: pd.DataFrame,
    covariances: Any,
    counts: Any,
    *,
    covariance: Covariance = "pooled",
    shrinkage: Shrinkage = None,
    n_functions: int | None = None,
    rule: Rule = "bayes",
    rotate: Rotation = None,
    priors: Priors = None,
    costs: Costs = None,
) -> DiscriminantResults:
    """The whole analysis from group statistics. What needs rows says so.

    Parameters
    ----------
    means : DataFrame
        Groups as rows, in the order that the results keep; predictors as columns. `assess`
        finds the true groups of new rows under the name of the index, or else under "group".
    covariances : DataFrame or mapping
        The pooled matrix (divisor n − g), or each group's by label (divisor n_j − 1). A lower or
        upper triangle is enough.
    counts : mapping, Series or list
        The size of each group.
    covariance, shrinkage, n_functions, rule, rotate, priors, costs
        As for `discriminant`.

    Returns
    -------
    DiscriminantResults

    Examples
    --------
    >>> import formda, pandas as pd
    >>> means = pd.DataFrame({"height": [70, 67]}, index=["men", "women"])
    >>> fit = formda.discriminant_from_stats(means, [[9]], {"men": 100, "women": 50})
    >>> fit.predict({"height": [66.3, 66.5]}).tolist()
    ['women', 'men']
    """
    spec = Spec.of(
        LDA,
        covariance=covariance,
        shrinkage=shrinkage,
        n_functions=n_functions,
        rule=rule,
        rotate=rotate,
    )
    shared = SHARED | {"priors": priors, "costs": costs}
    sample = _sample(*read_statistics(means, covariances, counts), [], shared)
    why = "this fit was made from summary statistics"
    results: DiscriminantResults = _results(*_train(spec, sample), why)
    return results
