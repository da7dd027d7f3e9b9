"""Each gene's change against its mean."""

import numpy as np
import pandas as pd

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import BLUE, GREY, MUTED, RED, dots, styled
from ov_assets.reports.figures.text import counted, fit
from ov_assets.reports.picture import Picture


@styled()
def ma_plot(table: pd.DataFrame, is_hit: pd.Series, xlabel: str, ylabel: str) -> Picture:
    """From ``mean`` and ``log2_fc``."""
    x, y, hits = table["mean"].to_numpy(float), table["log2_fc"].to_numpy(float), is_hit.to_numpy(bool)
    canvas = Canvas(6.0)
    (axes,) = canvas.panels([""], aspect=0.55)
    axes.axhline(0, color=MUTED, linewidth=0.6)
    keys = []
    for name, colour, chosen in (
        ("No clear change", GREY, ~hits & np.isfinite(y)),
        ("Lower", BLUE, hits & (y < 0)),
        ("Higher", RED, hits & (y >= 0)),
    ):
        axes.scatter(x[chosen], y[chosen], color=colour, **dots(len(x)))
        keys.append(Key(counted(name, chosen.sum()), colour))
    axes.set_ylabel(fit(ylabel, 2.7))
    canvas.xlabel(axes, xlabel)
    canvas.legend(keys, "Genes")
    return canvas.picture()
