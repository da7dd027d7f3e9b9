"""Alterations of genes in lines, with the lines in their groups."""

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection

from ov_assets.reports.figures.canvas import EDGE, FULL_WIDTH, Canvas, Key
from ov_assets.reports.figures.style import BLUE, INK, MUTED, PALETTE, RED, styled
from ov_assets.reports.figures.text import fit_all, width_of
from ov_assets.reports.picture import Picture

_COLOURS = {
    "missense": PALETTE[2],
    "truncating": INK,
    "splice": PALETTE[4],
    "in frame": PALETTE[3],
    "mutation": PALETTE[6],
    "amplification": RED,
    "deletion": BLUE,
    "wild type": "#dde2e7",
}
_WIDEST, _NAMED_FROM, _ROW, _NOTES = 0.3, 0.1, 0.2, 0.75


@styled()
def oncoprint(calls: pd.DataFrame, community: pd.Series, colours: pd.Series) -> Picture:
    """From ``line, gene, assay, kind`` for every gene, in order, and every line of ``community``.

    ``colours`` has each community's. Each assay has its own band of a cell, so that a line can be known in one and
    unknown in the other.
    """
    genes, assays = pd.Index(calls.gene.unique()), pd.Index(calls.assay.unique())
    is_known, is_altered = calls.kind != "unknown", ~calls.kind.isin(["unknown", "wild type"])
    pattern = is_altered.groupby([calls.line, calls.gene]).any().unstack()[genes]
    order = np.lexsort([*(~pattern.loc[community.index].to_numpy().T[::-1]), community.to_numpy()])
    community = community.iloc[order]
    places = pd.Series(np.arange(len(order)) + 0.4 * pd.factorize(community)[0], community.index)

    names, left = fit_all(genes, 1.2)
    left, span = max(left, 0.4) + EDGE, places.max() + 1
    step = min(_WIDEST, (FULL_WIDTH - left - _NOTES) / span)
    lines, below = fit_all(community.index if step >= _NAMED_FROM else [], 1.6)
    canvas = Canvas(max(left + step * span + _NOTES, 5.2))
    top = canvas.bottom + 0.3
    axes = canvas.axes(left, top - 1.5 * _ROW, step * span, _ROW * (len(genes) + 1.5), below=below + EDGE)
    axes.set(xlim=(0, span), ylim=(len(genes), -1.5))
    axes.set_axis_off()

    band, gap = 0.84 / len(assays), 0.06 * bool(lines)
    x = places[calls.line].to_numpy()
    y = genes.get_indexer(calls.gene) + 0.08 + band * assays.get_indexer(calls.assay)
    corners = np.array([[gap, 0], [1 - gap, 0], [1 - gap, band], [gap, band]])
    cells = np.column_stack([x, y])[is_known, None] + corners
    faces = calls.kind[is_known].map(_COLOURS).tolist()
    axes.add_collection(
        PolyCollection(
            list(cells), facecolors=faces, linewidths=0, rasterized=len(cells) > 4000, antialiased=bool(lines)
        )
    )
    if lines:
        axes.plot(x[~is_known] + 0.5, y[~is_known] + band / 2, ".", color=MUTED, markersize=1.5)

    for number, at in places.groupby(community):
        axes.barh(-0.4, len(at) - 2 * gap, 0.45, at.min() + gap, color=colours[number])
        if width_of(str(number)) < step * (len(at) + 0.4):
            canvas.text(left + step * (at.mean() + 0.5), top - 1.1 * _ROW, str(number), ha="center")
    canvas.text(left - 0.06, top - 0.4 * _ROW, "Group", ha="right", weight="bold")
    canvas.text(left + step * span + 0.08, top - 0.4 * _ROW, "Altered", weight="bold")
    altered, known = (calls.line.where(rows).groupby(calls.gene).nunique() for rows in (is_altered, is_known))
    for row, (gene, name) in enumerate(zip(genes, names, strict=True)):
        canvas.text(left - 0.06, top + _ROW * (row + 0.5), name, ha="right", style="italic")
        canvas.text(
            left + step * span + 0.08, top + _ROW * (row + 0.5), f"{altered[gene]} of {known[gene]}", color=MUTED
        )
    for name, at in zip(lines, places, strict=False):
        foot = top + _ROW * len(genes) + 0.02
        canvas.text(left + step * (at + 0.5) + 0.035, foot, name, rotation=90, rotation_mode="anchor", ha="right")
    keys = [Key(kind.capitalize(), colour, "s") for kind, colour in _COLOURS.items() if (calls.kind == kind).any()]
    canvas.legend(keys + [Key("Unknown (white)", MUTED, "." * bool(lines))] * (not is_known.all()))
    bands = f" Upper band: {assays[0]}; lower band: {assays[-1]}." * (len(assays) > 1)
    canvas.legend([Key(f"n = {len(places):,} lines.{bands}", INK, "")])
    return canvas.picture()
