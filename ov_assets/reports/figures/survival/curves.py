"""Kaplan-Meier curves with their intervals, over the numbers at risk."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ov_assets.reports.figures.canvas import LINE, X_AXIS, Y_AXIS, Canvas, Key
from ov_assets.reports.figures.style import MUTED, SMALL, colours, styled
from ov_assets.reports.figures.text import fit, named, wrap
from ov_assets.reports.picture import Picture

_YEAR = 365.25
_STEPS = 150
_MOST_MARKS = 150


@styled()
def survival_plot(
    panels: Mapping[str, tuple[pd.DataFrame, Sequence[str]]],
    ylabel: str,
    years: float | None = None,
    exact: bool = False,
) -> Picture:
    """For each title, rows of ``survival_curves`` with a ``level`` for each curve, and lines of text.

    Args:
        years: Where the axis ends, if not at the last follow-up.
        exact: Draw every step and every censored patient, however many there are, for a journal. The numbers at
            risk are then the only legend.
    """
    colour = colours(level for curves, _ in panels.values() for level in named(curves["level"]))
    canvas, grid = Canvas.grid(list(panels), aspect=0.8)
    for (curves, notes), axes in zip(panels.values(), grid, strict=True):
        end = years or max(curves["days"].max() / _YEAR, 0.1)
        ticks = np.asarray(MaxNLocator(6 if exact else 5, steps=[1, 2, 5, 10]).tick_values(0, end))
        ticks = ticks[ticks <= end]
        axes.set(xlim=(-0.05 * end, 1.02 * end), ylim=(0, 1.02), xticks=ticks, yticks=[0, 0.25, 0.5, 0.75, 1])
        box = canvas.box(axes)
        axes.set_ylabel(fit(ylabel, box.height + 0.3))
        canvas.xlabel(axes, "Years")
        y = box.y1 + X_AXIS + 0.02
        canvas.text(box.x0 - Y_AXIS + 0.04, y, "At risk", color=MUTED)
        has_room = all(fit(level, Y_AXIS - 0.12) == level for level in named(curves["level"]).unique())
        for level, curve in curves.groupby(named(curves["level"]), sort=False):
            _draw(axes, curve, end, colour[level], exact)
            y += LINE - 0.02
            canvas.text(box.x0 - Y_AXIS + 0.04, y, fit(level, box.width + Y_AXIS), color=colour[level])
            y += 0 if has_room else LINE - 0.03
            at_risk = np.r_[curve["at_risk"], 0][curve["days"].searchsorted(ticks * _YEAR)]
            for tick, count in zip(ticks, at_risk, strict=True):
                x = box.x0 + box.width * (tick / end + 0.05) / 1.07
                canvas.text(x, y, str(count), SMALL - 0.5, ha="center", color=colour[level])
        y += 0.05 * bool(notes)
        for line in (line for note in notes for line in wrap(note, box.width + Y_AXIS, SMALL)):
            y += LINE
            canvas.text(box.x0 - Y_AXIS + 0.04, y, line)
        canvas.bottom = max(canvas.bottom, y + LINE)
    if not exact:
        canvas.legend([Key(level, shade, "", "-") for level, shade in colour.items()])
    return canvas.picture()


def _draw(axes: Axes, curve: pd.DataFrame, end: float, colour: str, exact: bool) -> None:
    years = curve["days"].to_numpy() / _YEAR
    is_censored = -np.diff(curve["at_risk"], append=0) > curve["events"]
    if exact or is_censored.sum() <= _MOST_MARKS:
        axes.plot(years[is_censored], curve["survival"][is_censored], "|", color=colour, markersize=3, mew=0.5)
    # Steps that are finer than print would only swell the file.
    is_shown = np.diff((years / end * _STEPS).astype(int), append=_STEPS + 1) > 0
    is_shown = (is_shown | (exact or len(curve) <= _STEPS)) | (np.arange(len(curve)) == 0)
    years, curve = years[is_shown], curve[is_shown]
    axes.fill_between(years, curve["ci_low"], curve["ci_high"], step="post", color=colour, alpha=0.15, linewidth=0)
    axes.step(years, curve["survival"], where="post", color=colour)
