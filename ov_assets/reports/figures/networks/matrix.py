"""A small table of signed values, such as correlations, as colours."""

import numpy as np
import pandas as pd

from ov_assets.reports.figures.canvas import EDGE, FULL_WIDTH, Canvas, Key
from ov_assets.reports.figures.shades import colour_scale, shaded
from ov_assets.reports.figures.style import GREY, INK, styled
from ov_assets.reports.figures.text import fit_all
from ov_assets.reports.picture import Picture

_CELL, _LEAST_ROW, _SCALE_ROOM = 0.24, 0.13, 0.85


@styled()
def matrix_plot(values: pd.DataFrame, marked: pd.DataFrame, scale: str, limit: float, mark: str) -> Picture:
    """Colours from ``-limit`` to ``limit``, named by ``scale``. A dot, explained by ``mark``, is where ``marked``."""
    n_rows, n_columns = values.shape
    rows, left = fit_all(values.index, 2.8)
    columns, below = fit_all(values.columns, 1.5)
    left += EDGE
    across = min(_CELL, (FULL_WIDTH - left - _SCALE_ROOM) / n_columns)
    down = max(across, _LEAST_ROW)
    width, height = across * n_columns, down * n_rows
    canvas = Canvas(max(left + width + _SCALE_ROOM, 4.2))
    top = canvas.bottom
    axes = canvas.axes(left, top, width, height, below=below + EDGE)
    axes.set_axis_off()
    axes.imshow(shaded(values.to_numpy(float), limit), aspect="auto", interpolation="none")
    y, x = np.nonzero(marked.to_numpy(bool))
    axes.plot(x, y, "o", color=INK, markersize=3.6, markeredgecolor="white", markeredgewidth=0.5)
    for row, name in enumerate(rows):
        canvas.text(left - 0.06, top + down * (row + 0.5), name, ha="right")
    for column, name in enumerate(columns):
        middle = left + across * (column + 0.5) + 0.035
        canvas.text(middle, top + height + 0.02, name, rotation=90, rotation_mode="anchor", ha="right")
    colour_scale(canvas, left + width + 0.12, top, 1.4, limit, scale)
    canvas.legend([Key(mark, INK), *[Key("Not estimated", GREY, "s")] * bool(values.isna().any(axis=None))])
    return canvas.picture()
