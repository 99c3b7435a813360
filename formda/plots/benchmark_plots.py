"""Drawings of several methods on several data sets."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from formda.numerics.arrays import Array
from formda.plots import groups, style
from formda.plots.canvas import resize

NAME_WIDTH, NAME_LINES = 26, 3


def scores(
    ax: Axes,
    sets: Sequence[Any],
    methods: Sequence[Any],
    marks: Sequence[str],
    values: Array,
    errors: Array,
    title: str,
    as_percent: bool,
    note: str,
) -> None:
    """A band for each data set, in which each method has its own height, so that ties show."""
    (n, k), names = values.shape, _names(methods, marks)
    legend = 0.17 * sum(name.count("\n") + 1.4 for name in names)
    resize(ax, 6.5, 1.1 + max(min(n * max(0.45, 0.07 * k), 8), 0.22 * n, legend))
    for j, name in enumerate(names):
        rows, color = np.arange(n) + 0.8 * ((j + 0.5) / k - 0.5), style.color(j)
        ax.hlines(rows, values[:, j] - errors[:, j], values[:, j] + errors[:, j], color, lw=1)
        ax.scatter(
            values[:, j], rows, 20, color, marker=style.marker(j), label=f" {name}", zorder=3
        )
    for i in range(0, n, 2):
        ax.axhspan(i - 0.5, i + 0.5, color="#f3f3f3", linewidth=0, zorder=0)
    ax.set_yticks(range(n), _names(sets, [""] * n), fontsize=9)
    ax.tick_params(axis="y", length=0)
    ax.set(ylim=(n - 0.5, -0.5), xlabel=title)
    if as_percent:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.set_xlim(right=min(ax.get_xlim()[1], 1 + np.ptp(ax.get_xlim()) / 40))
        ax.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
    groups.legend(ax)
    if note:
        groups.caption(ax, note)


def critical_difference(
    ax: Axes,
    methods: Sequence[Any],
    marks: Sequence[str],
    ranks: Array,
    cliques: Sequence[tuple[float, float]],
    title: str,
    note: str,
) -> None:
    """Demšar's diagram. The methods come best first, and a clique is a span of mean ranks."""
    k, half, names = len(ranks), (len(ranks) + 1) // 2, _names(methods, marks)
    # Heights are in inches, down from the axis.
    step = 0.1 + 0.14 * max(name.count("\n") + 1 for name in names)
    top, margin = 0.25 + 0.09 * len(cliques), 0.14 * (k - 1)
    height = top + step * (half - 0.4)
    resize(ax, 6.5, height + 1.1)
    for i, (name, rank) in enumerate(zip(names, ranks.tolist(), strict=True)):
        side, end, row = (-1, 1 - margin, i) if i < half else (1, k + margin, k - 1 - i)
        y, (outer, inner) = top + step * row, ("right", "left")[::-side]
        ax.plot([rank, rank, end], [0, y, y], color=style.INK, linewidth=0.8, clip_on=False)
        look: dict[str, Any] = {"textcoords": "offset points", "annotation_clip": False}
        ax.annotate(name, (end, y), (4 * side, 0), ha=outer, va="center", fontsize=9, **look)
        ax.annotate(f"{rank:.2f}", (end, y), (-side, 2), ha=inner, fontsize=7.5, **look)
    ax.scatter(ranks, np.zeros(k), 12, style.INK, clip_on=False, zorder=4)
    for i, clique in enumerate(cliques):
        ends = np.add(clique, 0.003 * (k - 1) * np.array([-1, 1]))
        ax.plot(ends, [0.13 + 0.09 * i] * 2, color=style.color(0), linewidth=3.2, gid="clique")
    ax.set(xlim=(1 - margin, k + margin), ylim=(height, 0), yticks=[])
    ax.set_xticks(range(1, k + 1, 1 + k // 16))
    ax.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False, labelsize=9)
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=(1, k))
    ax.set_title(title, fontsize=10)
    lines = (textwrap.fill(line, 80) for line in note.splitlines())
    ax.set_xlabel("\n".join(lines), fontsize=8, color=style.INK)


def _names(labels: Sequence[Any], marks: Sequence[str]) -> list[str]:
    """On a few lines each; and whole, if cutting them short would make two alike."""
    cut = [textwrap.fill(str(k), NAME_WIDTH, max_lines=NAME_LINES, placeholder="…") for k in labels]
    whole = [textwrap.fill(str(label), NAME_WIDTH) for label in labels]
    names = cut if len(set(cut)) == len(cut) else whole
    return [f"{name} {mark}".rstrip() for name, mark in zip(names, marks, strict=True)]
