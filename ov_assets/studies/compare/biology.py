"""What the differences mean: gene sets for each contrast, and cell fractions for the groups."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.reports.page import Block, Bullets, Figure, Paragraph, Section
from ov_assets.studies.compare.design import BY, SUBJECT
from ov_assets.studies.compare.differential import POOLED, TESTS, by_contrast, is_hit, leading
from ov_assets.studies.compare.pictures import drawn
from ov_assets.studies.compare.samples import Compared
from ov_assets.studies.compare.settings import CompareSettings
from ov_assets.studies.core import Analysis, Step
from ov_assets.studies.references import CellSignature, GeneSetCollection
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.immune import fractions
from ov_assets.studies.shared.immune.section import METHOD, immune_section
from ov_assets.studies.shared.pathways import collections
from ov_assets.studies.shared.pathways.section import pathway_methods, pathway_section
from ov_assets.studies.shared.patients import strata_of
from ov_assets.studies.shared.reporting.sections import figures, long_table, paragraphs
from ov_assets.studies.shared.reporting.sentences import paragraph
from ov_assets.studies.shared.samples import can_train, labels_of

_OF_GENES = ("rna", "protein", "nanostring", "qpcr")


def _with_gene_sets(contrasts: pd.DataFrame) -> pd.DataFrame:
    rows = drawn(contrasts)
    return rows[rows.index.isin(leading(contrasts).index)]


def gene_set_tests(
    train_assays: list[Cohort],
    differential_expression: Results,
    gene_sets: list[GeneSetCollection],
    settings: CompareSettings,
) -> Results:
    """Over-representation and preranked GSEA of each contrast, pooled if it has several cohorts."""
    from ov_assets.studies.shared.pathways import analyses

    assays = {cohort.assay for cohort in train_assays if cohort.type in _OF_GENES}
    everything, tests = differential_expression.table(TESTS), by_contrast(differential_expression)
    genes = pd.Index(everything.gene[everything.assay.isin(assays)].unique())
    if genes.empty:
        return Results(findings=[Finding("gene_sets", "info", "No assay of the study measures genes' abundance.")])
    try:
        measured = collections.measured_sets(gene_sets, genes, settings)
    except InputError as error:
        if settings.collections:
            raise
        return Results(findings=[Finding("gene_sets", "warning", str(error))])
    parts = [Results(findings=measured.findings)]
    contrasts = _with_gene_sets(differential_expression.table("contrasts"))
    for it in contrasts[contrasts.assay.isin(assays)].itertuples():
        rows = tests[it.cohort, it.assay, it.contrast].dropna(subset="p_value").set_index("gene")
        rows = rows.sort_values("p_value", kind="stable")
        statistics, is_chosen = rows.t, is_hit(rows, settings)
        if it.cohort == POOLED:
            # Hartung and Knapp's t rests on a few degrees of freedom, and would rank genes by chance agreement.
            own = everything.query("assay == @it.assay and contrast == @it.contrast and cohort != @it.cohort")
            t = own.groupby("gene").t
            statistics, is_chosen = (t.sum() / np.sqrt(t.count()))[rows.index], rows.replicates.astype(bool)
        sides = it.higher_in, ""
        found = combined(
            [
                analyses.over_representation(rows.log2_fc.where(is_chosen, 0), measured, sides, settings),
                analyses.preranked(statistics, measured, sides, settings),
            ]
        )
        enrichment = found.table("enrichment").assign(contrast=it.contrast, assay=it.assay)
        pictures = {name + it.tag: picture for name, picture in found.pictures.items()}
        parts.append(replace(found, tables={"enrichment": enrichment}, pictures=pictures))
    return combined(parts)


def _pathway_sections(results: Results, settings: CompareSettings) -> list[Section]:
    if results.table("enrichment").empty:
        return [pathway_section(results, settings, "")]
    sections = []
    for it in _with_gene_sets(results.table("contrasts")).itertuples():
        if len(rows := results.table("enrichment", contrast=it.contrast, assay=it.assay)):
            pictures = {name.removesuffix(it.tag): each for name, each in results.pictures.items()}
            own = Results(tables={"enrichment": rows}, pictures=pictures, findings=results.findings)
            blocks = pathway_section(own, settings, it.higher_in).blocks
            named = [replace(each, name=each.name + it.tag) if isinstance(each, Figure) else each for each in blocks]
            note = "The genes are those that replicate, and GSEA ranks by the cohorts' combined t statistics."
            title = f"Pathways: {it.contrast}" + f", {it.assay}" * (len(settings.assays) > 1)
            sections.append(Section(title, [*[Paragraph(note)] * (it.cohort == POOLED), *named]))
    return sections


def _sequenced(cohorts: list[Cohort], compared: Compared) -> tuple[list[Cohort], pd.DataFrame]:
    """Each cohort's first assay of RNA, and its samples."""
    chosen = {cohort.name: cohort for cohort in reversed(cohorts) if cohort.type in ("rna", "nanostring")}
    rows = compared.samples
    return list(chosen.values())[::-1], rows[rows.assay == rows.cohort.map({n: it.assay for n, it in chosen.items()})]


def cell_fractions(
    train_assays: list[Cohort], compared_samples: Compared, cell_signature: CellSignature, settings: CompareSettings
) -> Results:
    """Each sample's shares of the signature's cell types, by nu-SVR, with a permutation p-value."""
    cohorts, samples = _sequenced(train_assays, compared_samples)
    found = fractions.cell_fractions(cohorts, samples, cell_signature, settings)
    none = [Finding("not_deconvolved", "info", "No assay of the study measures RNA.")] * (not cohorts)
    return combined([Results(findings=[*cell_signature.findings, *none]), found])


def cell_tests(compared_samples: Compared, cell_fractions: Results, settings: CompareSettings) -> Results:
    """Rank tests of each cell type between each two groups, within cohort, batch and matched patient."""
    from ov_assets.methods.differential.strata import rank_sum_test
    from ov_assets.reports.figures import violin_plot
    from ov_assets.studies.shared.immune.comparisons import well_fitted

    by, rows = compared_samples.question.by, compared_samples.samples.drop_duplicates(["cohort", "sample_id"])
    if not by.levels or cell_fractions.table("cell_fractions").empty:
        return Results()
    shares, rows = well_fitted(cell_fractions.table("cell_fractions"), rows, settings)
    strata = rows.cohort if by.name == "batch" else strata_of(rows.cohort, rows.batch)
    rows = rows.assign(patient=rows[SUBJECT], stratum=strata)
    parts, skipped = [], []
    for contrast, pair in by.pairs().items():
        both = rows[rows[BY].isin(pair)]
        if both.empty or not can_train(labels := labels_of(both.assign(is_positive=both[BY] == pair[0]))):
            skipped.append(contrast)
            continue
        tests = rank_sum_test(shares.loc[both.index], labels).rename_axis("cell_type").reset_index()
        parts.append(Results(tables={"cell_tests": tests.assign(contrast=contrast, n=len(both))}))
    if parts:
        parts.append(Results(pictures={"cell_violins": violin_plot(shares, rows[BY], [], "Share of the cells")}))
    message = f"Too few patients fit the signature to compare their cell fractions for {listed(skipped)}."
    return combined([*parts, Results(findings=[Finding("cells_not_compared", "warning", message)] * bool(skipped))])


def _cell_sections(results: Results, settings: CompareSettings) -> list[Section]:
    if results.table("cell_fractions").empty:
        return [immune_section(results, settings, "")]
    tests, blocks = results.table("cell_tests"), list[Block]()
    if len(tests):
        found = tests[tests.fdr < settings.cell_fdr].sort_values("p_value")
        changes = (f"{it.cell_type} ({it.contrast}, {it.difference:+.1%})" for it in found.itertuples())
        answer = f"At FDR < {settings.cell_fdr:g}, these differ: {listed(changes, 12)}."
        blocks.append(Paragraph(answer if len(found) else f"No cell type differs at FDR < {settings.cell_fdr:g}."))
    notes = results.messages("cell_signature", "deconvolution", "not_deconvolved", "cells_not_compared")
    blocks += [*paragraphs(results, "weak_fit"), Paragraph(METHOD), Bullets(notes)]
    blocks += figures(results, {"cell_violins": "Each cell type by group, as estimated, in the samples that fit."})
    if len(tests):
        headings = {"contrast": "Contrast", "cell_type": "Cell type", "difference": "Difference", "p_value": "p"}
        caption = "Rank tests within cohort, batch and matched patient. They allow for no other covariate."
        blocks.append(long_table(tests, headings | {"fdr": "FDR"}, caption, collapsed=True))
    return [Section("Immune infiltration", blocks)]


def _cell_methods(results: Results, settings: CompareSettings) -> str:
    return paragraph(
        "Cell fractions were estimated by nu-support vector regression." * bool(len(results.table("cell_fractions"))),
        f"Samples whose fit had p < {settings.cell_p:g} were compared by van Elteren's test."
        * bool(len(results.table("cell_tests"))),
    )


PATHWAYS = Analysis([Step(gene_set_tests, collections.CHECKS)], _pathway_sections, pathway_methods)
CELLS = Analysis(
    [
        Step(cell_fractions, fractions.CHECKS),
        Step(cell_tests, {"cells_not_compared": "Enough samples fit the signature to be compared."}),
    ],
    _cell_sections,
    _cell_methods,
)
