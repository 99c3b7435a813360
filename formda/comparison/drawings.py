"""The plots of a comparison."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from formda.errors import FormdaError
from formda.plots import assessment, comparison
from formda.plots.canvas import draw
from formda.results.partition import OTHERS, draw_partition, telling_columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from formda.comparison.results import Comparison


def _labels(results: Comparison) -> list[str]:
    """The methods that worked, best first."""
    labels = [k for k in results.table.index if k in results.assessments and k != "baseline"]
    if not labels:
        raise FormdaError("No method could be fitted, so there is nothing to draw.")
    return labels


def _scores(results: Comparison, ax: Axes | None) -> Figure:
    table, labels, criterion = results.table, _labels(results), results.criterion
    drawing = partial(
        comparison.scores,
        names=[f"{k} †" if table.loc[k, "note"] else str(k) for k in labels],
        values=table.loc[labels, criterion].to_numpy(),
        intervals=np.array([results.interval(k) for k in labels]),
        leading=[k == results.best or k in results.equivalent for k in labels],
        baseline=table[criterion]["baseline"],
        title=(
            f"{results._layout.label} {'hit rate' if criterion == 'accuracy' else 'expected cost'}"
        ),
        as_percent=criterion == "accuracy",
    )
    return draw(drawing, ax)


def _roc(results: Comparison, ax: Axes | None) -> Figure:
    table, groups = results.table, results.fits["baseline"].groups
    curves = {
        str(k): comparison.mean_curve(list(results.assessments[k].curves("roc").values()))
        for k in _labels(results)
        if not np.isnan(table["auc"][k])
    }
    if not curves:
        raise FormdaError("None of these methods gives probabilities, so there is no ROC curve.")
    what = (
        f"{groups[1]} against {groups[0]}"
        if len(groups) == 2
        else "mean over groups, each against the rest"
    )
    return draw(lambda a: assessment.roc(a, curves, f"{results._layout.label}: {what}"), ax)


def _confusion(results: Comparison, ax: Axes | None) -> Figure:
    groups = results.fits["baseline"].groups.tolist()

    def panel(label: str, a: Axes) -> None:
        assessment.confusion(
            a, results.assessments[label].confusion.to_numpy(), groups, label, small=True
        )

    return _panels(results, ax, panel)


def _regions(results: Comparison, ax: Axes | None) -> Figure:
    sample = results.fits["baseline"].sample
    axes = telling_columns(sample, sample.blueprint.formula.columns)

    def panel(label: str, a: Axes) -> None:
        fit = results.fits[label]
        draw_partition(a, fit._trained, fit.sample, axes, small=True)
        a.set_title(label, fontsize=9)

    others = len(sample.blueprint.formula.columns) > len(axes)
    return _panels(results, ax, panel, OTHERS * others)


def _panels(
    results: Comparison, ax: Axes | None, panel: Callable[[str, Axes], Any], note: str = ""
) -> Figure:
    if ax is not None:
        raise FormdaError("This plot has a panel for each method, so it makes its own figure.")
    return comparison.panels([partial(panel, label) for label in _labels(results)], note)


PLOTS = {
    "scores": _scores,
    "roc": _roc,
    "confusion": _confusion,
    "regions": _regions,
    "partition": _regions,
}
