"""The bundled methods, for editors and type checkers. Written by tests/write_stub.py."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Unpack

from formda.discriminants.results.analysis import DiscriminantResults
from formda.discriminants.results.stepwise import StepwiseResults
from formda.discriminants.solver.settings import Covariance, Rotation, Rule, Shrinkage
from formda.numerics.arrays import Array
from formda.options import SharedOptions
from formda.validation.search import Candidates
from formda_cart.results import ClassificationTreeResults
from formda_components.results import PCAResults, PLSResults
from formda_ensemble.results import EnsembleResults
from formda_hierarchical.model import Linkage
from formda_hierarchical.results import HierarchicalResults
from formda_kernel.results import KernelResults
from formda_kmeans.results import KMeansResults
from formda_kmedoids.results import KMedoidsResults
from formda_knn.results import NeighborsResults
from formda_linear.results import LinearResults
from formda_logistic.results import LogisticResults
from formda_mds.results import MDSResults
from formda_mlp.results import NetworkResults
from formda_sparse.results import SparseResults

def discriminant(
    formula: str,
    data: Any,
    *,
    covariance: Candidates | Covariance = "pooled",
    shrinkage: Candidates | Shrinkage = None,
    n_functions: Candidates | int | None = None,
    rule: Candidates | Rule = "bayes",
    robust: Candidates | bool = False,
    rotate: Candidates | Rotation = None,
    **shared: Unpack[SharedOptions],
) -> DiscriminantResults:
    """Discriminant analysis, with canonical functions and tests."""

def cart(
    formula: str,
    data: Any,
    *,
    cp: Candidates | float | Literal["cv"] = "cv",
    min_split: Candidates | int = 20,
    min_leaf: Candidates | int = 7,
    max_depth: Candidates | int = 30,
    task: Candidates | Literal["classification", "regression"] = "classification",
    **shared: Unpack[SharedOptions],
) -> ClassificationTreeResults:
    """Grow a classification or regression tree, and prune it by cost-complexity."""

def ensemble(
    formula: str,
    data: Any,
    *,
    methods: Candidates | Sequence[Any] | Mapping[str, Any] | None = None,
    combine: Candidates | Literal["average", "stack"] = "average",
    **shared: Unpack[SharedOptions],
) -> EnsembleResults:
    """An ensemble: the weighted mean of several classifiers' posteriors."""

def hierarchical(
    formula: str | None = None,
    data: Any = None,
    *,
    k: Candidates | int | Iterable[int] | None = None,
    linkage: Candidates | Linkage = "ward",
    metric: Candidates | str | Callable[[Array, Array], float] = "auto",
    standardize: Candidates | bool = True,
    sample_size: Candidates | int | None = None,
    dissimilarities: Any = None,
    similarities: Any = None,
    **shared: Unpack[SharedOptions],
) -> HierarchicalResults:
    """Hierarchical clustering: merge the two nearest clusters until one is left, then cut."""

def kernel(
    formula: str,
    data: Any,
    *,
    kernel: Candidates | Literal["rbf", "laplacian", "poly", "linear"] = "rbf",
    width: Candidates | float | Literal["cv"] = "cv",
    penalty: Candidates | float | Literal["cv"] = "cv",
    degree: Candidates | int = 2,
    n_landmarks: Candidates | int = 500,
    standardize: Candidates | bool = True,
    **shared: Unpack[SharedOptions],
) -> KernelResults:
    """Kernel Fisher discriminant analysis, for groups with curved boundaries."""

def kmeans(
    formula: str,
    data: Any,
    *,
    k: Candidates | int | Iterable[int] | None = None,
    init: Candidates | Literal["k-means++", "ward"] = "k-means++",
    n_init: Candidates | int | None = None,
    standardize: Candidates | bool = True,
    **shared: Unpack[SharedOptions],
) -> KMeansResults:
    """k-means: the clusters with the least sum of squares about their means."""

def kmedoids(
    formula: str | None = None,
    data: Any = None,
    *,
    k: Candidates | int | Iterable[int] | None = None,
    metric: Candidates | str | Callable[[Array, Array], float] = "auto",
    n_init: Candidates | int = 10,
    standardize: Candidates | bool = True,
    sample_size: Candidates | int | None = 10000,
    dissimilarities: Any = None,
    similarities: Any = None,
    **shared: Unpack[SharedOptions],
) -> KMedoidsResults:
    """k-medoids: clusters around real cases, by any dissimilarity."""

def knn(
    formula: str,
    data: Any,
    *,
    k: Candidates | int | Literal["cv"] = "cv",
    metric: Candidates | str | Callable[[Array, Array], float] = "auto",
    smoothing: Candidates | float | Literal["auto"] = "auto",
    standardize: Candidates | bool = True,
    **shared: Unpack[SharedOptions],
) -> NeighborsResults:
    """Nearest neighbours: the k training cases most like a row vote on its group."""

def lda(
    formula: str,
    data: Any,
    *,
    covariance: Candidates | Covariance = "pooled",
    shrinkage: Candidates | Shrinkage = None,
    n_functions: Candidates | int | None = None,
    rule: Candidates | Rule = "bayes",
    robust: Candidates | bool = False,
    rotate: Candidates | Rotation = None,
    **shared: Unpack[SharedOptions],
) -> DiscriminantResults:
    """Discriminant analysis, with canonical functions and tests."""

def linear(formula: str, data: Any, **shared: Unpack[SharedOptions]) -> LinearResults:
    """Linear regression of each group's 0/1 indicator on the predictors."""

def logistic(
    formula: str,
    data: Any,
    *,
    reference: Any = None,
    penalty: Candidates | float | Literal["cv", "firth"] | None = None,
    **shared: Unpack[SharedOptions],
) -> LogisticResults:
    """Logistic regression: binary, grouped binomial or multinomial."""

def mds(
    formula: str | None = None,
    data: Any = None,
    *,
    n_dims: Candidates | int = 2,
    scaling: Candidates | Literal["classical", "ratio", "interval", "ordinal"] = "classical",
    individual: Candidates | bool = False,
    metric: Candidates | str | Callable[[Array, Array], float] = "auto",
    ties: Candidates | Literal["primary", "secondary"] = "primary",
    n_init: Candidates | int = 1,
    max_iter: Candidates | int = 1000,
    tol: Candidates | float = 1e-06,
    standardize: Candidates | bool = True,
    sample_size: Candidates | int | None = None,
    dissimilarities: Any = None,
    similarities: Any = None,
    **shared: Unpack[SharedOptions],
) -> MDSResults:
    """Multidimensional scaling: a map whose distances follow the dissimilarities."""

def mlp(
    formula: str,
    data: Any,
    *,
    hidden: Candidates | int | Sequence[int] | Literal["auto"] = "auto",
    decay: Candidates | float | Literal["auto"] = "auto",
    standardize: Candidates | bool = True,
    **shared: Unpack[SharedOptions],
) -> NetworkResults:
    """A multilayer perceptron: a neural network with tanh units and weight decay."""

def pca_lda(
    formula: str,
    data: Any,
    *,
    n_components: Candidates | int | Sequence[int] | Literal["cv"] = "cv",
    standardize: Candidates | bool = True,
    **shared: Unpack[SharedOptions],
) -> PCAResults:
    """Linear discriminant analysis of the first principal components, also called DAPC."""

def plsda(
    formula: str,
    data: Any,
    *,
    n_components: Candidates | int | Sequence[int] | Literal["cv"] = "cv",
    standardize: Candidates | bool = True,
    **shared: Unpack[SharedOptions],
) -> PLSResults:
    """Partial least squares discriminant analysis, for many correlated predictors."""

def qda(
    formula: str,
    data: Any,
    *,
    covariance: Candidates | Covariance = "separate",
    shrinkage: Candidates | Shrinkage = None,
    n_functions: Candidates | int | None = None,
    rule: Candidates | Rule = "bayes",
    robust: Candidates | bool = False,
    rotate: Candidates | Rotation = None,
    **shared: Unpack[SharedOptions],
) -> DiscriminantResults:
    """Quadratic discriminant analysis, in which each group has its own covariance matrix."""

def rda(
    formula: str,
    data: Any,
    *,
    pooling: Candidates | float | Literal["cv"] = "cv",
    shrinkage: Candidates | float | Literal["cv"] = "cv",
    **shared: Unpack[SharedOptions],
) -> DiscriminantResults:
    """Regularized discriminant analysis, between the linear and the quadratic."""

def sparse(
    formula: str,
    data: Any,
    *,
    n_selected: Candidates | int | Literal["cv"] = "cv",
    shrinkage: Candidates | float | Literal["auto"] = "auto",
    **shared: Unpack[SharedOptions],
) -> SparseResults:
    """Sparse discriminant analysis: shrunk LDA on the best few of many predictors."""

def stepwise(
    formula: str,
    data: Any,
    *,
    criterion: Candidates | Literal["wilks", "mahalanobis", "rao", "min_f", "residual"] = "wilks",
    direction: Candidates | Literal["both", "forward", "backward"] = "both",
    f_enter: Candidates | float = 3.84,
    f_remove: Candidates | float = 2.71,
    p_enter: Candidates | float | None = None,
    p_remove: Candidates | float | None = None,
    keep: Candidates | Sequence[str | Sequence[str]] = (),
    tolerance: Candidates | float = 0.001,
    max_steps: Candidates | int | None = None,
    covariance: Candidates | Covariance = "pooled",
    n_functions: Candidates | int | None = None,
    rule: Candidates | Rule = "bayes",
    rotate: Candidates | Rotation = None,
    **shared: Unpack[SharedOptions],
) -> StepwiseResults:
    """Stepwise discriminant analysis: select terms, then analyse them."""
