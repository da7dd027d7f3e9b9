"""What a diagnostic study did, for a paper's methods section."""

from ov_assets.errors import number_of
from ov_assets.studies.diagnostic.settings import DiagnosticSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting import sentences
from ov_assets.studies.shared.reporting.sentences import paragraph

_MRMR = {"mutual_information": "mutual information", "f_test": "F statistics"}


def panel_methods(results: Results, settings: DiagnosticSettings) -> str:
    positive, negative = settings.class_names
    size = number_of(len(results.panel), "gene")
    denoised = f", seen through a truncated SVD that kept {settings.denoise_variance:.0%} of the variance,"
    search = (
        f"A shortlist of up to {settings.shortlist:,} genes{denoised * settings.denoise} was ordered by SVM-RFE "
        f"(C = {settings.svm_cost:g}), HSIC Lasso and mRMR (on {_MRMR[settings.mrmr]}). Genes were then ordered by the "
        f"selectors' votes and by their stability in {settings.resamples:,} resamples, and cross-validation chose a "
        f"panel of {size}, out of at most {settings.max_panel}."
    )
    has_random = len(results.table("performance", metric="random_panels_as_good")) > 0
    return paragraph(
        f"The study follows Zhang et al. (2023, doi:10.5220/0012019200003633), and compares {positive} with "
        f"{negative} samples.",
        sentences.samples_used(results),
        f"The panel of {size} was given beforehand." if settings.panel else search,
        f"The classifier is a random forest of {number_of(settings.trees, 'tree')} on the genes' ranks within each "
        "sample.",
        sentences.validation(results, settings.folds, settings.target.intervals),
        f"A linear rule on the panel was compared with {settings.random_panels:,} random panels." * has_random,
    )


def differential_methods(results: Results, settings: DiagnosticSettings) -> str:
    tested = len(results.table("differential_expression"))
    return (
        f"Each of {number_of(tested, 'gene')} had a moderated t-test on uncorrected log2 values, with any cohorts, "
        f"batches and matched patients in the design, and counted as differential at an FDR below {settings.fdr:g} "
        f"and a log2 fold change of at least {settings.min_log2_fc:g} either way."
    )
