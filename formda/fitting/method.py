"""The description of a method: what it is, and what it needs from the core."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal

from formda.errors import FormdaError
from formda.options import check_choice

Kind = Literal["classifier", "regressor", "clusterer", "embedding"]


@dataclass(frozen=True, eq=False)
class Method:
    """A method that formda can fit from a formula, validate and compare.

    Parameters
    ----------
    name : str
        A Python identifier; the method becomes ``formda.<name>``.
    fit : callable
        ``fit(sample, *, option=default, ...)`` gives the fitted model. Its keyword-only parameters
        are the method's options, and its docstring is the method's help. By kind, the model has

        - classifier: ``predict_proba(x)``, with a column for each of ``sample.groups``, and, if it
          does not leave the choice to the posteriors and costs, ``decide(x)``; where that repeats
          the work, also ``classify(x)``, which gives both;
        - regressor: ``predict(x)``;
        - clusterer (``fit`` takes ``k``, always as one number): ``labels`` from 0, ``assign(x)``,
          and perhaps ``with_k(k)``, if another number of clusters needs no new fit, and ``metric``,
          the `Metric` by which silhouettes are to be measured;
        - embedding: ``points`` and ``transform(x)``.

        Blocks of rows may be predicted on several threads at once. A model that reads only
        some columns lists their positions in ``used`` and is then given
        only those. One that holds rows has ``without_data()``, which drops them or refuses.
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
        Columns that depend on others are dropped and named. Constant ones always are.
    weights : bool
        ``fit`` honours ``sample.weights``. If not, weights are refused.
    priors : bool
        ``fit`` honours the priors itself. If not, the core reweights its posteriors.
    dissimilarities : bool
        The method also takes ``dissimilarities=`` in place of a formula and data. Its cost
        grows with n², so it has the option ``sample_size``: with more cases than that, it is fitted
        on a seeded sample and the rest are placed as new rows.
    sample_size : int, optional
        That option's default.
    chunks : callable, optional
        Says that ``fit`` can do without rows, and so takes data in chunks: it is then given just
        the sample's ``moments``, ``columns``, ``names`` and ``groups``, and its model must have
        ``used``. The function checks the options before the data is read.
    results : type, optional
        A subclass of the kind's results, with the method's own members, tables and plots.
    variant : callable, optional
        Given the options, returns the method to use in place of this one, or None.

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
    weights: bool = False
    priors: bool = False
    dissimilarities: bool = False
    sample_size: int | None = None
    chunks: Callable[[Mapping[str, Any]], object] | None = None
    results: type[Any] | None = None
    variant: Callable[[Mapping[str, Any]], Method | None] | None = None

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, ("classifier", "regressor", "clusterer", "embedding"))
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

    def for_options(self, options: Mapping[str, Any]) -> Method:
        """The method itself, or the variant that the options ask for."""
        return (self.variant and self.variant(options)) or self
