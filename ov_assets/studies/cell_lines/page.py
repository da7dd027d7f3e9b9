"""The study's report, from its results alone."""

import pandas as pd

from ov_assets.errors import listed
from ov_assets.reports.page import Block, Paragraph, Section, Table
from ov_assets.sources.formats.variants import ASSAY_OF, MUTATION, UNKNOWN
from ov_assets.studies.cell_lines.answer import groups
from ov_assets.studies.cell_lines.network_steps import CONTRASTS, MOST_DESCRIBED, STABLE
from ov_assets.studies.cell_lines.settings import CLASSIFIERS, CellLineSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.pathways.leading import leaders
from ov_assets.studies.shared.reporting.sections import (
    auc_figure,
    figures,
    long_table,
    performance_tables,
)

_MOST_GROUPS = 30
_METRICS = {"accuracy": "Accuracy", "recall": "Sensitivity", "specificity": "Specificity", "f1": "F1", "auc": "AUC"}
_NOTES = ("candidate_genes", "variance", "empty_consensus")
_GROUP_NOTES = ("batch_means", "divided_groups")
_SWEEP = "Agreement is with the network's communities at the threshold that is used."
_CAPTIONS = {
    "network_samples": "The sample similarity network. A line's replicates lie together, under one name.",
    "thresholds_samples": f"How the threshold changes the network of cancer lines. {_SWEEP}",
    "network_genes": "The gene co-expression network. Variable genes without an edge are left out.",
    "thresholds_genes": f"How the threshold changes the gene network. {_SWEEP}",
    "funnel": "What each stage of the cascade kept of all lines, and last the panel, which comes from the folds.",
    "heatmap": "The panel's leading genes in every sample. They were chosen on these, so the contrast is no evidence.",
    "fold_changes": "Fold changes of the panel's leading genes, with each line counted once.",
}


def group_sections(results: Results, settings: CellLineSettings) -> list[Section]:
    return [Section("Groups of lines", _groups(results, settings))]


def panel_sections(results: Results, settings: CellLineSettings) -> list[Section]:
    if not results.panel:
        return []
    return [Section("The panel", _panel(results)), Section("How well it does", _performance(results, settings))]


def network_sections(results: Results, settings: CellLineSettings) -> list[Section]:
    return [Section("Co-expression", _modules(results)), Section("Explore the networks", _explorers(results))]


def sample_sections(results: Results, settings: CellLineSettings) -> list[Section]:
    return [Section("Samples", _samples(results))]


def _threshold(results: Results, network: str) -> float:
    return float(results.table("network_thresholds", network=network, is_used=True).threshold.item())


def _enriched(results: Results, network: str, numbers: pd.Index) -> pd.Series:
    tests = results.table("enrichment")
    names = leaders(tests).groupby("contrast").label.agg(lambda labels: listed(labels, 3)) if len(tests) else {}
    return pd.Series([names.get(CONTRASTS[network].format(number)) for number in numbers], numbers)


def _by_community(rows: pd.DataFrame, caption: str) -> Table:
    """A column that says nothing is left out."""
    more = f" The {_MOST_GROUPS} largest of {len(rows):,} are shown." * (len(rows) > _MOST_GROUPS)
    return Table(rows[:_MOST_GROUPS].dropna(axis=1, how="all"), caption + more)


def _groups(results: Results, settings: CellLineSettings) -> list[Block]:
    found, nodes = groups(results), results.table("network_nodes", network="samples")
    central = nodes[nodes.is_hub].sort_values("strength").merge(results.table("cell_lines")[["node", "line"]])
    chosen = ", which chance seldom reaches" * (settings.sample_threshold is None)
    markers = results.table("group_markers").groupby("community").gene.agg(listed).rename_axis("Group")
    columns = {
        "Lines": found.lines.map(lambda names: listed(names, 12)),
        "Stability": found.stability,
        "Hub": central.groupby("community").line.last().where(found.lines.map(len) > 2),
        "Altered in most": _typical(results),
    }
    text = (
        f"Two samples are linked if they correlate by at least {_threshold(results, 'samples'):g} over the "
        f"{settings.similarity_genes} genes{chosen}. Groups are the network's "
        "communities, with a line's replicates held together. Stability is a group's mean overlap with its best match "
        f"when genes and lines are resampled; below {STABLE}, do not rely on it."
    )
    text += "".join(f" {message}" for message in results.messages(*_GROUP_NOTES))
    if len(controls := results.table("cell_lines", is_positive=False).community.sort_values().unique()):
        text += f" Controls are linked only with each other, and are no group: see community {listed(controls)}."
    rows = pd.DataFrame(columns, found.index).rename_axis("Group")
    marked = _by_community(
        pd.DataFrame({"Marker genes": markers, "Enriched in": _enriched(results, "samples", markers.index)}),
        "The genes that are higher in each group. They come from the data that made it, and so prove nothing.",
    )
    return [
        Paragraph(text),
        _by_community(rows, "The groups of cancer lines."),
        *figures(results, _CAPTIONS, "network_samples", "thresholds_samples"),
        marked if len(markers) else Paragraph(f"No gene marks a group with an FDR below {settings.fdr:g}."),
    ]


def _typical(results: Results) -> pd.Series:
    """By group, the genes that are altered in over half of its measured lines."""
    calls = results.table("alterations").merge(results.table("cell_lines")[["line", "community"]].drop_duplicates())
    calls = calls[calls.kind != UNKNOWN].assign(is_altered=calls.kind.isin(list(ASSAY_OF)))
    shares = calls.groupby(["community", "gene", "assay"], sort=False).is_altered.mean().reset_index()
    names = shares.gene.where(shares.assay == MUTATION, shares.gene + " (copies)")
    return names[shares.is_altered > 0.5].groupby(shares.community).agg(listed)


def _panel(results: Results) -> list[Block]:
    from ov_assets.studies.cell_lines.flow import flow

    tests = results.table("differential_expression").set_index("gene")
    stood_for = results.table("pruned_genes").groupby("panel_gene").gene.agg(listed)
    rows = results.table("panels", method="final").join(tests, on="feature").join(stood_for, on="feature")
    headings = {"feature": "Gene", "log2_fc": "log2 fold change", "fdr": "FDR", "stability": "Share of folds"}
    headings |= {"gene": "Stands for the pruned"} if len(stood_for) else {}
    notes = results.messages(*_NOTES)
    if results.messages("nothing_found"):
        notes.append("The cascade returns genes on any data, and the nested AUC does not exclude chance.")
    return [
        Paragraph(" ".join(["The cascade works on each line's mean, so that replicates count once.", *notes])),
        flow(results),
        *figures(results, _CAPTIONS, "funnel"),
        long_table(rows, headings, "The panel, with each gene's moderated t-test.", collapsed=len(rows) > 20),
        *figures(results, _CAPTIONS, "heatmap", "fold_changes"),
    ]


def _performance(results: Results, settings: CellLineSettings) -> list[Block]:

    text = (
        "Nested estimates repeat the cascade and SMOTE inside each fold, and keep a line's replicates together. As "
        "published is the paper's protocol, which chooses genes on all samples and takes replicates for independent "
        f"ones: it is shown for its optimism. The registered classifier, {CLASSIFIERS[settings.classifier]}, is set in "
        "ov.toml, and was not picked by these estimates."
    )
    titles = {"final": f"{CLASSIFIERS[settings.classifier]}*"}
    titles |= {name: title for name, title in CLASSIFIERS.items() if name != settings.classifier}
    return [
        Paragraph(text),
        auc_figure(results, titles, "Each classifier's AUC with its 95% interval. * is registered."),
        *performance_tables(results, titles, _METRICS),
    ]


def _modules(results: Results) -> list[Block]:
    nodes = results.table("network_nodes", network="genes").sort_values("strength", ascending=False, kind="stable")
    found = results.table("network_communities", network="genes").set_index("community").query("size > 1")
    columns = {
        "Genes": found["size"],
        "In the panel": nodes.node.isin(results.panel).groupby(nodes.community).sum() if results.panel else None,
        "Stability": found.stability,
        "Hubs": nodes[nodes.is_hub].groupby("community").node.agg(lambda names: listed(names, 3)),
        "Enriched in": _enriched(results, "genes", found.index),
    }
    text = (
        f"{'The panel and the' if results.panel else 'The'} most variable genes are linked if they correlate by at "
        f"least {_threshold(results, 'genes'):g} over the lines. Stability is found by resampling the lines."
    )
    rows = pd.DataFrame(columns, found.index).rename_axis("Community")
    blocks = [
        Paragraph(text),
        *figures(results, _CAPTIONS, "network_genes"),
        _by_community(rows, "The communities of genes."),
        *figures(results, _CAPTIONS, "thresholds_genes"),
    ]
    if len(tests := results.table("enrichment")):
        headings = {"contrast": "Of", "collection": "Collection", "label": "Set", "hits": "Genes", "fdr": "FDR"}
        caption = f"Sets that are over-represented in the {MOST_DESCRIBED} largest groups and communities of genes."
        blocks.append(long_table(leaders(tests), headings, caption, collapsed=True))
    return blocks


def _explorers(results: Results) -> list[Block]:
    from ov_assets.reports.explorer import explorer

    samples, changes = results.table("cell_lines").set_index("node"), results.table("differential_expression")
    genes = changes.set_index("gene")[["log2_fc"]].assign(in_panel=lambda rows: rows.index.isin(results.panel))
    details = {"samples": samples[["line", "truth"]].rename(columns={"truth": "diagnosis"}), "genes": genes}
    return [
        explorer(
            network,
            results.table("network_nodes", network=network).set_index("node"),
            results.table("network_edges", network=network),
            about,
            f"The network of {network}.",
        )
        for network, about in details.items()
    ]


def _samples(results: Results) -> list[Block]:
    samples = results.table("cell_lines")
    lines = samples.groupby(["line", "truth", "community"], sort=False).node.agg(list).reset_index()
    found = len(results.messages("replicates"))
    text = f"{len(samples):,} samples of {len(lines):,} lines took part." + bool(found) * (
        f" The replicates of {found} lines were not declared, and were found by their profiles. If that is wrong, "
        "name each sample's line in the sheet's patient_id column, or write find_replicates = false in the study."
    )
    headings = {"line": "Line", "truth": "Diagnosis", "community": "Group", "node": "Samples"}
    return [Paragraph(text), long_table(lines, headings, "The lines and their samples.", collapsed=len(lines) > 20)]
