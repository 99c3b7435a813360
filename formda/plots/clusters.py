"""Drawings of clusters and maps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from formda.numerics.arrays import Array
from formda.plots import groups, style
from formda.plots.canvas import resize

MAX_NAMED = 80
MAX_PROFILED = 30


def labelled_map(
    ax: Axes,
    points: Array,
    names: Sequence[Any] | None,
    codes: Array,
    labels: pd.Index,
    axes: Sequence[str] = ("Dimension 1", "Dimension 2"),
    equal: bool = True,
) -> None:
    """Points on their first two axes, marked by group if there are `labels`, and named if few."""
    if points.shape[1] == 1:
        points = np.column_stack(
            [points, codes + np.random.default_rng(0).uniform(-0.3, 0.3, len(codes))]
        )
        ax.set_yticks([])
    else:
        ax.set_ylabel(axes[1])
        ax.set_aspect("equal" if equal else "auto", adjustable="datalim")
    groups.scatter(ax, points[:, :2], codes, labels.tolist() or [""])
    ax.set_xlabel(axes[0])
    if len(labels):
        groups.legend(ax, labels.name)
    if names is not None and len(names) <= MAX_NAMED:
        ax.margins(0.1)
        groups.annotate(ax, points[:, :2], names)


def elbow(ax: Axes, ks: Array, within: Array, silhouette: Array, chosen: int) -> None:
    """The sum of squares within clusters by k, with the mean silhouette on a second axis."""
    ax.plot(ks, within, marker="o", label="Within clusters", **style.line(0))
    ax.plot([], [], marker="^", label="Silhouette", **style.line(1))
    ax.axvline(chosen, color=style.FAINT, linestyle=":", label=f"k = {chosen}")
    twin = ax.twinx()
    twin.plot(ks, silhouette, marker="^", **style.line(1))
    twin.set(ylabel="Mean silhouette", ylim=(min(0, np.nanmin(silhouette)), 1))
    twin.spines["top"].set_visible(False)
    ax.set(xlabel="Number of clusters", ylabel="Sum of squares within clusters", ylim=(0, None))
    ax.set_xticks(ks[:: 1 + len(ks) // 20])
    ax.legend(frameon=False, fontsize=9, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))


def silhouettes(ax: Axes, widths: Array, codes: Array, weights: Array, k: int) -> None:
    """Each case's width, sorted within its cluster, and the mean."""
    start, middles = 0.0, []
    for c in range(k):
        rows = np.flatnonzero(codes == c)
        rows = rows[np.argsort(-widths[rows])]
        edges = start + np.append(0, np.cumsum(weights[rows]))
        ax.stairs(widths[rows], edges, orientation="horizontal", fill=True, color=style.colour(c))
        middles.append((edges[0] + edges[-1]) / 2)
        start = edges[-1] + weights.sum() / 50
    mean = np.average(widths, weights=weights)
    ax.axvline(mean, color="black", linestyle="--", linewidth=1, label=f"Mean, {mean:.2f}")
    ax.set_yticks(middles, [str(c + 1) for c in range(k)])
    ax.set(xlabel="Silhouette width", ylabel="Cluster", xlim=(min(0, widths.min() - 0.02), 1))
    ax.invert_yaxis()
    ax.legend(frameon=False, fontsize=9, loc="lower right")


def profiles(ax: Axes, scores: Array, names: Sequence[str]) -> None:
    """Each cluster's standardized means, (clusters, columns), for the columns that differ most."""
    shown = np.sort(np.argsort(-np.ptp(scores, axis=0))[:MAX_PROFILED])
    resize(ax, 6.5, max(2.8, 1.4 + 0.3 * len(shown)))
    for c, row in enumerate(scores[:, shown]):
        ax.plot(row, range(len(shown)), marker=style.marker(c), label=str(c + 1), **style.line(c))
    ax.axvline(0, color=style.FAINT, linewidth=0.8, zorder=0)
    ax.set_yticks(range(len(shown)), [style.short(names[j], 32) for j in shown], fontsize=9)
    ax.set(
        xlabel="Cluster mean, in standard deviations from the overall mean",
        ylim=(len(shown) - 0.5, -0.5),
    )
    groups.legend(ax, "Cluster")
    if len(shown) < len(names):
        groups.caption(ax, f"The {len(shown)} of {len(names):,} columns that differ most.")
