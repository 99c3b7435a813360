"""The bundled methods, for editors and type checkers. Written by tests/write_stub.py."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Unpack

from formda.discriminants.results.analysis import DiscriminantResults
from formda.discriminants.results.stepwise import StepwiseResults
from formda.discriminants.solver.settings import Covariance, Rotation, Rule, Shrinkage
from formda.numerics.arrays import Array
from formda.options import SharedOptions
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
    covariance: Covariance = "pooled",
    shrinkage: Shrinkage = None,
    n_functions: int | None = None,
    rule: Rule = "bayes",
    robust: bool = False,
    rotate: Rotation = None,
    **shared: Unpack[SharedOptions],
) -> DiscriminantResults:
    """Discriminant analysis, with canonical functions and tests."""

def cart(
    formula: str,
    data: Any,
    *,
    cp: float | Literal["cv"] = "cv",
    min_split: int = 20,
    min_leaf: int = 7,
    max_depth: int = 30,
    task: Literal["classification", "regression"] = "classification",
    **shared: Unpack[SharedOptions],
) -> ClassificationTreeResults:
    """Grow a classification or regression tree, and prune it by cost-complexity."""

def ensemble(
    formula: str,
    data: Any,
    *,
    methods: Sequence[Any] | Mapping[str, Any] | None = None,
    combine: Literal["average", "stack"] = "average",
    **shared: Unpack[SharedOptions],
) -> EnsembleResults:
    """An ensemble: the weighted mean of several classifiers' posteriors."""

def hierarchical(
    formula: str | None = None,
    data: Any = None,
    *,
    k: int | Iterable[int] | None = None,
    linkage: Linkage = "ward",
    metric: str | Callable[[Array, Array], float] = "auto",
    standardize: bool = True,
    sample_size: int | None = None,
    dissimilarities: Any = None,
    similarities: Any = None,
    **shared: Unpack[SharedOptions],
) -> HierarchicalResults:
    """Hierarchical clustering: merge the two nearest clusters until one is left, then cut."""

def kernel(
    formula: str,
    data: Any,
    *,
    kernel: Literal["rbf", "laplacian", "poly", "linear"] = "rbf",
    width: float | Literal["cv"] = "cv",
    penalty: float | Literal["cv"] = "cv",
    degree: int = 2,
    n_landmarks: int = 500,
    standardize: bool = True,
    **shared: Unpack[SharedOptions],
) -> KernelResults:
    """Kernel Fisher discriminant analysis, for groups with curved boundaries."""

def kmeans(
    formula: str,
    data: Any,
    *,
    k: int | Iterable[int] | None = None,
    init: Literal["k-means++", "ward"] = "k-means++",
    n_init: int | None = None,
    standardize: bool = True,
    **shared: Unpack[SharedOptions],
) -> KMeansResults:
    """k-means: the clusters with the least sum of squares about their means."""

def kmedoids(
    formula: str | None = None,
    data: Any = None,
    *,
    k: int | Iterable[int] | None = None,
    metric: str | Callable[[Array, Array], float] = "auto",
    n_init: int = 10,
    standardize: bool = True,
    sample_size: int | None = 10000,
    dissimilarities: Any = None,
    similarities: Any = None,
    **shared: Unpack[SharedOptions],
) -> KMedoidsResults:
    """k-medoids: clusters around real cases, by any dissimilarity."""

def knn(
    formula: str,
    data: Any,
    *,
    k: int | Literal["cv"] = "cv",
    metric: str | Callable[[Array, Array], float] = "auto",
    smoothing: float | Literal["auto"] = "auto",
    standardize: bool = True,
    **shared: Unpack[SharedOptions],
) -> NeighborsResults:
    """Nearest neighbours: the k training cases most like a row vote on its group."""

def lda(
    formula: str,
    data: Any,
    *,
    covariance: Covariance = "pooled",
    shrinkage: Shrinkage = None,
    n_functions: int | None = None,
    rule: Rule = "bayes",
    robust: bool = False,
    rotate: Rotation = None,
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
    penalty: float | Literal["cv", "firth"] | None = None,
    **shared: Unpack[SharedOptions],
) -> LogisticResults:
    """Logistic regression: binary, grouped binomial or multinomial."""

def mds(
    formula: str | None = None,
    data: Any = None,
    *,
    n_dims: int = 2,
    scaling: Literal["classical", "ratio", "interval", "ordinal"] = "classical",
    individual: bool = False,
    metric: str | Callable[[Array, Array], float] = "auto",
    ties: Literal["primary", "secondary"] = "primary",
    n_init: int = 1,
    max_iter: int = 1000,
    tol: float = 1e-06,
    standardize: bool = True,
    sample_size: int | None = None,
    dissimilarities: Any = None,
    similarities: Any = None,
    **shared: Unpack[SharedOptions],
) -> MDSResults:
    """Multidimensional scaling: a map whose distances follow the dissimilarities."""

def mlp(
    formula: str,
    data: Any,
    *,
    hidden: int | Sequence[int] | Literal["auto"] = "auto",
    decay: float | Literal["auto"] = "auto",
    standardize: bool = True,
    **shared: Unpack[SharedOptions],
) -> NetworkResults:
    """A multilayer perceptron: a neural network with tanh units and weight decay."""

def pca_lda(
    formula: str,
    data: Any,
    *,
    n_components: int | Sequence[int] | Literal["cv"] = "cv",
    standardize: bool = True,
    **shared: Unpack[SharedOptions],
) -> PCAResults:
    """Linear discriminant analysis of the first principal components, also called DAPC."""

def plsda(
    formula: str,
    data: Any,
    *,
    n_components: int | Sequence[int] | Literal["cv"] = "cv",
    standardize: bool = True,
    **shared: Unpack[SharedOptions],
) -> PLSResults:
    """Partial least squares discriminant analysis, for many correlated predictors."""

def qda(
    formula: str,
    data: Any,
    *,
    covariance: Covariance = "separate",
    shrinkage: Shrinkage = None,
    n_functions: int | None = None,
    rule: Rule = "bayes",
    robust: bool = False,
    rotate: Rotation = None,
    **shared: Unpack[SharedOptions],
) -> DiscriminantResults:
    """Quadratic discriminant analysis, in which each group has its own covariance matrix."""

def rda(
    formula: str,
    data: Any,
    *,
    pooling: float | Literal["cv"] = "cv",
    shrinkage: float | Literal["cv"] = "cv",
    **shared: Unpack[SharedOptions],
) -> DiscriminantResults:
    """Regularized discriminant analysis, between the linear and the quadratic."""

def sparse(
    formula: str,
    data: Any,
    *,
    n_selected: int | Literal["cv"] = "cv",
    shrinkage: float | Literal["auto"] = "auto",
    **shared: Unpack[SharedOptions],
) -> SparseResults:
    """Sparse discriminant analysis: shrunk LDA on the best few of many predictors."""

def stepwise(
    formula: str,
    data: Any,
    *,
    criterion: Literal["wilks", "mahalanobis", "rao", "min_f", "residual"] = "wilks",
    direction: Literal["both", "forward", "backward"] = "both",
    f_enter: float = 3.84,
    f_remove: float = 2.71,
    p_enter: float | None = None,
    p_remove: float | None = None,
    keep: Sequence[str | Sequence[str]] = (),
    tolerance: float = 0.001,
    max_steps: int | None = None,
    covariance: Covariance = "pooled",
    n_functions: int | None = None,
    rule: Rule = "bayes",
    rotate: Rotation = None,
    **shared: Unpack[SharedOptions],
) -> StepwiseResults:
    """Stepwise discriminant analysis: select terms, then analyse them."""
