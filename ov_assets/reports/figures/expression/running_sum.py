"""The walks of GSEA: a set's running sum down the ranked genes, above a tick for each member."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import BLUE, GREY, INK, RED, styled
from ov_assets.reports.picture import Picture

# A panel is too narrow to show more places than this.
_PLACES = 200


class Walk(NamedTuple):
    """``steps`` has ``is_member`` and ``running_sum`` for each gene, from the top down."""

    title: str
    note: str
    steps: pd.DataFrame


@styled()
def running_sum_plot(walks: Sequence[Walk], xlabel: str) -> Picture:
    """A panel for each walk. Ticks of the leading edge take the curve's colour."""
    canvas, grid = Canvas.grid([title for title, _, _ in walks], aspect=0.7)
    for axes, (_, note, steps) in zip(grid, walks, strict=True):
        sums, members = steps["running_sum"].to_numpy(), np.flatnonzero(steps["is_member"])
        peak, size = int(np.abs(sums).argmax()), -(-len(sums) // _PLACES)
        colour, leads = (RED, members <= peak) if sums[peak] >= 0 else (BLUE, members > peak)
        # Each stretch keeps its highest and lowest point, so thinning never shaves the peak.
        stretches = pd.Series(sums).groupby(np.arange(len(sums)) // size)
        kept = np.union1d(stretches.idxmin(), stretches.idxmax())
        axes.axhline(0, color=GREY, linewidth=0.6)
        axes.plot(np.append(0, kept + 1), np.append(0, sums[kept]), color=colour)
        low, span = min(sums.min(), 0), np.ptp(np.append(sums, 0)) or 1
        for ranks, shade in ((members[~leads], INK), (members[leads], colour)):
            x = np.repeat(np.unique(ranks // size) * size + (size + 1) / 2, 3)
            axes.plot(x, np.resize([low - 0.2 * span, low - 0.06 * span, np.nan], len(x)), color=shade, linewidth=0.4)
        axes.set(xlim=(0, len(sums) + 1), ylabel="Running sum")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 4, 5, 10]))
        axes.set_xticks([tick for tick in axes.get_xticks() if 0 <= tick < 0.95 * len(sums)])
        canvas.xlabel(axes, xlabel)
        canvas.legend([Key(note, colour, "", "-")], under=axes)
    return canvas.picture()
