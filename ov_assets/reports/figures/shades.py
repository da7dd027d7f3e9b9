"""Signed values as colours, from blue through white to red, and the scale that explains them."""

import numpy as np
from matplotlib import colormaps

from ov_assets.reports.figures.canvas import Canvas
from ov_assets.reports.figures.style import GREY

_SHADES = colormaps["RdBu_r"].resampled(21).with_extremes(bad=GREY)


def shaded(values: np.ndarray, limit: float) -> np.ndarray:
    """An image. Values beyond the limit take its colour, and missing ones are grey."""
    return np.asarray(_SHADES((values / limit + 1) / 2, bytes=True))


def colour_scale(canvas: Canvas, left: float, top: float, height: float, limit: float, label: str) -> None:
    scale = canvas.axes(left, top, 0.1, height)
    edges = np.linspace(-limit, limit, _SHADES.N + 1)
    scale.pcolormesh([0, 1], edges, np.arange(_SHADES.N)[:, None], cmap=_SHADES)
    scale.set(xticks=[], yticks=[-int(limit), 0, int(limit)], ylabel=label, frame_on=False)
    scale.yaxis.tick_right()
    scale.yaxis.set_label_position("right")
