"""The drawn tree and the pruning curve."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from formda.plugin import Column, drawing, show
from formda_cart.tree import Tree
from formda_cart.wording import branches, fitting_depth

# What is predicted, a remark on it, and the number of its colour and marker.
Tip = tuple[str, str, int]

# What a page can hold, and its width and that of the leaves' labels in inches.
MAX_TIPS, MAX_DEPTH = 18, 6
WIDTH, TIP_WIDTH = 6.5, 1.7
# A tree that fits whole within this depth, as any of ten leaves does, gets a wider figure.
MAX_WHOLE_DEPTH = 9


def draw_tree(ax: Axes, tree: Tree, columns: Sequence[Column], tip: Callable[[int], Tip]) -> None:
    """From left to right, so that each leaf has a line to itself however long the names are."""
    depth, splits = fitting_depth(tree, MAX_TIPS, MAX_WHOLE_DEPTH), tree.splits
    if len(list(branches(tree, columns, depth))) < len(tree):
        depth = min(depth, MAX_DEPTH)
    shown = list(branches(tree, columns, depth))
    ends = [b.node for b in shown if not splits[b.node] or b.depth == depth]
    step = min(1.6, (WIDTH - TIP_WIDTH - 0.3) / np.clip(depth, 1, MAX_DEPTH))
    width = TIP_WIDTH + 0.3 + step * max(depth, 1)
    size = 9 if depth < 4 else 8 if depth < 5 else 7
    y = {node: float(place) for place, node in enumerate(ends)}
    for branch in reversed(shown):
        if branch.node not in y:
            low, high = (y[child] for child in tree.children[branch.node])
            y[branch.node] = (low + high) / 2
            _line(ax, [branch.depth * step] * 2, [low, high])

    def write(text: str, x: float, node: int, above: bool, indent: float, **look: str) -> int:
        offset, va = (indent, 1.5 if above else -2.5), "bottom" if above else "top"
        ax.annotate(
            text, (x, y[node]), offset, textcoords="offset points", va=va, fontsize=size
        ).set(in_layout=False, **look)
        return text.count("\n") + 1

    def wrap(text: str, inches: float) -> str:
        return _wrap(text, int((72 * inches - 6) / (0.58 * size)))

    lines = 2
    for branch in shown:
        node, start = branch.node, (branch.depth - 1) * step if branch.depth else -0.1
        stop = (depth if node in ends else branch.depth) * step
        _line(ax, [start, stop], [y[node]] * 2)
        if branch.depth:
            used = write(wrap(branch.name, stop - start), start, node, True, 3)
            lines = max(lines, used + write(wrap(branch.side, stop - start), start, node, False, 3))
        if node in ends:
            label, remark, look = tip(node)
            color = drawing.color(look)
            face = "white" if splits[node] else color
            ax.plot(stop, y[node], marker=drawing.marker(look), ms=8, mfc=face, mec=color)
            used = write(wrap(label, TIP_WIDTH - 0.2), stop, node, True, 9, fontweight="bold")
            remark = wrap(f"n = {show(tree.cases[node], 'count')}, {remark}", TIP_WIDTH)
            lines = max(lines, used + write(remark, stop, node, False, 9, color=drawing.INK))
    ax.set(xlim=(-0.15, width - 0.3), ylim=(len(ends) - 0.4, -0.6), xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    row = max((1.2 * size * lines + 9) / 72, min(0.7, 3 / len(ends)))
    drawing.resize(ax, width, row * (len(ends) + 0.2) + 0.15 + 0.3 * (len(shown) < len(tree)))
    if len(shown) < len(tree):
        leaves = (len(tree) + 1) // 2
        drawing.caption(
            ax, f"A tree of {leaves:,} leaves, cut at depth {depth}. Open marks split further."
        )


def _line(ax: Axes, x: list[float], y: list[float]) -> None:
    ax.plot(x, y, color=drawing.INK, linewidth=0.9, solid_capstyle="projecting")


def _wrap(text: str, width: int) -> str:
    """At most three lines, broken at spaces or after the marks that join the words of a name."""
    lines = [""]
    for word in re.findall(r"[<≥=] \S+ ?|[^ _:]*[ _:]|[^ _:]+", text):
        if len(lines[-1] + word.rstrip()) <= width:
            lines[-1] += word
        else:
            lines += [word[i : i + width + 1] for i in range(0, len(word), width + 1)]
    lines = [line.rstrip() for line in lines if line.strip()]
    return "\n".join(lines if len(lines) <= 3 else [*lines[:2], lines[2][: width - 1] + "…"])


def draw_pruning(ax: Axes, table: pd.DataFrame, chosen: int, cp: float, folds: str) -> None:
    """The error of each subtree by its size, on the training rows and cross-validated."""
    leaves, error, se = table["nsplit"].to_numpy() + 1, table["xerror"], table["xstd"]
    size = 4 if len(table) < 40 else 0
    ax.plot(leaves, table["rel error"], **drawing.line(1), marker="^", ms=size, label="Training")
    if error.notna().all():
        label = f"{folds}, ± 1 SE" if se.notna().all() else folds
        ax.plot(leaves, error, **drawing.line(0), marker="o", ms=size, label=label)
        ax.fill_between(leaves, error - se, error + se, color=drawing.color(0), alpha=0.15, lw=0)
    label = f"Chosen, cp = {cp:.3g}"
    ax.axvline(leaves[chosen], color=drawing.INK, linestyle=":", linewidth=1.1, label=label)
    if leaves[-1] > 40:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:,.0f}")
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Leaves", ylabel="Error relative to the root's", ylim=(0, None))
    drawing.legend(ax)
