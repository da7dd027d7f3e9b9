"""The distribution of several features in each class."""

import numpy as np
import pandas as pd
from matplotlib.artist import setp
from matplotlib.ticker import PercentFormatter

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import INK, colours, styled
from ov_assets.reports.figures.text import counted, in_order, named
from ov_assets.reports.picture import Picture


@styled()
def violin_plot(shares: pd.DataFrame, kinds: pd.Series, notes: list[str], xlabel: str) -> Picture:
    """A row for each column of ``shares`` (samples, features), with a violin for each kind and a note on the right."""
    classes = named(kinds).to_numpy()
    colour = colours(in_order(classes))
    canvas = Canvas()
    axes = canvas.rows(shares.columns, step=0.1 + 0.13 * len(colour), notes=notes)
    width = 0.84 / len(colour)
    for position, kind in enumerate(colour):
        values = shares[classes == kind].to_numpy(float)
        places = np.arange(shares.shape[1]) - 0.42 + width * (position + 0.5)
        # A constant has no density, and is shown by its median alone.
        if (varies := np.ptp(values, axis=0) > 1e-9).any():
            violins = axes.violinplot(
                values[:, varies], places[varies], orientation="horizontal", widths=width, points=40, showextrema=False
            )
            setp(violins["bodies"], facecolor=colour[kind], alpha=0.65)
        low, median, high = np.quantile(values, [0.25, 0.5, 0.75], axis=0)
        axes.hlines(places, low, high, color=INK, linewidth=0.9)
        axes.plot(median, places, "o", markersize=3.2, color=colour[kind], markeredgecolor=INK, markeredgewidth=0.6)
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    canvas.xlabel(axes, xlabel)
    keys = [Key(counted(kind, (classes == kind).sum()), colour[kind], "s") for kind in colour]
    canvas.legend([*keys, Key("Median and quartiles", INK, "o", "-")])
    return canvas.picture()
