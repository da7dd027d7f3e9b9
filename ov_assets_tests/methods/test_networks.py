import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

from ov_assets.methods.networks.graphs import Network, communities, threshold_graph
from ov_assets.reports.figures.networks.network import network_plot, strongest_edges
from ov_assets.warehouse.schema import TABLES


def planted(groups, size):
    return nx.relabel_nodes(nx.planted_partition_graph(groups, size, 0.5, 0.01, seed=1), lambda node: f"n{node:03}")


def test_the_papers_worked_example():
    names = [f"X{number}" for number in range(1, 7)]
    correlations = [
        [1.0, 0.8, 0.9, 0.4, 0.6, 0.3],
        [0.8, 1.0, 0.7, 0.5, 0.4, 0.8],
        [0.9, 0.7, 1.0, 0.2, 0.6, 0.4],
        [0.4, 0.5, 0.2, 1.0, 0.9, 0.8],
        [0.6, 0.4, 0.6, 0.9, 1.0, 0.7],
        [0.3, 0.8, 0.4, 0.8, 0.7, 1.0],
    ]
    graph = threshold_graph(pd.DataFrame(correlations, names, names), 0.7)
    assert sorted(a[1] + b[1] for a, b in graph.edges) == ["12", "13", "23", "26", "45", "46", "56"]
    assert communities(graph).tolist() == [1, 1, 1, 2, 2, 2]


def test_signs_neighbours_and_missing_correlations():
    values = [[1, 0.9, -0.8, np.nan], [0.9, 1, 0.6, np.nan], [-0.8, 0.6, 1, np.nan], [np.nan] * 4]
    correlations = pd.DataFrame(values, list("abcd"), list("abcd"))
    assert list(threshold_graph(correlations, 0.5).edges) == [("a", "b"), ("b", "c")]
    graph = threshold_graph(correlations, 0.5, either_sign=True, neighbours=1)
    assert list(graph.edges(data="weight")) == [("a", "b", 0.9), ("a", "c", -0.8)]


def test_planted_communities_are_found_and_lie_apart():
    nodes = Network.of(planted(4, 30)).nodes
    assert adjusted_rand_score(np.arange(120) // 30, nodes.community) == 1
    assert pdist(nodes[["x", "y"]]).min() >= 1
    centres = nodes.groupby("community")[["x", "y"]].mean()
    nearest = np.linalg.norm(nodes[["x", "y"]].to_numpy()[:, None] - centres.to_numpy(), axis=2).argmin(axis=1)
    assert (centres.index[nearest] == nodes.community).all()
    assert nodes.groupby("community").is_hub.sum().tolist() == [3] * 4
    assert nodes.is_hub[nodes.groupby("community").strength.idxmax()].all()


def test_the_order_of_nodes_and_edges_does_not_matter():
    graph, reverse = planted(3, 12), nx.Graph()
    reverse.add_edges_from((b, a) for a, b in reversed(list(graph.edges)))
    pd.testing.assert_frame_equal(Network.of(graph).nodes.sort_index(), Network.of(reverse).nodes.sort_index())


def test_nodes_that_belong_together_are_never_parted():
    graph = nx.Graph([("a1", "b"), ("a2", "c"), ("d", "e")])
    found = communities(graph, together=pd.Series({node: node[0] for node in graph}))
    assert found.to_dict() == {"a1": 1, "b": 1, "a2": 1, "c": 1, "d": 2, "e": 2}


@pytest.mark.parametrize(
    "graph", [nx.Graph(), nx.empty_graph([f"<g{n}>" for n in range(150)]), nx.Graph([("a", "$b$", {"weight": -1})])]
)
def test_odd_graphs_give_tables_and_a_figure(graph):
    network = Network.of(graph)
    for name, rows in network.tables("genes").items():
        assert set(rows) <= {column.name for column in TABLES[name].columns}
    assert pdist(network.nodes[["x", "y"]]).min(initial=1) >= 1
    assert f"{len(graph)} genes; {graph.size()} edges" in network_plot(network.nodes, network.edges, "genes").svg


def test_a_thinned_network_leaves_no_node_without_an_edge():
    network = Network.of(planted(2, 40))
    drawn = strongest_edges(network.edges, 80)
    assert len(drawn) == 80
    assert {*drawn.source, *drawn.target} == set(network.nodes.index)


def test_a_hub_must_stand_out():
    triangle = nx.Graph([(0, 1, {"weight": 0.9}), (1, 2, {"weight": 0.8}), (0, 2, {"weight": 0.7})])
    for graph, expected in ((triangle, []), (nx.complete_graph(5), []), (nx.star_graph(3), ["0"])):
        nodes = Network.of(nx.relabel_nodes(graph, str)).nodes
        assert list(nodes.index[nodes.is_hub]) == expected
