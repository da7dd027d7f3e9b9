"""Risk scores across cohorts, what they add to the clinical factors, and how published signatures compare."""

from ov_assets.studies.core import Analysis, Step
from ov_assets.studies.core.external import EXTERNAL_CHECKS
from ov_assets.studies.core.samples import OVERLAP_CHECKS
from ov_assets.studies.core.verdict import NESTED_CHECKS
from ov_assets.studies.kind import Kind
from ov_assets.studies.prognostic import data_steps, methods_text, model_steps, page, signature_steps
from ov_assets.studies.prognostic.model import RiskModel
from ov_assets.studies.prognostic.other_studies import project_board
from ov_assets.studies.prognostic.settings import PrognosticSettings

_NESTED_CHECKS = NESTED_CHECKS | {
    "few_genes": "Every training cohort measures enough of the genes that the others choose."
}


def _analyses(settings: PrognosticSettings) -> list[Analysis]:
    training = [
        Step(data_steps.training_set, data_steps.CHECKS, is_quick=True),
        Step(data_steps.gene_screen),
        Step(model_steps.risk_score),
        Step(model_steps.nested_validation, _NESTED_CHECKS),
        *[Step(model_steps.cohort_matrix)] * (len(settings.train) > 1),
    ]
    is_validated = bool((settings.train or settings.freeze) and settings.validation)
    score = [
        *(training if settings.train else []),
        Step(data_steps.patients, data_steps.CHECKS | OVERLAP_CHECKS, validates=True, is_quick=True),
        Step(model_steps.model),
        *[Step(model_steps.frozen_endpoint, validates=True, is_quick=True)] * bool(settings.freeze),
        *[Step(model_steps.external_validation, EXTERNAL_CHECKS, validates=True)] * is_validated,
    ]
    signatures = [
        Step(signature_steps.clinical_risk, validates=True),
        Step(signature_steps.signatures, validates=True, is_quick=True),
        Step(signature_steps.leaderboard, validates=True),
    ]
    return [
        Analysis(score, page.score_sections, methods_text.score_methods),
        Analysis(signatures, page.signature_sections, methods_text.signature_methods),
    ]


KIND = Kind(PrognosticSettings, _analyses, page.opening, RiskModel, "c_index", leaderboard=project_board)
