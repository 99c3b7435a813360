"""The tables that report an assessment. Each takes one entry for each way of assessing."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from formda.report.formats import Format
from formda.report.table import Table
from formda.validation.metrics import ratio

MEASURES = {
    "accuracy": "Hit rate",
    "balanced_accuracy": "Balanced accuracy",
    "kappa": "Kappa",
    "macro_f1": "Macro F1",
    "auc": "AUC",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "expected_cost": "Expected cost",
}
ERRORS = {"rmse": "Root mean squared error", "mae": "Mean absolute error", "r2": "R²"}
_CHANCE: dict[str, tuple[str, Format]] = {
    "accuracy": ("Hit rate", "percent"),
    "accuracy_lower": ("95% interval, lower", "percent"),
    "accuracy_upper": ("95% interval, upper", "percent"),
    "chance_proportional": ("Proportional chance", "percent"),
    "chance_largest": ("Largest group", "percent"),
    "chance_margins": ("Same predictions at random", "percent"),
    "press_q": ("Press's Q", "statistic"),
    "expected_cost": ("Expected cost", "fixed"),
    "expected_cost_lower": ("95% interval of the cost, lower", "fixed"),
    "expected_cost_upper": ("95% interval of the cost, upper", "fixed"),
    "chance_cost": ("Cost of the best constant rule", "fixed"),
    "pvalue": ("p, better than chance", "p"),
}
_OTHERS: dict[str, tuple[str, Format]] = {
    name: (label, "fixed") for name, label in MEASURES.items() if name != "accuracy"
}
FOUND = "accuracy_in_"


def classification_table(confusions: Mapping[str, pd.DataFrame]) -> Table:
    """Counts by actual and predicted group, with the share that is right."""
    parts = {}
    for label, confusion in confusions.items():
        counts = confusion.to_numpy()
        part = pd.DataFrame(counts, list(confusion.index))
        part["total"] = counts.sum(axis=1)
        part["correct"] = ratio(np.diagonal(counts).astype(float), counts.sum(axis=1))
        parts[label] = part
    data = pd.concat(parts, names=[None, "Actual group"])
    columns = [*(("Predicted group", group) for group in confusion.columns), ("", "Total")]
    data.columns = pd.MultiIndex.from_tuples([*columns, ("", "% correct")])
    formats: dict[object, Format] = {
        **dict.fromkeys(columns, "count"),
        ("", "% correct"): "percent",
    }
    return Table("Classification", data, formats, headings={c: str(c[1]) for c in columns})


def cell_table(title: str, cells: Mapping[str, pd.DataFrame], form: Format, note: str) -> Table:
    """Some other figure for each cell of the classification table."""
    data = pd.concat(
        {label: part.set_axis(list(part.index)) for label, part in cells.items()},
        names=[None, "Actual group"],
    )
    data.columns = pd.MultiIndex.from_tuples([("Predicted group", g) for g in data.columns])
    return Table(title, data, form, [note], {c: str(c[1]) for c in data.columns})


def interval_tables(intervals: Mapping[str, pd.DataFrame], groups: pd.Index) -> list[Table]:
    """What `conf_int` gives, unless every interval is withheld."""
    names = {"ppv": "Positive predictive value", "npv": "Negative predictive value", **MEASURES}
    data = pd.concat(intervals).rename(lambda name: names.get(name, name.capitalize()), level=1)
    data = data.dropna().set_axis(["Estimate", "95% lower", "95% upper"], axis=1)
    notes = [f"The positive group is {groups[1]}."] if len(groups) == 2 else []
    return [Table("Intervals", data, "fixed", notes)] if len(data) else []


def chance_table(measures: Mapping[str, pd.Series[float]]) -> Table:
    """The hit rate against what chance would give."""
    return _measures("Hit rate against chance", measures, _CHANCE)


def performance_table(measures: Mapping[str, pd.Series[float]], chance: bool = True) -> Table:
    """The other measures, after the hit rate and its tests if `chance` is set."""
    return _measures("Performance", measures, _CHANCE | _OTHERS if chance else _OTHERS)


def record_of(n: float, measures: pd.Series[float], by_group: pd.DataFrame) -> pd.Series[float]:
    """What a saved rule keeps of an assessment."""
    rates = {f"{FOUND}{group}": rate for group, rate in by_group["sensitivity"].items()}
    kept = {name: measures[name] for name in _CHANCE | _OTHERS if name in measures}
    return pd.Series({"n": n, **kept, **rates}, dtype=float)


def record_table(records: Mapping[str, Mapping[str, float]]) -> Table:
    """The performance that a saved rule has on record."""
    rows: dict[str, tuple[str, Format]] = {"n": ("Cases", "count"), **_CHANCE, **_OTHERS}
    rows |= {name: (label, "number") for name, label in ERRORS.items()}
    for name in (name for record in records.values() for name in record if name not in rows):
        rows[name] = (f"Hit rate in {name.removeprefix(FOUND)}", "percent")
    measures = {label: pd.Series(record) for label, record in records.items()}
    return _measures("Performance when saved", measures, rows)


def group_table(by_group: pd.DataFrame) -> Table:
    """Each group against the rest."""
    headings = {name: name.capitalize() for name in by_group.columns} | {"n": "n", "auc": "AUC"}
    formats: dict[str, Format] = {
        name: "count" if name == "n" else "fixed" for name in by_group.columns
    }
    return Table("Performance by group", by_group, formats, headings=headings)


def _measures(
    title: str, measures: Mapping[str, pd.Series[float]], rows: Mapping[str, tuple[str, Format]]
) -> Table:
    data = pd.DataFrame(dict(measures)).reindex(list(rows)).dropna(how="all")
    data.index = pd.Index([rows[name][0] for name in data.index])
    return Table(title, data, "fixed", row_formats=dict(rows.values()))
