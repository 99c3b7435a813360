"""Clusters drawn on the user's own two columns, or on the plane that shows most of them."""

from typing import Any

import numpy as np
import pandas as pd

from formda.design.labels import labels_of
from formda.model.objects import Objects
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.scaling import classical_scaling
from formda.plots import Axes, cluster_plots, groups

MAX_SCALED = 2000


def draw_clusters(
    ax: Axes,
    sample: Sample,
    metric: Any,
    codes: Array,
    numbers: pd.Index,
    exemplars: tuple[str, Array] | None,
) -> None:
    """Principal components for Euclidean distances, and classical scaling for any others."""
    objects, rows = Objects.of(sample, metric), np.arange(len(sample))
    title, marked = exemplars or ("", rows[:0])
    plain = 0 < len(sample.columns) <= 2 and not any(c.from_factor for c in sample.columns)
    plain &= not sample.has_gaps
    if plain:
        points = sample.blueprint.to_units(sample.x)
        names = [labels_of(sample.blueprint).get(name, name) for name in sample.names]
    elif objects.is_euclidean:
        points, names = _principal_plane(objects.points, sample.weights)
    else:
        if len(rows) > MAX_SCALED:
            some = np.random.default_rng(0).choice(rows, MAX_SCALED - len(marked), replace=False)
            rows = np.union1d(some, marked)
        points = classical_scaling(objects.among(rows, rows), min(2, len(rows) - 1))[0]
        names = [f"Classical scaling, dimension {h + 1}" for h in range(points.shape[1])]
    labels = sample.case_names[rows].tolist() if sample.given is not None else None
    rings = (title, np.searchsorted(rows, marked)) if exemplars else None
    cluster_plots.labeled_map(
        ax, points, labels, codes[rows], numbers.rename("Cluster"), names, not plain, rings
    )
    if len(rows) < len(sample):
        groups.caption(ax, f"A random {len(rows):,} cases are drawn.")
    elif sample.blueprint.imputes and sample.data.case_counts.n_incomplete:
        groups.caption(ax, "Incomplete cases are drawn at their imputed values.")


def _principal_plane(x: Array, weights: Array | None) -> tuple[Array, list[str]]:
    centered = x - np.average(x, axis=0, weights=weights)
    scaled = centered if weights is None else centered * np.sqrt(weights)[:, None]
    _, singular, axes = np.linalg.svd(np.linalg.qr(scaled, mode="r"), full_matrices=False)
    axes = axes[:2] * np.where(axes[:2].sum(axis=1, keepdims=True) < 0, -1, 1)
    shares = singular[:2] ** 2 / (singular**2).sum()
    return centered @ axes.T, [
        f"Principal component {h} ({s:.0%})" for h, s in enumerate(shares, 1)
    ]
