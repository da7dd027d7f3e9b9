"""Samples on their first two principal components."""

from collections.abc import Mapping
from itertools import cycle

import pandas as pd

from ov_assets.reports.figures.canvas import FULL_WIDTH, Canvas, Key
from ov_assets.reports.figures.style import MARKERS, MUTED, colours, dots, styled
from ov_assets.reports.figures.text import counted, in_order, named
from ov_assets.reports.picture import Picture


@styled()
def pca_plot(panels: Mapping[str, pd.DataFrame]) -> Picture:
    """Panels side by side, from frames of ``x, y, group, kind, x_share, y_share``.

    ``group`` gives the colour and ``kind`` the marker. The legend counts a sample once, however many panels show it.
    """
    frames = [frame.assign(group=named(frame["group"]), kind=named(frame["kind"])) for frame in panels.values()]
    groups, kinds = (
        pd.concat([frame[column].value_counts() for frame in frames], axis=1).max(axis=1).astype(int)
        for column in ("group", "kind")
    )
    colour = colours(in_order(groups.index))
    marker = dict(zip(in_order(kinds.index), cycle(MARKERS)))
    canvas = Canvas(FULL_WIDTH if len(frames) > 1 else 4.6)
    for axes, frame in zip(canvas.panels(list(panels), aspect=0.85), frames, strict=True):
        # Shuffled, and with the rarest class last, so that no cohort or class is buried.
        shuffled = frame.sample(frac=1, random_state=0)
        style = dots(sum(map(len, frames)))
        for kind in frame["kind"].value_counts().index:
            points = shuffled[shuffled["kind"] == kind]
            axes.scatter(
                points["x"], points["y"], c=points["group"].map(colour).to_list(), marker=marker[kind], **style
            )
        axes.set(xlabel=_axis("PC1", frame["x_share"].max()), ylabel=_axis("PC2", frame["y_share"].max()))
    is_one_legend = all(frame["group"].equals(frame["kind"]) for frame in frames)
    canvas.legend([Key(counted(it, kinds[it]), colour[it] if is_one_legend else MUTED, marker[it]) for it in marker])
    if not is_one_legend:
        canvas.legend([Key(counted(group, groups[group]), colour[group], "s") for group in colour])
    return canvas.picture()


def _axis(component: str, share: float) -> str:
    return component if pd.isna(share) else f"{component} ({share:.1%} of variance)"
