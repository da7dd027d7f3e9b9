"""Predicted against observed shares."""

from collections.abc import Mapping

import pandas as pd

from ov_assets.reports.figures.canvas import Canvas
from ov_assets.reports.figures.style import BLUE, MUTED, styled
from ov_assets.reports.figures.text import counted
from ov_assets.reports.picture import Picture


@styled()
def calibration_plot(panels: Mapping[str, pd.DataFrame], what: str) -> Picture:
    """For each title, bins with ``n``, ``predicted``, ``observed``, ``ci_low`` and ``ci_high``."""
    canvas, grid = Canvas.grid([counted(title, round(bins["n"].sum())) for title, bins in panels.items()], aspect=1)
    for bins, axes in zip(panels.values(), grid, strict=True):
        axes.plot([0, 1], [0, 1], "--", color=MUTED, linewidth=0.8)
        axes.vlines(bins["predicted"], bins["ci_low"], bins["ci_high"], color=BLUE, linewidth=0.9)
        axes.plot(bins["predicted"], bins["observed"], "o-", color=BLUE, markersize=3.5, clip_on=False)
        axes.set(xlim=(0, 1), ylim=(0, 1), ylabel="Observed")
        canvas.xlabel(axes, f"Predicted {what}")
    return canvas.picture()
