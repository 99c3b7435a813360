"""Drawing: arrays in, Axes out. Its modules are imported only when a plot is asked for."""

from typing import TYPE_CHECKING, Any

__all__ = ["Axes", "Figure"]

# These name matplotlib's types in annotations, without the cost of importing it.
if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
else:
    Axes = Figure = Any
