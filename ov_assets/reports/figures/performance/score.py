"""Every sample's score, by class within each cohort."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import GREY, INK, colours, dots, styled
from ov_assets.reports.figures.text import counted, in_order, named
from ov_assets.reports.picture import Picture


@styled()
def score_plot(scores: pd.DataFrame, threshold: Mapping[str, float]) -> Picture:
    """A strip for each ``kind`` in each ``group``, of ``score`` from 0 to 1. Only groups in ``threshold`` show one."""
    scores = scores.assign(group=named(scores["group"]), kind=named(scores["kind"])).dropna(subset="score")
    colour = colours(in_order(scores["kind"]))
    strips = scores.groupby(["group", "kind"]).size()
    order = [(group, kind) for group in scores["group"].unique() for kind in colour if (group, kind) in strips]
    groups = [group for group, _ in order]
    row = {strip: position for position, strip in enumerate(order)}

    canvas = Canvas()
    axes = canvas.rows(
        [group if groups.index(group) == position else "" for position, group in enumerate(groups)],
        step=0.32 if len(order) <= 16 else 0.16,
        notes=[counted(kind, strips[group, kind]) for group, kind in order],
    )
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(scores))
    y = jitter + [row[strip] for strip in zip(scores["group"], scores["kind"], strict=True)]
    for kind in colour:
        chosen = (scores["kind"] == kind).to_numpy()
        axes.scatter(scores["score"][chosen], y[chosen], color=colour[kind], **dots(len(scores)))
    for group in dict.fromkeys(groups):
        top = groups.index(group) - 0.5
        if top > 0:
            axes.axhline(top, color=GREY, linewidth=0.6)
        if group in threshold:
            axes.plot([threshold[group]] * 2, [top, top + groups.count(group)], "--", color=INK, linewidth=0.9)
    axes.set_xlim(-0.02, 1.02)
    canvas.xlabel(axes, "Score")
    if threshold.keys() & groups:
        canvas.legend([Key("Decision threshold", INK, "", "--")])
    return canvas.picture()
