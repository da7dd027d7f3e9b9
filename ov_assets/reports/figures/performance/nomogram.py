"""A logistic model as scales that are read with a ruler."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from ov_assets.reports.figures.canvas import EDGE, Canvas
from ov_assets.reports.figures.style import BLUE, INK, RED, TEXT, styled
from ov_assets.reports.figures.text import fit, fit_all, width_of
from ov_assets.reports.picture import Picture

_ROW, _TICK, _WIDEST_LABEL = 0.42, 0.05, 0.7


@styled()
def nomogram_plot(terms: Mapping[str, pd.Series], risks: pd.Series, outcome: str) -> Picture:
    """``terms`` have points from 0 to 100 under the values to mark, and ``risks`` has total points under each risk."""
    most = max(sum(points.max() for points in terms.values()), 1)
    totals = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(0, most)
    tens = np.arange(0, 101, 10)
    scales = [
        ("Points", pd.Series(tens, tens) / 100, INK),
        *((name, points / 100, BLUE) for name, points in terms.items()),
        ("Total points", pd.Series(totals, totals) / totals[-1], INK),
        (outcome, risks[risks.between(0, totals[-1])] / totals[-1], RED),
    ]
    canvas = Canvas()
    names, left = fit_all([name for name, _, _ in scales], 1.8, TEXT)
    left += EDGE + _WIDEST_LABEL / 2
    width, top, height = canvas.width - left - _WIDEST_LABEL / 2 - 0.04, canvas.bottom, _ROW * len(scales)
    axes = canvas.axes(left, top, width, height)
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    for row, (name, (_, places, colour)) in enumerate(zip(names, scales, strict=True)):
        y, marks = _ROW * (row + 0.6), _with_room(places * width)
        canvas.text(0.06, top + y, name, TEXT)
        axes.plot([places.min() * width, places.max() * width], [y, y], color=colour, clip_on=False)
        axes.vlines(list(marks), y - _TICK, y, color=colour, linewidth=0.8, clip_on=False)
        for x, label in marks.items():
            canvas.text(left + x, top + y - _TICK - 0.08, label, ha="center")
    return canvas.picture()


def _with_room(places: pd.Series) -> dict[float, str]:
    """Labels by their place: the two ends first, then each that touches no other."""
    marks: dict[float, str] = {}
    ordered = list(places.sort_values(kind="stable").items())
    for value, x in (*ordered[-1:], *ordered[:-1]):
        label = fit(value if isinstance(value, str) else f"{value:g}", _WIDEST_LABEL)
        if all(abs(x - at) > (width_of(label) + width_of(other)) / 2 + 0.06 for at, other in marks.items()):
            marks[x] = label
    return marks
