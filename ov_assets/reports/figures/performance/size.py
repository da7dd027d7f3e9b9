"""How well panels of each size do in cross-validation."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import MARKERS, colours, styled
from ov_assets.reports.picture import Picture


@styled()
def size_plot(curves: pd.DataFrame, chosen: Mapping[str, int]) -> Picture:
    """From ``method, size, accuracy, error``: balanced accuracy and expected error, with each chosen size ringed."""
    colour = colours(curves["method"])
    marker = dict(zip(colour, cycle(MARKERS)))
    canvas = Canvas()
    panels = canvas.panels(["Accuracy (higher is better)", "Error (lower is better)"], aspect=0.72)
    for axes, column, label in zip(panels, ("accuracy", "error"), ("Balanced accuracy", "Expected error"), strict=True):
        for method, curve in curves.sort_values("size").groupby("method", sort=False):
            axes.plot(curve["size"], curve[column], color=colour[method], marker=marker[method], markersize=2.8)
        # Rings differ in size, so that methods which chose the same point all show.
        for number, method in enumerate(colour):
            point = curves[(curves["method"] == method) & (curves["size"] == chosen.get(method))]
            (ring,) = axes.plot(point["size"], point[column], "o", color=colour[method], fillstyle="none")
            ring.set(markersize=7 + 2.5 * number, clip_on=False)
        axes.set(xlabel="Panel size", ylabel=f"{label}, cross-validated")
        axes.margins(0.06, 0.1)
        low, high = axes.get_ylim()
        axes.set_yticks([tick for tick in axes.get_yticks() if max(low, 0) <= round(tick, 9) <= min(high, 1)])
        axes.grid(axis="y")
        _size_ticks(axes, np.unique(curves["size"]))
    labels = {method: f"{method} ({chosen[method]} chosen)" if method in chosen else method for method in colour}
    canvas.legend([Key(labels[method], colour[method], marker[method], "-") for method in colour])
    return canvas.picture()


def _size_ticks(axes: Axes, sizes: np.ndarray) -> None:
    """Ticks at the sizes tried, on a log scale where those thin out, and only as many as have room."""
    if not len(sizes):
        return
    places = sizes.astype(float)
    if sizes[0] > 0 and len(sizes) > 2 and sizes[-1] - sizes[-2] > 3 * (sizes[1] - sizes[0]):
        axes.set_xscale("log")
        axes.minorticks_off()
        places = np.log(places)
    kept = [0]
    for position, place in enumerate(places):
        if place - places[kept[-1]] > np.ptp(places) / 14:
            kept.append(position)
    axes.set_xticks(sizes[kept], [f"{size:g}" for size in sizes[kept]])
