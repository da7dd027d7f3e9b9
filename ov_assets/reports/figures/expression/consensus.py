"""How steady resampled clusterings are."""

import numpy as np
import pandas as pd

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import BLUE, GREY, RED, styled
from ov_assets.reports.picture import Picture


@styled()
def consensus_plot(counts: pd.DataFrame, matrix: np.ndarray) -> Picture:
    """From ``groups, consensus, null_low, null_high, is_chosen``, beside the consensus matrix of the chosen number."""
    canvas, chosen = Canvas(6.4), counts[counts.is_chosen]
    curve, cells = canvas.panels(["Each number of groups", f"Consensus for {chosen.groups.iloc[0]} groups"], aspect=1)
    curve.vlines(counts.groups, counts.null_low, counts.null_high, color=GREY, linewidth=7)
    curve.plot(counts.groups, counts.consensus, "o-", color=BLUE)
    curve.plot(chosen.groups, chosen.consensus, "o", color=RED, markersize=6)
    curve.set(xlabel="Groups", ylabel="Adjusted Rand index between resamples", xticks=counts.groups, ylim=(0, 1.04))
    curve.set_xlim(counts.groups.min() - 0.5, counts.groups.max() + 0.5)
    cells.imshow(matrix, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    cells.set(xlabel=f"Patients by group (n = {len(matrix):,})", ylabel="The same patients", xticks=[], yticks=[])
    cells.spines[:].set_visible(True)
    keys = [Key("Observed", BLUE, "o", "-"), Key("Shown", RED), Key("Without groups, central 90%", GREY, "s")]
    canvas.legend(keys, under=curve)
    canvas.legend([Key("Always in one group", "#08306b", "s"), Key("Half of the time", "#6aaed6", "s")], under=cells)
    return canvas.picture()
