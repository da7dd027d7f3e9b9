"""Histograms of scores by call, under the mixture that makes the calls."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import INK, colours, styled
from ov_assets.reports.figures.text import counted
from ov_assets.reports.picture import Picture

_BINS = 24


@styled()
def mixture_plot(panels: Mapping[str, tuple[pd.Series, pd.Series, str]], densities: pd.DataFrame) -> Picture:
    """For each title the scores, their calls and a note. ``densities`` has a column for each call, by score."""
    colour, edges = colours(densities.columns), np.linspace(densities.index[0], densities.index[-1], _BINS + 1)
    canvas, grid = Canvas.grid(list(panels), aspect=0.7)
    for (scores, calls, note), axes in zip(panels.values(), grid, strict=True):
        below = np.zeros(_BINS)
        for call in densities:
            above = below + np.histogram(scores[calls == call].clip(edges[0], edges[-1]), edges)[0]
            axes.stairs(above, edges, baseline=below, fill=True, color=colour[call], alpha=0.7, linewidth=0)
            axes.plot(densities[call] * len(scores) * (edges[1] - edges[0]), color=INK, linewidth=0.7)
            below = above
        axes.set(ylabel="Patients", xticks=[-1, 0, 1], ylim=(0, None))
        axes.locator_params(axis="y", integer=True)
        canvas.xlabel(axes, "Score")
        keys = [Key(counted(call, (calls == call).sum()), colour[call], "s") for call in densities]
        canvas.legend([*keys, Key(note, INK, "")], under=axes)
    return canvas.picture()
