"""What a report says of a logistic regression: the model's test, and the odds ratios."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import pandas as pd

from formda.plugin import (
    ALPHA,
    Array,
    ClassifierResults,
    Format,
    Heading,
    Passage,
    Picture,
    Table,
    in_words,
    paragraph,
    say,
)
from formda_logistic.estimation import Logit
from formda_logistic.inference import ModelTest
from formda_logistic.plots import round_steps
from formda_logistic.tables import exp

MAX_ROWS, MAX_NAMED = 80, 4


def method_sentences(model: Logit, reference: object, units: str) -> list[str]:
    """The reference, any penalty, and what robust errors take for independent."""
    sentences = [f"The reference group was {reference}."]
    if model.by_firth:
        sentences.append("The likelihood had Firth's penalty.")
    elif model.penalty is not None:
        chosen = "" if model.tuning is None else ", chosen by an inner cross-validation"
        sentences.append(
            say("The slopes had a ridge penalty of {:setting}{}.", model.penalty, chosen)
        )
    elif units:
        sentences.append(f"Standard errors were robust, from a jackknife over the {units}.")
    if model.divergence is not None:
        sentences.append(
            "The data were separated, so some coefficients had no finite estimate, and predictions "
            "came from a fit with a ridge penalty."
        )
    return sentences


def _plain(fit: ClassifierResults[Logit]) -> Array:
    """The columns whose odds ratio is a variable's effect: no product, power or contrast."""
    variables, users = fit.encoder.formula.variables, defaultdict(set)
    sources = [{name for i in c.variables for name in variables[i].columns} for c in fit.columns]
    for column, names in zip(fit.columns, sources, strict=True):
        for name in names:
            users[name].add(column.term if column.is_indicator else column.name)
    return np.array(
        [
            len(c.parts) == 1 and not c.is_contrast and all(len(users[k]) == 1 for k in names)
            for c, names in zip(fit.columns, sources, strict=True)
        ],
        dtype=bool,
    )


class Odds:
    """The summary's tests of the coefficients, each for a step that a reader can picture."""

    def __init__(self, fit: ClassifierResults[Logit], tests: pd.DataFrame) -> None:
        model, self.fit, self.tests = fit.model, fit, tests
        self.infinite, self.labels = model.infinite, [*map(fit.label, fit.predictors)]
        self.steps = round_steps(fit.columns, model.coordinates.center, model.coordinates.sd)
        self.indicators = [column.is_indicator for column in fit.columns]
        self.plain = _plain(fit)
        self.groups = fit.groups.tolist()
        self.reference = self.groups.pop(model.reference)

    @cached_property
    def _rows(self) -> pd.DataFrame:
        """A row for each group and coefficient."""
        tests, steps = self.tests, np.tile(np.append(1, self.steps), len(self.groups))
        estimates = tests.get("Firth's B", tests["B"])
        figures = pd.concat([estimates, tests[["SE", "lower", "upper"]]], axis=1).to_numpy()
        b, se, lower, upper = np.where(self.infinite.reshape(-1, 1), np.nan, figures).T * steps
        column = np.tile(np.arange(-1, len(self.steps)), len(self.groups))
        odds = np.where(column < 0, np.nan, exp(np.array([b, lower, upper])))
        return pd.DataFrame(
            {
                "B": b,
                "SE": se,
                "pvalue": np.where(np.isnan(b), np.nan, tests["pvalue"]),
                **dict(zip(["OR", "lower", "upper"], odds, strict=True)),
                "column": column,
                "group": np.repeat(np.arange(len(self.groups)), len(self.steps) + 1),
            }
        )

    def passages(self, test: ModelTest | None, r2: float, differ: bool) -> list[Passage]:
        """Predictors are named only if the groups were shown to `differ`."""
        picture = Picture(f"Odds ratios against {self.reference}", partial(self.fit.plot, "odds"))
        slopes = self._rows.dropna(subset="OR")
        table = self._table() if 0 < len(slopes) <= MAX_ROWS else None
        text = paragraph(
            _model_sentence(test, r2) if test and test.figures else "",
            say("{} gives the odds ratios{}.", table, say(", and {} plots them", picture))
            if table
            else "",
            *(self._sentences(slopes) if differ else ()),
        )
        shown: list[Passage] = [table, picture] if table else []
        return [Heading("Model", 3), text, *shown] if text or shown else []

    def _sentences(self, slopes: pd.DataFrame) -> Iterator[str]:
        """Of so many tests some pass by chance, so a sentence needs Bonferroni's level."""
        clear = slopes[slopes["pvalue"] < ALPHA / max(slopes["pvalue"].count(), 1)]
        if len(clear):
            yield (
                "With the other predictors held constant and Bonferroni's adjustment, "
                f"{in_words(len(clear), 'odds ratio')} differed significantly from 1."
            )
        named = clear[self.plain[clear["column"].to_numpy()]]
        if not self.plain.all():
            yield "Odds ratios of interactions, powers and contrasts cannot be read one at a time."
        if len(named) > MAX_NAMED:
            yield "The clearest effects were these."
        for _, row in named.nsmallest(MAX_NAMED, "pvalue").sort_index().iterrows():
            j = int(row["column"])
            cause = f"with each increase of {_step(self.steps[j])} in"
            yield say(
                "The odds of {} rather than {} {} {} {}, *OR* = {:statistic}, "
                "95% CI [{:statistic}, {:statistic}], *p* = {:p}.",
                self.groups[int(row["group"])],
                self.reference,
                ["fell", "rose", "were lower", "were higher"][
                    2 * self.indicators[j] + (row["B"] > 0)
                ],
                "for" if self.indicators[j] else cause,
                self.labels[j],
                *row[["OR", "lower", "upper", "pvalue"]],
            )

    def _table(self) -> Table:
        steps = zip(self.labels, self.steps, strict=True)
        names = ["Constant", *(t if s == 1 else f"{t} (per {_step(s)})" for t, s in steps)]
        index = pd.MultiIndex.from_product([self.groups, names], names=["Group", "Predictor"])
        data = self._rows.drop(columns=["column", "group"]).dropna(axis=1, how="all")
        data = data.set_axis(index if len(self.groups) > 1 else index.droplevel())
        whose = "each group" if len(self.groups) > 1 else self.groups[0]
        notes = [say("*B* is the change in the log odds of {} against {}.", whose, self.reference)]
        if "Firth's B" in self.tests:
            notes.append(say("The estimates are Firth's, which suit few cases for each predictor."))
        if self.infinite.any():
            notes.append(say("A blank row has no finite estimate."))
        headings = {name: say(f"*{name}*") for name in ("B", "SE", "OR")}
        headings |= {"lower": say("95% CI, lower"), "upper": say("95% CI, upper")}
        formats: dict[str, Format] = dict.fromkeys(headings, "statistic")
        return Table("Odds ratios", data, formats, notes, headings)


def _step(size: float) -> str:
    return f"{size:,.0f}" if size >= 1 else np.format_float_positional(size, 15, trim="-")


def _model_sentence(test: ModelTest, r2: float) -> str:
    found = test.figures
    statistic = (
        say("*F*({:count}, {:count}) = {:statistic}", found["df"], found["df2"], found["F"])
        if "F" in found
        else say("χ²({:count}) = {:statistic}", found["df"], found["chi2"])
    )
    name = test.name.partition(" (")[0]
    return say(
        "By {}, the model was {} better than the constant alone, {}, *p* = {:p}, Nagelkerke "
        "*R*² = {:correlation}.",
        name if name.startswith("Firth") else f"the {name.lower()}",
        "significantly" if found["pvalue"] < ALPHA else "not significantly",
        statistic,
        found["pvalue"],
        r2,
    )
