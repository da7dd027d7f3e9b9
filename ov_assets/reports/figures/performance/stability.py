"""How often each gene is chosen."""

import pandas as pd
from matplotlib.ticker import PercentFormatter

from ov_assets.reports.columns import MISSING
from ov_assets.reports.figures.canvas import Canvas
from ov_assets.reports.figures.style import BLUE, styled
from ov_assets.reports.picture import Picture


@styled()
def stability_plot(stability: pd.Series, label: str) -> Picture:
    """A bar for each gene's share, from the top down in the given order. ``label`` says what it is a share of."""
    canvas = Canvas(5.2)
    notes = [MISSING if pd.isna(share) else f"{share:.0%}" for share in stability]
    axes = canvas.rows(stability.index, step=0.19, notes=notes)
    axes.barh(range(len(stability)), stability.fillna(0), height=0.66, color=BLUE)
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    canvas.xlabel(axes, label)
    return canvas.picture()
