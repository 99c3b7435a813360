"""Names beside points, placed so that none covers another."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation, Text

from formda.numerics.arrays import Array
from formda.plots import style
from formda.plots.canvas import settle

HALO = [withStroke(linewidth=2.5, foreground="white")]
# How far a name may stand from its point, in printer's points; beyond the first it gets a line.
REACHES = (5.5, 12, 20, 30, 42, 56, 72)
SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
WAYS, REACH = np.tile(SIDES, (len(REACHES), 1)), np.repeat(REACHES, len(SIDES))
STRIDES = WAYS * (REACH / np.linalg.norm(WAYS, axis=1))[:, None]  # to the name's near edge
LEADER = {
    "arrowstyle": "-",
    "linewidth": 0.5,
    "color": style.INK,
    "shrinkA": 0,
    "shrinkB": 2,
    "patchA": None,
}


def annotate(
    ax: Axes,
    points: Array,
    labels: Sequence[Any],
    avoid: Array | None = None,
    farthest: float | None = None,
    **look: Any,
) -> list[Annotation]:
    """Name points where the names cover least, with a line to any that could be mistaken.

    Call it last, since a legend or a caption moves the axes. `avoid` holds further points that no
    name should cover. A name that finds no free place within `farthest` printer's points is left
    out; without that, every name is drawn.
    """
    settle(ax)
    unit, placed = ax.figure.dpi / 72, []
    spots, frame = ax.transData.transform(points) / unit, np.array(ax.bbox.extents) / unit
    marks = spots if avoid is None else np.vstack([spots, ax.transData.transform(avoid) / unit])
    taken = np.hstack([marks - 3, marks + 3])
    names = np.reshape([_box(t) for t in ax.texts if t.get_gid() == "name"], (-1, 4)) / unit
    within = (farthest or np.inf) >= REACH
    ways, reach, strides = WAYS[within], REACH[within], STRIDES[within]
    look = {"fontsize": 8, "parse_math": False} | look
    # If all must be named, those in a crowd choose first, since they have the fewest places.
    crowds = np.exp(-np.linalg.norm(spots[:, None] - spots, axis=2) / 20).sum(axis=1)
    for i in range(len(spots)) if farthest else np.argsort(-crowds, kind="stable").tolist():
        point, spot, label = points[i], spots[i], list(labels)[i]
        probe = ax.text(0, 0, style.short(label), **look)
        half = np.array(probe.get_window_extent().size) / unit / 2 + 0.8
        probe.remove()
        low, high = spot + ways * half + strides - half, spot + ways * half + strides + half
        gaps = np.maximum(low[:, None] - spots, spots - high[:, None]).clip(0)
        rival = np.delete(np.linalg.norm(gaps, axis=2), i, 1).min(axis=1, initial=np.inf)
        adjacent, mistakable = reach == REACHES[0], rival < REACHES[0] + 4
        # Dots along each possible line, which should cross nothing and be covered by nothing.
        dots = spot + strides[:, None] * np.linspace(0.3, 1, 8)[:, None]
        others, written = (_near(boxes, low, high) for boxes in (np.delete(taken, i, 0), names))
        crossed = _covered(dots - 1, dots + 1, others).sum(axis=1)
        struck = _covered(dots - 1, dots + 1, written).sum(axis=1)
        outside = (frame[:2] - low).clip(0).sum(axis=1) + (high - frame[2:]).clip(0).sum(axis=1)
        clash = _covered(low, high, written) + outside
        cost = 3 * _covered(low, high, others) + 4 * crossed + 20 * struck + reach
        cost += mistakable * np.where(adjacent, 40, 25) + 1e4 * (clash > 0) + 20 * clash
        if farthest is not None:
            cost[(clash > 0) | (struck > 0)] = np.inf
        if np.isinf(cost[best := cost.argmin()]):
            continue
        names, leader = np.vstack([names, [*low[best], *high[best]]]), None
        if mistakable[best] or not adjacent[best]:
            taken = np.vstack([taken, np.hstack([dots[best] - 1, dots[best] + 1])])
            leader = LEADER | {"relpos": tuple((1 - ways[best]) / 2)}
        text = ax.annotate(
            style.short(label),
            point,
            strides[best],
            textcoords="offset points",
            arrowprops=leader,
            ha=("right", "center", "left")[ways[best, 0] + 1],
            va=("top", "center", "bottom")[ways[best, 1] + 1],
            **look,
        )
        text.set(path_effects=HALO, zorder=5, in_layout=False, gid="name")
        placed.append(text)
    return placed


def _box(text: Text) -> Array:
    """Without its line."""
    text.get_window_extent()  # brings its position up to date
    return np.asarray(Text.get_window_extent(text).padded(1).extents)


def _near(boxes: Array, low: Array, high: Array) -> Array:
    """Those that meet the span of some other boxes."""
    meets = (boxes[:, 2:] > low.min(axis=0)) & (boxes[:, :2] < high.max(axis=0))
    return np.asarray(boxes[meets.all(axis=1)])


def _covered(low: Array, high: Array, taken: Array) -> Array:
    """The area that each box shares with those taken."""
    across, up = (
        np.minimum(high[..., k, None], taken[:, k + 2]) - np.maximum(low[..., k, None], taken[:, k])
        for k in (0, 1)
    )
    return np.asarray((across.clip(0) * up.clip(0)).sum(axis=-1))
