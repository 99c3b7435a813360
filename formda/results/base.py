"""What the results of every method have: the cases, notes, a summary and plots."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import pandas as pd

from formda.design.columns import Column
from formda.design.matrix import Design
from formda.errors import FormdaError
from formda.fitting.method import Method
from formda.fitting.sample import Encoder, Sample
from formda.fitting.study import Fit
from formda.numerics.arrays import Array
from formda.options import check_choice, check_flag
from formda.report.document import Picture
from formda.report.numbers import show
from formda.report.summary import ShowsSummary, Summary
from formda.report.table import Table
from formda.results.cases import cases_table
from formda.validation.assessment import whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Model = TypeVar("Model")
Drawing = Callable[["Axes"], object]


class Results(ShowsSummary, Generic[Model]):
    """The results of a fit. Read-only: each member is computed when asked for.

    A plugin's subclass adds members that read `model`, and extends `_header`, `_tables`,
    `_conventions` and `_plots`.

    Examples
    --------
    >>> import formda
    >>> fit = formda.discriminant("group ~ price + lot", formda.datasets.load("homes"))
    >>> fit.nobs, fit.formula, fit.notes
    (203, 'group ~ price + lot', [])
    """

    def __init__(self, fit: Fit) -> None:
        self._fit, self._study, self._trained = fit, fit.study, fit.trained

    @property
    def model(self) -> Model:
        """What the method's ``fit`` returned."""
        model: Model = self._trained.model
        return model

    @property
    def sample(self) -> Sample:
        """The training cases as the method saw them."""
        return self._study.require_sample()

    @property
    def method(self) -> Method:
        """The description of the method that was fitted."""
        return self._trained.method

    @property
    def is_classifier(self) -> bool:
        """Whether the formula's left side gave groups."""
        return self._study.response is not None

    @property
    def has_rows(self) -> bool:
        """Whether the fit holds its training rows."""
        return self._study.sample is not None

    @property
    def encoder(self) -> Encoder:
        """The columns that the model reads, with their scaling."""
        return self._trained.encoder

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns that the model reads."""
        return self.encoder.columns

    @property
    def predictors(self) -> pd.Index:
        """The names of those columns."""
        return pd.Index([column.name for column in self.columns], dtype=str)

    @property
    def formula(self) -> str:
        """The formula as it was given."""
        return self._study.blueprint.formula.text

    @property
    def options(self) -> dict[str, Any]:
        """The method's own options, defaults included."""
        return {**self._trained.method.defaults, **self._fit.options}

    @property
    def nobs(self) -> float:
        """The number of cases used: the sum of the weights, if there are any."""
        return whole(self._study.counts.sum()).item()  # type: ignore[no-any-return]

    @property
    def notes(self) -> list[str]:
        """The warnings of the fit, as text."""
        return list(self._study.notes)

    def without_data(self) -> Self:
        """A copy that predicts but holds no rows, to share."""
        fit = self._fit.detached(why_no_rows="without_data() removed them")
        return type(self)(replace(fit, trained=self._trained.without_data()))

    def summary(self, full: bool = False) -> Summary:
        """The tables that a paper reports; with `full`, every table."""
        title = " ".join(word[0].upper() + word[1:] for word in f"{self._title} results".split())
        header = {"Formula": self.formula, "No. cases": show(self.nobs, "count"), **self._header()}
        tables = self._all_tables(check_flag("full", full))
        notes = [*self._conventions(), *self.notes]
        return Summary(title, header, tables, notes, self._prose, self._pictures)

    def plot(self, kind: str | None = None, ax: Axes | None = None) -> Figure:
        """Draw one of `plot_kinds`, by default the first, on new axes or on the given ones."""
        from formda.plots.canvas import draw

        plots = self._plots()
        return draw(plots[check_choice("kind", kind or next(iter(plots), ""), plots)], ax)

    @property
    def plot_kinds(self) -> list[str]:
        """The kinds of plot; the default comes first."""
        return list(self._plots())

    def _header(self) -> dict[str, str]:
        """Entries for the head of the summary."""
        return {}

    def _tables(self, full: bool) -> list[Table]:
        """The method's own tables, which stand between the cases and the classification."""
        return []

    def _conventions(self) -> list[str]:
        """Sentences for the end of the summary that say how to read it."""
        return []

    def _plots(self) -> dict[str, Drawing]:
        """Functions that draw on given axes, by kind; the default comes first."""
        return {}

    def _design(self, newdata: Any, also: tuple[str, ...] = ()) -> Design:
        return self._fit.design(newdata, also)

    def _evaluate(
        self, function: Callable[[Array], Array], newdata: Any, names: Any
    ) -> pd.DataFrame:
        """A function of the model's rows as a frame: one row out per row in, NaN where missing."""
        design = self._design(newdata)
        values = self._trained.apply(function, design, len(names))
        return pd.DataFrame(values.T, design.frame.index, names, copy=False)

    @property
    def _title(self) -> str:
        return self._trained.method.title or self._trained.method.name

    def _all_tables(self, full: bool) -> list[Table]:
        cases = [cases_table(self._study)] if self._study.objects is None else []
        return [*cases, *self._tables(full)]

    def _prose(self) -> str:
        return ""

    def _figure_captions(self) -> dict[str, str]:
        """The plots that a saved report includes, with their captions."""
        return {kind: f"{self._title}: {kind} plot." for kind in self.plot_kinds[:1]}

    def _pictures(self, captions: dict[str, str] | None = None) -> list[Picture]:
        from formda.plots.canvas import png

        pictures = []
        for kind, caption in (captions or self._figure_captions()).items():
            try:
                pictures.append(Picture(caption, png(self.plot(kind))))
            except FormdaError:
                continue  # a plot that needs rows, which the summary says are not there
        return pictures

    def __repr__(self) -> str:
        return f"<{self._title}: {self.formula}, {show(self.nobs, 'count')} cases; see summary()>"
