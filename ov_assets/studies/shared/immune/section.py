"""The report's section on immune infiltration."""

import pandas as pd

from ov_assets.errors import listed, number_of
from ov_assets.reports.page import Block, Bullets, Paragraph, Section, Table
from ov_assets.studies.references import how_to_add
from ov_assets.studies.results import Results
from ov_assets.studies.shared.immune.settings import ImmuneSettings
from ov_assets.studies.shared.reporting.sections import figures, headed
from ov_assets.studies.shared.reporting.sentences import paragraph

_TITLE = "Immune infiltration"
_NOTES = ("cell_signature", "deconvolution", "not_deconvolved", "cells_not_compared")
METHOD = (
    "Fractions are estimated by nu-support vector regression, as CIBERSORT is published. They are shares of the "
    "signature's cell types and sum to 1: they do not say how many immune cells a tissue holds, and when one type "
    "rises the others fall. A signature from blood or from another platform fits tissue only roughly."
)
_WITHIN = "within each cohort, batch and class, so that a difference between those is not taken for a correlation."
_CAPTIONS = {
    "cell_violins": "Each cell type by class, with the FDR of its rank test. The test uses the shares as estimated. "
    "Where batch shifts are removed for the picture, a share can fall below zero.",
    "cell_pca": "Principal components of the fractions. Any removal of batch shifts is told the classes, so the "
    "picture is no evidence that they differ.",
    "cell_type_correlations": f"Correlations between cell types, {_WITHIN} Shares that sum to 1 tend to correlate "
    "negatively.",
    "gene_correlations": f"Each panel gene's correlation with each cell type, {_WITHIN}",
}


def immune_section(results: Results, settings: ImmuneSettings, positive: str) -> Section:
    """``positive`` names the class in which "higher" is higher."""
    notes = results.messages(*_NOTES)
    if not notes:
        default = "quanTIseq's TIL10 signature (BSD licence)"
        hint = how_to_add('cell_signature = "til10"', default, "any signature matrix, such as your LM22,", settings)
        hint += ' For tumours, "ovarian" gives the signature of their own cell types, which fits them better.'
        return Section(_TITLE, [Paragraph(f"No cell fractions were estimated. {hint}")])
    if results.table("cell_fractions").empty:
        return Section(_TITLE, [Paragraph("No cell fractions could be estimated."), Bullets(notes)])
    tests, by_gene = results.table("cell_tests"), results.table("cell_correlations", kind="gene")
    blocks: list[Block] = [Paragraph(_answer(tests, settings, positive))] if len(tests) else []
    blocks += list(map(Paragraph, results.messages("weak_fit")))
    blocks += [Paragraph(METHOD), Bullets(notes), *figures(results, _CAPTIONS)]
    if len(tests):
        columns = {"Cell type": tests.cell_type, "Difference": tests.difference, "p": tests.p_value, "FDR": tests.fdr}
        blocks.append(
            Table(pd.DataFrame(columns), f"Mean shares in {positive}, less the other class's.", collapsed=True)
        )
    if len(found := by_gene[by_gene.fdr < settings.cell_fdr].sort_values("p_value")):
        headings = {"feature": "Gene", "cell_type": "Cell type", "rho": "Correlation", "p_value": "p", "fdr": "FDR"}
        caption = "The significant correlations of genes. The warehouse's cell_correlations table has all."
        blocks.append(Table(headed(found, headings), caption, collapsed=True))
    return Section(_TITLE, blocks)


def _answer(tests: pd.DataFrame, settings: ImmuneSettings, positive: str) -> str:
    found = tests[tests.fdr < settings.cell_fdr].sort_values("p_value")
    sides = {"Higher": found[found.difference > 0], "Lower": found[found.difference <= 0]}
    sentences = [f"{side} in {positive}: {listed(rows.cell_type, 22)}." for side, rows in sides.items() if len(rows)]
    return (
        f"The classes differ in {len(found) or 'none'} of the {len(tests)} cell types, at FDR < "
        f"{settings.cell_fdr:g}. {' '.join(sentences)} The test is Wilcoxon's within each cohort, batch and matched "
        f"patient (van Elteren's), on the {tests.n.iloc[0]:,} training samples whose fit has p < {settings.cell_p:g}."
    )


def immune_methods(results: Results, settings: ImmuneSettings) -> str:
    """Sentences of a methods paragraph, if the analysis ran."""
    rows = results.table("cell_fractions")
    return paragraph(
        (
            f"Fractions of {number_of(rows.cell_type.nunique(), 'cell type')} were estimated by nu-support vector "
            f"regression, and each sample's fit was compared with {settings.cell_permutations:,} random mixtures."
        )
        * bool(len(rows)),
        (
            f"Training samples with p < {settings.cell_p:g} were compared by van Elteren's test "
            f"(FDR < {settings.cell_fdr:g})."
        )
        * bool(len(results.table("cell_tests"))),
    )
