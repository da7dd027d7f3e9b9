"""Leading gene sets, as bars or dots, under a heading for each collection.

Both take ``collection, label, kind, hits, score, fdr`` and ``similar``, the number of redundant sets that a row stands
for. ``kind`` is one of two ``kinds``, the higher first.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import BLUE, GREY, MUTED, RED, TEXT, styled
from ov_assets.reports.figures.text import fit
from ov_assets.reports.picture import Picture

_STEP = 0.17


@styled()
def enrichment_bars(sets: pd.DataFrame, kinds: Sequence[str], xlabel: str) -> Picture:
    """A bar for each set's ``hits``."""
    canvas, axes, places, colours = _sheet(sets, kinds, [""] * len(sets))
    axes.barh(places, sets["hits"], height=0.7, color=colours)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    canvas.xlabel(axes, xlabel)
    canvas.legend([Key(kind, colour, "s") for kind, colour in zip(kinds, (RED, BLUE), strict=True)])
    return canvas.picture()


@styled()
def enrichment_dots(sets: pd.DataFrame, kinds: Sequence[str], xlabel: str, reference: float) -> Picture:
    """A dot at each set's ``score``, whose area grows with its ``hits``, on a stem from the score of no effect."""
    canvas, axes, places, colours = _sheet(sets, kinds, [f"n = {hits:,}; " for hits in sets["hits"]])
    axes.axvline(reference, color=MUTED, linestyle="--", linewidth=0.8)
    axes.hlines(places, reference, sets["score"], color=GREY, linewidth=0.6)
    areas = 10 + 90 * sets["hits"] / max(sets["hits"].max(), 1)
    axes.scatter(sets["score"], places, s=areas, c=colours, linewidths=0, zorder=3)
    axes.margins(x=0.07)
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    canvas.xlabel(axes, xlabel)
    keys = [Key(kind, colour) for kind, colour in zip(kinds, (RED, BLUE), strict=True)]
    canvas.legend([*keys, Key("Area: number of genes, n", MUTED)])
    return canvas.picture()


def _sheet(sets: pd.DataFrame, kinds: Sequence[str], counts: list[str]) -> tuple[Canvas, Axes, np.ndarray, list[str]]:
    """The labelled rows, and the place and colour of each set."""
    is_first = (sets["collection"] != sets["collection"].shift()).to_numpy()
    places = np.arange(len(sets)) + np.cumsum(is_first)
    labels, notes = ([""] * (len(sets) + is_first.sum()) for _ in range(2))
    for place, row, count in zip(places, sets.itertuples(), counts, strict=True):
        labels[place] = f"{row.label} (+{row.similar:,})" if row.similar else row.label
        notes[place] = f"{count}FDR {row.fdr:.2g}"
    canvas = Canvas()
    axes = canvas.rows(labels, _STEP, notes)
    top = canvas.box(axes).y0
    for place, collection in zip(places[is_first], sets["collection"][is_first], strict=True):
        canvas.text(0.05, top + _STEP * (place - 0.5), fit(collection, 2.5, TEXT), TEXT, weight="bold")
    return canvas, axes, places, [RED if kind == kinds[0] else BLUE for kind in sets["kind"]]
