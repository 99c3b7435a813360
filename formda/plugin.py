"""All that a plugin may import. docs/plugins.md shows how the pieces fit.

``drawing`` loads matplotlib, so import it only where a plot is drawn.
"""

import importlib
from typing import TYPE_CHECKING, Any

from formda.checks import check_alpha, check_choice, check_count, check_flag, check_number, is_word
from formda.design.blueprint import Blueprint
from formda.design.columns import Column
from formda.design.margins import margins_of
from formda.design.matrix import Design
from formda.discriminants.calibration import tune_calibrated
from formda.discriminants.derived import DerivedDiscriminant
from formda.discriminants.results.canonical_results import CanonicalResults
from formda.errors import FormdaError, Unavailable, attempt, plural, quote_all
from formda.method_list import read_methods
from formda.model.choice import Tuning
from formda.model.decision_rule import (
    DecisionRule,
    cheapest,
    group_position,
    least_cost,
    posteriors,
)
from formda.model.fitted_model import FittedModel
from formda.model.method import Method, Spec
from formda.model.objects import Objects
from formda.model.protocols import Classifier, Clusterer, Embedding, Regressor
from formda.model.sample import Sample
from formda.model.training import train
from formda.model.written import Leaf, ScoreFunctions
from formda.numerics.arrays import Array, blocks, check_size, members_of
from formda.numerics.clusters import number_by_size
from formda.numerics.dissimilarities import Metric
from formda.numerics.distributions import chi2_tail
from formda.numerics.gaussian import Gaussians, LinearClassifier
from formda.numerics.moments import Moments, WideMoments
from formda.numerics.principal_axes import principal_axes
from formda.numerics.rank import varies_within
from formda.numerics.scaling import classical_scaling
from formda.numerics.threads import in_threads, one_thread, restoring_threads
from formda.numerics.whitening import Whitener, ledoit_wolf
from formda.plots import Axes
from formda.progress import progress
from formda.registry import find_method
from formda.report.blocks import Heading, Picture
from formda.report.formats import Format, p_equals, show
from formda.report.prose import paragraph, say, see
from formda.report.summary import Passage
from formda.report.table import Table
from formda.report.wording import ALPHA, bounded, in_sentence, in_words, series
from formda.results.base import Drawing, Results
from formda.results.classifier import ClassifierResults
from formda.results.clustering import ClusterResults
from formda.results.embedding import EmbeddingResults
from formda.results.lazy import lazy_on_dask
from formda.results.regression import RegressionResults
from formda.validation.bootstrapping import first_of_each_subject
from formda.validation.importance import importance_table
from formda.validation.metrics import brier, log_loss
from formda.validation.predictions import Predictions
from formda.validation.resampling import cross_predict
from formda.validation.tuning import choose_temperature, tempered, tune

if TYPE_CHECKING:
    from formda.plots import kit as drawing

__all__ = ["Method", "Sample", "Column", "Objects", "Metric", "Moments", "Array"]  # the contract
__all__ += ["Classifier", "Regressor", "Clusterer", "Embedding"]  # what a fit returns
__all__ += ["ScoreFunctions", "Leaf"]
__all__ += ["FormdaError", "check_choice", "check_count", "check_flag", "check_number"]  # refusing
__all__ += ["is_word", "check_size", "group_position", "plural", "quote_all"]
__all__ += ["tune", "tune_calibrated", "Tuning", "log_loss", "brier"]  # tuning
__all__ += ["choose_temperature", "tempered"]
__all__ += ["find_method", "read_methods", "Spec", "train", "FittedModel"]  # wrapping other methods
__all__ += ["Blueprint", "DecisionRule", "Design", "cross_predict", "Predictions"]
__all__ += ["importance_table", "margins_of"]
__all__ += ["DerivedDiscriminant", "LinearClassifier", "posteriors", "least_cost"]  # computing
__all__ += ["cheapest", "classical_scaling", "number_by_size", "chi2_tail", "blocks"]
__all__ += ["Whitener", "ledoit_wolf", "Gaussians", "WideMoments", "principal_axes"]
__all__ += ["one_thread", "restoring_threads", "progress", "first_of_each_subject"]
__all__ += ["Results", "ClassifierResults", "CanonicalResults", "RegressionResults"]  # reporting
__all__ += ["ClusterResults", "EmbeddingResults", "Table", "Format", "show", "p_equals"]
__all__ += ["ALPHA", "Unavailable", "Axes", "Drawing", "drawing", "bounded", "in_words", "series"]
__all__ += ["lazy_on_dask", "say", "see", "paragraph", "Heading", "Picture", "Passage"]
__all__ += ["in_sentence", "in_threads", "attempt", "check_alpha", "members_of", "varies_within"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name != "drawing":
            raise AttributeError(f"module 'formda.plugin' has no attribute {name!r}")
        return importlib.import_module("formda.plots.kit")
