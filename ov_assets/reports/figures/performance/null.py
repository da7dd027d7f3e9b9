"""An observed value against what chance gives."""

from collections.abc import Mapping

import numpy as np
from matplotlib.ticker import MaxNLocator

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import GREY, RED, styled
from ov_assets.reports.figures.text import counted
from ov_assets.reports.picture import Picture


@styled()
def null_plot(
    panels: Mapping[str, tuple[np.ndarray, float]], xlabel: str, null_label: str, observed_label: str
) -> Picture:
    """Panel title to the null values, drawn as a histogram, and the observed one, drawn as a line."""
    canvas, grid = Canvas.grid(list(panels), aspect=0.7)
    for axes, (null, observed) in zip(grid, panels.values(), strict=True):
        values = np.asarray(null, float)
        values = values[np.isfinite(values)]
        keys = [Key(counted(null_label, len(values)), GREY, "s")]
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        if np.isclose(low, high):
            # One narrow bar in the middle of an empty range, not a bar that fills the panel.
            low, high = low - 0.05 * (abs(low) or 1), high + 0.05 * (abs(high) or 1)
        counts, edges = np.histogram(values, bins=25, range=(low, high))
        axes.stairs(counts, edges, fill=True, color=GREY)
        if np.isfinite(observed):
            axes.axvline(observed, color=RED, linewidth=1.5)
            keys.append(Key(f"{observed_label}: {observed:.3f}", RED, "", "-"))
        axes.set(ylabel="Count", ylim=(0, 1.08 * counts.max(initial=1)))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        canvas.xlabel(axes, xlabel)
        canvas.legend(keys, under=axes)
    return canvas.picture()
