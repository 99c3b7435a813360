"""Drawings that set methods side by side."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from formda.numerics.arrays import Array
from formda.plots import groups, style
from formda.plots.canvas import make_literal, new_figure, resize


def scores(
    ax: Axes,
    names: Sequence[str],
    values: Array,
    intervals: Array,
    leading: Sequence[bool],
    baseline: float,
    title: str,
    as_percent: bool,
) -> None:
    """A point and an interval for each method; the leading ones are filled."""
    resize(ax, 6.5, 1.7 + 0.3 * len(names))
    rows, blue = np.arange(len(names)), style.color(0)
    ax.hlines(rows, intervals[:, 0], intervals[:, 1], color=blue, linewidth=1.4)
    ax.scatter(
        values, rows, 42, [blue if lead else "white" for lead in leading], edgecolor=blue, zorder=3
    )
    ax.axvline(baseline, color=style.INK, linestyle="--", linewidth=0.9)
    ax.annotate(
        "baseline",
        (baseline, 1),
        xycoords=("data", "axes fraction"),
        ha="center",
        va="bottom",
        fontsize=8,
    )
    ax.set_yticks(rows, [style.short(name) for name in names])
    ax.set(ylim=(len(names) - 0.4, -0.6), xlabel=f"{title}, with 95% interval")
    ax.grid(axis="x", color="#eeeeee")
    ax.set_axisbelow(True)
    if as_percent:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.set_xlim(right=min(ax.get_xlim()[1], 1.01))
    blind = " † Without labels." if any(name.endswith("†") for name in names) else ""
    groups.caption(ax, f"Filled: the best, and those not shown to be worse.{blind}")


def mean_curve(curves: Sequence[tuple[Array, ...]]) -> tuple[Array, ...]:
    """The mean height of ROC curves, in the same form: members found, and others."""
    if len(curves) == 1:
        return curves[0]
    grid = np.linspace(0, 1, 20_001)
    heights = np.mean(
        [np.interp(grid, false / false[-1], found / found[-1]) for found, false in curves], axis=0
    )
    return np.append(0, heights), np.append(0, grid)


def panels(drawings: Sequence[Callable[[Axes], Any]], note: str) -> Figure:
    """A grid of small plots on the same axes, labelled on the outside and with one legend."""
    n = len(drawings)
    columns = min(n, 2 if n == 4 else 3 if n < 10 else 4)
    rows = -(-n // columns)
    figure = new_figure((2.1 * columns + 1, 2.1 * rows + 1))
    grid = figure.subplots(rows, columns, squeeze=False).ravel()
    for i, (ax, drawing) in enumerate(zip(grid, drawings, strict=False)):
        drawing(ax)
        ax.tick_params(labelsize=7, labelleft=i % columns == 0, labelbottom=i + columns >= n)
        ax.set_xlabel(ax.get_xlabel() if i + columns >= n else "", fontsize=8)
        ax.set_ylabel("" if i % columns else ax.get_ylabel(), fontsize=8)
    for ax in grid[n:]:
        ax.remove()
    handles, labels = grid[0].get_legend_handles_labels()
    if handles:
        labels = [label.removeprefix(" ") for label in labels]
        look: dict[str, Any] = {
            "frameon": False,
            "fontsize": 8,
            "title_fontsize": 8,
            "markerscale": 2,
        }
        figure.legend(
            handles,
            labels,
            loc="outside lower center",
            ncols=min(len(labels), columns + 1),
            title=note,
            **look,
        )
    make_literal(figure)
    return figure
