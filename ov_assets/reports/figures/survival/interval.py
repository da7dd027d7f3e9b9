"""Estimates with their confidence intervals, as a forest plot."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator

from ov_assets.reports.columns import MISSING
from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import MARKERS, MUTED, colours, styled
from ov_assets.reports.figures.text import named
from ov_assets.reports.picture import Picture


@styled()
def interval_plot(rows: pd.DataFrame, xlabel: str, reference: float, ratios: bool = False) -> Picture:
    """From ``label, kind, value, ci_low, ci_high``, top down, with a line at the value that means no effect.

    ``ratios`` get a log scale.
    """
    kinds = named(rows["kind"])
    colour = colours(kinds)
    keys = [Key(kind, colour[kind], marker, "-") for kind, marker in zip(colour, cycle(MARKERS))]
    value, low, high = (rows[column].to_numpy(float, na_value=np.nan) for column in ("value", "ci_low", "ci_high"))
    canvas = Canvas()
    axes = canvas.rows(
        rows["label"], step=0.24, notes=[_note(*row, 3 - ratios) for row in zip(value, low, high, strict=True)]
    )
    axes.axvline(reference, color=MUTED, linestyle="--", linewidth=0.8)
    for key in keys:
        chosen = np.flatnonzero(kinds == key.label)
        axes.hlines(chosen, low[chosen], high[chosen], color=key.colour, linewidth=1.4)
        axes.plot(value[chosen], chosen, key.marker, color=key.colour, markersize=4.5)
    if ratios:
        ends = np.nanmin([*low, reference / 2]) / 1.1, np.nanmax([*high, reference * 2]) * 1.1
        axes.set(xscale="log", xlim=ends)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if ends[1] < 500 * ends[0] else (1,), numticks=9))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    else:
        axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    canvas.xlabel(axes, xlabel)
    canvas.legend(keys)
    return canvas.picture()


def _note(value: float, low: float, high: float, digits: int) -> str:
    if np.isnan(value):
        return MISSING
    interval = "" if np.isnan([low, high]).any() else f" ({low:.{digits}f} to {high:.{digits}f})"
    return f"{value:.{digits}f}{interval}"
