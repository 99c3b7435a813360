"""A report's first table: M (SD) or n (%) by group, with tests and effect sizes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from formda.design.frames import Factor, Values
from formda.errors import printed
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.numerics import group_tests
from formda.numerics.arrays import Array
from formda.numerics.distributions import holm
from formda.numerics.moments import Moments
from formda.report.blocks import Heading
from formda.report.formats import Format
from formda.report.prose import Text, joined, paragraph, say
from formda.report.summary import Passage
from formda.report.table import Table
from formda.report.wording import ALPHA, INDENT, in_words, number_word, series
from formda.validation.validity import conditions_of, objection

# Past these, there is no table; a factor has no row for each level; groups have no columns.
MAX_VARIABLES, MAX_LEVELS, MAX_GROUPS = 40, 12, 8
MAX_NAMED = 3


class Described(NamedTuple):
    """One variable: its rows of (groups, 2) figures, by level if it is a factor, and its test."""

    label: str
    rows: dict[str, Array]
    test: dict[str, float]
    is_factor: bool = False
    has_gaps: bool = False


@dataclass(frozen=True, eq=False)
class Descriptives:
    """The variables of a classifier, group by group."""

    fitted: FittedModel
    variables: list[Described]
    estimated: bool = False  # numbers with gaps are described by maximum likelihood
    noun: ClassVar[str] = "group"
    kind: ClassVar[str] = "predictor"

    @staticmethod
    def of_rows(fitted: FittedModel, sample: Sample) -> Descriptives | None:
        """Each variable on the cases that have it; None if they are too many for a table."""
        design, blueprint = sample.design, sample.blueprint
        if not 0 < len(design.values) <= MAX_VARIABLES:
            return None
        found = []
        for i, values in design.values.items():
            kind, name = blueprint.kinds[i], blueprint.formula.variables[i].name
            if isinstance(kind, Factor):
                found.append(_factor(fitted.label(name), values[design.positions], kind, sample))
            elif values.ndim == 1:  # the columns of a spline mean nothing one by one
                found.append(_number(fitted.label(name), values[design.positions], sample))
        return Descriptives(fitted, found) if found else None

    @staticmethod
    def of_moments(fitted: FittedModel, moments: Moments, spreads: bool) -> Descriptives | None:
        """The model's columns, where there are no rows."""
        columns = fitted.encoder.columns
        if len(columns) > MAX_VARIABLES:
            return None
        parts = (moments.select(np.array([j])) for j in range(len(columns)))
        found = [
            _of_moments(fitted.label(column.name), part, part if spreads else None)
            for column, part in zip(columns, parts, strict=True)
        ]
        return Descriptives(fitted, found)

    def with_estimates(self, means: pd.DataFrame, sds: pd.DataFrame, tests: pd.DataFrame) -> Self:
        """With a fit's own figures, by predictor, for the numbers that have gaps."""
        names, found = {self.fitted.label(name): name for name in tests.index}, []
        for variable in self.variables:
            if variable.has_gaps and not variable.is_factor and variable.label in names:
                name = names[variable.label]
                test = tests.loc[name, ["F", "df1", "df2", "pvalue"]].to_dict()
                rows = {"": np.column_stack([means[name], sds[name]])}
                effect = {"effect": 1 - tests["wilks_lambda"][name]}
                found.append(Described(variable.label, rows, test | effect))
            else:
                found.append(variable)
        return replace(self, variables=found, estimated=True)

    @property
    def sizes(self) -> pd.Series[Any]:
        """The cases in each group."""
        return pd.Series(self.fitted.sizes, self.fitted.response.groups)

    @property
    def _all_tests(self) -> pd.DataFrame:
        names = ["F", "chi2", "df1", "df2", "df", "pvalue", "effect", "exact"]
        labels = [variable.label for variable in self.variables]
        return pd.DataFrame([v.test for v in self.variables], labels, names, dtype=float)

    @property
    def tests(self) -> pd.DataFrame:
        """A row for each variable. What the summary withholds of the terms is withheld here."""
        table = self._all_tests
        # The cases that have a value may differ between the groups where the values do not.
        table.loc[[v.has_gaps for v in self.variables], table.columns != "effect"] = np.nan
        conditions = conditions_of(self.fitted)
        if not self.fitted.case_counts.sampling:
            conditions -= {"incomplete"}
        if objection("difference", conditions):
            return table[["effect"]].reindex(columns=table.columns)
        return table

    def method_sentences(self) -> str:
        """Which tests the table has."""
        tests, said = self.tests, []
        if tests["F"].notna().any():
            welch = any(
                np.isfinite(v.rows[""][:, 1]).all() for v in self.variables if "F" in v.test
            )
            both = " and by Welch's test, reporting the more conservative" if welch else ""
            said.append(f"Means were compared by one-way analysis of variance{both}.")
        if tests["chi2"].notna().any():
            how = " with Rao and Scott's correction" if self.fitted.case_counts.sampling else ""
            if tests["exact"].notna().any():
                how += ", or by Fisher's exact test where expected counts were small"
            said.append(f"Proportions were compared by Pearson's χ² test{how}.")
        return " ".join(said)

    def passages(self, groups_differ: bool) -> list[Passage]:
        """The table, after a paragraph that names variables only if the groups differ."""
        table, heading = self.table, Heading("Descriptive statistics", 3)
        lead = say("{} describes the groups.", table)
        named = groups_differ and self.tests["pvalue"].count() > 1
        return [heading, paragraph(lead, self.differences() if named else ""), table]

    def differences(self) -> str:
        """How many variables differ, and those that differ most."""
        tests = self.tests.reset_index(names="label").dropna(subset="pvalue")
        found = tests[holm(tests["pvalue"].to_numpy()) < ALPHA]
        if len(tests) < 2:
            text = "The {}s {} significantly in {}, *p* = {:p}."
            verb = "differed" if len(found) else "did not differ"
            return paragraph(
                *(say(text, self.noun, verb, *row) for row in tests[["label", "pvalue"]].to_numpy())
            )
        share = {0: "none of the", len(tests): "all"}.get(len(found))
        kind = self.kind if len(tests) == len(self.variables) else f"tested {self.kind}"
        count = f"{share or number_word(len(found)) + ' of the'} {in_words(len(tests), kind)}"
        count = count.replace("all two", "both").replace("none of the two", "neither of the")
        largest = [
            say(
                "{} (*V* = {:correlation})"
                if self.variables[i].is_factor
                else "{} (η² = {:correlation})",
                row["label"],
                row["effect"],
            )
            for i, row in self._largest(found)
        ]
        return say(
            "Taken one at a time, {} differed significantly between the {}s after Holm's "
            "adjustment{}.",
            count,
            self.noun,
            say("{} {}", ", most of all" if len(found) > MAX_NAMED else ":", series(largest))
            if largest
            else "",
        )

    @staticmethod
    def _largest(found: pd.DataFrame) -> list[tuple[Any, pd.Series[Any]]]:
        """V is on the scale of η, not of its square."""
        size = found["effect"].where(found["chi2"].notna(), np.sqrt(found["effect"]))
        return list(found.loc[size.nlargest(MAX_NAMED).index].iterrows())

    @property
    def table(self) -> Table:
        """A column of two figures for each group, then the tests."""
        groups, tests = self.sizes.index, self.tests
        shown = range(len(groups) if len(groups) <= MAX_GROUPS else 0)
        has_numbers = not all(variable.is_factor for variable in self.variables)
        has_factors = any(variable.is_factor for variable in self.variables)
        cells = [("Group", f"{groups[j]}{end}") for j in shown for end in ("", INDENT)]
        counted: dict[Any, Format] = {
            cell: "percent" if k % 2 else "count" for k, cell in enumerate(cells)
        }
        labels, rows, row_formats = [], [], dict[str, dict[Any, Format]]()
        for variable, (_, test) in zip(self.variables, tests.iterrows(), strict=True):
            own = {"": np.zeros((0, 2))} | (variable.rows if shown else {})
            for level, figures in own.items():
                labels.append(f"{INDENT}{level}" if level else variable.label)
                rows.append(dict(zip(cells, figures.ravel(), strict=False)))
                rows[-1] |= {} if level else _test_cells(test)
                row_formats |= {labels[-1]: counted} if variable.is_factor else {}
        columns = pd.MultiIndex.from_tuples([*cells, *_test_cells(tests.iloc[0])])
        data = pd.DataFrame(rows, pd.Index(labels, name=self.kind.capitalize()), columns)
        data = data.loc[:, [c in cells or data[c].notna().any() for c in columns]]

        def either(number: str, factor: str) -> Text:
            return say(" or ".join([number] * has_numbers + [factor] * has_factors))

        has_spreads = data[cells[1::2]].notna().any(axis=None)
        headings: dict[Any, str] = {
            ("Group",): either("*M* (*SD*)" if has_spreads else "*M*", "*n* (%)"),
            ("", "statistic"): either("*F*", "χ²"),
            ("", "effect"): either("η²", "*V*"),
            ("", "df1"): say("*df*1" if has_numbers else "*df*"),
        }
        for j in shown:
            headings[cells[2 * j]] = str(groups[j])
            headings[cells[2 * j + 1]] = say("*n*\u00a0=\u00a0{:count}", self.sizes.iloc[j])
        formats = dict.fromkeys(cells, self._format) | {
            ("", "statistic"): "statistic",
            ("", "effect"): "correlation",
        }
        title = (
            f"Descriptive statistics by {self.noun}"
            if shown
            else f"Differences between the {self.noun}s"
        )
        notes = self._notes(has_factors)
        return Table(title, data, formats, notes, headings, row_formats, bracketed=cells[1::2])  # type: ignore[arg-type]

    @property
    def _format(self) -> Format:
        """Two decimals, or enough for two digits of the smallest spread."""
        sizes = [
            np.nanmax(abs(v.rows[""]), axis=0, initial=0) for v in self.variables if not v.is_factor
        ]
        least = min((sd or mean for mean, sd in sizes if sd or mean), default=1)
        return "statistic" if least >= 0.1 else min(1 - int(np.floor(np.log10(least))), 8)

    def _notes(self, has_factors: bool) -> list[str]:
        tests, counts = self.tests, self.fitted.case_counts
        notes: list[str] = (
            [say("Categorical {}s have *n* (%) and Cramér's *V*.", self.kind)]
            if has_factors
            else []
        )
        whole = not (self.estimated or counts.sampling or counts.fractional)
        if whole and (tests["df2"] % 1).any():
            notes.append(say("A fractional *df*2 marks Welch's test."))
        if len(exact := tests.index[tests["exact"].notna()]):
            notes.append(say("The *p* of {} is from Fisher's exact test.", series(exact.tolist())))
        if tests["pvalue"].notna().any():
            notes.append(say("The *p* values are not adjusted."))
        if counts.sampling:
            notes.append("Counts are unweighted; all other figures are weighted.")
        return [joined(" ", [*notes, *self._test_notes()])]

    def _test_notes(self) -> list[str]:
        """Why a test is absent or of another kind."""
        notes = [] if self.tests["pvalue"].notna().any() else [_why_untested(self.fitted)]
        if self.estimated:
            text = "For a number with gaps, the figures and *F* are from the observed likelihood."
            notes.append(say(text))
        if any(variable.has_gaps for variable in self.variables):
            which = "A categorical predictor" if self.estimated else "A predictor"
            notes.append(
                f"{which} with gaps is described on the cases that had it, and not tested."
            )
        return notes


def _why_untested(fitted: FittedModel) -> str:
    causes = {
        "repeated": "a subject's observations are not independent",
        "selected": "the same cases served to select the predictors",
        "trimmed": "the figures include the outlying cases",
        "imputed": "some values were missing",
        "incomplete": "some values were missing",
    }
    cause = next((text for name, text in causes.items() if name in conditions_of(fitted)), "")
    return cause and f"No tests are given, because {cause}."


def _test_cells(test: pd.Series[float]) -> dict[tuple[str, str], object]:
    is_f = not np.isnan(test["F"])
    return {
        ("", "statistic"): test["F" if is_f else "chi2"],
        ("", "df1"): test["df1" if is_f else "df"],
        ("", "df2"): test["df2"],
        ("", "pvalue"): test["pvalue"],
        ("", "effect"): test["effect"],
    }


def described(label: str, values: Values, sample: Sample) -> Described:
    """A number or a factor, given for each case, by the sample's groups."""
    if isinstance(values, Factor):
        return _factor(label, values.codes, values, sample)
    return _number(label, values, sample)


def _number(label: str, x: Array, sample: Sample) -> Described:
    known, g = ~np.isnan(x := x.astype(float)), len(sample.groups)
    (present, y), w = np.unique(sample.y[known], return_inverse=True), sample.frequencies[known]
    figures = np.full((g, 2), np.nan)
    if not len(present):
        return Described(label, {"": figures}, {})
    moments = spread = Moments.of(x[known, None], y, w)
    if sample.has_sampling_weights:
        spread = group_tests.design_based(moments, Moments.of(x[known, None], y, w**2))
    found = _of_moments(label, moments, spread)
    figures[present] = found.rows[""]
    test = found.test if len(present) > 1 else {}
    return Described(label, {"": figures}, test, has_gaps=not known.all())


def _of_moments(label: str, moments: Moments, spread: Moments | None) -> Described:
    """Welch's test errs on skewed data and the plain F on unequal spreads: take the larger p."""
    with np.errstate(divide="ignore", invalid="ignore"):
        dfs = np.where(moments.counts > 1, moments.counts - 1, np.nan)
        sds = np.sqrt(moments.squares[:, 0] / dfs) if spread else dfs * np.nan
        test = group_tests.one_way(moments)
        effect = 1 - test["wilks_lambda"].item()
        if spread and (welch := group_tests.welch(spread))["pvalue"] > test["pvalue"]:
            test = welch
    figures = {name: test[name].item() for name in ("F", "df1", "df2", "pvalue")}
    figures = figures if np.isfinite(figures["F"]) else {}
    rows = {"": np.column_stack([moments.means[:, 0], sds])}
    return Described(label, rows, figures | {"effect": effect})


def _factor(label: str, codes: Array, kind: Factor, sample: Sample) -> Described:
    known, shape = codes >= 0, (len(sample.groups), len(kind.levels))
    cells = np.ravel_multi_index((sample.y[known], codes[known]), shape)

    def total(power: int) -> Array:
        weights = sample.frequencies[known] ** power
        return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)

    counts, sampling = total(1), sample.has_sampling_weights
    test = group_tests.independence(counts, total(2) if sampling else None)
    with np.errstate(invalid="ignore"):
        figures = np.dstack([total(0) if sampling else counts, counts / counts.sum(1)[:, None]])
    rows = {printed(level) or " ": figures[:, k] for k, level in enumerate(kind.levels)}
    return Described(label, rows if len(rows) <= MAX_LEVELS else {}, test, True, not known.all())
