"""How a model from one cohort does in each of the others."""

import numpy as np
import pandas as pd

from ov_assets.reports.figures.canvas import EDGE, FULL_WIDTH, LINE, Canvas
from ov_assets.reports.figures.shades import shaded
from ov_assets.reports.figures.style import SMALL, styled
from ov_assets.reports.figures.text import fit_all, width_of
from ov_assets.reports.picture import Picture

_CELL, _NUMBER_ROOM, _RANGE = 0.4, 0.3, 0.35


@styled()
def transfer_plot(indices: pd.DataFrame) -> Picture:
    """C-indices, of the cohorts trained on by those tested on: red above 0.5, blue below."""
    (rows, left), (columns, below) = fit_all(indices.index, 1.6), fit_all(indices.columns, 1.3)
    left = EDGE + max(left + LINE, width_of("Trained on") * 1.15)  # Bold type is wider than what is measured.
    across = min(_CELL, (FULL_WIDTH - left - EDGE) / len(columns))
    down, width = max(0.6 * across, 0.13), across * len(columns)
    canvas, height = Canvas(max(left + width + EDGE, 3)), down * len(rows)
    top, values = canvas.bottom + LINE, indices.to_numpy(float)
    canvas.text(left - 0.06, top - LINE / 2, "Trained on", ha="right", weight="bold")
    canvas.text(left + width / 2, top - LINE / 2, "Tested on", ha="center", weight="bold")
    axes = canvas.axes(left, top, width, height, below=below + EDGE)
    axes.set_axis_off()
    axes.imshow(shaded((values - 0.5).clip(-0.6 * _RANGE, 0.6 * _RANGE), _RANGE), aspect="auto", interpolation="none")
    for (row, column), value in np.ndenumerate(values):
        if across >= _NUMBER_ROOM and np.isfinite(value):
            canvas.text(left + across * (column + 0.5), top + down * (row + 0.5), f"{value:.2f}", SMALL, ha="center")
    for row, name in enumerate(rows):
        canvas.text(left - 0.06, top + down * (row + 0.5), name, ha="right")
    for column, name in enumerate(columns):
        middle = left + across * (column + 0.5) + 0.035
        canvas.text(middle, top + height + 0.02, name, rotation=90, rotation_mode="anchor", ha="right")
    return canvas.picture()
