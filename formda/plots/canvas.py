"""Make a figure without pyplot, so that no global state changes, and keep users' text literal."""

from collections.abc import Callable
from io import BytesIO

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

SIZE = (6.5, 4.4)


class Plot(Figure):
    """A figure that displays itself in a notebook, and joins pyplot only to be shown."""

    def show(self, warn: bool = True) -> None:
        """Open the figure in a window."""
        from matplotlib import pyplot

        manager = pyplot.figure(figsize=self.get_size_inches().tolist()).canvas.manager
        assert manager is not None
        manager.canvas.figure = self
        self.set_canvas(manager.canvas)
        pyplot.show()

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := BytesIO(), format="png", dpi=110)
        return buffer.getvalue()


def new_figure(size: tuple[float, float] = SIZE) -> Figure:
    """An empty figure, as wide as a page's text."""
    return Plot(size, layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08))


def draw(drawing: Callable[[Axes], object], ax: Axes | None) -> Figure:
    """Draw on the given axes, or on new ones, and return the figure."""
    if ax is None:
        ax = new_figure().add_subplot(label="formda")
        ax.spines[["top", "right"]].set_visible(False)
    drawing(ax)
    make_literal(ax)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def resize(ax: Axes, width: float, height: float) -> None:
    """Set the size in inches of a figure made here; the caller's own figure is left alone.

    Examples
    --------
    >>> draw(lambda ax: resize(ax, 6.5, 9), None).get_figheight()
    np.float64(9.0)
    """
    if ax.get_label() == "formda" and isinstance(ax.figure, Figure):
        ax.figure.set_size_inches(width, height)


def make_literal(artist: Axes | Figure) -> None:
    """Keep dollar signs from starting mathematics."""
    for text in artist.findobj(Text):
        content = text.get_text()
        if "$" in content and not content.startswith(r"$\mathdefault"):
            text.set_parse_math(False)


def settle(ax: Axes) -> None:
    """Give the axes their final limits and place, so that distances on paper can be measured."""
    make_literal(ax)
    ax.autoscale_view()
    figure = ax.get_figure(root=True)
    if figure is not None and (engine := figure.get_layout_engine()):
        engine.execute(figure)
    ax.apply_aspect()
