"""Two classes from MRI, its habitats and serum markers."""

from ov_assets.studies.core import Analysis, Step
from ov_assets.studies.core.external import EXTERNAL_CHECKS
from ov_assets.studies.core.samples import OVERLAP_CHECKS, TRAINING_CHECKS
from ov_assets.studies.core.verdict import NESTED_CHECKS
from ov_assets.studies.imaging import (
    data_steps,
    extraction_steps,
    methods_text,
    model_steps,
    page,
    scan_section,
    validation_steps,
)
from ov_assets.studies.imaging.answer import opening
from ov_assets.studies.imaging.model import ImagingModel
from ov_assets.studies.imaging.new_patients import score_sheet
from ov_assets.studies.imaging.settings import ImagingSettings
from ov_assets.studies.kind import Kind

_MARKERS = {"missing_markers": "Nine in ten patients have each marker, and no result is ambiguous."}


def _analyses(settings: ImagingSettings) -> list[Analysis]:
    external = [
        Step(data_steps.validation_patients, OVERLAP_CHECKS | _MARKERS, validates=True, is_quick=True),
        Step(validation_steps.external_validation, EXTERNAL_CHECKS, validates=True),
    ]
    model = [
        Step(data_steps.training_patients, TRAINING_CHECKS | _MARKERS, is_quick=True),
        Step(data_steps.training_set, {"no_features": "Every training patient has image features, or none has."}),
        Step(model_steps.model, {"unused_markers": "Every marker is in the model."}),
        Step(validation_steps.nested_validation, NESTED_CHECKS),
        *(external if settings.validation else []),
    ]
    return [
        Analysis(model, page.model_sections, methods_text.methods),
        Analysis(extraction_steps.steps(settings), lambda results, _: scan_section.scan_section(results)),
        Analysis([Step(data_steps.feature_pca), Step(validation_steps.scanner_left_out)], page.patient_sections),
        Analysis([Step(validation_steps.as_published)], page.published_sections),
    ]


KIND = Kind(
    ImagingSettings,
    _analyses,
    opening,
    ImagingModel,
    "auc",
    extraction_steps.TABLES,
    scan_section.scan_page,
    score_sheet,
    paper="Wang, Yang and colleagues (Fuxing Hospital), on MRI habitats and HE4",
)
