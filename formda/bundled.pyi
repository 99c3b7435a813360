"""The bundled methods, for editors and type checkers. Written by tests/write_stub.py."""

from typing import Any

from formda.discriminants.results.analysis import DiscriminantResults
from formda_cart.results import ClassificationTreeResults
from formda_ensemble.results import EnsembleResults
from formda_hierarchical.results import HierarchicalResults
from formda_kmeans.results import KMeansResults
from formda_kmedoids.results import KMedoidsResults
from formda_knn.results import NeighboursResults
from formda_linear.results import LinearResults
from formda_logistic.results import LogisticResults
from formda_mds.results import MDSResults
from formda_mlp.results import NetworkResults

__all__ = [
    "cart",
    "ensemble",
    "hierarchical",
    "kmeans",
    "kmedoids",
    "knn",
    "lda",
    "linear",
    "logistic",
    "mds",
    "mlp",
    "qda",
    "rda",
]

def cart(
    formula: str,
    data: Any,
    *,
    cp: Any = "cv",
    min_split: Any = 20,
    min_leaf: Any = 7,
    max_depth: Any = 30,
    task: Any = "classification",
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: Any = "drop",
    subject: Any = None,
    seed: Any = 0,
) -> ClassificationTreeResults:
    """Grow a classification or regression tree, and prune it by cost-complexity."""

def ensemble(
    formula: str,
    data: Any,
    *,
    methods: Any = None,
    combine: Any = "average",
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: Any = "drop",
    subject: Any = None,
    seed: Any = 0,
) -> EnsembleResults:
    """An ensemble: the weighted mean of several classifiers' posteriors."""

def hierarchical(
    formula: str | None = None,
    data: Any = None,
    *,
    k: Any = None,
    linkage: Any = "ward",
    metric: Any = "auto",
    standardize: bool = True,
    sample_size: Any = None,
    dissimilarities: Any = None,
    priors: Any = None,
    costs: Any = None,
    missing: Any = "drop",
    subject: Any = None,
    seed: Any = 0,
) -> HierarchicalResults:
    """Hierarchical clustering: merge the two nearest clusters until one is left, then cut."""

def kmeans(
    formula: str,
    data: Any,
    *,
    k: Any = None,
    n_init: Any = None,
    standardize: bool = True,
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: Any = "drop",
    subject: Any = None,
    seed: Any = 0,
) -> KMeansResults:
    """k-means: the clusters with the least sum of squares about their means."""

def kmedoids(
    formula: str | None = None,
    data: Any = None,
    *,
    k: Any = None,
    metric: Any = "auto",
    n_init: Any = 10,
    standardize: bool = True,
    sample_size: Any = 10000,
    dissimilarities: Any = None,
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: Any = "drop",
    subject: Any = None,
    seed: Any = 0,
) -> KMedoidsResults:
    """k-medoids: clusters around real cases, by any dissimilarity."""

def knn(
    formula: str,
    data: Any,
    *,
    k: Any = "cv",
    metric: Any = "auto",
    smoothing: Any = "auto",
    standardize: bool = True,
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: Any = "drop",
    subject: Any = None,
    seed: Any = 0,
) -> NeighboursResults:
    """Nearest neighbours: the k training cases most like a row vote on its group."""

def lda(
    formula: str,
    data: Any,
    *,
    covariance: Any = "pooled",
    shrinkage: Any = None,
    n_functions: Any = None,
    rule: Any = "bayes",
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: Any = "drop",
    subject: Any = None,
    seed: Any = 0,
) -> DiscriminantResults:
    """Linear discriminant analysis: the groups share one covariance matrix."""

def linear(
    formula: str,
    data: Any,
    *,
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: Any = "drop",
    subject: Any = None,
    seed: Any = 0,
) -> LinearResults:
    """Linear regression of each group's 0/1 indicator on the predictors."""

def logistic(
    formula: str,
    data: Any,
    *,
    reference: Any = None,
    penalty: Any = None,
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: Any = "drop",
    subject: Any = None,
    seed: Any = 0,
) -> LogisticResults:
    """Logistic regression: binary, grouped binomial or multinomial."""

def mds(
    formula: str | None = None,
    data: Any = None,
    *,
    n_dims: Any = 2,
    scaling: Any = "classical",
    individual: bool = False,
    metric: Any = "auto",
    ties: Any = "primary",
    n_init: Any = 1,
    max_iter: Any = 1000,
    tol: Any = 1e-06,
    standardize: bool = True,
    sample_size: Any = None,
    dissimilarities: Any = None,
    priors: Any = None,
    costs: Any = None,
    missing: Any = "drop",
    subject: Any = None,
    seed: Any = 0,
) -> MDSResults:
    """Multidimensional scaling: a map whose distances follow the dissimilarities."""

def mlp(
    formula: str,
    data: Any,
    *,
    hidden: Any = "auto",
    decay: Any = "auto",
    standardize: bool = True,
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: Any = "drop",
    subject: Any = None,
    seed: Any = 0,
) -> NetworkResults:
    """A multilayer perceptron: a neural network with tanh units and weight decay."""

def qda(
    formula: str,
    data: Any,
    *,
    covariance: Any = "separate",
    shrinkage: Any = None,
    n_functions: Any = None,
    rule: Any = "bayes",
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: Any = "drop",
    subject: Any = None,
    seed: Any = 0,
) -> DiscriminantResults:
    """Quadratic discriminant analysis: each group has its own covariance matrix."""

def rda(
    formula: str,
    data: Any,
    *,
    pooling: Any = "cv",
    shrinkage: Any = "cv",
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: Any = "drop",
    subject: Any = None,
    seed: Any = 0,
) -> DiscriminantResults:
    """Regularized discriminant analysis, between the linear and the quadratic."""
