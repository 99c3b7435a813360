"""The plots of a comparison."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from formda.comparison.ranking import CRITERIA, Ranking
from formda.errors import FormdaError
from formda.plots import Axes, Figure, assessment_plots, comparison
from formda.plots.canvas import draw
from formda.results.partition import OTHERS, draw_partition, telling_columns


def _labels(ranking: Ranking) -> list[str]:
    """The methods that worked, best first."""
    labels = [k for k in ranking.table.index if k in ranking.assessments and k != "baseline"]
    if not labels:
        raise FormdaError("No method could be fitted, so there is nothing to draw.")
    return labels


def _scores(ranking: Ranking, ax: Axes | None) -> Figure:
    table, criterion = ranking.table, ranking.criterion
    labels = [label for label in _labels(ranking) if label in ranking.ranked]
    drawing = partial(
        comparison.scores,
        names=[f"{k} †" if table.loc[k, "note"] else str(k) for k in labels],
        values=table.loc[labels, criterion].to_numpy(),
        intervals=np.array([ranking.assessments[k].interval(criterion) for k in labels]),
        leading=[k == ranking.best or k in ranking.equivalent for k in labels],
        baseline=table[criterion]["baseline"],
        title=f"{ranking.baseline.label} {CRITERIA[criterion]}",
        as_percent="accuracy" in criterion,
    )
    return draw(drawing, ax)


def _roc(ranking: Ranking, ax: Axes | None) -> Figure:
    table, groups = ranking.table, ranking.sample.groups
    curves = {
        str(k): comparison.mean_curve(list(ranking.assessments[k].curves("roc").values()))
        for k in _labels(ranking)
        if not np.isnan(table["auc"][k])
    }
    if not curves:
        raise FormdaError("None of these methods gives probabilities, so there is no ROC curve.")
    what = (
        f"{groups[1]} against {groups[0]}"
        if len(groups) == 2
        else "mean over groups, each against the rest"
    )
    title = f"{ranking.baseline.curve_label}: {what}"
    aucs = {str(label): auc for label, auc in table["auc"].items()}
    return draw(lambda a: assessment_plots.roc(a, curves, title, aucs), ax)


def _confusion(ranking: Ranking, ax: Axes | None) -> Figure:
    groups = ranking.sample.groups.tolist()

    def panel(label: str, a: Axes) -> None:
        assessment_plots.confusion(
            a, ranking.assessments[label].confusion.to_numpy(), groups, label, small=True
        )

    return _panels(ranking, ax, panel)


def _regions(ranking: Ranking, ax: Axes | None) -> Figure:
    sample = ranking.sample
    axes = telling_columns(sample, sample.blueprint.formula.columns)

    def panel(label: str, a: Axes) -> None:
        draw_partition(a, ranking.fits[label], sample, axes, small=True)
        a.set_title(label, fontsize=9)

    others = len(sample.blueprint.formula.columns) > len(axes)
    return _panels(ranking, ax, panel, OTHERS if others else "")


def _panels(
    ranking: Ranking, ax: Axes | None, panel: Callable[[str, Axes], Any], note: str = ""
) -> Figure:
    if ax is not None:
        raise FormdaError("This plot has a panel for each method, so it makes its own figure.")
    return comparison.panels([partial(panel, label) for label in _labels(ranking)], note)


PLOTS = {"scores": _scores, "roc": _roc, "confusion": _confusion, "regions": _regions}
