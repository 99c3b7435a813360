"""The plots of a logistic regression."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from formda.plugin import Array, Axes, Column
from formda_logistic.wald import FirthWald, Wald

MAX_COLUMNS = 25
MAX_MARKS = 72
MAX_LOG_ODDS = 30  # where the axis ends, however wide an interval is


def round_steps(columns: Sequence[Column], center: Array, sd: Array) -> Array:
    """A change worth plotting in each column: the power of ten nearest its sd, or 1 for a level."""
    share = center * (1 - center)
    binary = (share <= sd**2) & (sd**2 <= 1.1 * share)
    levels = [column.is_indicator for column in columns]
    few = (sd >= 1) & (sd < 10)  # as on a rating scale, whose whole range 10 would span
    return np.where(binary | levels | few, 1, 10 ** np.round(np.log10(sd)))


def odds(
    ax: Axes,
    slopes: Array,
    sd: Array,
    steps: Array,
    names: pd.Index,
    groups: pd.Index,
    reference: Any,
) -> None:
    """Odds ratios, from the slopes and their lower and upper limits, (3, groups, columns)."""
    from formda.plugin import drawing

    strength = np.nan_to_num(abs(slopes[0]) * sd, nan=np.inf).max(axis=0)
    room = max(min(MAX_COLUMNS, MAX_MARKS // len(groups)), 3)
    shown = np.sort(np.argsort(-strength, kind="stable")[:room])
    ratios = np.exp((slopes * steps)[..., shown].clip(-MAX_LOG_ODDS, MAX_LOG_ODDS))
    drawing.resize(ax, 6.5, max(1.7 + len(shown) * (0.2 + 0.11 * len(groups)), 0.3 * len(groups)))
    for j, group in enumerate(groups):
        middle, lower, upper = ratios[:, j]
        heights = np.arange(len(shown)) + 0.8 * ((j + 0.5) / len(groups) - 0.5)
        color, label = drawing.color(j), " " + drawing.short(group)
        ax.hlines(heights, lower, upper, color=color, linewidth=1.4)
        ax.plot(middle, heights, drawing.marker(j), color=color, markersize=5, label=label)
        for height in heights[np.isnan(middle)]:
            text = ax.text(0.5, height, "no finite estimate", transform=ax.get_yaxis_transform())
            text.set(color=color, fontsize=7, ha="center", va="center")
            text.set_bbox({"color": "white", "pad": 0})
    labels = [
        drawing.short(names[k], 30) + ("" if steps[k] == 1 else f" (per {_plain(steps[k])})")
        for k in shown
    ]
    ax.set_yticks(range(len(shown)), labels, fontsize=9)
    ax.set_ylim(len(shown) - 0.5, -0.5)
    ax.axvline(1, color=drawing.FAINT, linewidth=0.8, zorder=0)
    _ratio_axis(ax, np.append(ratios[~np.isnan(ratios)], [0.8, 1.25]))
    against = f"against {drawing.short(reference, 30)}"
    if len(groups) == 1:
        ax.set_xlabel(f"Odds ratio of {drawing.short(groups[0], 30)} {against}")
    else:
        ax.set_xlabel(f"Odds ratio {against}")
        drawing.legend(ax, groups.name)
        for edge in np.arange(1, len(shown)) - 0.5:
            ax.axhline(edge, color="#E5E5E5", linewidth=0.6, zorder=0)
    if len(shown) < len(names):
        drawing.caption(ax, f"The {len(shown)} strongest of {len(names):,} columns are drawn.")


def explain_intervals(ax: Axes, wald: Wald, why_none: str) -> None:
    """Say what the lines are, or why there are none."""
    from formda.plugin import drawing

    around = " around Firth's estimates" if isinstance(wald, FirthWald) else ""
    text = f"Lines are 95% {wald.kind} intervals{around}."
    if np.isnan(wald.bse).all():
        text = why_none or "Separation, or too few subjects, leaves no interval."
    drawing.caption(ax, text)


def _ratio_axis(ax: Axes, ratios: Array) -> None:
    """A logarithmic axis with plain numbers."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    decades = np.log10(ratios.max() / ratios.min())
    ax.set_xscale("log")
    ax.set_xlim(ratios.min() / 10 ** (0.1 * decades), ratios.max() * 10 ** (0.05 * decades))
    ticks = LogLocator(subs=(1, 2, 5), numticks=12) if decades < 2.5 else LogLocator(numticks=6)
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]) if decades < 0.9 else ticks)
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter(lambda value, _: _plain(value))


def _plain(value: float) -> str:
    return f"{value:,.7g}"


def margins(ax: Axes, scores: Array, y: Array, groups: pd.Index) -> None:
    """How far each case lies on its own group's side, from the log odds (groups, cases)."""
    from formda.plugin import drawing

    own = y == np.arange(len(groups))[:, None]
    margin = scores[y, np.arange(len(y))] - np.where(own, -np.inf, scores).max(axis=0)
    heights = y + np.random.default_rng(0).uniform(-0.28, 0.28, len(y))
    drawing.resize(ax, 6.5, 1.7 + 0.5 * min(len(groups), 16))
    ax.axvline(0, color="black", linestyle="--", linewidth=1)
    ax.set_yticks(range(len(groups)), [drawing.short(group) for group in groups])
    ax.set_ylim(len(groups) - 0.5, -0.5)
    ax.set_xlabel("Log odds of a case's own group against the likeliest other")
    drawing.scatter(ax, np.column_stack([margin, heights]), y, groups.tolist())
    drawing.caption(ax, "Left of the line, another group is more probable. Training cases.")
