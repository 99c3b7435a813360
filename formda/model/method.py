"""A method: what it is and what it needs from the core; and a method with its options."""

from __future__ import annotations

import inspect
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal, get_args

from formda.checks import check_choice, check_flag, check_names
from formda.errors import FormdaError
from formda.model.choice import Search
from formda.numerics.arrays import Array

Kind = Literal["classifier", "regressor", "clusterer", "embedding"]

MAX_CANDIDATES = 1000


@dataclass(frozen=True, eq=False)
class Method:
    """A method that formda can fit from a formula, validate and compare.

    Parameters
    ----------
    name : str
        A Python identifier; the method becomes ``formda.<name>``.
    fit : callable
        ``fit(sample, *, option=default, ...)`` gives the fitted model. Its keyword-only parameters
        are the method's options, and its docstring is the method's help. By kind, the model is a
        `Classifier`, `Regressor`, `Clusterer` or `Embedding`.
    title : str
        For summaries, such as ``"Logistic regression"``.
    kind : {"classifier", "regressor", "clusterer", "embedding"}
    encoding : {"contrasts", "indicators", "codes", "design"}
        A factor becomes columns against a reference level, a column for every level, or one column
        of level positions. With ``"design"`` the model predicts from a `Design`, as a method that
        wraps others must.
    scaled : bool
        The result depends on units, so the method has the option ``standardize=True``.
    full_rank : bool
        Columns that depend on others are dropped and named. Constant ones always are, except
        where ``dissimilarities`` or an option ``metric`` may depend on them.
    screens : bool
        ``fit`` tests the columns' rank itself, and refuses any that gives the groups away. It must
        be quick, since it is tried again to find a formula that works.
    weights : bool
        ``fit`` honours ``sample.weights``. If not, weights are refused.
    priors : bool
        ``fit`` honours the priors itself. If not, the core reweights its posteriors.
    gaps : bool or callable
        Under ``missing="keep"``, ``fit`` and its model take NaN for a missing value. If not, the
        core imputes. A function of the options and the sample may decide.
    dissimilarities : bool
        The method also takes ``dissimilarities=`` in place of a formula and data. Its cost
        grows with n², so it has the option ``sample_size``: with more cases than that, it is fitted
        on a seeded sample and the rest are placed as new rows.
    sample_size : int, optional
        That option's default.
    chunks : callable, optional
        Says that ``fit`` can do without rows, and so takes data in chunks: its sample then has
        ``moments``, ``counts``, columns, groups, priors and costs, but no rows. The function checks
        the options before the data is read.
    results : type, optional
        A subclass of the kind's results, with the method's own members, tables and plots.
    variant : callable, optional
        Given the options, returns the method to use in place of this one, or None.
    leave_one_out : callable, optional
        A shortcut that equals refitting. Given a `FittedModel` and its `Sample`, it returns each
        case's posteriors and group under the fit without it, and the positions of any cases that
        must be refitted after all; or None, if it does not apply to this fit.
    permutations : callable, optional
        A shortcut for ``permutation_test``, given the same. It returns None, or a function for each
        statistic by name. From a batch of shuffled groups (shuffles, cases), their priors and the
        observed evidence, that gives each shuffle's evidence, or NaN where it must be refitted. A
        bound will do if it is below the observed.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> def fit(sample, *, smoothing=1e-9):
    ...     return GaussianNB(var_smoothing=smoothing).fit(sample.x, sample.y, sample.weights)
    >>> Method("bayes", fit, title="Naive Bayes", scaled=True, weights=True).defaults
    {'smoothing': 1e-09, 'standardize': True}
    """

    name: str
    fit: Callable[..., Any]
    _: KW_ONLY
    title: str = ""
    kind: Kind = "classifier"
    encoding: Literal["contrasts", "indicators", "codes", "design"] = "contrasts"
    scaled: bool = False
    full_rank: bool = False
    screens: bool = False
    weights: bool = False
    priors: bool = False
    gaps: bool | Callable[[Mapping[str, Any], Any], bool] = False
    dissimilarities: bool = False
    sample_size: int | None = None
    chunks: Callable[[Mapping[str, Any]], object] | None = None
    results: type[Any] | None = None
    variant: Callable[[Mapping[str, Any]], Method | None] | None = None
    leave_one_out: Callable[[Any, Any], tuple[Array, Array, Array] | None] | None = None
    permutations: Callable[[Any, Any], Mapping[str, Callable[..., Array]] | None] | None = None

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, get_args(Kind))
        check_choice("encoding", self.encoding, ("contrasts", "indicators", "codes", "design"))
        if not callable(self.fit):
            raise FormdaError(f"The fit of method {self.name!r} must be a function.")
        if required := [name for name, v in self.defaults.items() if v is inspect.Parameter.empty]:
            raise FormdaError(f"The option {required[0]} of method {self.name!r} needs a default.")

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """The method's own options, with their defaults."""
        parameters = inspect.signature(self.fit).parameters.values()
        own = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
        own |= {"standardize": True} if self.scaled else {}
        return own | {"sample_size": self.sample_size} if self.dissimilarities else own

    @property
    def unsupervised(self) -> bool:
        """Whether the method is fitted without the labels."""
        return self.kind in {"clusterer", "embedding"}


@dataclass(frozen=True)
class OpenOption(ABC):
    """Stands for an option's value until `train` has it chosen, from the training cases alone."""

    values: tuple[Any, ...]

    @staticmethod
    @abstractmethod
    def search(spec: Spec, sample: Any) -> Search:
        """Choose all the spec's open options together. It takes the tuner, a layer above."""


@dataclass(frozen=True, eq=False)
class Spec:
    """A method with its options, checked and ready to `train`.

    Attributes
    ----------
    method : Method
        The variant that the options ask for.
    options : mapping
        All of the method's own, defaults included.

    Examples
    --------
    >>> from formda.plugin import find_method
    >>> spec = Spec.of(find_method("cart"), task="regression")
    >>> spec.method.kind, str(spec)
    ('regressor', 'cart(task=regression)')
    """

    method: Method
    options: Mapping[str, Any]

    @staticmethod
    def of(method: Method, /, **options: Any) -> Spec:
        """Check the names of the options, and find the variant."""
        check_names(options, method.defaults, method.name)
        settings = [options | open_ones for open_ones in _grid(options)] or [options]
        variants = {(method.variant and method.variant(s)) or method for s in settings}
        if len(variants) == 1:
            (method,) = variants
        elif len({(m.kind, m.priors, m.results) for m in (method, *variants)}) > 1:
            raise FormdaError(f"These candidates make {method.name} different kinds of method.")
        return Spec(method, {**method.defaults, **options})

    @cached_property
    def grid(self) -> list[dict[str, Any]]:
        """Every combination of the values of the options that are open; empty if none is."""
        return _grid(self.options)

    def changing(self, /, **options: Any) -> Spec:
        """The same method with some other options."""
        return Spec.of(self.method, **{**self.options, **options})

    @property
    def standardize(self) -> bool:
        """Whether the core is to standardize the columns."""
        return self.method.scaled and check_flag("standardize", self.options["standardize"])

    @property
    def arguments(self) -> dict[str, Any]:
        """The options that go to the method's ``fit``: all but those that the core serves."""
        served = {"standardize": self.method.scaled, "sample_size": self.method.dissimilarities}
        return {name: value for name, value in self.options.items() if not served.get(name)}

    def __str__(self) -> str:
        changed = [
            f"{name}={getattr(value, '__name__', value)}"
            for name, value in self.options.items()
            if repr(value) != repr(self.method.defaults[name])
        ]
        return f"{self.method.name}({', '.join(changed)})" if changed else self.method.name


def _grid(options: Mapping[str, Any]) -> list[dict[str, Any]]:
    values = {name: v.values for name, v in options.items() if isinstance(v, OpenOption)}
    if (size := math.prod(map(len, values.values()))) > MAX_CANDIDATES:
        raise FormdaError(
            f"Tuning {' by '.join(values)} makes {size:,} candidates; the limit is "
            f"{MAX_CANDIDATES:,}."
        )
    return [dict(zip(values, v, strict=True)) for v in itertools.product(*values.values()) if v]


def setting_text(value: Any) -> str:
    """An option's value in print."""
    return f"{value:.6g}" if isinstance(value, float) else str(getattr(value, "__name__", value))


def settings_text(options: Mapping[str, Any]) -> str:
    """Some options in print."""
    return ", ".join(f"{name} = {setting_text(value)}" for name, value in options.items())
