"""The look that all figures share."""

import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

INK, MUTED, GREY, RULE = "#1d2630", "#566270", "#b4bcc4", "#e3e7eb"
# Okabe and Ito's colours, with their faint yellow replaced, then some of Paul Tol's muted ones.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#999933", "#882255", "#444444")
BLUE, RED = PALETTE[:2]
_NAMES_BY_COLOUR = (
    "healthy, normal, control, sensitive, low, no, pre, external, final, final panel, registered, combined",
    "tumor, tumour, cancer, malignant, resistant, high, yes, post, nested, clinical, markers, svm-rfe",
    "borderline, medium, middle, as published, expression, whole tumour, hsic lasso",
    "benign, cohort left out, scanner left out, copy number, all habitats, mrmr",
    "mutations",
    "mirna",
    "methylation",
    "protein",
)
"""Classes, protocols and models that have the same colour of the `PALETTE` in every figure."""
_OWN_COLOURS = {name: at for at, names in enumerate(_NAMES_BY_COLOUR) for name in names.split(", ")}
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


@contextmanager
def styled() -> Iterator[None]:
    """Decorates a drawing function. Matplotlib's settings belong to the process, so they are borrowed in turn."""
    with _LOCK, matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # Text stays text, so the reader's own fonts supply what matplotlib's font lacks.
        warnings.filterwarnings("ignore", r"(?s)Glyph \d+ .*missing from|Matplotlib currently does not support")
        yield


def colours(names: Iterable[Any], skip: int = 0) -> dict[Any, str]:
    """A colour for each distinct name: its own if it has one, else in order those left after the first ``skip``."""
    distinct, own = list(dict.fromkeys(names)), dict[Any, int]()
    for name in distinct:
        # A label may go on with an estimate or a count.
        position = _OWN_COLOURS.get(re.split(r": | \(", str(name))[0].casefold().replace("_", " "))
        if position is not None and position not in own.values():
            own[name] = position
    free = (position for position in itertools.count(skip) if position not in own.values())
    return {name: _colour(own[name] if name in own else next(free)) for name in distinct}


def _colour(position: int) -> str:
    if position < len(PALETTE):
        return PALETTE[position]
    # No larger palette is safe for all readers. Steps of the golden ratio at least keep neighbours apart.
    return to_hex(colormaps["turbo"](position * 0.618034 % 1))


def dots(count: int) -> dict[str, Any]:
    """Arguments of ``scatter`` for a figure of so many points: the more, the smaller, and at last as pixels."""
    area = float(np.clip(220 / np.sqrt(max(count, 1)), 5, 22))
    # Blended pixels hardly compress, so a crowd is drawn in flat colours.
    blend = {"alpha": 0.8} if count <= 2000 else {"antialiased": False}
    return {"s": area, "linewidths": 0, "rasterized": count > 1000, **blend}
