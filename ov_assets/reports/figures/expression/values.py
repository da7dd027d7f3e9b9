"""One gene's values, a panel for each cohort or screen."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ov_assets.reports.figures.canvas import Canvas
from ov_assets.reports.figures.style import BLUE, INK, colours, dots, styled
from ov_assets.reports.figures.text import fit, in_order
from ov_assets.reports.picture import Picture


@styled()
def strip_plot(panels: Mapping[str, pd.Series], ylabel: str) -> Picture:
    """For each title, values indexed by their class."""
    colour = colours(in_order(kind for values in panels.values() for kind in values.index))
    canvas, grid = Canvas.grid(list(panels), aspect=0.9)
    for values, axes in zip(panels.values(), grid, strict=True):
        strips = [values[values.index == kind] for kind in colour]
        for place, (strip, shade) in enumerate(zip(strips, colour.values(), strict=True)):
            jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(strip))
            axes.scatter(place + jitter, strip, color=shade, **dots(len(values)))
            axes.hlines(strip.median(), place - 0.35, place + 0.35, color=INK, linewidth=1.2)
        labels = [f"{kind}\nn = {len(strip):,}" for kind, strip in zip(colour, strips, strict=True)]
        axes.set_xticks(range(len(strips)), labels)
        axes.set(xlim=(-0.6, len(strips) - 0.4), ylabel=fit(ylabel, canvas.box(axes).height))
    return canvas.picture()


@styled()
def scatter_plot(panels: Mapping[str, pd.Series], xlabel: str) -> Picture:
    """For each title, values against their index. Their name labels the other axis."""
    canvas, grid = Canvas.grid(list(panels), aspect=0.9)
    for values, axes in zip(panels.values(), grid, strict=True):
        axes.scatter(values.index, values, color=BLUE, **dots(len(values)))
        axes.set_ylabel(fit(values.name, canvas.box(axes).height))
        canvas.xlabel(axes, xlabel)
    return canvas.picture()
