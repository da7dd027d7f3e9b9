"""What an imaging study did, for a paper's methods section."""

from ov_assets.errors import number_of
from ov_assets.studies.imaging.answer import registered_region, used_markers
from ov_assets.studies.imaging.names import CLASSIFIERS, RIDGE, title
from ov_assets.studies.imaging.scan_section import extraction_text
from ov_assets.studies.imaging.settings import ImagingSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting import sentences
from ov_assets.studies.shared.reporting.sentences import paragraph, series


def methods(results: Results, settings: ImagingSettings) -> str:
    (positive, negative), region, markers = settings.class_names, registered_region(results), used_markers(results)
    logged = results.table("risk_terms", form="log2 of the value").term
    inputs = [*markers, *["the out-of-fold radiomics score"] * bool(region)]
    threshold = f"{settings.threshold:g}" if settings.threshold else "the share of positive patients in training"
    return paragraph(
        f"The study compares {positive} with {negative} patients.",
        sentences.samples_used(results),
        extraction_text(results, settings),
        _radiomics(results, settings) if region else "",
        f"Risks come from a ridge logistic regression (C = 1) on {series(inputs)}, and one above {threshold} calls a "
        f"patient {positive}.",
        f"{series(logged)} entered on a logarithmic scale." * bool(len(logged)),
        "A marker beyond its assay's range counted as the limit." * bool(results.table("markers").censoring.count()),
        "A missing marker counted as its training mean." * (len(markers) > 1),
        sentences.validation(results, settings.folds, settings.target.intervals),
        "Models were compared by DeLong's test." * bool(len(results.table("model_comparisons"))),
        "Held-out risks were evaluated by the Hosmer–Lemeshow test and by decision curves.",
    )


def _radiomics(results: Results, settings: ImagingSettings) -> str:
    rows = results.table("radiomics_models")
    chosen = rows[rows.is_registered].iloc[0]
    has_scanners = len(results.table("scanner_performance", protocol="nested")) > 0
    names = series(CLASSIFIERS[name] for name in rows.classifier.unique() if name != RIDGE)
    return paragraph(
        "Each image feature was centred on its median, divided by its interquartile range, and passed through the "
        "inverse hyperbolic sine; a missing value was placed midway between the classes.",
        "Scanners were harmonised by ComBat, and each one's classes weighed the same." * has_scanners,
        f"Of features that correlated above {settings.max_correlation:g} either way, the closest to the class was "
        f"kept, and a logistic LASSO chose among those, at the penalty with the least deviance in up to "
        f"{settings.tuning_folds} folds." * bool(names),
        f"The same folds, each with its own selection, tuned {names} by grid search, and chose by AUC." * bool(names),
        "Ridge regression on the normal scores of all features' ranks, with its penalty chosen in inner folds, "
        f"was taken{' unless one of them had an AUC higher by a standard error' * bool(names)}."
        * (RIDGE in rows.classifier.array),
        f"The registered radiomics score ({title(chosen.region).lower()}) uses {chosen.kept} of "
        f"{number_of(chosen.features, 'feature')}; its classifier is {CLASSIFIERS[chosen.classifier]} "
        f"({chosen.parameters}).",
    )
