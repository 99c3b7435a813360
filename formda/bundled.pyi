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
    covariance: Covariance | Candidates = "pooled",
    shrinkage: Shrinkage | Candidates = None,
    n_functions: int | Candidates | None = None,
    rule: Rule | Candidates = "bayes",
    robust: bool | Candidates = False,
    rotate: Rotation | Candidates = None,
    **shared: Unpack[SharedOptions],
) -> DiscriminantResults:
    """Discriminant analysis, with canonical functions and tests."""

def cart(
    formula: str,
    data: Any,
    *,
    cp: float | Literal["cv"] | Candidates = "cv",
    min_split: int | Candidates = 20,
    min_leaf: int | Candidates = 7,
    max_depth: int | Candidates = 30,
    task: Literal["classification", "regression"] | Candidates = "classification",
    **shared: Unpack[SharedOptions],
) -> ClassificationTreeResults:
    """Grow a classification or regression tree, and prune it by cost-complexity."""

def ensemble(
    formula: str,
    data: Any,
    *,
    methods: Sequence[Any] | Mapping[str, Any] | Candidates | None = None,
    combine: Literal["average", "stack"] | Candidates = "average",
    **shared: Unpack[SharedOptions],
) -> EnsembleResults:
    """An ensemble: the weighted mean of several classifiers' posteriors."""

def hierarchical(
    formula: str | None = None,
    data: Any = None,
    *,
    k: int | Iterable[int] | Candidates | None = None,
    linkage: Linkage | Candidates = "ward",
    metric: str | Callable[[Array, Array], float] | Candidates = "auto",
    standardize: bool | Candidates = True,
    sample_size: int | Candidates | None = None,
    dissimilarities: Any = None,
    similarities: Any = None,
    **shared: Unpack[SharedOptions],
) -> HierarchicalResults:
    """Hierarchical clustering: merge the two nearest clusters until one is left, then cut."""

def kernel(
    formula: str,
    data: Any,
    *,
    kernel: Literal["rbf", "laplacian", "poly", "linear"] | Candidates = "rbf",
    width: float | Literal["cv"] | Candidates = "cv",
    penalty: float | Literal["cv"] | Candidates = "cv",
    degree: int | Candidates = 2,
    n_landmarks: int | Candidates = 500,
    standardize: bool | Candidates = True,
    **shared: Unpack[SharedOptions],
) -> KernelResults:
    """Kernel Fisher discriminant analysis, for groups with curved boundaries."""

def kmeans(
    formula: str,
    data: Any,
    *,
    k: int | Iterable[int] | Candidates | None = None,
    init: Literal["k-means++", "ward"] | Candidates = "k-means++",
    n_init: int | Candidates | None = None,
    standardize: bool | Candidates = True,
    **shared: Unpack[SharedOptions],
) -> KMeansResults:
    """k-means: the clusters with the least sum of squares about their means."""

def kmedoids(
    formula: str | None = None,
    data: Any = None,
    *,
    k: int | Iterable[int] | Candidates | None = None,
    metric: str | Callable[[Array, Array], float] | Candidates = "auto",
    n_init: int | Candidates = 10,
    standardize: bool | Candidates = True,
    sample_size: int | Candidates | None = 10000,
    dissimilarities: Any = None,
    similarities: Any = None,
    **shared: Unpack[SharedOptions],
) -> KMedoidsResults:
    """k-medoids: clusters around real cases, by any dissimilarity."""

def knn(
    formula: str,
    data: Any,
    *,
    k: int | Literal["cv"] | Candidates = "cv",
    metric: str | Callable[[Array, Array], float] | Candidates = "auto",
    smoothing: float | Literal["auto"] | Candidates = "auto",
    standardize: bool | Candidates = True,
    **shared: Unpack[SharedOptions],
) -> NeighborsResults:
    """Nearest neighbours: the k training cases most like a row vote on its group."""

def lda(
    formula: str,
    data: Any,
    *,
    covariance: Covariance | Candidates = "pooled",
    shrinkage: Shrinkage | Candidates = None,
    n_functions: int | Candidates | None = None,
    rule: Rule | Candidates = "bayes",
    robust: bool | Candidates = False,
    rotate: Rotation | Candidates = None,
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
    penalty: float | Literal["cv", "firth"] | Candidates | None = None,
    **shared: Unpack[SharedOptions],
) -> LogisticResults:
    """Logistic regression: binary, grouped binomial or multinomial."""

def mds(
    formula: str | None = None,
    data: Any = None,
    *,
    n_dims: int | Candidates = 2,
    scaling: Literal["classical", "ratio", "interval", "ordinal"] | Candidates = "classical",
    individual: bool | Candidates = False,
    metric: str | Callable[[Array, Array], float] | Candidates = "auto",
    ties: Literal["primary", "secondary"] | Candidates = "primary",
    n_init: int | Candidates = 1,
    max_iter: int | Candidates = 1000,
    tol: float | Candidates = 1e-06,
    standardize: bool | Candidates = True,
    sample_size: int | Candidates | None = None,
    dissimilarities: Any = None,
    similarities: Any = None,
    **shared: Unpack[SharedOptions],
) -> MDSResults:
    """Multidimensional scaling: a map whose distances follow the dissimilarities."""

def mlp(
    formula: str,
    data: Any,
    *,
    hidden: int | Sequence[int] | Literal["auto"] | Candidates = "auto",
    decay: float | Literal["auto"] | Candidates = "auto",
    standardize: bool | Candidates = True,
    **shared: Unpack[SharedOptions],
) -> NetworkResults:
    """A multilayer perceptron: a neural network with tanh units and weight decay."""

def pca_lda(
    formula: str,
    data: Any,
    *,
    n_components: int | Sequence[int] | Literal["cv"] | Candidates = "cv",
    standardize: bool | Candidates = True,
    **shared: Unpack[SharedOptions],
) -> PCAResults:
    """Linear discriminant analysis of the first principal components, also called DAPC."""

def plsda(
    formula: str,
    data: Any,
    *,
    n_components: int | Sequence[int] | Literal["cv"] | Candidates = "cv",
    standardize: bool | Candidates = True,
    **shared: Unpack[SharedOptions],
) -> PLSResults:
    """Partial least squares discriminant analysis, for many correlated predictors."""

def qda(
    formula: str,
    data: Any,
    *,
    covariance: Covariance | Candidates = "separate",
    shrinkage: Shrinkage | Candidates = None,
    n_functions: int | Candidates | None = None,
    rule: Rule | Candidates = "bayes",
    robust: bool | Candidates = False,
    rotate: Rotation | Candidates = None,
    **shared: Unpack[SharedOptions],
) -> DiscriminantResults:
    """Quadratic discriminant analysis, in which each group has its own covariance matrix."""

def rda(
    formula: str,
    data: Any,
    *,
    pooling: float | Literal["cv"] | Candidates = "cv",
    shrinkage: float | Literal["cv"] | Candidates = "cv",
    **shared: Unpack[SharedOptions],
) -> DiscriminantResults:
    """Regularized discriminant analysis, between the linear and the quadratic."""

def sparse(
    formula: str,
    data: Any,
    *,
    n_selected: int | Literal["cv"] | Candidates = "cv",
    shrinkage: float | Literal["auto"] | Candidates = "auto",
    **shared: Unpack[SharedOptions],
) -> SparseResults:
    """Sparse discriminant analysis: shrunk LDA on the best few of many predictors."""

def stepwise(
    formula: str,
    data: Any,
    *,
    criterion: Literal["wilks", "mahalanobis", "rao", "min_f", "residual"] | Candidates = "wilks",
    direction: Literal["both", "forward", "backward"] | Candidates = "both",
    f_enter: float | Candidates = 3.84,
    f_remove: float | Candidates = 2.71,
    p_enter: float | Candidates | None = None,
    p_remove: float | Candidates | None = None,
    keep: Sequence[str | Sequence[str]] | Candidates = (),
    tolerance: float | Candidates = 0.001,
    max_steps: int | Candidates | None = None,
    covariance: Covariance | Candidates = "pooled",
    n_functions: int | Candidates | None = None,
    rule: Rule | Candidates = "bayes",
    rotate: Rotation | Candidates = None,
    **shared: Unpack[SharedOptions],
) -> StepwiseResults:
    """Stepwise discriminant analysis: select terms, then analyse them."""
