"""Bars of several two-way splits, over a heatmap of each one's genes."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba_array

from ov_assets.reports.figures.canvas import EDGE, LINE, Canvas, Key
from ov_assets.reports.figures.expression.heatmap import LIMIT, MOST_COLUMNS, z_cells
from ov_assets.reports.figures.shades import colour_scale, shaded
from ov_assets.reports.figures.style import BLUE, GREY, MUTED, RED, styled
from ov_assets.reports.figures.text import counted, fit_all
from ov_assets.reports.picture import Picture


@styled()
def module_plot(splits: Mapping[str, tuple[pd.DataFrame, pd.Series]], groups: Sequence[str]) -> Picture:
    """For each split, the same patients by its genes, and whether each is in the second of the ``groups``."""
    names, room = fit_all(splits, 1.4)
    canvas, left = Canvas(), max(room, 0.55) + EDGE
    width, count = canvas.width - left - 0.75, 0
    for name, (_, is_second) in zip(names, splits.values(), strict=True):
        canvas.text(left - 0.06, canvas.bottom + 0.06, name, ha="right")
        bar = canvas.axes(left, canvas.bottom, width, 0.12, below=0.035)
        bar.set_axis_off()
        shades = is_second.map({True: RED, False: BLUE}).fillna(GREY)
        bar.imshow(to_rgba_array(shades.tolist())[None], aspect="auto", interpolation="nearest")
    top, height = canvas.bottom + 0.03, max(2.2 / len(splits), 1.0)
    for name, (values, _) in zip(names, splits.values(), strict=True):
        canvas.bottom += 0.03
        canvas.text(left - 0.06, canvas.bottom + height / 2 - LINE / 2, name, ha="right")
        canvas.text(
            left - 0.06, canvas.bottom + height / 2 + LINE / 2, f"{values.shape[1]} genes", ha="right", color=MUTED
        )
        axes, count = canvas.axes(left, canvas.bottom, width, height, below=0.03), len(values)
        axes.set_axis_off()
        cells = z_cells(values) if values.size else np.full((1, 1), np.nan)
        axes.imshow(shaded(cells, LIMIT), aspect="auto", interpolation="nearest")
    note = counted("Columns: patients", count) + "; neighbours are averaged" * (count > MOST_COLUMNS)
    canvas.text(left + width / 2, canvas.bottom + 0.1, note, ha="center")
    canvas.bottom += LINE + 0.06
    colour_scale(canvas, left + width + 0.12, top, 1.0, LIMIT, "z-score")
    canvas.legend([Key(group, colour, "s") for group, colour in zip(groups, (BLUE, RED), strict=True)])
    return canvas.picture()
