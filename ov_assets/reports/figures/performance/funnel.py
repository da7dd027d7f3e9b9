"""How many genes each stage of a selection kept."""

import numpy as np
import pandas as pd

from ov_assets.reports.figures.canvas import Canvas
from ov_assets.reports.figures.style import BLUE, RED, styled
from ov_assets.reports.picture import Picture


@styled()
def funnel_plot(counts: pd.Series) -> Picture:
    """A centred bar for each stage, from the top down, as wide as the logarithm of its count."""
    canvas = Canvas(5.2)
    axes = canvas.rows(counts.index, step=0.3, notes=[f"{count:,} gene{'s' * (count != 1)}" for count in counts])
    widths, rows = np.log10(counts.to_numpy(float) + 1), np.arange(len(counts))
    axes.fill_betweenx(
        np.add.outer(rows, [-0.33, 0.33]).ravel(),
        *np.outer([-0.5, 0.5], widths.repeat(2)),
        color=BLUE,
        alpha=0.15,
        linewidth=0,
    )
    axes.barh(rows, widths, left=-widths / 2, height=0.66, color=[BLUE] * (len(counts) - 1) + [RED])
    axes.set_axis_off()
    canvas.xlabel(axes, "Width: logarithm of the genes kept")
    return canvas.picture()
