"""Clusters drawn on the user's own two columns, or on the plane that shows most of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from formda.fitting.objects import Objects
from formda.fitting.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.scaling import classical_scaling
from formda.plots import clusters, groups

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_SCALED = 2000


def draw_clusters(ax: Axes, sample: Sample, metric: Any, codes: Array, numbers: pd.Index) -> None:
    """Principal components for Euclidean distances, and classical scaling for any others."""
    objects, rows = Objects.of(sample, metric), np.arange(len(sample))
    plain = 0 < len(sample.columns) <= 2 and not any(c.from_factor for c in sample.columns)
    if plain:
        points, names = sample.design.read(sample.columns).T, sample.names
    elif objects.metric is not None and objects.metric.base == "euclidean":
        centred = objects.points - objects.points.mean(axis=0)
        _, singular, axes = np.linalg.svd(np.linalg.qr(centred, mode="r"), full_matrices=False)
        shares = singular**2 / (singular**2).sum()
        points, names = (
            centred @ axes[:2].T,
            [f"Principal component {h + 1} ({s:.0%})" for h, s in enumerate(shares[:2])],
        )
    else:
        if len(rows) > MAX_SCALED:
            rows = np.sort(np.random.default_rng(0).choice(rows, MAX_SCALED, replace=False))
        points = classical_scaling(objects.among(rows, rows), min(2, len(rows) - 1))[0]
        names = [f"Classical scaling, dimension {h + 1}" for h in range(points.shape[1])]
    labels = sample.index[rows].tolist() if sample.given is not None else None
    clusters.labelled_map(
        ax, points, labels, codes[rows], numbers.rename("Cluster"), names, equal=not plain
    )
    if len(rows) < len(sample):
        groups.caption(ax, f"A random {len(rows):,} cases are drawn.")
