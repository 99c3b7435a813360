"""Cases in their groups, and the regions that a rule gives to each."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.markers import MarkerStyle

from formda.numerics.arrays import Array
from formda.plots import style

MAX_POINTS = 5000
# Ties are jittered if they hide more than this share of the cases.
MAX_HIDDEN = 0.05

# Points (m, 2), or (m, 1) on a line, to the group of each.
Classify = Callable[[Array], Array]


def scatter(
    ax: Axes,
    points: Array,
    codes: Array,
    labels: Sequence[Any],
    faint: bool = False,
    small: bool = False,
    keep: Array | None = None,
) -> Array:
    """The cases, or a seeded sample of each large group, and return where each one is.

    Groups are interleaved, small ones nearer the top, so that none hides another. Ties are
    jittered. The cases at the positions in `keep` are always drawn.
    """
    rng, quota, n = np.random.default_rng(0), MAX_POINTS // len(labels), len(points)
    members = [np.flatnonzero(codes == j) for j in range(len(labels))]
    thinned = n > MAX_POINTS and max(map(len, members)) > quota
    rows = np.concatenate([rng.permutation(own)[: quota if thinned else n] for own in members])
    rows = rows if keep is None else np.union1d(rows, keep)
    sizes = np.bincount(codes[rows])[codes[rows]]
    rows, points = rows[np.argsort(np.log(rng.random(len(rows))) * sizes)], points.astype(float)
    if thinned and not small:
        caption(ax, f"At most {quota:,} random cases of each group are drawn.")
    if not small and (moves := _jitter(points[rows], rng)) is not None:
        points[rows] += moves
        caption(ax, "Tied cases are jittered.")
    size, own = (22 if n < 400 else 11 if n < 2000 else 5) / (3 if small else 1), codes[rows]
    fill, edge = (0.25, 0.4) if faint else (0.7, 1)
    faces, edges = (
        np.array([to_rgba(style.color(j), alpha) for j in range(len(labels))])
        for alpha in (fill, edge)
    )
    shapes = [MarkerStyle(style.marker(j)) for j in range(len(labels))]
    paths = [shape.get_path().transformed(shape.get_transform()) for shape in shapes]
    look: dict[str, Any] = {"s": size, "linewidth": 0.5, "zorder": 2}
    dots = ax.scatter(*points[rows, :2].T, facecolor=faces[own], edgecolor=edges[own], **look)
    dots.set_paths([paths[j] for j in own])
    for j, label in enumerate(labels):
        name = " " + style.short(label)  # a leading underscore would hide it from the legend
        look |= {"facecolor": to_rgba(style.color(j), 0.7), "edgecolor": style.color(j)}
        ax.scatter([], [], marker=style.marker(j), label=name, **look)
    return points


def _jitter(points: Array, rng: np.random.Generator) -> Array | None:
    """Moves that spread each pile of ties over a disc, short of its neighbours; None for few."""
    from scipy.spatial import KDTree

    whole = np.isfinite(points).all(axis=1)
    if not whole.any():
        return None
    span = np.ptp(points[whole], axis=0)
    span = np.where(span > 0, span, 1)
    scaled = np.round((points[whole] - points[whole][0]) / span, 9) + 0.0
    places, place, counts = np.unique(scaled, axis=0, return_inverse=True, return_counts=True)
    if len(places) >= (1 - MAX_HIDDEN) * len(scaled):
        return None
    reach = np.clip(0.4 * np.median(KDTree(places).query(places, [2])[0]), 0.012, 0.085)
    piles, moves = counts[place.ravel()], np.zeros(points.shape)
    radii = reach * np.sqrt(rng.random(len(piles)) * np.maximum(piles / piles.max(), 0.2))
    angles = rng.uniform(0, 2 * np.pi, len(piles))
    moves[whole, :2] = ((piles > 1) * radii * [np.cos(angles), np.sin(angles)]).T * span[:2]
    return moves


def centroids(ax: Axes, points: Array, size: float = 75, filled: bool = False) -> None:
    """Each group's centre in its own shape: white to stand out from cases, or in its colour."""
    look: dict[str, Any] = {"edgecolor": "black", "linewidth": 0.8 if filled else 1.5, "zorder": 4}
    for j, (x, y) in enumerate(points):
        face = style.color(j) if filled else "white"
        ax.scatter(x, y, s=size, marker=style.marker(j), facecolor=face, **look)
    ax.scatter([], [], facecolor="white", label="Centroid", **look)


def rings(ax: Axes, points: Array) -> None:
    """Pick some cases out from the rest."""
    look: dict[str, Any] = {"s": 60, "facecolor": "none", "edgecolor": "black", "linewidth": 0.8}
    ax.scatter(*points.T, zorder=3.5, **look)


def unknowns(ax: Axes, points: Array) -> None:
    """Cases of no known group, above all else."""
    look: dict[str, Any] = {"s": 130, "facecolor": "black", "edgecolor": "white", "linewidth": 0.6}
    if len(points) > 50:
        look |= {"s": 30 if len(points) < 1000 else 10, "linewidth": 0}
    ax.scatter(*points.T, marker=(4, 1, 0), label="New case", zorder=4.5, **look)


def regions(ax: Axes, classify: Classify, n_groups: int, cells: int = 400) -> None:
    """Tint the plane by the group assigned, and draw the borders."""
    from scipy.ndimage import gaussian_filter

    ax.autoscale_view()
    xs, ys = np.linspace(*ax.get_xlim(), cells), np.linspace(*ax.get_ylim(), cells)
    codes = _classify_grid(classify, np.stack(np.meshgrid(xs, ys), axis=-1))
    for j in np.intersect1d(codes, np.arange(n_groups)):
        inside = gaussian_filter((codes == j).astype(float), 1.3)  # smooths the grid's staircase
        ax.contourf(xs, ys, inside, [0.5, 2], colors=[style.color(j)], alpha=0.12, zorder=0)
        if inside.min() < 0.5 < inside.max():
            ax.contour(xs, ys, inside, [0.5], colors=["#555555"], linewidths=0.7, zorder=1)
    ax.set(xlim=xs[[0, -1]], ylim=ys[[0, -1]])


def _classify_grid(classify: Classify, grid: Array) -> Array:
    """Every fourth point first, and then all those near a border."""
    from scipy.ndimage import maximum_filter, minimum_filter

    few = grid[::4, ::4]
    coarse = classify(few.reshape(-1, 2)).reshape(few.shape[:2])
    nearest = np.ix_(*[np.arange(len(grid)) // 4] * 2)
    codes = coarse[nearest]
    doubtful = (maximum_filter(coarse, 3) != minimum_filter(coarse, 3))[nearest]
    codes[doubtful] = classify(grid[doubtful])
    return codes


def distributions(
    ax: Axes,
    values: Array,
    codes: Array,
    labels: Sequence[Any],
    weights: Array | None,
    classify: Classify,
) -> None:
    """Each group's histogram along one axis, with the cut-offs."""
    edges = np.histogram_bin_edges(values, int(np.clip(2 * len(values) ** 0.45, 10, 60)))
    for j, label in enumerate(labels):
        own = None if weights is None else weights[codes == j]
        ax.stairs(
            np.histogram(values[codes == j], edges, weights=own)[0],
            edges,
            fill=True,
            facecolor=to_rgba(style.color(j), 0.35),
            edgecolor=style.color(j),
            linewidth=1.2,
            hatch=style.HATCHES[j % len(style.HATCHES)],
            label=" " + style.short(label),
        )
    ax.set_ylabel("Cases")
    ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    cutoffs(ax, classify)


def cutoffs(ax: Axes, classify: Classify) -> None:
    """A line wherever the assigned group changes along the horizontal axis."""
    ax.autoscale_view()
    xs = np.linspace(*ax.get_xlim(), 20_001)
    changes = np.flatnonzero(np.diff(classify(xs[:, None])))
    for i, cut in enumerate((xs[changes] + xs[changes + 1]) / 2):
        places = int(-np.log10(xs[1] - xs[0]))  # no more than the grid can tell
        number = f"{round(cut, places) + 0.0:.3g}".replace("-", "−")
        label = f"Cut-off, {number}" if len(changes) == 1 else "Cut-off"
        ax.axvline(cut, color="black", linestyle="--", linewidth=1.1, label=None if i else label)


def legend(ax: Axes, title: object = None) -> None:
    """A legend beside the axes, where it covers nothing."""
    handles, labels = ax.get_legend_handles_labels()
    box = ax.legend(
        handles,
        [label.removeprefix(" ") for label in labels],
        title=None if title is None else style.short(title),
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        borderaxespad=0,
        frameon=False,
        fontsize=9 if len(labels) < 14 else 7,
        title_fontsize=9,
        alignment="left",
        ncols=1 + len(labels) // 26,
    )
    for handle in box.legend_handles:
        if isinstance(handle, PathCollection):
            handle.set_sizes([32])


def caption(ax: Axes, text: str) -> None:
    """Add a sentence under the axes."""
    earlier = [t for t in ax.texts if t.get_gid() == "caption"]
    for old in earlier:
        old.remove()
    joined = " ".join([*(" ".join(old.get_text().split()) for old in earlier), text])
    inches = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
    ax.annotate(
        textwrap.fill(joined, int(16 * inches)),
        (0, 0),
        (0, -5),
        xycoords=("axes fraction", ax.xaxis.label),
        textcoords="offset points",
        va="top",
        fontsize=8,
        color=style.INK,
        gid="caption",
    )
