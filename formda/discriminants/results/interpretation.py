"""The canonical functions as a report shows and interprets them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from formda.discriminants.results.separation import Ends
from formda.discriminants.solver.classification_functions import cutoff_in_use
from formda.model.fitted_model import FittedModel
from formda.numerics.arrays import Array
from formda.plots import Figure
from formda.report.blocks import Heading, Picture
from formda.report.formats import Format
from formda.report.prose import Text, paragraph, say, see
from formda.report.summary import Passage
from formda.report.table import Table
from formda.report.wording import INDENT, in_words, series

# A loading this large is commonly worth interpreting.
NOTABLE = 0.3
# The most functions that are read; predictors named for each; and groups named at each end.
MAX_FUNCTIONS, MAX_NAMED, MAX_GROUPS = 3, 4, 5
# The most terms in an equation, and rows of loadings; past that, only a few rows are shown.
MAX_TERMS, MAX_ROWS, FEW_ROWS = 30, 60, 15
# How far rounding the coefficients may move a score, in standard deviations.
ROUNDING = 0.005

HEADINGS = {
    "eigenvalue": "Eigenvalue",
    "share": "% of variance",
    "canonical_correlation": say("Canonical *r*"),
    "validated_correlation": say("Cross-validated canonical *r*"),
}


@dataclass(frozen=True, eq=False)
class Interpretation:
    """A fit's members, with the ends of each function that is worth interpreting."""

    fitted: FittedModel
    strength: pd.DataFrame  # the eigenvalues and correlations that may be shown
    loadings: pd.DataFrame
    standardized: pd.DataFrame | None
    params: pd.DataFrame | None
    centroids: pd.DataFrame
    shares: pd.Series[float]
    ends: list[Ends]
    validated: bool  # the centroids are those of held-out scores
    nameable: Array

    def passages(
        self, tests: Table | None, tested: list[str], further: list[str], picture: Picture
    ) -> list[Passage]:
        """The tests and the table of functions; then what each one means, with the loadings."""
        functions, loadings = self._functions_table(tests), self._loadings_table()
        n = len(self.shares)
        count = in_words(n, "discriminant function")
        lead = say("The analysis gave {}{}.", count, see(functions)) if functions else ""
        read = [self._function(h) for h in range(min(len(self.ends), MAX_FUNCTIONS))]
        shown = paragraph(
            say("{} gives the loadings and centroids.", loadings) if loadings else "",
            say("{} shows the groups on the function{}.", picture, "s" * (n > 1)),
        )
        doubt = "As the groups were not shown to differ, no function is interpreted."
        passages = [
            Heading("Discriminant function" + "s" * (n > 1), 3),
            paragraph(lead, *tested, *(() if read else (doubt, *further))),
            functions,
            paragraph(shown, *read[:1]),
            *read[1:],
            paragraph(*further) if read else None,
            paragraph(*self._equation(loadings)),
            loadings,
            picture,
        ]
        return [item for item in passages if item is not None]

    @property
    def _is_rotated(self) -> bool:
        return bool(self.fitted.parameters.is_rotated)

    def _functions_table(self, tests: Table | None) -> Table | None:
        data = self.strength.filter([k for k in HEADINGS if k != "share" or len(self.shares) > 1])
        formats: dict[Any, Format] = dict.fromkeys(HEADINGS, "bounded")
        formats |= {"eigenvalue": "fixed", "share": "percent"}
        headings, notes = dict(HEADINGS), ["Before rotation."] * self._is_rotated
        if tests:
            data, notes = data.join(tests.data), [*notes, *tests.notes]
            formats, headings = formats | dict(tests.formats), headings | dict(tests.headings)  # type: ignore[arg-type]
        data.index = pd.Index([str(h + 1) for h in range(len(data))], name="Function")
        table = Table(
            "Discriminant function" + "s" * (len(data) > 1), data, formats, notes, headings
        )
        return table if data.size > 1 else None

    @property
    def _places(self) -> int:
        """The decimals that keep a score, worked by hand, within `ROUNDING` of the true one."""
        model, encoder = self.fitted.parameters, self.fitted.encoder
        moments = getattr(model, "moments", None)
        centers = encoder.to_units(np.zeros(len(model.sd)) if moments is None else moments.mean)
        reach = 1 + (abs(centers) + 2 * model.sd * encoder.scales).sum()
        return int(np.clip(np.ceil(np.log10(reach / 2 / ROUNDING)), 3, 15))

    def _loadings_table(self) -> Table | None:
        """Sorted by the function on which a predictor loads most, and then by that loading."""
        k = min(len(self.shares), max(len(self.ends), 2), MAX_FUNCTIONS)
        sizes = np.nan_to_num(abs(self.loadings.to_numpy()[:, :k]))
        whole, best = len(sizes) <= MAX_ROWS, sizes.argmax(axis=1)
        if not (whole or self.ends):
            return None  # the largest of many would be noise
        rows = np.argsort(-sizes.max(axis=1), kind="stable")[: None if whole else FEW_ROWS]
        rows = rows[np.argsort(best[rows], kind="stable")]
        names = self.loadings.index[rows]
        parts = {"Loading": self.loadings.iloc[rows].to_numpy()}
        labels = [*map(self.fitted.label, names)]
        if self.standardized is not None:
            parts["Std."] = self.standardized.iloc[rows].to_numpy()
        if self.params is not None and k < MAX_FUNCTIONS:  # more would not fit a page
            parts["Raw"] = self.params.iloc[[*(rows + 1), *[0] * whole]].to_numpy()
            labels += ["Constant"] * whole
        centroids = self.centroids.to_numpy()
        groups = [f"{INDENT}{group}" for group in self.centroids.index]
        below = ["Group centroids", *groups] if groups else []
        columns = {}
        for h in range(k):
            for name, values in parts.items():
                column = np.full(len(labels) + len(below), np.nan)
                column[: len(values)] = values[:, h]
                if name == "Loading":
                    column[len(column) - len(groups) :] = centroids[:, h]
                columns[f"Function {h + 1}" if len(self.shares) > 1 else "", name] = column
        starred = [
            (i, best[j] * len(parts))
            for i, j in enumerate(rows)
            if best[j] < len(self.ends) and sizes[j].max() >= NOTABLE
        ]
        return Table(
            "Loadings, coefficients and centroids" if len(parts) > 1 else "Loadings and centroids",
            pd.DataFrame(columns, pd.Index([*labels, *below], name="Predictor")),
            {"Loading": "correlation", "Std.": "statistic", "Raw": self._places},
            list(self._loadings_notes(list(parts), whole, bool(starred))),
            row_formats=dict.fromkeys(groups, "statistic"),
            starred=starred,
        )

    def _loadings_notes(self, parts: list[str], whole: bool, starred: bool) -> Iterator[str]:
        after = ", after varimax rotation" if self._is_rotated else ""
        yield f"Loadings are pooled within-group correlations with the function{after}."
        if "Raw" in parts:
            yield "Std. and Raw are the standardized and unstandardized coefficients."
        elif "Std." in parts:
            yield "Std. is the standardized coefficient."
        if self.validated and len(self.centroids):
            yield "Centroids are those of cross-validated scores."
        if not whole:
            yield f"Shown are the {FEW_ROWS} largest loadings of {len(self.loadings):,}."
        if starred:
            own = "The predictor's largest loading, if" if len(self.shares) > 1 else "A loading of"
            yield f"* {own} at least .30 in size."

    def _function(self, h: int) -> Text:
        """Its strength, the groups at its ends, and the predictors that go with it."""
        several, facts = len(self.shares) > 1, []
        if not self._is_rotated:
            for name, kind in (("canonical", ""), ("validated", "cross-validated ")):
                for r in self.strength.filter([f"{name}_correlation"]).iloc[h]:
                    facts.append(say("had a {}canonical correlation of {:bounded}", kind, r))
        if several and not self.validated:
            facts.append(
                say("carried {:percent} of the between-group variance", self.shares.iloc[h])
            )
        name = f"{'Rotated function' if self._is_rotated else 'Function'} {h + 1}"
        name = name if several else "The discriminant function"
        high, low, between = self.ends[h]
        parted = say(
            "separated {}, with high scores, from {}, with low scores{}",
            self._groups(high, h),
            self._groups(low, h),
            say("; {} lay between", self._groups(between, h)) if between else "",
        )
        first = say("{} {}. It", name, series(facts)) if facts else name
        return paragraph(say("{} {}.", first, parted), self._predictors(h))

    def _groups(self, positions: list[int], h: int) -> str:
        each = [
            say("{} (centroid {:statistic})", self.centroids.index[j], self.centroids.iloc[j, h])
            for j in positions
        ]
        if len(each) > MAX_GROUPS:
            each[MAX_GROUPS - 2 :] = [Text(in_words(len(each) - MAX_GROUPS + 2, "other group"))]
        return series(each)

    def _predictors(self, h: int) -> str:
        values = np.nan_to_num(self.loadings.to_numpy()[:, h]) * self.nameable
        order = np.argsort(-abs(values), kind="stable")[:MAX_NAMED]
        phrases = []
        for j in order[abs(values[order]) >= NOTABLE]:
            column = self.fitted.encoder.columns[j]
            more = "higher" if values[j] > 0 else "lower"
            more = f"a {more} rate of" if column.is_indicator and not column.is_contrast else more
            text = "{} {} (loading {:correlation})"
            phrases.append(say(text, more, self.fitted.label(column.name), values[j]))
        if not phrases:
            return "No single predictor stood out in it."
        # After a rotation the groups' means need not follow the loadings.
        high = "Within the groups, high" if self._is_rotated else "High"
        return say("{} scores went with {}.", high, series(phrases))

    def _equation(self, table: Table | None) -> Iterator[str]:
        """For two groups, if a cut-off on a linear function is the rule."""
        model = self.fitted.parameters.analysis
        if (
            len(model.moments.counts) != 2
            or self.params is None
            or not (kind := cutoff_in_use(model))
        ):
            return
        (cutoff,), places = model.cutoffs[kind], self._places
        if len(self.loadings) > MAX_ROWS or not np.isfinite(cutoff):
            return
        constant, *slopes = self.params.iloc[:, 0]
        terms = [
            say(
                f" {{}} {{:{places}}} × {{}}",
                "−" if b < 0 else "+",
                abs(b),
                self.fitted.label(name),
            )
            for name, b in zip(self.loadings.index, slopes, strict=True)
        ]
        if len(terms) <= MAX_TERMS:
            yield say(f"A case's score is *D* = {{:{places}}}{{}}.", constant, Text(*terms))
        else:
            text = "A case's score *D* is the constant plus each value times its raw coefficient{}."
            yield say(text, see(table))
        if any(column.is_contrast for column in self.fitted.encoder.columns):
            yield "A categorical predictor takes the values of its contrasts."
        elif any(column.from_factor for column in self.fitted.encoder.columns):
            yield "A category counts 1 if it applies, and otherwise 0."
        low, high = self.fitted.response.groups[np.argsort(model.score_moments.means[:, 0])]
        yield say(
            "A {}case is assigned to {} if *D* is above the cut-off of {:3}, and otherwise to {}.",
            "complete " * bool(self.fitted.case_counts.n_incomplete),
            high,
            cutoff,
            low,
        )


def with_function_names(figure: Figure) -> Figure:
    """Its axes say Function 1, as the report does, for LD1."""
    for axis in (figure.axes[0].xaxis, figure.axes[0].yaxis):
        axis.set_label_text(re.sub(r"^LD(?=\d)", "Function ", axis.get_label_text()))
    legend = figure.axes[0].get_legend()
    for text in legend.get_texts() if legend else ():  # the paragraph has the exact cut-off
        text.set_text(re.sub(r"^Cut-off, [−\d.]+$", "Cut-off", text.get_text()))
    return figure
