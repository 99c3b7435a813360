"""A line around each group: an ellipse, a convex hull or, on one axis, an interval."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from formda.numerics.arrays import Array
from formda.plots import style


def ellipse(center: Array, shape: Array) -> Array:
    """Points on (x − center)′ shape⁻¹ (x − center) = 1, or none if the shape is not known."""
    if np.isnan(shape).any():
        return np.zeros((0, len(center)))
    angles, (values, vectors) = np.linspace(0, 2 * np.pi, 201), np.linalg.eigh(shape)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])[:, : len(center)]
    return np.asarray(center + circle * np.sqrt(values.clip(0)) @ vectors.T)


def hull(points: Array) -> Array:
    """The corners of the least convex polygon around some points, and the first again."""
    from scipy.spatial import ConvexHull

    if points.shape[1] == 1 or len(points) < 3:
        return points
    corners = ConvexHull(points, qhull_options="QJ").vertices  # QJ takes points on a line
    return np.asarray(points[[*corners, corners[0]]])


def draw(ax: Axes, curves: Sequence[Array], strong: bool = False) -> None:
    """Each group's curve, or on one axis its stretch of the group's row."""
    many = len(curves) > style.MANY_GROUPS
    thin: dict[str, Any] = {"linewidth": 0.9, "linestyle": "-"} if many or strong else {}
    for j, curve in enumerate(curves):
        if not len(curve):
            continue
        if curve.shape[1] == 1:
            xs = np.array([curve.min(), curve.max()])[[0, 1, 1, 0, 0]]
            curve = np.column_stack([xs, j + 0.36 * np.array([-1, -1, 1, 1, -1])])
        tint = to_rgba(style.color(j), 0.25 if strong else 0.05 if many else 0.08)
        ax.fill(*curve.T, facecolor=tint, zorder=3 if strong else 0)
        ax.plot(*curve.T, **style.line(j) | thin, zorder=3, gid="outline")
