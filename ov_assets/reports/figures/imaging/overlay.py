"""Slices of scans, with their tumours' habitats in colour."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import to_rgb

from ov_assets.reports.colours import palette_of
from ov_assets.reports.figures.canvas import EDGE, LINE, Canvas, Key
from ov_assets.reports.figures.style import MUTED, PALETTE, styled
from ov_assets.reports.figures.text import fit
from ov_assets.reports.picture import Picture

_COLUMNS = 3
_TINT = 0.45


@styled()
def overlay_plot(views: Sequence[tuple[str, str, np.ndarray]], regions: Sequence[str]) -> Picture:
    """Each view has a title, a note, and two squares: grey levels to 255, and the ``regions``, numbered from 1.

    The plain slice stands beside the tinted one, so that the tint can be checked.
    """
    canvas = Canvas()
    shades = [PALETTE[4], PALETTE[5]] if len(regions) <= 2 else palette_of(len(regions))
    tints = np.array([(0, 0, 0), *map(to_rgb, shades)])
    step = (canvas.width - EDGE) / _COLUMNS
    width = step - EDGE
    for start in range(0, len(views), _COLUMNS):
        top = canvas.bottom
        for column, (title, note, (grey, labels)) in enumerate(views[start : start + _COLUMNS]):
            left, plain = EDGE + column * step, np.repeat(grey[..., None] / 255, 3, axis=2)
            tinted = np.where(labels[..., None] > 0, (1 - _TINT) * plain + _TINT * tints[labels], plain)
            canvas.text(left, top + LINE / 2, fit(title, 0.55 * width), weight="bold")
            canvas.text(left + width, top + LINE / 2, fit(note, 0.35 * width), color=MUTED, ha="right")
            axes = canvas.axes(left, top + LINE, width, width / 2, below=0.08)
            axes.imshow(np.hstack([plain, tinted]), interpolation="none", aspect="auto")
            axes.set_axis_off()
    canvas.legend([Key(name, shade, "s") for name, shade in zip(regions, shades, strict=False)])
    return canvas.picture()
