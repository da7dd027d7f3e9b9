"""Two measurements of the same lines against each other, gene by gene."""

from collections.abc import Mapping

import pandas as pd

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import MARKERS, colours, styled
from ov_assets.reports.figures.text import in_order
from ov_assets.reports.picture import Picture


@styled()
def agreement_plot(panels: Mapping[str, pd.DataFrame], xlabel: str) -> Picture:
    """A panel for each title, from ``x, y, low, high, kind`` and the ``ylabel`` that its rows share."""
    kinds = colours(in_order(kind for rows in panels.values() for kind in rows.kind))
    keys = [Key(kind, colour, marker) for (kind, colour), marker in zip(kinds.items(), MARKERS, strict=False)]
    canvas, grid = Canvas.grid(list(panels), aspect=0.8)
    for axes, rows in zip(grid, panels.values(), strict=True):
        for key in keys:
            points = rows[rows.kind == key.label]
            axes.vlines(points.x, points.low, points.high, color=key.colour, linewidth=0.8)
            axes.plot(points.x, points.y, key.marker, color=key.colour, markersize=3.5)
        axes.set(xlabel=xlabel, ylabel=rows.ylabel.iloc[0])
    canvas.legend(keys)
    return canvas.picture()
