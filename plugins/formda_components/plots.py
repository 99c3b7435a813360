"""The choice of the number of components, drawn."""

from __future__ import annotations

import pandas as pd

from formda.plugin import Axes


def tuning(ax: Axes, losses: pd.Series[float], chosen: int) -> None:
    """The held-out loss of each size, with the one that was chosen."""
    from formda.plugin import drawing

    drawing.resize(ax, 6.5, 3.6)
    ax.plot(losses.index, losses.to_numpy(), marker="o", markersize=3.5, **drawing.line(0))
    ax.axvline(chosen, color=drawing.FAINT, linewidth=0.8, zorder=0)
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="Number of components", ylabel="Cross-validated log loss")
    drawing.caption(ax, f"The line marks the number chosen, {chosen}.")
