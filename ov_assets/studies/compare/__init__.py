"""Differential expression between any groups, in one cohort or several. It has no model."""

from ov_assets.studies.compare import answer, biology, groups, page, pictures
from ov_assets.studies.compare.differential import differential_expression
from ov_assets.studies.compare.samples import compared_samples
from ov_assets.studies.compare.settings import CompareSettings
from ov_assets.studies.core import Analysis, Step
from ov_assets.studies.kind import Kind

_SAMPLE_CHECKS = {
    "missing_covariate": "No sample is lost to a missing covariate.",
    "small_group": "Every group has two patients in every cohort.",
    "repeated_patient": "No patient is in two cohorts.",
    "mixed_specimens": "The samples are of one type of specimen, or the design allows for the types.",
}


def _analyses(settings: CompareSettings) -> list[Analysis]:
    tests = [
        Step(compared_samples, _SAMPLE_CHECKS, is_quick=True),
        Step(differential_expression, {"not_pooled": "The cohorts of an assay measure one quantity."}),
        Step(pictures.contrast_figures, {"unknown_gene": "Every one of `genes` was tested."}),
    ]
    return [
        Analysis(tests, page.contrast_sections, answer.contrast_methods),
        biology.PATHWAYS,
        biology.CELLS,
        groups.CHARACTERISTICS,
        groups.SURVIVAL,
    ]


KIND = Kind(CompareSettings, _analyses, answer.opening, counts=answer.hit_counts)
