"""The results of a benchmark."""

from __future__ import annotations

import pandas as pd

from formda.benchmarking import reporting
from formda.benchmarking.paragraphs import sections
from formda.benchmarking.study import Study
from formda.checks import check_choice, check_flag
from formda.errors import warn
from formda.plots import Axes, Figure
from formda.report.summary import Manuscript, Summary, description, shows_summary
from formda.report.wording import in_words


@shows_summary
class Benchmark:
    """Classifiers over several data sets; made by `formda.benchmark`.

    Examples
    --------
    >>> import formda
    >>> homes = formda.datasets.load("homes")
    >>> sets = {"all": ("group ~ .", homes), "two": ("group ~ price + lot", homes)}
    >>> formda.benchmark(sets, ["lda", "qda"]).ranks.to_dict()
    {'qda': 1.0, 'lda': 2.0}
    """

    def __init__(self, study: Study) -> None:
        self._study = study

    @property
    def criterion(self) -> str:
        """The measure that ranks, and that is tested."""
        return self._study.criterion

    @property
    def table(self) -> pd.DataFrame:
        """The criterion of each method (columns) on each data set (rows); NaN where it failed."""
        return self._study.table.copy()

    @property
    def status(self) -> pd.DataFrame:
        """For each cell of `table`, "ok" or why the method failed there."""
        return self._study.status.copy()

    @property
    def monte_carlo_errors(self) -> pd.DataFrame:
        """For each cell of `table` that is a mean over draws, its standard error."""
        return self._study.errors.copy()

    @property
    def draws(self) -> pd.DataFrame:
        """The criterion in each draw of each data set. A table that was given is one draw."""
        return self._study.draws

    @property
    def seconds(self) -> pd.DataFrame:
        """For each cell of `table`, the time of the validation on one thread; of one draw."""
        return self._study.seconds.copy()

    @property
    def ranks(self) -> pd.Series[float]:
        """Each method's mean rank, 1 the best, in that order.

        Where a method failed, it is last. One with no figure on any data set is left out.
        """
        return self._study.ranks.copy()

    @property
    def notes(self) -> list[str]:
        """Each failure, and what the data and the fits had to say."""
        return list(self._study.notes)

    def friedman(self) -> pd.Series[float]:
        """Friedman's test that all methods have the same mean rank.

        `statistic` is Iman and Davenport's F, on `df1` and `df2`, and `f_pvalue` is its tail.
        `pvalue` is the same, unless the data sets are too few for it to hold its level; it then
        comes from 20,000 permutations. `chi2` and `chi2_pvalue` are those of R's friedman.test.
        """
        return pd.Series(self._study.friedman._asdict(), dtype=float)

    def tests(self) -> pd.DataFrame:
        """Wilcoxon's signed-rank test of each pair, or of the control against each other method.

        It gives the mean `difference`, the first method's `wins`, `ties` and `losses`, the sum of
        the ranks of its wins as `statistic`, `pvalue`, and Holm's `pvalue_adjusted`.
        """
        table = self._study.tests.copy()
        warn(filter(None, [self._study.too_few]))
        return table

    def summary(self, full: bool = False) -> Summary:
        """The data sets, the figures, the ranks and their tests; with `full`, every time too."""
        return reporting.summary(self._study, check_flag("full", full))

    def report(self) -> Summary:
        """A paper's Method and Results sections, with the tables and figures that they cite."""
        return Manuscript.of(reporting.TITLE, *sections(self._study))

    def describe(self) -> str:
        """The words of `report`, as a Methods paragraph and a Results paragraph in APA style."""
        return str(description(*sections(self._study)))

    def plot(self, kind: str | None = None, ax: Axes | None = None) -> Figure:
        """Draw ``"scores"`` (the default), or ``"cd"``, the critical-difference diagram."""
        from formda.benchmarking.figures import PLOTS

        return PLOTS[check_choice("kind", kind or "scores", PLOTS)](self._study, ax)

    def __repr__(self) -> str:
        n, k = self._study.table.shape
        return f"<Benchmark of {in_words(k, 'method')} on {in_words(n, 'data set')}; see summary()>"
