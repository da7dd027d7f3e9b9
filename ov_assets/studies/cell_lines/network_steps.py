"""The two networks, and what marks their communities."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods.differential.linear_models import moderated_t, two_group_design
from ov_assets.methods.preprocessing.moments import varying
from ov_assets.studies.cell_lines.data_steps import Lines
from ov_assets.studies.cell_lines.lines import centred_batches
from ov_assets.studies.cell_lines.settings import CellLineSettings
from ov_assets.studies.cell_lines.similarities import (
    above_chance,
    cancer_means,
    deviations_of,
    most_variable,
    neighbours_among,
    rounded_up,
    variable_genes,
)
from ov_assets.studies.core import Dataset
from ov_assets.studies.results import Genes, Results
from ov_assets.studies.shared.pathways import collections
from ov_assets.studies.shared.pathways.leading import ORA_UP, grouped

if TYPE_CHECKING:
    from ov_assets.methods.networks.graphs import Network
    from ov_assets.methods.networks.similarity import Similarity

STABLE = 0.75
MOST_DESCRIBED = 12
"""Communities that get marker genes and tests, the largest first."""
CONTRASTS = {"samples": "group {}", "genes": "gene community {}"}
"""What `enrichment` calls a community of each network."""

_LEAST_COEXPRESSION, _CHANCE_EDGES = 0.5, 0.001
_FEWEST_GENES = 5
_MOST_MARKERS, _MOST_NAMED = 100, 60


@dataclass(frozen=True, kw_only=True)
class Groups(Dataset):
    """``samples`` has each one's ``community``, and ``genes`` are those that they were compared on."""

    genes: list[str]

    @property
    def community(self) -> pd.Series:
        """By cancer line, in the order of the groups."""
        lines = self.samples[self.samples.is_positive].groupby("line").community.first()
        return lines.sort_values(kind="stable")


def sample_network(training_set: Lines, panel: Genes, settings: CellLineSettings) -> Groups:
    """Samples linked by correlation, and the communities of lines that they form, with their stability."""
    from ov_assets.methods.networks.graphs import Network
    from ov_assets.methods.networks.similarity import Similarity
    from ov_assets.studies.cell_lines.division import Division, divided

    samples, deviations = training_set.samples, deviations_of(training_set)
    means, is_on_panel = cancer_means(deviations, samples), settings.similarity_genes == "panel"
    genes = panel.genes if is_on_panel else variable_genes(means, settings)
    if len(genes) < _FEWEST_GENES:
        raise InputError(
            f'similarity_genes = "panel" needs a panel of {_FEWEST_GENES} genes, and it has {len(genes)}. Remove that '
            "key from ov.toml, to compare the samples on variable genes."
        )
    by_node = samples.set_index("node")
    level = training_set.expression.loc[samples.is_positive, genes].mean().fillna(0)
    lines, is_cancer, profiles = by_node.line, by_node.is_positive, (deviations[genes] + level).set_axis(by_node.index)
    batches, is_first = centred_batches(samples, is_cancer.to_numpy()), (is_cancer & ~lines.duplicated()).to_numpy()
    threshold = settings.sample_threshold or above_chance(profiles[is_first], settings.seed, batches[is_first])
    # Replicates are each other's nearest, and must not use up the neighbours.
    neighbours = neighbours_among(len(lines), settings) + int(lines.value_counts().max()) - 1
    # Controls stay apart: lacking every group's own genes, they resemble all groups, and would join them up.
    cancers, controls = (
        Similarity(profiles[rows], lines[rows], threshold, neighbours, settings.seed)
        for rows in (is_cancer, ~is_cancer)
    )
    graph = cancers.graph()
    linked = cancers.communities(graph)
    groups = _with_stability(linked, cancers, settings)
    may_divide = settings.divide_groups and not is_on_panel
    groups, dividing, findings = divided(means, groups, settings) if may_divide else Division(groups, [], [])
    community = lines[linked.index].map(groups.community).rename("community")
    if training_set.has_controls:
        graph.update(others := controls.graph())
        community = pd.concat([community, controls.communities(others) + community.max()])
    network = Network.of(graph, settings.seed, lines, community)
    # Replicates give a line edges of its own, which make it no hub.
    network.nodes["is_hub"] &= lines.groupby(community).transform("nunique") > 2
    named = network.nodes.assign(line=lines).sort_values("x", ascending=False, kind="stable")
    named = named if lines.nunique() <= _MOST_NAMED else named[named.is_hub]
    results = _described("samples", network, cancers.sweep(linked), groups, named.line.drop_duplicates())
    results.findings.extend(findings)
    if (batches != "").any():
        message = "Each batch's mean cancer line was taken away first, and with it any group that fills a batch."
        results.findings.append(Finding("batch_means", "info", message))

    samples = samples.assign(community=samples.node.map(community))
    results.tables["cell_lines"] = samples[["cohort", "sample_id", "node", "line", "truth", "is_positive", "community"]]
    several = results.table("network_communities").query("size > 1")
    if len(shaky := several.community[several.stability < STABLE]):
        message = f"Groups of lines with a stability below {STABLE}: {listed(shaky, 12)}."
        results.findings.append(Finding("unstable_groups", "warning", message))
    return Groups(**vars(results), samples=samples, genes=list(dict.fromkeys(genes + dividing)))


def gene_network(training_set: Lines, panel: Genes, settings: CellLineSettings) -> Results:
    """The panel and the most variable genes, linked by their correlation over the lines, and their communities."""
    from ov_assets.methods.networks.graphs import Network
    from ov_assets.methods.networks.similarity import Similarity, critical_correlation

    samples, deviations = training_set.samples, deviations_of(training_set)
    genes = list(dict.fromkeys(panel.genes + most_variable(cancer_means(deviations, samples), settings.network_genes)))
    profiles = deviations[genes[: max(settings.network_genes, len(panel.genes))]].groupby(samples.line).mean().T
    chance = critical_correlation(profiles.shape[1], _CHANCE_EDGES)
    threshold = settings.gene_threshold or rounded_up(chance, _LEAST_COEXPRESSION)
    neighbours = neighbours_among(len(profiles), settings)
    similarity = Similarity(profiles, profiles.index.to_series(), threshold, neighbours, settings.seed)
    graph = similarity.graph()
    if graph.size():
        graph.remove_nodes_from([gene for gene in genes[len(panel.genes) :] if gene in graph and not graph[gene]])
        similarity = replace(similarity, profiles=profiles.loc[list(graph)], units=similarity.units[list(graph)])
    community = similarity.communities(graph)
    network = Network.of(graph, settings.seed, community=community)
    return _described("genes", network, similarity.sweep(community), _with_stability(community, similarity, settings))


def _with_stability(community: pd.Series, similarity: "Similarity", settings: CellLineSettings) -> pd.DataFrame:
    """By line or gene."""
    own = community.groupby(similarity.units).first()
    return pd.DataFrame({"community": own, "stability": own.map(similarity.stability(community, settings.resamples))})


def _described(
    name: str, network: "Network", sweep: pd.DataFrame, members: pd.DataFrame, labels: pd.Series | None = None
) -> Results:
    from ov_assets.reports.figures.networks.network import network_plot
    from ov_assets.reports.figures.networks.threshold import threshold_plot

    rows = members.groupby("community").stability.agg(size="size", stability="first")
    return Results(
        tables=network.tables(name)
        | {
            "network_thresholds": sweep.assign(network=name),
            "network_communities": rows.reset_index().assign(network=name),
        },
        pictures={
            f"network_{name}": network_plot(network.nodes, network.edges, name, labels),
            f"thresholds_{name}": threshold_plot(sweep, "cancer lines" if name == "samples" else name),
        },
    )


def group_markers(training_set: Lines, sample_network: Groups, settings: CellLineSettings) -> Results:
    """The genes that are higher in each group than in the other cancer lines, by moderated t."""
    community, samples = sample_network.community, training_set.samples
    if community.nunique() < 2:
        return Results()
    means = deviations_of(training_set).groupby(samples.line).mean().loc[community.index]
    means, parts = means.loc[:, means.std() > 1e-9], []
    for number in community.unique()[:MOST_DESCRIBED]:
        tests = moderated_t(means, two_group_design((community == number).to_numpy()))
        higher = tests[(tests.fdr < settings.fdr) & (tests.t > 0)].nlargest(_MOST_MARKERS, "t")
        parts.append(higher[["log2_fc", "t", "fdr"]].reset_index().assign(community=number))
    return Results(tables={"group_markers": pd.concat(parts, ignore_index=True)})


def community_enrichment(
    training_set: Lines,
    group_markers: Results,
    gene_network: Results,
    measured_sets: collections.MeasuredSets,
    settings: CellLineSettings,
) -> Results:
    """Hypergeometric tests of each group's markers, and of each community of genes, among the genes that vary."""
    from ov_assets.methods.enrichment import over_representation

    background = training_set.expression.columns[varying(training_set.expression)]
    sets = measured_sets.over(background, settings)
    members = {
        "samples": group_markers.table("group_markers"),
        "genes": gene_network.table("network_nodes").rename(columns={"node": "gene"}),
    }
    parts = [
        over_representation(background.intersection(genes), background, sets, **settings.set_sizes).assign(
            method=ORA_UP, contrast=CONTRASTS[network].format(number)
        )
        for network, rows in members.items()
        for number, genes in rows.groupby("community").gene
        if len(sets) and len(genes) > 2 and number <= MOST_DESCRIBED
    ]
    return Results(tables={"enrichment": grouped(pd.concat(parts).query("hits > 0"), settings)} if parts else {})
