"""A network, with a colour for each community."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from ov_assets.reports.figures.canvas import EDGE, LINE, Canvas, Key
from ov_assets.reports.figures.labels import label_points
from ov_assets.reports.figures.style import GREY, INK, MUTED, PALETTE, RED, styled
from ov_assets.reports.figures.text import counted
from ov_assets.reports.picture import Picture

_MOST_EDGES = 4000
_ALL_NAMED, _MOST_NAMED = 60, 40
_HEIGHT, _MARGIN = 5.2, 0.55
_LONGEST_UNIT = 0.45


def community_colours(community: pd.Series) -> pd.Series:
    """By node. Communities beyond the palette are grey, and so are lone nodes."""
    sizes = community.value_counts().sort_index()
    colours = dict(zip(sizes.index[sizes > 1], PALETTE, strict=False))
    return community.map(lambda number: colours.get(number, GREY)).astype("str")


def community_keys(community: pd.Series) -> list[Key]:
    """The legend of those colours, with each community's size."""
    colours = community_colours(community)
    coloured = colours[colours != GREY].groupby(community).agg(["first", "size"])
    keys = [Key(counted(number, count), colour) for number, colour, count in coloured.itertuples()]
    return keys + ([Key(counted("Others", others), GREY)] if (others := (colours == GREY).sum()) else [])


def strongest_edges(edges: pd.DataFrame, most: int = _MOST_EDGES) -> pd.DataFrame:
    """Those worth drawing: every node's strongest edge, then every node's second, and so on."""
    ends = edges.reset_index(drop=True).assign(size=lambda rows: rows.weight.abs())
    ends = ends.melt("size", ["source", "target"], value_name="node", ignore_index=False)
    turns = ends.groupby("node")["size"].rank(method="first", ascending=False).groupby(level=0).min()
    # Edges come by community, and the last turn would otherwise all go to the first.
    lots = np.random.default_rng(0).permutation(len(edges))
    return edges.iloc[np.sort(np.lexsort((lots, turns.to_numpy()))[:most])]


@styled()
def network_plot(nodes: pd.DataFrame, edges: pd.DataFrame, noun: str, labels: pd.Series | None = None) -> Picture:
    """From the tables of a `ov_assets.methods.networks.graphs.Network`, whose nodes are ``noun``, such as genes.

    Args:
        labels: Text for some nodes, the most wanted first. By default all of a small network are named, and else hubs.
    """
    canvas = Canvas()
    points = nodes[["x", "y"]].to_numpy(float)
    low, high = (points.min(axis=0), points.max(axis=0)) if len(nodes) else np.zeros((2, 2))
    width, span = canvas.width - 2 * EDGE, (high - low).clip(min=1)
    unit = min(_LONGEST_UNIT, (width - 2 * _MARGIN) / span[0], _HEIGHT / span[1])
    size = np.array([width, span[1] * unit + _MARGIN])
    axes = canvas.axes(EDGE, canvas.bottom, width, size[1], below=0.04)
    corners = (low + high) / 2 + np.outer([-0.5, 0.5], size / unit)
    axes.set(xlim=corners[:, 0], ylim=corners[:, 1])
    axes.set_axis_off()

    drawn = strongest_edges(edges)
    ends = np.stack([points[nodes.index.get_indexer(drawn[end])] for end in ("source", "target")], axis=1)
    sizes, is_negative = drawn.weight.abs().to_numpy(), drawn.weight.to_numpy() < 0
    weakness = sizes.max(initial=0) - sizes
    lines = LineCollection(list(ends), colors=np.where(is_negative, RED, MUTED).tolist(), zorder=1)
    lines.set(linewidth=0.9 - 0.65 * weakness / weakness.max(initial=1e-9), rasterized=len(drawn) > 1000)
    lines.set_alpha(float(np.clip(7 / np.sqrt(len(drawn) + 1), 0.1, 0.55)))
    axes.add_collection(lines, autolim=False)
    colours, is_hub = community_colours(nodes.community), nodes.is_hub.to_numpy(bool)
    diameter = min(9.0, 0.72 * unit * 72)
    rims = {"edgecolors": np.where(is_hub, INK, "white").tolist(), "linewidths": np.where(is_hub, 1.0, 0.3)}
    axes.scatter(points[:, 0], points[:, 1], s=diameter**2, c=colours.tolist(), zorder=2.5, **rims)

    if labels is None:
        ranked = nodes.sort_values(["is_hub", "strength"], ascending=False, kind="stable")
        labels = (ranked if len(nodes) <= _ALL_NAMED else ranked[ranked.is_hub][:_MOST_NAMED]).index.to_series()
    # Where there is room, names keep clear of the unnamed nodes too.
    others = nodes.index.difference(labels.index) if len(nodes) <= 2 * _ALL_NAMED else nodes.index[:0]
    anchors = points[nodes.index.get_indexer(labels.index.append(others))]
    label_points(axes, canvas.box(axes), anchors, [*labels, *[""] * len(others)])
    for text in axes.texts:
        text.set_bbox({"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.6})

    shown = f", of which each node's strongest are drawn ({len(drawn):,})" * (len(drawn) < len(edges))
    sizes_line = f"{len(nodes):,} {noun}; {len(edges):,} edges{shown}{'; hubs are ringed' * bool(is_hub.any())}"
    canvas.text(canvas.width / 2, canvas.bottom, sizes_line, ha="center")
    canvas.bottom += LINE
    canvas.legend(community_keys(nodes.community), "Community")
    if is_negative.any():
        canvas.legend([Key("Positive", MUTED, "", "-"), Key("Negative", RED, "", "-")], "Edge")
    return canvas.picture()
