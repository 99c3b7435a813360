"""Fit a method from a formula and wrap it in its kind of results."""

from collections.abc import Mapping
from typing import Any

from formda.design.chunks import is_chunked
from formda.errors import FormdaError, listing, warn
from formda.fitting.method import Method
from formda.fitting.rowless import fit_evidence, gather_chunks
from formda.fitting.study import SHARED, Fit, fit_study, prepare, prepare_dissimilarities
from formda.options import check_names
from formda.results.base import Results
from formda.results.classifier import ClassifierResults
from formda.results.clustering import ClusterResults
from formda.results.embedding import EmbeddingResults
from formda.results.regression import RegressionResults

_RESULTS: dict[str, type[Results[Any]]] = {
    "classifier": ClassifierResults,
    "regressor": RegressionResults,
    "clusterer": ClusterResults,
    "embedding": EmbeddingResults,
}


def results_of(fit: Fit) -> Any:
    """The method's own results, or those of its kind."""
    method = fit.trained.method
    return (method.results or _RESULTS[method.kind])(fit)


def shared_options(method: Method) -> dict[str, Any]:
    """The options that the core offers for a method, with their defaults."""
    offered = {name: value for name, value in SHARED.items() if name != "weights" or method.weights}
    return {"dissimilarities": None, **offered} if method.dissimilarities else offered


def split_options(
    method: Method, options: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The shared options, and the method's own."""
    check_names(options, [*method.defaults, *shared_options(method), "weights"], method.name)
    own = {name: value for name, value in options.items() if name in method.defaults}
    return {name: value for name, value in options.items() if name not in own}, own


def fit_formula(method: Method, formula: Any, data: Any, options: Mapping[str, Any]) -> Any:
    """Fit with the shared options and the method's own, and raise the notes as warnings."""
    shared, own = split_options(method, options)
    method, given = method.for_options(own), shared.pop("dissimilarities", None)
    if method.chunks and is_chunked(data):
        method.chunks({**method.defaults, **own})
        fit = fit_evidence(method, *gather_chunks(formula, data, **shared), own)
    elif given is None:
        fit = fit_study(method, prepare(formula, data, method.kind, **shared), own)
    else:
        seed = shared.pop("seed", 0)
        if clash := [
            k
            for k, v in {"formula": formula, "data": data, **shared}.items()
            if v is not None and not (isinstance(v, str) and v == SHARED.get(k))
        ]:
            raise FormdaError(f"dissimilarities cannot go with {listing(clash)}.")
        fit = fit_study(method, prepare_dissimilarities(given, seed), own)
    warn(fit.study.notes)
    return results_of(fit)
