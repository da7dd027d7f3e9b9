"""Risk scores across cohorts, what they add to the clinical factors, and how published signatures compare."""

from ov_assets.project.cohort_settings import EXPRESSION
from ov_assets.studies.core import Analysis, Opening, Step
from ov_assets.studies.core.assays import ASSAY_CHECKS
from ov_assets.studies.core.external import EXTERNAL_CHECKS
from ov_assets.studies.core.samples import OVERLAP_CHECKS
from ov_assets.studies.core.verdict import NESTED_CHECKS
from ov_assets.studies.kind import Kind
from ov_assets.studies.prognostic import data_steps, methods_text, model_steps, page, signature_steps
from ov_assets.studies.prognostic.assays import data_steps as assay_data
from ov_assets.studies.prognostic.assays import model_steps as assay_steps
from ov_assets.studies.prognostic.assays import page as assay_page
from ov_assets.studies.prognostic.assays.model import AssayRiskModel
from ov_assets.studies.prognostic.assays.predictor import ASSAYS
from ov_assets.studies.prognostic.model import RiskModel
from ov_assets.studies.prognostic.other_studies import project_board
from ov_assets.studies.prognostic.settings import PrognosticSettings
from ov_assets.studies.results import Results

_NESTED_CHECKS = NESTED_CHECKS | {
    "few_genes": "Every training cohort measures enough of the genes that the others choose."
}


def _analyses(settings: PrognosticSettings) -> list[Analysis]:
    signatures = [
        Step(data_steps.patients, data_steps.CHECKS | OVERLAP_CHECKS, validates=True, is_quick=True),
        Step(signature_steps.clinical_risk, validates=True),
        Step(signature_steps.signatures, validates=True, is_quick=True),
        Step(signature_steps.leaderboard, validates=True),
    ]
    return [
        _assays(settings) if settings.stacks else _genes(settings),
        *[Analysis(signatures, page.signature_sections, methods_text.signature_methods)]
        * (EXPRESSION in settings.assays),
    ]


def _genes(settings: PrognosticSettings) -> Analysis:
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
        Step(model_steps.model),
        *[Step(model_steps.frozen_endpoint, validates=True, is_quick=True)] * bool(settings.freeze),
        *[Step(model_steps.external_validation, EXTERNAL_CHECKS, validates=True)] * is_validated,
    ]
    return Analysis(score, page.score_sections, methods_text.score_methods)


def _assays(settings: PrognosticSettings) -> Analysis:
    steps = [
        Step(assay_data.training_set, assay_data.CHECKS, is_quick=True),
        Step(assay_data.assay_patients, data_steps.CHECKS | OVERLAP_CHECKS, validates=True, is_quick=True),
        Step(assay_steps.nested_validation, NESTED_CHECKS),
        Step(assay_steps.model),
        *[Step(model_steps.frozen_endpoint, validates=True, is_quick=True)] * bool(settings.freeze),
        *[Step(assay_steps.external_validation, EXTERNAL_CHECKS | ASSAY_CHECKS, validates=True)]
        * bool(settings.validation),
    ]
    return Analysis(steps, assay_page.sections, assay_page.methods)


def _opening(results: Results, settings: PrognosticSettings) -> Opening:
    return (assay_page if settings.stacks else page).opening(results, settings)


KIND = Kind(
    PrognosticSettings,
    _analyses,
    _opening,
    RiskModel,
    "c_index",
    leaderboard=project_board,
    other_models={ASSAYS: AssayRiskModel},
)
