"""Tests between each pair of models."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.patches import Rectangle

from ov_assets.reports.columns import MISSING
from ov_assets.reports.figures.canvas import EDGE, FULL_WIDTH, LINE, Canvas, Key
from ov_assets.reports.figures.style import RULE, TEXT, styled
from ov_assets.reports.figures.text import fit, fit_all
from ov_assets.reports.picture import Picture

_ROW, _WIDEST_CELL, _MARKED = 0.3, 0.95, "#9fd0ee"


@styled()
def pair_plot(panels: Mapping[str, tuple[pd.Series, pd.DataFrame]]) -> Picture:
    """For each title: the models' AUCs, and p-values with the later model of a pair in the rows."""
    labels = [[f"{name}: {area:.3f}" for name, area in areas.items()] for areas, _ in panels.values()]
    left = fit_all([label for of in labels for label in of], 2)[1] + EDGE
    columns = max(map(len, labels)) - 1
    cell = min(_WIDEST_CELL, (FULL_WIDTH - left - EDGE) / columns)
    canvas = Canvas(max(left + cell * columns + EDGE, 3.6))
    for (title, (areas, p_values)), names in zip(panels.items(), labels, strict=True):
        canvas.text(0.06, canvas.bottom + LINE / 2, fit(title, 0.85 * canvas.width, TEXT), TEXT, weight="bold")
        top, size = canvas.bottom + 1.5 * LINE, len(areas) - 1
        axes = canvas.axes(left, top, cell * size, _ROW * size, below=2 * LINE + EDGE)
        axes.set(xlim=(0, size), ylim=(size, 0))
        axes.set_axis_off()
        for at in range(size):
            middle, foot = left + cell * (at + 0.5), top + _ROW * size
            canvas.text(left - 0.06, top + _ROW * (at + 0.5), fit(names[at + 1], 2), ha="right")
            canvas.text(middle, foot + 0.1, fit(areas.index[at], cell - 0.02), ha="center")
            canvas.text(middle, foot + 0.1 + LINE, f"{areas.iloc[at]:.3f}", ha="center")
        for column, row in combinations(range(size + 1), 2):
            p = p_values.loc[areas.index[row], areas.index[column]]
            axes.add_patch(Rectangle((column, row - 1), 1, 1, facecolor=_MARKED if p < 0.05 else RULE, edgecolor="w"))
            text = MISSING if np.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"
            canvas.text(left + cell * (column + 0.5), top + _ROW * (row - 0.5), text, ha="center")
    canvas.legend([Key("p < 0.05", _MARKED, "s")])
    return canvas.picture()
