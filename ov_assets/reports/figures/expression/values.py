"""One variable's values, by group or against another's."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ov_assets.reports.figures.canvas import EDGE, LINE, Canvas
from ov_assets.reports.figures.style import BLUE, INK, SMALL, TEXT, colours, dots, styled
from ov_assets.reports.figures.text import counted, fit, in_order, wrap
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


@styled()
def group_plot(values: pd.Series, title: str, notes: Sequence[str]) -> Picture:
    """A row of points for each group of the index, under a box from quartile to quartile. Names label the axes."""
    groups, canvas = dict(list(values.groupby(level=0, observed=True))), Canvas(4.2)
    canvas.text(EDGE, canvas.bottom + LINE / 2, fit(f"{values.index.name} in {title}", 3.4, TEXT), TEXT, weight="bold")
    canvas.bottom += 1.5 * LINE
    axes = canvas.rows([counted(name, len(own)) for name, own in groups.items()], step=0.5)
    for row, (own, shade) in enumerate(zip(groups.values(), colours(groups).values(), strict=True)):
        jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(own))
        axes.scatter(own, row + jitter, color=shade, **dots(len(values)))
        low, median, high = own.quantile([0.25, 0.5, 0.75])
        axes.barh(row, high - low, 0.66, low, fill=False, edgecolor=INK, linewidth=0.7)
        axes.vlines(median, row - 0.33, row + 0.33, color=INK, linewidth=1.4)
    axes.use_sticky_edges = False
    axes.locator_params(axis="x", nbins=5)
    canvas.xlabel(axes, str(values.name))
    return _with_notes(canvas, notes)


@styled()
def against_plot(values: pd.Series, title: str, notes: Sequence[str]) -> Picture:
    """Values against their index. The names of both label the axes."""
    canvas, (axes,) = Canvas.grid([counted(title, len(values))], aspect=0.9)
    axes.scatter(values.index, values, color=BLUE, **dots(len(values)))
    axes.set_ylabel(fit(values.name, canvas.box(axes).height, TEXT))
    canvas.xlabel(axes, str(values.index.name))
    return _with_notes(canvas, notes)


def _with_notes(canvas: Canvas, notes: Sequence[str]) -> Picture:
    for line in (line for note in notes for line in wrap(note, canvas.width - 2 * EDGE, SMALL)):
        canvas.text(EDGE, canvas.bottom + LINE / 2, line)
        canvas.bottom += LINE
    return canvas.picture()
