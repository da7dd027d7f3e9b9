"""The distribution of each sample's values, side by side."""

from typing import Any

import numpy as np
import pandas as pd

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import INK, colours, styled
from ov_assets.reports.figures.text import counted, in_order, named
from ov_assets.reports.picture import Picture

QUANTILES = {"low": 0.05, "lower": 0.25, "median": 0.5, "upper": 0.75, "high": 0.95}


@styled()
def spread_plot(samples: pd.DataFrame, ylabel: str) -> Picture:
    """A box for each row of ``kind``, ``is_marked`` and the `QUANTILES`, grouped by kind."""
    samples = samples.assign(kind=named(samples["kind"]))
    colour = colours(in_order(samples["kind"]))
    canvas, start = Canvas(), 0
    (axes,) = canvas.panels([""], aspect=0.3)
    # Boxes get a gap between them only while there is room to see it.
    gap = 0.12 if len(samples) <= 150 else 0
    crowd: dict[str, Any] = {"rasterized": len(samples) > 500, "antialiased": len(samples) <= 500}
    for kind in colour:
        rows = samples[samples["kind"] == kind]
        centres = start + 1 + np.arange(len(rows))
        edges = np.column_stack([centres - 0.5 + gap, centres + 0.5 - gap, centres + 0.5 - gap]).ravel()
        steps = {name: np.outer(rows[name], [1, 1, np.nan if gap else 1]).ravel() for name in QUANTILES}
        for bottom, top, alpha in (("low", "high", 0.25), ("lower", "upper", 0.8)):
            axes.fill_between(edges, steps[bottom], steps[top], color=colour[kind], alpha=alpha, linewidth=0, **crowd)
        axes.plot(edges, steps["median"], color=INK, linewidth=0.7, solid_capstyle="butt", **crowd)
        marked = rows["is_marked"].to_numpy(dtype=bool)
        axes.plot(
            centres[marked], np.ones(marked.sum()), "v", color=INK, transform=axes.get_xaxis_transform(), clip_on=False
        )
        start += len(rows)
    axes.set(xlim=(0.4, start + 0.6), xticks=[], ylabel=ylabel)
    canvas.xlabel(axes, "Samples")
    keys = [Key(counted(kind, (samples["kind"] == kind).sum()), colour[kind], "s") for kind in colour]
    canvas.legend(keys + [Key("Outlier", INK, "v")] * bool(samples["is_marked"].any()))
    return canvas.picture()
