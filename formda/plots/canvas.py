"""Make a figure without pyplot, so that no global state changes, and keep users' text literal."""

from collections.abc import Callable
from functools import cache
from io import BytesIO

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

SIZE = (6.5, 4.4)

# Tried in turn for characters that the default font lacks.
_FALLBACKS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "Malgun Gothic",
    "WenQuanYi Zen Hei",
    "Noto Sans Devanagari",
    "Nirmala UI",
    "Noto Sans Thai",
    "Leelawadee UI",
    "Noto Sans Arabic",
    "Arial Unicode MS",
)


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
        return png(self, dpi=110)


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
    """Keep dollar signs from starting mathematics, and find fonts for other scripts."""
    for text in artist.findobj(Text):
        content = text.get_text()
        if "$" in content and not content.startswith(r"$\mathdefault"):
            text.set_parse_math(False)
        if not content.isascii():
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *_installed()])))


@cache
def _installed() -> list[str]:
    names = set(font_manager.get_font_names())
    return [name for name in _FALLBACKS if name in names]


def png(figure: Figure, dpi: int = 200) -> bytes:
    """The figure as a PNG file."""
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi)
    return buffer.getvalue()
