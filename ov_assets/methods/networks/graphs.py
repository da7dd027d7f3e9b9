"""Weighted, undirected networks: their edges, communities and hubs. Importing this module imports networkx.

Nodes are named by text. An edge without a ``weight`` has 1, and a negative weight counts by its size.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import networkx as nx
import numpy as np
import pandas as pd

from ov_assets.methods.networks.layout import layout

_HUB_SHARE = 0.1
_MOST_HUBS = 5


def threshold_graph(
    correlations: pd.DataFrame, threshold: float, *, either_sign: bool = False, neighbours: int | None = None
) -> nx.Graph:
    """An edge for each pair whose correlation is at least ``threshold``.

    Args:
        either_sign: The size of a correlation counts, and the edge's weight keeps its sign.
        neighbours: An edge must also be among so many strongest of one of its ends.
    """
    weights, names = correlations.to_numpy(float), correlations.index.to_numpy()
    strengths = np.nan_to_num(np.abs(weights) if either_sign else weights, nan=-np.inf)
    np.fill_diagonal(strengths, -np.inf)
    linked = strengths >= threshold
    if neighbours is not None and neighbours < len(names):
        is_near = strengths >= np.partition(strengths, -neighbours, axis=1)[:, [-neighbours]]
        linked &= is_near | is_near.T
    first, second = np.nonzero(np.triu(linked))
    graph = nx.Graph()
    graph.add_nodes_from(names)
    graph.add_weighted_edges_from(zip(names[first], names[second], weights[first, second].tolist(), strict=True))
    return graph


def communities(graph: nx.Graph, seed: int = 0, together: pd.Series | None = None) -> pd.Series:
    """Each node's community by Louvain's method, from 1 for the largest. A node without edges is its own.

    Args:
        together: By node, a name that those share which may not be parted, such as replicates. They count once.
    """
    nodes = pd.Index(list(graph), name="node")
    # Sorted integers, since the order of a set of texts differs from one process to the next.
    units = pd.factorize(nodes if together is None else together[nodes], sort=True)[0]
    unit_of, sizes = dict(zip(nodes, units.tolist(), strict=True)), np.bincount(units).tolist()
    weights: dict[tuple[int, int], float] = {}
    for source, target, weight in graph.edges(data="weight", default=1.0):
        low, high = sorted((unit_of[source], unit_of[target]))
        if low != high and weight:
            weights[low, high] = weights.get((low, high), 0.0) + abs(weight) / (sizes[low] * sizes[high])
    merged = nx.empty_graph(len(sizes))
    merged.add_weighted_edges_from((*ends, round(weight, 9)) for ends, weight in sorted(weights.items()))
    found = nx.community.louvain_communities(merged, seed=seed)
    numbers = np.empty(len(sizes), dtype=int)
    for number, members in enumerate(sorted(found, key=lambda members: (-len(members), min(members))), start=1):
        numbers[list(members)] = number
    return pd.Series(numbers[units], nodes, name="community")


def hubs(graph: nx.Graph, community: pd.Series) -> pd.DataFrame:
    """By node: ``degree``, ``strength`` (its edges' summed size) and ``is_hub``.

    A community's hubs are its strongest tenth, five at most, among those with three edges or more that are stronger
    than its median node.
    """
    edges = partial(graph.edges, data="weight", default=1.0)
    strengths = [sum(abs(weight) for *_, weight in edges(node)) for node in community.index]
    nodes = pd.DataFrame({"degree": pd.Series(dict(graph.degree), dtype=int), "strength": 0.0}, community.index)
    nodes["strength"] = np.round(strengths, 9)
    by_community = nodes.sort_index().groupby(community).strength
    places = np.ceil(by_community.transform("size") * _HUB_SHARE).clip(upper=_MOST_HUBS)
    stands_out = (nodes.degree >= 3) & nodes.strength.gt(by_community.transform("median"))
    return nodes.assign(is_hub=(by_community.rank(method="first", ascending=False) <= places) & stands_out)


@dataclass(frozen=True)
class Network:
    """A graph as tables.

    Attributes:
        nodes: Indexed by ``node``: ``community``, ``degree``, ``strength``, ``is_hub``, ``x`` and ``y``.
        edges: ``source``, ``target`` and ``weight``.
    """

    nodes: pd.DataFrame
    edges: pd.DataFrame

    @classmethod
    def of(
        cls, graph: nx.Graph, seed: int = 0, together: pd.Series | None = None, community: pd.Series | None = None
    ) -> Self:
        """Find the `communities`, unless they are given, and the `hubs`, and lay the graph out."""
        community = communities(graph, seed, together) if community is None else community
        nodes = pd.concat([community, hubs(graph, community), layout(graph, community, seed, together)], axis=1)
        edges = pd.DataFrame(list(graph.edges(data="weight", default=1.0)), columns=["source", "target", "weight"])
        return cls(nodes, edges.astype({"source": "str", "target": "str", "weight": float}))

    def tables(self, name: str) -> dict[str, pd.DataFrame]:
        """Rows of the warehouse's ``network_nodes`` and ``network_edges``."""
        return {
            "network_nodes": self.nodes.reset_index().assign(network=name),
            "network_edges": self.edges.assign(network=name),
        }
