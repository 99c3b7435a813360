"""What the results of every method have: the cases, notes, a summary and plots."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Generic, Self, TypeVar

import pandas as pd

from formda.checks import check_choice, check_flag, is_word
from formda.design.blueprint import Blueprint
from formda.design.columns import Column
from formda.design.matrix import Design
from formda.design.model_frame import ModelFrame
from formda.design.ranges import far_outside
from formda.errors import AbsentError, Unavailable, attempt, quote_all, require
from formda.export.equation import equation
from formda.export.model_file import as_json
from formda.export.standalone import standalone
from formda.export.workbook import ROWS, workbook
from formda.files.writing import check_ending, write_whole
from formda.model.fitted_model import FittedModel
from formda.model.method import Method
from formda.model.sample import Sample
from formda.numerics.arrays import Array, whole
from formda.plots import Axes, Figure
from formda.report.blocks import Picture
from formda.report.formats import show
from formda.report.summary import Manuscript, Passage, Summary, description, shows_summary
from formda.report.table import Table
from formda.results.cases import cases_tables, missing_values
from formda.results.tuned import scores, tuning_sentences, tuning_tables
from formda.validation.assessment import Assessment
from formda.validation.performance_tables import record_table
from formda.validation.validity import Claim, conditions_of, objection

Model = TypeVar("Model")
T = TypeVar("T")
Drawing = Callable[[Axes], object]


def no_rows(cause: str) -> Unavailable:
    """What results hold in place of a model frame."""
    return Unavailable(f"This needs the rows of the data, and {cause}.")


@shows_summary
class Results(Generic[Model]):
    """The results of a fit. Read-only: each member is computed when asked for.

    A plugin's subclass adds members that read `model`, and extends the hooks whose names begin
    with an underscore.

    Attributes
    ----------
    fitted_model : FittedModel
        All that was learned.

    Examples
    --------
    >>> import formda
    >>> fit = formda.discriminant("group ~ price + lot", formda.datasets.load("homes"))
    >>> fit.nobs, fit.formula, fit.notes
    (203, 'group ~ price + lot', [])
    """

    def __init__(
        self,
        fitted_model: FittedModel,
        model_frame: ModelFrame | Unavailable,
        collection: Any = None,
        holdout: Assessment | None = None,
    ) -> None:
        self.fitted_model, self.model_frame = fitted_model, model_frame
        self.collection = collection  # the Dask DataFrame, if the data was one
        self._holdout = holdout

    @property
    def model(self) -> Model:
        """What the method's ``fit`` returned."""
        model: Model = self.fitted_model.parameters
        return model

    @cached_property
    def sample(self) -> Sample:
        """The training cases as the method saw them."""
        fitted = self.fitted_model
        return Sample(fitted.blueprint, require(self.model_frame), fitted.rule, fitted.seed)

    @property
    def method(self) -> Method:
        """The description of the method that was fitted."""
        return self.fitted_model.settled.method

    @property
    def title(self) -> str:
        """The name of the analysis, as it heads the summary."""
        return self.method.title or self.method.name

    @property
    def is_classifier(self) -> bool:
        """Whether the formula's left side gave groups."""
        return self.fitted_model.rule is not None

    @property
    def has_rows(self) -> bool:
        """Whether the fit holds its training rows."""
        return isinstance(self.model_frame, ModelFrame)

    @property
    def encoder(self) -> Blueprint:
        """The columns that the model reads, with their scaling."""
        return self.fitted_model.encoder

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns that the model reads."""
        return self.encoder.columns

    @property
    def predictors(self) -> pd.Index:
        """The names of those columns."""
        return pd.Index([column.name for column in self.columns], dtype=str)

    def label(self, name: str) -> str:
        """What tables, prose and plots call a column of the data, a term or a predictor."""
        return self.fitted_model.label(name)

    @property
    def formula(self) -> str:
        """The formula as it was given."""
        return self.encoder.formula.text

    @property
    def options(self) -> dict[str, Any]:
        """The method's own options, defaults included; for `formda.tune`, the value chosen."""
        return dict(self.fitted_model.settled.options)

    @property
    def tuned(self) -> dict[str, Any]:
        """The value of each option that was given as `formda.tune` or as ``"cv"``."""
        return {**self._own_tuned, **self.fitted_model.choices}

    @property
    def tuning(self) -> pd.DataFrame:
        """A row for each candidate of `formda.tune`, with its measure and whether it was `chosen`.

        Without such an option, it is the table of the method's own search.
        """
        search = self.fitted_model.search
        return self._own_tuning() if search is None else scores(search)

    @property
    def nobs(self) -> float:
        """The number of cases used: the rows, or the sum of their frequencies."""
        return whole(self.fitted_model.sizes.sum()).item()  # type: ignore[no-any-return]

    @property
    def missing_values(self) -> pd.DataFrame:
        """The empty cells of each column that the predictors use, by group and in all."""
        return missing_values(self.fitted_model)

    @property
    def notes(self) -> list[str]:
        """The warnings of the fit, as text."""
        return list(self.fitted_model.notes)

    def objection(self, claim: Claim) -> Unavailable | None:
        """Why a kind of test or interval does not hold for this fit, or None if it does.

        Parameters
        ----------
        claim : {"pvalue", "moments", "manova", "difference", "region", "bootstrap", "likelihood"}
            A p-value that takes rows for independent; one that also takes them for complete and
            untrimmed; a statistic that inverts the pooled covariance; that the groups differ in the
            terms used; a membership region; a bootstrap interval; a test from the likelihood. The
            model's ``conditions`` may be "selected", "screened" (selected from many), "trimmed",
            "shrunk", "blended" or "penalized"; the core adds "repeated" for subjects, and
            "incomplete" or "imputed" for gaps.
        """
        return objection(claim, conditions_of(self.fitted_model))

    def without_data(self) -> Self:
        """A copy that predicts but holds no rows, to share."""
        return type(self)(self._standalone.without_data(), no_rows("without_data() removed them"))

    @property
    def performance(self) -> pd.DataFrame:
        """How well held-out cases were predicted; for a loaded rule, as recorded when it was saved.

        It has a column for the cross-validation, and one for any hold-out sample.
        """
        found = self._performance() if self.has_rows else self.fitted_model.performance
        return pd.DataFrame(dict(found), dtype=float)

    def out_of_range(self, newdata: Any = None) -> "pd.Series[Any]":
        """For each row, the columns in which it lies far outside the training rows, as text.

        Far is past an end of their range, which is rounded outward, by over half its length. The
        text is empty if there is no such column, or the fit was made without a table of cases.
        """
        variables = self.encoder.variables.values()
        return far_outside(self._standalone.ranges, self._design(newdata).frame, variables)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rule, with its validated performance, as a JSON file for `formda.load`.

        The file holds no training row unless the method predicts from them; a warning then says so.
        """
        check_ending(path, ".json", "save_scorer() writes a workbook, and summary().save() tables.")
        write_whole({path: self.as_json().encode()})

    def as_json(self) -> str:
        """The text that `save` writes."""
        return as_json(self._on_record)

    def equation(self) -> str:
        """A linear or quadratic rule, or a tree, in words and numbers to apply by hand."""
        return equation(self._standalone)

    def save_scorer(self, path: str | os.PathLike[str], rows: int = ROWS) -> None:
        """Write a workbook whose live formulas apply the rule to so many rows of typed cases.

        It takes the rules that `equation` does, and splines too.
        """
        check_ending(path, ".xlsx", "save() writes a JSON file.")
        write_whole({path: self.as_scorer(rows)})

    def as_scorer(self, rows: int = ROWS) -> bytes:
        """The bytes that `save_scorer` writes."""
        return workbook(self._on_record, self.title, rows)

    @cached_property
    def _standalone(self) -> FittedModel:
        return standalone(self.fitted_model, self.sample) if self.has_rows else self.fitted_model

    @property
    def _on_record(self) -> FittedModel:
        found = {str(name): dict(part.dropna()) for name, part in self.performance.items()}
        return replace(self._standalone, performance=found)

    def summary(self, full: bool = False) -> Summary:
        """The tables that a paper reports; with `full`, every table."""
        title = _capitalized(f"{self.title} results")
        header = {"Formula": self.formula, "No. cases": show(self.nobs, "count")}
        header |= self._unless_rows_lack(self._header) or {}
        full = check_flag("full", full)
        cases = cases_tables(self.fitted_model, full) if self.encoder.objects is None else []
        own = self._unless_rows_lack(partial(self._tables, full)) or []
        fitted = self.fitted_model
        tuning = tuning_tables(fitted, self._tuned_in_folds()) if fitted.choices else []
        tables = [*cases, *tuning, *own, *self._validation_tables(full)]
        if self.fitted_model.performance:
            tables.append(record_table(self.fitted_model.performance))
        notes = [*(self._unless_rows_lack(self._conventions) or []), *self.notes]
        if not self.has_rows and self.encoder.objects is None and self.encoder.sources:
            notes.append(f"New rows need {quote_all(self.encoder.sources, 30)}.")
        return Summary(
            title, header, labeled(self.fitted_model, tables), notes, self._prose, self._pictures
        )

    def report(self) -> Summary:
        """A paper's Method and Results sections, with the tables and figures that they cite."""
        methods, results = (
            [labeled(self.fitted_model, [p])[0] if isinstance(p, Table) else p for p in section]
            for section in self._sections()
        )
        return Manuscript.of(_capitalized(self.title), methods, results)

    def describe(self) -> str:
        """The words of `report`, as a Methods paragraph and a Results paragraph in APA style."""
        return str(self._prose())

    def plot(self, kind: str | None = None, ax: Axes | None = None) -> Figure:
        """Draw one of `plot_kinds`, by default the first, on new axes or on the given ones."""
        from formda.plots.canvas import draw

        plots = self._plots()
        return draw(plots[check_choice("kind", kind or next(iter(plots), ""), plots)], ax)

    @property
    def plot_kinds(self) -> list[str]:
        """The kinds of plot; the default comes first."""
        return list(self._plots())

    def _sections(self) -> tuple[list[Passage], list[Passage]]:
        return [
            *self._method_section(),
            *tuning_sentences(self.fitted_model),
        ], self._results_section()

    @property
    def _own_tuned(self) -> dict[str, Any]:
        """What the method chose itself: for each option that is "cv", the member of its name."""
        asked = (k for k, v in self.options.items() if is_word(v, "cv"))
        return {name: getattr(self, name) for name in asked if hasattr(self, name)}

    def _own_tuning(self) -> pd.DataFrame:
        """The candidates of the method's own search, with their measures."""
        raise AbsentError("This fit has no table of candidates. Give an option as formda.tune().")

    def _tuned_in_folds(self) -> Sequence[Mapping[str, Any]]:
        """What each fold of the summary's validation chose."""
        return []

    def _unless_rows_lack(self, hook: Callable[[], T]) -> T | None:
        """A loaded rule still says what it is, though a method's own part may need the rows."""
        found = hook() if self.has_rows else attempt(hook)
        return None if isinstance(found, Unavailable) else found

    def _header(self) -> dict[str, str]:
        """Entries for the head of the summary."""
        return {}

    def _tables(self, full: bool) -> list[Table]:
        """The method's own tables, which stand between the cases and the classification."""
        return []

    def _validation_tables(self, full: bool) -> list[Table]:
        """The tables on how well the fit predicts, which end the summary."""
        return []

    def _performance(self) -> dict[str, "pd.Series[float]"]:
        """The number of cases and the measures, by each way of validating."""
        return {}

    def _conventions(self) -> list[str]:
        """Sentences for the end of the summary that say how to read it."""
        return []

    def _method_section(self) -> list[Passage]:
        """The paragraphs of the report that say what was done."""
        return []

    def _results_section(self) -> list[Passage]:
        """The report's headings, paragraphs, tables and pictures, in reading order."""
        return []

    def _prose(self) -> str:
        """The paragraphs with which a saved summary opens."""
        return description(*self._sections())

    def _plots(self) -> dict[str, Drawing]:
        """Functions that draw on given axes, by kind; the default comes first."""
        return {}

    def _figure_captions(self) -> dict[str, str]:
        """The kinds of plot that a saved report includes, with their captions."""
        return {kind: f"{self.title}: {kind} plot." for kind in self.plot_kinds[:1]}

    def _design(self, newdata: Any, also: tuple[str, ...] = ()) -> Design:
        """The model's variables on every row of new data, or else of the data that was fitted."""
        if newdata is not None:
            return self.fitted_model.design(newdata, also)
        return self.fitted_model.for_own_rows().encoder.design(self.sample.design.frame)

    def _evaluate(
        self, function: Callable[[Array], Array], newdata: Any, names: Any
    ) -> pd.DataFrame:
        """A function of the model's `x`, as a frame on the rows' index; NaN for gaps."""
        design = self._design(newdata)
        values = self.fitted_model.evaluate(function, design, len(names))
        return pd.DataFrame(values, design.index, names, copy=False)

    def _picture(self, kind: str, caption: str) -> Picture:
        """One of the plots for a report, which goes without it if it cannot be drawn."""
        return Picture(caption, partial(self.plot, kind))

    def _pictures(self) -> list[Picture]:
        return pictures(self, self._figure_captions())

    def __repr__(self) -> str:
        return f"<{self.title}: {self.formula}, {show(self.nobs, 'count')} cases; see summary()>"


def _capitalized(title: str) -> str:
    small = {"and", "of", "on", "with", "by"}
    return " ".join(w if w in small else w[0].upper() + w[1:] for w in title.split())


def labeled(fitted: FittedModel, tables: list[Table]) -> list[Table]:
    """Tables that print labels for the predictors, but for any that is named like a group."""
    groups = set() if fitted.rule is None else set(fitted.response.groups)
    labels = {name: text for name, text in fitted.labels.items() if name not in groups}
    return [table.labeled(labels and {"Intercept": "Intercept", **labels}) for table in tables]


def pictures(results: Results[Any], captions: dict[str, str]) -> list[Picture]:
    """Some kinds of plot, to be drawn if a document needs them."""
    return [Picture(caption, partial(results.plot, kind)) for kind, caption in captions.items()]
