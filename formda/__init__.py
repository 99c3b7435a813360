"""Discriminant analysis and its sibling methods from an R-style formula.

Examples
--------
>>> import formda
>>> fit = formda.discriminant("group ~ price + bedrooms + lot", formda.datasets.load("homes"))
>>> fit.groups.tolist()
['Brookside', 'Clear Creek', 'Stone Brook']
"""

import importlib.metadata
from typing import TYPE_CHECKING, Any

from formda import datasets, registry
from formda.api import as_function as _as_function
from formda.api import discriminant_from_stats, fit, load
from formda.benchmarking.results import Benchmark
from formda.benchmarking.running import benchmark
from formda.comparison.comparing import compare
from formda.comparison.results import Comparison
from formda.discriminants.bayes_rule import BayesRule
from formda.errors import FormdaError, FormdaWarning
from formda.files.reading import read
from formda.registry import methods, register
from formda.report.blocks import Heading, Picture
from formda.report.summary import Summary
from formda.validation.assessment import Assessment
from formda.validation.search import tune

if TYPE_CHECKING:
    from formda.bundled import *  # noqa: F403
    from formda.estimator import FormulaClassifier
else:
    from formda.api import discriminant, stepwise

__all__ = [
    "Assessment",
    "BayesRule",
    "Benchmark",
    "Comparison",
    "FormdaError",
    "FormdaWarning",
    "FormulaClassifier",
    "Heading",
    "Picture",
    "Summary",
    "benchmark",
    "compare",
    "datasets",
    "discriminant",
    "discriminant_from_stats",
    "fit",
    "load",
    "methods",
    "read",
    "register",
    "stepwise",
    "tune",
]


def __getattr__(name: str) -> Any:
    """Load a method, the scikit-learn estimator or a plugin author's module on first use."""
    if name == "FormulaClassifier":
        return importlib.import_module("formda.estimator").FormulaClassifier
    if name in {"plugin", "testing"}:
        return importlib.import_module(f"formda.{name}")
    if name == "__version__":
        return importlib.metadata.version("formda")
    if name.startswith("_") or name not in registry.names():
        raise AttributeError(f"module 'formda' has no attribute {name!r}")
    return _as_function(registry.find_method(name))


def __dir__() -> list[str]:
    return sorted({*__all__, *registry.names()})
