"""Genes by samples as colours, under bars that describe the samples."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgba_array

from ov_assets.reports.figures.canvas import EDGE, LINE, Canvas, Key
from ov_assets.reports.figures.shades import colour_scale, shaded
from ov_assets.reports.figures.style import GREY, colours, styled
from ov_assets.reports.figures.text import UNKNOWN, counted, fit_all, in_order, named
from ov_assets.reports.picture import Picture

_MOST_NAMED, _MOST_ROWS, MOST_COLUMNS = 60, 120, 450
_MOST_NUMERIC_CLASSES = 8
LIMIT = 2.5


@styled()
def heatmap(values: pd.DataFrame, annotations: pd.DataFrame, rows: str = "genes") -> Picture:
    """Each gene's z-scores, in the given order. Annotations are matched by the index, or else by position.

    Where samples or genes are too many to tell apart, neighbours are averaged, and the figure says so. ``rows`` names
    the features, if they are not genes.
    """
    if annotations.index.is_unique and values.index.isin(annotations.index).all():
        annotations = annotations.loc[values.index]
    n_samples, n_genes = values.shape
    genes, gene_room = fit_all(values.columns if n_genes <= _MOST_NAMED else [], 2.6)
    tracks, track_room = fit_all(annotations.columns, 1.4)
    canvas = Canvas()
    left = max(gene_room, track_room, 0.2) + EDGE
    width = canvas.width - left - 0.75

    legends: list[list[Key]] = []
    for track, (_, column) in zip(tracks, annotations.items(), strict=True):
        shades, keys = _track(column)
        legends.append(keys)
        canvas.text(left - 0.06, canvas.bottom + 0.06, track, ha="right")
        bar = canvas.axes(left, canvas.bottom, width, 0.12, below=0.035)
        bar.set_axis_off()
        if n_samples:
            bar.imshow(to_rgba_array(shades)[None], aspect="auto", interpolation="nearest")

    top = canvas.bottom + 0.03
    height = max(1.0, n_genes * 0.115) if genes else 4.5
    axes = canvas.axes(left, top, width, height, below=LINE + EDGE)
    axes.set_axis_off()
    cells = z_cells(values) if values.size else np.full((1, 1), np.nan)
    axes.imshow(shaded(cells, LIMIT), aspect="auto", interpolation="nearest")
    for row, gene in enumerate(genes):
        canvas.text(left - 0.06, top + height * (row + 0.5) / n_genes, gene, ha="right")
    averaged = "; neighbours are averaged" if n_samples > MOST_COLUMNS or n_genes > _MOST_ROWS else ""
    sizes = f"{counted('Columns: samples', n_samples)}; {counted(f'rows: {rows}', n_genes)}{averaged}"
    canvas.text(left + width / 2, top + height + 0.13, sizes, ha="center")

    colour_scale(canvas, left + width + 0.12, top, min(height, 1.4), LIMIT, "z-score")
    for track, keys in zip(tracks, legends, strict=True):
        canvas.legend(keys, track)
    return canvas.picture()


def z_cells(values: pd.DataFrame) -> np.ndarray:
    """Genes by samples. A constant gene is zero throughout, and a missing value stays missing."""
    sums, counts = [], []
    columns = _starts(len(values), MOST_COLUMNS)
    # One band of genes at a time: a copy of a whole large cohort would take gigabytes.
    for band in np.split(values.to_numpy(float).T, _starts(values.shape[1], _MOST_ROWS)[1:]):
        known = np.isfinite(band)
        n = known.sum(axis=1, keepdims=True).clip(min=1)
        filled = np.where(known, band, 0)
        centred = (filled - filled.sum(axis=1, keepdims=True) / n) * known
        spread = np.sqrt((centred**2).sum(axis=1) / (n[:, 0] - 1).clip(min=1))
        weights = 1 / np.where(spread > 1e-9, spread, np.inf)
        sums.append(np.add.reduceat(weights @ centred, columns))
        counts.append(np.add.reduceat(known.sum(axis=0), columns))
    return np.array(sums) / np.where(counts, counts, np.nan)


def _starts(count: int, most: int) -> np.ndarray:
    groups = min(count, most)
    return np.arange(groups) * count // groups


def _track(column: pd.Series) -> tuple[list[str], list[Key]]:
    """Each sample's colour, and the legend. A measure such as age is shaded; anything else is a set of classes."""
    if pd.api.types.is_numeric_dtype(column) and column.nunique() > _MOST_NUMERIC_CLASSES:
        low, high = column.min(), column.max()

        def shade(value: float) -> str:
            return GREY if pd.isna(value) else to_hex(colormaps["cividis"]((value - low) / (high - low)))

        keys = [Key(f"{value:.3g}", shade(value), "s") for value in np.linspace(low, high, 3)]
        return [shade(value) for value in column], keys + [Key(UNKNOWN, GREY, "s")] * column.hasnans
    classes = named(column)
    counts = classes.value_counts()
    colour = colours(it for it in in_order(classes) if it != UNKNOWN) | ({UNKNOWN: GREY} if UNKNOWN in counts else {})
    return classes.map(colour).to_list(), [Key(counted(name, counts[name]), colour[name], "s") for name in colour]
