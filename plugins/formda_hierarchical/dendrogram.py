"""The dendrogram, with its cut."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from formda.plugin import Array, Axes
from formda_hierarchical.tree import Tree

MAX_NAMED = 60
MAX_NUMBERED = 25
# Lower merges of a larger tree would only run together.
MAX_MERGES = 250


def draw_dendrogram(
    ax: Axes, tree: Tree, labels: Array, names: Sequence[Any], linkage: str
) -> None:
    """Branches coloured and numbered by cluster, each as wide as its share of the cases."""
    from formda.plugin import drawing

    n, k = len(tree), int(labels.max()) + 1
    first = max(0, n - 1 - max(MAX_MERGES, k))
    clusters = labels[tree.leaves[tree.starts]]
    # A space between clusters keeps one of a single case in sight among thousands.
    spaces = np.cumsum(np.diff(labels[tree.leaves], prepend=-1) != 0) - 1
    space = 0 if n <= MAX_NAMED else n / max(40, 2 * k)
    x = tree.starts + (tree.sizes - 1) / 2 + space * spaces[tree.starts]
    for node, (left, right) in enumerate(tree.children[first:], n + first):
        x[node] = (x[left] + x[right]) / 2
    colors = np.array([*map(drawing.color, range(k)), drawing.INK])
    _branches(ax, tree, first, x, colors[np.where(np.arange(len(x)) < 2 * n - k, clusters, k)])

    top, right = tree.heights.max() or 1, n - 0.5 + space * (k - 1)
    ax.set(xlim=(-0.5 - n / 80, right + n / 80), ylim=(0, 1.04 * top))
    ax.set_ylabel(f"Height ({linkage} linkage)")
    ax.spines["bottom"].set_visible(False)
    if n <= MAX_NAMED:
        texts = [drawing.short(names[i], 40).replace("\n", " ") for i in tree.leaves]
        ax.set_xticks(range(n), texts, rotation=90, fontsize=9 if n <= 35 else 6.5)
        ax.tick_params(axis="x", length=0)
        drawing.resize(ax, 6.5, 4 + 0.06 * max(map(len, texts)))
    else:
        ax.set(xticks=[], xlabel=f"{n:,} cases")
    if first:
        drawing.caption(ax, f"The last {n - 1 - first} merges; a wedge stands for a whole branch.")

    if k > 1:
        level = sum(tree.gap(k)) / 2
        look: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}
        ax.axhline(level, label=f"Cut, at {k:,} clusters", **look)
        ax.legend(frameon=False, fontsize=9, loc="lower center", bbox_to_anchor=(0.5, 1))
    if 1 < k <= MAX_NUMBERED:
        tops = np.unique(tree.cut(k)[0][:n])
        spots = np.column_stack([x[tops], np.full(k, level)])
        drawing.annotate(ax, spots, (clusters[tops] + 1).tolist(), fontsize=9, fontweight="bold")


def _branches(ax: Axes, tree: Tree, first: int, x: Array, colors: Array) -> None:
    """The merges from `first` on, and a wedge for each branch below them."""
    from matplotlib.collections import LineCollection, PolyCollection

    n, y = len(tree), np.append(np.zeros(len(tree)), tree.heights)
    nodes = tree.children[first:].ravel()
    above = np.repeat(np.arange(n + first, 2 * n - 1), 2)
    for start, end, owners in (
        ((x[nodes], y[nodes]), (x[nodes], y[above]), nodes),
        ((x[nodes], y[above]), (x[above], y[above]), above),
    ):
        lines = LineCollection(list(np.transpose([start, end], (2, 0, 1))), capstyle="projecting")
        lines.set(color=colors[owners].tolist(), linewidth=1.3 if n <= MAX_NAMED else 0.7)
        ax.add_collection(lines)
    folded = nodes[(nodes >= n) & (nodes < n + first)]
    corners = [
        [(x[node] - half, 0), (x[node], y[node]), (x[node] + half, 0)]
        for node, half in zip(folded, tree.sizes[folded] / 2, strict=True)
    ]
    ax.add_collection(PolyCollection(corners, facecolors=colors[folded].tolist(), alpha=0.45))
