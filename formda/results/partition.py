"""A classifier's decision regions on the plane of two of the user's own columns."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from formda.design.frames import Factor
from formda.errors import FormdaError, quote_all
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.plots import Axes

OTHERS = "Other predictors follow their linear trend on the axes; factors are at their mode."


def telling_columns(sample: Sample, names: list[str]) -> list[str]:
    """The two numeric columns whose group means differ most, in the formula's order."""
    shares = {}
    for name, values in _numeric(sample, names).items():
        x, y = (values - np.nanmean(values))[~np.isnan(values)], sample.y[~np.isnan(values)]
        if np.ptp(x) > 0:
            shares[name] = (np.bincount(y, x) ** 2 / np.bincount(y).clip(1)).sum() / (x @ x)
    if not shares:
        raise FormdaError("The partition plot needs a numeric predictor.")
    best = sorted(shares, key=lambda name: -shares[name])[:2]
    return [name for name in shares if name in best]


def draw_partition(
    ax: Axes,
    fitted: FittedModel,
    sample: Sample,
    axes: list[str] | None = None,
    small: bool = False,
) -> None:
    """The regions on the plane that lies closest to the cases, with the cases on top."""
    from formda.plots import groups

    names = fitted.encoder.sources
    axes = axes or telling_columns(sample, names)
    points = np.column_stack(list(_numeric(sample, axes).values()))
    drawn = np.flatnonzero(~np.isnan(points).any(axis=1))
    if len(drawn) < 2:
        raise FormdaError(f"Too few rows have both {quote_all(axes)} for a partition plot.")
    sample, points = sample.take(drawn), points[drawn]
    rows_at = _plane(sample, points, names)

    def classify(grid: Array) -> Array:
        return fitted.assign(fitted.design(rows_at(grid)))

    labels = sample.groups.tolist()
    if len(axes) == 1:
        groups.distributions(ax, points[:, 0], sample.y, labels, sample.weights, classify)
    else:
        groups.scatter(ax, points, sample.y, labels, small=small)
        cells = min(120 if small else 260, int((2e7 / max(len(names), 1)) ** 0.5))
        groups.regions(ax, classify, len(labels), cells)
        ax.set_ylabel(fitted.label(axes[1]))
    ax.set_xlabel(fitted.label(axes[0]))
    if not small:
        groups.legend(ax, fitted.label(fitted.response.name))
    if not small and set(names) - set(axes):
        groups.caption(ax, OTHERS)


def _numeric(sample: Sample, names: list[str]) -> dict[str, Array]:
    """The cases' values in those columns that the formula takes as numbers."""
    frame, rows = sample.design.frame, sample.design.positions
    pairs = zip(sample.blueprint.formula.variables, sample.blueprint.kinds, strict=True)
    coded = {c for variable, kind in pairs if isinstance(kind, Factor) for c in variable.columns}
    found = {name: frame.values(name) for name in names if name not in coded}
    return {k: v[rows].astype(float) for k, v in found.items() if not isinstance(v, Factor)}


def _plane(sample: Sample, points: Array, names: list[str]) -> Callable[[Array], pd.DataFrame]:
    """From places on the axes to whole rows.

    Holding correlated columns at their means would give rows that no case resembles.
    """
    numeric, frame = _numeric(sample, names), sample.design.frame
    numeric = {k: np.nan_to_num(x, nan=pd.Series(x).mean()) for k, x in numeric.items()}
    center, spread = points.mean(axis=0), points.std(axis=0)
    solver = np.linalg.pinv((points - center) / spread)
    trends = {name: (x.mean(), solver @ (x - x.mean())) for name, x in numeric.items()}
    # A term such as log(x) may be undefined outside the range of the cases.
    bounded = {c for v in sample.blueprint.formula.variables if v.code for c in v.columns}
    cells = {
        name: frame.series[name].iloc[sample.design.positions]
        for name in names
        if name not in numeric
    }
    modes = {name: column.mode().reindex([0]).iloc[0] for name, column in cells.items()}

    def rows_at(grid: Array) -> pd.DataFrame:
        z = (grid - center) / spread
        data = {name: mean + z @ slopes for name, (mean, slopes) in trends.items()}
        for name in bounded.intersection(data):
            data[name] = data[name].clip(numeric[name].min(), numeric[name].max())
        return pd.DataFrame({**data, **modes}, index=range(len(grid)))

    return rows_at
