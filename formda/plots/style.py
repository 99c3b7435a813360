"""One look for each group. Colours are colour-blind safe; shapes and dashes carry over to grey."""

import textwrap
from typing import Any

# Okabe and Ito's palette, ordered so that neighbours differ in lightness, then Paul Tol's.
COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#332288",
    "#999933",
    "#882255",
    "#44AA99",
    "#777777",
    "#000000",
)
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "<", ">", "p", "*")
DASHES: tuple[Any, ...] = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx")
# Of more groups than this, colours repeat, so names in the plot replace the legend.
MANY_GROUPS = len(COLOURS)
INK = "#333333"
FAINT = "#999999"


def color(j: int) -> str:
    """The colour of the j-th group."""
    return COLOURS[j % len(COLOURS)]


def marker(j: int) -> str:
    """The marker of the j-th group."""
    return MARKERS[j % len(MARKERS)]


def line(j: int) -> dict[str, Any]:
    """The line style of the j-th group."""
    return {"color": color(j), "linestyle": DASHES[j % len(DASHES)], "linewidth": 1.6}


def short(label: object, width: int = 24) -> str:
    """A label on at most two lines. Of "Question: answer", the answer is what tells two apart."""
    text = str(label)
    if len(text) <= width:
        return text
    question, _, answer = text.rpartition(": ")
    if question and len(textwrap.wrap(text, width)) > 2:
        lines = (
            s if len(s) <= width else s[: width - 1].rstrip() + "…" for s in (question, answer)
        )
        return ":\n".join(lines)
    return textwrap.fill(text, width, max_lines=2, placeholder="…")
