"""The importance of a classifier's terms, and its learning curve."""

from collections.abc import Callable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from formda.plots import groups, style
from formda.plots.canonical_plots import MAX_BARS
from formda.plots.canvas import resize


def importance(ax: Axes, table: pd.DataFrame, label: Callable[[str], str], title: str) -> None:
    """A point and an interval for each term, filled if the interval lies above 0."""
    shown, blue = table[:MAX_BARS], style.color(0)
    names, rows = [style.short(label(term), 36) for term in shown.index], range(len(shown))
    resize(ax, 6.5, 1.5 + (0.34 if any("\n" in name for name in names) else 0.27) * len(shown))
    ax.axvline(0, color=style.INK, linewidth=0.8)
    ax.hlines(rows, shown["lower"], shown["upper"], color=blue, linewidth=1.4)
    fills = [blue if lower > 0 else "white" for lower in shown["lower"]]
    ax.scatter(shown["importance"], rows, 36, fills, edgecolor=blue, zorder=3)
    ax.set_yticks(rows, names, fontsize=9)
    ax.set(ylim=(len(shown) - 0.4, -0.6), xlabel=f"{title} when the term is shuffled")
    ax.xaxis.grid(color="#eeeeee")
    ax.set_axisbelow(True)
    which = f" The {len(shown)} largest of {len(table):,}." if len(table) > len(shown) else ""
    groups.caption(
        ax, f"On held-out cases, with 95% intervals. Filled: the interval is above 0.{which}"
    )


def learning(ax: Axes, table: pd.DataFrame, title: str, baseline: float) -> None:
    """The figure on the training cases and on held-out ones, against the training size."""
    resize(ax, 6.5, 3.8)
    sizes = table.index.to_numpy()
    ax.fill_between(sizes, table["lower"], table["upper"], color=style.color(0), alpha=0.15, lw=0)
    for j, name in ((1, "training"), (0, "validated")):
        label = "Training cases" if j else "Held-out cases"
        look = {"marker": style.marker(j), "markersize": 5, "clip_on": False, **style.line(j)}
        ax.plot(sizes, table[name], label=label, **look)
    ax.axhline(baseline, color=style.INK, linestyle=":", linewidth=1, label="Baseline")
    ax.set(xlabel="Number of training cases", ylabel=title, xlim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    if table.columns.name == "accuracy":
        ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        ax.set_ylim(top=min(ax.get_ylim()[1], 1))
    groups.legend(ax)
    groups.caption(ax, "The band is a 95% interval. The baseline ignores the predictors.")
