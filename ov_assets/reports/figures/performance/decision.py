"""Decision curves."""

from collections.abc import Mapping
from itertools import cycle

import pandas as pd

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import DASHES, GREY, INK, colours, styled
from ov_assets.reports.picture import Picture


@styled()
def decision_plot(panels: Mapping[str, tuple[pd.DataFrame, float]]) -> Picture:
    """For each title: net benefit, as thresholds by models with the first standing out, and the share of cases."""
    canvas, grid = Canvas.grid(list(panels), aspect=0.9)
    for axes, (benefits, share) in zip(grid, panels.values(), strict=True):
        keys = [Key(name, colour, "", dash) for (name, colour), dash in zip(colours(benefits).items(), cycle(DASHES))]
        x = benefits.index.to_numpy(float)
        axes.plot(x, share - (1 - share) * x / (1 - x), color=GREY, linewidth=1.2)
        axes.axhline(0, color=INK, linewidth=0.6)
        for position, key in enumerate(keys):
            width = 0.9 if position else 1.9
            axes.plot(x, benefits[key.label], color=key.colour, linestyle=key.line, linewidth=width)
        axes.set(xlim=(0, 1), ylim=(-0.15 * share, 1.08 * share), xlabel="Threshold risk", ylabel="Net benefit")
        canvas.legend([*keys, Key("Treat all", GREY, "", "-"), Key("Treat none", INK, "", "-")], under=axes)
    return canvas.picture()
