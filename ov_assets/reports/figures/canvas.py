"""A sheet that grows downwards as panels and legends are added, and becomes a picture.

Places are in inches from the top left corner. They are worked out in advance, because matplotlib's layout engines
draw a figure several times over.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Bbox

from ov_assets.reports.colours import with_legend
from ov_assets.reports.figures.style import INK, MUTED, SMALL, TEXT, drawn_legend
from ov_assets.reports.figures.text import fit, fit_all, width_of, wrap
from ov_assets.reports.picture import Picture

FULL_WIDTH = 7.2  # Two columns of a journal.
LINE = 0.155
Y_AXIS, X_AXIS, EDGE = 0.58, 0.45, 0.14
_SYMBOL = 0.22
_MOST_KEYS = 60
_MOST_PIXELS = 3e6


@dataclass(frozen=True)
class Key:
    """An entry of a legend: a marker, a line, or both."""

    label: str
    colour: str
    marker: str = "o"
    line: str = ""


class Canvas:
    """Use it inside a function that is ``styled``. ``bottom`` is where the next thing goes."""

    def __init__(self, width: float = FULL_WIDTH) -> None:
        self.width = width
        self.bottom = 0.08
        self._figure = Figure()
        self._boxes: dict[Axes, Bbox] = {}
        self._feet: dict[Axes, float] = {}
        self._flip = Affine2D()
        self._inches = self._flip + self._figure.dpi_scale_trans

    @staticmethod
    def grid(titles: Sequence[str], aspect: float) -> tuple["Canvas", Iterator[Axes]]:
        """A sheet for panels in rows of at most three. A row is placed when reached, below the last one's legends."""
        columns = 2 if len(titles) == 4 else min(max(len(titles), 1), 3)
        canvas = Canvas({1: 3.6, 2: 6.4}.get(columns, FULL_WIDTH))

        def each() -> Iterator[Axes]:
            for start in range(0, len(titles), columns):
                yield from canvas.panels(titles[start : start + columns], aspect, columns)
                canvas.bottom += 0.08

        return canvas, each()

    def axes(self, left: float, top: float, width: float, height: float, below: float = 0) -> Axes:
        """Axes at a given place, with room kept below them."""
        axes = self._figure.add_axes((0, 0, 1, 1))
        self._boxes[axes] = Bbox.from_bounds(left, top, width, height)
        self._reach(axes, top + height + below)
        return axes

    def _reach(self, axes: Axes, foot: float) -> None:
        self._feet[axes] = foot
        self.bottom = max(self.bottom, foot)

    def box(self, axes: Axes) -> Bbox:
        return self._boxes[axes]

    def text(self, x: float, y: float, text: str, size: float = SMALL, **style: Any) -> None:
        """A line of text whose middle is at height ``y``."""
        self._figure.text(x, y + 0.35 * size / 72, text, size=size, transform=self._inches, **style)

    def panels(self, titles: Sequence[str], aspect: float, columns: int | None = None) -> list[Axes]:
        """A row of titled axes, ``aspect`` times as high as wide."""
        step = self.width / (columns or len(titles))
        width = step - Y_AXIS - EDGE
        # Bold type is wider than what is measured.
        headings = [wrap(title, width + EDGE, TEXT * 1.15) for title in titles]
        top = self.bottom + LINE * max(map(len, headings)) + 0.06
        for column, lines in enumerate(headings):
            for number, line in enumerate(lines):
                y = top - LINE * (len(lines) - number) + 0.02
                self.text(column * step + Y_AXIS, y, line, TEXT, weight="bold")
        row = [self.axes(column * step + Y_AXIS, top, width, width * aspect, X_AXIS) for column in range(len(titles))]
        for axes in row:
            axes.locator_params(nbins=5)
        return row

    def rows(self, labels: Sequence[object], step: float, notes: Sequence[str] = (), share: float = 0.42) -> Axes:
        """Axes with row 0 at the top, labels on the left in at most ``share`` of the width, and notes on the right."""
        names, left = fit_all(labels, share * self.width, TEXT)
        remarks, right = fit_all(notes, 0.25 * self.width)
        left, right, top, count = left + EDGE, self.width - right - 1.5 * EDGE, self.bottom, max(len(names), 1)
        axes = self.axes(left, top, right - left, step * count, X_AXIS)
        axes.set(ylim=(count - 0.5, -0.5), yticks=[])
        axes.spines["left"].set_visible(False)
        axes.grid(axis="x")
        for row, name in enumerate(names):
            self.text(left - 0.08, top + step * (row + 0.5), name, TEXT, ha="right")
        for row, remark in enumerate(remarks):
            self.text(right + 0.1, top + step * (row + 0.5), remark, color=MUTED)
        return axes

    def xlabel(self, axes: Axes, label: str) -> None:
        """Label an axis with the caller's words, on as much of the sheet as is centred under it."""
        box = self.box(axes)
        middle = box.x0 + box.width / 2
        room = min(box.width + Y_AXIS, 2 * middle, 2 * (self.width - middle))
        for number, line in enumerate(wrap(label, room, TEXT)):
            self.text(middle, box.y1 + 0.3 + number * LINE, line, TEXT, ha="center")
            self._reach(axes, box.y1 + X_AXIS + number * LINE)

    def legend(self, keys: Sequence[Key], title: str = "", under: Axes | None = None) -> None:
        """Keys in lines across the foot of the sheet, or listed under one panel. They never cover data."""
        left, right, top = Y_AXIS, self.width, self.bottom
        if under is not None:
            box = self.box(under)
            left, right, top = box.x0 - 2 * _SYMBOL, box.x1 + EDGE, self._feet[under]
        if title:
            title = fit(title, 1.2)
            self.text(left, top + LINE / 2, title, weight="bold")
            left += max(width_of(title) * 1.1, 0.55) + EDGE
        if len(keys) > _MOST_KEYS:
            keys = [*keys[:_MOST_KEYS], Key(f"and {len(keys) - _MOST_KEYS:,} more", INK, marker="")]
        labels, widest = fit_all((key.label for key in keys), right - left - _SYMBOL)
        widths = [_SYMBOL + width_of(label) + 0.1 for label in labels]
        if under is not None:
            widths = [right - left] * len(keys)
        elif sum(widths) > right - left:
            widths = [_SYMBOL + widest + 0.05] * len(keys)
        x, y = left, top + LINE / 2
        for key, label, width in zip(keys, labels, widths, strict=True):
            if x > left and x + width > right:
                x, y = left, y + LINE
            symbol = Line2D([x, x + 0.08, x + 0.16], [y] * 3, color=key.colour, transform=self._inches)
            symbol.set(linestyle=key.line, linewidth=1.5, marker=key.marker, markevery=[1], markersize=4.5)
            self._figure.add_artist(symbol)
            self.text(x + _SYMBOL, y, label)
            x += width
        self.bottom = max(self.bottom, y + LINE / 2 + 0.04)

    def picture(self) -> Picture:
        """Draw everything, once."""
        height = self.bottom + 0.04
        self._figure.set_size_inches(self.width, height)
        self._flip.clear().scale(1, -1).translate(0, height)
        for axes, box in self._boxes.items():
            axes.set_position((box.x0 / self.width, 1 - box.y1 / height, box.width / self.width, box.height / height))
        svg = StringIO()
        # Only the layers that are pixels feel this, and only a very tall sheet reaches the limit.
        self._figure.set_dpi(min(300, round((_MOST_PIXELS / (self.width * height)) ** 0.5)))
        FigureCanvasSVG(self._figure).print_svg(svg, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        # Matplotlib's own font measures alike on every machine, but few readers have it and journals ask for Arial.
        fonts = "font-family: Arial, Helvetica, sans-serif"
        document = svg.getvalue().replace("font-family: 'DejaVu Sans'", fonts)
        return Picture(with_legend(document[document.index("<svg") :], drawn_legend()))
