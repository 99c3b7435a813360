"""Cases in their groups, and the regions that a rule gives to each."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.patheffects import withStroke

from formda.numerics.arrays import Array
from formda.plots import style

MAX_POINTS = 5000
HALO = [withStroke(linewidth=2.5, foreground="white")]
# How far a name may stand from its point, in printer's points; beyond the first it gets a line.
REACHES = (4, 12, 20, 30, 42)
LEADER = {
    "arrowstyle": "-",
    "linewidth": 0.5,
    "color": style.INK,
    "shrinkA": 0,
    "shrinkB": 2,
    "patchA": None,
}

# Points (m, 2), or (m, 1) on a line, to the group of each.
Classify = Callable[[Array], Array]


def scatter(
    ax: Axes,
    points: Array,
    codes: Array,
    labels: Sequence[Any],
    faint: bool = False,
    small: bool = False,
) -> None:
    """The cases, or a seeded sample of each large group."""
    rng, quota = np.random.default_rng(0), MAX_POINTS // len(labels)
    size = 22 if len(points) < 400 else 11 if len(points) < 2000 else 5
    for j, label in enumerate(labels):
        rows = np.flatnonzero(codes == j)
        if len(points) > MAX_POINTS and len(rows) > quota:
            rows = rng.choice(rows, quota, replace=False)
        ax.scatter(
            points[rows, 0],
            points[rows, 1],
            s=size / 3 if small else size,
            marker=style.marker(j),
            facecolor=to_rgba(style.color(j), 0.35 if faint else 0.7),
            edgecolor=to_rgba(style.color(j), 0.55 if faint else 1),
            linewidth=0.5,
            label=" " + style.short(label),  # a leading underscore would hide it from the legend
            zorder=2,
        )
    if len(points) > MAX_POINTS and not small:
        caption(ax, f"At most {quota:,} random cases of each group are drawn.")


def centroids(ax: Axes, points: Array, labels: Sequence[Any] | None = None) -> None:
    """Each group's centre in its own shape, and in the legend by its name if given."""
    look: dict[str, Any] = {"facecolor": "white", "edgecolor": "black", "linewidth": 1.5}
    for j, (x, y) in enumerate(points):
        name = None if labels is None else " " + style.short(labels[j])
        ax.scatter(x, y, s=75, marker=style.marker(j), zorder=4, label=name, **look)
    if labels is None:
        ax.scatter([], [], s=60, label="Centroid", **look)


def annotate(
    ax: Axes, points: Array, labels: Sequence[Any], avoid: Array | None = None, **look: Any
) -> None:
    """Name points where the names cover least, with a line to any that could be mistaken.

    `avoid` holds further points that no name should cover.
    """
    ax.autoscale_view()
    ax.apply_aspect()
    unit = ax.figure.dpi / 72
    spots, size = ax.transData.transform(points) / unit, look.setdefault("fontsize", 8)
    frame = np.array(ax.bbox.extents) / unit
    marks = spots if avoid is None else np.vstack([spots, ax.transData.transform(avoid) / unit])
    taken = np.hstack([marks - 3, marks + 3])
    sides = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
    ways = np.tile(sides, (len(REACHES), 1))
    reach = np.repeat(REACHES, len(sides))
    strides = ways * (reach / np.linalg.norm(ways, axis=1))[:, None]  # to the name's near edge
    for i, (point, spot, label) in enumerate(zip(points, spots, labels, strict=True)):
        lines = style.short(label).split("\n")
        half = np.array([0.29 * size * max(map(len, lines)), 0.55 * size * len(lines)])
        offsets = ways * half + strides
        low, high = spot + offsets - half, spot + offsets + half
        gaps = np.maximum(low[:, None] - spots, spots - high[:, None]).clip(0)
        rival = np.delete(np.linalg.norm(gaps, axis=2), i, 1).min(axis=1, initial=np.inf)
        adjacent, mistakable = reach == REACHES[0], rival < REACHES[0] + 4
        # Dots along each possible line, which should cross nothing and be covered by nothing.
        dots = spot + strides[:, None] * np.linspace(0.35, 1, 6)[:, None]
        others = np.delete(taken, i, 0)
        crossed = _covered(dots - 1, dots + 1, others).sum(axis=1)
        outside = (frame[:2] - low).clip(0).sum(axis=1) + (high - frame[2:]).clip(0).sum(axis=1)
        cost = 3 * _covered(low, high, taken) + 4 * crossed + 20 * outside + reach
        best = (cost + mistakable * np.where(adjacent, 40, 10)).argmin()
        taken = np.vstack([taken, [*low[best], *high[best]]])
        leader = None
        if mistakable[best] or not adjacent[best]:
            taken = np.vstack([taken, np.hstack([dots[best] - 1, dots[best] + 1])])
            leader = LEADER | {"relpos": tuple((1 - ways[best]) / 2)}
        text = ax.annotate(
            "\n".join(lines),
            point,
            strides[best],
            textcoords="offset points",
            arrowprops=leader,
            ha=("right", "center", "left")[ways[best, 0] + 1],
            va=("top", "center", "bottom")[ways[best, 1] + 1],
            **look,
        )
        text.set(path_effects=HALO, zorder=5, in_layout=False)


def _covered(low: Array, high: Array, taken: Array) -> Array:
    """The area that each box shares with those taken."""
    shared = np.minimum(high[..., None, :], taken[:, 2:]) - np.maximum(
        low[..., None, :], taken[:, :2]
    )
    return np.asarray(shared.clip(0).prod(axis=-1).sum(axis=-1))


def regions(
    ax: Axes, classify: Classify, n_groups: int, cells: int = 400, names: Sequence[Any] = ()
) -> None:
    """Tint the plane by the group assigned, draw the borders, and name each region if asked."""
    from scipy.ndimage import distance_transform_edt, gaussian_filter

    ax.autoscale_view()
    xs, ys = np.linspace(*ax.get_xlim(), cells), np.linspace(*ax.get_ylim(), cells)
    codes = _classify_grid(classify, np.stack(np.meshgrid(xs, ys), axis=-1))
    for j in np.intersect1d(codes, np.arange(n_groups)):
        inside = gaussian_filter((codes == j).astype(float), 1.3)  # smooths the grid's staircase
        ax.contourf(xs, ys, inside, [0.5, 2], colors=[style.color(j)], alpha=0.12, zorder=0)
        if inside.min() < 0.5 < inside.max():
            ax.contour(xs, ys, inside, [0.5], colors=["#555555"], linewidths=0.7, zorder=1)
        if names:
            depth = distance_transform_edt(np.pad(codes == j, 1))[1:-1, 1:-1]
            row, column = divmod(int(depth.argmax()), cells)
            text = ax.text(xs[column], ys[row], style.short(names[j], 16), ha="center", va="center")
            text.set(fontsize=9, fontstyle="italic", path_effects=HALO, zorder=5, in_layout=False)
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
