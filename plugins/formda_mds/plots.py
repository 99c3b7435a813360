"""Drawings of a map's fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from formda.plugin import Array, drawing

MAX_PAIRS = 5000
MAX_NAMED = 40


def shepard(ax: Axes, matrices: Sequence[tuple[Array, Array, Array, Array]]) -> None:
    """Each matrix's dissimilarities and distances, under its curve (knots, disparities)."""
    rng, quota = np.random.default_rng(0), max(MAX_PAIRS // len(matrices), 1)
    total = sum(len(delta) for delta, *_ in matrices)
    dots: dict[str, Any] = {"color": drawing.color(4), "linewidth": 0, "alpha": 0.7}
    for k, (delta, d, knots, e) in enumerate(matrices):
        shown = rng.choice(len(d), min(quota, len(d)), replace=False)
        size = 16 if total < 500 else 5
        ax.scatter(delta[shown], d[shown], size, label=None if k else "Pair of objects", **dots)
        width = 1.4 if len(matrices) == 1 else 0.7
        ax.plot(knots, e, color="black", linewidth=width, label=None if k else "Disparities")
    ax.set(xlabel="Dissimilarity", ylabel="Distance in the map", ylim=(0, None))
    ax.legend(frameon=False, fontsize=9, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    if len(matrices) > 1:
        drawing.caption(ax, "Each matrix has its own line.")
    if any(len(delta) > quota for delta, *_ in matrices):
        drawing.caption(ax, f"A random sample of the {total:,} pairs is drawn.")


def stress_curve(ax: Axes, stress: "pd.Series[float]", chosen: int) -> None:
    """Stress by number of dimensions, with the fitted number ringed."""
    drawing.resize(ax, 5, 3.6)
    ax.plot(stress.index, stress, marker="o", clip_on=False, **drawing.line(0))
    ring: dict[str, Any] = {"facecolor": "none", "edgecolor": "black", "clip_on": False}
    ax.scatter(chosen, stress[chosen], 150, label="This map", **ring)
    ax.set(xlabel="Number of dimensions", ylabel="Stress", ylim=(0, max(1.1 * stress.max(), 0.01)))
    ax.set_xticks(stress.index[:: 1 + len(stress) // 15])
    ax.legend(frameon=False, fontsize=9)


def subject_weights(ax: Axes, weights: pd.DataFrame) -> None:
    """Each subject at its weights on the first two dimensions."""
    values, names = weights.to_numpy()[:, :2], weights.index.tolist()
    if values.shape[1] == 1:
        drawing.bars(ax, values[:, 0], names, "Weight on dimension 1")
        return
    drawing.resize(ax, 5, 5)
    reach = 1.15 * values.max()
    ax.axline((0, 0), slope=1, color=drawing.FAINT, linestyle="--", linewidth=0.8)
    ax.scatter(values[:, 0], values[:, 1], 26, color=drawing.color(0), zorder=3, clip_on=False)
    ax.set(xlabel="Weight on dimension 1", ylabel="Weight on dimension 2")
    ax.set(xlim=(0, reach), ylim=(0, reach), aspect="equal")
    if len(names) <= MAX_NAMED:
        drawing.annotate(ax, values, names)
    drawing.caption(ax, "A subject on the dashed line weights the two as the group does.")
