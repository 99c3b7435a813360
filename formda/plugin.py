"""All that a plugin may import. docs/plugins.md shows how the pieces fit.

``drawing`` loads matplotlib, so import it only where a plot is drawn.
"""

import importlib
from typing import TYPE_CHECKING, Any

from formda.design.columns import Column
from formda.design.matrix import Design
from formda.errors import FormdaError, listing
from formda.fitting.method import Method
from formda.fitting.objects import Objects
from formda.fitting.sample import Sample
from formda.fitting.stakes import group_position
from formda.fitting.training import Trained, train
from formda.numerics import decisions, distributions
from formda.numerics.arrays import Array, blocks, check_size
from formda.numerics.clusters import number_by_size
from formda.numerics.dissimilarities import Metric
from formda.numerics.gaussian import LinearClassifier
from formda.numerics.moments import Moments
from formda.numerics.scaling import classical_scaling
from formda.numerics.threads import one_thread
from formda.options import check_choice, check_count, check_flag, check_number
from formda.progress import progress
from formda.registry import find_method
from formda.report.numbers import Format, show
from formda.report.table import Table
from formda.results.base import Drawing, Results
from formda.results.classifier import ClassifierResults
from formda.results.clustering import ClusterResults
from formda.results.embedding import EmbeddingResults
from formda.results.regression import RegressionResults

if TYPE_CHECKING:
    from formda.plots import kit as drawing

__all__ = [
    "Array",
    "ClassifierResults",
    "ClusterResults",
    "Column",
    "Design",
    "Drawing",
    "EmbeddingResults",
    "Format",
    "FormdaError",
    "LinearClassifier",
    "Method",
    "Metric",
    "Moments",
    "Objects",
    "RegressionResults",
    "Results",
    "Sample",
    "Table",
    "Trained",
    "blocks",
    "check_choice",
    "check_count",
    "check_flag",
    "check_number",
    "check_size",
    "classical_scaling",
    "decisions",
    "distributions",
    "drawing",
    "find_method",
    "group_position",
    "listing",
    "number_by_size",
    "one_thread",
    "progress",
    "show",
    "train",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name != "drawing":
            raise AttributeError(f"module 'formda.plugin' has no attribute {name!r}")
        return importlib.import_module("formda.plots.kit")
