"""Learning curves."""

import pandas as pd

from ov_assets.reports.figures.canvas import Canvas
from ov_assets.reports.figures.style import BLUE, MUTED, styled
from ov_assets.reports.picture import Picture


@styled()
def learning_plot(curve: pd.DataFrame, metric: str, chance: float) -> Picture:
    """From ``patients``, ``value``, ``low`` and ``high``, with a dashed line at chance."""
    canvas = Canvas(4.4)
    (axes,) = canvas.panels(["Learning curve"], aspect=0.7)
    axes.axhline(chance, color=MUTED, linestyle="--", linewidth=0.8)
    axes.vlines(curve["patients"], curve["low"], curve["high"], color=BLUE, linewidth=0.9)
    axes.plot(curve["patients"], curve["value"], "o-", color=BLUE, markersize=3.5)
    axes.set(xlim=(0, 1.08 * curve["patients"].max()), xlabel="Training patients", ylabel=f"Nested {metric}")
    axes.margins(y=0.15)
    return canvas.picture()
