"""What a method's ``fit`` must return, by the method's kind.

Each takes `x` with a row for each case, in blocks that several threads may be given at once.
"""

from typing import Protocol

from formda.numerics.arrays import Array


class Classifier(Protocol):
    """A fitted classifier. It may also have these members.

    ``decide(x)``
        Each row's group, if the choice is not left to the posteriors and the costs.
    ``classify(x)``
        The posteriors and the groups together, where that saves work.
    ``decision_scores(x)``
        With ``decide`` and posteriors of NaN: a score for each group, for AUCs and ROC curves.
    ``used``
        The positions of the columns that it reads; it is then given only those.
    ``marginalizes``
        True if it is given rows with NaN when ``predict(missing="keep")`` asks, even after a fit
        to complete rows. Without it, they come only after ``missing="keep"`` in the fit.
    ``skips_gaps``
        True if it is given rows with NaN whatever `missing` says. It answers NaN for those that
        it cannot place.
    ``dropping()``
        With ``skips_gaps``: the model that answers for ``predict(missing="drop")``.
    ``conditions``
        What makes the usual tests of the fit invalid; see `Results.objection`.
    ``without_data()``
        For a model of any kind that holds rows: a copy without them, or a refusal.
    ``discloses``
        A sentence, if the model gives training rows away though it does not hold them as such.
    ``choices``
        For a model that wraps others: what those chose for their open options, by name.
    ``score_functions(origin)``
        The rule as `ScoreFunctions` of ``x - origin``, or None, for ``equation()`` and
        ``save_scorer()``.
    ``leaves(columns)``
        In its place, for a tree of either kind: a `Leaf` for each region.
    """

    def predict_proba(self, x: Array) -> Array:
        """Probabilities, with a column for each of ``sample.groups``."""


class Regressor(Protocol):
    """A fitted regression."""

    def predict(self, x: Array) -> Array:
        """A number for each row."""


class Clusterer(Protocol):
    """A fitted partition. The method's ``fit`` takes ``k``, always as one number.

    It may also have ``with_k(k)``, if another number of clusters needs no new fit, and ``metric``,
    the `Metric` by which silhouettes are to be measured.
    """

    @property
    def labels(self) -> Array:
        """The cluster of each training case, from 0."""

    def assign(self, x: Array) -> Array:
        """The cluster of each row."""


class Embedding(Protocol):
    """A fitted map."""

    @property
    def points(self) -> Array:
        """The place of each training case."""

    def transform(self, x: Array) -> Array:
        """The place of each row."""
