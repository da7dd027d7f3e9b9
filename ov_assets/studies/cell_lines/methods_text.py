"""What a cell-line study did, for a paper's methods section."""

from ov_assets.studies.cell_lines.settings import STAGES, CellLineSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting import sentences
from ov_assets.studies.shared.reporting.sentences import paragraph, series

_STAGES = {
    "variance": "variance",
    "pruning": "pruning of correlations above {max_correlation:g}",
    "f_test": "F-tests",
    "forest_importance": "importance in a forest of {trees:,} trees",
    "svm_rfe": "SVM-RFE with C = {svm_cost:g}",
    "lasso": "the LASSO at {lasso_penalty:g} of its greatest penalty",
}


def group_methods(results: Results, settings: CellLineSettings) -> str:
    compared = "the panel's genes" if settings.similarity_genes == "panel" else "the most variable genes"
    return paragraph(
        sentences.samples_used(results),
        "Samples were given the training samples' distribution, and the replicates of each line were averaged"
        f"{', whether declared or found by their profiles' * settings.find_replicates}.",
        f"Lines were linked by Pearson's correlation over {compared}, and genes by theirs over the lines. Groups are "
        f"Louvain's communities, and their stability is the mean Jaccard index in {settings.resamples:,} resamples.",
        "Communities were divided where they had clearly separate parts on the genes that vary within them, or where "
        "their lines differed, over all genes, as much as lines of different groups."
        * bool(results.messages("divided_groups")),
    )


def panel_methods(results: Results, settings: CellLineSettings) -> str:
    sizes = results.table("panels").method.value_counts()
    stages = series(
        _STAGES[stage].format_map(vars(settings)) + f" ({sizes[stage]:,} left)" for stage in STAGES if stage in sizes
    )
    has_classifier = len(results.table("performance")) > 0
    is_fallback = bool(results.messages("empty_consensus"))
    return paragraph(
        f"Genes were filtered in turn by {stages}." * bool(stages),
        (
            f"The last four stages were repeated in folds of lines, and the panel is the {len(results.panel):,} genes "
            f"that {'did best, as none' if is_fallback else ''} survived in every fold. The classifier, trained after "
            f"SMOTE, was declared beforehand: {settings.classifier.replace('_', ' ')}."
        ).replace("  ", " ")
        * has_classifier,
        sentences.validation(results, settings.folds, settings.target.intervals, "line"),
    )


def laboratory_methods(results: Results, settings: CellLineSettings) -> str:
    return paragraph(
        f"Each group's alterations were compared with the other lines' by Fisher's test (FDR < {settings.fdr:g})."
        * bool(len(results.table("alteration_tests"))),
        "ddPCR concentrations follow from the share of empty droplets, with Clopper and Pearson's intervals."
        * bool(len(results.table("ddpcr"))),
    )
