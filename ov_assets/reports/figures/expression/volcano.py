"""Each gene's fold change against its p-value."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.labels import label_points
from ov_assets.reports.figures.style import BLUE, GREY, INK, MUTED, RED, dots, styled
from ov_assets.reports.figures.text import counted
from ov_assets.reports.picture import Picture

_MOST_NAMED = 16


@styled()
def volcano_plot(
    table: pd.DataFrame, contrast: str, effect: str = "log2 fold change", fdr: float = 0.05, min_log2_fc: float = 0
) -> Picture:
    """From ``gene, log2_fc, p_value, fdr``. The significant genes with the smallest p-values are named, as room allows.

    Those that change by less than ``min_log2_fc`` have a colour of their own.
    """
    x, p = (table[column].to_numpy(float, na_value=np.nan) for column in ("log2_fc", "p_value"))
    tested = np.isfinite(x) & np.isfinite(p)
    x, p, table = x[tested], p[tested], table[tested]
    significant, is_large = table["fdr"].to_numpy(float, na_value=np.nan) < fdr, np.abs(x) >= min_log2_fc
    y = -np.log10(np.where(p > 0, p, 1))
    y[p == 0] = 1.05 * y.max(initial=2)

    canvas = Canvas(6.0)
    (axes,) = canvas.panels([""], aspect=0.68)
    reach = 1.2 * np.abs(x).max(initial=0.5)
    top = 1.1 * y.max(initial=2)
    axes.set(xlim=(-reach, reach), ylim=(-0.015 * top, top), ylabel="−log10 p-value")
    canvas.xlabel(axes, f"{effect}, {contrast}")
    axes.axvline(0, color=GREY, linewidth=0.6, zorder=0)
    keys = []
    for name, colour, chosen in (
        (f"FDR ≥ {fdr:g}", GREY, ~significant),
        *[(f"Significant, within ±{min_log2_fc:g}", MUTED, significant & ~is_large)] * (min_log2_fc > 0),
        ("Lower", BLUE, significant & is_large & (x < 0)),
        ("Higher", RED, significant & is_large & (x >= 0)),
    ):
        _draw(axes, x[chosen], y[chosen], p[chosen] == 0, color=colour, **dots(len(x)))
        keys.append(Key(counted(name, chosen.sum()), colour))
    if (p == 0).any():
        keys.append(Key("p = 0, off the scale", MUTED, "^"))

    rows = np.flatnonzero(significant)[np.argsort(p[significant], kind="stable")[:_MOST_NAMED]]
    names = table["gene"].iloc[rows].tolist()
    _draw(axes, x[rows], y[rows], p[rows] == 0, s=16, facecolors="none", edgecolors=INK, linewidths=0.6)
    label_points(axes, canvas.box(axes), np.column_stack([x[rows], y[rows]]), names)
    canvas.legend(keys, "Genes")
    return canvas.picture()


def _draw(axes: Axes, x: np.ndarray, y: np.ndarray, off_scale: np.ndarray, **style: Any) -> None:
    for marker, chosen in (("o", ~off_scale), ("^", off_scale)):
        if chosen.any():
            axes.scatter(x[chosen], y[chosen], marker=marker, **style)
