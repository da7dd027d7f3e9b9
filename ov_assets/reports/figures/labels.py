"""Names beside points, clear of each other."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.transforms import Bbox

from ov_assets.reports.figures.style import MUTED, SMALL
from ov_assets.reports.figures.text import fit, width_of

_ANGLES = np.radians([0, 180, 30, 150, -30, -150, 60, 120, -60, -120, 90, -90])
_DISTANCES = np.arange(0.07, 1.5, 0.07)
_DIRECTIONS = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_DISTANCES), 1))
_OFFSETS = _DIRECTIONS * np.repeat(_DISTANCES, len(_ANGLES))[:, None]


def label_points(axes: Axes, box: Bbox, points: np.ndarray, names: Sequence[str]) -> None:
    """Give each name in turn the nearest free place, and leave out one that finds none.

    The axes' limits must be final. ``box`` is their place in inches.
    """
    size = np.array(box.size)
    origin, scale = axes.viewLim.p0, size / axes.viewLim.size
    anchors = (points - origin) * scale
    centres, halves = anchors, np.full(anchors.shape, 0.035)
    leaders = []
    for anchor, name in zip(anchors, names, strict=True):
        text = fit(name, 1.2)
        half = np.array([width_of(text) / 2 + 0.02, 0.06])
        # Names point away from the middle first, where the points are fewer.
        outwards = np.array([1 if anchor[0] >= size[0] / 2 else -1, 1])
        ends = anchor + _OFFSETS * outwards
        places = ends + half * outwards * _DIRECTIONS / np.abs(_DIRECTIONS).max(axis=1, keepdims=True)
        inside = ((places >= half) & (places <= size - half)).all(axis=1)
        clear = (np.abs(places[:, None] - centres) >= half + halves).any(axis=2).all(axis=1)
        free = np.flatnonzero(inside & clear)
        if not len(free):
            continue
        place = places[free[0]]
        x, y = place / scale + origin
        axes.text(x, y, text, size=SMALL, ha="center", va="center_baseline")
        leaders.append(np.array([anchor, ends[free[0]]]) / scale + origin)
        # Later names keep off the leader too.
        along = np.linspace(anchor, ends[free[0]], 8)
        centres, halves = np.vstack([centres, place, along]), np.vstack([halves, half, np.zeros_like(along)])
    axes.add_collection(LineCollection(leaders, colors=MUTED, linewidths=0.4), autolim=False)
