"""What the user should know before reading a map."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from formda.plugin import quote_all
from formda_mds.maps import Map
from formda_mds.pairs import Dissimilarities, condense, distances

MAX_SIZE_RATIO = 1.5


def cautions(fitted: Map, data: Dissimilarities, names: pd.Index) -> Iterator[str]:
    """A sentence for each thing that is wrong with the map."""
    settings, descent = fitted.settings, (fitted.guide or fitted).descent
    used = int(fitted.points.any(axis=0).sum())
    if used < settings.n_dims:
        yield (
            f"The dissimilarities fill only {used} of the {settings.n_dims} dimensions; the rest "
            "are 0."
        )
    if descent is not None and not descent.converged:
        yield (
            f"The stress was still falling after {settings.max_iter:,} iterations. Raise max_iter."
        )
    if data.given is not None and data.n_missing:
        n_known = (~np.isnan(data.given).all(axis=0)).sum(axis=1) - 1
        if len(loose := names[n_known <= min(used, len(names) - 2)]):
            yield (
                f"The place of {quote_all(loose)} is not fixed: that takes at least {used + 1} "
                "known dissimilarities."
            )
    if settings.scaling == "classical" and data.given is not None and len(data.given) > 1:
        sizes = [np.sqrt(np.nanmean(condense(matrix) ** 2)) for matrix in data.given]
        if max(sizes) > MAX_SIZE_RATIO * min(sizes):
            yield (
                f"The matrices differ in size (root mean squares from {min(sizes):.3g} to "
                f"{max(sizes):.3g}). Classical scaling takes them as they are, so the largest "
                "shapes the map and the stress is inflated. Use scaling='ratio'."
            )
    if collapsed(fitted, data):
        yield (
            "The map has collapsed into a few clumps, so its low stress means little. "
            "Use scaling='ratio', or scale each clump by itself."
        )


def collapsed(fitted: Map, data: Dissimilarities) -> bool:
    """Whether a near-perfect fit was bought by putting objects that differ on one spot."""
    if fitted.settings.scaling not in {"interval", "ordinal"}:
        return False
    if fitted.descent is None or fitted.descent.history[-1] > 0.01:
        return False
    d, delta = distances(fitted.points), condense(data.consensus())
    return bool(np.mean((d < 0.005 * d.max()) & (delta > 0.02 * np.nanmax(delta))) > 0.1)
