"""The results of a comparison."""

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

import pandas as pd

from formda.api import results_of
from formda.checks import check_choice, check_flag
from formda.comparison import reporting
from formda.comparison.paragraphs import sections
from formda.comparison.ranking import Ranking
from formda.errors import FormdaError, suggestion
from formda.plots import Axes, Figure
from formda.report.summary import Summary, description, shows_summary
from formda.report.wording import ALPHA, in_words
from formda.validation.assessment import Assessment
from formda.validation.case_scores import SIGNS


@shows_summary
class Comparison:
    """Classifiers side by side; made by `formda.compare`.

    Examples
    --------
    >>> import formda
    >>> both = formda.compare("species ~ .", formda.datasets.load("iris"), ["lda", "qda"])
    >>> both.best, both.equivalent
    ('lda', ['qda'])
    """

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking

    @property
    def formula(self) -> str:
        """The formula as it was given."""
        return self._ranking.sample.blueprint.formula.text

    @property
    def criterion(self) -> str:
        """The measure that ranks, and that is tested."""
        return self._ranking.criterion

    @cached_property
    def _results(self) -> dict[str, Any]:
        rows, fits = self._ranking.sample.frame, self._ranking.fits
        held = {k: a for k, a in self.assessments.items() if a.procedure.kind == "hold-out"}
        return {k: results_of(fitted, rows, holdout=held.get(k)) for k, fitted in fits.items()}

    @property
    def fits(self) -> Mapping[str, Any]:
        """Each method's results on all the cases, by label."""
        return MappingProxyType(self._results)

    @property
    def assessments(self) -> Mapping[str, Assessment]:
        """The validation of each method that did not fail, by label."""
        return MappingProxyType(self._ranking.assessments)

    @property
    def notes(self) -> list[str]:
        """What the data and each method's fit on all cases had to say, and each failure."""
        return self._ranking.notes

    @property
    def table(self) -> pd.DataFrame:
        """A row for each method and the baseline, best first; `status` says why one failed."""
        return self._ranking.table.copy()

    @property
    def best(self) -> str:
        """The label of the first row. See `beats_baseline` before calling it a winner."""
        return self._ranking.best

    @property
    def beats_baseline(self) -> bool:
        """Whether the best is better than chance, at 5%, allowing for the number of methods."""
        return self._ranking.chance_pvalue < ALPHA

    @property
    def best_corrected(self) -> float:
        """The best figure, corrected for having been picked from several."""
        return self._ranking.best_corrected

    @property
    def equivalent(self) -> list[str]:
        """The methods not shown to differ from the best, at 5% after Holm's adjustment."""
        return self._ranking.equivalent

    @property
    def folds(self) -> pd.DataFrame:
        """The criterion in each fold (rows) for each method (columns)."""
        scores = pd.DataFrame({k: self._ranking.fold_scores(k) for k in self.assessments})
        index = pd.RangeIndex(1, len(scores) + 1, name="fold")
        return scores.set_axis(index).reindex(columns=list(self._ranking.candidates))

    @property
    def predictions(self) -> pd.DataFrame:
        """Each validated row's predicted group under each method; with repeats, in the first."""
        predicted = {label: a.predicted for label, a in self.assessments.items()}
        return pd.DataFrame({k: v.array for k, v in predicted.items()}, predicted["baseline"].index)

    def interval(self, label: str, criterion: str | None = None) -> tuple[float, float]:
        """A 95% interval for a method's criterion, or for the one named."""
        if label not in self.assessments:
            raise FormdaError(
                f"There is no validated method {label!r}. {suggestion(label, self.assessments)}"
            )
        return self.assessments[label].interval(self._checked(criterion))

    def tests(self, criterion: str | None = None) -> pd.DataFrame:
        """Each pair's difference in the criterion, with its interval, test and Holm's adjustment.

        The test is McNemar's, on cases or subjects, with the variance doubled after
        cross-validation. For the hit rate on a test set it is exact.
        """
        return self._ranking.tests(self._checked(criterion))

    def _checked(self, criterion: str | None) -> str:
        return check_choice("criterion", criterion or self.criterion, SIGNS)

    def summary(self, full: bool = False) -> Summary:
        """The table and the verdict; with `full`, each pair's test and each classification."""
        return reporting.summary(self._ranking, check_flag("full", full))

    def report(self) -> Summary:
        """A paper's Method and Results sections, with the tables and figure that they cite."""
        return reporting.report(self._ranking)

    def describe(self) -> str:
        """The words of `report`, as a Methods paragraph and a Results paragraph in APA style."""
        return str(description(*sections(self._ranking)))

    def plot(self, kind: str | None = None, ax: Axes | None = None) -> Figure:
        """Draw ``"scores"`` (the default), ``"roc"``, ``"confusion"`` or ``"regions"``.

        The last two have a panel for each method, so they take no `ax`.
        """
        from formda.comparison.figures import PLOTS

        return PLOTS[check_choice("kind", kind or "scores", PLOTS)](self._ranking, ax)

    def __repr__(self) -> str:
        methods = in_words(len(self._ranking.candidates) - 1, "method")
        return f"<Comparison of {methods}: {self.formula}; see summary()>"
