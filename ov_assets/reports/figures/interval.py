"""Estimates with their confidence intervals, as a forest plot."""

from itertools import cycle

import numpy as np
import pandas as pd

from ov_assets.reports.columns import MISSING
from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import MARKERS, MUTED, colours, styled
from ov_assets.reports.figures.text import named
from ov_assets.reports.picture import Picture


@styled()
def interval_plot(rows: pd.DataFrame, xlabel: str, reference: float) -> Picture:
    """From ``label, kind, value, ci_low, ci_high``, top down, with a line at the value that means no effect."""
    kinds = named(rows["kind"])
    colour = colours(kinds)
    keys = [Key(kind, colour[kind], marker, "-") for kind, marker in zip(colour, cycle(MARKERS))]
    value, low, high = (rows[column].to_numpy(float, na_value=np.nan) for column in ("value", "ci_low", "ci_high"))
    canvas = Canvas()
    axes = canvas.rows(rows["label"], step=0.24, notes=list(map(_note, value, low, high)))
    axes.axvline(reference, color=MUTED, linestyle="--", linewidth=0.8)
    for key in keys:
        chosen = np.flatnonzero(kinds == key.label)
        axes.hlines(chosen, low[chosen], high[chosen], color=key.colour, linewidth=1.4)
        axes.plot(value[chosen], chosen, key.marker, color=key.colour, markersize=4.5)
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    canvas.xlabel(axes, xlabel)
    canvas.legend(keys)
    return canvas.picture()


def _note(value: float, low: float, high: float) -> str:
    if np.isnan(value):
        return MISSING
    return f"{value:.3f}" if np.isnan([low, high]).any() else f"{value:.3f} ({low:.3f} to {high:.3f})"
