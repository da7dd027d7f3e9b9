"""A network for a page, to explore there and to save for Cytoscape."""

import networkx as nx
import pandas as pd

from ov_assets.reports.figures.networks.network import community_colours, community_keys, strongest_edges
from ov_assets.reports.page import Explorer

_MARGIN = 2.0
_SMALLEST = (18.0, 8.0)


def explorer(name: str, nodes: pd.DataFrame, edges: pd.DataFrame, details: pd.DataFrame, caption: str) -> Explorer:
    """From the tables of a `ov_assets.methods.networks.graphs.Network`, and ``details`` of any of its nodes."""
    described = nodes[["community", "degree", "is_hub"]].join(details)
    colours = community_colours(nodes.community)
    abouts = [
        "; ".join(f"{key.replace('_', ' ')}: {_shown(value)}" for key, value in row.dropna().items())
        for _, row in described.astype(object).iterrows()
    ]
    points = nodes[["x", "y", "is_hub"]].assign(y=-nodes.y, name=nodes.index, colour=colours, about=abouts)
    drawn = strongest_edges(edges)
    ends = {end: nodes.index.get_indexer(drawn[end]) for end in ("source", "target")}
    low, high = points[["x", "y"]].min().to_numpy(), points[["x", "y"]].max().to_numpy()
    size = (high - low + 2 * _MARGIN).clip(_SMALLEST)
    thinned = f" Each node's strongest edges are drawn, {len(drawn):,} of {len(edges):,}." * (len(drawn) < len(edges))
    return Explorer(
        name,
        points,
        pd.DataFrame(ends | {"weight": drawn.weight.round(4).to_numpy()}),
        [*((low + high - size) / 2).round(2).tolist(), *size.round(2).tolist()],
        {key.label: key.colour for key in community_keys(nodes.community)},
        graphml(described.assign(x=nodes.x, y=nodes.y, colour=colours), edges),
        caption + thinned,
    )


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def graphml(nodes: pd.DataFrame, edges: pd.DataFrame) -> str:
    """Every column of ``nodes`` becomes an attribute, and so does ``name``, by which Cytoscape labels a node."""
    graph = nx.Graph()
    for node, row in nodes.assign(name=nodes.index).to_dict("index").items():
        graph.add_node(node, **{key: value for key, value in row.items() if pd.notna(value)})
    graph.add_weighted_edges_from(edges[["source", "target", "weight"]].itertuples(index=False))
    return "\n".join(nx.generate_graphml(graph, named_key_ids=True))
