"""A confusion matrix."""

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap

from ov_assets.reports.figures.canvas import EDGE, FULL_WIDTH, LINE, Canvas
from ov_assets.reports.figures.style import BLUE, INK, styled
from ov_assets.reports.figures.text import fit, fit_all
from ov_assets.reports.picture import Picture

_ROW, _WIDEST_CELL = 0.38, 1.0


@styled()
def confusion_plot(counts: pd.DataFrame) -> Picture:
    """From samples by true class (rows) and call. Each cell has its count, and its share of the row."""
    shares, (n_rows, n_columns) = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy(float), counts.shape
    rows, left = fit_all([f"Truly {name}" for name in counts.index], 2)
    left += EDGE
    cell = min(_WIDEST_CELL, (FULL_WIDTH - left - EDGE) / n_columns)
    canvas = Canvas(max(left + cell * n_columns + EDGE, 3.6))
    top, height = canvas.bottom, _ROW * n_rows
    axes = canvas.axes(left, top, cell * n_columns, height, below=2 * LINE + EDGE)
    axes.set_axis_off()
    blues = LinearSegmentedColormap.from_list("share", ["#f3f6f9", BLUE])
    axes.pcolormesh(shares[::-1], cmap=blues, vmin=0, vmax=1, edgecolors="white", linewidth=1)
    for row, name in enumerate(rows):
        canvas.text(left - 0.06, top + _ROW * (row + 0.5), name, ha="right")
    for column, name in enumerate(counts.columns):
        for line, text in enumerate(["Called", fit(str(name), cell - 0.02)]):
            canvas.text(left + cell * (column + 0.5), top + height + 0.1 + line * LINE, text, ha="center")
    for (row, column), share in np.ndenumerate(shares):
        text, colour = f"{counts.iat[row, column]:,}\n{share:.0%}", "white" if share > 0.7 else INK
        canvas.text(left + cell * (column + 0.5), top + _ROW * (row + 0.5), text, ha="center", color=colour)
    return canvas.picture()
