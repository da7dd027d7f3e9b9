"""How a network changes with its threshold."""

import pandas as pd
from matplotlib.ticker import MaxNLocator

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import BLUE, INK, MUTED, RED, styled
from ov_assets.reports.picture import Picture


@styled()
def threshold_plot(sweep: pd.DataFrame, units: str) -> Picture:
    """From `ov_assets.methods.networks.similarity.Similarity.sweep` of a network whose communities are of ``units``."""
    canvas = Canvas()
    edges, counts, agreement = panels = canvas.panels(["Edges", "Communities", "Agreement"], aspect=0.8)
    keys = [Key(f"Communities of several {units}", BLUE, "o", "-"), Key(f"Lone {units}", RED, "^", "-")]
    edges.plot(sweep.threshold, sweep.edges, "o-", color=INK, markersize=3, clip_on=False)
    agreement.plot(sweep.threshold, sweep.agreement, "o-", color=INK, markersize=3, clip_on=False)
    for key, column in zip(keys, ("communities", "lone"), strict=True):
        counts.plot(sweep.threshold, sweep[column], marker=key.marker, color=key.colour, markersize=3, clip_on=False)
    agreement.set(ylim=(min(0, sweep.agreement.min()), 1.05), ylabel="Adjusted Rand index")
    for axes in (edges, counts):
        axes.set(ylim=(0, max(axes.get_ylim()[1], 1)), ylabel="Number")
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    used = sweep.threshold[sweep.is_used].item()
    for axes in panels:
        axes.axvline(used, color=MUTED, linestyle="--", linewidth=0.8)
        axes.set(xlabel="Threshold, r")
        axes.locator_params(axis="x", nbins=5)
    canvas.legend([*keys, Key(f"Threshold used, {used:g}", MUTED, "", "--")])
    return canvas.picture()
