"""Any outcome from covariates and any assays, and what each of them adds."""

from ov_assets.studies.core import Analysis, Step
from ov_assets.studies.core.assays import ASSAY_CHECKS
from ov_assets.studies.core.external import EXTERNAL_CHECKS
from ov_assets.studies.core.samples import OVERLAP_CHECKS
from ov_assets.studies.core.verdict import NESTED_CHECKS
from ov_assets.studies.kind import Kind
from ov_assets.studies.outcome import data_steps, insight_steps, model_steps, page
from ov_assets.studies.outcome.model import OutcomeModel
from ov_assets.studies.outcome.settings import PredictionSettings


def _analyses(settings: PredictionSettings) -> list[Analysis]:
    steps = [
        Step(data_steps.training_set, data_steps.CHECKS, is_quick=True),
        Step(model_steps.model),
        Step(model_steps.nested_validation, NESTED_CHECKS),
        Step(insight_steps.stable_features),
        Step(insight_steps.learning_curve),
    ]
    if settings.validation:
        steps += [
            Step(data_steps.validation_set, OVERLAP_CHECKS, validates=True, is_quick=True),
            Step(model_steps.external_validation, EXTERNAL_CHECKS | ASSAY_CHECKS, validates=True),
        ]
    return [Analysis(steps, page.sections, page.methods)]


KIND = Kind(PredictionSettings, _analyses, page.opening, OutcomeModel, lambda settings: settings.target.metric)
