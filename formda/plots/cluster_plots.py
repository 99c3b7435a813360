"""Drawings of clusters and maps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from formda.numerics.arrays import Array
from formda.plots import groups, style
from formda.plots.canvas import resize
from formda.plots.names import annotate

MAX_NAMED = 80
MAX_PROFILED = 30
MAX_LINES = 6
MAX_PRINTED = 20


def labeled_map(
    ax: Axes,
    points: Array,
    names: Sequence[Any] | None,
    codes: Array,
    labels: pd.Index,
    axes: Sequence[str] = ("Dimension 1", "Dimension 2"),
    equal: bool = True,
    rings: tuple[str, Array] | None = None,
    arrows: pd.DataFrame | None = None,
) -> None:
    """Points on their first two axes, marked by group if there are `labels`, and named if few.

    `rings` is a title for the legend, and the positions of the points to draw a ring around.
    `arrows` has a row for each, by name, of length 1 at most.
    """
    if points.shape[1] == 1:
        points = np.column_stack(
            [points, codes + np.random.default_rng(0).uniform(-0.3, 0.3, len(codes))]
        )
        ax.set_yticks([])
    else:
        ax.set_ylabel(axes[1])
        ax.set_aspect("equal" if equal else "auto", adjustable="datalim")
    groups.scatter(ax, points[:, :2], codes, labels.tolist() or [""])
    if rings is not None:
        look: dict[str, Any] = {"facecolor": "none", "edgecolor": "black", "linewidth": 1.3}
        title, ringed = rings[0], points[rings[1]]
        ax.scatter(ringed[:, 0], ringed[:, 1], s=130, label=title, zorder=4, **look)
    ax.set_xlabel(axes[0])
    if len(labels):
        groups.legend(ax, labels.name)
    named = names is not None and len(names) <= MAX_NAMED
    if named or arrows is not None:
        ax.margins(0.1)
    shafts = None if arrows is None else _arrows(ax, points[:, :2], arrows)
    if named and names is not None:
        annotate(ax, points[:, :2], names, avoid=shafts)


def _arrows(ax: Axes, points: Array, arrows: pd.DataFrame) -> Array:
    """Draw them from the middle of the map, and give dots along them for names to avoid."""
    center, tips = points.mean(axis=0), arrows.to_numpy(dtype=float)
    # As long as fits among the points, so that the map keeps its scale.
    room = np.ptp(points, axis=0)[: tips.shape[1]] / 2
    tips = tips / ((abs(tips) / room.clip(room.max() / 2)).max() or 1)
    resize(ax, 6.5, 5.6 if tips.shape[1] > 1 else 4.4)
    starts = np.tile(center, (len(tips), 1))
    if tips.shape[1] == 1:  # one above another
        starts[:, 1] = points[:, 1].max() + 0.15 * np.arange(1, len(tips) + 1)
        tips = np.pad(tips, ((0, 0), (0, 1)))
    look = {"arrowstyle": "-|>", "color": "black", "linewidth": 1.1, "shrinkA": 0, "shrinkB": 0}
    for start, end in zip(starts, starts + tips, strict=True):
        ax.annotate("", end, start, arrowprops=look, zorder=4)
    ax.update_datalim(starts + 1.05 * tips)
    ax.autoscale_view()
    shafts = np.concatenate([starts + share * tips for share in np.linspace(0, 0.95, 12)])
    avoid = shafts if len(points) > MAX_NAMED else np.vstack([shafts, points])
    annotate(ax, starts + tips, arrows.index.tolist(), avoid, fontsize=9, fontweight="bold")
    return shafts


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


def silhouette_bars(ax: Axes, widths: Array, codes: Array, weights: Array, k: int) -> None:
    """Each case's width, sorted within its cluster, and the mean."""
    start, middles = 0.0, []
    for c in range(k):
        rows = np.flatnonzero(codes == c)
        rows = rows[np.argsort(-widths[rows])]
        edges = start + np.append(0, np.cumsum(weights[rows]))
        ax.stairs(widths[rows], edges, orientation="horizontal", fill=True, color=style.color(c))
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
    (_profile_lines if len(scores) <= MAX_LINES else _profile_grid)(ax, scores[:, shown])
    ax.set_yticks(range(len(shown)), [style.short(names[j], 32) for j in shown], fontsize=9)
    ax.set_ylim(len(shown) - 0.5, -0.5)
    if len(shown) < len(names):
        groups.caption(ax, f"The {len(shown)} of {len(names):,} columns that differ most.")


def _profile_lines(ax: Axes, scores: Array) -> None:
    for c, row in enumerate(scores):
        ax.plot(row, range(len(row)), marker=style.marker(c), label=str(c + 1), **style.line(c))
    ax.axvline(0, color=style.FAINT, linewidth=0.8, zorder=0)
    ax.set_xlabel("Cluster mean, in SDs from the overall mean")
    groups.legend(ax, "Cluster")


def _profile_grid(ax: Axes, scores: Array) -> None:
    """Many lines would tangle. The printed values carry the sign over to grey."""
    k, reach = len(scores), min(3, abs(scores).max()) or 1
    grid = ax.imshow(
        scores.T, "RdBu_r", vmin=-reach, vmax=reach, aspect="auto", interpolation="nearest"
    )
    if k > MAX_PRINTED:
        ax.figure.colorbar(grid, ax=ax)
    for (c, j), score in np.ndenumerate(scores) if k <= MAX_PRINTED else ():
        text, dark = f"{round(score, 1) + 0:.1f}".replace("-", "−"), abs(score) > 0.6 * reach
        look: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": min(8, 96 / k)}
        ax.text(c, j, text, color="white" if dark else "black", **look)
    ticks = np.arange(0, k, 1 + (k - 1) // MAX_PRINTED)
    ax.set_xticks(ticks, map(str, ticks + 1), fontsize=9)
    ax.set_xlabel("Cluster")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_title("Cluster mean, in SDs from the overall mean", fontsize=10)
