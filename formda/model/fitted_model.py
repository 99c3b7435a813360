"""All that a fit has learned, and prediction from it a block of rows at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.checks import check_choice, check_number
from formda.design.blueprint import Blueprint
from formda.design.case_counts import CaseCounts
from formda.design.frames import LARGEST, as_pandas
from formda.design.labels import labels_of
from formda.design.matrix import Design
from formda.design.ranges import Ranges
from formda.design.response import Response
from formda.errors import AbsentError, FormdaError
from formda.model.choice import Search
from formda.model.decision_rule import DecisionRule, least_cost
from formda.model.method import Spec
from formda.numerics.arrays import Array, blocks
from formda.numerics.threads import in_threads

NO_GROUPS = "This needs groups: fit with a left side, as in 'group ~ a + b'."


@dataclass(frozen=True, eq=False)
class FittedModel:
    """What `train` gives: plain data that predicts. It holds no rows unless `parameters` does.

    Attributes
    ----------
    spec : Spec
    blueprint : Blueprint
    rule : DecisionRule or None
        The priors and costs, if there are groups.
    parameters : object
        What the method's ``fit`` returned.
    counts : array
        The weighted training cases in each group, or in all.
    case_counts : object
        Of the training data: `sampling`, whether its weights are sampling weights; `n_subjects`, or
        0 without them; and `n_incomplete`, the rows that were used though they have gaps.
    notes : tuple of str

    Examples
    --------
    >>> import formda
    >>> iris = formda.datasets.load("iris")
    >>> formda.qda("species ~ .", iris).fitted_model.predict(iris[::50]).tolist()
    ['setosa', 'versicolor', 'virginica']
    """

    spec: Spec
    blueprint: Blueprint
    rule: DecisionRule | None
    parameters: Any
    counts: Array
    case_counts: CaseCounts
    seed: int
    notes: tuple[str, ...]
    # What stands in for the rows, once they are gone.
    means: Array | None = None  # of the columns, to recognize the training rows and to center on
    ranges: Ranges = field(default_factory=dict)
    performance: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by procedure
    search: Search | None = None  # if the spec leaves options open

    @property
    def tuned(self) -> Mapping[str, Any]:
        """The value that was chosen for each open option."""
        return {} if self.search is None else self.search.best

    @cached_property
    def settled(self) -> Spec:
        """The spec with the values that were chosen. A validation must refit `spec` itself."""
        return self.spec.changing(**self.tuned) if self.tuned else self.spec

    @property
    def choices(self) -> dict[str, Any]:
        """The values chosen for open options: its own, and those of any methods that it wraps."""
        return {**self.tuned, **getattr(self.parameters, "choices", {})}

    @property
    def used(self) -> Array | slice:
        """Which of the blueprint's columns the parameters read."""
        used = getattr(self.parameters, "used", None)
        return slice(None) if used is None else np.asarray(used, dtype=int)

    @cached_property
    def encoder(self) -> Blueprint:
        """The blueprint of only those columns that the parameters read."""
        return self.blueprint if isinstance(self.used, slice) else self.blueprint.select(self.used)

    @cached_property
    def labels(self) -> dict[str, str]:
        """What to print for each column of the data, term and predictor, if any has a label."""
        return labels_of(self.blueprint, self.encoder.columns)

    def label(self, name: str) -> str:
        """What to print for one of them."""
        return self.labels.get(name, name)

    @property
    def response(self) -> Response:
        """The groups, if there are any."""
        if self.blueprint.response is None:
            raise AbsentError(NO_GROUPS)
        return self.blueprint.response

    @property
    def decision_rule(self) -> DecisionRule:
        """The priors and costs, if there are groups."""
        if self.rule is None:
            raise AbsentError(NO_GROUPS)
        return self.rule

    @property
    def sizes(self) -> Array:
        """The cases in each group as a report counts them: rows, under sampling weights."""
        return self.case_counts.sizes(self.counts, self.response.groups if self.rule else None)

    def design(self, data: Any, also: Iterable[str] = ()) -> Design:
        """Evaluate the model's variables on every row of a table; a `Design` is left as it is."""
        if isinstance(data, Design):
            return data
        return self.encoder.design(self.encoder.frame(as_pandas(data), also))

    def predict(self, data: Any, min_posterior: float | None = None) -> pd.Series[Any]:
        """The group of each row of a table; missing for a row that is incomplete or undecided."""
        design = self.design(data)
        if min_posterior is None:
            return self.response.labels(self.assign(design), design.index)
        least = check_number("min_posterior", min_posterior, 0, 1)
        proba, codes = self.classify(design)
        sure = proba[np.arange(len(codes)), codes] >= least
        return self.response.labels(np.where(sure, codes, -1), design.index)

    def predict_proba(self, data: Any) -> pd.DataFrame:
        """The posterior probability of each group for each row of a table."""
        groups, design = self.response.groups.copy(), self.design(data)
        return pd.DataFrame(self.posteriors(design), design.index, groups, copy=False)

    def posteriors(self, design: Design) -> Array:
        """The posteriors as an array, under the priors; NaN in a row with a missing value."""
        predict = self.parameters.predict_proba
        return self.evaluate(lambda x: self._under_priors(predict(x)), design, len(self.counts))

    def predict_numbers(self, design: Design) -> Array:
        """A regression's value for each row; NaN where a value is missing."""
        return self.evaluate(self.parameters.predict, design, 1)[:, 0]

    def assign(self, design: Design) -> Array:
        """The position of each row's group, or −1 where a value is missing."""
        if self._decide is None:
            return least_cost(self.posteriors(design), self.decision_rule.costs)
        return self._among_all(self.evaluate(self._decide, design, 1)[:, 0])

    def classify(self, design: Design) -> tuple[Array, Array]:
        """What `posteriors` and `assign` give, from one pass."""
        if self._decide is None:
            proba = self.posteriors(design)
            return proba, least_cost(proba, self.decision_rule.costs)
        both = self.evaluate(self._classify, design, len(self.counts) + 1)
        return both[:, :-1], self._among_all(both[:, -1])

    def evaluate(self, function: Callable[[Any], Array], design: Design, width: int) -> Array:
        """Apply a function of the model's `x` that gives `width` numbers for each row.

        Rows that lack too much for this fit are kept from the function, and get NaN.
        """
        result = np.empty((width, len(design))).T  # each column is contiguous

        def fill(block: slice) -> None:
            x, complete = self._read(design.take(block))
            if complete is None:
                result[block] = function(x).reshape(len(x), width)
                return
            result[block] = np.nan
            if complete.any():
                result[block][complete] = function(x).reshape(len(x), width)

        in_threads(fill, list(blocks(len(design), max(width, len(self.encoder.columns)))))
        return result

    def without_data(self) -> FittedModel:
        """Without any rows that the parameters hold; a model that needs them refuses."""
        drop = getattr(self.parameters, "without_data", None)
        return self if drop is None else replace(self, parameters=drop())

    def for_own_rows(self) -> FittedModel:
        """A copy that takes unseen levels for missing: a dropped training row may have one."""
        return replace(self, blueprint=replace(self.blueprint, unseen_as_missing=True))

    def with_missing(self, missing: str | None) -> FittedModel:
        """A copy that keeps or drops incomplete new rows, whatever was done in the fit."""
        if missing is None:
            return self
        able = self.blueprint.keeps_gaps or getattr(self.parameters, "marginalizes", False)
        if check_choice("missing", missing, ("drop", "keep")) == "keep" and not able:
            raise FormdaError(
                f"To classify incomplete rows, {self.spec.method.name} must be fitted with "
                "missing='keep'."
            )
        dropping = getattr(self.parameters, "dropping", None) if missing == "drop" else None
        parameters = self.parameters if dropping is None else dropping()
        return replace(self, blueprint=self.blueprint.with_missing(missing), parameters=parameters)

    @property
    def _decide(self) -> Callable[[Array], Array] | None:
        return getattr(self.parameters, "decide", None)

    @property
    def _skips_gaps(self) -> bool:
        return getattr(self.parameters, "skips_gaps", False)

    def _classify(self, x: Any) -> Array:
        model = self.parameters
        if hasattr(model, "classify"):
            proba, codes = model.classify(x)
        else:
            proba, codes = model.predict_proba(x), model.decide(x)
        return np.column_stack([self._under_priors(proba), codes])

    def _among_all(self, decided: Array) -> Array:
        """The model's own choices as positions among all groups, of which a fold may lack some."""
        codes = np.where(np.isnan(decided), -1, decided).astype(np.int16)
        return codes if self.counts.all() else np.append(np.flatnonzero(self.counts), -1)[codes]

    def _under_priors(self, proba: Array) -> Array:
        """The model's probabilities for all the groups, moved from the shares to the priors."""
        proba = np.asarray(proba, dtype=float)
        # The first row is enough to catch a plugin that gives scores, logarithms or nothing.
        total = proba[0].sum() if proba.ndim == 2 else 0
        if not (abs(total - 1) < 1e-5 or (np.isnan(total) and (self._decide or self._skips_gaps))):
            raise FormdaError(f"{self.spec.method.name} gave probabilities that do not sum to 1.")
        if not self.counts.all():
            known, proba = proba, np.zeros((len(proba), len(self.counts)))
            proba[:, self.counts > 0] = known
        if self.spec.method.priors:
            return proba
        weights = self.decision_rule.class_weights(self.counts)
        if (weights == 1).all():
            return proba
        if not weights.all():  # avoids 0/0 where all of a row's probability has a prior of 0
            proba = np.maximum(proba, 1e-300 * (self.counts > 0))
        proba = proba * weights
        return np.asarray(proba / proba.sum(axis=1, keepdims=True))

    def _read(self, design: Design) -> tuple[Any, Array | None]:
        """The model's input for the rows that it can take, and which those are unless all are."""
        with np.errstate(invalid="ignore", over="ignore"):
            x = self.encoder.read(design)
            finite = abs(x.sum()) < LARGEST
        complete = None
        if not finite and np.nanmax(abs(x), initial=0) > LARGEST:
            for name in design.frame.series:
                design.frame.gaps(name)  # refuses infinities by column and row
        if self.blueprint.keeps_gaps or (self._skips_gaps and not finite):
            complete = ~self.blueprint.blank(design)
        elif not finite:
            complete = np.asarray(np.isfinite(x).all(axis=0))
        if complete is not None:
            x, design = x[:, complete], design.take(np.flatnonzero(complete))
        return design if self.spec.method.encoding == "design" else x.T, complete
