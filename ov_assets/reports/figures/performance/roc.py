"""Receiver operating characteristic curves."""

from collections.abc import Mapping
from itertools import cycle

import pandas as pd

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import DASHES, GREY, colours, styled
from ov_assets.reports.picture import Picture


@styled()
def roc_plot(panels: Mapping[str, Mapping[str, pd.DataFrame]]) -> Picture:
    """Panel title to curve label to ``fpr, tpr``. The first curve stands out."""
    canvas, grid = Canvas.grid(list(panels), aspect=1)
    for axes, curves in zip(grid, panels.values(), strict=True):
        keys = [Key(label, colour, "", dash) for (label, colour), dash in zip(colours(curves).items(), cycle(DASHES))]
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
        for position, (key, points) in enumerate(zip(keys, curves.values(), strict=True)):
            (line,) = axes.plot(points["fpr"], points["tpr"], color=key.colour, linestyle=key.line, linewidth=0.9)
            if position == 0:
                line.set(linewidth=1.9, zorder=3)
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        axes.set(xlabel="1 − specificity", ylabel="Sensitivity")
        canvas.legend(keys, under=axes)
    return canvas.picture()
