"""What the report of any classifier says: the cases, the validation and the classification."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from formda.model.decision_rule import DecisionRule
from formda.model.fitted_model import FittedModel
from formda.plots import Figure
from formda.report.blocks import Heading, Picture
from formda.report.formats import Format
from formda.report.prose import Text, joined, paragraph, say, see
from formda.report.summary import Passage
from formda.report.table import Table
from formda.report.wording import ALPHA, INDENT, bounded, in_sentence, in_words, series
from formda.results.cases import incomplete_sentence
from formda.results.descriptives import Descriptives
from formda.validation.assessment import Assessment

MAX_LISTED = 8


def named(title: str) -> str:
    """A method's title as the object of a sentence."""
    countable = title.endswith(("tree", "perceptron", "nsemble", "network", "forest"))
    article = "an " if title[0].lower() in "aeiou" else "a "
    return article * countable + in_sentence(title)


def opening(fitted: FittedModel, title: str) -> Text:
    """The method, the cases and the predictors."""
    lead = f"We used {named(title)}"
    if title.endswith("analysis"):
        lead = f"A {in_sentence(title)} was used"
    return say("{} to classify {}", lead, cases_phrase(fitted))


def cases_phrase(fitted: FittedModel) -> Text:
    """The cases, groups and predictors, to follow "classify"; then what was left out."""
    groups = fitted.response.groups
    sizes = [say("{} (*n* = {:count})", *pair) for pair in zip(groups, fitted.sizes, strict=True)]
    listed = say(", {},", series(sizes)) if len(sizes) <= MAX_LISTED else ""
    text = say(
        "{:count} cases into {}{} from {}.",
        fitted.sizes.sum(),
        in_words(len(groups), "group"),
        listed,
        predictors_phrase(fitted),
    )
    return paragraph(text, cases_sentences(fitted))


def predictors_phrase(fitted: FittedModel, noun: str = "predictor") -> str:
    """The terms by name, or their number."""
    terms = fitted.blueprint.formula.term_names
    if 0 < len(terms) <= MAX_LISTED:
        return series([*map(fitted.label, terms)])
    return in_words(len(terms), noun)


def cases_sentences(fitted: FittedModel) -> Text:
    """The rows and terms that were left out; the subjects and weights."""
    counts, said, subset = fitted.case_counts, list[str](), fitted.blueprint.roles.subset
    if subset is not None:
        which = "a chosen subset of the data" if subset is True else say("those with {}", subset)
        said.append(say("The cases were {}.", which))
    if counts.n_incomplete:
        said.append(incomplete_sentence(fitted))
    counted = counts.weighted and not counts.sampling  # a row is then many cases, or none
    if (dropped := counts.dropped.total()) and (counts.gaps or not counted):
        causes = ["missing values"] * bool(counts.gaps) + ["a weight of zero"] * counts.weighted
        if set(counts.gaps) == {"every predictor"}:
            causes[0] = "lack of any value"
        noun = "row" if counted else "case"
        further = f"A further {in_words(dropped, noun)} were" if dropped > 1 else f"One {noun} was"
        why = f" for {' or '.join(causes)}" if causes else ""
        said.append(f"{further} excluded{why}.")
    if counts.n_subjects:
        said.append(f"The cases were repeated observations of {counts.n_subjects:,} subjects.")
    if counts.sampling:
        text = "Sampling weights were applied, for an effective sample size of {:count}."
        said.append(say(text, fitted.counts.sum()))
    kept = {column.term for column in fitted.blueprint.columns}
    if lost := [fitted.label(t) for t in fitted.blueprint.formula.term_names if t not in kept]:
        which = series(lost) if len(lost) <= MAX_LISTED else in_words(len(lost), "predictor")
        said.append(f"We left out {which} as constant or redundant.")
    return paragraph(*said)


def priors_sentence(rule: DecisionRule) -> str:
    """The priors and costs."""
    priors = {
        "proportional": "proportional to group size",
        "equal": "equal",
        "given": f"set to {series([bounded(p) for p in rule.priors])}",
    }[rule.source]
    costs = "" if rule.costs is None else ", and cases were assigned by least expected cost"
    return f"Prior probabilities were {priors}{costs}."


def costs_sentence(fitted: FittedModel) -> str:
    """The cost of each kind of error, if they are few."""
    costs, groups = fitted.decision_rule.costs, fitted.response.groups
    if costs is None or np.count_nonzero(costs) > MAX_LISTED:
        return ""
    errors = [
        f"{costs[i, j]:g} for a case of {groups[i]} assigned to {groups[j]}".replace(
            "-", "−", int(costs[i, j] < 0)
        )
        for i, j in np.argwhere(costs).tolist()
    ]
    return f"The costs were {series(errors)}."


def procedure_sentences(described: Descriptives | None, assessments: Sequence[Assessment]) -> Text:
    """How the predictors were tested and the classification was validated."""
    said: list[str] = [described.method_sentences() if described else ""]
    for found in assessments:
        if found.procedure.kind == "hold-out":
            text = "The final rule was tested on a hold-out sample of {:count} further cases{}."
            lost = found.procedure.n_left_out
            without = f", leaving out {in_words(lost, 'case')} that it could not classify"
            said.append(say(text, found.nobs, without * bool(lost)))
        else:
            said.append(
                f"Accuracy was estimated by {found.phrase}; its interval and its test against "
                "chance allow for the overlap between training sets."
            )
    return paragraph(*said) if assessments else paragraph(*said, "The rule was not validated.")


def classification(assessments: Sequence[Assessment], drawn: Sequence[Assessment]) -> list[Passage]:
    """A paragraph for each assessment, their table, and the ROC curves of those `drawn`."""
    if not assessments:
        return []
    table = hits_table(assessments)
    curves = [
        Picture("Cross-validated ROC curve" + "s" * (len(a.confusion) > 2), partial(_roc, a))
        for a in drawn
        if a.procedure.kind != "hold-out" and len(a.confusion) <= MAX_LISTED
    ]
    paragraphs = [
        paragraph(*_sentences(found, table, None if i else next(iter(curves), None)))
        for i, found in enumerate(assessments)
    ]
    return [Heading("Classification", 3), *paragraphs, table, *curves]


def _roc(found: Assessment) -> Figure:
    figure = found.plot("roc")
    figure.axes[0].set_title("")  # the caption says it
    return figure


def _sentences(found: Assessment, table: Table, curve: Picture | None) -> Iterator[str]:
    """The hit rate, overall and by group; any expected cost; the test against chance."""
    m, counts = found.chance, found.confusion

    def interval(lower: float, upper: float, form: Format) -> str:
        limits = say(f", 95% CI [{{:{form}}}, {{:{form}}}]", lower, upper)
        return "" if np.isnan(lower) else limits

    yield say(
        "In {}, {:percent} of cases were classified correctly{}: {}{}.",
        found.phrase,
        m["accuracy"],
        interval(m["accuracy_lower"], m["accuracy_upper"], "percent"),
        group_rates(found),
        see(table),
    )
    yield say("Always choosing the largest group would give {:percent}.", m["chance_largest"])
    if "chance_cost" in m:
        yield say(
            "The expected cost was {:fixed} a case{}, against {:fixed} for the best rule that "
            "ignores the predictors.",
            m["expected_cost"],
            interval(m["expected_cost_lower"], m["expected_cost_upper"], "fixed"),
            m["chance_cost"],
        )
    if not np.isnan(m["pvalue"]):
        yield _against_chance(m)
    if len(counts) > 2 and m["pvalue"] < ALPHA:
        yield _commonest_error(counts)
    if len(counts) == 2:
        rates = found.conf_int().loc[["sensitivity", "specificity"]].dropna()
        each = [
            say(
                "{} was {:percent}{}",
                name,
                row["estimate"],
                interval(row["lower"], row["upper"], "percent"),
            )
            for name, row in rates.iterrows()
        ]
        yield say("For detecting {}, {}.", counts.index[1], joined(", and ", each)) if each else ""
    if (len(counts) == 2 or curve) and not np.isnan(auc := found.metrics["auc"]):
        area = (
            "The area under the ROC curve"
            if len(counts) == 2
            else "The mean area under the ROC curves"
        )
        limits = interval(*found.interval("auc"), "bounded")
        yield say("{} was {:bounded}{}{}.", area, auc, limits, see(curve))


def _against_chance(m: pd.Series[float]) -> Text:
    """Chance deals the same predictions out at random, so a constant rule may still do better."""
    if "chance_cost" in m:
        judge, measure = "Judged by expected cost, the", "cost"
        behind = m["expected_cost"] >= m["chance_cost"]
    else:
        judge, measure, behind = "The", "hit rate", m["accuracy"] <= m["chance_largest"]
    if m["pvalue"] >= ALPHA:
        text = "{} predictions were not significantly better than chance, *p* = {:p}."
        return say(text, judge, m["pvalue"])
    if behind:
        text = (
            "The predictions were significantly related to the true groups, *p* = {:p}, but their "
            "{} was no better than that simple rule's."
        )
        return say(text, m["pvalue"], measure)
    return say(
        "{} predictions were significantly better than chance, *p* = {:p}.", judge, m["pvalue"]
    )


def group_rates(found: Assessment) -> str:
    """How much of each group was classified correctly; of many, the least and the most."""
    rates = (np.diagonal(found.confusion) / found.confusion.sum(axis=1)).dropna()
    each = [say("{:percent} of {}", rate, group) for group, rate in rates.items()]
    if len(rates) > MAX_LISTED:
        return say("from {} to {}", each[rates.argmin()], each[rates.argmax()])
    return series(each)


def _commonest_error(counts: pd.DataFrame) -> str:
    shares = counts.div(counts.sum(axis=1), axis=0).fillna(0).to_numpy(copy=True)
    np.fill_diagonal(shares, 0)
    i, j = divmod(int(shares.argmax()), len(shares))
    text = "The greatest confusion was that {:percent} of {} were assigned to {}."
    return say(text, shares[i, j], counts.index[i], counts.columns[j]) if shares.any() else ""


def hits_table(assessments: Sequence[Assessment]) -> Table:
    """Counts with row percentages; of many groups, only the cases classified correctly."""
    groups = assessments[0].confusion.index
    few = len(groups) <= MAX_LISTED
    names = [*map(str, groups)] if few else ["Own group"]
    cells = [("Predicted group", name + end) for name in names for end in ("", INDENT)]
    labels, rows, totals = [], list[list[float]](), []
    for found in assessments:
        counts = found.confusion.to_numpy()
        sizes, own = counts.sum(axis=1), counts if few else np.diagonal(counts)[:, None]
        shares = own / np.where(sizes > 0, sizes, np.nan)[:, None]
        if len(assessments) > 1:
            labels.append(found.label)
            rows.append([np.nan] * (len(cells) + 1))
        labels += [INDENT * (len(assessments) > 1) + str(group) for group in groups]
        rows += np.column_stack([np.dstack([own, shares]).reshape(len(own), -1), sizes]).tolist()
        totals.append(say("{:percent} in {}", found.accuracy, found.phrase))
    columns = pd.MultiIndex.from_tuples([*cells, ("", "Total")])
    formats: dict[Any, Format] = dict.fromkeys(columns, "count")
    formats |= dict.fromkeys(cells[1::2], "percent")
    headings: dict[Any, str] = {c: "" if k % 2 else c[1] for k, c in enumerate(cells)}
    headings["Predicted group",] = say("Predicted group, *n* (%)")
    note = say("Percentages are of the actual group. The hit rate was {}.", series(totals))
    data = pd.DataFrame(rows, pd.Index(labels, name="Actual group"), columns)
    weighted = ["Counts are weighted."] if (data.iloc[:, -1].dropna() % 1).any() else []
    return Table(
        "Classification results", data, formats, [note, *weighted], headings, bracketed=cells[1::2]
    )
