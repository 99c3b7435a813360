"""What a plugin draws with, as ``formda.plugin.drawing``, so that all figures look alike."""

from formda.plots.canonical import bars
from formda.plots.canvas import resize
from formda.plots.groups import annotate, caption, legend, scatter
from formda.plots.style import FAINT, INK, colour, line, marker, short

__all__ = [
    "FAINT",
    "INK",
    "annotate",
    "bars",
    "caption",
    "colour",
    "legend",
    "line",
    "marker",
    "resize",
    "scatter",
    "short",
]
