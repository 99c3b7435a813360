"""A classifier's decision regions on the plane of two of the user's own columns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from formda.design.frames import Factor, Frame
from formda.errors import FormdaError
from formda.fitting.sample import Sample
from formda.fitting.training import Trained
from formda.numerics.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def telling_columns(sample: Sample, names: list[str]) -> list[str]:
    """The two numeric columns whose group means differ most, in the formula's order."""
    formula, rows = sample.blueprint.formula, sample.design.positions
    factors = zip(formula.variables, sample.blueprint.kinds, strict=True)
    coded = {c for variable, kind in factors if isinstance(kind, Factor) for c in variable.columns}
    shares = {}
    for name in names:
        values = sample.design.frame.values(name)
        if name not in coded and not isinstance(values, Factor) and np.ptp(values[rows]) > 0:
            x = values[rows] - values[rows].mean(dtype=float)
            shares[name] = (np.bincount(sample.y, x) ** 2 / np.bincount(sample.y)).sum() / (x @ x)
    if not shares:
        raise FormdaError("The partition plot needs a numeric predictor.")
    best = sorted(shares, key=lambda name: -shares[name])[:2]
    return [name for name in shares if name in best]


def draw_partition(
    ax: Axes, trained: Trained, sample: Sample, axes: list[str] | None = None
) -> None:
    """Regions with the other columns at their medians, or at their commonest levels."""
    from formda.plots import groups

    blueprint, frame, rows = sample.blueprint, sample.design.frame, sample.design.positions
    needed = blueprint.needs(trained.encoder.columns).values()
    names = list(dict.fromkeys(c for variable in needed for c in variable.columns))
    axes = axes or telling_columns(sample, names)
    held = {name: _typical(frame.series[name].iloc[rows]) for name in names if name not in axes}
    points = np.column_stack(
        [frame.series[name].to_numpy(float, na_value=np.nan)[rows] for name in axes]
    )
    low, high = points.min(axis=0), points.max(axis=0)

    def classify(grid: Array) -> Array:
        # In the margins a term such as log(x) may be undefined, so the edge's answer is repeated.
        inside = np.clip(grid[:, : len(axes)], low, high)
        data = pd.DataFrame({**dict(zip(axes, inside.T, strict=True)), **held})
        return trained.assign(blueprint.design(Frame(data, names), trained.encoder.columns))

    labels = sample.groups.tolist()
    if len(axes) == 1:
        groups.distributions(ax, points[:, 0], sample.y, labels, sample.weights, classify)
    else:
        groups.scatter(ax, points, sample.y, labels)
        groups.regions(
            ax, classify, len(labels), cells=min(160, int((2e7 / max(len(names), 1)) ** 0.5))
        )
        ax.set_ylabel(axes[1])
    ax.set_xlabel(axes[0])
    groups.legend(ax, sample.groups.name)
    if held:
        groups.caption(ax, "Regions with the other predictors at their median or commonest value.")


def _typical(cells: pd.Series[Any]) -> Any:
    if pd.api.types.is_numeric_dtype(cells) and cells.dtype.kind != "b":
        return cells.quantile(0.5, interpolation="lower")
    return cells.mode().iloc[0]
