"""The study's report, from its results alone."""

from functools import partial

import pandas as pd

from ov_assets.reports.page import Block, Figure, Paragraph, Section, Table
from ov_assets.studies.diagnostic.data_steps import is_differential
from ov_assets.studies.diagnostic.random_panels import MEDIAN, SHARE
from ov_assets.studies.diagnostic.settings import SELECTORS, TITLES, DiagnosticSettings
from ov_assets.studies.diagnostic.validation_steps import COHORT_LEFT_OUT
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sections import (
    figures,
    headed,
    performance_tables,
    samples_table,
)

_TOP_GENES = 50
_PROTOCOLS = (
    "External estimates come from cohorts that chose nothing. Nested estimates repeat the whole procedure inside each "
    "fold, and keep a patient's samples together. As published is the paper's protocol, which chooses before it "
    "cross-validates: it is shown for its optimism, and picks nothing. An AUC compares samples within one cohort and "
    "batch, so knowing the batch earns nothing."
)
_RANDOM = (
    "Every panel here, this one too, is scored by a linear rule that was fitted on the training samples, since a "
    "forest for each would take minutes. This panel's AUC therefore differs from its forest's."
)
_CAPTIONS = {
    "roc_external": "ROC curves on the validation cohorts, with each AUC.",
    "scores_external": "The final panel's score for each validation sample. A line marks a threshold that carries.",
    "roc_nested": "ROC curves of nested cross-validation in the training cohorts, with each AUC.",
    "scores_nested": "Each training sample's score, from the fold that held it out.",
    "random_external": f"The panel among random panels of its size, on the validation cohorts. {_RANDOM}",
    "random_nested": "The same in cross-validation of the training cohorts, with each fold's own panel.",
    "stability": "How often each gene is in the panel when the search is repeated without a part of the patients.",
    "venn": "Genes in the three selectors' panels.",
    "panel_size": "Cross-validation of each size by a linear rule, with the genes chosen inside the folds. The ringed "
    "size has the least error to be expected on another platform, where every gene's rank shifts.",
    "pca": "Principal components of the training samples. The correction is told the classes, so this is no evidence "
    "that they differ.",
    "volcano": "Moderated t-test of each gene.",
    "heatmap": "The most significant genes, after batch correction.",
}


def panel_sections(results: Results, settings: DiagnosticSettings) -> list[Section]:
    from ov_assets.studies.diagnostic.flow import flow

    shown = partial(figures, results, _CAPTIONS)
    return [
        Section("The panel", [_panel_table(results), *shown("stability")]),
        Section(
            "How well it does",
            [
                Paragraph(_PROTOCOLS),
                _comparison(results),
                *performance_tables(results, TITLES | {COHORT_LEFT_OUT: "Cohort left out"}),
                *shown("roc_external", "scores_external", "roc_nested", "scores_nested"),
            ],
        ),
        Section("Against random panels", [*_standing(results), *shown("random_external", "random_nested")]),
        Section(
            "How it was chosen",
            [flow(results, settings), *_search_text(results, settings), *shown("venn", "panel_size")],
        ),
        Section("Samples and batches", [samples_table(results), *shown("pca")]),
    ]


def differential_sections(results: Results, settings: DiagnosticSettings) -> list[Section]:
    blocks = [*_tests(results, settings), *figures(results, _CAPTIONS, "volcano", "heatmap")]
    return [Section("Differential expression", blocks)]


def _panel_table(results: Results) -> Table:
    panels, tests = results.table("panels"), results.table("differential_expression").set_index("gene")
    final = results.table("panels", method="final").sort_values("rank").join(tests, on="feature")
    chosen = (
        panels[panels.method.isin(SELECTORS)].groupby("feature").method.agg(lambda names: [*map(TITLES.get, names)])
    )
    columns = {"Gene": final.feature, "log2 fold change": final.log2_fc, "FDR": final.fdr}
    if len(chosen):
        columns |= {"Stability": final.stability, "Chosen by": final.feature.map(chosen)}
    return Table(pd.DataFrame(columns), "The registered model's genes, with their tests in the training cohorts.")


def _comparison(results: Results) -> Figure:
    from ov_assets.reports.figures import interval_plot

    rows = results.table("performance", metric="auc")
    rows = rows[rows.model.isin(["final", COHORT_LEFT_OUT])]
    kind = rows.protocol.str.replace("_", " ").where(rows.model == "final", "cohort left out")
    rows = rows.assign(kind=kind, label=rows.cohort + " (n = " + rows.n.astype(str) + ")")
    rows = pd.concat([rows[kind == each] for each in ("external", "nested", "cohort left out", "as published")])
    return Figure(
        "auc", interval_plot(rows, "AUC", 0.5), "The final panel's AUC under each protocol, with 95% intervals."
    )


def _standing(results: Results) -> list[Block]:
    places = {"external": "On the validation cohorts", "nested": "In cross-validation"}
    sentences = [
        f"{place}, {values[SHARE]:.1%} of random panels of its size do as well as this one, and their median AUC is "
        f"{values[MEDIAN]:.3f}."
        for protocol, place in places.items()
        if SHARE in (values := results.overall(protocol).value)
    ]
    return [Paragraph(" ".join(sentences))] if sentences else []


def _search_text(results: Results, settings: DiagnosticSettings) -> list[Block]:
    classifier = (
        "The classifier is a random forest on each gene's rank within its sample, so that a call does not depend on "
        "the other samples in a file. Batch shifts are removed from its training data only."
    )
    if results.table("panels").method.nunique() == 1:
        given = "The panel was given in ov.toml. If it was chosen on these cohorts, every estimate here is optimistic."
        return [Paragraph(f"{given} {classifier}")]
    notes = results.messages("candidate_genes", "consensus")
    search = (
        f"SVM-RFE, HSIC Lasso and mRMR each chose from the {settings.shortlist} genes whose ranks differ most between "
        f"the classes{', denoised by SVD' * settings.denoise}."
    )
    panels = results.table("panels").groupby("method", sort=False).feature.agg(list).drop("final")
    table = pd.DataFrame({"Selector": panels.index.map(TITLES), "Size": panels.map(len).array, "Genes": panels.array})
    return [
        Paragraph(" ".join([search, *notes])),
        Paragraph(classifier),
        Table(table, "Each selector's panel.", collapsed=True),
    ]


def _tests(results: Results, settings: DiagnosticSettings) -> list[Block]:
    tests = results.table("differential_expression")
    found = tests[is_differential(tests, settings)]
    text = (
        f"{(tests.fdr < settings.fdr).sum():,} of {len(tests):,} genes differ with an FDR below {settings.fdr:g}, "
        f"{len(found):,} of them by a log2 fold change of at least {settings.min_log2_fc:g}: "
        f"{(found.log2_fc > 0).sum():,} up and {(found.log2_fc < 0).sum():,} down. "
        "The test is limma's, on uncorrected values, with cohort, batch and matched patients in the design."
    )
    headings = {"gene": "Gene", "log2_fc": "log2 fold change", "t": "t", "p_value": "p", "fdr": "FDR"}
    top = headed(tests.nsmallest(_TOP_GENES, "p_value"), headings)
    caption = f"The {len(top)} smallest p-values. The warehouse's differential_expression table has all."
    return [Paragraph(text), Table(top, caption, collapsed=True)]
