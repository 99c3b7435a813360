"""Drawings of a canonical analysis."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from formda.numerics.arrays import Array
from formda.plots import groups, style
from formda.plots.canvas import resize

MAX_ARROWS = 10
MAX_BARS = 25


def scree(ax: Axes, eigenvalues: Array, names: Sequence[str]) -> None:
    """Eigenvalues, each with its share."""
    resize(ax, min(3.6 + 0.35 * len(names), 9), 3.6)
    bars = ax.bar(names, eigenvalues, 0.6, color=style.color(0))
    if len(names) <= 15 and eigenvalues.any():
        ax.bar_label(
            bars, [f"{share:.1%}" for share in eigenvalues / eigenvalues.sum()], fontsize=8
        )
    ax.set(xlabel="Discriminant function", ylabel="Eigenvalue", xlim=(-0.7, len(names) - 0.3))
    ax.set_xticks(range(0, len(names), 1 + len(names) // 16))
    ax.margins(y=0.1)


def arrows(ax: Axes, structure: Array, reach: float) -> Array:
    """Draw the predictors that correlate most with the plane, and return their positions.

    A correlation of 1 is `reach` long.
    """
    shown = np.argsort(-np.hypot(*structure.T))[:MAX_ARROWS]
    tips = reach * structure[shown]
    ax.update_datalim(np.vstack([1.25 * tips, tips * [1.5, 1]]))
    for tip in tips:
        look = {"arrowstyle": "-|>", "color": "black", "linewidth": 1, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tip, (0, 0), arrowprops=look, zorder=4)
    which = f" (the {MAX_ARROWS} largest)" if len(structure) > MAX_ARROWS else ""
    groups.caption(ax, f"Arrows are structure correlations{which} times {reach:,g}.")
    return shown


def bars(ax: Axes, values: Array, names: Sequence[Any], label: str) -> None:
    """The 25 largest values as horizontal bars, the largest on top.

    Examples
    --------
    >>> from formda.plots.canvas import draw
    >>> figure = draw(lambda ax: bars(ax, np.array([1, 3]), ["a", "b"], "Importance"), None)
    >>> [tick.get_text() for tick in figure.axes[0].get_yticklabels()]
    ['a', 'b']
    """
    shown = np.argsort(-abs(values), kind="stable")[:MAX_BARS][::-1]
    labels = [style.short(names[j], 36) for j in shown]
    resize(ax, 6.5, 1.5 + (0.34 if any("\n" in text for text in labels) else 0.26) * len(shown))
    ax.barh(range(len(shown)), values[shown], 0.65, color=style.color(0))
    ax.set_yticks(range(len(shown)), labels, fontsize=9)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_xlabel(label)
    if len(values) > len(shown):
        groups.caption(ax, f"The {len(shown)} largest of {len(values):,}.")


def profiles(
    ax: Axes, values: Array, names: Sequence[Any], label: str, curves: Sequence[str] = ()
) -> None:
    """Values (predictors, curves), such as loadings, along the predictors in their order.

    If the names of many predictors hold numbers that rise or fall, such as wavelengths, those are
    the axis. Otherwise one curve is drawn as `bars`, and several as dots.

    Examples
    --------
    >>> from formda.plots.canvas import draw
    >>> names = [f"nm{1100 + 2 * j}" for j in range(50)]
    >>> figure = draw(lambda ax: profiles(ax, np.ones(50), names, "Loading"), None)
    >>> figure.axes[0].lines[0].get_xdata()[:2]
    array([1100., 1102.])
    """
    values = values.reshape(len(names), -1)
    if len(names) > MAX_BARS and (axis := _numbers_in(names)) is not None:
        numbers, pattern = axis
        resize(ax, 6.5, 3.6)
        # A line suits a spectrum; between numbered genes it would be a scribble.
        smooth = np.diff(values, axis=0).var() <= values.var()
        for h, curve in enumerate(values.T):
            dots = {"linestyle": "", "marker": style.marker(h), "markersize": 2}
            look: dict[str, Any] = style.line(h) | ({"linewidth": 1.1} if smooth else dots)
            ax.plot(numbers, curve, **look)
        ax.axhline(0, color=style.FAINT, linewidth=0.6, zorder=0)
        ax.set(xlabel=f"Predictor ({pattern})" if pattern else "Predictor", ylabel=label)
        ax.set_xlim(numbers[0], numbers[-1])
    elif values.shape[1] == 1:
        return bars(ax, values[:, 0], names, label)
    else:
        shown = np.sort(np.argsort(-abs(values).max(axis=1), kind="stable")[:MAX_BARS])[::-1]
        resize(ax, 6.5, 1.5 + 0.26 * len(shown))
        for h, curve in enumerate(values[shown].T):
            ax.plot(curve, range(len(shown)), style.marker(h), color=style.color(h), markersize=5)
        ax.set_yticks(range(len(shown)), [style.short(names[j], 36) for j in shown], fontsize=9)
        ax.grid(axis="y", linewidth=0.4)
        ax.axvline(0, color="black", linewidth=0.8)
        ax.set(xlabel=label, ylim=(-0.6, len(shown) - 0.4))
        if len(names) > len(shown):
            groups.caption(ax, f"The {len(shown)} largest of {len(names):,}.")
    for line, name in zip(ax.lines[-1 - values.shape[1] :], curves, strict=False):
        line.set_label(name)
    if len(curves) > 1:
        groups.legend(ax)
    return None


def _numbers_in(names: Sequence[Any]) -> tuple[Array, str] | None:
    """The last number in each name, and the text that they share, if the numbers are in order."""
    found = [re.fullmatch(r"(.*?)(\d+(?:\.\d+)?)(\D*)", str(name)) for name in names]
    parts = [match.groups() for match in found if match]
    if len(parts) < len(names) or len({(before, after) for before, _, after in parts}) > 1:
        return None
    numbers = np.array([float(number) for _, number, _ in parts])
    steps = np.sign(np.diff(numbers))
    text = (parts[0][0] + parts[0][2]).strip(" ._")
    return (numbers, text) if abs(steps.sum()) == len(steps) else None


def normal_curves(
    ax: Axes, centers: Array, sds: Array, priors: Array, labels: Sequence[Any]
) -> None:
    """Each group's fitted density on one function, times its prior."""
    x = np.linspace((centers - 3.5 * sds).min(), (centers + 3.5 * sds).max(), 600)
    for j, label in enumerate(labels):
        density = np.exp(-0.5 * ((x - centers[j]) / sds[j]) ** 2) / sds[j] / np.sqrt(2 * np.pi)
        ax.plot(x, priors[j] * density, label=" " + style.short(label), **style.line(j))
    ax.set(ylabel="Fitted density × prior", ylim=(0, None))


def quantiles(
    ax: Axes, expected: Array, observed: Array, codes: Array, labels: Sequence[Any]
) -> None:
    """A Q–Q plot of sorted values. Of many, every one in the upper tail is drawn."""
    n = len(expected)
    shown = np.union1d(np.linspace(0, n - 1, 3000).astype(int), np.arange(max(n - 1000, 0), n))
    groups.scatter(ax, np.column_stack([expected, observed])[shown], codes[shown], labels)
    ax.axline((0, 0), slope=1, color=style.FAINT, linewidth=0.8)
