"""The report's sections on what else was measured of the lines: mutations, copy number and ddPCR."""

import pandas as pd

from ov_assets.errors import listed
from ov_assets.reports.columns import MISSING
from ov_assets.reports.page import Block, Paragraph, Section
from ov_assets.studies.cell_lines.settings import CellLineSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sections import figures, long_table

_CAPTIONS = {
    "oncoprint": "Alterations of the cancer lines, by group. The counts are of the lines that were measured.",
    "ddpcr": "ddPCR against expression, a point for each line, with the 95% interval of its pooled droplets.",
}


def alteration_blocks(results: Results, settings: CellLineSettings) -> list[Block]:
    if results.table("alterations").empty:
        return []
    tests = results.table("alteration_tests").sort_values("p_value", kind="stable")
    found = [f"{row.gene} {row.kind} in group {row.community}" for row in tests[tests.fdr < settings.fdr].itertuples()]
    verdict = (
        f"Of {tests.fdr.count():,} exact tests of a group against the other lines that had enough lines to reach p = "
        f"{settings.fdr:g}, {len(found) or 'none'} had an FDR below {settings.fdr:g}"
        if tests.fdr.count()
        else f"No exact test of a group against the other lines has enough lines to reach p = {settings.fdr:g}"
    )
    text = (
        f"{verdict}{f': {listed(found)}' * bool(found)}. A line that was not measured is unknown, and is left out of "
        "the test. Any change of the protein counts as a mutation, whether or not it drives the cancer."
    )
    rows = tests.assign(
        inside=[f"{row.altered} of {row.n}" for row in tests.itertuples()],
        outside=[f"{row.others_altered} of {row.others_n}" for row in tests.itertuples()],
    )
    headings = {"gene": "Gene", "kind": "Kind", "community": "Group", "inside": "In it", "outside": "In the others"}
    table = long_table(
        rows[:20], headings | {"p_value": "p", "fdr": "FDR"}, "The smallest p-values of Fisher's test.", not found
    )
    return [Paragraph(text), *figures(results, _CAPTIONS, "oncoprint"), *[table] * (len(tests) > 0)]


def ddpcr_blocks(results: Results) -> list[Block]:
    if (wells := results.table("ddpcr")).empty:
        return []
    volumes = listed(f"{volume:g}" for volume in wells.nanolitres.unique())
    text = f"Concentrations are worked out from the droplet counts, with droplets of {volumes} nL."
    genes = {"gene": "Gene", "reference": "Relative to", "n": "Lines", "r": "Pearson's r", "ci_low": "95% from"}
    genes |= {"ci_high": "to", "ddpcr_log2_fc": "log2 FC, ddPCR", "expression_log2_fc": "log2 FC, expression"}
    counts = {"well": "Well", "sample": "Sample", "target": "Target", "share": "Positive droplets"}
    counts |= {"estimate": "Copies/µL (95% CI)", "reported": "Instrument's"}
    shown = wells[["concentration", "ci_low", "ci_high", "reported"]].map(_copies)
    wells = wells.assign(
        share=[f"{row.positives:,} of {row.droplets:,}" for row in wells.itertuples()],
        estimate=shown.concentration + " (" + shown.ci_low + " to " + shown.ci_high + ")",
        reported=shown.reported,
    )
    if (agreement := results.table("ddpcr_agreement")).empty:
        text += " No well is of both a line and a gene of the study, so none is compared with expression."
        return [Paragraph(text), long_table(wells, counts, "Each well's concentration.")]
    return [
        Paragraph(text),
        long_table(agreement, genes, "Agreement of ddPCR with expression over the lines, on log2."),
        *figures(results, _CAPTIONS, "ddpcr"),
        long_table(wells, counts, "Each well's concentration.", collapsed=True),
    ]


def _copies(value: float) -> str:
    """Three digits for each, since one plate's wells can lie a thousandfold apart."""
    return MISSING if pd.isna(value) else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def sections(results: Results, settings: CellLineSettings) -> list[Section]:
    alterations = Section("Mutations and copy number", alteration_blocks(results, settings))
    return [alterations, Section("ddPCR", ddpcr_blocks(results))]
