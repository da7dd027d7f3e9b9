"""The look that all figures share."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import RLock
from typing import Any

import matplotlib.style
import numpy as np

from ov_assets.reports import colours as palette

INK, MUTED, GREY, RULE = "#1d2630", "#566270", "#b4bcc4", "#e3e7eb"
PALETTE = palette.PALETTE
BLUE, RED = PALETTE[:2]
MARKERS = "o^sDvPX*"
DASHES = ("-", "--", "-.", ":")
TEXT, SMALL = 8.0, 7.0

_SETTINGS: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": TEXT,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    # A fixed height spares each axes a pass over its ticks to place a title.
    "axes.titley": 1.0,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "svg.fonttype": "none",
    "svg.hashsalt": "ov-assets",
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in {"color": MUTED, "labelsize": SMALL, "major.size": 2.5, "major.width": 0.6}.items()
    },
}
_LOCK = RLock()
_LEGEND = ContextVar[dict[str, str]]("legend")


@contextmanager
def styled() -> Iterator[None]:
    """Decorates a drawing function. Matplotlib's settings belong to the process, so they are borrowed in turn."""
    with _LOCK, matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # Text stays text, so the reader's own fonts supply what matplotlib's font lacks.
        warnings.filterwarnings("ignore", r"(?s)Glyph \d+ .*missing from|Matplotlib currently does not support")
        token = _LEGEND.set({})
        try:
            yield
        finally:
            _LEGEND.reset(token)


def colours(names: Iterable[Any]) -> dict[Any, str]:
    """A colour for each distinct name: its usual one if it has one, else the next that the figure has left."""
    keys, own = {name: palette.name_key(name) for name in dict.fromkeys(names)}, dict[Any, str]()
    legend = _LEGEND.get({})
    for name, key in keys.items():
        if (colour := legend.get(key) or palette.USUAL.get(key)) and colour not in own.values():
            is_taken = any(it == colour and other not in {key, *palette.USUAL} for other, it in legend.items())
            own |= {} if is_taken else {name: colour}
    for name, key in keys.items():
        if name not in own:
            own[name] = palette.free_colour({*own.values(), *legend.values()})
        # Labels that differ only in their ends still differ in colour.
        legend[key if legend.get(key, own[name]) == own[name] else palette.name_key(own[name])] = own[name]
    return {name: own[name] for name in keys}


def drawn_legend() -> palette.Colours:
    """What `colours` has given to the figure that is being drawn."""
    return _LEGEND.get({})


def dots(count: int) -> dict[str, Any]:
    """Arguments of ``scatter`` for a figure of so many points: the more, the smaller, and at last as pixels."""
    area = float(np.clip(220 / np.sqrt(max(count, 1)), 5, 22))
    # Blended pixels hardly compress and cannot be painted anew, so a crowd is drawn in flat colours.
    blend = {"alpha": 0.8} if count <= 1000 else {"antialiased": False}
    return {"s": area, "linewidths": 0, "rasterized": count > 1000, **blend}
