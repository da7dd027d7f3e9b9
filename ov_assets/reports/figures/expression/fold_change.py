"""The fold change of each gene of a panel."""

import numpy as np
import pandas as pd

from ov_assets.reports.figures.canvas import Canvas
from ov_assets.reports.figures.style import BLUE, MUTED, RED, styled
from ov_assets.reports.picture import Picture


@styled()
def fold_change_plot(changes: pd.Series, contrast: str) -> Picture:
    """A bar for each gene's log2 fold change, from the top down in the given order."""
    canvas, changes = Canvas(5.2), changes.dropna()
    axes = canvas.rows(changes.index, step=0.145, notes=[f"{change:+.2f}".replace("-", "−") for change in changes])
    axes.barh(range(len(changes)), changes, height=0.7, color=np.where(changes > 0, RED, BLUE))
    axes.axvline(0, color=MUTED, linewidth=0.6)
    canvas.xlabel(axes, f"log2 fold change, {contrast}")
    return canvas.picture()
