"""The confusion matrix and the curves that judge any classifier."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from formda.numerics.arrays import Array
from formda.plots import groups, style
from formda.plots.canvas import resize

Curves = Mapping[str, tuple[Array, ...]]


def confusion(
    ax: Axes, counts: Array, labels: Sequence[Any], title: str, small: bool = False
) -> None:
    """Counts, shaded by their share of the true group."""
    g, names = len(labels), [style.short(label, 18) for label in labels]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    resize(ax, min(4.2 + 0.3 * g, 10), min(3.5 + 0.3 * g, 9.3))
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    size = max(4, (8 if small else 10) - g // 4)
    for (i, j), count in np.ndenumerate(counts) if g <= 30 else ():
        text = f"{count:,.0f}" if count == round(count) or count >= 100 else f"{count:.1f}"
        text += f"\n{shares[i, j]:.0%}" if g <= 6 and not small else ""
        color = "white" if shares[i, j] > 0.55 else "black" if count else style.FAINT
        ax.text(j, i, text, ha="center", va="center", color=color, fontsize=size)
    slanted = small or g * max(map(len, names)) > 36
    turn: dict[str, Any] = (
        {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    )
    ax.set_xticks(range(g), names, fontsize=size, **turn)
    ax.set_yticks(range(g), names, fontsize=size)
    ax.set(xlabel="Predicted group", ylabel="Actual group")
    ax.set_title(
        f"{title}: {np.trace(counts) / counts.sum():.1%} correct", fontsize=9 if small else 10
    )
    ax.tick_params(length=0)
    ax.spines[:].set(visible=True, color=style.FAINT)


def roc(ax: Axes, curves: Curves, title: str, aucs: Mapping[str, float]) -> None:
    """From the members and others found at each threshold. The AUCs are those of all repeats."""
    for j, (name, (found, false)) in enumerate(curves.items()):
        x, y = false / false[-1], found / found[-1]
        label = f" {style.short(name)} ({aucs[name]:.3f})"
        ax.plot(*_thinned(x, y), label=label, clip_on=False, **style.line(j))
    _unit_square(
        ax, "False positive rate (1 − specificity)", "True positive rate (sensitivity)", title
    )
    groups.legend(ax, "AUC")


def gains(ax: Axes, curves: Curves, title: str) -> None:
    """The share of a group that is found among the likeliest cases."""
    for j, (name, (found, false)) in enumerate(curves.items()):
        x, y = (found + false) / (found + false)[-1], found / found[-1]
        ax.plot(*_thinned(x, y), label=" " + style.short(name), clip_on=False, **style.line(j))
    _unit_square(ax, "Share of all cases, likeliest first", "Share of the group found", title)
    groups.legend(ax)


def calibration(ax: Axes, curves: Curves, title: str) -> None:
    """From the mean probability, observed share and cases of each bin."""
    for j, (name, (claimed, observed, cases)) in enumerate(curves.items()):
        look: dict[str, Any] = {"marker": style.marker(j), "clip_on": False}
        ax.plot(
            claimed, observed, label=" " + style.short(name), markersize=4, **look, **style.line(j)
        )
        ax.scatter(claimed, observed, 12 + 150 * cases / cases.sum(), style.color(j), **look)
    _unit_square(ax, "Predicted probability", "Observed share", title)
    groups.legend(ax)
    groups.caption(ax, "Larger markers stand for more cases.")


def _thinned(x: Array, y: Array) -> tuple[Array, Array]:
    kept = np.unique(np.linspace(0, len(x) - 1, 4000).astype(int))
    return x[kept], y[kept]


def _unit_square(ax: Axes, xlabel: str, ylabel: str, title: str) -> None:
    ax.plot([0, 1], [0, 1], color=style.FAINT, linewidth=0.8, zorder=0)
    ax.set(xlim=(-0.01, 1), ylim=(0, 1.01), xlabel=xlabel, ylabel=ylabel)
    ax.set_title(title, fontsize=10)
