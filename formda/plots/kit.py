"""What a plugin draws with, as ``formda.plugin.drawing``, so that all figures look alike."""

from formda.plots.canonical_plots import bars, profiles
from formda.plots.canvas import resize
from formda.plots.groups import caption, legend, scatter
from formda.plots.names import annotate
from formda.plots.style import FAINT, INK, color, line, marker, short

__all__ = ["FAINT", "INK", "annotate", "bars", "caption", "color", "legend", "line", "marker"]
__all__ += ["profiles", "resize", "scatter", "short"]
