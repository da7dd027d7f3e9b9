"""Precision-recall curves."""

from collections.abc import Mapping
from itertools import cycle

import pandas as pd

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import DASHES, GREY, colours, styled
from ov_assets.reports.picture import Picture


@styled()
def precision_plot(title: str, curves: Mapping[str, pd.DataFrame], share: float) -> Picture:
    """By label, ``recall`` and ``precision``. The first stands out, and the ``share`` of cases is what chance gives."""
    canvas, (axes,) = Canvas.grid([title], aspect=1)
    keys = [Key(label, colour, "", dash) for (label, colour), dash in zip(colours(curves).items(), cycle(DASHES))]
    axes.axhline(share, color=GREY, linewidth=0.6)
    for position, (key, points) in enumerate(zip(keys, curves.values(), strict=True)):
        width = 0.9 if position else 1.9
        axes.step(points["recall"], points["precision"], color=key.colour, linestyle=key.line, linewidth=width)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    axes.set(xlabel="Recall (sensitivity)", ylabel="Precision")
    canvas.legend(keys, under=axes)
    return canvas.picture()
