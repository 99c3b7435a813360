"""The tables of cases used and dropped, and of missing values, with which every summary begins."""

import numpy as np
import pandas as pd

from formda.model.fitted_model import FittedModel
from formda.report.formats import Format
from formda.report.table import Table

# A group that loses this share of its rows may no longer stand for its population.
MUCH_LOST = 0.1
MAX_COLUMNS = 30
# The groups' shares of missing values are uneven if this far apart: in all, or in one column.
UNEVEN = 0.1, 0.5


def cases_tables(fitted: FittedModel, full: bool) -> list[Table]:
    """The cases; and what is missing, if incomplete rows were kept or many were lost."""
    cases, counts = _cases_table(fitted), fitted.case_counts
    if not counts.missing:
        return [cases]
    if counts.n_incomplete:
        return [cases.noting(incomplete_sentence(fitted)), _missing_table(fitted)]
    if loss := _loss_note(fitted):
        return [cases.noting(loss), _missing_table(fitted)]
    return [cases, _missing_table(fitted)] if full else [cases]


def missing_values(fitted: FittedModel) -> pd.DataFrame:
    """The empty cells of each column that the predictors use, by group and in all."""
    cells, names = fitted.case_counts.missing, fitted.blueprint.formula.columns
    groups = [] if fitted.rule is None else fitted.response.groups.tolist()
    totals = dict.fromkeys(names, 0)
    for (name, _), n in cells.items():
        totals[name] += n
    rows = [[*(cells[name, group] for group in groups), totals[name]] for name in names]
    return pd.DataFrame(rows, names, pd.Index([*groups, "Total"], dtype=object))


def incomplete_sentence(fitted: FittedModel) -> str:
    """How many incomplete rows were used, and how."""
    n = fitted.case_counts.n_incomplete
    text = f"The {n:,} cases with missing values were" if n > 1 else "One incomplete case was"
    if not fitted.blueprint.imputes and fitted.spec.method.dissimilarities:
        text += " kept: a dissimilarity is the mean over the columns that both cases have."
    elif not fitted.blueprint.imputes:
        text += " kept."
    elif fitted.spec.method.unsupervised and fitted.rule is None:
        text += " kept: gaps were imputed from the other columns."
    else:
        text += (
            " kept: gaps were imputed from the other predictors, again in every validation fold."
        )
    # Marginal densities say nothing of a value that is missing; any other rule may learn from it.
    blind = getattr(fitted.parameters, "marginalizes", False) and not fitted.blueprint.imputes
    return text if blind or fitted.rule is None else text + _uneven_gaps(fitted)


def _uneven_gaps(fitted: FittedModel) -> str:
    rows, groups = fitted.case_counts, fitted.response.groups
    if None in rows.used:
        return ""
    shares = missing_values(fitted).iloc[:, :-1] / [rows.used[g] + rows.dropped[g] for g in groups]
    worst = shares.iloc[int(np.ptp(shares.to_numpy(), axis=1).argmax())]
    candidates = [("the values", shares.mean()), (fitted.label(str(worst.name)), worst)]
    for (what, found), limit in zip(candidates, UNEVEN, strict=True):
        if np.ptp(found) >= limit:
            return (
                f" The gaps were uneven, from {found.min():.0%} of {what} in {found.idxmin()} to "
                f"{found.max():.0%} in {found.idxmax()}, which may itself have helped to classify."
            )
    return ""


def _loss_note(fitted: FittedModel) -> str:
    rows = fitted.case_counts
    groups = (
        [None] if None in rows.used else [g for g in {**rows.used, **rows.dropped} if g is not None]
    )
    lost = pd.Series([rows.dropped[g] / (rows.dropped[g] + rows.used[g]) for g in groups], groups)
    cannot_keep = rows.in_chunks or fitted.settled.options.get("robust")
    for_gaps = 2 * rows.missing.total() > sum(rows.dropped[g] for g in groups)  # and not weights
    if fitted.blueprint.keeps_gaps or cannot_keep or not for_gaps or lost.max() < MUCH_LOST:
        return ""
    span = f"{lost.max():.0%} of the rows"
    if len(lost) > 1:
        span = f"from {lost.min():.0%} of {lost.idxmin()} to {lost.max():.0%} of {lost.idxmax()}"
    return f'That is {span}; missing="keep" would use the incomplete ones.'


def _missing_table(fitted: FittedModel) -> Table:
    data, rows = missing_values(fitted), fitted.case_counts
    totals = data.iloc[:, -1]
    order = np.argsort(-totals.to_numpy(), kind="stable")[: min((totals > 0).sum(), MAX_COLUMNS)]
    shown = data.set_axis([*map(str, data.columns)], axis=1).iloc[order]
    shown.insert(shown.shape[1], "% of rows", totals / (rows.used + rows.dropped).total(), True)
    more = (totals > 0).sum() - len(shown)
    notes = [f"The emptiest columns; {more:,} more have gaps."] if more else []
    formats: dict[str, Format] = dict.fromkeys(shown.columns, "count")
    return Table("Missing values", shown, {**formats, "% of rows": "percent"}, notes)


def _cases_table(fitted: FittedModel) -> Table:
    """By group, with the priors, if there are groups."""
    rows, rule = fitted.case_counts, fitted.rule
    groups = [] if rule is None else fitted.response.groups.tolist()
    labels = [*groups, "(no group)"] if groups else ["Total"]
    counts = np.append(fitted.counts, 0) if groups else fitted.counts
    data = pd.DataFrame(index=pd.Index(labels, dtype=object))
    if not rows.used or (groups and None in rows.used):  # no rows, or rows of two counts
        data["Cases"] = counts
    else:
        for name, sizes in {"Used": rows.used, "Dropped": rows.dropped}.items():
            known = [sizes[group] for group in groups]
            data[name] = [*known, sizes.total() - sum(known)]
        if rows.weighted:
            data["Effective" if rows.sampling else "Weighted"] = counts
    formats: dict[str, Format] = dict.fromkeys(data.columns, "count")
    if rule is not None:
        shown = data if data.iloc[-1].any() else data.iloc[:-1]
        data = pd.concat([shown, data.sum().to_frame("Total").T]).rename_axis("Group")
        data["Prior"] = np.append(rule.priors, [np.nan] * (len(data) - len(groups)))
    notes = [f"Rows were dropped because {rows.describe_gaps(fitted.label)}."] if rows.gaps else []
    if rows.sampling:
        notes.append("The sampling weights are scaled to the effective cases, which the tests use.")
    return Table("Cases", data, {**formats, "Prior": "fixed"}, notes)
