"""The report's section on gene sets."""

import pandas as pd

from ov_assets.errors import listed, number_of
from ov_assets.reports.page import Block, Bullets, Paragraph, Section, Table
from ov_assets.studies.references import how_to_add
from ov_assets.studies.results import Results
from ov_assets.studies.shared.pathways.leading import BY_GENE, ORA_DOWN, ORA_UP, PHENOTYPE, PRERANKED, leaders
from ov_assets.studies.shared.pathways.settings import PathwaySettings
from ov_assets.studies.shared.reporting.sections import figures
from ov_assets.studies.shared.reporting.sentences import series

_TITLE = "Pathways"
_TABLE_ROWS, _TABLE_GENES = 15, 8
_SIMILAR = "(+n) counts the similar sets that a row stands for."
_WALK = "Ticks mark the set's genes, and coloured ticks its leading edge."
_CAPTIONS = {
    ORA_UP: {
        "ora_bars": f"The most over-represented sets of each collection. {_SIMILAR}",
        "ora_dots": "The same sets, by how many times more differential genes they hold than expected.",
    },
    PHENOTYPE: {
        PHENOTYPE: f"The sets with the largest scores by permutation of the classes; n is the leading edge. {_SIMILAR}",
        f"{PHENOTYPE}_walks": f"Their running sums. {_WALK}",
        "gene_set_scores": "Their single-sample scores (ssGSEA), with batch shifts removed. The sets were chosen on "
        "these samples, so this is no further evidence.",
    },
    PRERANKED: {
        PRERANKED: f"The sets with the largest scores by preranked GSEA; n is the leading edge. {_SIMILAR}",
        f"{PRERANKED}_walks": f"Their running sums. {_WALK}",
    },
    BY_GENE: {
        BY_GENE: "Each gene's leading sets. Red is higher in the samples where the gene is high.",
        f"{BY_GENE}_walks": f"The running sum of each gene's best set. {_WALK}",
    },
}


def pathway_section(results: Results, settings: PathwaySettings, positive: str) -> Section:
    """``positive`` names the class in which "higher" is higher."""
    rows = results.table("enrichment")
    notes = results.messages("gene_sets", "no_gsea")
    if rows.empty:
        line = 'gene_sets.hallmark = "hallmark"'
        hint = how_to_add(line, "MSigDB's hallmark sets (CC BY 4.0)", "any GMT file", settings)
        reason = " ".join(notes) or ("The study's `collections` is empty." if settings.collections == () else hint)
        return Section(_TITLE, [Paragraph(f"No gene sets were tested. {reason}")])

    ora = rows[rows.method.isin([ORA_UP, ORA_DOWN])]
    limits = _limits(settings)
    texts = {
        ORA_UP: f"Over-representation, at FDR < {settings.ora_fdr:g}. "
        f"Among genes that are higher in {positive}, {_found(ora[ora.method == ORA_UP])} "
        f"Among those that are lower, {_found(ora[ora.method == ORA_DOWN])} "
        "The test is hypergeometric, and its background is the genes that were tested.",
        PHENOTYPE: f"GSEA by permutation of the classes, at {limits}. {_both_ways(rows, PHENOTYPE, positive)} "
        f"Its {settings.gsea_permutations:,} permutations stay within cohort, batch and matched patient. It alone "
        "allows for the correlation between a set's genes, so its p-values are the ones to quote.",
        PRERANKED: _preranked_text(rows, settings, positive),
        BY_GENE: f"GSEA of high against low expression of each panel gene, at {limits}. {_by_gene(rows)} The "
        f"{positive} samples of each cohort and batch are split at the gene's median, since across the classes the "
        "halves would be the classes again. The panel's own genes are not ranked.",
    }
    blocks: list[Block] = []
    for method, text in texts.items():
        if len(part := ora if method == ORA_UP else rows[rows.method == method]):
            blocks += [Paragraph(text), *figures(results, _CAPTIONS[method]), *_table(part)]
    sizes = f"A set is tested if it has from {settings.min_set_size:,} to {settings.max_set_size:,} measured genes."
    return Section(_TITLE, [*blocks, Paragraph(sizes), Bullets(notes)])


def preranked_blocks(results: Results, settings: PathwaySettings, positive: str) -> list[Block]:
    """That part of the section, for a study that has no other GSEA."""
    rows = results.table("enrichment", method=PRERANKED)
    text = _preranked_text(rows, settings, positive)
    return [Paragraph(text), *figures(results, _CAPTIONS[PRERANKED]), *_table(rows)]


def _limits(settings: PathwaySettings) -> str:
    return f"p < {settings.gsea_p:g} and FDR < {settings.gsea_fdr:g}"


def _preranked_text(rows: pd.DataFrame, settings: PathwaySettings, positive: str) -> str:
    return (
        f"Preranked GSEA of the moderated t, at {_limits(settings)}. {_both_ways(rows, PRERANKED, positive)} Like "
        "over-representation, it takes genes to be independent, and so overstates the evidence."
    )


def _found(rows: pd.DataFrame) -> str:
    if (groups := leaders(rows)).empty:
        return "no set is significant."
    count = len(groups) + groups.similar.sum()
    best = groups.drop_duplicates("collection").head(3)
    names = "; ".join(f"{row.label} ({row.collection})" for row in best.itertuples())
    return f"{count:,} sets are significant, led by {names}." if count > 1 else f"one set is significant: {names}."


def _both_ways(rows: pd.DataFrame, method: str, positive: str) -> str:
    rows = rows[rows.method == method]
    return f"Higher in {positive}, {_found(rows[rows.score > 0])} Lower, {_found(rows[rows.score < 0])}"


def _by_gene(rows: pd.DataFrame) -> str:
    rows = rows[rows.method == BY_GENE]
    if not len(genes := leaders(rows).contrast.unique()):
        return "No set is significant for any gene."
    return (
        f"{len(genes)} of {rows.contrast.nunique()} genes have significant sets: {listed(genes, 8)}. The FDR is that "
        "of one gene in one collection, so among many genes a lone set near the limit is likely to be chance."
    )


def _table(rows: pd.DataFrame) -> list[Block]:
    is_by_gene, is_gsea = (rows.method == BY_GENE).any(), rows.method.str.startswith("gsea").any()
    found = leaders(rows)
    found = found.assign(direction=((found.method != ORA_DOWN) & (found.score > 0)).map({True: "up", False: "down"}))
    order = ["contrast"] if is_by_gene else ["collection", "direction"]
    top = found.groupby(order).head(_TABLE_GENES if is_by_gene else _TABLE_ROWS).sort_values(order, kind="stable")
    if top.empty:
        return []
    columns = {
        "Gene": top.contrast,
        "Collection": top.collection,
        "Set": top.label,
        "Direction": top.direction,
        "Size": top["size"],
        "NES" if is_gsea else "Fold": top.score,
        "p": top.p_value,
        "FDR": top.fdr,
        "Similar": top.similar,
        "Leading edge" if is_gsea else "Genes": top.genes.map(lambda genes: listed(genes.split(", "), _TABLE_GENES)),
    }
    groups = number_of(len(found), "group")
    caption = f"The best of {groups} of significant sets. The warehouse's enrichment table has all."
    return [Table(pd.DataFrame(columns).iloc[:, 0 if is_by_gene else 1 :], caption, collapsed=True)]


def pathway_methods(results: Results, settings: PathwaySettings) -> str:
    """Sentences of a methods paragraph, if the analysis ran."""
    rows = results.table("enrichment")
    ran = set(rows.method)
    nulls = {"gsea_preranked": "genes", "gsea_phenotype": "classes", "gsea_gene": "each panel gene's halves"}
    permuted = [what for method, what in nulls.items() if method in ran]
    tests = [f"the hypergeometric test (FDR < {settings.ora_fdr:g})"] * bool(ran - set(nulls)) + [
        f"GSEA, with {settings.gsea_permutations:,} permutations of {series(permuted)} "
        f"(p < {settings.gsea_p:g} and FDR < {settings.gsea_fdr:g})"
    ] * bool(permuted)
    return (
        f"Gene sets of {series(rows.collection.unique())} with {settings.min_set_size:,} to "
        f"{settings.max_set_size:,} measured genes were tested by {' and by '.join(tests)}."
    ) * bool(ran)
