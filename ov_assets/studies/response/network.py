"""The panel's interaction network."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.methods.genetic import random_panels
from ov_assets.studies.references import OTHER_IDENTIFIERS, Interactions, spelled_as
from ov_assets.studies.response.panel_steps import Candidates
from ov_assets.studies.response.settings import ResponseSettings
from ov_assets.studies.results import Results

if TYPE_CHECKING:
    import networkx as nx

NETWORK = "interactions"
_RANDOM_PANELS = 200


def interaction_network(
    panel: Candidates, candidate_genes: Candidates, interactions: Interactions, settings: ResponseSettings
) -> Results:
    """The known interactions of the panel's genes, with the genes that link them, and the hubs among all of these."""
    import networkx as nx

    from ov_assets.methods.networks.graphs import Network
    from ov_assets.reports.figures.networks.network import network_plot

    edges, genes = interactions.edges[interactions.edges.weight >= settings.min_confidence], list(panel.features.gene)
    candidates = pd.Index(candidate_genes.features.gene.unique())
    ends = {end: spelled_as(pd.Index(edges[end]), candidates) for end in ("source", "target")}
    whole = nx.from_pandas_edgelist(edges.assign(**ends), edge_attr="weight")
    if not any(gene in whole for gene in genes):
        message = f"None of the panel's genes has an interaction of {settings.min_confidence:g} or more."
        return Results(findings=[Finding("network", "info", f"{message} {OTHER_IDENTIFIERS}")])

    graph = linked(whole, genes, settings.linking_genes)
    network = Network.of(graph, settings.seed)
    nodes, joined = network.nodes, _joined(graph, genes)
    draws = random_panels(len(candidates), len(genes), _RANDOM_PANELS, np.random.default_rng(settings.seed))
    chance = [
        _joined(linked(whole, drawn, settings.linking_genes), drawn) for drawn in candidates.to_numpy()[draws].tolist()
    ]
    message = (
        f"Interactions of {settings.min_confidence:g} or more join {joined} of the panel's {len(genes)} genes to "
        f"another, directly or through linking genes ({len(nodes) - len(genes)}). "
        f"{np.mean(np.array(chance) >= joined):.0%} of {len(chance)} random panels are joined at least as well. "
        f"Hubs: {listed(nodes.index[nodes.is_hub], 10) or 'none'}."
    )
    labels = pd.Series({node: node if node in genes else f"({node})" for node in graph})
    return Results(
        tables=network.tables(NETWORK),
        pictures={"network": network_plot(nodes, network.edges, "genes", labels)},
        findings=[Finding("network", "info", message)],
    )


def linked(whole: "nx.Graph", genes: list[str], most: int) -> "nx.Graph":
    """The graph of some genes, and of those that interact with several of them.

    A link to more of the genes comes first, and then one with fewer partners in all, since that says more.
    """
    import networkx as nx

    partners = Counter(other for gene in genes if gene in whole for other in whole[gene] if other not in genes)
    links = [other for other, count in partners.items() if count > 1]
    nodes = genes + sorted(links, key=lambda other: (-partners[other], len(whole[other]), other))[:most]
    graph = nx.empty_graph(nodes)
    pairs = ((one, other) for at, one in enumerate(nodes) for other in nodes[:at] if whole.has_edge(one, other))
    graph.add_edges_from((*pair, whole.edges[pair]) for pair in pairs)
    return graph


def _joined(graph: "nx.Graph", genes: list[str]) -> int:
    return sum(len(graph[gene]) > 0 for gene in genes)
